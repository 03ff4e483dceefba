"""TLS on the server's ports: traffic, handshakes that fail or stall, and certificates."""

import base64
import contextlib
import http.client
import json
import random
import re
import signal
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

import happybase
import pytest

from harness.server import ROOT, free_port, run, wait_until
from harness.thrift_client import RemoteError
from integration.tls.sockets import PASSWORD, SocketClient, connect, http_get, read_to_end

VERSIONS = pytest.mark.parametrize("version", [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3], ids=["1.2", "1.3"])
HEALTHY = b"GET /-/healthy HTTP/1.1\r\nHost: localhost\r\n\r\n"
LAST_HEALTHY = b"GET /-/healthy HTTP/1.0\r\n\r\n"
HALF_A_HELLO = b"\x16\x03\x01\x02\x00\x01"


def put(client, table, row, value):
    client.mutateRow(table, row, [{"column": "f:q", "value": value}])


def get(client, table, row):
    return client.get(table, row, "f:q")[0]["value"]


def metric(server, name):
    lines = http_get(connect(server.port), "/-/metrics")[1].decode().splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"{name} "))


class Sealer:
    """A TLS client that hands over its records, so that a test can cut and join them."""

    def __init__(self, port, context):
        self.socket = connect(port)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = context.wrap_bio(self.incoming, self.outgoing, server_hostname="localhost")
        self.complete(self.tls.do_handshake)

    def complete(self, step):
        while True:
            try:
                return step()
            except ssl.SSLWantReadError:
                if self.outgoing.pending:
                    self.socket.sendall(self.outgoing.read())
                received = self.socket.recv(1 << 16)
                assert received, "the server closed without TLS's farewell"
                self.incoming.write(received)

    def seal(self, *records):
        for record in records:
            self.tls.write(record)
        return self.outgoing.read()

    def read_to_end(self):
        text = b""
        with self.socket, contextlib.suppress(ssl.SSLZeroReturnError):
            while more := self.complete(self.tls.read):
                text += more
        return text


# ---- Traffic ----


@VERSIONS
def test_one_port_serves_tls_and_plain_text(offering, ca, table_name, version):
    context = ca.trusting_context(version=version)
    with SocketClient(connect(offering.port, context)) as secure, offering.client() as plain:
        secure.createTable(table_name, [{"name": "f"}])
        for n in range(40):  # enough for the worker to stay with this connection
            put(secure, table_name, "r", b"%d" % n)
        assert get(plain, table_name, "r") == b"39"
    with SocketClient(connect(offering.thrift2_port, context), api=2) as secure:
        assert secure.get(table_name, {"row": "r"})["columnValues"][0]["value"] == b"39"
    assert http_get(connect(offering.port, context), f"/{table_name}/r/f:q", "Accept: application/octet-stream") == (
        200,
        b"39",
    )


def test_https_keeps_its_connection_and_names_itself(offering, ca, table_name):
    offering.client().createTable(table_name, [{"name": "f"}])
    with contextlib.closing(
        http.client.HTTPSConnection("localhost", offering.port, context=ca.trusting_context())
    ) as web:
        web.request("PUT", f"/{table_name}/scanner", "{}", {"Content-Type": "application/json"})
        reply = web.getresponse()
        reply.read()
        assert reply.headers["Location"].startswith(f"https://localhost:{offering.port}/{table_name}/scanner/")
        web.request("GET", "/-/")
        assert b"<html" in web.getresponse().read()


def test_large_requests_and_large_and_streamed_replies(offering, ca, table_name):
    value = random.Random(1).randbytes(3_000_000)
    with SocketClient(connect(offering.port, ca.trusting_context())) as client:
        client.createTable(table_name, [{"name": "f"}])
        for row in "abc":
            put(client, table_name, row, value)
        assert [row["columns"][b"f:q"]["value"] == value for row in client.getRows(table_name, list("abc"))] == [
            True
        ] * 3
    status, body = http_get(
        connect(offering.port, ca.trusting_context()), f"/{table_name}/*", "Accept: application/json"
    )
    assert status == 200
    assert [base64.b64decode(row["Cell"][0]["$"]) == value for row in json.loads(body)["Row"]] == [True] * 3


