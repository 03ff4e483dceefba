"""What the recordings leave open: HBase's traps, errors, limits and long replies."""

import base64
import contextlib
import gzip
import http.client
import json
import random
import struct
from urllib.parse import quote
from xml.etree import ElementTree

import pytest

from harness.threads import in_parallel
from integration.rest.recorder import BINARY, JSON, PROTOBUF, XML, Recorder, b64, cell_set, message


@pytest.fixture
def h(server):
    with contextlib.closing(Recorder(server.port)) as recorder:
        yield recorder


def cells(body):
    """(row, column, value) for each cell of a CellSet in JSON."""
    rows = json.loads(body)["Row"]
    texts = [(row["key"], cell["column"], cell["$"]) for row in rows for cell in row["Cell"]]
    return [tuple(map(base64.b64decode, text)) for text in texts]


def keys(reply):
    return [key for key, _, _ in cells(reply.body)]


def as_is(body):
    """A summary that spares the recorder from parsing a long body."""
    return len(body)


def assert_refused(reply, status, phrase):
    assert (reply.status, reply.headers.get_content_type()) == (status, "text/plain")
    assert phrase in reply.body.decode()


def test_any_key_can_be_named_in_a_path(h):
    table = h.table()
    names = {b"\xff": "%FF", b"a\0b": "a%00b", b"a*": "a%2A", b"schema": "%73chema", b"multigetter": "multigetter"}
    for key, name in names.items():
        assert h.put(f"{table}/{name}/f:%FE", key, BINARY).status == 200
        assert cells(h.get(f"{table}/{name}").body) == [(key, b"f:\xfe", key)]
    assert keys(h.get(f"{table}/*?e=b64&startrow=_w")) == [b"\xff"]
    assert keys(h.get(f"{table}/%FF*")) == [b"\xff"]
    assert h.delete(f"{table}/a*").status == 405
    assert h.delete(f"{table}/a%2A").status == 200
    assert keys(h.get(f"{table}/a*")) == [b"a\0b"]


def test_a_condition_is_never_ignored(h):
    table = h.table(("r", "f:q", "old"))
    assert h.delete(f"{table}/r?check=delete").status == 400
    assert h.delete(f"{table}/r?check=put", cell_set(("r", "f:q", "old"))).status == 400
    assert h.put(f"{table}/r/f:q?check=put", b"new", BINARY).status == 400
    assert h.put(f"{table}/r?check=", cell_set(("r", "f:q", "new"))).status == 400
    assert h.delete(f"{table}/r?check=delete", cell_set(("r", "f:q", "wrong"))).status == 304
    assert h.get(f"{table}/r/f:q", BINARY).body == b"old"
    assert h.delete(f"{table}/r?check=delete", cell_set(("r", "f:q", "old"))).status == 200
    assert h.get(f"{table}/r").status == 404


def test_a_time_in_the_path_of_a_put_counts(h):
    table = h.table()
    h.put(f"{table}/r/f:q/42", b"v", BINARY)
    assert h.get(f"{table}/r/f:q", BINARY).headers["X-Timestamp"] == "42"


def test_an_increment_returns_the_sum(h):
    table = h.table(("r", "f:n", struct.pack(">q", 40)), ("r", "f:text", "abc"))
    reply = h.put(f"{table}/r?check=increment&rr=true", cell_set(("r", "f:n", "2")))
    assert cells(reply.body) == [(b"r", b"f:n", struct.pack(">q", 42))]
    assert h.put(f"{table}/r?check=increment", cell_set(("r", "f:text", "2"))).status == 400


def test_plain_curl_gets_an_answer_that_it_can_show(h):
    table = h.table(("r", "f:a", "1"), ("r", "f:b", "2"))
    for path in ("r", "r/f", "*"):
        assert keys(h.get(f"{table}/{path}", "*/*")) == [b"r", b"r"]
    assert b"{ NAME => 'f', " in h.get(f"{table}/schema", "*/*").body
    assert b"startKey=''" in h.get(f"{table}/regions", "*/*").body
    assert_refused(h.put(f"{table}/r/f:a", b"v", "application/x-www-form-urlencoded"), 415, BINARY)
    assert_refused(h.get(table), 404, "/TABLE/schema")
    assert h.request("OPTIONS", f"{table}/schema").headers["Allow"] == "GET, HEAD, PUT, POST, DELETE, OPTIONS"


