"""Malformed and oversized requests get an error or a close, and cost little."""

import contextlib
import socket

import pytest

from harness import raw
from harness.raw import I32, LIST, MAP, MIB, STRING, STRUCT, field, i32, string
from harness.server import wait_until
from harness.thrift_client import RemoteError

GET_ROW = raw.header("getRow")
TABLE_AND_ROW = field(STRING, 1, string("t")) + field(STRING, 2, string("r"))
COMPACT_GET_ROW = b"\x82\x21\x01\x06getRow"
MALFORMED_CALLS = {
    "negative string length": GET_ROW + field(STRING, 1, i32(-1)),
    "huge string length": GET_ROW + field(STRING, 1, i32(2**31 - 1)),
    "negative name length": b"\x80\x01\x00\x01" + i32(-5),
    "huge name length": b"\x80\x01\x00\x01" + i32(2**31 - 1),
    "negative list count": GET_ROW + field(LIST, 9, bytes([STRING]) + i32(-1)),
    "huge list count": GET_ROW + field(LIST, 9, bytes([STRUCT]) + i32(2**31 - 1)),
    "huge map count": GET_ROW + field(MAP, 3, bytes([STRING, STRING]) + i32(2**31 - 1)),
    "deep structs": GET_ROW + field(STRUCT, 9) * 200_000,
    "deep lists": GET_ROW + field(LIST, 9) + (bytes([LIST]) + i32(1)) * 200_000,
    "unknown type": GET_ROW + field(99, 1),
    "bad version": b"\x80\x07\x00\x01" + string("getRow") + i32(1) + b"\0",
    "wrong element type": raw.call("mutateRow", TABLE_AND_ROW, field(LIST, 3, bytes([I32]) + i32(1) + i32(-1))),
    "repeated field": raw.call("getRow", TABLE_AND_ROW, TABLE_AND_ROW),
    "compact endless number": COMPACT_GET_ROW + b"\x18" + b"\xff" * 20,
    "compact huge string length": COMPACT_GET_ROW + b"\x18\xff\xff\xff\xff\x07",
    "compact deep structs": COMPACT_GET_ROW + b"\x9c" * 200_000,
}
CHUNKED = b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"


def first_answer(server, data):
    """What comes back first, or nothing if the server closes. Only silence is a failure."""
    with raw.connect(server, data, timeout_s=10) as connection:
        return connection.recv(MIB)


@pytest.mark.parametrize("wrap", [bytes, raw.frame, raw.post], ids=["buffered", "framed", "http"])
def test_malformed_calls_get_an_error_at_once(server, thrift1, wrap):
    for name, message in MALFORMED_CALLS.items():
        answer = first_answer(server, wrap(message))
        assert raw.REPLY not in answer or b"Exception" in answer, name
    assert isinstance(thrift1.getTableNames(), list)


@pytest.mark.parametrize(
    "data", [b"hello, is this a database?\n", b"\x16\x03\x01\x02\x00\x01", b"\xff" * 64, bytes(64)]
)
def test_bytes_of_no_protocol_get_a_sentence_and_a_close(server, data):
    with raw.connect(server, data) as connection:
        assert b"neither a Thrift call nor an HTTP request" in raw.read_to_close(connection)


@pytest.mark.parametrize("wrap", [bytes, raw.frame, raw.post], ids=["buffered", "framed", "http"])
def test_a_call_cut_off_anywhere_writes_nothing(server, thrift1, table, wrap):
    message = wrap(raw.mutate_row(table, "r", {"f:a": "1", "f:b": "2"}))
    for size in range(1, len(message)):
        assert raw.REPLY not in raw.exchange(server, message[:size])
    assert thrift1.getRow(table, "r") == []


def test_silence_closes_a_truncated_call_but_not_an_idle_or_pausing_client(server, table):
    message = raw.get_row(table, "r")
    with contextlib.ExitStack() as stack:

        def connect(data):
            return stack.enter_context(raw.connect(server, data))

        idle, pausing, short_frame = connect(b""), connect(message), connect(raw.frame(message))
        assert pausing.recv(MIB).startswith(raw.REPLY)
        assert raw.REPLY in short_frame.recv(MIB)
        pausing.sendall(message[:20])
        short_frame.sendall(raw.frame(message[:20]))
        truncated = [connect(data) for data in (b"\x80", b"ru", message[:20], raw.frame(message)[:20], b"GET / HT")]
        for connection in [short_frame, *truncated]:
            assert raw.read_to_close(connection) == b""

        idle.sendall(message)
        pausing.sendall(message[20:])
        assert idle.recv(MIB).startswith(raw.REPLY)
        assert pausing.recv(MIB).startswith(raw.REPLY)