@VERSIONS
def test_records_that_arrive_together_are_all_answered(offering, ca, version):
    client = Sealer(offering.port, ca.trusting_context(version=version))
    client.socket.sendall(client.seal(*[HEALTHY] * 500, HEALTHY * 2000, LAST_HEALTHY))
    assert client.read_to_end().count(b" 200 OK") == 2501


def test_a_request_that_arrives_while_the_connection_waits_is_answered(start_server, ca, identity, users):
    """Wrong passwords make it wait. Its first 64 KiB end inside a record, whose rest TLS holds meanwhile."""
    client = Sealer(start_server(*identity.flags(), "--auth", users).port, ca.trusting_context())
    guess = b"GET / HTTP/1.1\r\nHost: localhost\r\nAuthorization: Basic %s\r\n\r\n" % base64.b64encode(b"ada:no")
    client.socket.sendall(client.seal(guess * 5, *[HEALTHY * 220] * 7))
    assert b" 401 " in client.complete(client.tls.read)
    client.socket.sendall(client.seal(LAST_HEALTHY))
    assert client.read_to_end().count(b" 200 OK") == 7 * 220 + 1


def test_happybase_over_tls(guarded, ca, ada, table_name):
    """With the class of docs/clients.md, as it stands there."""
    page = (ROOT / "docs/clients.md").read_text()
    names = {}
    exec(re.search(r"```python\n(import ssl\n.*?)\n\n\ncontext =", page, re.DOTALL)[1], names)
    names["context"] = ca.trusting_context(ada)
    with contextlib.closing(names["TlsConnection"]("localhost", guarded.port)) as connection:
        connection.create_table(table_name, {"f": {}})
        connection.table(table_name).put(b"r", {b"f:q": b"v"})
        assert connection.table(table_name).row(b"r") == {b"f:q": b"v"}


def test_records_that_arrive_a_byte_at_a_time(offering, ca):
    client = Sealer(offering.port, ca.trusting_context())
    for byte in client.seal(HEALTHY[:9], HEALTHY[9:], LAST_HEALTHY):
        client.socket.sendall(bytes([byte]))
    assert client.read_to_end().count(b" 200 OK") == 2


@VERSIONS
@pytest.mark.parametrize("ending", ["farewell", "half-close"])
def test_a_request_that_comes_with_the_clients_end_is_answered(offering, ca, version, ending):
    client = Sealer(offering.port, ca.trusting_context(version=version))
    records = client.seal(HEALTHY)
    if ending == "farewell":
        with contextlib.suppress(ssl.SSLWantReadError):
            client.tls.unwrap()
    client.socket.sendall(records + client.outgoing.read())
    if ending == "half-close":
        client.socket.shutdown(socket.SHUT_WR)
    assert client.read_to_end().count(b" 200 OK") == 1


def test_a_damaged_record_ends_only_its_connection(offering, ca):
    client = Sealer(offering.port, ca.trusting_context())
    records = bytearray(client.seal(HEALTHY))
    records[-1] ^= 1
    client.socket.sendall(records)
    with pytest.raises(ssl.SSLError, match="BAD_RECORD_MAC"):
        client.read_to_end()
    assert http_get(connect(offering.port, ca.trusting_context()), "/-/healthy")[0] == 200


@pytest.mark.concurrent
def test_calls_go_on_while_certificates_are_reloaded(start_server, ca, identity):
    server = start_server(*identity.flags())
    server.client().createTable("t", [{"name": "f"}])
    context = ca.trusting_context()

    def work(n):
        for size in (10, 20_000, 1_500_000):
            with SocketClient(connect(server.port, context)) as client:
                put(client, "t", str(n), bytes([n]) * size)
                server.process.send_signal(signal.SIGHUP)
                assert get(client, "t", str(n)) == bytes([n]) * size

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))


# ---- Handshakes ----


def test_a_client_that_trusts_another_ca_refuses_the_server(start_server, identity, other_ca):
    server = start_server(*identity.flags())
    with pytest.raises(ssl.SSLCertVerificationError, match="unable to get local issuer"):
        connect(server.port, other_ca.trusting_context())
    wait_until(lambda: "it refuses the server's certificate: tlsv1 alert unknown ca" in server.log)


