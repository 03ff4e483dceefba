"""The REST interface as scripts and client libraries use it."""

import gzip
import json
from urllib.parse import quote
from xml.etree import ElementTree

from integration.rest.recorder import BINARY, JSON, PROTOBUF, TEXT, XML, b64, cell_set, message

PAGES = (
    ("a1", "f:body", "one", 10),
    ("a1", "f:body", "two", 20),
    ("a1", "f:body", "three", 30),
    ("a1", "f:title", "Start", 20),
    ("a1", "g:link", "b1", 10),
    ("a2", "f:title", "About", 20),
    ("b1", "g:link", "a1", 30),
)
STAFF = (
    ("e1", "f:city", "Oslo", 1),
    ("e1", "f:name", "Mira", 1),
    ("e2", "f:city", "Lima", 2),
    ("e2", "f:name", "Noor", 2),
    ("m1", "f:name", "Tomas", 3),
)


def long(number):
    return number.to_bytes(8, "big", signed=True)


def binary(value):
    return {"type": "BinaryComparator", "value": b64(value)}


def drain_filtered(h, table, **description):
    h.drain(table, {"filter": json.dumps(description)})


# The server


def case_version(h):
    for path in ("/version", "/version/rest"):
        h.get(path, summary=lambda body: {"REST", "JVM", "OS", "Server", "Jersey"} <= set(json.loads(body)))
    h.get("/version", XML, summary=lambda body: ElementTree.fromstring(body).tag)
    h.get("/version", TEXT, summary=lambda body: body.split()[0])
    h.get("/version/cluster", summary=lambda body: list(json.loads(body)))
    h.get("/version/cluster", XML, summary=lambda body: list(ElementTree.fromstring(body).attrib))
    h.get("/version/cluster", None, summary=lambda body: body[:1].isdigit())


def case_cluster_status(h):
    h.get("/status/cluster", summary=lambda body: sorted(json.loads(body)))
    h.get("/status/cluster", summary=lambda body: [sorted(node) for node in json.loads(body)["LiveNodes"]])
    h.get("/status/cluster", XML, summary=lambda body: sorted(child.tag for child in ElementTree.fromstring(body)))
    h.get("/status/cluster", TEXT, summary=lambda body: body.split(b",")[:2])


def case_table_list(h):
    name = h.table()[1:]
    h.get("/", summary=lambda body: {"name": name} in json.loads(body)["table"])
    h.get("/", XML, summary=lambda body: {"name": name} in [table.attrib for table in ElementTree.fromstring(body)])
    h.get("/", None, summary=lambda body: name in body.decode().split("\n"))
    h.get("/", PROTOBUF, summary=lambda body: message((1, name)) in body)


# Namespaces and schemas


def case_namespace_life(h):
    path = f"/namespaces/{h.namespace()}"
    h.get(path)
    h.put(path)
    h.post(path)
    h.post(path)
    h.get("/namespaces", summary=lambda body: {"default", "hbase", h.prefix} <= set(json.loads(body)["Namespace"]))
    for accept in (JSON, XML, TEXT):
        h.get(path, accept)
    h.delete(path)
    h.delete(path)


def case_namespace_properties(h):
    path = f"/namespaces/{h.namespace()}"
    h.post(path, {"properties": {"owner": "registry"}})
    for accept in (JSON, XML, PROTOBUF):
        h.get(path, accept)
    h.put(path, {"properties": {"team": "billing"}})
    h.get(path)


def case_table_in_namespace(h):
    namespace = h.namespace()
    table = h.name(":student")
    h.post(f"/namespaces/{namespace}")
    h.get(f"/namespaces/{namespace}/tables")
    h.put(f"/{table}/schema", {"name": table, "ColumnSchema": [{"name": "data"}]})
    for accept in (JSON, XML, TEXT):
        h.get(f"/namespaces/{namespace}/tables", accept)
    h.put(f"/{table}/10%7C7/data:name", b"Mira", BINARY)
    h.get(f"/{quote(table)}/10%7C7")
    h.delete(f"/namespaces/{namespace}")


