"""Scenarios of rowgate in a Python project's tests."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from bench.latency import create_table, put
from bench.measure import TABLE, elapsed_ms
from harness.packages import Project, built
from harness.server import ROOT, ROWGATE
from harness.thrift_client import Client

sys.path.append(str(ROOT / "clients/python"))
from pytest_rowgate import serve
from pytest_rowgate._baseline import Baseline


def first_write_ms(binary):
    started = time.perf_counter()
    with serve(binary=binary) as server, Client(2, server.port) as client:
        create_table(client)
        client.put(TABLE, put("first", ["q"]))
        return (time.perf_counter() - started) * 1000


def first_test(times=10):
    """From `pip install` of the wheel to a first passing test, and from starting its program to the first write."""
    with tempfile.TemporaryDirectory() as directory:
        project = Project(Path(directory))
        install_ms = elapsed_ms(lambda: project.pip("install", "--no-cache-dir", built(".whl"), "happybase"))
        test_ms = elapsed_ms(project.pass_test)
        print(f"first passing test after {(install_ms + test_ms) / 1000:.1f} s, {install_ms / 1000:.1f} s of it in pip")
        waits = [first_write_ms(project.bin / "rowgate") for _ in range(times)]
        print(f"first write after {statistics.median(waits):.1f} ms")


def clean_tables(tables=10, times=100):
    """What the fixture clean_rowgate takes, with so many prepared tables, after each kind of test."""
    with serve(binary=ROWGATE) as server, Client(1, server.port) as client:

        def write(table):
            client.mutateRow(table, "r", [{"column": "f:q", "value": "v"}])

        def create(table):
            client.createTable(table, [{"name": "f"}])
            write(table)

        for number in range(tables):
            create(f"t{number}")
        baseline = Baseline(server)
        tests = {
            "changes nothing": list,
            "creates a table": lambda: create("new"),
            "writes to one": lambda: write("t0"),
        }
        for name, test in tests.items():
            waits = []
            for _ in range(times):
                test()
                waits.append(elapsed_ms(baseline.restore))
            print(f"after a test that {name}: {statistics.median(waits):.1f} ms")
