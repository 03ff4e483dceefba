"""Regions split, merge and give space back by themselves, within the memory and the descriptors allowed."""

import random
import re
import time
from functools import partial
from pathlib import Path

import pytest

from faults.tables import (
    KIB,
    MIB,
    SMALL_REGIONS,
    ascending_key,
    batches,
    bytes_on_disk,
    create,
    delete,
    fetch,
    fetch_rest,
    put,
    random_key,
    regions_of,
    scan,
)
from harness.server import wait_until
from harness.threads import in_parallel

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize("key_of", [random_key, ascending_key])
def test_regions_split_after_a_load_and_merge_after_deletes(start_server, key_of):
    server = start_server(*SMALL_REGIONS)
    client, admin = server.client(), server.client("Admin")
    create(server)
    size, keys, scanners = 8 * KIB, [], []
    for batch in batches(map(key_of, range(4000)), 1400):
        put(client, batch, size)
        keys += batch
        scanner = client.scannerOpenWithScan("t", {})
        scanners.append((scanner, fetch(client, scanner, size, 1), set(keys)))
        regions_of(admin)

    wait_until(lambda: max(region["sizeBytes"] for region in regions_of(admin)) <= 6 * MIB)
    assert 6 <= len(regions_of(admin)) <= 24
    for scanner, first, written_before in scanners:
        found = first + fetch_rest(client, scanner, size)
        assert found == sorted(set(found))
        assert written_before <= set(found)

    delete(server, keys)
    client.majorCompact("t")
    wait_until(lambda: len(regions_of(admin)) <= 3)
    assert scan(client, size) == []
    wait_until(lambda: bytes_on_disk(server) < MIB)


def test_a_queue_a_ttl_table_and_a_dropped_family_give_their_space_back(start_server):
    """They share a server, so that they share the wait."""
    server = start_server()
    client = server.client()
    create(server, "queue")
    create(server, "expiring", attributes={"TTL": "1"})
    create(server, "altered")
    create(server, "kept")
    put(client, [b"row"], KIB, "kept")
    put(client, map(random_key, range(300)), 10 * KIB, "expiring")
    for number in range(300):
        client.mutateRow("altered", random_key(number), [{"column": "g:b", "value": bytes(10 * KIB)}])
    for batch in batches(map(ascending_key, range(1500)), 500):
        put(client, batch, 2 * KIB, "queue")
        assert scan(client, 2 * KIB, "queue") == batch
        delete(server, batch, "queue")
    assert bytes_on_disk(server) > 3 * MIB

    server.client(2).deleteColumnFamily({"qualifier": "altered"}, "g")
    wait_until(lambda: bytes_on_disk(server) < 200 * KIB)
    assert scan(client, KIB, "kept") == [b"row"]


def test_a_thousand_regions_keep_within_the_memory_and_1024_descriptors(start_server):
    server = start_server("--memory", "64MiB", limits={"nofile": 1024})
    create(server, split_keys=[ascending_key(10 * number) for number in range(1, 1000)])
    size, keys = 12 * KIB, [ascending_key(number) for number in range(10000)]
    shuffled = random.Random(1).sample(keys, len(keys))

    def write(client, share):
        peak_mib = 0
        for batch in batches(share, 100):
            put(client, batch, size)
            peak_mib = max(peak_mib, server.anonymous_mib())
        return peak_mib

    peaks_mib = in_parallel(*(partial(write, server.client(), shuffled[n::2]) for n in range(2)))
    assert max(peaks_mib) <= 64
    assert "fault" not in server.client("Admin").getStatus()
    server.kill()
    assert scan(server.start().client(), size) == keys
    assert server.anonymous_mib() <= 64


def test_light_traffic_keeps_regions_open_that_fit_the_memory(start_server):
    """A region that is closed leaves a table file."""
    server = start_server("--memory", "16MiB")
    client, keys = server.client(), [ascending_key(number) for number in range(150)]
    create(server, split_keys=keys[1:])
    put(client, keys, 16)
    time.sleep(1.5)
    assert list(server.data.glob("regions/*/*.ldb")) == []


def test_regions_that_do_not_fit_the_memory_are_closed(start_server):
    server = start_server("--memory", "16MiB")
    client, keys = server.client(), [ascending_key(number) for number in range(360)]
    create(server, split_keys=keys[1:])
    put(client, keys, 16)
    wait_until(lambda: len(list(server.data.glob("regions/*/*.ldb"))) >= 15)
    assert scan(client, 16) == keys


def test_an_idle_server_visits_no_table(start_server):
    """Each visit of a table would wake a rewrite thread."""
    server = start_server()
    create(server, attributes={"TTL": "86400"})
    put(server.client(), [b"row"], 100 * KIB)

    def wakeups():
        texts = [path.read_text() for path in Path(f"/proc/{server.pid}/task").glob("*/status")]
        return [re.search(r"\nvoluntary_ctxt_switches:\s+(\d+)", text)[1] for text in texts if "rg-rewrite" in text]

    def sleeps_through():
        before = wakeups()
        time.sleep(1.2)
        return before and wakeups() == before

    wait_until(sleeps_through)
