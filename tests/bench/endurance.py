"""Scenarios about regions and background work."""

import contextlib
import itertools
import os
import subprocess
import time

from bench.latency import create_table, put, scan
from bench.measure import TABLE, disk_mib, elapsed_ms, fresh_server, run_workload
from bench.workloads import WORKLOADS, rowgate, run_generator, wait_for_first_write
from harness.server import ROWGATE, wait_until
from harness.thrift_client import Client

BATCH = 100


def cycle_queue(client, first):
    keys = [b"%016d" % number for number in range(first, first + BATCH)]
    client.putMultiple(TABLE, [put(key, ["q"]) for key in keys])
    started = time.perf_counter()
    head = scan(client, limit=BATCH)  # from the table's start, across all that was deleted
    scan_s = time.perf_counter() - started
    assert [row["row"] for row in head] == keys
    client.deleteMultiple(TABLE, [{"row": key} for key in keys])
    return scan_s


def queue(seconds=600.0, intervals=20):
    """Put rows, scan them from the table's start, delete them, and so on: speed and size on disk over time."""
    with fresh_server() as server:
        client, firsts = server.client(2), itertools.count(0, BATCH)
        create_table(client)
        for interval in range(1, intervals + 1):
            started, scans = time.monotonic(), []
            while (elapsed := time.monotonic() - started) < seconds / intervals:
                scans.append(cycle_queue(client, next(firsts)))
            print(f"{interval * seconds / intervals:6.0f} s {len(scans) * BATCH / elapsed:9,.0f} rows/s", end="")
            print(f"  scan {sum(scans) * 1000 / len(scans):7.2f} ms  disk {disk_mib(server.data):7.1f} MiB")


def split_pause(rows=500_000, region_size="32MiB"):
    """Load a table that keeps splitting: the longest that a split blocked writes, and the longest write."""
    with fresh_server("--region-max-size", region_size, "--region-min-size", "1MiB") as server:
        figures = run_workload(server, "load", rows=rows, connections=4)
        admin = server.client("Admin")
        wait_until(lambda: admin.getStatus()["splits"])
        status = admin.getStatus()
    pauses = [event["pauseUs"] / 1000 for event in status["events"]]
    print(f"{status['splits']} splits; the longest pause among the last {len(pauses)}: {max(pauses):.1f} ms")
    print(f"batches of 100 rows: p99 {figures['p99_ms']:.1f} ms, longest {figures['max_ms']:.1f} ms")


def steady_puts(rows=1_000_000, seconds=300.0):
    """Put at full speed, on 16 connections, all over a loaded table: the longest stall."""
    with fresh_server() as server:
        run_workload(server, "load", rows=rows)
        figures = run_workload(server, "update", "--uniform", rows=rows, seconds=seconds)
    print(f"{figures['rate']:,.0f} puts/s for {seconds:g} s; p99 {figures['p99_ms']:.2f} ms", end=", ")
    print(f"longest {figures['max_ms']:.0f} ms; server memory {figures['mib']:.0f} MiB")


def split_evenly(client, regions):
    create_table(client, [f"{number * 2**32 // regions:08x}" for number in range(1, regions)])


def synced_puts(binary=str(ROWGATE), regions=16, rows=100_000, seconds=10.0):
    """Put on 16 connections, across regions, with `--sync always`. --binary measures another rowgate."""
    with rowgate(binary, "--sync=always") as (port, _, _):
        wait_for_first_write(port)
        with contextlib.closing(Client(2, port)) as client:
            client.disableTable({"qualifier": TABLE})
            client.deleteTable({"qualifier": TABLE})
            split_evenly(client, regions)
        run_generator(port, WORKLOADS["load"], rows, seconds)
        figures = run_generator(port, WORKLOADS["put"], rows, seconds)
    print(f"{figures['rate']:,.0f} synced puts/s; p99 {figures['p99_us'] / 1000:.2f} ms")


def recovery(rows=1_000_000, seconds=8.0):
    """`kill -9` in the middle of each workload that writes: the time from starting again to the first write."""
    with fresh_server() as server:
        for name, share in (("load", 0.4), ("load", None), ("update", 1), ("increment", 1)):
            command = [ROWGATE, "bench", f"--server={server.address}", f"--rows={rows}", "--seconds=1000", "--uniform"]
            with subprocess.Popen([*command, name], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as load:
                if share is None:
                    load.wait()
                    continue
                time.sleep(seconds * share)
                server.kill()
            started = time.perf_counter()
            client = server.start().client(2)
            waits = []
            for key in "first", *"0123456789abcdef":
                client.put(TABLE, put(key, ["q"]))
                waits.append((time.perf_counter() - started) * 1000)
            print(f"{name:10} first write after {waits[0]:5.0f} ms; every region written after {waits[-1]:5.0f} ms")


def start_ms(server):
    """From starting the process to the first acknowledged write."""
    server.stop()
    return elapsed_ms(lambda: server.start().client(2).put(TABLE, put("first", ["q"])))


def many_regions(regions=1000, rows=1_000_000, seconds=10.0):
    """Write all over a table of many regions with 1,024 descriptors, and start again; against one region."""
    for count in (1, regions):
        with fresh_server(limits={"nofile": 1024}) as server:
            split_evenly(server.client(2), count)
            for name in ("load", "update"):
                figures = run_workload(server, name, "--uniform", rows=rows, seconds=seconds)
                print(
                    f"{count:5,} regions, {name:7}{figures['rate']:10,.0f}/s  longest {figures['max_ms']:6.0f} ms",
                    end="",
                )
                print(f"  memory {figures['mib']:4.0f} MiB  {len(os.listdir(f'/proc/{server.pid}/fd'))} descriptors")
            print(f"{count:5,} regions, first write {start_ms(server):.0f} ms after a start")