@pytest.mark.filterwarnings("ignore:ssl.TLSVersion.TLSv1_1 is deprecated")
def test_tls_before_1_2_is_refused(offering, ca):
    context = ca.trusting_context(version=ssl.TLSVersion.TLSv1_1)
    context.set_ciphers("ALL:@SECLEVEL=0")
    with pytest.raises(ssl.SSLError, match="ALERT_PROTOCOL_VERSION"):
        connect(offering.port, context)


def test_a_server_without_a_certificate_refuses_tls_at_once(server, ca):
    with pytest.raises(ssl.SSLError):
        connect(server.port, ca.trusting_context())


@pytest.mark.unsanitized  # it waits for the time limit
def test_stalled_handshakes_hold_up_no_one_and_are_closed(start_server, ca, identity):
    server = start_server(*identity.flags())
    with contextlib.ExitStack() as sockets:
        idle = sockets.enter_context(SocketClient(connect(server.port, ca.trusting_context())))
        stalled = [sockets.enter_context(connect(server.port)) for _ in range(100)]
        for one in stalled:
            one.sendall(HALF_A_HELLO)
        assert http_get(connect(server.port, ca.trusting_context()), "/-/healthy")[0] == 200
        assert [read_to_end(one) for one in stalled] == [b""] * 100
        assert "it has not finished its TLS handshake in time" in server.log
        assert idle.getTableNames() == []


def test_stalled_handshakes_count_as_memory_and_give_way(start_server, identity):
    server = start_server(*identity.flags(), "--memory", "32M")
    with contextlib.ExitStack() as sockets:
        for _ in range(100):
            sockets.enter_context(connect(server.port)).sendall(HALF_A_HELLO)
        wait_until(lambda: "others need the memory" in server.log)
    wait_until(lambda: metric(server, "rowgate_connections") == 1)


@pytest.mark.unsanitized
def test_tls_connections_have_a_limit_that_spares_plain_ones(start_server, ca, identity):
    server = start_server(*identity.flags(), "--memory", "16M")
    context = ca.trusting_context()
    before_mib = server.anonymous_mib()
    with contextlib.ExitStack() as sockets:
        for _ in range(256):
            assert sockets.enter_context(SocketClient(connect(server.port, context))).getTableNames() == []
        assert server.anonymous_mib() - before_mib < 16
        assert metric(server, "rowgate_buffer_bytes") < 3 << 20
        with pytest.raises((ssl.SSLError, ConnectionError)):
            connect(server.port, context)
        assert "Refusing TLS connections: the limit is 256" in server.log
        assert server.client().getTableNames() == []
    wait_until(lambda: metric(server, "rowgate_connections") == 2)
    assert http_get(connect(server.port, context), "/-/healthy")[0] == 200


# ---- Plain text, and clients' certificates ----


@pytest.mark.parametrize("transport", ["buffered", "framed"])
def test_plain_text_is_told_why_it_is_refused(start_server, ca, identity, transport):
    server = start_server(*identity.flags(), "--require-tls")
    with pytest.raises(RemoteError, match="requires TLS"):
        server.client(1, transport).createTable("t", [{"name": "f"}])
    with pytest.raises(RemoteError, match="requires TLS"):
        server.client(2, transport, "compact").listNamespaces()
    for path in ("/", "/-/", "/-/metrics"):
        status, body = http_get(connect(server.port), path)
        assert (status, b"requires TLS" in body) == (403, True)
    with SocketClient(connect(server.port, ca.trusting_context())) as client:
        assert client.getTableNames() == []


def test_a_plain_port_is_left_out_of_require_tls(start_server, ca, identity):
    added, marked = free_port(), free_port()
    plain = ["--plain-port", added, "--thrift1-port", marked, "--plain-port", marked]
    server = start_server(*identity.flags(), "--require-tls", *plain)
    for port in added, marked:
        connection = happybase.Connection("127.0.0.1", port)
        connection.create_table(f"t{port}", {"f": {}})
        connection.close()
        assert f"127.0.0.1:{port} for " in server.log
        assert http_get(connect(port, ca.trusting_context()), "/")[0] == 200
    assert server.log.count("also in plain text") == 2
    for port in server.port, server.thrift1_port:
        assert http_get(connect(port), "/")[0] == 403
    assert "--plain-port needs --require-tls" in run("serve", "--temporary", "--port", 0, "--plain-port", 0).stderr


