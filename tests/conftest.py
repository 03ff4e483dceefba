"""Fixtures for tests of the real binary: $ROWGATE, by default build/rowgate.

A test fails if a server that it used dies, exits uncleanly or prints a sanitizer's report.
"""

import contextlib
import itertools
import uuid

import pytest

from harness.server import Server

collect_ignore = ["packages"]  # they run only when they are named, as `./dev test-packages` does


@pytest.fixture
def start_server(tmp_path):
    """start_server(*flags, data=None, limits=None, env=None) gives a running Server that ends with the test."""
    numbers = itertools.count()
    with contextlib.ExitStack() as servers:

        def start(*flags, data=None, **options):
            return servers.enter_context(Server(data or tmp_path / f"data{next(numbers)}", *flags, **options))

        yield start


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("shared") / "data") as server:
        yield server


@pytest.fixture
def server(shared_server):
    """A server with default flags that many tests share: use table names of your own, and leave it running."""
    yield shared_server
    shared_server.check()


@pytest.fixture
def thrift1(server):
    with server.client(1) as client:
        yield client


@pytest.fixture
def thrift2(server):
    with server.client(2) as client:
        yield client


@pytest.fixture
def admin(server):
    with server.client("Admin") as client:
        yield client


@pytest.fixture
def table_name():
    return f"t{uuid.uuid4().hex[:12]}"


@pytest.fixture
def table(thrift1, table_name):
    """The name of a new table on the shared server, with families f and g of three versions."""
    thrift1.createTable(table_name, [{"name": "f", "maxVersions": 3}, {"name": "g", "maxVersions": 3}])
    return table_name
