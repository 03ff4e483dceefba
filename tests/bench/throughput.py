"""Scenarios that compare rates and the server's CPU time, under `rowgate bench`."""

import itertools

from bench.measure import fresh_server, ratio, run_workload


def wire_forms(rows=300_000, seconds=3.0):
    """The server's CPU for the same work in each API, protocol and transport, against Thrift 1 binary buffered."""
    workloads, base = ("load", "c", "update", "e", "scan"), None
    print(f"{'us of CPU for each':30}" + "".join(f"{name:>18}" for name in workloads))
    for api, protocol, transport in itertools.product((1, 2), ("binary", "compact"), ("buffered", "framed")):
        options = {"api": api, "protocol": protocol, "transport": transport, "rows": rows, "seconds": seconds}
        with fresh_server() as server:
            costs = [run_workload(server, name, **options)["cpu_us"] for name in workloads]
        base = base or costs
        cells = [f"{cost:.2f} ({ratio(cost, first)})" for cost, first in zip(costs, base, strict=True)]
        print(f"{f'Thrift {api} {protocol} {transport}':30}" + "".join(f"{cell:>18}" for cell in cells))


def reversed_scan(rows=1_000_000):
    """The server's CPU for a whole-table scan in each direction; the best of three."""
    with fresh_server() as server:
        run_workload(server, "load", rows=rows)
        forward, backward = (
            min(run_workload(server, name, rows=rows, connections=1)["cpu_us"] for _ in range(3))
            for name in ("scan", "reverse-scan")
        )
    print(f"us of CPU for each row: forward {forward:.2f}, reversed {backward:.2f}, {ratio(backward, forward)}")


def large_table(rows=10_000_000, seconds=6.0):
    """Load, scan, get from and put to a table far larger than the memory budget, against one a tenth its size."""
    workloads, base = {"load": 4, "scan": 1, "c": 16, "update": 16}, {}
    for size in (rows // 10, rows):
        with fresh_server() as server:
            for name, connections in workloads.items():
                figures = run_workload(server, name, "--uniform", rows=size, seconds=seconds, connections=connections)
                rate = figures["rate"]
                print(f"{size:12,} rows {name:7}{rate:12,.0f}/s {ratio(rate, base.setdefault(name, rate))}", end="")
                print(f"  p99 {figures['p99_ms']:8.2f} ms  server memory {figures['mib']:.0f} MiB")
