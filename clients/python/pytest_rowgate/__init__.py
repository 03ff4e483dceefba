"""A pytest plugin whose fixture `rowgate` gives each test run its own server.

def test_users(rowgate):
    connection = happybase.Connection(rowgate.host, rowgate.port)
"""

import os
from collections.abc import Iterator

import pytest

from pytest_rowgate._server import Server, ServerError, serve

__all__ = ["Server", "ServerError", "serve"]


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("rowgate_binary", "The rowgate program, unless $ROWGATE names it (default: the one on PATH)")
    parser.addini("rowgate_init", "A script of HBase shell commands that rowgate runs before the tests")
    parser.addini("rowgate_flags", "More flags for `rowgate serve`", type="args")


@pytest.fixture(scope="session")
def rowgate(pytestconfig: pytest.Config) -> Iterator[Server]:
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
            yield server
    except ServerError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
