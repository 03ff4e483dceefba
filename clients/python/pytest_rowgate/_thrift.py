"""Just enough of Thrift's binary protocol for administrative calls, so that the plugin needs no client library."""

import socket
import struct
from typing import Any

from pytest_rowgate._server import Server, ServerError

_STOP, _BOOL, _STRING, _STRUCT, _MAP, _SET, _LIST = 0, 2, 11, 12, 13, 14, 15
_NUMBERS = {_BOOL: "?", 3: "b", 4: "d", 6: "h", 8: "i", 10: "q"}
_CALL, _EXCEPTION = 0x80010001, 0x80010003
_TIMEOUT_S = 120

_Value = bool | bytes | tuple["_Value", ...]


class Client:
    """One connection. A struct is sent from a tuple of its fields 1, 2..., and received as a dict by field id."""

    def __init__(self, server: Server) -> None:
        self._socket = socket.create_connection((server.host, server.port), _TIMEOUT_S)
        self._input = self._socket.makefile("rb")

    def close(self) -> None:
        self._input.close()
        self._socket.close()

    def call(self, method: str, *arguments: _Value) -> Any:
        self._socket.sendall(struct.pack(">I", _CALL) + _encode(method.encode())[1] + bytes(4) + _encode(arguments)[1])
        kind, _method, _sequence = self._number("I"), self._read(_STRING), self._number("i")
        result = self._read(_STRUCT)
        if 1 in result:
            message = result[1] if kind == _EXCEPTION else result[1][1]
            raise ServerError(f"rowgate refused {method}: {message.decode()}")
        return result.get(0)

    def _number(self, code: str) -> Any:
        size = struct.calcsize(">" + code)
        data = self._input.read(size)
        if len(data) < size:
            raise ConnectionError("rowgate has closed the connection")
        return struct.unpack(">" + code, data)[0]

    def _read(self, kind: int) -> Any:
        if kind == _STRING:
            return self._input.read(self._number("i"))
        if kind == _STRUCT:
            fields = {}
            while (kind := self._number("b")) != _STOP:
                field_id = self._number("h")
                fields[field_id] = self._read(kind)
            return fields
        if kind == _MAP:
            key, value = self._number("b"), self._number("b")
            return {self._read(key): self._read(value) for _ in range(self._number("i"))}
        if kind in (_SET, _LIST):
            element = self._number("b")
            return [self._read(element) for _ in range(self._number("i"))]
        return self._number(_NUMBERS[kind])


def _encode(value: _Value) -> tuple[int, bytes]:
    if isinstance(value, bool):
        return _BOOL, bytes([value])
    if isinstance(value, bytes):
        return _STRING, struct.pack(">i", len(value)) + value
    fields = (struct.pack(">bh", kind, field_id) + data for field_id, (kind, data) in enumerate(map(_encode, value), 1))
    return _STRUCT, b"".join(fields) + bytes([_STOP])
