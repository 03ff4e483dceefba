"""Compares this build with another rowgate binary, to show whether a change costs speed. See docs/bench.md."""

import shutil
import statistics
import time
from typing import NamedTuple

from bench.measure import wait_until_idle
from bench.workloads import WORKLOADS, parse_names, rowgate, run_generator, wait_for_first_write
from harness.server import ROWGATE


class Run(NamedTuple):
    first_write_ms: float
    rates: dict[str, float]


def with_prerequisites(names):
    needed = {"load", *names, *(other for name in names for other in WORKLOADS[name].needs)}
    return [name for name in WORKLOADS if name in needed]


def measure(binary, names, rows, seconds):
    with rowgate(binary) as (port, pids, started):
        wait_for_first_write(port, timeout_s=30, poll_s=0.001)
        run = Run((time.monotonic() - started) * 1000, {})
        for name in with_prerequisites(names):
            run.rates[name] = run_generator(port, WORKLOADS[name], rows, seconds)["rate"]
            if WORKLOADS[name].writes:
                wait_until_idle(pids)  # or its compactions would slow the next workload
        return run


def median_and_range(values, digits):
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def report(names, old_runs, new_runs):
    print(f"{'workload':11}{'old':>12}{'new':>12} {'':8} new/old: median (range)")
    medians = []
    for name in names:
        old_rates, new_rates = ([run.rates[name] for run in runs] for runs in (old_runs, new_runs))
        ratios = [new / old for old, new in zip(old_rates, new_rates, strict=True)]
        medians.append(statistics.median(ratios))
        print(f"{name:11}{statistics.median(old_rates):12,.0f}{statistics.median(new_rates):12,.0f}", end=" ")
        print(f"{WORKLOADS[name].unit + '/s':8} {median_and_range(ratios, 3)}")
    print(f"geometric mean of the median ratios: {statistics.geometric_mean(medians):.3f}")
    old_ms, new_ms = (median_and_range([run.first_write_ms for run in runs], 1) for runs in (old_runs, new_runs))
    print(f"ms from start to first write: old {old_ms}, new {new_ms}")


def alternate(old_binary, only="", rounds=6, rows=100_000, seconds=0.8):
    """Another rowgate binary and this build, in turns, on the twelve workloads. --only takes names with commas."""
    if not shutil.which(old_binary):
        raise SystemExit(f"{old_binary} is not an executable file")
    if rounds < 1:
        raise SystemExit("--rounds must be at least 1")
    chosen = parse_names("--only", only, WORKLOADS) or WORKLOADS
    names = [name for name in WORKLOADS if name in chosen]
    old_runs, new_runs = [], []
    sides = [(old_binary, old_runs), (ROWGATE, new_runs)]
    for number in range(1, rounds + 1):
        print(f"round {number} of {rounds}")
        for binary, runs in sides:
            runs.append(measure(binary, names, rows, seconds))
        sides.reverse()  # so that neither gains from a machine that is getting faster or slower
    report(names, old_runs, new_runs)
