"""rowgate beside HBase's own gateways, as a user with READ and WRITE, under access control, labels and quotas."""

import base64
import json
import urllib.request

import pytest

from cluster.guarded import READ_SIZE, USER, WRITE, WRITE_NUMBER, GuardedHBase, wire_name
from harness import rpc_client as rpc
from harness.rpc_client import decode, encode
from harness.server import Gateway, run, wait_until
from harness.thrift_client import Client, RemoteError

HINDI = "किताब"


class Side:
    """The gateways of one kind."""

    def __init__(self, name, ports):
        self.name = name
        self.one, self.two = Client(1, ports[1]), Client(2, ports[2])
        self.url = f"http://127.0.0.1:{ports['rest']}"

    def rest(self, path, body=None):
        url = path if path.startswith("http") else self.url + path
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        with urllib.request.urlopen(urllib.request.Request(url, body and json.dumps(body).encode(), headers)) as reply:
            text = reply.read()
            return reply.headers["Location"] or (json.loads(text) if text else reply.status)


@pytest.fixture(scope="module")
def hbase(tmp_path_factory):
    with GuardedHBase(tmp_path_factory.mktemp("guarded")) as hbase:
        hbase.start_gateways()
        hbase.add_labels(held=["secret", "other"], others=["top"])
        yield hbase


@pytest.fixture(scope="module")
def gateway(hbase, tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("gateway") / "gateway", hbase.master) as gateway:
        yield gateway


@pytest.fixture
def sides(hbase, gateway):
    both = [Side("java", hbase.gateway_ports), Side("rowgate", dict.fromkeys([1, 2, "rest"], gateway.port))]
    yield both
    for side in both:
        side.one.close()
        side.two.close()


@pytest.fixture
def table(hbase, table_name):
    hbase.create_table(table_name)
    return table_name


def agreed(sides, ask):
    """What both sides answer."""
    java, ours = map(ask, sides)
    assert ours == java
    return ours


def put(row, value="v", qualifier="q", **more):
    return {"row": row, "columnValues": [{"family": "f", "qualifier": qualifier, "value": value}]} | more


def refusal(call, *args):
    with pytest.raises(RemoteError) as caught:
        call(*args)
    return str(caught.value)


def flush(hbase, table):
    hbase.call("AdminService", "FlushRegion", {1: hbase.region_of(table)})


def throttle_reads(hbase, table):
    hbase.throttle(table, READ_SIZE, 2 << 20)
    wait_until_throttled(hbase, "Scan", {1: hbase.region_of(table), 2: {}, 4: 2000, 5: 1})


def wait_until_throttled(hbase, method, request):
    def is_throttled():
        try:
            hbase.call("ClientService", method, request, USER)
        except rpc.RemoteError as error:
            return error.kind == "RpcThrottlingException"
        return False

    wait_until(is_throttled)


# ---- Labels and ACLs ----


def test_labels_hide_cells(sides, table):
    def qualifiers(result):
        return "".join(cell["qualifier"].decode() for cell in result["columnValues"])

    def write_and_read(side):
        row, secret = side.name, {"cellVisibility": {"expression": "secret"}}
        side.two.put(table, put(row, qualifier="a"))
        side.two.put(table, put(row, qualifier="b", **secret))
        side.two.increment(table, {"row": row, "columns": [{"family": "f", "qualifier": "c"}]} | secret)
        side.two.append(table, {"row": row, "columns": put(row, qualifier="d")["columnValues"]} | secret)
        parts = [put(row, qualifier="e", **secret), put(row, qualifier="f")]
        side.two.mutateRow(table, {"row": row, "mutations": [{"put": part} for part in parts]})
        side.one.mutateRow(table, row, [{"column": "f:g", "value": "v"}], {"VISIBILITY": encode({1: "secret"})})
        side.two.put(table, put(row, qualifier="h", cellVisibility={"expression": "top"}))
        seen = {}
        for label in ["secret", "other", "top"]:
            labels = {"authorizations": {"labels": [label]}}
            [found] = side.one.getRow(table, row, {"VISIBILITY": encode({1: label})})
            key = base64.b64encode(row.encode()).decode()
            [rest] = side.rest(side.rest(f"/{table}/scanner", {"startRow": key, "labels": [label]}))["Row"]
            seen[label] = {
                qualifiers(side.two.get(table, {"row": row} | labels)),
                qualifiers(side.two.getScannerResults(table, {"startRow": row} | labels, 1)[0]),
                "".join(name[2:].decode() for name in found["columns"]),
                "".join(base64.b64decode(cell["column"])[2:].decode() for cell in rest["Cell"]),
            }
        return seen

    assert agreed(sides, write_and_read) == {"secret": {"abcdefg"}, "other": {"af"}, "top": {"af"}}
    for side in sides:
        assert "unknown" in refusal(side.two.put, table, put("r", cellVisibility={"expression": "unknown"}))