def test_a_range_of_rows_reads_like_a_get(h):
    table = h.table(*((key, column, key, 5) for key in ("a", "a,b", "b", "c") for column in ("f:q", "g:q")))
    ranges = {"a,c": "a a,b b", "b,": "b c", ",b": "a a,b", "b,b": "b", "a%2Cb": "a,b", "a%2Cb,c": "a,b b"}
    for path, rows in ranges.items():
        assert keys(h.get(f"{table}/{path}/f")) == rows.encode().split(), path
    assert keys(h.get(f"{table}/Yg,Yw?e=b64")) == [b"b", b"b"]
    assert h.get(f"{table}/b,z/g:q", BINARY).body == h.get(f"{table}/b*/g:q", BINARY).body == b"b"
    assert h.get(f"{table}/b,c/f", PROTOBUF).body == h.get(f"{table}/b/f", PROTOBUF).body
    assert [h.get(f"{table}/{path}").status for path in ("x,z", "a,z/f/5", "a,z/f/6")] == [404, 404, 200]
    assert h.delete(f"{table}/a,b").status == 200
    assert keys(h.get(f"{table}/*/f")) == [b"a", b"b", b"c"]


def test_the_encoding_of_keys_has_all_of_hbases_names(h):
    table = h.table((b"\xfb\xff", "f:q", "v"))
    for path in ("-_8?e=b64url", "-_8=?e=base64url", "%2B%2F8=?e=b64basic", "+%2F8?e=base64basic"):
        assert keys(h.get(f"{table}/{path}")) == [b"\xfb\xff"]
    assert keys(h.get(f"{table}/-_8?e=hex", headers={"Encoding": "b64"})) == [b"\xfb\xff"]
    assert keys(h.get(f"{table}/multiget/f:q?row=-_8&e=b64")) == [b"\xfb\xff"]
    assert_refused(h.get(f"{table}/-_8==?e=b64"), 400, "must be base64")


def test_a_row_of_a_multiget_adds_its_columns_to_the_paths(h):
    table = h.table(("r", "f:a", "1"), ("r", "f:b", "2"), ("r", "g:c", "3"))
    assert [value for _, _, value in cells(h.get(f"{table}/multiget/f:a?row=r/g&row=r").body)] == [b"1", b"3", b"1"]


def test_a_filters_range_includes_its_start_by_default(h):
    table = h.table(*((key, "f:q", "v") for key in "abc"))
    body = scanner_with(type="MultiRowRangeFilter", ranges=[{"startRow": b64("a"), "stopRow": b64("c")}])
    assert keys(h.get(h.scanner(table, body))) == [b"a", b"b"]


def test_a_scanner_is_gone_once_its_table_is_disabled(h, thrift1):
    table = h.table(("r", "f:q", "v"))
    scanner = h.scanner(table, {})
    thrift1.disableTable(table[1:])
    assert_refused(h.get(scanner), 410, "disabled")
    assert h.get(scanner).status == 404


@pytest.mark.concurrent
def test_posts_to_a_schema_keep_each_others_changes(h):
    table = h.table()

    def post(client):
        for name in (f"{client}{number}" for number in range(8)):
            assert h.post(f"{table}/schema", {name: "set", "ColumnSchema": [{"name": name}]}).status == 200

    in_parallel(*(lambda client=client: post(client) for client in "wxyz"))
    schema = json.loads(h.get(f"{table}/schema").body)
    assert (len(schema["ColumnSchema"]), list(schema.values()).count("set")) == (2 + 32, 32)


def test_a_reversed_scan_keeps_to_its_prefix(h):
    table = h.table(*((key, "f:q", "v") for key in ("a", "b", "b1", b"b\xff", "c")))
    assert keys(h.get(f"{table}/b*?reversed=true")) == [b"b\xff", b"b1", b"b"]
    assert keys(h.get(f"{table}/b*?reversed=true&startrow=b1&endrow=b")) == [b"b1"]


def scanner_with(**description):
    return json.dumps({"filter": json.dumps(description)})


