"""What the recorded suites cannot reach, as HBase's Thrift lacks the calls: regions, snapshots and late failures."""

import random
import urllib.request

import pytest

from cluster.reference import region_hash
from harness.thrift_client import RemoteError
from integration.transfer import tables

MIB = 1 << 20


def refusal(call, *args, **named):
    with pytest.raises(RemoteError) as caught:
        call(*args, **named)
    assert not caught.value.fields["canRetry"]
    return caught.value.fields["message"]


def starts(admin, table):
    return [region["startKey"] for region in admin.listRegions(table)]


def test_region_splits_in_the_middle_unless_it_is_too_small(thrift2, admin, table):
    admin.splitRegion(table)
    assert starts(admin, table) == [b""]

    rng = random.Random(1)
    for number in range(30):
        tables.put(thrift2, table, f"{number:02}", "f:q", rng.randbytes(MIB // 10))
    admin.flushRegions(table)
    [whole] = admin.listRegions(table)
    assert whole["rowsWritten"] == 30
    assert 2 * MIB <= whole["sizeBytes"] <= 4 * MIB

    admin.splitRegion(region=region_hash(whole["name"]))
    assert b"10" < starts(admin, table)[1] < b"20"
    assert len(tables.cells(thrift2, table)) == 30
    assert "UnknownRegionException" in refusal(admin.flushRegions, region=whole["name"])


def test_only_neighbours_merge(admin, table):
    for key in "bc":
        admin.splitRegion(table, key=key)
    first, second, third = (region["name"] for region in admin.listRegions(table))
    assert "next to each other" in refusal(admin.mergeRegions, table, first, third)
    assert "DoNotRetryIOException" in refusal(admin.splitRegion, table, key="b")
    admin.mergeRegions(None, region_hash(third), second)
    assert starts(admin, table) == [b"", b"b"]


def test_sweep_returns_when_the_markers_are_gone(server, thrift2, admin, table):
    admin.splitRegion(table, key="m")
    for row in "az":
        tables.put(thrift2, table, row, "f:q", "v", timestamp=1)
        thrift2.deleteSingle(table, {"row": row, "timestamp": 2})
    tables.put(thrift2, table, "kept", "f:q", "v")
    assert {cell["row"] for cell in tables.raw_cells(server, table)} == {b"a", b"kept", b"z"}
    admin.sweepRegions(table)
    assert [cell["row"] for cell in tables.raw_cells(server, table)] == [b"kept"]


def test_disabled_table_keeps_its_regions_as_they_are(thrift1, admin, table):
    thrift1.disableTable(table)
    admin.flushRegions(table)
    assert f"{table} is disabled." in refusal(admin.splitRegion, table, key="m")
    assert f"{table} is disabled." in refusal(admin.sweepRegions, table)
    assert [region.get("fault") for region in admin.listRegions(table)] == [None]


@pytest.mark.parametrize("region", ["0" * 32, "no-such-table,,1.0.", "nonsense"])
def test_unknown_region_is_named(admin, region):
    assert f"UnknownRegionException: There is no region '{region}'" in refusal(admin.flushRegions, region=region)


@pytest.mark.short
def test_snapshot_is_cloned_and_restored(thrift1, thrift2, admin, table):
    snapshot, clone = f"{table}-then", f"{table}-clone"
    tables.put(thrift2, table, "row", "f:q", "then")
    admin.takeSnapshot(snapshot, table)
    tables.put(thrift2, table, "row", "f:q", "now")
    assert (snapshot, table) in [(entry["name"], entry["table"]) for entry in admin.listSnapshots()]
    assert "SnapshotExistsException" in refusal(admin.takeSnapshot, snapshot, table)
    assert "TableNotFoundException" in refusal(admin.takeSnapshot, "other", clone)
    assert "TableNotDisabledException" in refusal(admin.restoreSnapshot, snapshot)

    admin.cloneSnapshot(snapshot, clone)
    assert tables.rows(thrift2, clone) == {"row": {"f:q": "then"}}
    thrift1.disableTable(table)
    assert "TableExistsException" in refusal(admin.cloneSnapshot, snapshot, table)
    admin.restoreSnapshot(snapshot)
    thrift1.enableTable(table)
    assert tables.rows(thrift2, table) == {"row": {"f:q": "then"}}

    admin.deleteSnapshot(snapshot)
    assert "SnapshotDoesNotExistException" in refusal(admin.deleteSnapshot, snapshot)


def test_failure_inside_a_procedure_is_reported(thrift2, table_name):
    """The master accepts the request, and only its procedure finds the quota."""
    thrift2.createNamespace({"name": table_name, "configuration": {"hbase.namespace.quota.maxregions": "1"}})
    schema = {"tableName": {"ns": table_name, "qualifier": "t"}, "columns": [{"name": "f"}]}
    assert "QuotaExceededException" in refusal(thrift2.createTable, schema, ["m"])
    assert not thrift2.tableExists(schema["tableName"])


def test_regions_are_where_hbase_has_them(hbase, server, thrift1, thrift2, table):
    [region] = thrift1.getTableRegions(table)
    assert (region["serverName"], region["port"]) == (b"localhost", hbase.region_server_port)
    name = thrift2.getRegionLocation(table, "row", False)["serverName"]
    assert (name["hostName"], name["port"]) == ("localhost", hbase.region_server_port)
    with urllib.request.urlopen(f"{server.url}/{table}/regions") as reply:
        assert f"localhost:{hbase.region_server_port}" in reply.read().decode()


def test_status_pages_show_the_cluster(hbase, server, admin, table):
    def page(path):
        with urllib.request.urlopen(f"{server.url}/-/{path}") as reply:
            return reply.read().decode()

    assert admin.getStatus()["clusterId"].encode() == hbase.cluster_id()
    assert page("healthy") == "rowgate is healthy.\n"
    assert 'rowgate_calls_total{api="thrift1"' in page("metrics")