def case_schema_life(h):
    table = f"/{h.name()}"
    h.get(f"{table}/exists")
    h.put(f"{table}/schema", {"name": "ignored", "ColumnSchema": [{"name": "g"}, {"name": "f", "VERSIONS": "5"}]})
    h.get(f"{table}/exists")
    h.get(f"{table}/schema")
    h.delete(f"{table}/schema")
    h.delete(f"{table}/schema")
    h.get(f"{table}/schema")


def case_schema_xml(h):
    table = f"/{h.name()}"
    family = '<ColumnSchema name="f" TTL="86400" IN_MEMORY="true"/>'
    h.post(f"{table}/schema", f'<?xml version="1.0"?><TableSchema name="t">{family}</TableSchema>', XML)
    h.get(f"{table}/schema", XML)


def case_schema_protobuf(h):
    table = f"/{h.name()}"
    family = message((1, "f"), (2, message((1, "BLOOMFILTER"), (2, "ROWCOL"))), (4, 7))
    h.put(f"{table}/schema", message((1, "t"), (3, family)), PROTOBUF)
    h.get(f"{table}/schema")
    h.get(f"{table}/schema", PROTOBUF, summary=lambda body: message((3, 2**31 - 1), (4, 7), (5, "NONE")) in body)


def case_schema_post_adds_and_put_replaces(h):
    def versions(body):
        return {family["name"]: family["VERSIONS"] for family in json.loads(body)["ColumnSchema"]}

    table = h.table(*PAGES)
    h.post(f"{table}/schema", {"ColumnSchema": [{"name": "f", "TTL": "2147483647"}, {"name": "h", "VERSIONS": "2"}]})
    h.get(f"{table}/schema", summary=versions)
    h.put(f"{table}/schema", {"ColumnSchema": [{"name": "g", "VERSIONS": "2"}]})
    h.get(f"{table}/schema", summary=versions)
    h.get(f"{table}/a1")


def case_regions(h):
    table = h.table()
    h.get(f"{table}/regions")
    h.get(f"{table}/regions", XML)


def case_missing_table(h):
    table = f"/{h.name()}"
    for path in ("row", "schema", "regions", "multiget?row=a"):
        h.get(f"{table}/{path}")
    h.put(f"{table}/row", cell_set(("row", "f:q", "v")))
    h.delete(f"{table}/row")


# Reading rows


def case_get_row(h):
    table = h.table(*PAGES)
    for accept in (JSON, XML, PROTOBUF, "application/protobuf"):
        h.get(f"{table}/a1", accept)
    h.get(f"{table}/absent")


def case_get_columns(h):
    table = h.table(*PAGES, ("a1", "g:", "bare", 1))
    for columns in ("f", "f:title", "g:link,f:title", "f:body,g", "g:", "f:absent", "nofamily:q"):
        h.get(f"{table}/a1/{columns}")


def case_get_versions(h):
    table = h.table(*PAGES)
    for path in ("a1?v=2", "a1/f:body?v=9", "a1/f:body/20", "a1/f:body/10,30?v=9", "a1/f:body/10", "a1/f/20,21"):
        h.get(f"{table}/{path}")


def case_get_raw_value(h):
    table = h.table(*PAGES)
    for path in ("a1/f:body", "a1/f:body/25", "a1/f:absent", "a1", "a1/f:body,f:title"):
        h.get(f"{table}/{path}", BINARY)


def case_choice_of_media_type(h):
    table = h.table(*PAGES)
    for accept in (None, "*/*", "text/html, application/json;q=0.5", "image/png"):
        h.get(f"{table}/a2/f:title", accept)
    h.put(f"{table}/a2/f:title", b"text", "image/png")


def case_keys_that_need_escaping(h):
    keys = ("a/b", "a b", "a+b", "a,b", "50%", "学生")
    table = h.table(*((key, "f:q", "v", 1) for key in keys), ("k", "f:x:y/z", "v", 1))
    for key in keys:
        h.get(f"{table}/{quote(key, safe='')}")
    h.get(f"{table}/a+b")
    h.get(f"{table}/k/f:x:y%2Fz")


