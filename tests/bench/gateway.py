"""rowgate as the gateway of a real HBase, against HBase's Java gateway. docs/bench.md has the method."""

import tempfile
from collections import Counter
from typing import NamedTuple

from bench.java_client import FIXED_COMPILER_THREADS, compiler_seconds
from bench.measure import cpu_seconds, ratio, wait_until_idle
from bench.workloads import WORKLOADS, all_but, recreate_table, run_generator, wait_for_first_write
from cluster.reference import HBase
from harness.server import Gateway, anonymous_mib, free_port


class GatewayProcess(NamedTuple):
    port: int
    pid: int

    def cpu_seconds(self):
        return cpu_seconds([self.pid]) - compiler_seconds(self.pid)


class Comparison:
    def __init__(self, rows, hbase, processes):
        self.rows = rows
        self.pids = [hbase.pid, *(process.pid for process in processes)]
        self.peak_mib = Counter()

    def run(self, process, name, seconds):
        """Returns the units of work done, the elapsed seconds, and the gateway's CPU seconds."""
        if name == "load":
            recreate_table(process.port)
        before = process.cpu_seconds()
        result = run_generator(process.port, WORKLOADS[name], self.rows, seconds)
        self.peak_mib[process] = max(self.peak_mib[process], anonymous_mib(process.pid))
        return Counter(
            units=result["units"], seconds=result["units"] / result["rate"], cpu=process.cpu_seconds() - before
        )

    def compare(self, first, second, name, seconds):
        """The order A B B A gives neither an advantage from a cluster that is getting faster, or slower."""
        totals = {first: Counter(), second: Counter()}
        for process in (first, second, second, first):
            wait_until_idle(self.pids, timeout_s=2)
            totals[process].update(self.run(process, name, seconds))
        return totals


def print_row(name, java, ours):
    connections, unit = WORKLOADS[name].connections, WORKLOADS[name].unit
    rates = [total["units"] / total["seconds"] for total in (java, ours)]
    cpu_us = [total["cpu"] * 1e6 / total["units"] for total in (java, ours)]
    print(
        f"| {name} | {connections} | {unit} | {rates[0]:,.0f} | {rates[1]:,.0f} | {ratio(rates[1], rates[0])} ", end=""
    )
    print(f"| {cpu_us[0]:.2f} | {cpu_us[1]:.2f} | {ratio(*cpu_us)} |")


def measure(comparison, java, ours, names, seconds, warm_up):
    for name in names:
        comparison.run(ours, name, warm_up / 6)
        comparison.run(java, name, warm_up)
    print(f"{comparison.rows:,} rows; each figure is from two runs of at least {seconds:g} s, or of the whole load.\n")
    print("| Workload | Connections | Unit | Java, a second | rowgate, a second | Ratio ", end="")
    print("| Java's CPU, µs each | rowgate's CPU, µs each | Ratio |\n|---|--:|---|--:|--:|--:|--:|--:|--:|")
    for index, name in enumerate(names):
        totals = comparison.compare(*((java, ours) if index % 2 else (ours, java)), name, seconds)
        print_row(name, totals[java], totals[ours])


def gateway(rows=100_000, seconds=3.0, warm_up=12.0, skip=""):
    """`serve --cluster` against HBase's Thrift gateway on one cluster: rates, and each gateway's CPU and memory."""
    names = all_but(skip)
    with (
        tempfile.TemporaryDirectory() as directory,
        HBase(directory, java_options=FIXED_COMPILER_THREADS) as hbase,
        Gateway(f"{directory}/rowgate", hbase.master, env={"G_SLICE": ""}) as rowgate,
    ):
        port = free_port()
        java = GatewayProcess(port, hbase.start("thrift.ThriftServer", port, "-p", str(port)).pid)
        ours = GatewayProcess(rowgate.port, rowgate.pid)
        idle_mib = {}
        for process in (java, ours):
            wait_for_first_write(process.port)
            idle_mib[process] = anonymous_mib(process.pid)
        comparison = Comparison(rows, hbase, (java, ours))
        measure(comparison, java, ours, names, seconds, warm_up)
    print("\n| Anonymous memory, MiB | Java | rowgate | Ratio |\n|---|--:|--:|--:|")
    for title, mib in (("After the first write", idle_mib), ("The most after any run", comparison.peak_mib)):
        print(f"| {title} | {mib[java]:,.0f} | {mib[ours]:,.1f} | {ratio(mib[java], mib[ours])} |")
