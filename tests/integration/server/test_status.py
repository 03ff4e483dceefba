"""What operators see: metrics, health, slow calls and the status page."""

import base64
import html
import json
import re
import subprocess
import urllib.error
import urllib.parse

import pytest

from harness import raw
from harness.threads import in_parallel
from harness.thrift_client import RemoteError

ATTACK = "<script>document.title='owned'</script><img src=x onerror=alert(1)>"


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


@pytest.mark.unsanitized
def test_the_page_shows_hostile_keys_and_values_as_text(start_server, tmp_path):
    server = start_server("--slow-call", "1ms")
    create_split_table(server)
    put(server.client(), ATTACK + "key", ATTACK + "value" + " " * raw.MIB)
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", f"--user-data-dir={tmp_path / 'profile'}"]
    offline = [
        "--disable-background-networking",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    command = [*browser, *offline, "--virtual-time-budget=1500", "--dump-dom", f"{server.url}/-/#table=t"]
    page = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout

    shown = html.escape(ATTACK, quote=False)
    assert f'">{shown}key</td>' in page
    assert f'">{shown}value' in page
    assert f'">{shown}</span>' in page  # a region's boundary
    assert ">Healthy<" in page
    assert "3 regions" in page
    assert "<title>rowgate</title>" in page
    outside_attributes = re.sub(r'="[^"]*"', "", page)
    assert outside_attributes.count("<script") == 1
    assert "<img" not in outside_attributes
    assert not re.search(r"(src|href)=.(https?:)?//", page)
