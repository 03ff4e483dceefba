"""Measure rowgate beside Apache HBase 2.6.1: the same work, one after the other, in one run.

HBase runs standalone with its Thrift 1 gateway, block cache and bloom filter on, after a warm-up of every workload.
CPU is that of all the server's processes, and includes background work until the server has become idle.
Memory is the peak of anonymous memory: it counts the block cache of HBase, but not table files that LevelDB maps.
An older value of a cell passes the checks, so this is no test for lost writes.
Keep the machine otherwise idle.
"""

import contextlib
import json
import os
import re
import statistics
import subprocess
import time
from pathlib import Path

from bench.measure import cpu_seconds, sampling, wait_until_idle
from bench.workloads import WORKLOADS, Workload, all_but, recreate_table, rowgate, run_generator, wait_for_first_write
from harness.server import ROOT, anonymous_mib

HBASE_BASE_PORT = 19900
JVM_WARM_UP_S = 30  # per workload: on 2 cores the JIT compiler needs minutes to reach full speed


def run_workloads(port, pids, names, rows, seconds):
    results = {}
    for name in names:
        before = cpu_seconds(pids)
        with sampling(lambda: sum(map(anonymous_mib, pids))) as samples:
            result = run_generator(port, WORKLOADS[name], rows, seconds)
        memory = max(*samples, sum(map(anonymous_mib, pids)))
        wait_until_idle(pids)
        results[name] = result | {"cpu_us": (cpu_seconds(pids) - before) * 1e6 / result["units"], "mib": memory}
    return results


@contextlib.contextmanager
def hbase():
    script = ROOT / "tests/harness/hbase/launcher.py"
    environment = os.environ | {"HBASE_BASE_PORT": str(HBASE_BASE_PORT)}
    subprocess.run([script, "java", "-version"], env=environment, check=True, stderr=subprocess.DEVNULL)
    subprocess.run([script, "wipe"], env=environment, check=True)
    try:
        started = time.monotonic()
        report = subprocess.check_output([script, "up", "thrift1"], env=environment, text=True)
        yield HBASE_BASE_PORT + 1, re.findall(r"pid (\d+)", report), started
    finally:
        subprocess.run([script, "wipe"], env=environment, check=True)


def loopback_floor(seconds):
    """Round trips a second with no work behind them, by connections. The idle server only lets the generator start."""
    with rowgate() as (port, _, _):
        wait_for_first_write(port)
        return {n: run_generator(port, Workload("loopback", n, "calls"), 1, seconds)["rate"] for n in (1, 16)}


def start(port, pids, started, names, rows, warm_up_s):
    wait_for_first_write(port)
    figures = {"start_s": time.monotonic() - started, "idle_mib": sum(map(anonymous_mib, pids))}
    run_workloads(port, pids, names, min(rows, 200_000), warm_up_s)
    return figures


def measure(port, pids, names, rows, seconds, sustain_s):
    recreate_table(port)
    figures = {"workloads": run_workloads(port, pids, names, rows, seconds)}
    return figures | ({"sustained": run_workloads(port, pids, ["put"], rows, sustain_s)["put"]} if sustain_s else {})


def medians(runs):
    """Of each figure, among the runs that have it."""
    if not isinstance(runs[0], dict):
        return statistics.median(runs)
    return {key: medians([run[key] for run in runs if key in run]) for key in runs[-1]}


def ratios(results):
    ours, theirs = results["rowgate"]["workloads"], results["hbase"]["workloads"]
    return {name: ours[name]["rate"] / theirs[name]["rate"] for name in ours}


def report(results):
    for server in ("hbase", "rowgate"):
        if figures := results.get(server):
            busy = max(result["mib"] for result in figures["workloads"].values())
            print(f"\n{server}: first write after {figures['start_s']:.3f} s;", end=" ")
            print(f"anonymous memory {figures['idle_mib']:.0f} MiB idle, {busy:.0f} MiB busy")
            for name, result in figures["workloads"].items():
                line = f"  {name:11}{result['rate']:12,.0f} {WORKLOADS[name].unit + '/s':8}"
                line += f"{result['cpu_us']:9.2f} us CPU each  p99 {result['p99_us'] / 1000:8.2f} ms"
                line += f"{result['mib']:6.0f} MiB"
                if server == "rowgate" and "hbase" in results:
                    theirs = results["hbase"]["workloads"][name]
                    line += f"  {ratios(results)[name]:5.1f}x the rate"
                    line += f"  {theirs['cpu_us'] / max(result['cpu_us'], 1e-3):5.1f}x less CPU"
                print(line)
            if puts := figures.get("sustained"):
                print(f"  sustained puts: {puts['rate']:,.0f}/s, p99 {puts['p99_us'] / 1000:.2f} ms", end=", ")
                print(f"longest {puts['max_us'] / 1000:.0f} ms, {puts['mib']:.0f} MiB")
    if "hbase" in results:
        print(f"geometric mean of the ratios: {statistics.geometric_mean(ratios(results).values()):.1f}")
    for connections, rate in results["floor"].items():
        print(f"floor, {connections} connections: {rate:,.0f} round trips/s")


def compare(rows=1_000_000, seconds=6.0, runs=1, sustain=0.0, no_hbase=False, skip="", save="build/yardstick.json"):
    """Twelve workloads beside a real HBase: the medians of --runs, in which the servers take turns. The last run ends
    with --sustain seconds of puts. --skip takes names with commas; --save keeps the figures for `chart`."""
    names, results = all_but(skip), []
    with contextlib.nullcontext() if no_hbase else hbase() as theirs:
        their_start = theirs and start(*theirs, names, rows, JVM_WARM_UP_S)
        for run in range(runs):
            work = (names, rows, seconds, sustain if run == runs - 1 else 0)
            result = {"hbase": their_start | measure(*theirs[:2], *work)} if theirs else {}
            result["floor"] = loopback_floor(min(seconds, 3))
            with rowgate() as ours:
                result["rowgate"] = start(*ours, names, rows, min(seconds, 1)) | measure(*ours[:2], *work)
            results.append(result)
            report(result)
    if runs > 1:
        print(f"\nThe medians of {runs} runs:")
        report(medians(results))
    Path(save).write_text(json.dumps(medians(results), indent=1))
