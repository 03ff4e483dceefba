"""Running out of threads is an error or a slowdown. With nothing to do, the engine's threads sleep."""

import contextlib
import resource
import time
from pathlib import Path

import pytest

from faults.tables import KIB, create, put, random_key, scan
from harness.server import wait_until

pytestmark = pytest.mark.unsanitized


def threads(server):
    """The name of each thread, and how often it has gone to sleep."""
    found = []
    for task in Path(f"/proc/{server.pid}/task").iterdir():
        with contextlib.suppress(OSError):
            fields = dict(line.split(":\t", 1) for line in (task / "status").read_text().splitlines() if ":\t" in line)
            found.append((fields["Name"], int(fields["voluntary_ctxt_switches"])))
    return found


def test_flushes_and_compactions_go_on_when_no_thread_can_start(start_server):
    """Root is exempt from the limit on threads, so this leaves no address space for another stack instead."""
    stack_bytes = 1 << 30
    server = start_server(limits={"stack": stack_bytes})
    create(server)
    size_pages = int(Path(f"/proc/{server.pid}/statm").read_text().split()[0])
    limit = size_pages * resource.getpagesize() + stack_bytes * 3 // 4
    resource.prlimit(server.pid, resource.RLIMIT_AS, (limit, limit))
    client, admin, keys = server.client(), server.client("Admin"), sorted(map(random_key, range(20)))
    for _ in range(16):  # more files than level 0 takes
        put(client, keys, KIB)
        admin.flushRegions("t")
    assert scan(client, KIB) == keys
    assert "rg-compact" not in dict(threads(server))


def test_the_engine_sleeps_once_all_is_synced(start_server):
    server = start_server()
    create(server)
    put(server.client(), [b"row"], KIB)

    def engine_threads():
        return [thread for thread in threads(server) if thread[0] in ("rg-wal-sync", "rg-buffer", "rg-flush")]

    def stays_asleep():
        before = engine_threads()
        time.sleep(0.6)  # over two intervals between syncs
        return len(before) >= 3 and engine_threads() == before

    wait_until(stays_asleep, timeout_s=20)
