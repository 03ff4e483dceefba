"""A Thrift client for HBase's services (`api` 1 or 2, from the tables in wire/) and for "Admin" (from its IDL).

`client.getRow(table, row)` is short for `client.call("getRow", table, row)`.
Structs are dicts, enums are their names, and a `str` may stand for a binary.
An argument or field that is left out or None is not sent.
"""

import functools
import json
from pathlib import Path

from thrift.protocol import TBinaryProtocol, TCompactProtocol
from thrift.Thrift import TApplicationException, TMessageType, TType
from thrift.transport import THttpClient, TSocket, TTransport

from harness.idl import wire_table

WIRE = {n: json.loads((Path(__file__).parent / f"wire/thrift{n}.json").read_text()) for n in (1, 2)}
SCALARS = {
    "bool": (TType.BOOL, "Bool"),
    "i8": (TType.BYTE, "Byte"),
    "i16": (TType.I16, "I16"),
    "i32": (TType.I32, "I32"),
    "i64": (TType.I64, "I64"),
    "double": (TType.DOUBLE, "Double"),
    "string": (TType.STRING, "String"),
    "binary": (TType.STRING, "Binary"),
}
CONTAINERS = {"list": TType.LIST, "set": TType.SET, "map": TType.MAP}


class RemoteError(Exception):
    """An exception that the server sent: `kind` is its type's name, `fields` its content."""

    def __init__(self, kind, fields):
        super().__init__(f"{kind}: {fields}")
        self.kind = kind
        self.fields = fields


class WireError(Exception):
    """A reply that breaks the service's definition."""


class Client:
    def __init__(self, api, port, transport="buffered", protocol="binary", timeout_s=120):
        self.wire = WIRE.get(api) or wire_table(api)
        if transport == "http":
            self.transport = THttpClient.THttpClient(f"http://127.0.0.1:{port}/")
            self.transport.setTimeout(timeout_s * 1000)
        else:
            socket = TSocket.TSocket("127.0.0.1", port)
            socket.setTimeout(timeout_s * 1000)
            framed = transport == "framed"
            self.transport = (TTransport.TFramedTransport if framed else TTransport.TBufferedTransport)(socket)
        compact = protocol == "compact"
        self.protocol = (TCompactProtocol.TCompactProtocol if compact else TBinaryProtocol.TBinaryProtocol)(
            self.transport
        )
        self.sequence = 0
        self.transport.open()

    def close(self):
        self.transport.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def __getattr__(self, method):
        if method not in self.wire["methods"]:
            raise AttributeError(f"service {self.wire['service']} has no method {method}")
        return functools.partial(self.call, method)

    def call(self, method, *args, **named):
        definition = self.wire["methods"][method]
        values = dict(zip((field["name"] for field in definition["args"]), args, strict=False), **named)
        self.sequence += 1
        self.protocol.writeMessageBegin(method, TMessageType.CALL, self.sequence)
        self._write_struct(definition["args"], values)
        self.protocol.writeMessageEnd()
        self.transport.flush()

        name, kind, sequence = self.protocol.readMessageBegin()
        if (name, sequence) != (method, self.sequence):
            raise WireError(f"reply to {name} #{sequence}, expected {method} #{self.sequence}")
        if kind == TMessageType.EXCEPTION:
            error = TApplicationException()
            error.read(self.protocol)
            self.protocol.readMessageEnd()
            raise RemoteError("TApplicationException", {"type": error.type, "message": error.message})
        result = self._read_struct(definition["result"])
        self.protocol.readMessageEnd()
        for field in definition["result"]:
            if field["id"] != 0 and field["name"] in result:
                raise RemoteError(field["type"], result[field["name"]])
        return result.get("success")

    def _ttype(self, type_):
        if isinstance(type_, list):
            return CONTAINERS[type_[0]]
        if type_ in SCALARS:
            return SCALARS[type_][0]
        return TType.I32 if type_ in self.wire["enums"] else TType.STRUCT

    def _write_struct(self, fields, values):
        unknown = values.keys() - {field["name"] for field in fields}
        if unknown:
            raise KeyError(f"no such field: {unknown}")
        self.protocol.writeStructBegin("")
        for field in fields:
            if values.get(field["name"]) is not None:
                self.protocol.writeFieldBegin(field["name"], self._ttype(field["type"]), field["id"])
                self._write(field["type"], values[field["name"]])
                self.protocol.writeFieldEnd()
        self.protocol.writeFieldStop()
        self.protocol.writeStructEnd()

    def _write(self, type_, value):
        out = self.protocol
        match type_:
            case ["map", key_type, item_type]:
                out.writeMapBegin(self._ttype(key_type), self._ttype(item_type), len(value))
                for key, item in value.items():
                    self._write(key_type, key)
                    self._write(item_type, item)
                out.writeMapEnd()
            case [container, item_type]:
                getattr(out, f"write{container.title()}Begin")(self._ttype(item_type), len(value))
                for item in value:
                    self._write(item_type, item)
                getattr(out, f"write{container.title()}End")()
            case "binary":
                out.writeBinary(value.encode() if isinstance(value, str) else value)
            case _ if type_ in SCALARS:
                getattr(out, f"write{SCALARS[type_][1]}")(value)
            case _ if type_ in self.wire["enums"]:
                out.writeI32(self.wire["enums"][type_][value] if isinstance(value, str) else value)
            case _:
                self._write_struct(self.wire["structs"][type_]["fields"], value)

    def _read_struct(self, fields):
        by_id = {field["id"]: field for field in fields}
        values = {}
        self.protocol.readStructBegin()
        while True:
            _, ttype, field_id = self.protocol.readFieldBegin()
            if ttype == TType.STOP:
                break
            field = by_id.get(field_id)
            if field is None or ttype != self._ttype(field["type"]):
                raise WireError(f"unexpected field {field_id} of wire type {ttype}")
            values[field["name"]] = self._read(field["type"])
            self.protocol.readFieldEnd()
        self.protocol.readStructEnd()
        return {field["name"]: values[field["name"]] for field in fields if field["name"] in values}

    def _read(self, type_):
        source = self.protocol
        match type_:
            case ["map", key_type, item_type]:
                size = source.readMapBegin()[2]
                pairs = [(self._read(key_type), self._read(item_type)) for _ in range(size)]
                source.readMapEnd()
                if len(dict(pairs)) != size:
                    raise WireError("a map repeats a key")
                return dict(pairs)
            case [container, item_type]:
                size = getattr(source, f"read{container.title()}Begin")()[1]
                items = [self._read(item_type) for _ in range(size)]
                getattr(source, f"read{container.title()}End")()
                return items
            case _ if type_ in SCALARS:
                return getattr(source, f"read{SCALARS[type_][1]}")()
            case _ if type_ in self.wire["enums"]:
                number = source.readI32()
                return next((name for name, n in self.wire["enums"][type_].items() if n == number), number)
            case _:
                return self._read_struct(self.wire["structs"][type_]["fields"])