def case_keys_in_base64(h):
    table = h.table((b"\x00\xff\xfe", b"f:\xff", "v", 1), ("schema", "f:q", "v", 1))
    h.get(f"{table}/AP_-?e=b64")
    h.get(f"{table}/AP_-/Zjr_", headers={"Encoding": "base64"})
    h.get(f"{table}/c2NoZW1h?e=b64")
    h.get(f"{table}/multiget?row=AP_-&e=b64")
    h.delete(f"{table}/AP_-?e=b64")
    h.get(f"{table}/AP_-?e=b64")


def case_multiget(h):
    table = h.table(*PAGES)
    h.get(f"{table}/multiget?row=b1&row=absent&row=a2")
    h.get(f"{table}/multiget?row=a2&row=b1", XML)
    h.get(f"{table}/multiget?row=a2&row=b1", PROTOBUF)
    h.get(f"{table}/multiget?row=absent")


def case_multiget_columns(h):
    table = h.table(*PAGES)
    h.get(f"{table}/multiget?row=a1/f:body&row=a2&v=2")
    h.get(f"{table}/multiget/f:title?row=a1&row=a2&row=b1")
    h.get(f"{table}/multiget?row=a1&row=b1&filter=" + quote("ColumnPrefixFilter('li')"))


def case_gzip(h):
    table = h.table()
    body = gzip.compress(json.dumps(cell_set(("r", "f:q", "squeezed", 1))).encode(), mtime=0)
    with h.quiet():
        h.put(f"{table}/r", body, headers={"Content-Encoding": "gzip"})
    reply = h.get(f"{table}/r/f:q", BINARY, headers={"Accept-Encoding": "gzip"}, summary=gzip.decompress)
    h.note("Content-Encoding", reply.headers["Content-Encoding"])


def case_habits_of_client_libraries(h):
    table = h.table()
    body = {"Row": [{"key": b64("r"), "Cell": [{"timestamp": "7", "column": b64("f:a"), "$": b64("v")}]}]}
    h.put(f"{table}/no-such-row/nofamily%3A", body, headers={"Transfer-Encoding": "chunked"})
    h.request("GET", f"{table}/r/", {}, f"{JSON}; charset=UTF-8", accept=JSON)
    h.get(f"{table}/r/f%3Aa?", headers={"Content-Type": JSON})
    h.get(f"{table}/r*?")
    h.request("HEAD", f"{table}/r", accept=JSON)
    h.put(f"{table}/scanner", {"batch": "1000"})
    h.delete(f"{table}/r/f%3Aa", headers={"Content-Type": JSON})
    h.request("HEAD", f"{table}/r", accept=JSON)


# Writing


def case_put_json(h):
    table = h.table()
    h.put(f"{table}/ignored", cell_set(("r1", "f:a", b"\x00\xff", 5), ("r1", "g:", "", 6), ("r2", "f:a", "小禾")))
    h.post(f"{table}/r3/f:a", cell_set(("r3", "f:b", "the body names the column", 7)))
    h.get(f"{table}/*")


def case_put_xml(h):
    table = h.table()
    cells = f'<Cell column="{b64("f:a")}" timestamp="5">{b64("one")}</Cell>\n'
    cells += f'<Cell column="{b64("g:b")}">{b64("two")}</Cell>'
    h.put(f"{table}/r", f'<?xml version="1.0"?>\n<CellSet><Row key="{b64("r")}">{cells}</Row></CellSet>', XML)
    h.get(f"{table}/r", XML)


def case_put_protobuf(h):
    table = h.table()
    row = message((1, b"r\x00"), (2, message((2, "f:a"), (3, 300), (4, b"\xff"))), (2, message((2, "g:b"), (4, "x"))))
    h.put(f"{table}/any", message((1, row)), PROTOBUF)
    h.get(f"{table}/*")


