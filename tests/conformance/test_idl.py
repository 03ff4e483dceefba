"""The project's IDL files define the same services as HBase's, field for field."""

import pytest

from harness.idl import wire_table
from harness.thrift_client import WIRE

pytestmark = pytest.mark.unsanitized

ENUMS = WIRE[1]["enums"].keys() | WIRE[2]["enums"].keys()


def on_the_wire(field):
    """An enum travels as an i32, and a default of zero or false is the same as none."""
    return field | {
        "type": "i32" if str(field["type"]) in ENUMS else field["type"],
        "default": field.get("default") or 0,
    }


def by_id(fields):
    return {field["id"]: on_the_wire(field) for field in fields}


@pytest.fixture(params=[1, 2], ids=["thrift1", "thrift2"])
def tables(request):
    theirs = WIRE[request.param]
    return wire_table(theirs["service"]), theirs


def test_java_package(tables):
    ours, theirs = tables
    assert ours["java_package"] == theirs["java_package"]


def test_enums(tables):
    ours, theirs = tables
    assert ours["enums"] == theirs["enums"]


def test_structs(tables):
    ours, theirs = (
        {name: (struct["kind"], by_id(struct["fields"])) for name, struct in table["structs"].items()}
        for table in tables
    )
    assert ours == theirs


def test_methods(tables):
    ours, theirs = (
        {name: (by_id(method["args"]), by_id(method["result"])) for name, method in table["methods"].items()}
        for table in tables
    )
    assert {name: ours.get(name) for name in theirs} == theirs
    assert ours.keys() - theirs.keys() <= {"getRowOrBefore"}  # HBase has retired it, but old clients still call it
