"""The answers recorded from HBase's own gateways, with rowgate in their place."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from conformance.check import SUITES, first_difference, load_recording, run_suite
from harness.thrift_client import Client
from integration.rest import check as rest

JOBS = 12
SHORT_SUITES = {"thrift2_scans"}

# (suite, case): why it cannot pass through a cluster. Name any such case in docs/compatibility.md too.
CANNOT_PASS = {}


def check(suite, differences):
    failed = {case: text for case, text in differences.items() if text}
    excused = {case for name, case in CANNOT_PASS if name == suite}
    reports = [f"FAILED {suite} {case}\n{text}" for case, text in failed.items() if case not in excused]
    reports += [f"{suite} {case} passes: take it off the list" for case in excused - failed.keys()]
    if reports:
        pytest.fail("\n".join(reports), pytrace=False)


@pytest.mark.parametrize(
    "suite",
    [pytest.param(suite, id=suite.stem, marks=[pytest.mark.short] * (suite.stem in SHORT_SUITES)) for suite in SUITES],
)
def test_thrift(server, suite):
    ports = {1: server.thrift1_port, 2: server.thrift2_port}
    transcripts = run_suite(suite, lambda api: Client(api, ports[api]), JOBS)
    recording = load_recording(suite)
    assert transcripts.keys() == recording.keys()
    check(suite.stem, {case: first_difference(recording[case], lines) for case, lines in transcripts.items()})


def test_rest(server):
    with ThreadPoolExecutor(JOBS) as pool:
        differences = pool.map(lambda case: rest.first_difference(case, server.port), rest.CASES)
        check("rest", dict(zip(rest.CASES, differences, strict=True)))
