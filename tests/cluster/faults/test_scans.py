"""Scans that lose their scanner still give every cell once."""

import itertools
import random
import threading

import pytest

from cluster.faults.relay import answer_with, fail_with, lose_reply, pass_on
from harness.server import wait_until

RETRYABLE_FAULTS = [
    lose_reply,
    fail_with("UnknownScannerException", final=True),
    fail_with("exceptions.OutOfOrderScannerNextException", final=True),
    fail_with("NotServingRegionException"),
]
ROWS = [b"%03d" % i for i in range(300)]


def read_all(client, table, scan, page_rows=7):
    scanner, found = client.openScanner(table, scan), []
    while page := client.getScannerRows(scanner, page_rows):
        found += [(row["row"], [cell["qualifier"] for cell in row["columnValues"]]) for row in page]
    client.closeScanner(scanner)
    return found


def fill(client, table, rows, n_columns, value="v"):
    columns = [{"family": "f", "qualifier": f"{i:02}", "value": value} for i in range(n_columns)]
    client.putMultiple(table, [{"row": row, "columnValues": columns} for row in rows])


def every_other_call_fails(seed):
    chance = random.Random(seed)
    return (action for _ in itertools.count() for action in [pass_on, chance.choice(RETRYABLE_FAULTS)])


@pytest.fixture
def regions(thrift2, admin, table):
    fill(thrift2, table, ROWS, 5)
    for key in ["100", "1005", "101", "200"]:
        admin.splitRegion(table, "", key)


@pytest.mark.usefixtures("regions")
def test_scans_cross_regions_and_setbacks(gateway, relay, thrift2, table):
    client = gateway.client(2)
    bounds = [("", ""), ("100", "200"), ("099", "1005"), ("200", ""), ("", "100"), ("101", "101"), ("150", "050")]
    options = [{}, {"batchSize": 2}, {"limit": 130}, {"filterString": "QualifierFilter(=, 'binary:03')"}]
    for seed, ((low, high), backwards, more) in enumerate(itertools.product(bounds, [False, True], options)):
        start, stop = (high, low) if backwards else (low, high)
        scan = {"startRow": start, "stopRow": stop, "reversed": backwards} | more
        scan |= {"columns": [{"family": "f", "qualifier": q} for q in ["01", "02", "03"]]}
        relay.plan("Scan", itertools.islice(every_other_call_fails(seed), 8))
        assert read_all(client, table, scan, 25) == read_all(thrift2, table, scan, 1000), scan


@pytest.mark.parametrize("scan", [{}, {"batchSize": 4}, {"reversed": True}, {"limit": 2}])
def test_rows_larger_than_a_reply_are_joined(gateway, relay, thrift2, table, scan):
    fill(thrift2, table, ROWS[:3], 13, bytes(100_000))
    relay.plan("Scan", [pass_on, lose_reply, pass_on, pass_on, RETRYABLE_FAULTS[1]])
    assert read_all(gateway.client(2), table, scan, 1) == read_all(thrift2, table, scan)


@pytest.mark.parametrize("more", [{}, {"reversed": True}, {"limit": 90}])
@pytest.mark.parametrize("text", ["PageFilter(100)", "WHILE RowFilter(!=, 'binary:030') OR PrefixFilter('1')"])
def test_filter_keeps_its_state_when_the_scanner_is_lost(gateway, relay, thrift2, table, text, more):
    fill(thrift2, table, ROWS, 2)
    scan = {"filterString": text} | more
    relay.plan("Scan", [pass_on, pass_on, RETRYABLE_FAULTS[1], pass_on, pass_on, lose_reply])
    assert read_all(gateway.client(2), table, scan) == read_all(thrift2, table, scan)


@pytest.mark.parametrize("reverse", [False, True])
def test_no_row_is_skipped_after_a_malformed_first_page(gateway, relay, thrift2, table, reverse):
    fill(thrift2, table, ROWS, 1)
    scan = {"filterString": "PageFilter(100)", "reversed": reverse}
    relay.plan("Scan", [answer_with({1: 1, 3: 1, 8: 0})])  # announces a cell, and brings none
    assert read_all(gateway.client(2), table, scan) == read_all(thrift2, table, scan)


@pytest.mark.parametrize("name", ["quotas.RpcThrottlingException", "CallQueueTooBigException"])
def test_busy_server_is_asked_again_on_the_same_scanner(gateway, relay, thrift2, table, name):
    fill(thrift2, table, ROWS, 1)
    relay.plan("Scan", [pass_on, fail_with(name)] * 3 + [fail_with(name)] * 3)
    assert read_all(gateway.client(2), table, {}) == read_all(thrift2, table, {})
    assert sum(bool(call.request[2]) for call in relay.calls if call.method == "Scan") == 1


def test_close_waits_for_the_page_in_flight_and_outlasts_a_quota(gateway, relay, thrift2, table):
    closed_by_client, answered = threading.Event(), threading.Event()

    def answer_late(call):
        reply = call.run()

        def send():
            closed_by_client.wait()
            answered.set()
            call.client.sendall(reply)

        threading.Timer(0.2, send).start()
        return b""

    def refuse_close(call):
        assert answered.is_set()
        return fail_with("quotas.RpcThrottlingException")(call)

    fill(thrift2, table, [b"%04d" % i for i in range(1000)], 1)
    relay.plan("Scan", [pass_on, pass_on, answer_late, refuse_close])
    client = gateway.client(2)
    scanner = client.openScanner(table, {})
    assert [len(client.getScannerRows(scanner, 10)) for _ in range(2)] == [10, 10]
    client.closeScanner(scanner)
    closed_by_client.set()
    wait_until(lambda: [call.request[5] for call in relay.calls if call.method == "Scan"][3:] == [[1], [1]])


def test_heartbeats_are_not_the_end(gateway, relay, thrift2, table):
    fill(thrift2, table, ROWS[:3], 1)
    heartbeat = answer_with({2: 1, 3: 1, 8: 1, 9: 1})
    relay.plan("Scan", [heartbeat, heartbeat, RETRYABLE_FAULTS[1]])
    assert read_all(gateway.client(2), table, {}) == read_all(thrift2, table, {})


def test_closing_early_closes_the_scanner_in_the_cluster(gateway, relay, thrift2, table):
    fill(thrift2, table, ROWS, 1)
    client = gateway.client(2)
    scanner = client.openScanner(table, {})
    assert len(client.getScannerRows(scanner, 10)) == 10
    client.closeScanner(scanner)
    wait_until(lambda: relay.calls[-1].request[5] == [1])
    assert relay.count("Scan") == 2