def case_put_raw_value(h):
    table = h.table()
    h.put(f"{table}/r/f:a", b"\x00raw\xff", BINARY)
    h.post(f"{table}/r/f:b", b"stamped", BINARY, headers={"X-Timestamp": "77"})
    h.put(f"{table}/x/f:x", b"moved", BINARY, headers={"X-Row": "r", "X-Column": "g:c", "X-Timestamp": "88"})
    h.put(f"{table}/r", b"no column", BINARY)
    h.get(f"{table}/*")


def case_put_takes_defaults_from_the_path(h):
    table = h.table()
    h.put(f"{table}/r/f:a", {"Row": [{"Cell": [{"timestamp": 4, "$": b64("v")}]}]})
    h.get(f"{table}/*")


def case_bad_writes(h):
    table = h.table()
    h.put(f"{table}/r", cell_set(("r", "nofamily:q", "v")))
    h.put(f"{table}/r", cell_set(("r", "f", "no colon")))
    h.put(f"{table}/r", {"Row": [{"key": b64("r"), "Cell": [{"$": b64("no column")}]}]})
    h.put(f"{table}/r", "<CellSet><Row", XML)
    h.get(f"{table}/r")


def case_delete(h):
    table = h.table(*PAGES)
    for path in ("a1/f:body/20", "a1/f:title,g:link", "b1/g", "a2", "absent"):
        h.delete(f"{table}/{path}")
        h.get(f"{table}/*?maxversions=3")


def case_check_and_put(h):
    table = h.table(("r", "f:state", "new", 1))
    for expected in ("wrong", "new"):
        h.put(f"{table}/r?check=put", cell_set(("r", "f:state", "paid", 2), ("r", "f:state", expected)))
        h.get(f"{table}/r")
    h.put(f"{table}/r?check=put", cell_set(("r", "f:state", "paid")))


def case_check_and_put_several_cells(h):
    table = h.table(("r", "f:state", "new", 1))
    condition = ("r", "f:state", "new")
    h.put(f"{table}/r?check=put", cell_set(("r", "g:note", "x", 2), condition))
    h.put(f"{table}/r?check=put", cell_set(("r", "g:note", "y", 3), ("r", "f:state", "paid", 3), condition))
    h.get(f"{table}/r")
    for _ in range(2):
        h.put(f"{table}/fresh?check=put", cell_set(("fresh", "f:lock", "mine", 4), ("fresh", "f:lock", "")))


def case_check_and_delete(h):
    table = h.table(*PAGES)
    for expected in ("wrong", "Start"):
        h.put(f"{table}/a1?check=delete", cell_set(("a1", "f:title", expected)))
        h.get(f"{table}/a1")
    h.put(f"{table}/a1?check=delete", cell_set(("a1", "f:body", ""), ("a1", "g:link", "b1")))
    h.get(f"{table}/a1?v=3")


def case_increment(h):
    table = h.table()
    h.put(f"{table}/r?check=increment", cell_set(("r", "f:n", "5")), accept=JSON)
    h.put(f"{table}/r?check=increment", cell_set(("r", "f:n", "-7"), ("r", "g:n", "1")), accept=JSON)
    h.put(f"{table}/r?check=increment", cell_set(("r", "f:n", long(1))), accept=JSON)
    h.get(f"{table}/r")


def case_append(h):
    table = h.table(("r", "f:log", "one", 1))
    h.put(f"{table}/r?check=append", cell_set(("r", "f:log", ",two")), accept=JSON)
    h.put(f"{table}/r?check=append&rr=true", cell_set(("r", "f:log", ",three"), ("r", "g:new", "x")), accept=JSON)
    h.get(f"{table}/r")


# Scans in one request


def case_scan_prefix(h):
    table = h.table(*PAGES)
    for path in ("*", "a*", "z*", "a*/f:title", "a*/f:body?v=2"):
        h.get(f"{table}/{path}")
    h.get(f"{table}/b*", XML)
    h.get(f"{table}/z*", XML)


def case_scan_range(h):
    table = h.table(*PAGES)
    for query in ("startrow=a2", "startrow=a1&endrow=b1&column=f:title", "limit=1", "reversed=true&limit=2"):
        h.get(f"{table}/*?{query}")
    h.get(f"{table}/*?reversed=true&startrow=a2&endrow=a1")


