"""Regions move, split and merge, and their servers stop and die, behind the back of a gateway that is in use."""

import contextlib
import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from cluster.load import Load
from harness.server import wait_until
from harness.thrift_client import RemoteError

LONGEST_SESSION_S = 40  # ZooKeeper grants no more
STUCK_CALLS = 300


@pytest.fixture
def table(thrift2, table_name):
    """Four regions, which start at "", 4, 8 and c."""
    schema = {"tableName": {"qualifier": table_name}, "columns": [{"name": "f"}, {"name": "g"}]}
    thrift2.createTable(schema, ["4", "8", "c"])
    return table_name


@pytest.fixture
def regions(admin, table):
    """regions() gives the names of the table's regions, by their start keys."""
    return lambda: {region["startKey"].decode(): region["name"] for region in admin.listRegions(table)}


@pytest.fixture
def add_region_server(hbase):
    servers = []

    def add(session_s):
        servers.append(hbase.add_region_server(session_s))
        return servers[-1]

    yield add
    for server in servers:
        server.kill()
    wait_until(lambda: len(hbase.live_servers()) == 1, 3 * LONGEST_SESSION_S)


def once_compacted(change, *args):
    """HBase refuses to change a region that still reads its parents' files."""

    def is_accepted():
        with contextlib.suppress(RemoteError):
            change(*args)
            return True

    wait_until(is_accepted, 60)


@pytest.mark.short
def test_load_survives_a_split_and_a_merge(start_gateway, admin, table, regions):
    with Load(start_gateway(), table) as load:
        load.let_run()
        admin.splitRegion(table, key="2")
        load.let_run()
        admin.mergeRegions(table, regions()["8"], regions()["c"])
        load.let_run()
    assert list(regions()) == ["", "2", "4", "8"]


def test_load_survives_moves_splits_merges_and_a_crash(hbase, add_region_server, start_gateway, admin, table, regions):
    second = add_region_server(session_s=12)

    def spread(*ports):
        for region, port in zip(regions().values(), itertools.cycle(ports)):
            hbase.move(region, port)
            load.let_run()

    with Load(start_gateway(), table) as load:
        load.let_run()
        spread(second.port, hbase.region_server_port)
        for key in "26a":
            admin.splitRegion(table, key=key)
            load.let_run()
        spread(hbase.region_server_port, second.port)
        for first, other in ("24", "68"):  # each pair lies on two servers
            once_compacted(admin.mergeRegions, table, regions()[first], regions()[other])
            load.let_run()
        spread(second.port, hbase.region_server_port)
        assert load.unknown == 0

        second.kill()
        load.let_run(100)
    assert list(regions()) == ["", "2", "6", "a", "c"]
    print(load)


def test_stopped_server_does_not_hold_up_calls_for_the_other(hbase, add_region_server, start_gateway, table, regions):
    second = add_region_server(LONGEST_SESSION_S)
    hbase.move(regions()["c"], second.port)
    gateway = start_gateway()
    healthy, *stuck = (gateway.client(2) for _ in range(1 + STUCK_CALLS))
    for row in ("0", "f"):
        healthy.put(table, {"row": row, "columnValues": [{"family": "f", "qualifier": "q", "value": row}]})

    def get(client, row):
        try:
            return client.get(table, {"row": row})["columnValues"][0]["value"]
        except RemoteError as error:
            assert error.fields["canRetry"], error
            return "refused"

    with ThreadPoolExecutor(STUCK_CALLS) as pool:
        with second.stopped():
            calls = [pool.submit(get, client, "f") for client in stuck]
            wait_until(lambda: all(client.sequence == 1 for client in stuck))
            assert [get(healthy, "0") for _ in range(200)] == [b"0"] * 200
            waiting = [call for call in calls if not call.done()]
        assert waiting, "the calls for the healthy server returned only when the others had given up"
        assert b"f" in {call.result() for call in waiting}
        assert {call.result() for call in calls} <= {b"f", "refused"}
    assert get(healthy, "f") == b"f"
