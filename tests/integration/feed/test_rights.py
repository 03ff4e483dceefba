"""The feed's readers with TLS and logins, and what each user may see."""

import json

import pytest

from harness.server import Server, wait_until
from integration.feed.tools import complaint, rows, succeed
from integration.tls import certificates

PASSWORD = "correct horse"
RIGHTS = {"ada": ["--admin", "*"], "reader": ["--read", "*"], "bob": ["--read", "t"]}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("guarded")


@pytest.fixture(scope="module")
def ca(home):
    return certificates.make(home, "Our CA", is_ca=True)


@pytest.fixture(scope="module")
def login(home, ca):
    """login(user) gives the flags of a client, and login(user, "follow-") those of a standby."""
    (home / "password").write_text(PASSWORD)
    for user, rights in RIGHTS.items():
        succeed("user", "add", user, "--auth", home / "users", *rights, input=PASSWORD)
    with Server(home / "data", *ca.issue("server").flags(), "--require-tls", "--auth", home / "users") as server:

        def login(user, prefix=""):
            flags = {"tls-ca": ca.cert, "user": user, "password-file": home / "password"}
            address = ["--follow" if prefix else "--server", server.address]
            return address + [f"--{prefix}{name}={value}" for name, value in flags.items()]

        script = "%w[t secret].each { |t| create t, 'f'; put t, 'r', 'f:q', 'v'; snapshot t, t }"
        succeed("shell", *login("ada"), "-c", script)
        yield login


def test_a_user_sees_only_the_changes_of_tables_that_they_may_read(login):
    def seen_by(user):
        return {json.loads(line).get("table") for line in succeed("changes", *login(user)).splitlines()} - {None}

    assert (seen_by("bob"), seen_by("reader")) == ({"t"}, {"t", "secret"})
    assert "Insufficient permissions" in complaint("changes", *login("bob"), "secret")


def test_a_follower_is_its_owners_and_an_admins(login):
    succeed("changes", *login("reader"), "--name", "k")
    for flag in "--name", "--forget":
        assert "another user's" in complaint("changes", *login("bob"), flag, "k")
    assert "'read' on '*'" in complaint("changes", *login("bob"), "--list")
    assert "k  " in succeed("changes", *login("reader"), "--list")
    succeed("changes", *login("ada"), "--forget", "k")


def test_an_archive_needs_the_right_to_read_everything(login, archive, restored):
    assert "'read' on '*'" in complaint("backup", *login("bob"), "--archive", archive)
    assert not archive.exists()
    succeed("backup", *login("reader"), "--archive", archive)
    assert rows(restored(archive)) == {"r"}


def test_a_standby_needs_the_same(login, start_server, tmp_path):
    serve = ["serve", "--data", tmp_path / "refused", "--port", 0]
    assert "'read' on '*'" in complaint(*serve, *login("bob", "follow-"), timeout=30)
    by_variable = login("reader", "follow-")[:-1]
    assert "password" in complaint(*serve, *by_variable, env={"ROWGATE_FOLLOW_PASSWORD": "wrong"}, timeout=30)
    assert "TLS" in complaint(*serve, *by_variable[:2], timeout=30)
    standby = start_server(*by_variable, env={"ROWGATE_FOLLOW_PASSWORD": PASSWORD})
    succeed("shell", *login("ada"), "-c", "put 't', 'r', 'f:q', 'followed'")
    wait_until(lambda: standby.client(1).get("t", "r", "f:q", {})[0]["value"] == b"followed")
