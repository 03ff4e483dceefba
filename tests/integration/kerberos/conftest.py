"""A KDC, and servers that accept its tickets."""

import pytest

from harness.kdc import REALM, Kdc
from integration.access.logins import write_users

USERS = {
    "user ada": "admin=*",
    f"user bob@{REALM}": "read=open;hbase:meta",
    "user carol": "write=open\nread=hbase:meta",
    f"user hue/localhost@{REALM}": "read=hue\nact-for=carol;nobody",
    "user gateway": "admin=*\nact-for=carol",
}
TABLES = "create 'open', 'f'; create 'secret', 'f'; create 'hue', 'f'; put 'open', 'r', 'f:q', 'v'"


@pytest.fixture(scope="session")
def kdc(tmp_path_factory):
    with Kdc(tmp_path_factory.mktemp("kdc")) as kdc:
        yield kdc


@pytest.fixture(scope="session")
def server_keytab(kdc):
    return kdc.keytab("hbase/localhost", "HTTP/localhost")


@pytest.fixture(scope="session")
def tickets(kdc):
    """By name, the variables of somebody who has run kinit. eve is no user of the server's."""
    return {name.split("/")[0]: kdc.kinit(name) for name in ("ada", "bob", "eve", "hue/localhost")}


@pytest.fixture
def users(tmp_path):
    return write_users(tmp_path / "users", USERS)


@pytest.fixture
def kerberized(start_server, kdc, server_keytab, users, tmp_path):
    """kerberized(*flags, keytab=, env=) starts a server with USERS and TABLES."""
    (tmp_path / "init").write_text(TABLES)

    def start(*flags, keytab=server_keytab, env=None):
        flags = ("--auth", users, "--keytab", keytab, "--init", tmp_path / "init", *flags)
        return start_server(*flags, env=kdc.env | (env or {}))

    return start
