"""Clients log in to rowgate by Kerberos: Thrift with SASL, HTTP with Negotiate."""

import base64
import os
import random
import struct
import subprocess
import time

import kerberos
import pytest
from thrift.protocol import TBinaryProtocol
from thrift.transport import TSocket, TTransport

from harness.kdc import REALM
from harness.server import TIMEOUT_S, run
from harness.thrift_client import WIRE, Client, RemoteError
from integration.access.logins import DENIED, HttpClient, SaslClient, basic, connect, reload, write_users


class GssapiClient(Client):
    """Apache Thrift's own SASL transport, on pure-sasl."""

    def __init__(self, server, **options):
        self.wire, self.sequence = WIRE[1], 0
        self.plain = TSocket.TSocket("127.0.0.1", server.port)
        self.plain.setTimeout(TIMEOUT_S * 1000)
        self.transport = TTransport.TSaslClientTransport(self.plain, "localhost", "hbase", "GSSAPI", **options)
        self.protocol = TBinaryProtocol.TBinaryProtocol(self.transport)
        try:
            self.transport.open()
        except Exception:
            self.plain.close()
            raise


@pytest.fixture
def become(tickets, monkeypatch):
    """become(name) gives this process that user's ticket."""

    def become(name):
        for variable, value in tickets[name].items():
            monkeypatch.setenv(variable, value)

    return become


def negotiate():
    """An Authorization header with a plain Kerberos token, as requests-kerberos sends it, and its context."""
    context = kerberos.authGSSClientInit("HTTP@localhost")[1]
    kerberos.authGSSClientStep(context, "")
    return f"Negotiate {kerberos.authGSSClientResponse(context)}", context


def curl(server, env, path, *flags):
    command = ["curl", "-sS", "--noproxy", "*", "--negotiate", "-u:", "-HAccept: */*", "-w%{http_code}", *flags]
    url = f"http://localhost:{server.port}{path}"
    output = subprocess.check_output([*command, url], env=os.environ | env, text=True)
    return int(output[-3:]), output[:-3]


@pytest.mark.parametrize("qop", ["auth", "auth-int", "auth-conf"])
def test_thrift_has_every_protection(kerberized, become, qop):
    server, value = kerberized(), random.Random(1).randbytes(5 << 20)
    become("ada")
    with GssapiClient(server, qops=[qop]) as client:
        client.mutateRow("secret", "r", [{"column": "f:q", "value": value}])
        assert client.get("secret", "r", "f:q")[0]["value"] == value
    become("bob")
    with GssapiClient(server, qops=[qop]) as client:
        assert client.getTableNames() == [b"open"]
        with pytest.raises(RemoteError, match=f"{DENIED}.*user bob@{REALM} lacks the right 'read' on 'secret'"):
            client.get("secret", "r", "f:q")


def test_a_protection_can_be_required(kerberized, become):
    server = kerberized("--protection", "privacy")
    become("ada")
    with GssapiClient(server) as client:
        assert client.transport.sasl.qop == b"auth-conf"
    with pytest.raises(Exception, match="auth-conf"):
        GssapiClient(server, qops=["auth"])


@pytest.mark.parametrize("fault", ["changed", "repeated", "unencrypted", "too long"])
def test_a_bad_packet_ends_the_connection(kerberized, become, fault):
    server = kerberized()
    become("ada")
    with GssapiClient(server, qops=["auth-conf"]) as client:
        if fault == "unencrypted":
            client.transport.sasl._chosen_mech.qop = b"auth-int"
        token = client.transport.sasl.wrap(b"\x80")
        packet = struct.pack("!I", len(token)) + token
        bad = {"changed": packet[:-1] + bytes([packet[-1] ^ 1]), "repeated": packet * 2, "too long": b"\x05\0\0\0"}
        client.plain.write(bad.get(fault, packet))
        assert client.plain.handle.recv(1) == b""
    assert "SASL's security layer failed" in server.log


def test_a_principal_needs_a_user(kerberized, become, tickets):
    server = kerberized()
    become("eve")
    with pytest.raises(TTransport.TTransportException, match="no user has the name of its principal"):
        GssapiClient(server)
    assert curl(server, tickets["eve"], "/version")[0] == 403
    assert f"principal eve@{REALM}, which is not in the users file" in server.log


def test_open_connections_obey_a_reload(kerberized, become, users):
    server = kerberized()
    become("ada")
    with GssapiClient(server) as client:
        write_users(users, {"user ada": "admin=*", f"user ada@{REALM}": "read=hue"})
        reload(server)
        assert client.getTableNames() == [b"hue"]
        write_users(users, {})
        reload(server)
        with pytest.raises(RemoteError, match="no user has the name"):
            client.getTableNames()


