"""`rowgate bench`: what it does and reports, not how fast."""

import json

import pytest

from harness.server import free_port, run

WORKLOADS = ["load", "a", "b", "c", "f", "update", "scan", "reverse-scan", "d", "e"]
ROWS = 1250


def bench(port, table, *args):
    sizes = ["--rows", ROWS, "--connections", 3, "--seconds", 0.1]
    return run("bench", "--server", f"127.0.0.1:{port}", "--table", table, *sizes, *args)


def figures(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def assert_fails(result, status, cause):
    assert result.returncode == status
    assert cause in result.stderr


@pytest.mark.concurrent
@pytest.mark.parametrize("api", [1, 2])
@pytest.mark.parametrize(("protocol", "transport"), [("binary", "buffered"), ("compact", "framed")])
def test_every_workload(server, table_name, api, protocol, transport):
    flags = ["--api", api, "--protocol", protocol, "--transport", transport, "--json"]
    report = figures(bench(server.port, table_name, *flags, *WORKLOADS))
    assert (report["api"], report["protocol"], report["transport"]) == (api, protocol, transport)
    assert [line["name"] for line in report["workloads"]] == WORKLOADS
    assert [line["count"] for line in report["workloads"] if line["unit"] == "rows"] == [ROWS] * 3
    for line in report["workloads"]:
        assert line["rate"] == pytest.approx(line["count"] / line["seconds"], rel=0.01)
        assert 0 < line["p50_ms"] <= line["p95_ms"] <= line["p99_ms"] <= line["p999_ms"] <= line["max_ms"]


@pytest.mark.parametrize("api", [1, 2])
def test_the_workloads_beyond_ycsb(server, table_name, api):
    def counts(*workloads):
        report = figures(bench(server.port, table_name, "--api", api, "--rows", 5000, "--json", *workloads))
        return {line["name"]: line["count"] for line in report["workloads"]}

    done = counts("loopback", "load", "filter-scan", "increment", "wide-put", "wide-get", "short-scan", "full-scan")
    assert min(done.values()) > 0
    assert done["wide-put"] == 100_000
    assert done["filter-scan"] % 5000 == done["full-scan"] % 5000 == 0
    client = server.client(2)
    counters = client.getScannerResults(table_name, {"columns": [{"family": "f", "qualifier": "n"}]}, 100)
    assert sum(int.from_bytes(row["columnValues"][0]["value"]) for row in counters) == done["increment"]
    assert counts("scan")["scan"] == 5000 + len(counters) + 1  # a scan accepts the counters and the wide row


def test_filter_scan_counts_the_matching_rows(server, thrift1, thrift2, table_name):
    figures(bench(server.port, table_name, "--rows", 5000, "--json", "load"))
    text = "SingleColumnValueFilter('f','field5',=,'binaryprefix:0ab')"
    matches = thrift2.getScannerResults(table_name, {"filterString": text}, 100)
    thrift1.deleteAllRow(table_name, matches[0]["row"])
    for api in (1, 2):
        result = bench(server.port, table_name, "--rows", 5000, "--api", api, "filter-scan")
        assert_fails(result, 1, f"The scan found {len(matches) - 1} of {len(matches)} rows")


def test_field_prefix_names_the_columns(server, thrift2, table_name):
    figures(bench(server.port, table_name, "--field-prefix", "c00000", "--json", "load", "a"))
    (row,) = thrift2.getScannerResults(table_name, {}, 1)
    assert [cell["qualifier"] for cell in row["columnValues"]] == [b"c%06d" % number for number in range(10)]
    assert_fails(bench(server.port, table_name, "c"), 1, "a column that the benchmark never wrote")


def test_it_finds_the_api_of_a_gateway_that_has_only_one(server, table_name):
    assert figures(bench(server.thrift2_port, f"default:{table_name}", "--json", "load"))["api"] == 2
    assert figures(bench(server.thrift1_port, f"default:{table_name}", "--json", "scan"))["api"] == 1


def test_the_default_run_prints_a_table(server, table_name):
    title, _, heading, *lines = bench(server.port, table_name).stdout.splitlines()
    assert title == f"{server.address}: Thrift 1, binary, buffered; {ROWS} rows, 3 connections"
    assert heading.split()[:4] == ["workload", "rate", "p50", "ms"]
    assert [line.split()[0] for line in lines] == ["load", "a", "b", "c", "f", "d", "e", "scan"]


@pytest.mark.parametrize(
    ("row", "mutation", "complaint"),
    [
        (None, {"column": "f:field3", "value": "x" * 100}, "a wrong value"),
        (None, {"column": "f:field3", "value": ""}, "a wrong value"),
        (None, {"column": "f:field3", "isDelete": True}, "a row that lacks a column"),
        (None, {"column": "f:other", "value": "v"}, "a column that the benchmark never wrote"),
        (None, {"column": "f", "isDelete": True}, f"The scan found {ROWS - 1} of {ROWS} rows"),
        (b"\xff foreign", {"column": "f:field0", "value": "v"}, "a row that the benchmark never wrote"),
    ],
)
def test_a_wrong_reply_fails_the_run(server, thrift1, thrift2, table_name, row, mutation, complaint):
    figures(bench(server.port, table_name, "--json", "load"))
    thrift1.mutateRow(table_name, row or thrift2.getScannerResults(table_name, {}, 1)[0]["row"], [mutation])
    for api in (1, 2):
        assert_fails(bench(server.port, table_name, "--api", api, "scan"), 1, complaint)


def test_reading_before_loading_says_what_to_do(server, table):
    assert_fails(bench(server.port, f"{table}_absent", "c"), 1, "_absent: run the workload `load` first")
    for api in (1, 2):
        assert_fails(bench(server.port, table, "--api", api, "c"), 1, "is missing: run the workload `load` first")
        assert_fails(bench(server.port, table, "--api", api, "wide-get"), 1, "run the workload `wide-put` first")


def test_rate_limits_the_operations(server, table_name):
    load, reads = figures(bench(server.port, table_name, "--json", "--rate", 100, "load", "c"))["workloads"]
    assert load["count"] == ROWS
    assert reads["count"] <= 11


def test_no_server():
    assert_fails(bench(free_port(), "t"), 1, "Cannot connect")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["g"], "There is no workload 'g'"),
        (["--rows", 0], "--rows must be from 1 to 1000000000"),
        (["--connections", 1001], "--connections must be from 1 to 1000"),
        (["--seconds", "nan"], "--seconds must be from 0.01 to 86400"),
        (["--rate", -1], "--rate must be from 0"),
        (["--api", 3], "--api must be 1 or 2"),
        (["--transport", "http"], "--transport must be buffered or framed"),
        (["--field-prefix", "it's"], "--field-prefix must be up to 32 ASCII letters, digits or underscores"),
        (["--field-prefix", "x" * 33], "--field-prefix must be up to 32"),
        (["--fast"], "--fast"),
    ],
)
def test_usage_errors(args, cause):
    assert_fails(run("bench", "--server", f"127.0.0.1:{free_port()}", *args), 2, cause)
