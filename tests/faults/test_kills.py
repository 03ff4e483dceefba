"""kill -9 at any moment loses nothing. ROWGATE_KILL_ROUNDS sets how often each test tries."""

import contextlib
import itertools
import os
import random
import time
from functools import partial

from thrift.transport.TTransport import TTransportException

from faults.tables import KIB, create, delete, put, random_key, refusal, regions_of, scan
from harness.server import wait_until
from harness.threads import in_parallel
from harness.thrift_client import Client

ROUNDS = int(os.environ.get("ROWGATE_KILL_ROUNDS", "4"))
WRITERS, ROWS_EACH = 3, 150


@contextlib.contextmanager
def until_cut_off(client):
    with client, contextlib.suppress(TTransportException, EOFError, OSError):
        yield


class Writer:
    """Overwrites and deletes rows of its own. A row's value is never repeated, so an old one cannot pass for it."""

    def __init__(self, number):
        self.chance = random.Random(number)
        self.keys = [random_key(number * ROWS_EACH + row) for row in range(ROWS_EACH)]
        self.allowed = {key: [None] for key in self.keys}
        self.acknowledged = 0

    def run(self, client):
        with until_cut_off(client):
            while True:
                key = self.chance.choice(self.keys)
                value = self.chance.randbytes(self.chance.randrange(8, 5 * KIB)) if self.chance.random() < 0.9 else None
                self.allowed[key].append(value)
                if value:
                    client.mutateRow("t", key, [{"column": column, "value": value} for column in ("f:a", "f:b", "g:c")])
                else:
                    client.deleteAllRow("t", key)
                self.allowed[key] = [value]
                self.acknowledged += 1

    def verify(self, client):
        rows = {
            row["row"]: [cell["value"] for cell in row["columns"].values()] for row in client.getRows("t", self.keys)
        }
        for key in self.keys:
            values = rows.get(key, [None] * 3)
            assert values in [[value] * 3 for value in self.allowed[key]], f"row {key} is old, lost or torn"
            self.allowed[key] = values[:1]


def keep_rebuilding(admin, chance, rebuilt):
    with until_cut_off(admin):
        while True:
            regions = regions_of(admin)
            if len(regions) > chance.randrange(1, 6):
                index = chance.randrange(len(regions) - 1)
                failure = refusal(admin.mergeRegions, "t", regions[index]["name"], regions[index + 1]["name"])
            else:
                failure = refusal(admin.splitRegion, "t", chance.choice(regions)["name"])
            assert failure is None or "UnknownRegionException" in failure
            rebuilt.append(failure is None)


def kill_after(server, condition, delay_s):
    try:
        wait_until(condition, timeout_s=120)
        time.sleep(delay_s)
    finally:
        server.kill()


def kill_under_load(server, writers, chance):
    rebuilt, goals = [], [writer.acknowledged + 20 for writer in writers]

    def is_under_way():
        return any(rebuilt) and all(writer.acknowledged >= goal for writer, goal in zip(writers, goals, strict=True))

    in_parallel(
        partial(kill_after, server, is_under_way, chance.uniform(0, 0.2)),
        partial(keep_rebuilding, Client("Admin", server.port), chance, rebuilt),
        *(partial(writer.run, Client(1, server.port)) for writer in writers),
    )


def test_kills_during_constant_splits_and_merges_lose_nothing(start_server):
    server = start_server("--region-max-size", "2MiB", "--memory", "16MiB")
    create(server)
    chance, writers = random.Random(1), [Writer(number) for number in range(WRITERS)]
    for _ in range(ROUNDS):
        kill_under_load(server, writers, chance)
        client = server.start().client()
        for writer in writers:
            writer.verify(client)
    admin = server.client("Admin")
    wait_until(lambda: len(regions_of(admin)) == len(list(server.data.glob("regions/*"))))


def kill_during(server, call, *args, delay_s):
    """Kills the server once the call has begun to copy regions. Returns whether the call was answered."""
    admin, before = Client("Admin", server.port), set(server.data.glob("regions/*"))

    def ask():
        with until_cut_off(admin):
            admin.call(call, *args)
            return True

    killer = partial(kill_after, server, lambda: set(server.data.glob("regions/*")) - before, delay_s)
    answered, _ = in_parallel(ask, killer)
    server.start()
    return answered


def test_a_kill_during_a_snapshot_or_a_restore_leaves_the_old_state_or_the_new(start_server):
    server = start_server()
    create(server, split_keys=[b"%x" % digit for digit in range(2, 16, 2)])
    size, keys = 16 * KIB, sorted(map(random_key, range(200)))
    put(server.client(), keys, size)
    for delay_s in itertools.islice(itertools.cycle([0, 0.02, 0.06, 0.2]), ROUNDS):
        answered = kill_during(server, "takeSnapshot", "s", "t", delay_s=delay_s)
        client, admin = server.client(), server.client("Admin")
        if not admin.listSnapshots():
            assert not answered
            admin.takeSnapshot("s", "t")
        assert scan(client, size) == keys

        delete(server, keys[::2])
        client.disableTable("t")
        answered = kill_during(server, "restoreSnapshot", "s", delay_s=delay_s)
        client = server.client()
        client.enableTable("t")
        assert scan(client, size) in ([keys] if answered else [keys, keys[1::2]])
        put(client, keys[::2], size)
        server.client("Admin").deleteSnapshot("s")
