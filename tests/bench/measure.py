"""Helpers that the scenarios share: starting a server, and measuring time, CPU, memory and disk space."""

import contextlib
import json
import os
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from harness.server import ROWGATE, Server

TABLE = "rowgate_bench"  # that of `rowgate bench`: family f, and keys that start with 16 hexadecimal digits
IDLE_WINDOW_S = 0.5


@contextlib.contextmanager
def fresh_server(*flags, **options):
    """A server on an empty data directory under $TMPDIR, without the tests' debugging aids."""
    with (
        tempfile.TemporaryDirectory() as directory,
        Server(f"{directory}/data", *flags, env={"G_SLICE": ""}, **options) as server,
    ):
        yield server


def cpu_seconds(pids):
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def wait_until_idle(pids, timeout_s=120):
    """Waits until the processes have finished their background work, such as compactions."""
    deadline = time.monotonic() + timeout_s
    while time.monotonic() < deadline:
        before = cpu_seconds(pids)
        time.sleep(IDLE_WINDOW_S)
        if cpu_seconds(pids) - before < 0.05:
            return


@contextlib.contextmanager
def sampling(measure: Callable[[], float], period_s: float = 0.2) -> Iterator[list[float]]:
    samples, done = [measure()], threading.Event()

    def sample() -> None:
        while not done.wait(period_s):
            samples.append(measure())

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield samples
    finally:
        done.set()
        sampler.join()


def elapsed_ms(action):
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def median_ms(action, times):
    return statistics.median(elapsed_ms(action) for _ in range(times))


def disk_mib(directory):
    total = 0
    for parent, _, names in os.walk(directory):
        for name in names:
            with contextlib.suppress(FileNotFoundError):  # the server removes files meanwhile
                total += os.stat(f"{parent}/{name}").st_size
    return total / 2**20


def run_watching_memory(args, pid=None):
    """Runs `rowgate ARGS`. Returns its output, and the peak anonymous MiB of process `pid`, by default its own."""
    peak_kib = 0
    with subprocess.Popen([ROWGATE, *map(str, args)], stdout=subprocess.PIPE, text=True) as process:
        while process.returncode is None:
            if found := re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid or process.pid}/status").read_text()):
                peak_kib = max(peak_kib, int(found[1]))
            with contextlib.suppress(subprocess.TimeoutExpired):
                output, _ = process.communicate(timeout=0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return output, peak_kib / 1024


def run_workload(server, workload, *flags, **options):
    """One workload of `rowgate bench`: its figures, with the server's peak `mib` and its `cpu_us` for each unit."""
    flags = [*flags, *(f"--{name}={value}" for name, value in options.items())]
    before = cpu_seconds([server.pid])
    output, mib = run_watching_memory(["bench", "--server", server.address, "--json", *flags, workload], server.pid)
    wait_until_idle([server.pid])
    figures = json.loads(output)["workloads"][0]
    return figures | {"mib": mib, "cpu_us": (cpu_seconds([server.pid]) - before) * 1e6 / figures["count"]}


def ratio(ours, base):
    """A tiny run may take less CPU than the kernel counts."""
    return f"{ours / base:.2f}x" if base else "-"
