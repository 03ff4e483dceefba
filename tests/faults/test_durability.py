"""An acknowledged write survives the end of the server, however it ends."""

import hashlib
import itertools
import random
from functools import partial

import pytest
from thrift.transport.TTransport import TTransportException

from harness.server import wait_until
from harness.threads import in_parallel
from harness.thrift_client import Client

COLUMNS = [b"f:a", b"g:b"]
WRITERS = 3


def value_of(row):
    return hashlib.shake_128(row).digest(1500)


def write_until_cut_off(client, prefix, acknowledged):
    for number in itertools.count():
        row = hashlib.sha256(b"%s-%d" % (prefix, number)).hexdigest().encode()
        try:
            client.mutateRow("t", row, [{"column": column, "value": value_of(row)} for column in COLUMNS])
        except (TTransportException, EOFError, OSError):
            return
        acknowledged.append(row)


def whole_rows(client):
    """The table's row keys. A row that is there must be complete, acknowledged or not."""
    scanner, keys = client.scannerOpenWithScan("t", {}), set()
    while rows := client.scannerGetList(scanner, 500):
        for row in rows:
            values = {column: cell["value"] for column, cell in row["columns"].items()}
            assert values == dict.fromkeys(COLUMNS, value_of(row["row"]))
            keys.add(row["row"])
    return keys


def end_after(count, acknowledged, end):
    try:
        wait_until(lambda: len(acknowledged) >= count, timeout_s=120)
    finally:
        end()


@pytest.mark.concurrent
@pytest.mark.parametrize(("ending", "sync"), [("kill", "second"), ("kill", "always"), ("stop", "second")])
def test_acknowledged_writes_survive(start_server, ending, sync):
    server = start_server("--region-max-size", "4MiB", "--region-min-size", "1MiB", "--sync", sync)
    server.client().createTable("t", [{"name": "f"}, {"name": "g"}])
    chance, acknowledged = random.Random(1), []
    for round_ in range(4):
        goal = len(acknowledged) + (chance.randrange(300, 1000) if sync == "second" else 40)
        clients = [Client(1, server.port) for _ in range(WRITERS)]
        writers = [partial(write_until_cut_off, c, b"%d-%d" % (round_, n), acknowledged) for n, c in enumerate(clients)]
        in_parallel(partial(end_after, goal, acknowledged, getattr(server, ending)), *writers)
        server.start()
        assert set(acknowledged) - whole_rows(server.client()) == set()


def test_deletes_counters_and_schemas_survive_a_kill(start_server):
    server = start_server()
    client = server.client()
    for name in ("kept", "disabled", "dropped"):
        client.createTable(name, [{"name": "f"}])
    client.mutateRow("kept", "deleted", [{"column": "f:q", "value": "v"}])
    client.deleteAllRow("kept", "deleted")
    client.atomicIncrement("kept", "counter", "f:n", 41)
    client.disableTable("disabled")
    client.disableTable("dropped")
    client.deleteTable("dropped")
    server.kill()

    client = server.start().client()
    assert client.getTableNames() == [b"disabled", b"kept"]
    assert not client.isTableEnabled("disabled")
    assert client.getRow("kept", "deleted") == []
    assert client.atomicIncrement("kept", "counter", "f:n", 1) == 42