def case_scan_columns_and_times(h):
    table = h.table(*PAGES)
    for query in ("column=g&column=f:title", "starttime=10&endtime=30&maxversions=3"):
        h.get(f"{table}/*?{query}")
    h.get(f"{table}/a*?batchsize=2")


def case_scan_filter_text(h):
    table = h.table(*STAFF)
    for text in ("RowFilter(=,'regexstring:1$') AND KeyOnlyFilter()", "ValueFilter(=,'substring:ma')"):
        h.get(f"{table}/*?filter={quote(text)}")
    h.get(f"{table}/e*?filter=" + quote("QualifierFilter(=,'binary:name')"))
    h.get(f"{table}/*?filter_b64=" + b64("PrefixFilter('m')").rstrip("="))
    h.get(f"{table}/*?filter=" + quote("NoSuchFilter('x')"))


def case_scan_protobuf_stream(h):
    table = h.table(*STAFF)
    h.get(f"{table}/e*", PROTOBUF)


# Scanners


def case_scanner_life(h):
    table = h.table(*STAFF)
    scanner = h.scanner(table, {"batch": 3})
    for _ in range(4):
        h.get(scanner)
    h.delete(scanner)
    h.get(scanner)
    h.delete(scanner)


def case_scanner_options(h):
    table = h.table(*PAGES)
    h.drain(table, {})
    h.drain(table, {"startRow": b64("a2"), "endRow": b64("b1")})
    h.drain(table, {"column": [b64("f:body"), b64("g")], "maxVersions": 2})
    h.drain(table, {"startTime": 10, "endTime": 21, "maxVersions": 1, "caching": 2, "cacheBlocks": False})


def case_scanner_xml(h):
    table = h.table(*PAGES)
    h.drain(table, f'<Scanner batch="2" startRow="{b64("a1")}"><column>{b64("f:title")}</column></Scanner>', XML, XML)
    prefix = json.dumps({"type": "PrefixFilter", "value": b64("b")})
    h.drain(table, f"<Scanner><filter>{prefix}</filter></Scanner>", XML, XML)


def case_scanner_protobuf_and_raw(h):
    table = h.table(*STAFF)
    h.drain(table, message((1, "e2"), (3, "f:name"), (4, 10)), PROTOBUF, PROTOBUF)
    h.drain(table, {"startRow": b64("e2")}, accept=BINARY)


def case_scanner_page_size_in_the_query(h):
    table = h.table(*STAFF)
    scanner = h.scanner(table, {})
    for query in ("?c=1", "?n=1", ""):
        h.get(scanner + query)
    h.delete(scanner)


def case_scanner_comparison_filters(h):
    table = h.table(*STAFF)
    drain_filtered(h, table, type="RowFilter", op="EQUAL", comparator={"type": "RegexStringComparator", "value": "1$"})
    drain_filtered(h, table, type="QualifierFilter", op="LESS", comparator=binary("name"))
    drain_filtered(h, table, type="ValueFilter", op="EQUAL", comparator={"type": "SubstringComparator", "value": "MA"})
    city = {"family": b64("f"), "qualifier": b64("city"), "op": "EQUAL", "comparator": binary("Lima")}
    drain_filtered(h, table, type="SingleColumnValueFilter", **city)
    drain_filtered(h, table, type="SingleColumnValueFilter", **city, ifMissing=True, latestVersion=True)


def case_scanner_other_filters(h):
    table = h.table(*STAFF)
    both = [{"type": "PrefixFilter", "value": b64("e")}, {"type": "ColumnPrefixFilter", "value": b64("na")}]
    drain_filtered(h, table, type="FilterList", op="MUST_PASS_ALL", filters=both)
    drain_filtered(h, table, type="PageFilter", value="1")
    drain_filtered(h, table, type="ColumnPaginationFilter", limit=1, offset=1)
    drain_filtered(h, table, type="TimestampsFilter", timestamps=[1, 3])
    drain_filtered(h, table, type="FirstKeyOnlyFilter")
    h.post(f"{table}/scanner", {"filter": json.dumps({"type": "NoSuchFilter"})})
    h.post(f"{table}/scanner", {"filter": "PrefixFilter('e')"})


