"""YCSB's own workload generator, through HBase's Java client."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.compare import hbase
from bench.java_client import ZOOKEEPER_OFFSET
from bench.measure import TABLE, cpu_seconds, ratio, wait_until_idle
from bench.workloads import rowgate, wait_for_first_write
from ecosystem.programs import fetch_jars

# In the order that YCSB recommends, as D and E add rows.
WORKLOADS = {
    "A": {"read": 0.5, "update": 0.5},
    "B": {"read": 0.95, "update": 0.05},
    "C": {"read": 1},
    "F": {"read": 0.5, "readmodifywrite": 0.5},
    "D": {"read": 0.95, "insert": 0.05},
    "E": {"scan": 0.95, "insert": 0.05},
}
MAX_RATE, MAX_SCAN_RATE = 5_000_000, 100_000  # operations a second, above what a run reaches
STATUS = re.compile(r" (\d+) sec: (\d+) operations;")
JAVA = ["java", "-XX:+UseSerialGC", "--add-opens=java.base/java.nio=ALL-UNNAMED"]


def run_client(command, phase, settings):
    """Returns the operations so far at each second."""
    flags = [word for name, value in settings.items() for word in ("-p", f"{name}={value}")]
    done = subprocess.run([*command, phase, "-s", *flags], capture_output=True, text=True, check=False)
    if done.returncode != 0 or "Return=OK" not in done.stdout or re.search("Return=(?!OK)", done.stdout):
        raise SystemExit(done.stdout + done.stderr)
    return {int(second): int(count) for second, count in STATUS.findall(done.stderr)}


def measure(server, quorum_offset, classpath, rows, seconds, warm_up_s):
    """For each workload, operations a second in the second half of its run, and server microseconds for each."""
    figures = {}
    with server as (port, pids, _):
        wait_for_first_write(port)
        command = [*JAVA, "-cp", classpath, "site.ycsb.Client", "-db", "YcsbBinding", "-threads", "16"]
        common = {"workload": "site.ycsb.workloads.CoreWorkload", "quorum": f"127.0.0.1:{port + quorum_offset}"}
        common |= {"table": TABLE, "recordcount": rows, "status.interval": 1, "maxscanlength": 100}
        run_client(command, "-load", common)
        for name, duration in [("A", warm_up_s)] * bool(warm_up_s) + [(name, seconds) for name in WORKLOADS]:
            shares = {"read": 0, "update": 0} | WORKLOADS[name]
            settings = {f"{kind}proportion": share for kind, share in shares.items()}
            settings |= {"maxexecutiontime": duration, "requestdistribution": "latest" if name == "D" else "zipfian"}
            # The time ends a run. But YCSB spreads E's keys over all the rows that so many operations might insert.
            settings["operationcount"] = duration * (MAX_SCAN_RATE if name == "E" else MAX_RATE)
            wait_until_idle(pids)
            before = cpu_seconds(pids)
            counts = run_client(command, "-t", common | settings)
            first, last = (max(second for second in counts if second <= at) for at in (duration // 2, duration - 1))
            cpu_us = (cpu_seconds(pids) - before) * 1e6 / max(counts.values())
            figures[name] = (counts[last] - counts[first]) / (last - first), cpu_us
    return figures


def ycsb(rows=100_000, seconds=20, warm_up=40):
    """YCSB's workloads A to F on 16 threads of HBase's Java client, against rowgate and then a real HBase."""
    jars = fetch_jars("ycsb", "0.17.0", [], sys.stderr)
    with tempfile.TemporaryDirectory() as classes:
        javac = ["javac", "-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-cp", jars, "-d", classes]
        subprocess.run([*javac, Path(__file__).with_name("YcsbBinding.java")], check=True)
        ours = measure(rowgate(), 0, f"{classes}:{jars}", rows, seconds, 0)
        theirs = measure(hbase(), ZOOKEEPER_OFFSET - 1, f"{classes}:{jars}", rows, seconds, warm_up)
    for name in sorted(WORKLOADS):
        (rate, cpu_us), (their_rate, their_cpu_us) = ours[name], theirs[name]
        print(f"{name}  HBase {their_rate:8,.0f}/s {their_cpu_us:6.0f} us CPU each", end="")
        print(f"   rowgate {rate:8,.0f}/s {cpu_us:6.0f} us   {ratio(rate, their_rate)} the rate")
