"""`rowgate import` on CSV and TSV, as people save them."""

import csv
import gzip
import hashlib
import io
import os
import pty
import random
import struct
import subprocess
import time
import zlib

import pytest

from harness.server import ROWGATE, readable, run
from integration.transfer import tables

SHEET = [["id", "name", "note"], ["008", "Zoë", 'says "hi", twice'], ["009", " Bob ", "a;b\tc|d"], ["010", "Cy", ""]]
ROWS = {
    "008": {"d:name": "Zoë", "d:note": 'says "hi", twice'},
    "009": {"d:name": " Bob ", "d:note": "a;b\tc|d"},
    "010": {"d:name": "Cy"},
}


def saved(sheet=SHEET, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(sheet)
    return text.getvalue()


FORMS = {
    "plain": saved(),
    "tabs": saved(delimiter="\t"),
    "semicolons": saved(delimiter=";"),
    "bars": saved(delimiter="|"),
    "all quoted": saved(quoting=csv.QUOTE_ALL),
    "crlf": saved(lineterminator="\r\n"),
    "cr": saved(lineterminator="\r"),
    "no last newline": saved().rstrip("\n"),
    "dos end of file": saved() + "\x1a",
    "bom": saved(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf-16": saved(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + saved()).encode("utf-16-be"),
    "gzip": gzip.compress(saved().encode("utf-16"), mtime=0),
    "utf-32": saved().encode("utf-32"),
    "gzip in members": b"".join(gzip.compress(bytes([byte]), mtime=0) for byte in saved().encode("utf-16")),
    "gzip padded with zeros": gzip.compress(saved().encode(), mtime=0) + bytes(512),
    "empty rows": "\n" + saved([SHEET[0], [], SHEET[1], ["", "", ""], *SHEET[2:], []]),
    "title": "Staff list\n\n" + saved(),
    "padded title": saved([["Staff, 2024", "", ""], ["", "", ""], *SHEET], delimiter=";"),
    "excel's sep line": "sep=;\n" + saved(delimiter=";"),
    "empty last column": saved([[*row, ""] for row in SHEET]),
    "spaces in the header": saved([["id", " name", " note "], *SHEET[1:]]),
    "two files joined": saved(SHEET[:2]) + "\ufeff" + saved([SHEET[0], *SHEET[2:]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_rows(loaded, form):
    assert loaded(FORMS[form]) == ROWS


@pytest.mark.parametrize(
    ("content", "cause", "flags", "rows"),
    [
        ("k,v\na,é\n".encode("cp1252"), "line 2: byte 0xE9", ["--encoding", "cp1252"], {"a": {"d:v": "é"}}),
        (b"k,v\na,\xe9\n", "not UTF-8", ["--encoding", "binary"], {"a": {"d:v": "\udce9"}}),
        ("k,v\na,b\n".encode("utf-16-le"), "UTF-16", ["--encoding", "utf-16le"], {"a": {"d:v": "b"}}),
        ("k;v,w\na;b,c\n", "both ',' and ';'", ["--separator", ";"], {"a": {"d:v,w": "b,c"}}),
        ("k v\na b\n", "no comma", ["--separator", " "], {"a": {"d:v": "b"}}),
        ('k, v\na, "b"\n', "spaces beside", ["--spaces", "trim"], {"a": {"d:v": "b"}}),
        ('k, v, w\na, b,"c"\n', "spaces beside", ["--spaces", "trim"], {"a": {"d:v": "b", "d:w": "c"}}),
        ("k, v\na, b\n", "spaces beside", ["--spaces", "keep"], {"a": {"d:v": " b"}}),
        ('k\tv\na\t"b" c\n', "line 2: field 2", ["--no-quotes"], {"a": {"d:v": '"b" c'}}),
        ("k,v,w\na,b\n", "line 2: it has only 2", ["--short-lines"], {"a": {"d:v": "b"}}),
        ("1,Ann\n", "'1' looks like a value", ["--columns", "HBASE_ROW_KEY,f:n"], {"1": {"f:n": "Ann"}}),
        ("#made,today\nk,v\na,b\n", "could be a comment", ["--skip", "1"], {"a": {"d:v": "b"}}),
        ("#k,v\na,b\n", "could be a comment", ["--header"], {"a": {"d:v": "b"}}),
        ("k,At (h:m)\na,b\n", "its colon", ["--family", "f"], {"a": {"f:At (h:m)": "b"}}),
        ("k,Note: x\na,b\n", "its colon", ["--family", "f"], {"a": {"f:Note: x": "b"}}),
        ('k,v\na,"b\nc,d"\n', "line 2: quotes join it", ["--no-quotes"], {"a": {"d:v": '"b'}, "c": {"d:v": 'd"'}}),
        ('k,v\na,"b\nc,d"\n', "line 2: quotes join it", ["--quotes"], {"a": {"d:v": "b\nc,d"}}),
        ('a\1"b,c\1\\N\n', "Hive's files", ["--columns", "k,v,w", "--keep-empty"], {"a": {"d:v": '"b,c'}}),
        ("k\2v\na\2b\n", "no comma", ["--separator", r"\002"], {"a": {"d:v": "b"}}),
        ("k\x1fv\na\x1fb\n", "no comma", ["--separator", r"\x1f"], {"a": {"d:v": "b"}}),
        ('{"k":"a","v":"b"}\n', "lacks the header line", ["--key", "k"], {"a": {"d:v": "b"}}),
        ("k,5\na,b\n", "'5' looks like a value", ["--header"], {"a": {"d:5": "b"}}),
        ("k,v,v\na,b,c\n", "two columns", ["--header", "--columns", "k,x,y"], {"a": {"d:x": "b", "d:y": "c"}}),
    ],
)
def test_a_doubtful_file_names_the_flag_that_settles_it(load, loaded, content, cause, flags, rows):
    result = load(content)
    assert result.returncode == 1
    assert cause in result.stderr
    assert flags[0] in result.stderr
    assert loaded(content, *flags) == rows


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("", [], "it is empty"),
        (b"PK\3\4....", [], "workbook"),
        (gzip.compress(b"k,v\na,b\n", mtime=0)[:-6], [], "cut off"),
        (gzip.compress(b"k,v\na,b\n", mtime=0) + b"\x1f", [], "the gzip data is cut off"),
        (gzip.compress(b"k,v\na,b\n", mtime=0)[:-8] + bytes(8), [], "the gzip data is damaged"),
        ("k,v\na,b\n".encode("utf-16")[:-1], [], "byte 17 is not UTF-16LE"),
        (b"k,v\na,\x81\n", ["--encoding", "cp1252"], "byte 7 is not cp1252"),
        ('k,v\na,"b\nc,d\n', [], "line 2: field 2 starts with a quote that is never closed"),
        ("k,v\n,b\n", [], "line 2: field 1 (k): the row key is empty"),
        ("k,v,\na,b,c\n", [], "no name in the header"),
        ("k,v\na,b\n", ["--key", "id"], "no column is called 'id'; the file has: k, v"),
        ("k,v\na,b\n", ["--key", "{k|flip}"], "'flip' is none of"),
        ("k,v\n12345,b\n", ["--key", "{k|pad:4}"], "longer than pad:4"),
        ("k,v\na,1.5\n", ["--int64", "v"], "line 2: field 2 (v): '1.5' is not a whole number"),
        ("k,v\na,b\n", ["--encoding", "klingon"], "not known"),
        (gzip.compress(b"k,v\na,b\n", mtime=0) + b"\0\0c,d\n", [], "other bytes follow its end"),
        ("a,b,c\n", ["--columns", "k,v,HBASE_CELL_VISIBILITY"], "visibility labels"),
        ('k,v\na,"say \\"hi\\""\n', [], "a quote after a backslash"),
        ('{"k":1,"v":2}\n{"v":2}\n', ["--key", "k"], "line 2: --key: no column is called 'k'"),
        ('# users\n{"k":1,"v":2}\n', ["--key", "k"], "line 1: each line must be one whole JSON object"),
        ('{"k":null,"v":2}\n', ["--key", "k"], "the row key is empty"),
        ('[{"k":1,"v":2}]\n', ["--key", "k"], "one JSON object, not a list"),
        pytest.param("k,v\n" + "k" * 32768 + ",b\n", [], "line 2:", id="long key"),
        pytest.param("k,v\na," + "v" * (10 << 20), [], "line 2: the cell of column 'v' takes", id="large cell"),
    ],
)
def test_a_refusal_names_its_cause(load, content, flags, cause):
    result = load(content, *flags)
    assert result.returncode == 1
    assert cause in result.stderr


def test_random_sheets_arrive_as_typed(loaded):
    rng = random.Random(9)
    pieces = ["a", "é", " ", ",", ";", "\t", '"', '""', "\n", "\r\n", "\r", "0", "\\", "x" * 3000]
    sheet = [[f"k{i}", *("".join(rng.choices(pieces, k=rng.randint(1, 5))) for _ in "ab")] for i in range(400)]
    content = saved([["k", "a", "b"], *sheet], lineterminator="\r\n").encode("utf-16")
    assert loaded(content) == {key: {"d:a": a, "d:b": b} for key, a, b in sheet}


@pytest.mark.parametrize(("encoding", "value"), [("cp1255", "שלום"), ("cp1258", "Lan")])
def test_the_last_character_survives_an_encoding_that_waits_for_accents(loaded, encoding, value):
    assert loaded(f"k,v\na,{value}".encode(encoding), "--encoding", encoding) == {"a": {"d:v": value}}


def test_a_gzip_member_may_end_where_a_read_does(loaded):
    read_bytes = 256 * 1024

    def member(text, size):
        """The text in a member of exactly that size, which a file name in its header fills up."""
        packed = gzip.compress(text, mtime=0)
        return packed[:3] + b"\x08" + packed[4:10] + b"n" * (size - len(packed) - 1) + b"\0" + packed[10:]

    content = member(b"k,v\na,1\n", read_bytes) + member(b"b,2\n", read_bytes - 1) + member(b"c,3\n", 40)
    assert loaded(content) == {"a": {"d:v": "1"}, "b": {"d:v": "2"}, "c": {"d:v": "3"}}


def test_characters_may_span_the_reads_of_a_gzipped_pipe(server, thrift2, table):
    rng = random.Random(3)
    values = {f"r{i}": "".join(rng.choices("aé語😀", k=1000)) for i in range(1500)}
    content = gzip.compress(saved([["k", "v"], *values.items()]).encode("utf-16"), compresslevel=1)
    result = run("import", "--server", server.address, "--family", "f", table, "-", input=content, text=False)
    assert result.returncode == 0, result.stderr
    assert tables.rows(thrift2, table) == {key: {"f:v": value} for key, value in values.items()}


def test_decimal_commas_and_inch_marks_are_data(loaded):
    assert loaded('id;size\na;2,5" disk\nb;3,5\n') == {"a": {"d:size": '2,5" disk'}, "b": {"d:size": "3,5"}}


def test_empty_fields(loaded):
    assert loaded("k,a,b\nr,,x\nonly-key,,\n") == {"r": {"d:b": "x"}, "only-key": {"d:a": ""}}
    assert loaded("k,a,b\nr,,\n", "--keep-empty")["r"] == {"d:a": "", "d:b": ""}


def test_columns_go_to_their_families(loaded):
    assert loaded("name,g:a:b,id\nAnn,x,1\n", "--key", "id", "--family", "f") == {"1": {"f:name": "Ann", "g:a:b": "x"}}


def test_an_existing_table_must_have_the_families(load, table):
    assert "several families: choose one with --family" in load("k,v\na,b\n").stderr
    assert "has no family 'h'" in load("k,f:v,h:v\na,b,\n").stderr


def test_import_tsv_columns(loaded, server, table_name):
    now = int(time.time() * 1000)
    columns = "HBASE_ROW_KEY,f:name,,HBASE_TS_KEY,HBASE_CELL_TTL"
    loaded(f"id\tname\tskipped\tat\tttl\na\tAnn\tx\t{now}\t900000\nb\tBob\tx\t1970-01-02\t\n", "--columns", columns)
    found = [(c["row"], c["value"], c["timestamp"], c.get("ttlMs")) for c in tables.raw_cells(server, table_name)]
    assert found == [(b"a", b"Ann", now, 900000), (b"b", b"Bob", 86400000, None)]


def test_keys_from_columns(load, thrift2, table_name):
    key = r"{user|salt:16}-{user|md5:4}-{user|reverse}-{n|pad:4}-{at|subtract-from:9999}\x00{n|int64}"
    assert load("user,n,at\nzoë,42,9000\n", "--key", key, "--int64", "at").returncode == 0
    user = "zoë".encode()
    expected = f"{zlib.crc32(user) % 16:02}-{hashlib.md5(user).hexdigest()[:4]}-ëoz-0042-0999\0".encode()
    assert [(row, qualifier, value) for row, _, qualifier, _, value in tables.cells(thrift2, table_name)] == [
        (expected + struct.pack(">q", 42), *cell)
        for cell in [(b"at", struct.pack(">q", 9000)), (b"n", b"42"), (b"user", user)]
    ]


FAULTY = 'k,v\na,"1\n1"\nb,2,extra\nc,3\n,4\ne,5\n'


def test_it_stops_at_a_bad_line_with_those_before_it_stored(load, thrift2, table_name):
    result = load(FAULTY)
    assert (result.returncode, list(tables.rows(thrift2, table_name))) == (1, ["a"])
    assert "line 4: it has 3 fields, but the header has 2" in result.stderr
    assert "stored 1 row," in result.stdout


def test_rejects_keep_bad_lines(load, thrift2, table_name, tmp_path):
    result = load(FAULTY, "--rejects", tmp_path / "bad.csv")
    assert (result.returncode, list(tables.rows(thrift2, table_name))) == (1, ["a", "c", "e"])
    assert (tmp_path / "bad.csv").read_text() == "k,v\nb,2,extra\n,4\n"
    assert "write over the input" in load(FAULTY, "--rejects", tmp_path / "input").stderr
    assert (tmp_path / "input").read_text() == FAULTY


def test_a_dry_run_lists_bad_lines_and_changes_nothing(load, thrift2, table_name):
    result = load(FAULTY, "--dry-run")
    assert result.returncode == 1
    assert "line 4" in result.stderr and "line 6" in result.stderr and "would store 3 rows" in result.stdout
    assert not thrift2.tableExists(tables.table_name(table_name))


def test_doubtful_lines_are_mentioned(load):
    result = load("Report\nk,v\na,1\na,2\nTotal,3\n")
    assert result.returncode == 0
    assert "line 2 is the header, and its first column, 'k', the row key" in result.stderr
    for note in ["line 1 is taken for a title", "line 4 repeats the row key 'a'", "line 5 looks like a sum"]:
        assert note in result.stderr


def test_the_totals_warn_of_overwritten_expired_and_ancient_cells(load):
    lines = ["a,1,1700000000,", "a,2,1700000000,", "a,3,1700000000,", "a,4,2020-01-01,", "b,5,2020-01-01,1000"]
    result = load("\n".join(lines), "--columns", "k,v,HBASE_TS_KEY,HBASE_CELL_TTL")
    assert result.returncode == 0
    for note in [
        "2 lines overwrote an earlier one",
        "1 cell has already expired",
        "3 cells are dated 1970",
        "by 1 in all",
    ]:
        assert note in result.stderr


def test_a_first_line_with_half_of_the_names_is_data(loaded):
    assert loaded("r,x,z\n", "--columns", "HBASE_ROW_KEY,d:x,d:y") == {"r": {"d:x": "x", "d:y": "z"}}


def test_a_bare_family_is_its_column_without_a_qualifier(loaded, table):
    assert loaded("r,1,2\n", "--columns", "HBASE_ROW_KEY,f,g") == {"r": {"f:": "1", "g:": "2"}}


def test_a_header_that_makes_a_family_says_so(load):
    assert "'hh:mm' is read as family:qualifier" in load("k,hh:mm\na,b\n").stderr


@pytest.mark.parametrize(
    ("files", "flags", "cause"),
    [
        ({"part-0.csv": "", "part-1.csv": "k,v\na,1\n", "part-2.csv": "k,v\nb,2\n", "_SUCCESS": ""}, [], None),
        ({"000000_0": "a\0011\n", "000001_0": "b\0012\n", ".000000_0.crc": "crc"}, ["--columns", "k,v"], None),
        ({"part-0.json": '{"k":"a","v":1}', "part-1.json": '{"k":"b","v":2}'}, ["--key", "k"], None),
        ({"part-0.csv": "a,x\nb,y\n", "part-1.csv": "c,z\n"}, [], "the parts seem to have no header"),
        ({"part-0.csv": "k,v\na,1\n", "year=2024/part-0.csv": "k,v\nb,2\n"}, [], "Import each partition"),
    ],
)
def test_the_output_directory_of_a_job(server, thrift2, table_name, tmp_path, files, flags, cause):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    result = run("import", "--server", server.address, "--create", *flags, table_name, tmp_path)
    if cause:
        assert result.returncode == 1 and cause in result.stderr
    else:
        assert result.returncode == 0, result.stderr
        assert tables.rows(thrift2, table_name) == {"a": {"d:v": "1"}, "b": {"d:v": "2"}}


def test_json_members_are_stored_as_written(loaded):
    lines = [
        '{"id": 7, "price": 1.50, "big": 123456789012345678901234567890, "tags": ["a", {"b": null}], "no": null}',
        '{ "text" : "\\u00e9\\n", "id":"é", "empty":"", "yes":true, "g:n":"5"}',
    ]
    assert loaded("\r\n".join(lines), "--key", "id", "--int64", "n") == {
        "7": {"d:price": "1.50", "d:big": "123456789012345678901234567890", "d:tags": '["a", {"b": null}]'},
        "é": {"d:text": "é\n", "d:empty": "", "d:yes": "true", "g:n": "\0\0\0\0\0\0\0\5"},
    }


def test_a_json_line_that_repeats_a_key_overwrites(server, thrift2, table_name):
    for _ in ("new table", "existing table"):
        lines = '{"id":"a","n":1}\n{"id":"a","n":2}\n'
        result = run("import", "--server", server.address, "--create", "--key", "id", table_name, "-", input=lines)
        assert result.returncode == 0 and "1 line overwrote" in result.stderr
        assert [cell[4] for cell in tables.cells(thrift2, table_name)] == [b"2"]


@pytest.mark.concurrent
def test_the_last_line_of_a_row_wins(server, thrift2, table):
    lines = "".join(f"r{i % 50},{i},{'x' * 200}\n" for i in range(20000))
    result = run("import", "--server", server.address, "--family", "f", table, "-", input="k,n,pad\n" + lines)
    assert result.returncode == 0, result.stderr
    newest = {row: columns["f:n"] for row, columns in tables.rows(thrift2, table).items()}
    assert newest == {f"r{i % 50}": str(i) for i in range(19950, 20000)}


@pytest.mark.unsanitized
def test_a_large_file_is_split_evenly_and_takes_little_memory(start_server, tmp_path):
    server, path = start_server(), tmp_path / "large.csv"
    with path.open("w") as file:
        file.write("k,v\n")
        file.writelines(f"{i:06},{'x' * 2000}\n" for i in range(40000))
    command = ["prlimit", f"--data={100 << 20}", ROWGATE, "import", "--server", server.address, "--create", "t", path]
    assert "stored 40000 rows" in subprocess.check_output(command, text=True)
    splits = [int(key) for key in tables.splits(server.client(2), "t")]
    assert splits == pytest.approx(list(range(5000, 40000, 5000)), abs=500)


def test_a_terminal_shows_progress(server, table):
    reader, terminal = pty.openpty()
    command = [ROWGATE, "import", "--server", server.address, "--family", "f", table, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        process.stdin.write(b"k,v\n")
        deadline = time.monotonic() + 60
        while not (readable([reader], 0.05) and b"rows/s" in os.read(reader, 1000)):
            assert time.monotonic() < deadline
            process.stdin.write(b"a," + b"x" * 600_000 + b"\n")
            process.stdin.flush()
    assert process.returncode == 0
    os.close(reader)
