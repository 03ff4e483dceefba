"""Changes to tables and regions, when the master or a region server misbehaves."""

import pytest

from cluster.faults.relay import HBASE, answer_with, fail_with, lose_reply, stall
from harness.thrift_client import RemoteError

NOT_FOUND, RUNNING, FINISHED = range(3)


def refusal(call, *args):
    with pytest.raises(RemoteError) as caught:
        call(*args)
    assert caught.value.fields["canRetry"] is False
    return caught.value.fields["message"]


def test_change_with_a_lost_reply_is_made_once(gateway, relay, thrift1, table_name):
    relay.plan("CreateTable", [lose_reply, fail_with("PleaseHoldException")])
    gateway.client(1).createTable(table_name, [{"name": "f"}])
    assert relay.count("CreateTable") == 3
    assert thrift1.isTableEnabled(table_name)


def test_change_with_a_lost_reply_and_then_no_other_has_an_unknown_outcome(gateway, relay, table):
    relay.plan("DisableTable", [lose_reply, fail_with("java.io.IOException")])
    assert "outcome is unknown" in refusal(gateway.client(1).disableTable, table)


def test_change_waits_for_its_procedure_and_reports_its_failure(gateway, relay, table):
    failure = {2: {1: HBASE + "quotas.QuotaExceededException", 2: "too many regions"}}
    relay.plan("getProcedureResult", [answer_with({1: RUNNING})] * 3 + [answer_with({1: FINISHED, 5: failure})])
    assert "QuotaExceededException: too many regions" in refusal(gateway.client(1).disableTable, table)


def test_forgotten_procedure_has_an_unknown_outcome(gateway, relay, table):
    relay.plan("getProcedureResult", [answer_with({1: NOT_FOUND})])
    assert "its outcome is unknown" in refusal(gateway.client(1).disableTable, table)


def test_snapshot_of_an_older_master_is_polled_for(gateway, relay, table):
    relay.plan("IsSnapshotDone", [answer_with({1: 0})] * 2)
    admin = gateway.client("Admin")
    admin.takeSnapshot(table, table)
    assert relay.count("IsSnapshotDone") == 3
    relay.plan("DeleteSnapshot", [lose_reply])
    assert "outcome is unknown" in refusal(admin.deleteSnapshot, table)


def test_sweep_reaches_every_region_and_waits_for_the_compactions(gateway, relay, table):
    admin = gateway.client("Admin")
    admin.splitRegion(table, key="m")
    relay.plan("FlushRegion", [fail_with("NotServingRegionException")])
    region_info = {1: 1, 2: {1: "default", 2: table}}
    relay.plan("GetRegionInfo", [answer_with({1: region_info, 2: 2})] * 2)
    admin.sweepRegions(table)
    assert [relay.count(method) for method in ("FlushRegion", "CompactRegion")] == [3, 2]
    assert relay.count("GetRegionInfo") >= 4  # more while the real compactions run
    assert not any(region["compacting"] for region in admin.listRegions(table))


def test_regions_of_a_silent_server_are_listed_without_sizes(gateway, relay, table):
    relay.plan("GetRegionLoad", [stall])
    assert [region["sizeBytes"] for region in gateway.client("Admin").listRegions(table)] == [0]
