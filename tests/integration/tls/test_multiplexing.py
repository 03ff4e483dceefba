"""The calls of one connection of HBase's RPC run side by side, in plain text and with TLS and a login."""

import itertools
import struct

import pytest

from harness.rpc_client import (
    INCREMENT,
    PUT,
    Connection,
    counter,
    decode,
    frame,
    greeting,
    mutation,
    region,
    take_delimited,
    unpack_cells,
)
from harness.server import wait_until

pytestmark = pytest.mark.concurrent


@pytest.fixture(params=["plain", "tls"])
def client(request):
    """A connection, and a table."""
    fixture = request.getfixturevalue
    if request.param == "plain":
        with Connection(fixture("server").port) as rpc:
            yield rpc, fixture("table")
        return
    with Connection(fixture("guarded").port, b"") as rpc:
        rpc.input.close()
        context = fixture("ca").trusting_context(fixture("ada"))
        rpc.socket = context.wrap_socket(rpc.socket, server_hostname="127.0.0.1")
        rpc.input = rpc.socket.makefile("rb")
        rpc.socket.sendall(greeting())
        yield rpc, fixture("guarded_table")


def exchange(rpc, calls):
    """Sends (method, request) pairs together. Returns each one's cells by its index, in the order of the replies."""
    rpc.socket.sendall(b"".join(frame(*call, call_id=index) for index, call in enumerate(calls)))
    replies = {}
    for _ in calls:
        data = rpc.read_frame()
        header, at = take_delimited(data, 0)
        assert not decode(header)[2]
        replies[decode(header)[1][0]] = unpack_cells(data[take_delimited(data, at)[1] :])
    return replies


def test_a_get_overtakes_a_snapshot(client):
    rpc, table = client
    [name] = rpc.regions(table)
    rpc.mutate(name, mutation(PUT, b"r", b"v"))
    numbers = itertools.count()

    def overtakes():
        snapshot = ("Snapshot", {1: {1: f"{table}-{next(numbers)}", 2: table}})
        replies = exchange(rpc, [snapshot, ("Get", {1: region(name), 2: {1: b"r"}})])
        assert replies[1] == [(b"r", b"f:q", b"v")]
        return list(replies) == [1, 0]

    wait_until(overtakes)


def test_every_call_of_a_burst_gets_its_own_reply(client):
    rpc, table = client
    [name] = rpc.regions(table)
    large = bytes(range(256)) * 1000
    rpc.mutate(name, mutation(PUT, b"large", large))
    increment = ("Mutate", {1: region(name), 2: mutation(INCREMENT, b"n", counter(1))})
    replies = exchange(rpc, [increment, ("Get", {1: region(name), 2: {1: b"large"}})] * 100)
    assert sorted(struct.unpack(">q", replies[index][0][2])[0] for index in range(0, 200, 2)) == list(range(1, 101))
    assert all(replies[index] == [(b"large", b"f:q", large)] for index in range(1, 200, 2))
