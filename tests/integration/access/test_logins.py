"""SASL and Basic, wrong passwords, and reloading the users."""

import base64
import contextlib
import selectors
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from thrift.transport.TTransport import TTransportException

from harness.server import TIMEOUT_S, readable
from harness.thrift_client import RemoteError
from integration.access.logins import PASSWORD, HttpClient, SaslClient, basic, connect, hashed, reload, write_users

START, OK, BAD, COMPLETE = 1, 2, 3, 5
ADA = {"user ada": "admin=*"}
RIGHT = f"\0ada\0{PASSWORD}"
WRONG = "Wrong user name or password"


def message(status, text):
    return struct.pack(">BI", status, len(text.encode())) + text.encode()


def plain(text, status=OK):
    return message(START, "PLAIN") + message(status, text)


def verdict(connection):
    with connection.makefile("rb") as replies:
        status, size = struct.unpack(">BI", replies.read(5))
        return status, replies.read(size).decode()


def test_sasl_takes_what_clients_send_and_explains_the_rest(guarded):
    server = guarded(ADA)
    for number, (sent, status, reason) in enumerate(
        [
            (plain(RIGHT), COMPLETE, ""),
            (plain("ada" + RIGHT, COMPLETE), COMPLETE, ""),
            (plain("root" + RIGHT), BAD, "cannot act for another"),
            (plain(RIGHT + "\0"), BAD, WRONG),
            (plain(f"\0ada\0{'x' * 512}"), BAD, WRONG),
            (plain("\0\0"), BAD, WRONG),
            (plain(f"\0{'a' * 1000}\0x"), BAD, WRONG),
            (plain(""), BAD, "malformed"),
            (plain("\0ada"), BAD, "malformed"),
            (plain(RIGHT, START), BAD, "malformed"),
            (message(START, "PLAIN") + struct.pack(">BI", OK, 2**32 - 1), BAD, "limit of 2 KiB"),
            (message(START, "GSSAPI"), BAD, "GSSAPI: rowgate offers only PLAIN"),
        ]
    ):
        with connect(server, f"127.0.1.{number + 1}") as connection:
            connection.sendall(sent)
            got = verdict(connection)
            assert got[0] == status and reason in got[1], sent[:40]
            assert status == COMPLETE or connection.recv(1) == b""


def test_a_sasl_login_may_come_in_pieces_or_with_its_first_call(guarded):
    call = b"\x80\x01\0\x01\0\0\0\x0dgetTableNames\0\0\0\x01\0"
    sent = plain(RIGHT) + struct.pack(">I", len(call)) + call
    server = guarded(ADA, init="create 'found', 'f'")
    for size in (1, len(sent)):
        with connect(server) as connection, connection.makefile("rb") as replies:
            for at in range(0, len(sent), size):
                connection.sendall(sent[at : at + size])
            assert replies.read(5) == message(COMPLETE, "")
            assert b"found" in replies.read(int.from_bytes(replies.read(4)))


def test_a_server_without_users_takes_any_login(server):
    with SaslClient(server, 2, "anybody", "anything") as client, HttpClient(server, "anybody") as http:
        assert "default" in client.listNamespaces()
        assert http("GET", "/version").status == 200


def test_each_http_request_stands_alone(guarded):
    server = guarded(ADA | {"user certified": "# no password=\nread=*"})
    token = basic("ada").split()[1]
    with HttpClient(server) as client:
        for header, status, reason in [
            (basic("ada"), 200, ""),
            (None, 401, "needs a login"),
            (f"bAsIc   {token}", 200, ""),
            (basic("ada", PASSWORD[:-1]), 401, WRONG),
            (basic("nobody"), 401, WRONG),
            (basic("certified"), 401, WRONG),
            (basic("certified", ""), 401, WRONG),
            (f"Bearer {token}", 401, "malformed"),
            ("Basic", 401, "malformed"),
            (f"Basic {token[:4]}!!!!{token[4:]}", 401, "malformed"),
            ("Basic ====", 401, "malformed"),
            ("Basic " + base64.b64encode(b"no colon").decode(), 401, "malformed"),
            (basic("ada", "x" * 100_000), 401, "malformed"),
            (basic("ada"), 200, ""),
        ]:
            response = client("GET", "/", **({"Authorization": header} if header else {}))
            assert response.status == status and reason in response.text, str(header)[:60]
            assert response.getheader("WWW-Authenticate", "").startswith("Basic realm=") == (status == 401)


def test_passwords_stay_out_of_the_logs(guarded):
    server = guarded(ADA, "--slow-call", "1ms", init="create 'slowed', 'f'")
    for user, password in [(PASSWORD, "ada"), ("ada", PASSWORD + "!")]:
        with pytest.raises(TTransportException, match=WRONG):
            SaslClient(server, 1, user, password)
    with HttpClient(server, "ada") as client:
        client.make_slow_call("slowed")
        slow_log = client("GET", "/-/page/overview").text
    assert "Failed login from 127.0.0.1 as an unknown user" in server.log and "slowed" in server.log
    assert not any(secret in server.log + slow_log for secret in ("horse", basic("ada")[6:], "$y$"))


