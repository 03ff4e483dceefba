"""Here `server`, and the clients made from it, are a gateway in front of one HBase that all tests share."""

import contextlib
import itertools

import pytest

from cluster.reference import HBase
from harness.server import Gateway

# These only shorten waits.
SETTINGS = {
    "hbase.procedure.remote.dispatcher.delay.msec": 5,
    "hbase.regionserver.msginterval": 500,
    "hbase.hfile.compaction.discharger.interval": 500,  # until it has run, the halves of a split cannot change again
    "hbase.master.procedure.threads": 32,
}
LIMITS = {"hbase.quota.enabled": "true"}  # lets a test make a procedure fail
TIMEOUTS = {"zookeeper.session.timeout.localHBaseCluster": 40_000}  # or a stall of 10 s on a busy machine stops HBase
QUICK_START = "-XX:TieredStopAtLevel=1 -Xmx1g"


@pytest.fixture(scope="session")
def hbase(tmp_path_factory):
    with HBase(tmp_path_factory.mktemp("hbase"), SETTINGS | LIMITS | TIMEOUTS, QUICK_START) as hbase:
        yield hbase


@pytest.fixture(scope="session")
def shared_server(hbase, tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("shared") / "gateway", hbase.master) as gateway:
        yield gateway


@pytest.fixture
def start_gateway(hbase, tmp_path):
    """start_gateway(cluster, *flags) gives a running Gateway, with nothing in its cache, that ends with the test."""
    numbers = itertools.count()
    with contextlib.ExitStack() as gateways:

        def start(cluster=hbase.master, *flags):
            return gateways.enter_context(Gateway(tmp_path / f"gateway{next(numbers)}", cluster, *flags))

        yield start
