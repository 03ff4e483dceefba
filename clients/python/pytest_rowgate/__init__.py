"""A pytest plugin: the fixture `rowgate` gives each test run a server, and `clean_rowgate` each test clean tables.

def test_users(rowgate):
    connection = happybase.Connection(rowgate.host, rowgate.port)
"""

import os
from collections.abc import Iterator

import pytest

from pytest_rowgate._baseline import Baseline
from pytest_rowgate._server import Server, ServerError, serve

__all__ = ["Server", "ServerError", "serve"]

_BASELINE = pytest.StashKey[Baseline]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("rowgate_binary", "The rowgate program, unless $ROWGATE names it (default: the wheel's, or on PATH)")
    parser.addini("rowgate_init", "A script of HBase shell commands that rowgate runs before the tests")
    parser.addini("rowgate_flags", "More flags for `rowgate serve`", type="args")


@pytest.fixture(scope="session")
def rowgate(pytestconfig: pytest.Config, request: pytest.FixtureRequest) -> Iterator[Server]:
    """A running rowgate with `host`, `port`, `address`, `url` and `log`. Each pytest-xdist worker has its own."""
    directory = pytestconfig.inipath.parent if pytestconfig.inipath else pytestconfig.rootpath
    binary = None if os.environ.get("ROWGATE") else pytestconfig.getini("rowgate_binary") or None
    if binary and os.sep in binary:
        binary = directory / binary
    flags = list(pytestconfig.getini("rowgate_flags"))
    if script := pytestconfig.getini("rowgate_init"):
        flags += ["--init", script]
    try:
        with serve(*flags, binary=binary, cwd=directory) as server:
            # Tests can see the baseline's snapshots, so a run that does not need them gets none.
            if any("clean_rowgate" in getattr(item, "fixturenames", ()) for item in request.session.items):
                pytestconfig.stash[_BASELINE] = Baseline(server)
            yield server
    except ServerError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture
def clean_rowgate(pytestconfig: pytest.Config, rowgate: Server) -> Server:
    """The same server, with just the tables and rows that `rowgate_init` made, whatever earlier tests have done."""
    if _BASELINE not in pytestconfig.stash:
        pytest.fail("Ask for clean_rowgate as an argument or in usefixtures, not by getfixturevalue()", pytrace=False)
    pytestconfig.stash[_BASELINE].restore()
    return rowgate
