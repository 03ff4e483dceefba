import pytest

from harness.rpc_client import Connection


@pytest.fixture
def rpc(server):
    with Connection(server.port) as connection:
        yield connection


@pytest.fixture
def name(rpc, table):
    """That of the table's only region."""
    return rpc.regions(table)[0]
