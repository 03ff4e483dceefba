"""Many busy connections, with and without TLS, which the server gives to workers that are pinned to cores."""

import contextlib
import os
import time
from pathlib import Path

import pytest

from harness import raw
from harness.server import wait_until
from integration.server.test_resources import context_switches
from integration.tls.sockets import connect

CORES = sorted(os.sched_getaffinity(0))
N_CONNECTIONS = 12


def has_cpu_quota():
    files = Path("/sys/fs/cgroup/cpu.max"), Path("/sys/fs/cgroup/cpu/cpu.cfs_quota_us")
    return any(file.exists() and file.read_text().split()[0].isdigit() for file in files)


needs_two_cores = pytest.mark.skipif(len(CORES) < 2 or has_cpu_quota(), reason="no worker would be pinned")


class Crowd:
    """A server and its connections, of which every other one uses TLS."""

    def __init__(self, server, connections):
        self.server = server
        self.connections = connections
        self.n_rounds = 0

    def run_round(self):
        """Each connection writes a new value to its own row, and reads it back."""
        self.n_rounds += 1
        values = [b"<%d in round %d>" % (i, self.n_rounds) for i in range(N_CONNECTIONS)]
        for i, connection in enumerate(self.connections):
            connection.sendall(raw.mutate_row("t", str(i), {"f:q": values[i]}) + raw.get_row("t", str(i)))
        for value, connection in zip(values, self.connections, strict=True):
            assert value in raw.read_until(connection, value)

    def threads(self):
        """The name of each of the server's threads, and the cores where it may run."""
        found = set()
        for task in Path(f"/proc/{self.server.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                found.add(((task / "comm").read_text().strip(), *sorted(os.sched_getaffinity(int(task.name)))))
        return found

    def run_rounds(self, count):
        for _ in range(count):
            self.run_round()
        return self.threads()


@pytest.fixture
def start_crowd(start_server, ca, identity):
    with contextlib.ExitStack() as stack:

        def start(cores):
            os.sched_setaffinity(0, cores)
            try:
                server = start_server(*identity.flags())
            finally:
                os.sched_setaffinity(0, CORES)
            server.client().createTable("t", [{"name": "f"}])
            contexts = [None, ca.trusting_context()] * (N_CONNECTIONS // 2)
            return Crowd(server, [stack.enter_context(connect(server.port, context)) for context in contexts])

        yield start


def pin_workers(crowd, cores):
    pinned = {("rg-worker", core) for core in cores}
    wait_until(lambda: pinned <= crowd.run_rounds(50))
    return pinned


@needs_two_cores
@pytest.mark.concurrent
def test_pinned_workers_answer_and_let_the_server_stop(start_crowd):
    cores = CORES[-2:]
    crowd = start_crowd(cores)
    pinned = pin_workers(crowd, cores)
    assert {thread[1:] for thread in crowd.run_rounds(100) - pinned} == {tuple(cores)}
    crowd.server.stop()


def test_no_thread_leaves_a_mask_of_one_core(start_crowd):
    assert {thread[1:] for thread in start_crowd(CORES[-1:]).run_rounds(100)} == {(CORES[-1],)}


@needs_two_cores
@pytest.mark.unsanitized
def test_the_server_goes_back_to_sleep(start_crowd):
    crowd = start_crowd(CORES[-2:])
    pin_workers(crowd, CORES[-2:])
    crowd.run_rounds(100)

    def stays_asleep():
        before = context_switches(crowd.server)
        time.sleep(0.3)
        return context_switches(crowd.server) == before

    wait_until(stays_asleep, 20)
    crowd.run_round()