@pytest.mark.concurrent
def test_wrong_passwords_are_slowed_and_hold_up_nobody_else(guarded):
    server = guarded(ADA | {"user bob": "read=*"})
    with HttpClient(server, "ada") as logged_in, HttpClient(server) as guesser:
        assert logged_in("GET", "/").status == 200
        started = time.monotonic()
        assert {guesser("GET", "/", Authorization=basic("ada", str(n))).status for n in range(5)} == {401}
        assert time.monotonic() - started >= 0.25 + 0.5

        crowd = [connect(server) for _ in range(100)]
        for number, connection in enumerate(crowd):
            connection.sendall(plain(f"\0ada\0{number}"))
        with HttpClient(server, "bob") as other_user, HttpClient(server, "ada", "127.0.0.2") as other_address:
            assert [client("GET", "/").status for client in (logged_in, other_user, other_address)] == [200] * 3
        answered = [verdict(connection)[1] for connection in readable(crowd)]
        assert answered.count(WRONG) <= time.monotonic() - started, "one guess a second at most"
        workers = next(line for line in logged_in("GET", "/-/metrics").text.splitlines() if "_workers " in line[:17])
        assert int(workers.split()[1]) < len(crowd)
        for connection in crowd:
            connection.close()


def test_an_address_that_tries_too_many_names_is_told_to_come_back_later(guarded):
    server = guarded(ADA)
    crowd = [connect(server) for _ in range(400)]
    for number, connection in enumerate(crowd):
        connection.sendall(f"GET / HTTP/1.0\r\nAuthorization: {basic(f'user{number}')}\r\n\r\n".encode())
    with selectors.DefaultSelector() as waiting:
        for connection in crowd:
            waiting.register(connection, selectors.EVENT_READ)
        statuses = set()
        while b"429" not in statuses:
            assert waiting.get_map(), "every guess was hashed"
            for key, _ in waiting.select():
                statuses.add(waiting.unregister(key.fileobj).fileobj.recv(100).split()[1])
    assert statuses <= {b"401", b"429"}
    with HttpClient(server, "ada", "127.0.0.2") as other_address:
        assert other_address("GET", "/").status == 200
    for connection in crowd:
        connection.close()


def test_the_right_password_passes_clients_that_have_a_stale_one(guarded):
    """They share a name and an address, as behind NAT. The last of them is kept waiting for 15 s."""
    server = guarded(ADA)
    with contextlib.ExitStack() as sockets:
        stale = [sockets.enter_context(connect(server)) for _ in range(12)]
        for connection in stale:
            connection.sendall(plain("\0ada\0stale"))
        assert verdict(readable(stale, TIMEOUT_S)[0]) == (BAD, WRONG)
        for _ in range(3):
            with HttpClient(server, "ada") as client:
                assert client("GET", "/").status == 200
        assert len(readable(stale)) < len(stale)


@pytest.mark.concurrent
def test_a_pool_logs_in_at_once_while_the_users_are_reloaded(guarded):
    server = guarded(ADA | {"range 127.0.0.0/8": "read=*"}, init="create 't', 'f'")

    def work(number):
        with SaslClient(server, 1, "ada") as client, HttpClient(server) as http:
            return {(len(client.getRow("t", str(number))), http("GET", "/").status) for _ in range(20)}

    with ThreadPoolExecutor(8) as pool:
        outcomes = pool.map(work, range(16))
        for _ in range(5):
            reload(server)
        assert list(outcomes) == [{(0, 200)}] * 16


def test_open_connections_obey_a_reload(guarded, users):
    server = guarded(ADA, init="create 't', 'f'")
    stranger = server.client()
    with SaslClient(server, 1, "ada") as ada, HttpClient(server, "ada") as http:
        assert http("GET", "/").status == 200
        write_users(users, {"user ada": "read=t", "range 127.0.0.1": "read=t"})
        reload(server)
        assert ada.getRow("t", "r") == stranger.getRow("t", "r") == []
        with pytest.raises(RemoteError, match="lacks the right 'write'"):
            ada.deleteAllRow("t", "r")

        users.write_text("[user ada]\nraed=*\n")
        reload(server, f"The users stay as they were: {users}:2: The key 'raed'")
        assert ada.getRow("t", "r") == []

        write_users(users, {"user ada": f"read=t\n{hashed('new')}"})
        reload(server)
        with pytest.raises(RemoteError, match="has a new password"):
            ada.getRow("t", "r")
        with pytest.raises(RemoteError, match="needs a login"):
            stranger.getRow("t", "r")
        assert http("GET", "/").status == 401

    with SaslClient(server, 1, "ada", "new") as ada:
        write_users(users, {})
        reload(server)
        with pytest.raises(RemoteError, match="has been removed"):
            ada.getTableNames()


def test_a_scanner_that_loses_its_right_keeps_back_what_it_has_read_ahead(guarded, users):
    server = guarded(ADA, init="create 't', 'f'")
    with SaslClient(server, 1, "ada") as ada, HttpClient(server, "ada") as http:
        for row in "abc":
            ada.mutateRow("t", row, [{"column": f"f:{name}", "value": "v" * 200_000} for name in "pq"])
        scanner = ada.scannerOpen("t", "")
        path = urlsplit(http("PUT", "/t/scanner", '{"batch": 1}').getheader("Location")).path
        assert len(ada.scannerGet(scanner)) == 1 and http("GET", path).status == 200
        write_users(users, {"user ada": "read=other"})
        reload(server)
        with pytest.raises(RemoteError, match="lacks the right 'read' on 't'"):
            ada.scannerGet(scanner)
        assert http("GET", path).status == 403
