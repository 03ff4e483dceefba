"""What a call may spend its time on, and what it says when that has run out."""

import contextlib
import itertools
import socket
import threading

import pytest

from cluster.faults.relay import answer_with, fail_with, stall
from harness.rpc_client import decode, pack_cell, take_delimited
from harness.server import Gateway, wait_until
from harness.threads import in_parallel
from harness.thrift_client import RemoteError


def delete_newest(client, table, rows):
    """Each of these deletes needs a request of its own."""
    column = {"family": "f", "qualifier": "q"}
    return client.deleteMultiple(table, [{"row": row, "columns": [column], "deleteType": 0} for row in rows])


def stop_when(condition, gateway):
    """Stopping brings the deadline of every call to within four seconds."""
    wait_until(condition)
    gateway.process.terminate()


@pytest.fixture
def client(gateway, relay, other_relay, admin, table):
    """Of a gateway that knows `relay` as the server of the rows before "m", and `other_relay` as that of the rest."""
    admin.splitRegion(table, "", "m")
    client = gateway.client(2)
    client.get(table, {"row": "a"})
    relay.moved[table] = other_relay
    client.get(table, {"row": "z"})
    return client


@contextlib.contextmanager
def black_hole(port):
    """Connecting to `port` neither succeeds nor fails, because its queue is full."""
    with socket.create_server(("127.0.0.1", port), backlog=0), contextlib.ExitStack() as queued:
        with contextlib.suppress(TimeoutError):
            while True:
                queued.enter_context(socket.create_connection(("127.0.0.1", port), timeout=0.2))
        yield


@pytest.mark.unsanitized
def test_no_change_is_sent_once_the_time_is_up(client, gateway, relay, other_relay, table):
    relay.plan("Mutate", itertools.repeat(stall))
    first_round = 32
    with pytest.raises(RemoteError, match="outcome is unknown"):
        in_parallel(
            lambda: delete_newest(client, table, [*(f"a{i}" for i in range(first_round)), "z"]),
            lambda: stop_when(lambda: relay.count("Mutate") == first_round, gateway),
        )
    gateway.stop()
    assert other_relay.count("Mutate") == 0


@pytest.mark.unsanitized
def test_long_reply_is_read_though_another_server_used_up_the_time(client, gateway, relay, other_relay, table):
    answered = threading.Event()

    def answer(call):
        call.client.sendall(call.run())
        answered.set()
        return b""

    relay.plan("Mutate", [stall])
    other_relay.plan("Multi", [answer])
    cells = [{"family": "f", "qualifier": "", "value": ""}]
    puts = [{"row": row, "columnValues": cells} for row in ["a", *(f"z{i}" for i in range(3000))]]
    with pytest.raises(RemoteError, match="Failed 1 action"):
        in_parallel(lambda: client.putMultiple(table, puts), lambda: stop_when(answered.is_set, gateway))


def test_call_has_all_its_time_again_once_the_cluster_answers(gateway, relay, table):
    relay.hang_up()
    assert gateway.client().atomicIncrement(table, "r", "f:n", 1) == 1
    [timeout_ms] = decode(take_delimited(relay.calls[-1].frame, 4)[0])[7]
    assert timeout_ms > 5000


@pytest.mark.unsanitized
def test_batch_waits_only_once_for_a_machine_that_has_vanished(client, relay, other_relay, table):
    other_relay.crash()
    relay.moved.clear()
    with black_hole(other_relay.port):
        assert delete_newest(client, table, [f"r{i}" for i in range(20)]) == []
    assert relay.count("Mutate") == 20


def test_deadline_has_a_flag(tmp_path, relay, table):
    relay.plan("Get", itertools.repeat(fail_with("RegionTooBusyException")))
    with (
        Gateway(tmp_path / "gateway", relay.address, "--cluster-timeout", "1s") as gateway,
        pytest.raises(RemoteError, match="Gave up on the cluster.*RegionTooBusyException"),
    ):
        gateway.client(2, timeout_s=30).get(table, {"row": "r"})


def test_stalled_write_is_sent_again_only_once_its_region_has_moved(tmp_path, relay, other_relay, thrift1, table):
    def move_after_a_check():
        wait_until(lambda: relay.count("Mutate") == 1)
        lookups = relay.lookups
        wait_until(lambda: relay.lookups > lookups)
        relay.moved[table] = other_relay

    relay.plan("Mutate", [stall])
    with Gateway(tmp_path / "gateway", relay.address, "--cluster-timeout", "6s") as gateway:
        put = [{"column": "f:q", "value": "v"}]
        in_parallel(lambda: gateway.client().mutateRow(table, "r", put), move_after_a_check)
    assert (relay.count("Mutate"), other_relay.count("Mutate")) == (1, 1)
    assert thrift1.get(table, "r", "f:q")[0]["value"] == b"v"


@pytest.mark.parametrize(
    "page",
    [
        answer_with({2: 1, 3: 1, 8: 1, 9: 1}),
        answer_with({1: 1, 2: 1, 3: 1, 7: 1, 8: 1}, pack_cell(b"r", b"f:q", b"v", 1)),
    ],
    ids=["heartbeat", "part of a row"],
)
def test_scan_that_gets_no_further_gives_up(gateway, relay, table, page):
    lost = fail_with("exceptions.ScannerResetException", text="a block is damaged", final=True)
    relay.plan("Scan", [page, lost] * 50)
    with pytest.raises(RemoteError, match="without getting further.*a block is damaged"):
        gateway.client(2).getScannerResults(table, {}, 10)
