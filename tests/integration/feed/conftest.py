import contextlib
import itertools

import pytest

from integration.feed.tools import Background, succeed


@pytest.fixture
def start_primary(start_server):
    """start_primary(*flags) gives a server with an empty table t, of the families f and g."""

    def start(*flags):
        server = start_server(*flags)
        server.client(1).createTable("t", [{"name": "f", "maxVersions": 3}, {"name": "g"}])
        return server

    return start


@pytest.fixture
def primary(start_primary):
    return start_primary()


@pytest.fixture
def archive(tmp_path):
    return tmp_path / "archive"


@pytest.fixture
def restored(start_server, tmp_path):
    """restored(archive, *flags) gives a server on the result of a restore that must succeed."""
    numbers = itertools.count()

    def restored(archive, *flags):
        dest = tmp_path / f"restored{next(numbers)}"
        succeed("restore", archive, dest, *flags)
        return start_server(data=dest)

    return restored


@pytest.fixture
def background(tmp_path):
    """background(*args) starts a command that ends with the test, at the latest."""
    with contextlib.ExitStack() as commands:
        yield lambda *args, **options: commands.enter_context(Background(tmp_path, *args, **options))
