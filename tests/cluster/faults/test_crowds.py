"""Many callers at once, and a server that keeps them waiting."""

import functools
import itertools
import select
import threading

import pytest
from thrift.Thrift import TMessageType, TType

from cluster.faults.relay import Relay, lose_reply, pass_on, stall
from harness.server import TIMEOUT_S, Gateway, wait_until
from harness.threads import in_parallel
from harness.thrift_client import RemoteError

MAX_WORKERS = 512


def start_get(client, table):
    """Sends a Thrift 1 getRow, and does not wait. Returns the socket."""
    protocol = client.protocol
    protocol.writeMessageBegin("getRow", TMessageType.CALL, 0)
    for number, value in [(1, table), (2, "r")]:
        protocol.writeFieldBegin("", TType.STRING, number)
        protocol.writeString(value)
    protocol.writeFieldStop()
    client.transport.flush()
    return client.transport._TBufferedTransport__trans.handle


@pytest.mark.concurrent
def test_callers_share_a_connection(tmp_path, start_server, table_name):
    cluster = start_server()
    cluster.client().createTable(table_name, [{"name": "f"}])

    def work(gateway, number):
        client, row = gateway.client(), f"row{number}"
        for i in range(1, 41):
            value = f"{number}-{i}".encode() * (5000 if i % 10 == 0 else 1)
            client.mutateRow(table_name, row, [{"column": "f:q", "value": value}], {})
            assert client.get(table_name, row, "f:q", {})[0]["value"] == value
            assert client.atomicIncrement(table_name, row, "f:n", 1) == i
            scanner = client.scannerOpen(table_name, row, [], {})
            assert client.scannerGet(scanner)[0]["row"] == row.encode()
            client.scannerClose(scanner)
            if (number, i) in [(2, 10), (5, 20)]:
                cluster.client("Admin").splitRegion(table_name, "", row)

    with Gateway(tmp_path / "gateway", cluster.address) as gateway:
        in_parallel(*(functools.partial(work, gateway, number) for number in range(8)))


@pytest.mark.concurrent
def test_connection_that_breaks_under_a_crowd_counts_nothing_twice(gateway, relay, server, table):
    relay.plan("Mutate", itertools.cycle([pass_on] * 15 + [lose_reply]))

    def work(row):
        client, known, n_unknown = gateway.client(), 0, 0
        for _ in range(25):
            try:
                value = client.atomicIncrement(table, row, "f:n", 1)
            except RemoteError as error:
                if "outcome is unknown" not in str(error):
                    raise
                n_unknown += 1
            else:
                assert value > known
                known = value
            client.getRow(table, row, {})
        assert 25 - n_unknown <= server.client().atomicIncrement(table, row, "f:n", 0) <= 25

    in_parallel(*(functools.partial(work, f"row{number}") for number in range(8)))


@pytest.mark.concurrent
def test_replies_may_overtake_each_other(gateway, relay, thrift1, table):
    for row in "ab":
        thrift1.mutateRow(table, row, [{"column": "f:q", "value": row}], {})
    held = []
    relay.plan("Get", [lambda call: held.append(call.run()) or b"", lambda call: call.run() + held[0]])
    cells = in_parallel(*(functools.partial(gateway.client().get, table, row, "f:q", {}) for row in "ab"))
    assert [found[0]["value"] for found in cells] == [b"a", b"b"]
    assert relay.count("Get") == 2


def test_batch_goes_to_its_servers_in_parallel(gateway, relay, other_relay, admin, table):
    admin.splitRegion(table, "", "m")
    client = gateway.client(2)
    client.get(table, {"row": "a"})
    relay.moved[table] = other_relay
    both_asked = threading.Barrier(2, timeout=TIMEOUT_S)

    def meet(call):
        both_asked.wait()
        return call.run()

    relay.plan("Multi", [meet])
    other_relay.plan("Multi", [meet])
    client.putMultiple(
        table, [{"row": r, "columnValues": [{"family": "f", "qualifier": "", "value": r}]} for r in "zaxb"]
    )
    assert (relay.count("Multi"), other_relay.count("Multi")) == (1, 1)
    results = client.getMultiple(table, [{"row": row} for row in "xazb"])
    assert [result["columnValues"][0]["value"] for result in results] == [b"x", b"a", b"z", b"b"]


@pytest.fixture
def healthy(server, gateway, relay, thrift1, table):
    """A table that the gateway has found on a third server, away from the first rush on hbase:meta."""
    name = f"healthy_{table}_"
    thrift1.createTable(name, [{"name": "f"}])
    with Relay(server.port) as relay.moved[name]:
        gateway.client().getRow(name, "r", {})
        yield name


@pytest.mark.unsanitized
@pytest.mark.parametrize("fault", ["stalled", "dead"])
def test_bad_server_leaves_workers_for_the_others(gateway, relay, other_relay, table, healthy, fault):
    relay.moved[table] = other_relay
    other_relay.plan("Get", itertools.repeat(stall))
    if fault == "dead":
        other_relay.crash()
    answered = select.poll()
    for _ in range(MAX_WORKERS + 50):
        answered.register(start_get(gateway.client(), table), select.POLLIN)
    wait_until(lambda: len(answered.poll(0)) >= MAX_WORKERS // 2, timeout_s=45)

    assert gateway.client().getRow(healthy, "r", {}) == []
    assert len(answered.poll(0)) < MAX_WORKERS
    gateway.kill()


@pytest.mark.unsanitized
def test_stopping_ends_the_wait_for_a_silent_server(gateway, relay, table):
    relay.plan("Mutate", [stall])
    client = gateway.client()

    def stop():
        wait_until(lambda: relay.count("Mutate") == 1)
        gateway.process.terminate()

    with pytest.raises(RemoteError, match="outcome is unknown.*did not answer in time"):
        in_parallel(lambda: client.atomicIncrement(table, "r", "f:n", 1), stop)
