"""`rowgate export`, and the way back in for the lossless formats.

HBase 2.6.1's Export job wrote fixtures/export-*.seq from a table with the cells of EXPORTED: plain, compressed by
record, compressed by block, and raw with two delete markers.
"""

import csv
import io
import json
import time
from pathlib import Path

import pytest

from harness.server import run
from integration.transfer import tables

FIXTURES = Path(__file__).parent / "fixtures"
EXPORTED = [
    (b"\0\xff", b"f", b"bytes", 40, bytes(range(256))),
    (b"apple", b"f", b"colour", 30, b"new"),
    (b"apple", b"f", b"colour", 20, b"middle"),
    (b"apple", b"f", b"colour", 10, b"old"),
    (b"apple", b"g", b"", 10, b""),
    (b"pear", b"f", b"kept", 50, b"yes"),
]


@pytest.fixture
def source(thrift2, table_name):
    """A table with the cells of EXPORTED."""
    name = f"source_{table_name}"
    families = [{"name": "f", "maxVersions": 3}, {"name": "g"}]
    thrift2.createTable({"tableName": tables.table_name(name), "columns": families}, [])
    for row, family, qualifier, timestamp, value in EXPORTED:
        tables.put(thrift2, name, row, f"{family.decode()}:{qualifier.decode()}", value, timestamp)
    return name


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["jsonl", "hbase"])
def test_random_tables_survive_the_round_trip(export, load, thrift2, table_name, form, seed):
    source = f"source_{table_name}"
    tables.make_random_table(thrift2, source, seed)
    result = load(export(source, "--format", form))
    assert result.returncode == 0, result.stderr
    assert tables.cells(thrift2, table_name) == tables.cells(thrift2, source)
    if form == "jsonl":
        assert tables.layout(thrift2, table_name) == tables.layout(thrift2, source)


@pytest.mark.parametrize("form", ["jsonl", "hbase"])
def test_cell_ttls_survive(export, loaded, server, thrift2, source, table_name, form):
    tables.put(thrift2, source, "pear", "f:brief", "v", int(time.time() * 1000), ttl_ms=900_000)
    loaded(export(source, "--format", form))
    assert tables.raw_cells(server, table_name) == tables.raw_cells(server, source)


def test_the_lines_of_an_export(export, source):
    header, binary, *_, pear, end = map(json.loads, export(source).splitlines())
    assert (header["format"], header["version"], header["table"]) == ("rowgate", 1, source)
    assert ["VERSIONS", "3"] in header["families"][0]["attributes"]
    assert binary["row"] == {"base64": "AP8="}
    assert pear == {"row": "pear", "cells": [{"column": "f:kept", "timestamp": 50, "value": "yes"}]}
    assert end == {"end": True, "cells": 6}


def test_an_export_saved_by_windows_still_loads(export, loaded, thrift2, source, table_name):
    loaded(export(source).decode().replace("\n", "\r\n\r\n").encode("utf-16"))
    assert tables.cells(thrift2, table_name) == EXPORTED


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[:-1], "cut off"),
        (lambda lines: [*lines[:2], lines[2][:30]], "cut off"),
        (lambda lines: lines[:1] + lines[2:], "the end mark counts 6 cells, but the file has 5"),
        (lambda lines: lines + lines, "more follows the end mark"),
        (lambda lines: [lines[0].replace(b'"version":1', b'"version":3')], '"version" is not 1'),
        (lambda lines: [lines[0], lines[1].replace(b"AP8=", b"A*8=")], 'line 2: "row" must be'),
    ],
)
def test_a_spoilt_export_is_noticed(export, load, source, spoil, cause):
    result = load(b"".join(spoil(export(source).splitlines(keepends=True))))
    assert result.returncode == 1
    assert cause in result.stderr


def test_versions_that_a_table_cannot_keep_are_an_error(export, load, thrift2, source, table_name):
    thrift2.createTable({"tableName": tables.table_name(table_name), "columns": [{"name": "f"}, {"name": "g"}]}, [])
    result = load(export(source))
    assert result.returncode == 1
    assert "2 older versions are not stored" in result.stderr


@pytest.mark.parametrize(
    ("flags", "values"),
    [
        (["--start", "apple", "--stop", "pear", "--versions", "2"], ["new", "middle", ""]),
        (["--prefix", r"\x70e"], ["yes"]),
        (["--prefix", "a", "--start", "b"], []),
        (["--columns", "g,f:kept"], ["", "yes"]),
        (["--min-time", "20", "--max-time", "1970-01-01T00:00:00.040Z"], ["new", "middle"]),
        (["--filter", "ValueFilter(=, 'substring:e') AND PrefixFilter('p')"], ["yes"]),
    ],
)
def test_selecting_cells(export, source, flags, values):
    lines = map(json.loads, export(source, *flags).splitlines()[1:-1])
    assert [cell["value"] for line in lines for cell in line["cells"]] == values


