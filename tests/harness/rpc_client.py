"""A small client of HBase's RPC that shares nothing with rowgate's .proto files. A message is {field number: value}."""

import socket
import struct
from collections import defaultdict

CODEC = "org.apache.hadoop.hbase.codec.KeyValueCodec"
META = b"hbase:meta,,1"
APPEND, INCREMENT, PUT, DELETE = range(4)
NOW = 2**63 - 1


class RemoteError(Exception):
    def __init__(self, failure):
        self.kind = failure[1][0].decode().rpartition(".")[2]
        self.final = failure[5] == [1]
        super().__init__(failure[2][0].decode())


def varint(number):
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def delimited(data):
    return varint(len(data)) + data


def sized(data):
    return struct.pack(">I", len(data)) + data


def short(data):
    return struct.pack(">H", len(data)) + data


def encode(message):
    """A list is a repeated field, and None an absent one."""
    parts = []
    for number, values in message.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                parts += [varint(number << 3), varint(value % 2**64)]
            elif value is not None:
                data = encode(value) if isinstance(value, dict) else value.encode() if isinstance(value, str) else value
                parts += [varint(number << 3 | 2), delimited(data)]
    return b"".join(parts)


def take_varint(data, at):
    number = shift = 0
    while True:
        number |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return number, at


def take_delimited(data, at):
    size, at = take_varint(data, at)
    return data[at : at + size], at + size


def decode(data):
    """One level of a message: every field is a list."""
    message, at = defaultdict(list), 0
    while at < len(data):
        tag, at = take_varint(data, at)
        value, at = (take_delimited if tag & 7 == 2 else take_varint)(data, at)
        message[tag >> 3].append(value)
    return message


def pack_cell(row, column, value, timestamp=NOW, kind=4, tags=b""):
    family, _, qualifier = column.partition(b":")
    key = struct.pack(">H", len(row)) + row + bytes([len(family)]) + family + qualifier
    key += struct.pack(">qB", timestamp, kind)
    return sized(struct.pack(">II", len(key), len(value)) + key + value + (short(tags) if tags else b""))


def unpack_cells(block):
    """(row, column, value) for each cell, and then its tags if it has some."""
    cells, at = [], 0
    while at < len(block):
        size, key_size, value_size, row_size = struct.unpack_from(">IIIH", block, at)
        key = block[at + 14 : at + 12 + key_size]
        family_end = row_size + 1 + key[row_size]
        column = key[row_size + 1 : family_end] + b":" + key[family_end:-9]
        rest = block[at + 12 + key_size : at + 4 + size]
        cells.append((key[:row_size], column, rest[:value_size], *filter(None, [rest[value_size + 2 :]])))
        at += 4 + size
    return cells


def greeting(codec=CODEC, version="2.6.1"):
    return b"HBas\0\x50" + sized(encode({2: "ClientService", 3: codec, 5: version and {1: version}}))


def frame(method, request, block=b"", call_id=7, timeout_ms=None):
    header = {1: call_id, 3: method, 4: 1, 5: {1: len(block)} if block else None, 7: timeout_ms}
    body = request if isinstance(request, bytes) else encode(request)
    return sized(delimited(encode(header)) + delimited(body) + block)


def region(name):
    return {1: 1, 2: name}


def mutation(kind, row, value, column=b"f:q", nonce=None):
    family, _, qualifier = column.partition(b":")
    return {1: row, 2: kind, 3: {1: family, 2: {1: qualifier, 2: value}}, 9: nonce}


def counter(number):
    return struct.pack(">q", number)


class Connection:
    def __init__(self, port, first=None):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=60)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(greeting() if first is None else first)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()

    def read_frame(self):
        return self.input.read(struct.unpack(">I", self.input.read(4))[0])

    def receive(self):
        """The next reply's message and cells."""
        data = self.read_frame()
        header, at = take_delimited(data, 0)
        for failure in decode(header)[2]:
            raise RemoteError(decode(failure))
        response, at = take_delimited(data, at)
        return decode(response), unpack_cells(data[at:])

    def call(self, *args, **options):
        self.socket.sendall(frame(*args, **options))
        return self.receive()

    def regions(self, table):
        scan = {1: {1: b"info", 2: b"server"}, 3: f"{table},,", 4: f"{table} ,,"}
        return [row for row, _, _ in self.call("Scan", {1: region(META), 2: scan, 4: 10000})[1]]

    def get(self, name, row):
        return [value for _, _, value in self.call("Get", {1: region(name), 2: {1: row}})[1]]

    def mutate(self, name, change, condition=None):
        """Whether it was applied, and the values that it gives."""
        response, cells = self.call("Mutate", {1: region(name), 2: change, 3: condition, 4: 1})
        return response[2] == [1], [value for _, _, value in cells]
