"""When the server picks the time, the later call wins, however quickly it follows."""

import time

import pytest

MOST_AHEAD_MS = 100
DELETES = {
    "row": lambda client, table: client.deleteAllRow(table, "r"),
    "family": lambda client, table: client.deleteAll(table, "r", "f"),
    "column": lambda client, table: client.deleteAll(table, "r", "f:q"),
}


def put(client, table, row, value):
    client.mutateRow(table, row, [{"column": "f:q", "value": value}])


def versions(client, table, row):
    cells = client.getVer(table, row, "f:q", 10)
    assert all(cell["timestamp"] <= time.time() * 1000 + MOST_AHEAD_MS for cell in cells)
    return [cell["value"] for cell in cells]


@pytest.mark.parametrize("kind", DELETES)
def test_a_delete_never_hides_the_put_after_it(thrift1, table, kind):
    for number in range(5000):
        DELETES[kind](thrift1, table)
        put(thrift1, table, "r", b"%d" % number)
        assert versions(thrift1, table, "r") == [b"%d" % number]


@pytest.mark.parametrize("kind", DELETES)
def test_a_delete_always_hides_the_put_before_it(thrift1, table, kind):
    for _ in range(500):
        put(thrift1, table, "r", "v")
        DELETES[kind](thrift1, table)
        assert versions(thrift1, table, "r") == []


def test_three_puts_make_three_versions(thrift1, table):
    for number in range(300):
        for value in "abc":
            put(thrift1, table, f"r{number}", value)
        assert versions(thrift1, table, f"r{number}") == [b"c", b"b", b"a"]


@pytest.mark.parametrize("burst", [1, 20, 2000])
def test_a_put_after_increments_wins(thrift1, table, burst):
    for _ in range(5):
        thrift1.incrementRows([{"table": table, "row": "r", "column": "f:q", "ammount": 1}] * burst)
        for _ in range(burst // 4):
            thrift1.atomicIncrement(table, "r", "f:q", 1)
        put(thrift1, table, "r", (-7).to_bytes(8, signed=True))
        assert versions(thrift1, table, "r")[0] == (-7).to_bytes(8, signed=True)
        assert thrift1.atomicIncrement(table, "r", "f:q", 1) == -6