def test_csv_keeps_formulas_as_text(export, thrift2, table):
    values = ["=1+1", "+cmd", "-2+3", "@x", "\t=1", " =1", "-5", "+1.5e3", 'a,"b"\n', "x;=1", b"\0\xff"]
    for number, value in enumerate(values):
        tables.put(thrift2, table, f"={number:02}", "f:v", value)

    def column(index, *flags):
        text = export(table, "--format", "csv", *flags).decode("latin-1")
        return [line[index] for line in csv.reader(io.StringIO(text, newline=""))]

    assert column(1) == ["f:v", *("'" + value for value in values[:6]), *values[6:10], r"\x00\xFF"]
    assert column(0)[:2] == ["HBASE_ROW_KEY", "'=00"]
    assert column(1, "--raw") == ["f:v", *values[:10], "\0\xff"]
    assert b'"x;=1"' in export(table, "--format", "csv")


def test_csv_says_what_it_has_changed(server, thrift2, table):
    tables.put(thrift2, table, "r", "f:formula", "=1")
    tables.put(thrift2, table, "r", "f:n", (-2).to_bytes(8, "big", signed=True))
    command = ["export", "--server", server.address, "--format", "csv", table]
    notes = run(*command).stderr
    assert "1 fields would run as formulas" in notes and "1 fields are not text" in notes
    assert run(*command, "--int64", "n").stdout == "HBASE_ROW_KEY,f:formula,f:n\nr,'=1,-2\n"
    result = run(*command, "--int64", "f:formula")
    assert result.returncode == 1 and "in row 'r', f:formula has 2 bytes, not 8" in result.stderr


@pytest.mark.parametrize("form", ["csv", "tsv"])
def test_exact_csv_imports_back(export, load, server, thrift2, source, table_name, form):
    now = int(time.time() * 1000)
    for number, text in enumerate([*tables.AWKWARD, b" ", b"\\e", b"a,b", b"-5", b"Total", bytes(8)]):
        cell = {"family": "f", "qualifier": text, "value": text, "timestamp": now}
        thrift2.put(source, {"row": text or b"r", "columnValues": [cell]})
        tables.put(thrift2, source, text or b"r", "g:brief", "v", now, ttl_ms=900_000 + number)
    content = export(source, "--format", form, "--exact")
    assert b"\n=" not in content and b'"' not in content
    result = load(content)
    assert result.returncode == 0, result.stderr
    assert tables.raw_cells(server, table_name) == tables.raw_cells(server, source)


def test_tsv_with_versions_has_a_line_for_each_timestamp(export, source):
    assert export(source, "--format", "tsv", "--prefix", "a", "--versions", "all").decode().splitlines() == [
        "HBASE_ROW_KEY\tHBASE_TS_KEY\tf:colour\tg:",
        "apple\t30\tnew\t",
        "apple\t20\tmiddle\t",
        "apple\t10\told\t",
    ]


def test_a_full_disk_fails_the_export(server, source):
    with open("/dev/full", "w") as full:
        result = run("export", "--server", server.address, source, stdout=full)
    assert result.returncode == 1
    assert "No space left" in result.stderr


@pytest.mark.parametrize("form", ["plain", "record", "block", "raw"])
def test_it_reads_what_hbase_exported(loaded, server, thrift2, table_name, form):
    loaded((FIXTURES / f"export-{form}.seq").read_bytes())
    assert tables.cells(thrift2, table_name) == EXPORTED
    markers = [(cell["type"], cell["timestamp"]) for cell in tables.raw_cells(server, table_name) if cell["type"] != 4]
    assert markers == ([(12, 60), (14, 70)] if form == "raw" else [])


def test_it_writes_the_bytes_that_hbase_does(export, source):
    theirs, ours = (FIXTURES / "export-plain.seq").read_bytes(), export(source, "--format", "hbase")
    sync = theirs.index(b"client.Result") + len("client.Result") + 6
    assert (ours[:sync], ours[sync + 16 :]) == (theirs[:sync], theirs[sync + 16 :])


def test_it_reads_the_folder_of_an_export_job(export, server, thrift2, source, table_name, tmp_path):
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / "part-m-00000").write_bytes(export(source, "--format", "hbase", "--stop", "a"))
    (tmp_path / "part-m-00001").write_bytes(export(source, "--format", "hbase", "--start", "a"))
    assert run("import", "--server", server.address, "--create", f"new_space:{table_name}", tmp_path).returncode == 0
    assert tables.cells(thrift2, f"new_space:{table_name}") == EXPORTED


@pytest.mark.parametrize(
    ("form", "spoil", "cause"),
    [
        ("plain", lambda data: data[:-3], "record 3: the file is cut off"),
        ("block", lambda data: data[:-9] + b"\0" * 9, "damaged"),
        ("block", lambda data: data.replace(b"DefaultCodec", b"ZStandardCod"), "compress.ZStandardCod,"),
        ("plain", lambda data: data.replace(b"client.Result", b"client.Delete"), "not from HBase's Export"),
    ],
)
def test_a_spoilt_sequence_file_is_noticed(load, form, spoil, cause):
    result = load(spoil((FIXTURES / f"export-{form}.seq").read_bytes()))
    assert result.returncode == 1
    assert cause in result.stderr
