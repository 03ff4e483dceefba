"""The Admin service, against the real binary."""

import struct
import time

import pytest

from harness.thrift_client import RemoteError

SPLIT, MERGE = 0, 1
RAW_SCAN = {"maxVersions": 100, "attributes": {"_raw_": b"\1"}}


def fill(thrift1, table, keys, value="v"):
    thrift1.mutateRows(table, [{"row": key, "mutations": [{"column": "f:q", "value": value}]} for key in keys])


def keys_of(thrift2, table):
    return [result["row"] for result in thrift2.getScannerResults(table, {}, 10_000)]


def starts_of(admin, table):
    return [region["startKey"] for region in admin.listRegions(table)]


def raw_rows(thrift2, admin, table, scan=RAW_SCAN):
    scanner, rows, page = thrift2.openScanner(table, scan), [], {"finished": False}
    while not page["finished"]:
        page = admin.getRawRows(scanner, 2)
        rows += page["rows"]
    return rows


def failure(call, *args):
    with pytest.raises(RemoteError) as caught:
        call(*args)
    assert (caught.value.kind, caught.value.fields.get("canRetry")) == ("AdminError", False)
    return caught.value.fields["message"]


def test_split_and_merge_keep_every_row(thrift1, thrift2, admin, table):
    keys = [b"%04d" % i for i in range(400)]
    fill(thrift1, table, keys, "v" * 1000)
    admin.splitRegion(table, key="0100")
    assert starts_of(admin, table) == [b"", b"0100"]

    admin.flushRegions(table)
    admin.splitRegion(region=admin.listRegions(table)[1]["name"])
    first, second, third = admin.listRegions(table)
    assert b"0150" < third["startKey"] < b"0350"
    assert (first["endKey"], second["endKey"], third["endKey"]) == (second["startKey"], third["startKey"], b"")
    assert first["sizeBytes"] > 50_000
    assert "fault" not in first
    assert keys_of(thrift2, table) == keys

    failure(admin.mergeRegions, table, first["name"], third["name"])
    admin.mergeRegions(None, first["name"][-33:-1], second["name"])
    assert starts_of(admin, table) == [b"", third["startKey"]]
    assert keys_of(thrift2, table) == keys

    events = [event for event in admin.getStatus()["events"] if event["table"] == table]
    assert [(e["action"], e["regionsBefore"], e["regionsAfter"]) for e in events] == [(SPLIT, 1, 2)] * 2 + [
        (MERGE, 2, 1)
    ]


def test_regions_count_their_load(thrift1, admin, table):
    fill(thrift1, table, ["a", "b", "c"])
    thrift1.getRows(table, ["a", "b"])
    [region] = admin.listRegions(table)
    assert (region["rowsWritten"], region["rowsRead"]) == (3, 2)


def test_a_sweep_drops_markers_and_what_they_hide(thrift1, thrift2, admin, table):
    fill(thrift1, table, ["gone", "kept"])
    thrift1.deleteAllRow(table, "gone")
    assert [row["row"] for row in raw_rows(thrift2, admin, table)] == [b"gone", b"kept"]
    time.sleep(0.11)  # the server's stamps may run this far ahead of its clock
    admin.sweepRegions(table)
    assert [row["row"] for row in raw_rows(thrift2, admin, table)] == [b"kept"]


def test_snapshots(thrift1, thrift2, admin, table):
    snapshot, clone = f"{table}.snapshot", f"{table}_clone"
    fill(thrift1, table, ["before"])
    admin.takeSnapshot(snapshot, table)
    fill(thrift1, table, ["later"])
    [listed] = [item for item in admin.listSnapshots() if item["name"] == snapshot]
    assert listed["table"] == table
    assert abs(listed["createdMs"] / 1000 - time.time()) < 600
    assert "SnapshotExistsException" in failure(admin.takeSnapshot, snapshot, table)

    admin.cloneSnapshot(snapshot, clone)
    assert keys_of(thrift2, clone) == [b"before"]
    assert "TableNotDisabledException" in failure(admin.restoreSnapshot, snapshot)
    thrift1.disableTable(table)
    admin.restoreSnapshot(snapshot)
    thrift1.enableTable(table)
    assert keys_of(thrift2, table) == [b"before"]

    admin.deleteSnapshot(snapshot)
    assert "SnapshotDoesNotExistException" in failure(admin.deleteSnapshot, snapshot)


@pytest.mark.parametrize("protocol", ["binary", "compact"])
def test_raw_rows_copy_a_disabled_table_exactly(server, thrift1, thrift2, table, protocol):
    admin = server.client("Admin", "framed", protocol)
    life_ms = 10**15
    thrift1.mutateRowTs(table, "a", [{"column": "f:q", "value": "old"}], 10, {"_ttl": struct.pack(">q", life_ms)})
    thrift1.mutateRowTs(table, "a", [{"column": "f:q", "value": "new"}], 20)
    thrift1.deleteAllTs(table, "b", "f:q", 30)
    thrift1.deleteAllTs(table, "c", "g", 40)
    thrift1.disableTable(table)

    rows = raw_rows(thrift2, admin, table, RAW_SCAN | {"attributes": {"_raw_": b"\1", "_even_disabled_": b"\1"}})
    cells = [(row["row"], cell["type"], cell["timestamp"], cell.get("ttlMs")) for row in rows for cell in row["cells"]]
    assert cells == [(b"a", 4, 20, None), (b"a", 4, 10, life_ms), (b"b", 12, 30, None), (b"c", 14, 40, None)]

    copy = f"{table}_copy"
    thrift1.createTable(copy, [{"name": "f"}, {"name": "g"}])
    admin.putRawRows(copy, rows, True)
    assert raw_rows(thrift2, admin, copy) == rows


def test_a_raw_page_is_bounded_in_bytes(thrift1, thrift2, admin, table):
    fill(thrift1, table, "abc", "v" * (3 << 20))
    page = admin.getRawRows(thrift2.openScanner(table, {}), 1000)
    assert len(page["rows"]) in {1, 2}
    assert not page["finished"]


@pytest.mark.parametrize("wrong", [{"type": 17}, {"type": 0}, {"timestamp": None}, {"type": 14}])
def test_a_malformed_raw_cell_writes_nothing(thrift2, admin, table, wrong):
    cell = {"family": "f", "qualifier": "q", "value": "12345678", "timestamp": 1, "type": 4}
    with pytest.raises(RemoteError, match="RawCell|marker"):
        admin.putRawRows(table, [{"row": "a", "cells": [cell]}, {"row": "b", "cells": [cell | wrong]}])
    assert raw_rows(thrift2, admin, table) == []


def test_failures_start_with_their_class(admin, table):
    assert failure(admin.listRegions, "missing").startswith("org.apache.hadoop.hbase.TableNotFoundException: missing")
    assert failure(admin.listRegions, "a b").startswith("java.lang.IllegalArgumentException: Illegal table name 'a b'")
    assert "UnknownRegionException" in failure(admin.flushRegions, table, "0" * 32)
    assert "UnknownScannerException" in failure(admin.getRawRows, -1, 1)


def test_status(thrift1, admin):
    status = admin.getStatus()
    assert status["clusterId"] == thrift1.getClusterId()
    assert (status["memoryBudgetBytes"], status["faultyRegions"]) == (512 << 20, 0)
    assert "fault" not in status
