"""Scenarios with HBase's ordinary Java client, which is clients/java/native's Workloads."""

import contextlib
import os
import subprocess
from pathlib import Path

from bench.compare import HBASE_BASE_PORT, hbase
from bench.measure import cpu_seconds, fresh_server, ratio, wait_until_idle
from harness.server import ROOT

JAVA = ROOT / "clients/java"
WORKLOADS = {"put": "batched put", "scan": "scan", "get": "get"}  # gets come last, when HBase's cache is full
THREADS = 4
ZOOKEEPER_OFFSET = 4
FIXED_COMPILER_THREADS = "-XX:-UseDynamicNumberOfCompilerThreads"  # the CPU of an ended thread cannot be read


def compiler_seconds(pid):
    """What the JVM's compiler threads have used: a server that has run for hours no longer pays that."""
    total = 0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            if "CompilerThre" in (thread / "comm").read_text():
                total += cpu_seconds([f"{pid}/task/{thread.name}"])
    return total


@contextlib.contextmanager
def java_workloads(address, rows):
    """Gives a function that runs a workload, and returns the rows and the seconds that it took."""
    command = [JAVA / "run", "native", "Workloads", address, str(rows)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:

        def run(workload, seconds, threads, connections=1):
            print(workload, seconds, threads, connections, file=client.stdin, flush=True)
            count, elapsed = map(float, client.stdout.readline().split())
            return count, elapsed

        yield run


def measure(address, pid, rows, seconds, warm_up_s):
    """Microseconds of server CPU for a row, and rows a second, of each workload."""
    with java_workloads(address, rows) as run_in_java:

        def run(workload, duration):
            before = cpu_seconds([pid]) - compiler_seconds(pid)
            count, elapsed = run_in_java(workload, duration, 1 if workload == "scan" else THREADS)
            wait_until_idle([pid])
            return (cpu_seconds([pid]) - compiler_seconds(pid) - before) * 1e6 / count, count / elapsed

        for workload in WORKLOADS:
            run(workload, warm_up_s)
        return {workload: run(workload, seconds) for workload in WORKLOADS}


def java_client(rows=100_000, seconds=6.0, warm_up=12.0, no_hbase=False):
    """Server CPU for the Java client's gets, batched puts and scans, beside a real HBase, less its JIT compiler's."""
    subprocess.run(["make", "--silent", "-C", JAVA], check=True)
    with fresh_server() as server:
        ours = measure(server.address, server.pid, rows, seconds, warm_up / 4)
    theirs = {}
    if not no_hbase:
        os.environ["JDK_JAVA_OPTIONS"] = FIXED_COMPILER_THREADS
        with hbase() as (_, pids, _):
            theirs = measure(f"127.0.0.1:{HBASE_BASE_PORT + ZOOKEEPER_OFFSET}", pids[0], rows, seconds, warm_up)
    for workload, title in WORKLOADS.items():
        line = f"{title:12} rowgate {ours[workload][0]:7.2f} us CPU a row, {ours[workload][1]:9,.0f} rows/s"
        if theirs:
            line += f"   HBase {theirs[workload][0]:7.2f} us, {theirs[workload][1]:9,.0f} rows/s"
            line += f"   {ratio(theirs[workload][0], ours[workload][0])} less CPU"
        print(line)


def java_threads(threads=16, rows=20_000, seconds=1.5, warm_up=3.0):
    """The rate of one Java client's threads on one shared connection, against that with a connection each."""
    subprocess.run(["make", "--silent", "-C", JAVA], check=True)
    with fresh_server() as server, java_workloads(server.address, rows) as run:
        run("put", 0, THREADS)
        for workload, title in {"get": "get", "synced-put": "synced put", "put": "batched put"}.items():
            run(workload, warm_up, threads, threads)
            run(workload, warm_up / 2, threads, 1)
            shared = separate = 0
            for is_shared in (True, False, False, True):  # this order cancels a steady drift
                count, elapsed = run(workload, seconds, threads, 1 if is_shared else threads)
                if is_shared:
                    shared += count / elapsed / 2
                else:
                    separate += count / elapsed / 2
            print(
                f"{title:12} 1 connection {shared:9,.0f} rows/s   {threads} connections {separate:9,.0f} rows/s"
                f"   {shared / separate:.0%}"
            )
