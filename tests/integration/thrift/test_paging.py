"""Reading ahead changes no answer, whatever the client does between its fetches."""

import random

import pytest

from harness.threads import in_parallel
from harness.thrift_client import RemoteError

KEYS = [b"%03d" % i for i in range(120)]
VALUE = b"v" * 20_000  # 14 rows make a page that is followed by reading ahead


@pytest.fixture
def filled(thrift1, table):
    thrift1.mutateRowsTs(table, [{"row": k, "mutations": [{"column": "f:q", "value": k + VALUE}]} for k in KEYS], 7)
    return table


def open_scanner(client, api, table):
    return client.scannerOpenWithScan(table, {}) if api == 1 else client.openScanner(table, {})


def fetch(client, api, scanner, count):
    """The keys of the next rows, whose cells are checked."""
    rows = client.scannerGetList(scanner, count) if api == 1 else client.getScannerRows(scanner, count)
    for row in rows:
        [cell] = row["columns"].values() if api == 1 else row["columnValues"]
        assert (cell["value"], cell["timestamp"]) == (row["row"] + VALUE, 7)
    return [row["row"] for row in rows]


@pytest.mark.parametrize("api", [1, 2])
@pytest.mark.parametrize("seed", range(3))
def test_pages_of_any_size_from_any_connection(server, filled, api, seed):
    clients = [server.client(api), server.client(api, "framed", "compact"), server.client(api, "http")]
    choose = random.Random(seed).choice
    scanner, position = open_scanner(clients[0], api, filled), 0
    while position < len(KEYS) + 20:
        count = choose([0, 1, 3, 20, 20, 25])
        assert fetch(choose(clients), api, scanner, count) == KEYS[position : position + count]
        position += count


def test_rows_read_ahead_keep_to_the_snapshot_and_outlast_a_bad_fetch(thrift1, filled):
    scanner = open_scanner(thrift1, 1, filled)
    assert fetch(thrift1, 1, scanner, 20) == KEYS[:20]
    thrift1.deleteAllRow(filled, KEYS[25])
    thrift1.deleteAllRow(filled, KEYS[100])
    with pytest.raises(RemoteError, match="cannot be negative"):
        thrift1.scannerGetList(scanner, -1)
    assert fetch(thrift1, 1, scanner, 1000) == KEYS[20:]


def test_reading_ahead_does_not_enter_the_next_region(thrift1, admin, filled):
    admin.splitRegion(filled, key=KEYS[25])
    scanner = open_scanner(thrift1, 1, filled)
    assert fetch(thrift1, 1, scanner, 20) == KEYS[:20]
    thrift1.deleteAllRow(filled, KEYS[30])
    assert fetch(thrift1, 1, scanner, 20) == KEYS[20:30] + KEYS[31:41]


def test_an_id_belongs_to_the_api_that_opened_it(thrift1, thrift2, filled):
    scanner = open_scanner(thrift1, 1, filled)
    with pytest.raises(RemoteError, match="Invalid scanner Id"):
        thrift2.getScannerRows(scanner, 1)
    thrift2.closeScanner(scanner)
    assert fetch(thrift1, 1, scanner, 1) == KEYS[:1]


def test_a_page_too_large_never_leaves_a_gap(start_server):
    client = start_server("--memory", "16MiB").client()
    client.createTable("t", [{"name": "f"}])
    for key in KEYS[:40]:
        client.mutateRow("t", key, [{"column": "f:q", "value": b"v" * (1 << 20)}])
    scanner = open_scanner(client, 1, "t")
    with pytest.raises(RemoteError, match="ask for fewer rows"):
        client.scannerGetList(scanner, 40)
    with pytest.raises(RemoteError, match="open another from the last row"):
        client.scannerGetList(scanner, 1)


@pytest.mark.concurrent
def test_connections_that_share_a_scanner_get_each_row_once(server, thrift1, filled):
    scanner, seen = open_scanner(thrift1, 1, filled), []

    def drain(client):
        while keys := fetch(client, 1, scanner, 2):
            seen.extend(keys)

    clients = [server.client(1, "buffered", protocol) for protocol in ("binary", "compact") * 2]
    in_parallel(*(lambda client=client: drain(client) for client in clients))
    assert sorted(seen) == KEYS