def test_cell_acl_lets_another_user_read(hbase, sides, table_name):
    table = table_name
    hbase.create_table(table, **{"hbase.security.access.early_out": "false"})
    acl = encode({1: {1: "guest", 2: {1: 1, 2: {1: 0}}}})

    def cells_that_the_guest_sees(side):
        side.two.putMultiple(table, [put(side.name, qualifier="shared", attributes={"acl": acl}), put(side.name)])
        reply = hbase.call("ClientService", "Get", {1: hbase.region_of(table), 2: {1: side.name}}, "guest")
        return [decode(cell)[3][0] for cell in decode(reply[1][0])[1]]

    assert agreed(sides, cells_that_the_guest_sees) == [b"shared"]


def test_copy_does_not_strip_a_label(hbase, sides, start_server, table_name):
    hbase.create_table(table_name, rights=range(5))
    sides[1].two.put(table_name, put("r", cellVisibility={"expression": "secret"}))
    result = run("copy", "--from-cluster", hbase.master, "--to", start_server().address, table_name)
    assert result.returncode == 1 and "visibility label or an ACL" in result.stderr


# ---- Durability and hints ----


@pytest.mark.parametrize("default", ["SKIP_WAL", "SYNC_WAL"])
def test_durability_decides_what_is_logged(hbase, sides, table_name, default):
    table = table_name
    hbase.create_table(table, DURABILITY=default)

    def logged(side):
        def row(name):
            return f"{table}-{side.name}-{name}."

        for durability in ["USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL"]:
            side.two.put(table, put(row(durability), durability=durability))
        side.one.mutateRow(table, row("thrift1"), [{"column": "f:q"}])
        side.one.mutateRow(table, row("unlogged"), [{"column": "f:q", "writeToWAL": False}])
        side.one.atomicIncrement(table, row("counter"), "f:q", 1)
        hbase.call("AdminService", "RollWALWriter", {})
        names = ["USE_DEFAULT", "SKIP_WAL", "ASYNC_WAL", "SYNC_WAL", "thrift1", "unlogged", "counter"]
        wait_until(lambda: row("counter").encode() in hbase.read_wals())
        return {name for name in names if row(name).encode() in hbase.read_wals()}

    expected = {"ASYNC_WAL", "SYNC_WAL", "thrift1", "counter"} | ({"USE_DEFAULT"} if default == "SYNC_WAL" else set())
    assert agreed(sides, logged) == expected


def test_cache_hint_keeps_blocks_out_of_the_cache(hbase, sides, table_name):
    table = table_name
    hbase.create_table(table, rights=range(5))
    sides[1].two.putMultiple(table, [put(f"{i:04}", bytes(1000)) for i in range(3000)])
    flush(hbase, table)

    def fills_cache(read):
        read()
        stats = hbase.call("AdminService", "ClearRegionBlockCache", {1: hbase.region_of(table)})[1][0]
        return decode(stats)[1][0] > 20

    def ask(side):
        hints, uncached = {"readType": "PREAD", "consistency": "TIMELINE"}, {"cacheBlocks": False}
        return [
            fills_cache(lambda: side.two.getScannerResults(table, hints, 3000)),
            fills_cache(lambda: side.two.getScannerResults(table, hints | uncached, 3000)),
            fills_cache(lambda: side.one.scannerGetList(side.one.scannerOpenWithScan(table, uncached), 4000)),
            fills_cache(lambda: side.rest(f"/{table}/*?cacheblocks=false")),
        ]

    assert agreed(sides, ask) == [True, False, False, False]
    assert not fills_cache(lambda: run("export", "--cluster", hbase.master, table).check_returncode())


# ---- Quotas ----


@pytest.mark.parametrize(
    ("text", "count"), [("PageFilter(6000)", 6000), ("RowFilter(=, 'substring:9999')", 1)], ids=["page", "selective"]
)
def test_filter_under_a_read_quota(hbase, sides, table, text, count):
    sides[1].two.putMultiple(table, [put(f"{i:04}", bytes(1000)) for i in range(10000)])
    flush(hbase, table)
    throttle_reads(hbase, table)
    assert agreed(sides, lambda side: len(side.two.getScannerResults(table, {"filterString": text}, 20000))) == count


