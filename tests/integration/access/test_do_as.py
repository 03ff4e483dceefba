"""doAs without Kerberos. tests/integration/kerberos/ has the rest."""

import pytest

from harness.server import run
from harness.thrift_client import RemoteError
from integration.access.logins import HttpClient, reload, write_users

TABLES = "create 'a', 'f'; create 'b', 'f'"


@pytest.mark.parametrize("back_end", ["folder", "cluster"])
def test_a_range_acts_for_a_user_until_that_is_revoked(guarded, users):
    groups = {"range 127.0.0.0/8": "act-for=*", "range 127.0.0.1": "read=a", "user ada": "admin=b"}
    server = guarded(groups, init=TABLES)
    client = server.client(1, "http")
    client.transport.setCustomHeaders({"doAs": "ada"})
    assert client.getTableNames() == [b"b"]
    with pytest.raises(RemoteError, match="the user ada lacks the right 'read' on 'a'"):
        client.getRow("a", "r")
    client.disableTable("b")
    assert "user ada at 127.0.0.1" in server.log
    with HttpClient(server) as http:
        assert [http("GET", path, Accept="text/plain").text for path in ("/?doAs=ada", "/")] == ["b\n", "a\n"]
    del groups["range 127.0.0.0/8"]
    write_users(users, groups)
    reload(server)
    assert client.getTableNames() == [b"a"]


@pytest.mark.parametrize("has_users", [True, False])
def test_anyone_elses_is_ignored_with_one_warning(guarded, prepared, has_users):
    server = guarded({"user ada": "read=*", "user bob": "read=b"}, init=TABLES) if has_users else prepared(init=TABLES)
    with HttpClient(server, "ada") as http:
        assert [http("GET", "/", Accept="text/plain", doAs="bob").text for _ in range(3)] == ["a\nb\n"] * 3
    assert server.log.count("Ignoring doAs=bob from 127.0.0.1") == 1


def test_the_user_command_keeps_the_right(users):
    def add(*flags):
        assert run("user", "add", "hue", "--no-password", "--auth", users, *flags).returncode == 0
        return run("user", "list", "--auth", users).stdout.split("\t")[2:]

    assert add("--act-for", "ada, bob", "--act-for", "carol") == add() == ["act-for=ada;bob;carol\n"]
    assert add("--read", "t") == ["read=t\n"]
