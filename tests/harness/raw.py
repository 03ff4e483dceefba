"""Thrift calls as bare bytes, for the tests that must send what no client library would."""

import socket
import struct
import urllib.request

STOP, I32, STRING, STRUCT, MAP, LIST = 0, 8, 11, 12, 13, 15
REPLY, EXCEPTION = b"\x80\x01\x00\x02", b"\x80\x01\x00\x03"
MIB = 1 << 20


def i32(number):
    return struct.pack(">i", number)


def string(data):
    data = data.encode() if isinstance(data, str) else data
    return i32(len(data)) + data


def field(ttype, number, value=b""):
    return struct.pack(">bh", ttype, number) + value


def struct_list(items):
    return bytes([STRUCT]) + i32(len(items)) + b"".join(item + bytes([STOP]) for item in items)


def header(method, sequence=1):
    return b"\x80\x01\x00\x01" + string(method) + i32(sequence)


def call(method, *fields, sequence=1):
    return header(method, sequence) + b"".join(fields) + bytes([STOP])


def frame(message):
    return string(message)


def post(body, *headers):
    lines = ["POST / HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + body


def get_row(table, row, sequence=1):
    return call("getRow", field(STRING, 1, string(table)), field(STRING, 2, string(row)), sequence=sequence)


def mutate_row(table, row, cells):
    mutations = [field(STRING, 2, string(name)) + field(STRING, 3, string(value)) for name, value in cells.items()]
    arguments = field(STRING, 1, string(table)), field(STRING, 2, string(row)), field(LIST, 3, struct_list(mutations))
    return call("mutateRow", *arguments)


def connect(server, data=b"", timeout_s=30):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout_s)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    connection.sendall(data)
    return connection


def read_exactly(connection, size):
    data = bytearray()
    while len(data) < size and (piece := connection.recv(min(size - len(data), MIB))):
        data += piece
    return bytes(data)


def read_until(connection, ending):
    """All that arrives until `ending` has, or the connection closes."""
    data = b""
    while ending not in data and (piece := connection.recv(MIB)):
        data += piece
    return data


def read_to_close(connection):
    return b"".join(iter(lambda: connection.recv(MIB), b""))


def exchange(server, data):
    """Sends `data`, ends the sending side, and returns all that comes back."""
    with connect(server, data) as connection:
        connection.shutdown(socket.SHUT_WR)
        return read_to_close(connection)


def fetch(server, path):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.url + path, timeout=30) as reply:
        return reply.read().decode()


def metrics(server):
    """Each sample's value, by its name with its labels."""
    samples = (line.rsplit(" ", 1) for line in fetch(server, "/-/metrics").splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in samples}
