"""What operators see: metrics, health, slow calls and the status page's routes."""

import base64
import json
import re
import subprocess
import urllib.error
import urllib.parse

import pytest

from harness import raw
from harness.threads import in_parallel
from harness.thrift_client import RemoteError
from integration.monitoring.pages import ATTACK


def create_split_table(server):
    descriptor = {"tableName": {"qualifier": "t"}, "columns": [{"name": "f"}]}
    server.client(2).createTable(descriptor, [ATTACK, "m"])


def put(client, row, value):
    client.mutateRow("t", row, [{"column": "f:q", "value": value}])


@pytest.mark.concurrent
def test_metrics_count_every_call_of_every_thread(start_server):
    server = start_server()
    create_split_table(server)

    def work():
        client = server.client()
        for _ in range(50):
            client.getRow("t", "r")
        with pytest.raises(RemoteError):
            client.getRow("missing", "r")
        client.scannerOpen("t", "", [])
        raw.fetch(server, "/-/page/overview")

    in_parallel(*[work] * 4)
    figures = raw.metrics(server)
    labels = 'api="thrift1",method="getRow"'
    assert figures[f"rowgate_calls_total{{{labels}}}"] == 204
    assert figures[f"rowgate_call_errors_total{{{labels}}}"] == 4
    assert figures[f'rowgate_call_duration_seconds_bucket{{{labels},le="+Inf"}}'] == 204
    assert figures[f"rowgate_call_duration_seconds_sum{{{labels}}}"] > 0
    assert figures["rowgate_scanners"] == 4
    assert figures['rowgate_table_regions{table="t"}'] == 3
    assert figures["rowgate_memory_budget_bytes"] == 512 * raw.MIB


@pytest.mark.unsanitized
def test_promtool_accepts_the_metrics(server, table):
    text = raw.fetch(server, "/-/metrics")
    assert table in text
    result = subprocess.run(["promtool", "check", "metrics"], input=text, text=True, capture_output=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_load_balancers_get_their_answers(server):
    assert "healthy" in raw.fetch(server, "/-/healthy")
    assert re.search("HBase.*Thrift", raw.fetch(server, "/thrift.jsp"))


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/-/nothing", 404),
        ("/-/page/rows", 400),
        ("/-/page/rows?table=%zz", 400),
        ("/-/page/rows?table=%3Cb%3E", 400),
        ("/-/page/rows?table=missing&start=***", 404),
        ("/-/page/rows?table=t&rows=1001", 400),
        ("/-/page/rows?table=t&from=-1", 400),
        ("/-/page/rows?table=t&filter=PGI%2B", 400),
        ("/-/page/value?table=t", 400),
        ("/-/page/table?table=missing", 404),
        ("/-/page/nothing.js", 404),
    ],
)
def test_bad_requests_get_plain_text(server, path, status):
    with pytest.raises(urllib.error.HTTPError) as caught:
        raw.fetch(server, path)
    assert (caught.value.code, caught.value.headers.get_content_type()) == (status, "text/plain")


def test_slow_calls_are_logged_and_returned_by_thrift2(start_server):
    server = start_server("--slow-call", "1ms")
    create_split_table(server)
    put(server.client(), b"two\nlines", bytes(8 * raw.MIB))
    assert re.search(r"Slow call: thrift1 mutateRow took .* table 't', row 'two\\x0Alines'", server.log)
    client = server.client(2)
    servers = [{"hostName": "localhost"}]
    assert "mutateRow" in [record["methodName"] for record in client.getSlowLogResponses(servers, {"limit": 10})]
    client.clearSlowLogResponses(servers)
    assert "mutateRow" not in raw.fetch(server, "/-/page/overview").partition("slowCalls")[2]


def test_the_row_browser_pages_and_shortens(server, thrift1, table):
    values = {b"\x00": "añejo 東京", b"\x01": b"\xff\x00", b"\x02": "東" * 1000} | {b"r%02d" % n: "" for n in range(25)}
    for row, value in values.items():
        thrift1.mutateRow(table, row, [{"column": "f:q", "value": value}])

    def screen(start):
        query = urllib.parse.urlencode({"table": table, "start": base64.b64encode(start)})
        return json.loads(raw.fetch(server, f"/-/page/rows?{query}"))

    first = screen(b"")
    shown = [row["cells"][0]["value"] for row in first["rows"]]
    assert shown[:3] == ["añejo 東京", r"\xFF\x00", "東" * 133 + "... (3000 bytes)"]
    second = screen(base64.b64decode(first["lastKey"]) + b"\0")
    assert [row["key"] for row in first["rows"] + second["rows"]][3:] == [f"r{n:02}" for n in range(25)]
    assert second["finished"]


def test_the_overview_has_the_first_tables_unless_it_is_brief(start_server):
    server = start_server()
    create_split_table(server)
    whole = json.loads(raw.fetch(server, "/-/page/overview"))
    assert (whole["tableCount"], [bar["start"] for bar in whole["tables"][0]["bars"]]) == (1, ["", ATTACK, "m"])
    assert whole.keys() - json.loads(raw.fetch(server, "/-/page/overview?brief=1")).keys() == {"tableCount", "tables"}


@pytest.mark.parametrize(
    "text", ["", "QualifierFilter(!=, 'binary:x')", "SingleColumnValueFilter('g', 'q', =, 'binary:v')", "PageFilter(9)"]
)
@pytest.mark.parametrize("order", [{}, {"reversed": 1}], ids=["forward", "reversed"])
def test_pages_of_rows_and_of_cells_miss_nothing(server, thrift1, table, text, order):
    widths = {"a": 1, "b": 3, "c": 2, "d": 9, "e": 4}
    stored = {row: [f"f:{n}" for n in range(width)] + ["g:q"] for row, width in widths.items()}
    for row, columns in stored.items():
        thrift1.mutateRow(table, row, [{"column": column, "value": "v"} for column in columns])

    def ask(skip=0, **keys):
        fields = {name: base64.b64encode(value.encode()) for name, value in (keys | {"filter": text}).items()}
        query = urllib.parse.urlencode({"table": table, "rows": 2, "cells": 3, "skip": skip} | order | fields)
        return json.loads(raw.fetch(server, f"/-/page/rows?{query}"))

    found, place = [], {}
    while place is not None:
        page = ask(**place)
        for row in page["rows"]:
            piece, cells = row, row["cells"]
            while piece["hasMore"]:
                [piece] = ask(len(cells), start=row["key"], stop=row["key"])["rows"]
                cells += piece["cells"]
            found.append((row["key"], [f"{cell['family']}:{cell['qualifier']}" for cell in cells]))
        place = page["next"]
    assert found == sorted(stored.items(), reverse=bool(order))
