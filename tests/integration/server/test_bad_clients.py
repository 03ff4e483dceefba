"""Many clients, and clients that stall, never read or never close, hold up nobody and cost bounded memory."""

import contextlib
import os
import resource

import pytest

from harness import raw
from harness.raw import MIB, STRING, field, i32, string
from harness.server import readable, wait_until
from harness.threads import in_parallel
from harness.thrift_client import RemoteError


@pytest.fixture
def connect():
    """Like raw.connect, but the connection ends with the test."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    with contextlib.ExitStack() as stack:
        yield lambda *args: stack.enter_context(raw.connect(*args))


def with_one_value(server, value):
    server.client().createTable("t", [{"name": "f"}])
    raw.exchange(server, raw.mutate_row("t", "r", {"f:q": value}))
    return server


@pytest.mark.concurrent
def test_2000_connections_are_served_with_no_thread_or_buffer_each(start_server, connect):
    server = with_one_value(start_server(limits={"nofile": "1024:4096"}), "the value")
    connections = [connect(server) for _ in range(2000)]
    for _ in range(2):
        for connection in connections:
            connection.sendall(raw.get_row("t", "r"))
        for connection in connections:
            assert b"the value" in raw.read_until(connection, b"the value")
    assert raw.metrics(server)["rowgate_connections"] > 2000
    # On a starved machine calls look blocked, and get more workers for a while.
    wait_until(lambda: raw.metrics(server)["rowgate_buffer_bytes"] < (8 + os.cpu_count()) * MIB)
    assert len(os.listdir(f"/proc/{server.pid}/task")) < 600


@pytest.mark.concurrent
def test_clients_that_stall_or_never_read_delay_nobody(start_server, connect):
    server = with_one_value(start_server(), bytes(100_000))
    message = raw.get_row("t", "r")
    for _ in range(20):
        connect(server, message + message[:20])
        connect(server, message * 100)

    def count():
        client = server.client(timeout_s=20)
        return [client.atomicIncrement("t", "counter", "f:n", 1) for _ in range(100)]

    assert sorted(sum(in_parallel(*[count] * 4), [])) == list(range(1, 401))


def test_a_client_that_reads_late_gets_every_reply(start_server, connect):
    server = with_one_value(start_server(), bytes(100_000))
    reply = raw.exchange(server, raw.get_row("t", "r"))
    late = connect(server, raw.get_row("t", "r") * 200)
    assert server.client().getTableNames() == [b"t"]
    assert raw.read_exactly(late, len(reply) * 200) == reply * 200


@pytest.mark.unsanitized
def test_clients_that_never_read_cannot_starve_others_of_memory(start_server, connect):
    server = with_one_value(start_server("--memory", "128MiB"), bytes(9 * MIB))
    deaf = [connect(server, raw.get_row("t", "r") * 50) for _ in range(20)]
    wait_until(lambda: len(readable(deaf)) == len(deaf))
    wait_until(lambda: server.anonymous_mib() < 128)

    def get_large_value():
        with contextlib.suppress(RemoteError):  # it may be told to try again
            return server.client().get("t", "r", "f:q")

    assert len(wait_until(get_large_value)[0]["value"]) == 9 * MIB
    assert raw.metrics(server)["rowgate_connections_evicted_total"] > 0


@pytest.mark.concurrent
def test_a_stalled_upload_loses_its_memory_to_one_that_goes_on(start_server, connect):
    server = with_one_value(start_server("--memory", "32MiB"), "v")
    stalled = connect(server, raw.get_row("t", "r"))
    stalled.recv(MIB)
    stalled.sendall(raw.header("getRow") + field(STRING, 1, i32(60 * MIB)) + bytes(8 * MIB))
    wait_until(lambda: raw.metrics(server)["rowgate_buffer_bytes"] > 8 * MIB)
    assert raw.exchange(server, raw.mutate_row("t", "r", {"f:q": bytes(6 * MIB)})).startswith(raw.REPLY)
    assert raw.read_to_close(stalled) == b""
    assert "others need the memory" in server.log


@pytest.mark.unsanitized
def test_100000_unclosed_scanners_cost_little_and_then_the_longest_idle_expire(start_server, connect):
    server = with_one_value(start_server(), "v")
    client = server.client()
    first = client.scannerOpen("t", "", [])
    message = raw.call("scannerOpen", field(STRING, 1, string("t")), field(STRING, 2, string("")))
    reply_size = len(raw.exchange(server, message))
    connection = connect(server)
    for _ in range(100):
        connection.sendall(message * 1000)
        assert raw.read_exactly(connection, reply_size * 1000).count(raw.REPLY + string("scannerOpen")) == 1000
    assert server.anonymous_mib() < 256
    assert raw.metrics(server)["rowgate_scanners"] == 100_000
    with pytest.raises(RemoteError, match="(?i)scanner"):
        client.scannerGetList(first, 1)
    assert len(client.scannerGetList(client.scannerOpen("t", "", []), 1)) == 1


def test_connections_beyond_the_limit_are_closed_and_the_store_keeps_its_descriptors(start_server, connect):
    server = start_server(limits={"nofile": 200})
    client = server.client()
    connections = [connect(server) for _ in range(150)]
    assert raw.read_to_close(connections[-1]) == b""
    client.createTable("t", [{"name": "f"}])
    client.mutateRow("t", "r", [{"column": "f:q", "value": "v"}])
    wait_until(lambda: "ulimit -n" in server.log)


def test_a_client_waits_while_descriptors_have_run_out(start_server, connect):
    server = start_server()
    assert server.client().getTableNames() == []
    usual = resource.prlimit(server.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (8, usual[1]))
    waiting = connect(server, raw.call("getTableNames"))
    wait_until(lambda: "Too many open files" in server.log)
    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, usual)
    assert waiting.recv(MIB).startswith(raw.REPLY)