NESTED = '{"type":"SkipFilter","filters":[' * 600 + "]}" * 600
ENTITIES = '<!DOCTYPE CellSet [<!ENTITY a "cg==">]><CellSet><Row key="&a;"/></CellSet>'
BAD_REQUESTS = [
    ("PUT", "r", '{"Row":[', JSON, 400, "not valid JSON"),
    ("PUT", "r", "", JSON, 400, "must be a CellSet"),
    ("PUT", "r", '{"Row":[{"Key":"cg=="}]}', JSON, 400, "no field 'Key'; its fields are key, Cell"),
    ("PUT", "r", '{"Row":[{"key":"r!"}]}', JSON, 400, "key must be base64, not 'r!'"),
    ("PUT", "r/f:q", '{"Row":[{"Cell":[{"$":1234}]}]}', JSON, 400, "$ must be a string in base64"),
    ("PUT", "r/f:q", '{"Row":[{"Cell":[{"timestamp":"soon"}]}]}', JSON, 400, "not 'soon'"),
    ("PUT", "r", '{"Row":[{"Cell":[' + "[]," * 300_000 + "]}]}", JSON, 413, "values that --memory allows"),
    ("PUT", "r", '{"Row":[],"Row":[]}', JSON, 400, "only field"),
    ("PUT", "r/f:q", '{"Row":[{"Cell":[{}]} {"Cell":[{}]}]}', JSON, 400, "',' or ']' expected (at byte 22)"),
    ("PUT", "r/f:q", '{"Row":[{"Cell":[{}]}]}x', JSON, 400, "end of text expected"),
    ("PUT", "r", ENTITIES, XML, 400, "must not have a DOCTYPE"),
    ("PUT", "r", "<Scanner/>", XML, 400, "must be CellSet, not 'Scanner'"),
    ("PUT", "r", "<CellSet>" * 100, XML, 400, "16 levels"),
    ("PUT", "r", "<CellSet " + "".join(f'a{i}="" ' for i in range(100_000)) + "/>", XML, 400, "1000 attributes"),
    ("PUT", "r", "\n\x7f", PROTOBUF, 400, "malformed"),
    ("PUT", "schema", '{"ColumnSchema":[]}', JSON, 400, "at least one column family"),
    (
        "POST",
        "schema",
        '{"ColumnSchema":[{"name":"h"},{"name":"i","VERSIONS":0}]}',
        JSON,
        400,
        "VERSIONS of column family 'i'",
    ),
    ("PUT", "scanner", '{"column":["eDp5"]}', JSON, 404, "family 'x' does not exist"),
    ("PUT", "scanner", scanner_with(type="PrefixFiltre"), JSON, 400, "nearest known one is PrefixFilter"),
    ("PUT", "scanner", scanner_with(type="ValueFilter", op="EQUAL"), JSON, 400, "'comparator' is missing"),
    ("PUT", "scanner", json.dumps({"filter": NESTED}), JSON, 400, "deeper than the limit"),
    ("GET", "r?v=0", None, None, 400, "v must be a whole number from 1"),
    ("GET", "r?e=hex", None, None, 400, "b64"),
    ("GET", "*?filter=PrefixFilter(a)", None, None, 400, "position 14"),
    ("GET", "*?column=x", None, None, 404, "x"),
    ("GET", "a,b?endrow=c", None, None, 400, "names a range"),
    ("GET", "multiget", None, None, 404, "row=a"),
    ("GET", "scanner/none", None, None, 404, "no such scanner"),
    ("DELETE", "r/,", None, None, 400, "columns"),
    ("DELETE", "r/f/1/2", None, None, 400, "more parts"),
    ("PATCH", "r", None, None, 405, "GET, HEAD, PUT"),
]


def test_a_bad_request_is_told_its_mistake_and_changes_nothing(h):
    table = h.table(("r", "f:q", "v"))
    before = h.get(f"{table}/*").body, h.get(f"{table}/schema").body
    for method, path, body, media_type, status, phrase in BAD_REQUESTS:
        assert_refused(h.request(method, f"{table}/{path}", body, media_type), status, phrase)
    assert (h.get(f"{table}/*").body, h.get(f"{table}/schema").body) == before
    assert_refused(h.get(h.scanner("/absent", {})), 404, "absent")
    assert_refused(h.get("/absent/*"), 404, "absent")
    assert_refused(h.delete("/namespaces/default"), 503, "default")


def test_a_compressed_body_is_checked(h):
    path, coding = f"{h.table()}/r/f:q", {"Content-Encoding": "gzip"}
    assert_refused(h.put(path, gzip.compress(b"value")[:-3], BINARY, headers=coding), 400, "cut short")
    assert_refused(h.put(path, gzip.compress(bytes(1 << 20)) * 65, BINARY, headers=coding), 413, "limit of 64 MiB")
    for body in [b"value", gzip.compress(b"value") + b"more", gzip.compress(b"value")[:-8] + bytes(8)]:
        assert_refused(h.put(path, body, BINARY, headers=coding), 400, "not valid gzip: it is damaged")
    assert h.get(path).status == 404


