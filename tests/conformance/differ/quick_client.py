"""The harness's Thrift client, with replies decoded by Thrift's C module: in Python that took most of a round's time.

It leaves enums as numbers, and skips fields that it does not know.
"""

from thrift.protocol import fastbinary
from thrift.protocol.TBase import TFrozenBase

from harness.thrift_client import Client


class Struct(TFrozenBase):
    """The decoder makes a frozen struct by calling its class with the fields."""

    def __new__(cls, **fields):
        return fields


class QuickClient(Client):
    def __init__(self, *args, **named):
        super().__init__(*args, **named)
        self._specs = {}

    def _read_struct(self, fields):
        if id(fields) not in self._specs:
            self._specs[id(fields)] = self._struct_spec(fields)
        return fastbinary.decode_binary(None, self.protocol, self._specs[id(fields)])

    def _struct_spec(self, fields):
        """As Thrift's compiler writes it: indexed by field id."""
        specs = {f["id"]: (f["id"], self._ttype(f["type"]), f["name"], self._spec(f["type"]), None) for f in fields}
        return [Struct, tuple(map(specs.get, range(max(specs, default=0) + 1)))]

    def _spec(self, type_):
        if isinstance(type_, list):
            return (*(part for item in type_[1:] for part in (self._ttype(item), self._spec(item))), False)
        if type_ in self.wire["structs"]:
            return self._struct_spec(self.wire["structs"][type_]["fields"])
        return {"binary": "BINARY", "string": "UTF8"}.get(type_)
