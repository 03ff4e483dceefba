"""A gateway whose cluster is a `rowgate serve` behind a relay. `server`, `thrift1` and `table` go round the relay."""

import pytest

from cluster.faults.relay import Relay
from harness.server import Gateway, Server, free_port


@pytest.fixture(scope="module")
def relay_port():
    return free_port()


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, relay_port):
    with Server(tmp_path_factory.mktemp("cluster") / "data", "--advertise", f"127.0.0.1:{relay_port}") as server:
        yield server


@pytest.fixture
def relay(server, relay_port):
    with Relay(server.port, relay_port) as relay:
        yield relay


@pytest.fixture
def other_relay(server):
    """A second region server. `relay.moved` gives it tables."""
    with Relay(server.port) as relay:
        yield relay


@pytest.fixture
def gateway(tmp_path, relay):
    with Gateway(tmp_path / "gateway", relay.address) as gateway:
        yield gateway