def test_values_of_any_size_pass_through_gzip_both_ways(h):
    path, rng = f"{h.table()}/r/f:q", random.Random(4)
    with h.quiet():
        for size in [1, 3 << 20, 1000, 1 << 16, 2]:
            value = rng.randbytes(size)
            members = gzip.compress(value[: size // 2], 1) + gzip.compress(value[size // 2 :], 1)
            assert h.put(path, members, BINARY, headers={"Content-Encoding": "gzip"}).status == 200
            assert gzip.decompress(h.get(path, BINARY, headers={"Accept-Encoding": "gzip"}).body) == value


def test_the_largest_value_passes_in_every_format(h):
    table, value = h.table(), b"\xfb" * ((10 << 20) - 100)
    bodies = {
        BINARY: value,
        JSON: json.dumps({"Row": [{"Cell": [{"$": b64(value)}]}]}),
        XML: f"<CellSet><Row><Cell>{b64(value)}</Cell></Row></CellSet>",
        PROTOBUF: message((1, message((2, message((4, value)))))),
    }
    with h.quiet():
        for number, (media_type, body) in enumerate(bodies.items()):
            h.put(f"{table}/{number}/f:q", body, media_type)
            assert h.get(f"{table}/{number}/f:q", BINARY).body == value
    assert_refused(h.get(f"{table}/*", PROTOBUF), 406, "64 KiB")


def test_a_batch_is_parsed_row_by_row(start_server):
    """So it may hold more values than the memory allows at once."""
    row_bodies = {
        JSON: (b'{ "Row" : [', b'{"Cell":[{"$":"dg=="}]} ,\n', b'{"Cell":{}} ] }'),
        XML: (b"<CellSet>", b"<Row><Cell>dg==</Cell></Row>", b"</CellSet>"),
        PROTOBUF: (b"", message((1, message((2, message((4, "v")))))), b""),
    }
    with contextlib.closing(Recorder(start_server("--memory", "32M").port)) as h:
        table = h.table()
        for media_type, (start, row, end) in row_bodies.items():
            assert h.request("PUT", f"{table}/r/f:q", start + row * 20_000 + end, media_type).status == 200
        one_row = "<CellSet><Row>" + "<Cell/>" * 20_000 + "</Row></CellSet>"
        assert_refused(h.put(f"{table}/r/f:q", one_row, XML), 413, "--memory")


ROWS = [(b"%05d" % row, b"f:%d" % column, b"%d" % row * 50) for row in range(3000) for column in range(3)]


def test_a_long_scan_streams_in_every_format(h):
    table = h.table(*ROWS)
    reply = h.get(f"{table}/*", summary=as_is)
    assert (reply.headers["Transfer-Encoding"], cells(reply.body)) == ("chunked", ROWS)
    assert cells(gzip.decompress(h.get(f"{table}/*", headers={"Accept-Encoding": "gzip"}, summary=as_is).body)) == ROWS
    assert len(ElementTree.fromstring(h.get(f"{table}/*", XML, summary=as_is).body).findall("Row/Cell")) == len(ROWS)
    stream, sets = h.get(f"{table}/*", PROTOBUF).body, b""
    while stream:
        (size,) = struct.unpack_from(">h", stream)
        assert size > 0
        stream, sets = stream[2 + size :], sets + stream[2 : 2 + size]
    assert sets == h.get(f"{table}/*/f", PROTOBUF).body


def test_a_long_page_streams_and_the_next_starts_where_it_ended(h):
    scanner = h.scanner(h.table(*ROWS), {"batch": 5000})
    assert h.request("HEAD", scanner).status == 200
    assert [cells(h.get(scanner, summary=as_is).body) for _ in range(2)] == [ROWS[:5000], ROWS[5000:]]
    assert h.get(scanner).status == 204
    assert h.get("/other/" + scanner.split("/", 2)[2]).status == 404


def test_a_scan_that_fails_midway_does_not_look_complete(h):
    table = h.table(*ROWS, ("z", "f:q", bytes(70_000)))
    with pytest.raises(http.client.IncompleteRead):
        h.get(f"{table}/*", PROTOBUF)


def test_a_hopeless_regular_expression_is_an_error(h):
    table = h.table(("r", "f:q", "a" * 60 + "!"))
    assert_refused(h.get(f"{table}/*?filter=" + quote("ValueFilter(=,'regexstring:^(a+)+$')")), 400, "work limit")


@pytest.mark.concurrent
def test_clients_that_share_a_scanner_get_each_cell_once(h):
    scanner, seen = h.scanner(h.table(*ROWS[:900]), {"batch": 7}), []

    def read():
        while (reply := h.get(scanner, summary=as_is)).status == 200:
            seen.extend(cells(reply.body))

    in_parallel(read, read, read)
    assert sorted(seen) == ROWS[:900]