def test_curl_logs_in_and_has_its_rights(kerberized, tickets, kdc):
    server = kerberized()
    assert curl(server, tickets["bob"], "/") == (200, "open\n")
    assert curl(server, tickets["ada"], "/") == (200, "hue\nopen\nsecret\n")
    status, text = curl(server, tickets["bob"], "/secret/schema")
    assert (status, "lacks the right 'read'" in text) == (403, True)
    status, text = curl(server, kdc.env, "/")
    assert (status, "run kinit" in text) == (401, True)


def test_negotiate_is_mutual_and_for_one_request(kerberized, become):
    server = kerberized()
    become("ada")
    header, context = negotiate()
    with HttpClient(server) as http:
        proof = http("GET", "/version", Authorization=header).getheader("WWW-Authenticate").removeprefix("Negotiate ")
        assert kerberos.authGSSClientStep(context, proof) == kerberos.AUTH_GSS_COMPLETE
        assert http("GET", "/version").getheader("WWW-Authenticate").startswith("Negotiate, Basic")
        repeated = http("GET", "/version", Authorization=header)
        assert (repeated.status, "replay" in repeated.text) == (401, True)
        assert http("GET", "/version", Authorization=basic("ada")).status == 200
    with SaslClient(server, 1, "carol") as client:
        assert client.getTableNames() == [b"open"]
    assert header[-40:] not in server.log


def test_a_wrong_keytab_and_clock_skew_are_named(kerberized, kdc, become):
    other, strict = kerberized(keytab=kdc.keytab("HTTP/other")), kerberized(env=kdc.settings("clockskew = 1"))
    become("ada")
    header = negotiate()[0]
    time.sleep(2.1)
    for server, cause in ((other, f"HTTP/localhost@{REALM}"), (strict, "Clock skew too great")):
        with HttpClient(server) as http:
            response = http("GET", "/version", Authorization=header)
        assert (response.status, cause in response.text, cause in server.log) == (401, True, True), response.text


def test_new_keys_need_no_restart(kerberized, kdc, server_keytab, tickets):
    keytab = kdc.keytab("HTTP/old")
    server = kerberized(keytab=keytab)
    assert curl(server, tickets["ada"], "/version")[0] == 401
    keytab.write_bytes(server_keytab.read_bytes())
    assert curl(server, tickets["ada"], "/version")[0] == 200


def test_bad_tokens_are_refused_with_the_cause(kerberized):
    server = kerberized()
    tokens = {b"": "base64", b"NTLMSSP\0\1\0\0\0": "Kerberos login failed", bytes(65537): "limit of 64 KiB"}
    with HttpClient(server) as http:
        for token, cause in tokens.items():
            response = http("GET", "/version", Authorization=f"Negotiate {base64.b64encode(token).decode()}")
            assert (response.status, cause in response.text) == (401, True), response.text
    for opening in (b"\1\0\0\0\6GSSAPI\2", b"HBas\0\x51"):
        for rest, cause in ((b"\0\1\0\1", b"limit of 64 KiB"), (b"\0\0\0\1x", b"failed"), (bytes(4), b"failed")):
            with connect(server) as raw:
                raw.sendall(opening + rest)
                assert cause in raw.makefile("rb").read()


def test_bad_settings_stop_the_start(kdc, users, server_keytab):
    for flags, cause in (
        (["--keytab", server_keytab], "--keytab needs --auth"),
        (["--auth", users, "--keytab", users], "is not a keytab"),
        (["--auth", users, "--keytab", "missing"], "Cannot read the keytab missing: No such file"),
        (["--auth", users, "--keytab", server_keytab, "--protection", "auth"], "authentication, integrity or privacy"),
        (["--cluster-keytab", server_keytab], "--cluster-keytab needs --cluster"),
    ):
        result = run("serve", "--temporary", "--port", 0, *flags, env=kdc.env)
        assert result.returncode != 0 and cause in result.stderr, result.stderr


def test_hue_acts_for_its_users(kerberized, tickets):
    server, hue = kerberized(), tickets["hue"]
    assert curl(server, hue, "/") == (200, "hue\n")
    assert curl(server, hue, "/", "-HdoAs: carol") == curl(server, hue, "/?x=1&doas=c%61rol") == (200, "open\n")
    for name, cause in (
        ("ada", "may not act for 'ada'"),
        ("nobody", "no such user"),
        ("", "name is"),
        ("%0", "name is"),
    ):
        status, text = curl(server, hue, f"/?doAs={name}")
        assert (status, cause in text) == (403, True), text


def test_sasl_can_name_the_user_to_act_for(kerberized, become):
    server = kerberized()
    become("hue")
    with GssapiClient(server, authorization_id="carol") as client:
        assert client.getTableNames() == [b"open"]
    become("bob")
    with pytest.raises(TTransport.TTransportException, match="may not act for"):
        GssapiClient(server, authorization_id="carol")
