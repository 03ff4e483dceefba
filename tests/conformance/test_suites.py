"""Every answer recorded from HBase, in each form that a client may choose."""

import pytest

from conformance.check import SUITES, failures, load_recording, run_suite
from harness.thrift_client import Client

JOBS = 12  # cases spend most of their time asleep
SOCKET_FORMS = [("buffered", "compact"), ("framed", "binary")]
COMMON_FORMS = [("buffered", "binary"), ("framed", "compact"), ("http", "binary")]


def forms_of(suite):
    """Under the sanitizers each suite runs in one form for each protocol."""
    for transport, protocol in COMMON_FORMS + (SOCKET_FORMS if suite.stem.startswith("thrift1") else []):
        marks = [] if (transport, protocol) == ("framed", "compact") else [pytest.mark.unsanitized]
        yield pytest.param(suite, transport, protocol, id=f"{suite.stem}-{transport}-{protocol}", marks=marks)


def check(suite, connect):
    transcripts = run_suite(suite, connect, JOBS)
    assert transcripts.keys() == load_recording(suite).keys()
    if reports := failures(suite, transcripts):
        pytest.fail("\n".join(reports), pytrace=False)


@pytest.mark.parametrize(("suite", "transport", "protocol"), [form for suite in SUITES for form in forms_of(suite)])
def test_ports_fixed_to_one_api(start_server, suite, transport, protocol):
    server = start_server()
    ports = {1: server.thrift1_port, 2: server.thrift2_port}
    check(suite, lambda api: Client(api, ports[api], transport, protocol))


class DetectedClient(Client):
    def call(self, method, *args, **named):
        # Both services have this call, with no arguments: the port answers for the API that was used last.
        if method == "getThriftServerType" and "listNamespaces" in self.wire["methods"]:
            super().call("listNamespaces")
        return super().call(method, *args, **named)


@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.stem)
def test_port_that_detects_the_api(start_server, suite):
    server = start_server()
    check(suite, lambda api: DetectedClient(api, server.port))


@pytest.mark.unsanitized
@pytest.mark.parametrize("suite", [s for s in SUITES if s.stem.startswith("filters")], ids=lambda suite: suite.stem)
def test_strict_changes_no_recorded_answer(start_server, suite):
    server = start_server("--strict")
    check(suite, lambda api: DetectedClient(api, server.port))
