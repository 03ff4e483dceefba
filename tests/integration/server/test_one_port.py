"""Every API and wire form on one port, however the bytes are cut."""

import http.client
import time

import pytest

from harness import raw
from harness.raw import I32, STRING, field, string
from harness.thrift_client import Client

WRAPPINGS = {"buffered": bytes, "framed": raw.frame, "http": raw.post}


@pytest.fixture
def filled(thrift1, table):
    thrift1.mutateRow(table, "r", [{"column": "f:q", "value": "the value"}])
    return table


@pytest.fixture
def web(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
    yield connection
    connection.close()


@pytest.mark.parametrize("protocol", ["binary", "compact"])
@pytest.mark.parametrize("transport", ["buffered", "framed", "http"])
def test_both_apis_in_each_wire_form(server, table, transport, protocol):
    with Client(1, server.port, transport, protocol) as first, Client(2, server.port, transport, protocol) as second:
        first.mutateRow(table, b"\x00\xff", [{"column": "f:q", "value": b"\x80\x01"}])
        assert second.get(table, {"row": b"\x00\xff"})["columnValues"][0]["value"] == b"\x80\x01"
        assert first.get(table, b"\x00\xff", "f:q")[0]["value"] == b"\x80\x01"


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_the_unversioned_header_gets_a_versioned_reply(server, filled, wrap):
    arguments = raw.get_row(filled, "r")[len(raw.header("getRow")) :]
    reply = raw.exchange(server, wrap(string("getRow") + b"\x01" + raw.i32(7) + arguments))
    assert raw.REPLY + string("getRow") + raw.i32(7) in reply
    assert b"the value" in reply


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_pipelined_calls_are_answered_in_order(server, filled, wrap):
    replies = raw.exchange(server, b"".join(wrap(raw.get_row(filled, "r", n)) for n in range(1000)))
    sequences = [reply[:4] for reply in replies.split(raw.REPLY + string("getRow"))[1:]]
    assert sequences == [raw.i32(n) for n in range(1000)]
    assert replies.count(b"the value") == 1000


@pytest.mark.parametrize("wrap", WRAPPINGS.values(), ids=WRAPPINGS)
def test_calls_that_arrive_a_byte_at_a_time(server, filled, wrap):
    with raw.connect(server) as connection:
        for _ in range(2):
            for byte in wrap(raw.get_row(filled, "r")):
                connection.sendall(bytes([byte]))
                time.sleep(0.0005)
            assert b"the value" in raw.read_until(connection, b"the value")


def test_a_port_can_be_fixed_to_one_api(server):
    for port, answer in (server.thrift1_port, 1), (server.thrift2_port, 2):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        connection.request("POST", "/", raw.call("getThriftServerType"))
        assert field(I32, 0, raw.i32(answer)) in connection.getresponse().read()
        connection.close()


def test_http_keeps_the_connection_and_takes_chunks_on_any_path(web, filled):
    message = raw.get_row(filled, "r")
    web.connect()
    first_socket = web.sock
    for path in "/", "/hbase/thrift?x=1", "/-/metrics", "/version":
        web.request("POST", path, (message[i : i + 7] for i in range(0, len(message), 7)))
        reply = web.getresponse()
        assert (reply.status, reply.getheader("Content-Type")) == (200, "application/x-thrift")
        assert b"the value" in reply.read()
    assert web.sock is first_socket


def test_http_invites_the_body_when_asked(server, filled):
    message = raw.get_row(filled, "r")
    with raw.connect(server, raw.post(message, "Expect: 100-continue")[: -len(message)]) as connection:
        assert raw.read_until(connection, b"\r\n\r\n") == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(message)
        assert raw.read_until(connection, b"the value").startswith(b"HTTP/1.1 200 OK")


@pytest.mark.parametrize("request_line", ["HTTP/1.0", "HTTP/1.1\r\nConnection: close"])
def test_http_closes_when_the_client_wants_that(server, filled, request_line):
    request = raw.post(raw.get_row(filled, "r")).replace(b"HTTP/1.1", request_line.encode())
    with raw.connect(server, request) as connection:
        reply = raw.read_to_close(connection)
    assert b"Connection: close" in reply
    assert b"the value" in reply


def test_head_gives_the_length_without_the_body(web):
    web.request("HEAD", "/-/healthy")
    head = web.getresponse()
    assert head.read() == b""
    web.request("GET", "/-/healthy")
    assert len(web.getresponse().read()) == int(head.getheader("Content-Length"))


@pytest.mark.parametrize(
    ("headers", "flag"),
    [
        ({"Origin": "https://evil.example"}, "--allow-origin"),
        ({"Origin": "null"}, "--allow-origin"),
        ({"Origin": "http://127.0.0.1:1"}, "--allow-origin"),
        ({"Host": "evil.example:9090"}, "--allow-host"),
        ({"Host": "localhost.evil.example"}, "--allow-host"),
        ({"Host": "evil.example", "Origin": "http://evil.example"}, "--allow-host"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, "another site"),
    ],
)
def test_a_foreign_page_can_neither_write_nor_read(web, thrift1, table, headers, flag):
    for method, path, body in ("POST", "/", raw.mutate_row(table, "r", {"f:q": "v"})), ("GET", "/-/metrics", None):
        web.request(method, path, body, headers)
        reply = web.getresponse()
        assert (reply.status, reply.getheader("Access-Control-Allow-Origin")) == (403, None)
        assert flag in reply.read().decode()
    assert thrift1.getRow(table, "r") == []


@pytest.mark.parametrize("host", ["localhost", "LocalHost:80", "127.0.0.1:9090", "[::1]:9090"])
def test_our_own_page_is_let_in(web, host):
    web.request("GET", "/-/healthy", headers={"Host": host, "Origin": f"http://{host}"})
    assert web.getresponse().status == 200


def test_flags_let_named_hosts_and_origins_in(start_server):
    server = start_server("--allow-host", "db.example", "--allow-origin", "https://app.example")

    def ask(method, *headers):
        return raw.exchange(server, "\r\n".join([f"{method} /-/healthy HTTP/1.1", *headers, "", ""]).encode()).decode()

    allowed = ask("GET", "Host: db.example:8080", "Origin: https://app.example")
    assert allowed.startswith("HTTP/1.1 200")
    assert "Access-Control-Allow-Origin: https://app.example\r\n" in allowed
    preflight = ask("OPTIONS", "Origin: https://app.example", "Access-Control-Request-Method: PUT")
    assert preflight.startswith("HTTP/1.1 204")
    assert "Access-Control-Allow-Methods: PUT\r\n" in preflight
    assert ask("GET", "Host: db.example", "Origin: https://app.example.org").startswith("HTTP/1.1 403")


def test_an_unknown_field_is_skipped(server, filled):
    message = raw.get_row(filled, "r")[:-1] + field(STRING, 99, string("news")) + b"\0"
    assert b"the value" in raw.exchange(server, message)
