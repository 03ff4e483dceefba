"""Scenarios that time whole commands."""

import hashlib
import random
import statistics
import time

from bench.latency import create_table, put
from bench.measure import TABLE, fresh_server, median_ms, ratio, run_watching_memory
from bench.workloads import WORKLOADS, recreate_table, run_generator
from harness.server import run

LINE_BYTES = 24 + 10 * 101 + 1  # the benchmark's row: a key, and ten values of 100 bytes


def start_up(times=10):
    """From starting on an empty directory to the first write in a new table, and the memory held then."""
    runs = []
    for _ in range(times):
        started = time.perf_counter()
        with fresh_server() as server:
            client = server.client(2)
            create_table(client)
            client.put(TABLE, put("first", ["q"]))
            runs.append(((time.perf_counter() - started) * 1000, server.anonymous_mib()))
    ms, mib = map(statistics.median, zip(*runs, strict=True))
    print(f"first write after {ms:.1f} ms; {mib:.1f} MiB of anonymous memory")


def shell(times=20):
    """A shell script of one command, from start to exit."""
    with fresh_server() as server:
        create_table(server.client(2))

        def script():
            run("shell", "--server", server.address, "-n", "-c", f"put '{TABLE}', 'r', 'f:q', 'v'").check_returncode()

        print(f"a script of one put: {median_ms(script, times):.1f} ms")


def write_csv(path, rows):
    rng = random.Random(1)
    with path.open("w") as file:
        print("key", *(f"c{number:06}" for number in range(10)), sep=",", file=file)
        for row in range(rows):
            print(hashlib.shake_128(b"%d" % row).hexdigest(12), rng.randbytes(500).hex(",", 50), sep=",", file=file)


def import_csv(megabytes=1000):
    """Import a CSV file, and one a tenth its size, against the `load` workload on as many rows."""
    for size in (megabytes / 10, megabytes):
        rows = int(size * 1e6 / LINE_BYTES) // 100 * 100
        with fresh_server() as server:
            recreate_table(server.port)
            load_rate = run_generator(server.port, WORKLOADS["load"], rows, seconds=1)["rate"]
        with fresh_server() as server:
            path = server.data.with_name("rows.csv")
            write_csv(path, rows)
            started = time.perf_counter()
            flags = ["--server", server.address, "--create", "--key", "key", "--family", "f"]
            _, mib = run_watching_memory(["import", *flags, TABLE, path])
            seconds = time.perf_counter() - started
        print(f"{size:7g} MB in {seconds:.2f} s: {rows / seconds:,.0f} rows/s", end=", ")
        print(f"{ratio(rows / seconds, load_rate)} the load workload's rate; import's memory {mib:.0f} MiB")