@VERSIONS
def test_without_users_a_client_ca_admits_only_its_certificates(start_server, ca, other_ca, identity, ada, version):
    server = start_server(*identity.flags(), "--tls-client-ca", ca.cert, "--require-tls")
    assert http_get(connect(server.port, ca.trusting_context(ada, version)), "/")[0] == 200
    for client, alert in [
        (None, "CERTIFICATE_REQUIRED|HANDSHAKE_FAILURE"),
        (other_ca.issue("ada"), "UNKNOWN_CA"),
        (ca.issue("ada", days=(-9, -1)), "CERTIFICATE_EXPIRED"),
    ]:
        with pytest.raises(ssl.SSLError, match=alert):
            http_get(connect(server.port, ca.trusting_context(client, version)), "/")


def test_with_users_a_certificate_or_a_password_logs_in(guarded, ca, other_ca, ada):
    def status(client, *headers):
        return http_get(connect(guarded.port, ca.trusting_context(client)), "/", *headers)[0]

    assert status(ada) == 200
    assert status(None, "Authorization: Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode()) == 200
    assert [status(client) for client in (None, ca.issue("bob"), ca.issue("ada\0.example.org"))] == [401] * 3
    with pytest.raises(ssl.SSLError, match="UNKNOWN_CA"):
        status(other_ca.issue("ada"))


# ---- The server's own certificate ----


def test_a_bad_certificate_or_key_stops_the_start_and_is_named(tmp_path, ca, identity):
    missing, junk, locked = tmp_path / "missing", tmp_path / "junk", tmp_path / "locked"
    junk.write_text("no PEM here\n")
    locked.write_bytes(identity.key_text(b"secret"))
    expired, early = ca.issue("server", days=(-9, -1)), ca.issue("server", days=(1, 9))
    for cert, key, client_ca, reason in [
        (missing, identity.key, ca.cert, f"Cannot read the certificate {missing}: No such file"),
        (identity.cert, missing, ca.cert, f"Cannot read the key {missing}: No such file"),
        (identity.cert, identity.key, tmp_path, f"Cannot read the CA file {tmp_path}: Is a directory"),
        (junk, identity.key, ca.cert, f"{junk} holds no usable certificate"),
        (identity.cert, junk, ca.cert, f"{junk} holds no private key"),
        (identity.cert, identity.key, junk, f"{junk} holds no CA certificate"),
        (identity.cert, locked, ca.cert, f"The key {locked} is encrypted"),
        (identity.cert, ca.key, ca.cert, f"The key {ca.key} does not match the certificate {identity.cert}"),
        (expired.cert, expired.key, ca.cert, f"The certificate {expired.cert} expired at 2"),
        (early.cert, early.key, ca.cert, f"The certificate {early.cert} is not valid until 2"),
    ]:
        files = ["--tls-cert", cert, "--tls-key", key, "--tls-client-ca", client_ca]
        result = run("serve", "--data", tmp_path / "data", "--port", 0, *files)
        assert (result.returncode, reason in result.stderr) == (1, True), result.stderr
    assert not (tmp_path / "data").exists()


def test_the_chain_behind_the_certificate_is_sent(start_server, ca):
    middle = ca.issue("Middle CA", is_ca=True)
    leaf = middle.issue("server")
    leaf.cert.write_bytes(leaf.cert.read_bytes() + middle.cert.read_bytes())
    assert http_get(connect(start_server(*leaf.flags()).port, ca.trusting_context()), "/")[0] == 200


def test_sighup_reloads_certificates_and_a_bad_one_keeps_the_old(start_server, ca):
    first, second = ca.issue("first"), ca.issue("second")
    server = start_server(*first.flags())

    def name_after_reload(logged):
        server.process.send_signal(signal.SIGHUP)
        wait_until(lambda: logged in server.log)
        with connect(server.port, ca.trusting_context()) as client:
            return client.getpeercert()["subject"][0][0][1]

    with SocketClient(connect(server.port, ca.trusting_context())) as early:
        first.cert.write_bytes(second.cert.read_bytes())
        assert name_after_reload(f"Keeping the old certificates: The key {first.key} does not match") == "first"
        first.key.write_bytes(second.key.read_bytes())
        assert name_after_reload("Reloaded the certificate") == "second"
        assert early.getTableNames() == []
