"""What the change feed's followers cost, and how closely they follow. docs/bench.md has the method."""

import contextlib
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial

from bench.latency import put
from bench.measure import (
    TABLE,
    cpu_seconds,
    elapsed_ms,
    fresh_server,
    run_watching_memory,
    run_workload,
    sampling,
    wait_until_idle,
)
from harness import raw
from harness.server import ROWGATE, Server, anonymous_mib, run, wait_until

PROBE_PERIOD_S = 0.01

Figures = dict[str, float]


def follower_metrics(server: Server, name: str) -> dict[str, float]:
    prefix = f"rowgate_follower_{name}{{"
    return {key.split('"')[1]: value for key, value in raw.metrics(server).items() if key.startswith(prefix)}


def wait_until_followed(server: Server) -> None:
    wait_until(lambda: set(follower_metrics(server, "lag_bytes").values()) == {0}, 300)


@contextlib.contextmanager
def following(server: Server, *command: str) -> Iterator[int]:
    """Yields the pid of a command that follows `server`."""
    with subprocess.Popen([ROWGATE, *command, "--follow", "--server", server.address], stdout=subprocess.DEVNULL) as p:
        try:
            yield p.pid
        finally:
            p.terminate()


def back_up_and_restore(server: Server, directory: str, rows: int, load_rate: float) -> None:
    backup = ["backup", "--server", server.address, "--archive", f"{directory}/archive"]
    started = time.perf_counter()
    _, mib = run_watching_memory(backup)
    print(f"first backup: {rows / (time.perf_counter() - started):,.0f} rows/s, {mib:.0f} MiB")
    client = server.client(2)
    for number in range(10):
        client.put(TABLE, put(f"changed{number}", ["q"]))
    print(f"backup of ten changes: {elapsed_ms(lambda: run(*backup).check_returncode()):.0f} ms")
    with tempfile.TemporaryDirectory() as restored:
        started = time.perf_counter()
        _, mib = run_watching_memory(["restore", f"{directory}/archive", restored])
        rate = rows / (time.perf_counter() - started)
    print(f"restore: {rate:,.0f} rows/s, {rate / load_rate:.2f}x the load's {load_rate:,.0f}", end="; ")
    print(f"{mib:.0f} MiB with its store")


def measure_lag(primary: Server, standby: Server, rows: int, seconds: float, rate: float) -> None:
    """Writes a numbered probe at short intervals. Its lag ends when a get from the standby has that number or more."""
    writer, reader = primary.client(2), standby.client(2)
    written_at: list[float] = []
    lags: list[float] = []

    def collect() -> bool:
        cells = reader.get(TABLE, {"row": "probe"})["columnValues"]
        now = time.perf_counter()
        lags.extend(now - at for at in written_at[len(lags) : int(cells[0]["value"]) + 1 if cells else 0])
        return len(lags) == len(written_at)

    command = [ROWGATE, "bench", f"--server={primary.address}", f"--rows={rows}", f"--seconds={seconds}", "--json"]
    with subprocess.Popen([*command, f"--rate={rate:.0f}", "--uniform", "update"], stdout=subprocess.PIPE) as load:
        while load.poll() is None or len(written_at) < 2:
            cell = {"family": "f", "qualifier": "q", "value": str(len(written_at))}
            writer.put(TABLE, {"row": "probe", "columnValues": [cell]})
            written_at.append(time.perf_counter())
            collect()
            time.sleep(PROBE_PERIOD_S)
        reached = json.loads(load.communicate()[0])["workloads"][0]["rate"]
    wait_until(collect, 300)
    cuts = statistics.quantiles(lags, n=100, method="inclusive")
    print(f"standby's lag at {reached:,.0f} puts/s (half is {rate:,.0f}): median {cuts[49]:.2f} s", end=", ")
    print(f"p99 {cuts[98]:.2f} s, longest {max(lags):.2f} s")


def cost_of(primary: Server, pid: int, put_rows: Callable[[Server], Figures]) -> Figures:
    """The figures of `put_rows`, with what the follower `pid` has taken until it had all the puts."""
    wait_until_followed(primary)
    wait_until_idle([pid, primary.pid])
    before = cpu_seconds([pid])
    with (
        sampling(lambda: max(follower_metrics(primary, "lag_seconds").values())) as lags,
        sampling(partial(anonymous_mib, pid)) as mib,
    ):
        puts = put_rows(primary)
        wait_until_followed(primary)
    follower_us = (cpu_seconds([pid]) - before) * 1e6 / puts["count"]
    return puts | {"follower_us": follower_us, "follower_mib": max(mib), "lag_s": max(lags)}


def report(follower: str, puts: Figures, top_rate: float) -> None:
    line = f"{follower:9}{puts['rate']:9,.0f} puts/s {puts['rate'] / top_rate:5.2f}x"
    line += f"  primary {puts['cpu_us']:5.2f} us each, {puts['mib']:.0f} MiB"
    if "follower_us" in puts:
        line += f"  follower {puts['follower_us']:5.2f} us each, {puts['follower_mib']:.0f} MiB"
        line += f", at most {puts['lag_s']:.1f} s behind"
    print(line)


def feed(rows: int = 1_000_000, seconds: float = 10.0) -> None:
    """The change feed: a backup and a restore, what each kind of follower costs the primary, and a standby's lag."""
    print(f"{rows:,} rows, and {seconds:g} s of puts with each follower")

    @contextlib.contextmanager
    def loaded_server() -> Iterator[tuple[Server, float]]:
        """Each run has its own, as puts get slower while a table's compactions fall behind."""
        with fresh_server() as server:
            yield server, run_workload(server, "load", rows=rows, connections=4)["rate"]

    def put_rows(server: Server) -> Figures:
        return run_workload(server, "update", "--uniform", rows=rows, seconds=seconds)

    with loaded_server() as (primary, load_rate), tempfile.TemporaryDirectory() as directory:
        alone = put_rows(primary)
        back_up_and_restore(primary, directory, rows, load_rate)
    report("none", alone, alone["rate"])
    with tempfile.TemporaryDirectory() as archive:
        commands = {
            "archive": ["backup", "--archive", archive],
            "changes": ["changes", "--name", "bench", "--since", "now"],
        }
        for name, command in commands.items():
            with loaded_server() as (primary, _), following(primary, *command) as pid:
                report(name, cost_of(primary, pid, put_rows), alone["rate"])
    with loaded_server() as (primary, _), fresh_server("--follow", primary.address) as standby:
        report("standby", cost_of(primary, standby.pid, put_rows), alone["rate"])
        wait_until_idle([standby.pid, primary.pid])
        measure_lag(primary, standby, rows, 2 * seconds, alone["rate"] / 2)
    with loaded_server() as (primary, _):
        report("none", put_rows(primary), alone["rate"])
