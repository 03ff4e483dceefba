"""A row changes atomically, across families, and concurrent changes to it take turns."""

import threading
from functools import partial

import pytest

from harness.threads import in_parallel

pytestmark = pytest.mark.concurrent

ROWS = ["r0", "r1", "r2"]
WRITERS = 4


def write_rows(client, table, columns, writer, rounds):
    for number in range(rounds):
        row, value = ROWS[number % len(ROWS)], f"{writer}-{number}-".ljust(200, "x")
        if number % 7 == 6:
            client.deleteAllRow(table, row)
        else:
            client.mutateRow(table, row, [{"column": column, "value": value} for column in columns])


def scan_all(client, table, reverse):
    scanner = client.scannerOpenWithScan(table, {"reversed": reverse})
    rows = client.scannerGetList(scanner, len(ROWS))
    client.scannerClose(scanner)
    return rows


@pytest.mark.parametrize(("width", "rounds"), [(2, 400), (60, 80)], ids=["narrow", "many-pages"])
def test_no_reader_sees_half_a_change(server, table, width, rounds):
    columns = [f"{family}:c{number}" for family in "fg" for number in range(width)]
    written = threading.Event()

    def write():
        try:
            in_parallel(*(partial(write_rows, server.client(), table, columns, n, rounds) for n in range(WRITERS)))
        finally:
            written.set()

    def read(fetch):
        client, seen = server.client(), set()
        while not written.is_set():
            for row in fetch(client):
                values = {cell["value"] for cell in row["columns"].values()}
                assert (len(row["columns"]), len(values)) == (len(columns), 1), row
                seen |= values
        return len(seen)

    _, *states_seen = in_parallel(
        write,
        partial(read, lambda client: client.getRows(table, ROWS)),
        partial(read, lambda client: scan_all(client, table, reverse=False)),
        partial(read, lambda client: scan_all(client, table, reverse=True)),
    )
    assert min(states_seen) > 1


def test_concurrent_counters_are_exact(server, table):
    def count_with_thrift1():
        client = server.client(1)
        return [client.atomicIncrement(table, "r", "f:n", 1) for _ in range(500)]

    def count_with_thrift2():
        client = server.client(2)
        increment = {"row": "r", "columns": [{"family": "f", "qualifier": "n", "amount": 1}]}
        return [int.from_bytes(client.increment(table, increment)["columnValues"][0]["value"]) for _ in range(500)]

    counts = in_parallel(*[count_with_thrift1, count_with_thrift2] * 4)
    assert sorted(count for each in counts for count in each) == list(range(1, 4001))
    assert server.client().atomicIncrement(table, "r", "f:n", 0) == 4000


def test_one_check_and_put_wins_each_row(server, table):
    rows = [f"r{number:03}" for number in range(200)]

    def claim(name):
        client = server.client()
        return {
            row: name for row in rows if client.checkAndPut(table, row, "f:q", "", {"column": "f:q", "value": name})
        }

    claims = in_parallel(*(partial(claim, f"client {number}") for number in range(WRITERS)))
    stored = [(r["row"].decode(), r["columns"][b"f:q"]["value"].decode()) for r in server.client().getRows(table, rows)]
    assert len(stored) == len(rows)
    assert sorted(pair for won in claims for pair in won.items()) == stored
