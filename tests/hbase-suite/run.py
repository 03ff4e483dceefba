"""Runs HBase 2.6.1's published client tests, unmodified, against a rowgate server instead of their mini cluster.

Prints a verdict for each test: PASS, FAIL, SKIP (by HBase itself), or NEEDS-INTERNALS if the test reaches into a
server in its own JVM. Fails unless the tests that FAIL are exactly those of expected-failures.txt.
Stack traces go to build/hbase-suite/traces.log.
"""

import argparse
import collections
import subprocess
import sys
import tempfile
from pathlib import Path

from harness.server import ROOT, Server

HERE = Path(__file__).resolve().parent
BUILD = ROOT / "build/hbase-suite"
OPENED_PACKAGES = [
    *("java.io", "java.lang", "java.lang.reflect", "java.net", "java.nio", "java.util", "java.util.concurrent"),
    *("jdk.internal.misc", "jdk.internal.ref", "sun.nio.ch"),
]


def read_list(name):
    """Maps the first word of each line that is no comment to the rest of the line."""
    lines = (line.strip().partition(" ") for line in (HERE / name).read_text().splitlines())
    return {word: rest.strip() for word, _, rest in lines if word and not word.startswith("#")}


def run_tests(port, selection, timeout_s):
    """Prints each verdict as it comes, and returns them by test."""
    command = [
        *("java", "-ea", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", "classes:jars/*"),
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES),
        "-Dorg.apache.hbase.thirdparty.io.netty.tryReflectionSetAccessible=true",
        *(f"-Dsuite.port={port}", f"-Dsuite.timeout={timeout_s}", f"-Dsuite.skipped={HERE / 'skipped.txt'}"),
        *("suite.Runner", *selection),
    ]
    verdicts = {}
    with subprocess.Popen(command, cwd=BUILD, stdout=subprocess.PIPE, text=True, errors="replace") as java:
        for line in java.stdout:
            print(line, end="", flush=True)
            if "\t" in line:
                verdict, test = line.rstrip().split("\t")[:2]
                verdicts[test] = verdict
    if java.returncode != 0:
        sys.exit(f"The runner ended with status {java.returncode}; see {BUILD / 'traces.log'}")
    return verdicts


def surprises(verdicts, expected_failures, is_whole_suite):
    for test, verdict in verdicts.items():
        if verdict == "FAIL" and test not in expected_failures:
            yield f"{test} fails, and is not in expected-failures.txt"
    for test, difference in expected_failures.items():
        if not difference:
            yield f"{test} is in expected-failures.txt without the difference behind it"
        if verdicts.get(test) != "FAIL" and (test in verdicts or is_whole_suite):
            yield f"{test} is in expected-failures.txt, but its verdict is {verdicts.get(test, 'missing')}"


def main():
    parser = argparse.ArgumentParser(prog="./dev test-hbase", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="run the classes of quick.txt, not those of classes.txt")
    parser.add_argument("--timeout", type=int, default=60, metavar="SECONDS", help="for each test (60)")
    parser.add_argument("tests", nargs="*", metavar="CLASS[#METHOD]", help="such as rest.TestDeleteRow")
    options = parser.parse_args()
    selection = [*(read_list("quick.txt") if options.quick else []), *options.tests]
    with tempfile.TemporaryDirectory() as directory, Server(Path(directory) / "data") as server:
        verdicts = run_tests(server.port, selection or read_list("classes.txt"), options.timeout)
    print(", ".join(f"{count} {verdict}" for verdict, count in collections.Counter(verdicts.values()).most_common()))
    problems = list(surprises(verdicts, read_list("expected-failures.txt"), is_whole_suite=not selection))
    if problems or not verdicts:
        sys.exit("\n".join(problems) or "No test ran")


if __name__ == "__main__":
    main()
