"""Scenarios that time single calls. Each time is a median of round trips, and includes the Python client's share."""

import random
from functools import partial

from bench.measure import TABLE, fresh_server, median_ms, ratio, run_workload

VALUE = b"v" * 100


def scan(client, **request):
    return client.getScannerResults(TABLE, request, 1000)


def put(row, qualifiers):
    return {"row": row, "columnValues": [{"family": "f", "qualifier": name, "value": VALUE} for name in qualifiers]}


def create_table(client, splits=None):
    client.createTable({"tableName": {"qualifier": TABLE}, "columns": [{"name": "f"}]}, splits)


def wide_row(columns=100_000):
    """Write and read one column of a very wide row, and read a range of ten with a filter."""
    names, rng = [f"c{number:08}" for number in range(columns)], random.Random(1)
    with fresh_server() as server:
        client = server.client(2)
        create_table(client)
        for first in range(0, columns, 1000):
            client.put(TABLE, put("wide", names[first : first + 1000]))

        def write():
            client.put(TABLE, put("wide", [rng.choice(names)]))

        def read():
            get = {"row": "wide", "columns": [{"family": "f", "qualifier": rng.choice(names)}]}
            assert len(client.get(TABLE, get)["columnValues"]) == 1

        def read_range():
            first = rng.randrange(columns - 10)
            text = f"ColumnRangeFilter('{names[first]}', true, '{names[first + 10]}', false)"
            assert len(client.get(TABLE, {"row": "wide", "filterString": text})["columnValues"]) == 10

        for label, call in {
            "write one column": write,
            "read one column": read,
            "read ten by range": read_range,
        }.items():
            print(f"{label} of {columns:,}: {median_ms(call, 1000):.3f} ms")


def prefix_filter(rows=1_000_000):
    """Scan a large table with PrefixFilter AND ValueFilter, and no start row."""
    with fresh_server() as server:
        run_workload(server, "load", rows=rows)
        client = server.client(2)
        (target,) = scan(client, startRow="c", limit=1)
        prefix, value = target["row"][:4].decode(), target["columnValues"][0]["value"].decode()
        text = f"PrefixFilter('{prefix}') AND ValueFilter(=, 'binary:{value}')"

        def find():
            assert [row["row"] for row in scan(client, filterString=text)] == [target["row"]]

        under_prefix = len(scan(client, filterString=f"PrefixFilter('{prefix}')"))
        print(f"one cell, among {under_prefix} rows with the prefix, in {rows:,}: {median_ms(find, 200):.3f} ms")


def hot_row(writes=50_000):
    """Scan across a row that was overwritten many times, and across one that was written once."""
    with fresh_server() as server:
        client = server.client(2)
        create_table(client)
        client.putMultiple(TABLE, [put(f"{kind}{number}", ["q"]) for kind in ("cold", "hot") for number in (1, 2, 3)])
        for _ in range(writes):
            client.put(TABLE, put("hot2", ["q"]))

        def cross(kind, reverse):
            start, stop = (f"{kind}4", kind) if reverse else (kind, f"{kind}4")
            assert len(scan(client, startRow=start, stopRow=stop, reversed=reverse)) == 3

        for direction, reverse in {"forward": False, "reversed": True}.items():
            cold, hot = (median_ms(partial(cross, kind, reverse), 500) for kind in ("cold", "hot"))
            print(f"{direction}: cold {cold:.3f} ms, after {writes:,} writes {hot:.3f} ms, {ratio(hot, cold)}")