@pytest.mark.parametrize(
    ("data", "status"),
    [
        (b"GET / HTTP/9.x\r\n\r\n", 400),
        (b"GET / HTTP/1.1\r\nno colon\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", 400),
        (b"POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400),
        (CHUNKED + b"zz\r\n", 400),
        (CHUNKED + b"4000001\r\n", 413),
        (b"POST / HTTP/1.1\r\nContent-Length: 67108865\r\n\r\n", 413),
        (b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 101 + b"\r\n", 431),
        (b"GET /" + b"a" * 300_000, 431),
        (CHUNKED + b"1\r\na\r\n0\r\nTrailer: " + b"a" * 300_000, 431),
        (CHUNKED + b"1\na\n0\n\n", 400),
    ],
    ids=lambda value: repr(value)[:60],
)
def test_bad_http_gets_a_status_and_a_close(server, data, status):
    with raw.connect(server, data) as connection:
        assert raw.read_to_close(connection).startswith(b"HTTP/1.1 %d " % status)


@pytest.mark.unsanitized
def test_memory_is_taken_for_bytes_received_not_for_claims(start_server):
    server = start_server()
    claim = GET_ROW + field(STRING, 1, i32(60 * MIB))
    claims = [claim, i32(60 * MIB), i32(60 * MIB) + GET_ROW, b"POST / HTTP/1.1\r\nContent-Length: 62914560\r\n\r\n"]
    with contextlib.ExitStack() as stack:
        for data in claims * 4:
            stack.enter_context(raw.connect(server, data))
        assert raw.metrics(server)["rowgate_buffer_bytes"] < MIB
        assert server.anonymous_mib() < 16


def padded(message, size):
    """The call `message`, filled up to `size` bytes with a field that the server does not know."""
    return b"".join([message[:-1], field(STRING, 99, i32(size - len(message) - 7)), bytes(size - len(message) - 6)])


@pytest.mark.unsanitized
@pytest.mark.parametrize("wrap", [bytes, raw.frame, raw.post], ids=["buffered", "framed", "http"])
def test_a_request_of_64_mib_works_and_one_byte_more_is_refused_with_the_reason(server, thrift1, table, wrap):
    message = raw.mutate_row(table, "r", {"f:q": "v"})
    assert b"64 MiB" in raw.exchange(server, wrap(padded(message, 64 * MIB + 1)))
    assert thrift1.getRow(table, "r") == []
    assert raw.REPLY in raw.exchange(server, wrap(padded(message, 64 * MIB)))
    assert len(thrift1.getRow(table, "r")) == 1


@pytest.mark.unsanitized
def test_a_row_that_fills_a_request_can_be_read_back(start_server):
    server = start_server()
    server.client().createTable("t", [{"name": "f"}])
    raw.exchange(server, raw.mutate_row("t", "r", dict.fromkeys([f"f:{n}" for n in range(7)], bytes(9 * MIB))))
    assert len(raw.exchange(server, raw.get_row("t", "r"))) > 63 * MIB


@pytest.mark.unsanitized
def test_the_framing_of_small_chunks_does_not_count_as_body(server, table):
    message = padded(raw.get_row(table, "r"), 64 * MIB)
    pieces = (message[i : i + 256] for i in range(0, len(message), 256))
    body = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
    assert raw.REPLY in raw.exchange(server, CHUNKED + body + b"0\r\n\r\n")


def test_a_cell_beyond_10_mib_is_refused_and_the_connection_goes_on(thrift1, table):
    with pytest.raises(RemoteError, match="too large"):
        thrift1.mutateRow(table, "r", [{"column": "f:q", "value": bytes(10 * MIB)}])
    thrift1.mutateRow(table, "r", [{"column": "f:q", "value": bytes(10 * MIB - 100)}])
    assert len(thrift1.get(table, "r", "f:q")[0]["value"]) == 10 * MIB - 100


def test_a_reply_too_large_is_an_error_that_says_how_to_ask_for_less(start_server):
    server = start_server("--memory", "32MiB")
    client = server.client()
    client.createTable("t", [{"name": "f"}])
    rows = [f"{n:02}" for n in range(20)]
    for row in rows:
        client.mutateRow("t", row, [{"column": "f:q", "value": bytes(MIB)}])
    with pytest.raises(RemoteError, match="ask for fewer rows"):
        client.getRows("t", rows)
    scanner = client.scannerOpen("t", "", [])
    with pytest.raises(RemoteError, match="ask for fewer rows"):
        client.scannerGetList(scanner, 100)
    assert len(client.getRows("t", rows[:10])) == 10


def test_a_client_that_resets_before_its_reply_leaves_nothing_behind(start_server):
    server = start_server()
    server.client().createTable("t", [{"name": "f"}])
    raw.exchange(server, raw.mutate_row("t", "r", {"f:q": bytes(5 * MIB)}))
    for _ in range(10):
        with raw.connect(server, raw.get_row("t", "r") * 3) as connection:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes([1, 0, 0, 0, 0, 0, 0, 0]))
    wait_until(lambda: raw.metrics(server)["rowgate_connections"] == 2)
    wait_until(lambda: raw.metrics(server)["rowgate_buffer_bytes"] < 5 * MIB)
