"""The twelve workloads of `compare`, `gateway` and `alternate`. This build's `rowgate bench` generates their load."""

import contextlib
import json
import logging
import subprocess
import tempfile
import time
from typing import NamedTuple

from bench.measure import TABLE
from harness.server import ROWGATE, free_port
from harness.thrift_client import Client

START_TIMEOUT_S = 180


class Workload(NamedTuple):
    arguments: str  # of `rowgate bench`
    connections: int
    unit: str
    writes: bool = False
    needs: tuple[str, ...] = ()  # the workloads, besides the load, whose writes it reads


# In the order in which they run.
WORKLOADS = {
    "load": Workload("load", 4, "rows", writes=True),
    "scan": Workload("full-scan", 1, "rows"),
    "filter": Workload("filter-scan", 1, "rows"),
    "get": Workload("--uniform c", 16, "calls"),  # after the scans, which fill HBase's block cache
    "get-1": Workload("--uniform c", 1, "calls"),
    "short-scan": Workload("--uniform short-scan", 16, "scans"),
    "put": Workload("--uniform update", 16, "calls", writes=True),
    "mixed": Workload("a", 16, "calls", writes=True),
    "rescan": Workload("full-scan", 1, "rows", needs=("put", "mixed")),
    "count": Workload("increment", 16, "calls", writes=True),
    "wide-put": Workload("wide-put", 1, "cells", writes=True),
    "wide-get": Workload("wide-get", 16, "calls", needs=("wide-put",)),
}


def parse_names(flag, text, choices):
    """The workloads that a flag lists, with commas between them."""
    names = set(filter(None, text.split(",")))
    if not names <= set(choices):
        raise SystemExit(f"{flag} takes some of: {','.join(choices)}")
    return names


def all_but(skip):
    skipped = parse_names("--skip", skip, list(WORKLOADS)[1:])
    return [name for name in WORKLOADS if name not in skipped]


def run_generator(port, workload, rows, seconds):
    """The figures of one run. `load` and `wide-put` run to their end, however many seconds that takes."""
    command = [ROWGATE, "bench", f"--server=127.0.0.1:{port}", "--api=1", "--field-prefix=c00000", "--json"]
    command += [f"--rows={rows}", f"--seconds={seconds}", f"--connections={workload.connections}"]
    (figures,) = json.loads(subprocess.check_output(command + workload.arguments.split()))["workloads"]
    latencies = {f"{name}_us": figures[f"{name}_ms"] * 1000 for name in ("p50", "p99", "max")}
    return {"units": figures["count"], "rate": figures["rate"]} | latencies


def recreate_table(port):
    """Leaves an empty table that has acknowledged a write."""
    with contextlib.closing(Client(1, port)) as client:
        if TABLE.encode() in client.call("getTableNames"):
            client.call("disableTable", TABLE)
            client.call("deleteTable", TABLE)
        family = {"name": "f", "maxVersions": 1, "bloomFilterType": "ROW", "blockCacheEnabled": True}
        client.call("createTable", TABLE, [family])
        client.call("mutateRow", TABLE, "first", [{"column": "f:q", "value": "v"}])
        client.call("deleteAllRow", TABLE, "first")


def wait_for_first_write(port, timeout_s=START_TIMEOUT_S, poll_s=0.005):
    logging.getLogger("thrift").setLevel(logging.CRITICAL)  # refused connections are expected at start-up
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            return recreate_table(port)
        except Exception:
            if time.monotonic() > deadline:
                raise
            time.sleep(poll_s)


@contextlib.contextmanager
def rowgate(binary=ROWGATE, *flags):
    """Starts a server on an empty directory without waiting for it. Yields its port, its pids and its start time."""
    port = free_port()
    with tempfile.TemporaryDirectory() as data:
        started = time.monotonic()
        server = subprocess.Popen(
            [binary, "serve", "--data", data, "--port", str(port), *flags], stdout=subprocess.DEVNULL
        )
        try:
            yield port, [server.pid], started
        finally:
            server.terminate()
            server.wait()