def test_large_row_under_a_read_quota(hbase, sides, table):
    sides[1].two.putMultiple(table, [put("r", bytes(100_000), str(i)) for i in range(80)])
    flush(hbase, table)
    throttle_reads(hbase, table)
    assert agreed(sides, lambda side: len(side.two.getScannerResults(table, {}, 1)[0]["columnValues"])) == 80


def test_import_of_batches_larger_than_the_write_quota(hbase, sides, table_name, tmp_path):
    table = table_name
    hbase.create_table(table, rights=range(5))
    hbase.throttle(table, WRITE_NUMBER, 300)
    probes = [{1: i, 2: rpc.mutation(rpc.PUT, b"0000", b"v")} for i in range(301)]
    request = {1: {1: hbase.region_of(table), 3: probes}}
    wait_until(lambda: b"Throttling" in hbase.call("ClientService", "Multi", request, USER)[1][0])
    (tmp_path / "rows.csv").write_text("key,f:q\n" + "".join(f"{i:04},v\n" for i in range(1500)))
    result = run("import", "--cluster", hbase.master, table, tmp_path / "rows.csv")
    assert result.returncode == 0, result.stderr
    assert agreed(sides, lambda side: len(side.two.getScannerResults(table, {}, 2000))) == 1500


# ---- Rights ----


def test_tables_are_listed_without_admin_or_create(hbase, sides, table):
    hbase.create_table(HINDI, rights=[WRITE])
    hbase.create_table(f"{table}_hidden", rights=[])
    names = agreed(sides, lambda side: side.one.getTableNames())
    assert {table.encode(), HINDI.encode()} <= set(names) and f"{table}_hidden".encode() not in names
    assert agreed(sides, lambda side: side.one.getTableNamesWithIsTableEnabled()) == dict.fromkeys(names, True)
    assert len(agreed(sides, lambda side: side.two.getTableNamesByPattern(".*", False))) == len(names)
    assert len(agreed(sides, lambda side: side.two.getTableNamesByNamespace("default"))) == len(names)
    assert len(agreed(sides, lambda side: side.rest("/"))["table"]) == len(names)
    assert agreed(sides, lambda side: side.two.listNamespaces()) == ["default", "hbase"]
    agreed(sides, lambda side: side.two.listNamespaceDescriptors())
    agreed(sides, lambda side: [found["tableName"] for found in side.two.getTableDescriptorsByNamespace("default")])
    for side in sides:
        assert "AccessDenied" in refusal(side.two.getNamespaceDescriptor, "default")
        assert "AccessDenied" in refusal(side.one.getColumnDescriptors, table)


def test_questions_about_a_table_need_no_admin_or_create(sides, table):
    def ask(side):
        name = {"qualifier": table}
        side.two.put(table, put("r"))
        return [
            side.two.tableExists(name),
            not side.two.tableExists({"qualifier": "absent"}),
            side.two.isTableEnabled(name),
            not side.two.isTableDisabled(name),
            side.two.isTableAvailable(name),
            side.one.isTableEnabled(table),
            side.one.getTableRegions(table),
            side.one.getRegionInfo(f"{table},r,99999999999999"),
            side.rest(f"/{table}/exists"),
            side.rest(f"/{table}/regions"),
            len(side.rest(side.rest(f"/{table}/scanner", {"column": ["Zg=="]}))["Row"]),
        ]

    assert all(agreed(sides, ask))


@pytest.mark.parametrize("directly", [True, False], ids=["cluster", "gateway"])
@pytest.mark.usefixtures("table")
def test_copy_of_tables_that_cannot_be_described_fails(hbase, gateway, start_server, directly):
    source = ["--from-cluster", hbase.master] if directly else ["--from", gateway.address]
    result = run("copy", *source, "--to", start_server().address, "--verify")
    assert result.returncode == 1 and "ADMIN or CREATE" in result.stderr


# ---- Scanners ----


def test_scans_that_are_closed_early_leave_no_scanner_open(hbase, sides, table):
    def count_open():
        loads = hbase.call("AdminService", "GetRegionLoad", {1: wire_name(table)})[1]
        return sum(decode(loads[0])[21])  # the references to the region's one file

    sides[1].two.putMultiple(table, [put(f"{i:04}", bytes(1000)) for i in range(10000)])
    flush(hbase, table)
    for side in sides:
        for i in range(100):
            scanner = side.two.openScanner(table, {"caching": 100, "readType": "PREAD"})
            assert [len(side.two.getScannerRows(scanner, 10)) for _ in range(2)] == [10, 10]
            assert i > 0 or count_open() == 1
            side.two.closeScanner(scanner)
        wait_until(lambda: count_open() == 0, 10)  # well before their leases end