def case_scanner_filters_on_columns(h):
    table = h.table(*STAFF, ("e2", "f:note", "new", 9))
    city = {"family": b64("f"), "qualifier": b64("city"), "op": "EQUAL", "comparator": binary("Lima")}
    drain_filtered(h, table, type="SingleColumnValueExcludeFilter", **city)
    drain_filtered(h, table, type="DependentColumnFilter", **city, dropDependentColumn=True)
    drain_filtered(h, table, type="MultipleColumnPrefixFilter", prefixes=[b64("no"), b64("c")])
    bounds = {"minColumn": b64("city"), "minColumnInclusive": False, "maxColumn": b64("name")}
    drain_filtered(h, table, type="ColumnRangeFilter", **bounds, maxColumnInclusive=True)
    drain_filtered(h, table, type="ColumnCountGetFilter", limit=2)
    drain_filtered(h, table, type="KeyOnlyFilter")
    odd = {"type": "BitComparator", "value": b64(b"\0\0\0\2"), "op": "AND"}
    drain_filtered(h, table, type="ValueFilter", op="EQUAL", comparator=odd)
    drain_filtered(h, table, type="FamilyFilter", op="NOT_EQUAL", comparator={"type": "NullComparator"})


def case_scanner_filters_on_rows(h):
    table = h.table(*STAFF)
    drain_filtered(h, table, type="InclusiveStopFilter", value=b64("e2"))
    drain_filtered(h, table, type="FuzzyRowFilter", fuzzyKeys=[{"key": b64("?1"), "mask": b64(b"\1\0")}])
    bounds = {"startRow": b64("e1"), "startRowInclusive": False, "stopRow": b64("m1"), "stopRowInclusive": True}
    drain_filtered(h, table, type="MultiRowRangeFilter", ranges=[bounds])
    drain_filtered(h, table, type="RandomRowFilter", chance=1.0)
    not_noor = {"type": "ValueFilter", "op": "NOT_EQUAL", "comparator": binary("Noor")}
    drain_filtered(h, table, type="SkipFilter", filters=[not_noor])
    drain_filtered(h, table, type="WhileMatchFilter", filters=[not_noor])
    either = [{"type": "PrefixFilter", "value": b64(prefix)} for prefix in ("m", "e1")]
    drain_filtered(h, table, type="FilterList", op="MUST_PASS_ONE", filters=either)


def case_namespace_properties_as_xml_and_protobuf(h):
    path = f"/namespaces/{h.namespace()}"
    entry = "<entry><key>a&amp;b</key><value>&lt;é&gt;</value></entry>"
    h.post(path, f"<NamespaceProperties><properties>{entry}</properties></NamespaceProperties>", XML)
    h.get(path)
    h.put(path, message((1, message((1, "team"), (2, "billing")))), PROTOBUF)
    h.get(path, XML)


def case_settings_that_hbase_does_not_know(h):
    table = f"/{h.name()}"
    family = '<ColumnSchema name="f" note="a&amp;b &#38; &quot;c&quot;"/>'
    h.put(f"{table}/schema", f'<TableSchema owner="me">{family}</TableSchema>', XML)
    h.get(f"{table}/schema")
    h.get(f"{table}/schema", XML)


def case_odd_but_legal_paths(h):
    table = h.table(*PAGES, ("a/b", "f:q", "v", 1))
    for path in ("a1//20", "a1/f:title,f", "a1/f,f:title", "z*/f", "a*?startrow=b", "*?limit=0"):
        h.get(f"{table}/{path}")
    h.get(f"{table}/*?batchsize=1&limit=2")
    h.get(f"{table}/multiget?row=a1%2Ff:title&row=a%252Fb")
    h.get(f"{table}/z*", PROTOBUF)
