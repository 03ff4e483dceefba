"""HBase's recorded answers for rows, through a gateway whose cluster is another rowgate."""

import pytest

from conformance.check import SUITES, failures, run_suite
from harness.server import Gateway
from harness.thrift_client import Client

ROW_SUITES = [
    pytest.param(suite, id=suite.stem, marks=[pytest.mark.unsanitized] if suite.stem.startswith("thrift1") else [])
    for suite in SUITES
    if suite.stem.endswith(("_rows", "_scans"))
]


@pytest.mark.parametrize("suite", ROW_SUITES)
def test_suite(tmp_path, start_server, suite):
    with Gateway(tmp_path / "gateway", start_server().address) as gateway:
        ports = {1: gateway.thrift1_port, 2: gateway.thrift2_port}
        if reports := failures(suite, run_suite(suite, lambda api: Client(api, ports[api]), 12)):
            pytest.fail("\n".join(reports), pytrace=False)
