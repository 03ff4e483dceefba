"""A table moves from HBase to rowgate while it is written to, as docs/migrating.md describes."""

import itertools
import random
import threading

import pytest

from cluster.reference import call
from harness.rpc_client import decode
from harness.server import run, wait_until
from harness.threads import in_parallel

ROWS = [f"{i:04}" for i in range(2000)]
ENABLED, FINISHED = 0, 2
PEER_SETTINGS = {
    "hbase.ipc.max.request.size": str(32 << 20),
    # These only shorten waits.
    "replication.source.sleepforretries": "50",
    "replication.source.maxretriesmultiplier": "4",
    "hbase.ipc.client.failed.servers.expiry": "100",
}


def run_procedure(hbase, method, request):
    [procedure] = hbase.call_master(method, request)[1]
    result = wait_until(lambda: (r := hbase.call_master("getProcedureResult", {1: procedure}))[1] == [FINISHED] and r)
    assert not result[5], decode(result[5][0])


def put(row, qualifier, value, **more):
    return {"row": row, "columnValues": [{"family": "f", "qualifier": qualifier, "value": value}]} | more


class Writer:
    """Puts, deletes and increments until it is stopped."""

    def __init__(self, client, table):
        self.client, self.table = client, table
        self.count = 0
        self.stopped = threading.Event()

    def run(self):
        chance = random.Random(1)
        for self.count in itertools.count():
            row, kind = chance.choice(ROWS), chance.randrange(6)
            if self.stopped.wait(0.002):  # so that no two changes have one timestamp
                return
            if kind == 0:
                self.client.deleteSingle(self.table, {"row": row})
            elif kind == 1:
                self.client.deleteSingle(self.table, {"row": row, "columns": [{"family": "f", "qualifier": "q"}]})
            elif kind == 2:
                self.client.increment(self.table, {"row": row[:3], "columns": [{"family": "f", "qualifier": "n"}]})
            else:
                self.client.put(self.table, put(row, "q", str(self.count)))

    def wait_for_more(self):
        goal = self.count + 150
        wait_until(lambda: self.count > goal)


@pytest.mark.short
def test_table_moves_while_it_is_written_to(hbase, server, thrift2, start_server, table_name):
    table, peer = table_name, start_server()
    family = {"name": "f", "maxVersions": 2, "scope": 1}
    thrift2.createTable({"tableName": {"qualifier": table}, "columns": [family]}, ["0700", "1400"])
    thrift2.putMultiple(table, [put(row, "q", "old") for row in ROWS])
    thrift2.put(table, put("ttl", "q", "old", attributes={"_ttl": (10**9).to_bytes(8)}))
    writer = Writer(server.client(2), table)

    def copy(*flags):
        return run("copy", "--from-cluster", hbase.master, "--to", peer.address, *flags, table)

    def move():
        try:
            settings = [{1: name, 2: value} for name, value in PEER_SETTINGS.items()]
            config = {1: f"{peer.address}:/hbase", 4: settings, 5: {1: {1: "default", 2: table}}, 8: 0}
            run_procedure(hbase, "AddReplicationPeer", {1: table, 2: config, 3: {1: ENABLED}})
            writer.wait_for_more()
            copied = copy()
            assert copied.returncode == 0, copied.stderr
            peer.client("Admin").sweepRegions(table, "", False)
            thrift2.put(table, put("first", "q", "new", attributes={"_ttl": (10**9).to_bytes(8)}))
            wait_for_row("first")
            peer.kill()
            writer.wait_for_more()
            peer.start()
            writer.wait_for_more()
        finally:
            writer.stopped.set()

    def wait_for_row(row):
        """A local file system shows the end of a WAL only once that has been closed."""
        call(hbase.region_server_port, "AdminService", "RollWALWriter", {})
        client = peer.client(2)
        wait_until(lambda: client.exists(table, {"row": row}), 120)

    in_parallel(writer.run, move)
    thrift2.put(table, put("last", "q", "new"))
    wait_for_row("last")
    wait_until(lambda: copy("--verify-only").returncode == 0)
    run_procedure(hbase, "RemoveReplicationPeer", {1: table})
