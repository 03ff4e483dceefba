"""`serve --strict` refuses what HBase refuses, and nothing else."""

import re

import pytest

from conformance.differ.steps import Filter, as_protobuf
from harness.server import Server
from harness.thrift_client import Client, RemoteError

# K stands for any filter. The verdicts are those of HBase 2.6.1's ParseFilter.
REFUSED_FILTERS = [
    "(K OR K AND K)",
    "K AND (K AND SKIP K)",
    "(SKIP WHILE K)",
    "(K OR WHILE (K))",
    "K\nAND K",
    "K\n",
    "K\tAND K",
    "K OR\tK",
    "SKIP\tK",
    "KeyOnlyFilter\t()",
    "ColumnPaginationFilter(1,\t2)",
    "RowFilter(=,\n'binary:a')",
]
ACCEPTED_FILTERS = [
    "K OR K AND SKIP K",
    "(K AND K OR K)",
    "(K OR K AND K OR K)",
    "(SKIP K AND K)",
    "(K OR (K AND (SKIP K)))",
    "\t(K)AND(K\t)\t OR \tK",
    "PrefixFilter ('\t\n'\n)",
]


@pytest.fixture(scope="module")
def strict(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("strict") / "data", "--strict") as server:
        server.client(1).createTable("t", [{"name": "f"}, {"name": "g"}])
        yield server


def refusal(call, *args, **named):
    with pytest.raises(RemoteError) as caught:
        call(*args, **named)
    return str(caught.value)


def test_a_missing_namespace(strict):
    assert "NamespaceNotFoundException" in refusal(strict.client(1).createTable, "space:t", [{"name": "f"}])
    assert "space" not in strict.client(2).listNamespaces()


def test_a_retired_call(strict):
    assert "Invalid method name: 'getRowOrBefore'" in refusal(strict.client("Hbase").getRowOrBefore, "t", "r", "f")


def test_filter_syntax(strict, thrift2, table):
    client = strict.client(2)
    for text in REFUSED_FILTERS + ACCEPTED_FILTERS:
        scan = {"filterString": re.sub(r"\bK\b", "KeyOnlyFilter()", text)}
        assert thrift2.getScannerResults(table, scan, 1) == []
        if text in ACCEPTED_FILTERS:
            assert client.getScannerResults("t", scan, 1) == []
        else:
            assert re.search(r"at position \d+: HBase refuses", refusal(client.getScannerResults, "t", scan, 1)), text


def test_thrift2_arguments(strict):
    client = strict.client(2)
    assert "existence_only" in refusal(client.get, "t", {"row": "r", "existence_only": True})
    assert not client.exists("t", {"row": "r", "existence_only": True})
    assert "2^63 - 1" in refusal(client.get, "t", {"row": "r", "timestamp": 2**63 - 1})
    change = {"row": "r", "mutations": [{"deleteSingle": {"row": "r", "deleteType": "DELETE_COLUMNS"}}]}
    assert "without a value" in refusal(client.checkAndMutate, "t", "r", "f", "q", "EQUAL", None, change)
    assert client.checkAndMutate("t", "r", "f", "q", "EQUAL", "", change)


def test_a_reversed_scan_that_tests_one_of_its_families(strict):
    def scan(text, **more):
        return strict.client(2).getScannerResults("t", {"filterString": text, "reversed": True} | more, 1)

    tests_f = "SingleColumnValueFilter('f', 'q', =, 'binary:v', true, true)"
    for text in tests_f, f"WHILE {tests_f}", "ColumnValueFilter('f', 'q', =, 'binary:v')":
        assert "DoNotRetryIOException: HBase refuses a reversed scan" in refusal(scan, text)
        assert scan(text, reversed=False) == scan(text, columns=[{"family": "f"}]) == []
    assert scan(f"{tests_f} AND KeyOnlyFilter()") == scan(tests_f.replace("true, true", "false, true")) == []


def test_skip_around_row_ranges(strict):
    ranges = Filter("MultiRowRange", [(b"a", True, b"b", False)])
    get = {"row": "r", "filterBytes": as_protobuf(Filter("SKIP", (ranges,)))}
    assert "SkipFilter around" in refusal(strict.client(2).get, "t", get)


def test_a_large_frame(strict):
    get = {"row": "r", "attributes": {"padding": bytes(2 << 20)}}
    with Client(2, strict.port, "framed") as framed:
        assert "over 2 MiB" in refusal(framed.exists, "t", get)
        assert not framed.exists("t", {"row": "r"})
    assert not strict.client(2).exists("t", get)
