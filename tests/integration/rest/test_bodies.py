"""How request bodies are read: base64, encodings, and what a body may cost."""

import contextlib
import gzip
import json
import re
from pathlib import Path

import pytest

from harness.threads import in_parallel
from integration.rest.recorder import BINARY, JSON, PROTOBUF, XML, Recorder, b64, cell_set, message


@pytest.fixture
def h(server):
    with contextlib.closing(Recorder(server.port)) as recorder:
        yield recorder


def in_json(value, **fields):
    return json.dumps({"Row": [{"Cell": [{"$": value, **fields}]}]})


def in_xml(value, attributes=""):
    return f"<CellSet><Row><Cell {attributes}>{value}</Cell></Row></CellSet>"


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>'


def test_a_value_that_is_not_base64_is_never_stored(h):
    path = f"{h.table()}/r/f:q"
    for text in ["2024-01-31", "user_123", "hello", "dg", "dg=", "dg===", "d===", "====", "to be", "dg==dg==", "é==="]:
        for reply in h.put(path, in_json(text)), h.put(path, in_xml(text), XML):
            assert (reply.status, b"must be base64" in reply.body) == (400, True), text
    assert h.get(path).status == 404


ACCEPTED = {
    "wrapped base64": (in_json("dmFs\r\ndWU=\n"), JSON),
    "indented base64": (in_xml("\n  dmFs\n  dWU=\n"), XML),
    "CDATA": (in_xml("<![CDATA[dmFsdWU=]]>"), XML),
    "a list of bytes": (in_json(list(b"value")), JSON),
    "JSON with a byte order mark": (in_json("dmFsdWU=").encode("utf-8-sig"), JSON),
    "XML with a byte order mark": (in_xml("dmFsdWU=").encode("utf-8-sig"), XML),
    "UTF-16": ((declared("UTF-16") + in_xml("dmFsdWU=")).encode("utf-16"), XML),
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_a_body_is_read_as_hbase_reads_it(h, name):
    path = f"{h.table()}/r/f:q"
    assert h.put(path, *ACCEPTED[name]).status == 200
    assert h.get(path, BINARY).body == b"value"


def test_a_timestamp_may_have_a_fraction_or_spaces(h):
    table = h.table()
    bodies = [(in_json("", timestamp=1700.75), JSON), (in_json("", timestamp=1.7e3), JSON)]
    for row, body in enumerate([*bodies, (in_xml("", 'timestamp=" 1700 "'), XML)]):
        assert h.put(f"{table}/{row}/f:q", *body).status == 200
        assert h.get(f"{table}/{row}/f:q", BINARY).headers["X-Timestamp"] == "1700"
    for timestamp in [-1.5, 1e19, "1.5"]:
        assert h.put(f"{table}/r/f:q", in_json("", timestamp=timestamp)).status == 400


def test_xml_is_read_in_the_encoding_that_it_declares(h, server):
    path, schema = f"{h.table()}/schema", '<TableSchema OWNER="Zoë &amp; &#38;#38;"/>'
    for encoding in ["ISO-8859-1", "windows-1252", "UTF-16", "UTF-8"]:
        assert h.post(path, {"OWNER": "nobody"}).status == 200
        assert h.post(path, (declared(encoding) + schema).encode(encoding), XML).status == 200
        assert json.loads(h.get(path).body)["OWNER"] == "Zoë & &#38;"
    undefined = declared("windows-1252").encode() + b'<TableSchema OWNER="\x81"/>'
    for body in [schema.encode("latin-1"), declared("no-such") + schema, undefined]:
        reply = h.post(path, body, XML)
        assert (reply.status, b"not valid XML" in reply.body) == (400, True)
    assert "conversion" not in server.log


def test_xml_that_would_take_quadratic_time_is_refused(h):
    path, many = f"{h.table()}/r/f:q", range(30_000)
    prefixes = "".join(f' xmlns:p{i}="u{i}"' for i in range(16))
    bodies = [
        "".join(f'<Row><Cell a{i}=""/></Row>' for i in many),
        "".join(f"<?p{i}?>" for i in many),
        "".join(f'<Row xmlns:p="u{i}"><Cell/></Row>' for i in many),
        f"<Row{prefixes}" + "".join(f' p{i % 16}:a{i // 16}=""' for i in many) + "/>",
        "<Row" + ' a=""' * len(many) + "/>",
    ]
    for body in bodies:
        for encoding in ["UTF-8", "UTF-16"]:
            reply = h.put(path, f"<CellSet>{body}</CellSet>".encode(encoding), XML)
            assert (reply.status, b"passes a limit" in reply.body) == (400, True), body[:40]
    entries = "".join(f"<entry><key>{i}</key><value/></entry>" for i in range(1001))
    body = f"<NamespaceProperties><properties>{entries}</properties></NamespaceProperties>"
    assert b"1000 settings" in h.post(f"/namespaces/{h.namespace()}", body, XML).body


def test_a_small_body_cannot_repeat_a_long_path_without_limit(h):
    table, long, rows = h.table(), "x" * 30_000, {"Row": [{"Cell": [{}]}] * 3000}
    assert [h.put(f"{table}/{path}", rows).status for path in (f"{long}/f:q", f"r/f:{long}")] == [413, 413]
    assert h.get(f"{table}/multiget/{'f,' * 20_000}?{'row=r/g&' * 5000}").status == 413


def peak_mib(server):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) / 1024


EXPANDING = {
    JSON: b'{"Row":[{"Cell":[' + b"{}," * 100_000 + b"{}]}]}",
    XML: b"<CellSet><Row>" + b"<Cell/>" * 100_000 + b"</Row></CellSet>",
    PROTOBUF: message((1, b"\x12\x00" * 400_000)),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("media_type", EXPANDING)
def test_a_crowd_of_small_bodies_stays_within_the_memory(start_server, media_type):
    server, statuses = start_server("--memory", "128M"), set()
    h, body = Recorder(server.port), gzip.compress(EXPANDING[media_type])

    def put():
        statuses.add(h.put("/absent/r/f:q", body, media_type, headers={"Content-Encoding": "gzip"}).status)

    in_parallel(*[put] * 16)
    assert 413 in statuses and statuses <= {413, 503}
    assert peak_mib(server) < 128
    assert h.put(f"{h.table()}/r/f:q", in_json(b64(bytes(1 << 20)))).status == 200


@pytest.mark.unsanitized
def test_a_write_that_was_applied_is_not_reported_as_refused(start_server):
    """The appended cells exceed the largest reply."""
    h = Recorder(start_server("--memory", "32M").port)
    table, columns = h.table(), ["f:a", "f:b"]
    with h.quiet():
        for column in columns:
            h.put(f"{table}/r/{column}", bytes(7 << 20), BINARY)
    reply = h.put(f"{table}/r?check=append&rr=true", cell_set(*(("r", column, "!") for column in columns)))
    assert (reply.status, b"was applied" in reply.body) == (500, True)
    with h.quiet():
        assert h.get(f"{table}/r/f:a", BINARY).body.endswith(b"\0!")
