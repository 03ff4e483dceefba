import contextlib

import pytest

from harness.server import Gateway
from integration.access.logins import write_users


@pytest.fixture
def users(tmp_path):
    return tmp_path / "users"


@pytest.fixture
def back_end():
    """A test that is parametrized with "cluster" meets a gateway instead, whose cluster is another rowgate."""
    return "folder"


@pytest.fixture
def prepared(start_server, back_end, tmp_path):
    """prepared(*flags, init="") starts a server once the shell commands have run."""
    with contextlib.ExitStack() as gateways:

        def start(*flags, init=""):
            (tmp_path / "init").write_text(init)
            if back_end == "folder":
                return start_server("--init", tmp_path / "init", *flags)
            cluster = start_server("--init", tmp_path / "init")
            return gateways.enter_context(Gateway(tmp_path / "gateway", cluster.address, *flags))

        yield start


@pytest.fixture
def guarded(prepared, users):
    """The same with the users in `groups`."""
    return lambda groups, *flags, init="": prepared("--auth", write_users(users, groups), *flags, init=init)
