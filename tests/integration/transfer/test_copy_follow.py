"""`rowgate copy --follow` from one rowgate to another."""

import os
import random

import pytest

from harness.server import Gateway, paused, run
from integration.access.logins import PASSWORD, write_users
from integration.transfer import tables
from integration.transfer.followed import DELETE_COLUMNS, FAMILIES, FollowedCopy, change_randomly

ROUNDS = int(os.environ.get("ROWGATE_FOLLOW_ROUNDS", "6"))


@pytest.fixture
def source(start_server):
    server = start_server()
    server.client(2).createTable({"tableName": tables.table_name("t"), "columns": FAMILIES}, ["r15"])
    return server


@pytest.fixture
def destination(start_server):
    return start_server()


@pytest.fixture
def follow(source, destination, tmp_path):
    sides = ["--from", source.address, "--to", destination.address]
    return lambda *words: FollowedCopy(tmp_path / "copy.log", source, sides, *words)


def shell(server, script):
    result = run("shell", "--server", server.address, "-c", script)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def refusal(copy):
    result = run("copy", "--follow", *copy.sides, *copy.words)
    assert result.returncode == 1
    return result.stderr


def followers(server):
    return [line.split()[0] for line in run("changes", "--server", server.address, "--list").stdout.splitlines()]


def contents(server):
    client, found = server.client(2), {}
    for name in client.getTableNamesByPattern(".*", False):
        table = f"{name['ns'].decode()}:{name['qualifier'].decode()}".removeprefix("default:")
        attributes, *rest = tables.layout(client, table)
        attributes.pop(b"rowgate.copy", None)
        found[table] = attributes, rest, client.isTableEnabled(name) and tables.cells(client, table)
    return found, client.listNamespaceDescriptors()


def test_copy_goes_on_after_kills_of_each_process(source, destination, follow):
    rng = random.Random(1)
    change_randomly(source.client(2), "t", rng, 200, range(1, 6))
    with follow() as copy:
        for turn in range(ROUNDS):
            change_randomly(source.client(2), "t", rng, 300, range(1, 6))
            if victim := [None, source, destination][turn % 3]:
                victim.kill()
                victim.start()
            else:
                copy.kill_and_start()
            shell(source, "major_compact 't'")
            change_randomly(source.client(2), "t", rng, 100, range(1, 6))
            if turn % 2:
                copy.wait_until_applied()
                copy.verify()
        assert tables.cells(destination.client(2), "t") == tables.cells(source.client(2), "t") != []


def test_schema_changes_are_followed(source, destination, follow):
    steps = [
        "create_namespace 'n', {'k' => 'v'}; create 'n:u', 'f', SPLITS => ['m']; put 'n:u', 'a', 'f:q', '1'",
        "alter 'n:u', 'g'; put 'n:u', 'z', 'g:q', '2'; snapshot 'n:u', 's'; alter_namespace 'n', "
        "{METHOD => 'set', 'k' => 'w'}",
        "alter 'n:u', 'delete' => 'g'; alter 'n:u', 'g'; put 'n:u', 'y', 'g:q', '3'",
        "alter 'n:u', NAME => 'f', VERSIONS => 2; put 'n:u', 'a', 'f:q', '4'; alter 'n:u', READONLY => true",
        "clone_snapshot 's', 'clone'; put 't', 'r', 'one:q', '5'; disable 't'",
        "truncate 'clone'; put 'clone', 'b', 'f:q', '6'; disable 'n:u'; restore_snapshot 's'; enable 'n:u'",
        "disable 'n:u'; drop 'n:u'; drop_namespace 'n'",
    ]
    with follow() as copy:
        for step in steps:
            shell(source, step)
            copy.wait_until_applied()
            assert contents(destination) == contents(source), step


@pytest.mark.parametrize("keeps_deleted", [False, True])
def test_put_below_a_marker_that_only_the_source_has_dropped(source, destination, follow, keeps_deleted):
    client = source.client(2)
    shell(source, f"alter 't', NAME => 'three', KEEP_DELETED_CELLS => {str(keeps_deleted).lower()}")
    with follow() as copy:
        tables.put(client, "t", "r", "three:q", "old", 5)
        copy.wait_until_applied()
        column = {"family": "three", "qualifier": "q", "timestamp": 9}
        client.deleteSingle("t", {"row": "r", "columns": [column], "deleteType": DELETE_COLUMNS})
        copy.wait_until_applied()
        past = destination.client(2).get("t", {"row": "r", "timeRange": {"minStamp": 0, "maxStamp": 6}})
        assert [cell["value"] for cell in past["columnValues"]] == [b"old"] * keeps_deleted
        shell(source, "alter 't', NAME => 'three', KEEP_DELETED_CELLS => false; major_compact 't'")
        tables.put(client, "t", "r", "three:q", "new", 5)
        copy.wait_until_applied()
        assert tables.rows(destination.client(2), "t") == {"r": {"three:q": "new"}}
        assert ("copying it again" in copy.log) == keeps_deleted


def test_large_rows_arrive_whole(source, follow):
    with follow() as copy:
        copy.wait_until_applied()
        tables.make_random_table(source.client(2), "random", 3)
        for row in range(8):
            tables.put(source.client(2), "t", f"r{row}", "one:q", bytes([row]) * 1_500_000)
        copy.wait_until_applied()
        copy.verify()


def test_operator_is_told_when_to_switch_and_can_resume(source, destination, follow):
    shell(source, "create 'other', 'f'; put 't', 'a', 'one:q', '1'")
    with follow("--name", "move", "default:t") as copy:
        copy.wait_for("t: copied 1 row.*\nCaught up.*\nUp to date")
        tables.put(source.client(2), "t", "a", "one:q", "last")
        copy.stop()
        assert tables.rows(destination.client(2), "t") == {"a": {"one:q": "last"}}
        assert "Stopped, up to date" in copy.log
        assert "rowgate changes --forget move" in copy.log
    shell(source, "put 't', 'b', 'one:q', '2'; put 'other', 'b', 'f:q', '2'")
    with follow("--name", "move", "t") as copy:
        copy.wait_until_applied()
        assert copy.log.count("t: copied") == 1
    assert list(contents(destination)[0]) == ["t"]
    assert list(tables.rows(destination.client(2), "t")) == ["a", "b"]

    assert "not from this copy" in refusal(follow("--name", "move"))
    run("changes", "--server", source.address, "--forget", "move")
    assert "has forgotten the follower move" in refusal(follow("--name", "move", "t"))
    assert followers(source) == []


def test_last_changes_arrive_after_a_restart_as_read_only(source, destination, follow):
    with follow() as copy:
        copy.wait_until_applied()
        with paused(copy.process):
            shell(source, "put 't', 'last', 'one:q', '1'")
            source.flags += ("--read-only",)
            source.restart()
            printed = len(copy.log)
        copy.wait_for("Up to date", printed)
    assert list(tables.rows(destination.client(2), "t")) == ["last"]


def test_user_who_may_read_one_table_follows_it(source, destination, follow, tmp_path):
    source.flags += ("--auth", write_users(tmp_path / "users", {"user ada": "read=t"}))
    shell(source, "put 't', 'r', 'one:q', '1'")
    source.restart()
    (tmp_path / "password").write_text(PASSWORD)
    login = ["--from-user", "ada", "--from-password-file", tmp_path / "password"]
    assert "lacks the right 'read' on '*'" in refusal(follow(*login))
    with follow(*login, "t") as copy:
        copy.wait_for("Up to date")
    assert list(tables.rows(destination.client(2), "t")) == ["r"]


def test_table_that_the_copy_did_not_make_is_left_alone(source, destination, follow):
    shell(destination, "create 't', 'f'; create 'later', 'f'; put 'later', 'r', 'f:q', 'theirs'")
    assert "t: the destination has this table, and not from this copy" in refusal(follow())
    assert followers(source) == []
    shell(destination, "disable 't'; drop 't'")
    with follow() as copy:
        copy.wait_until_applied()
        shell(source, "create 'later', 'f'")
        assert copy.process.wait(60) == 1
        assert "later: the destination has this table" in copy.log
    assert tables.rows(destination.client(2), "later") == {"r": {"f:q": "theirs"}}


def test_source_without_a_feed_is_refused(source, destination, tmp_path):
    with Gateway(tmp_path / "gateway", source.address) as gateway:
        result = run("copy", "--follow", "--from", gateway.address, "--to", destination.address)
    assert result.returncode == 1
    assert "has no change feed" in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--follow", "--from-cluster"], "has no change feed"),
        (["--follow", "--verify", "--from"], "--follow does not compare"),
        (["--name", "n", "--from"], "--name needs --follow"),
        (["--follow", "--name", "a b", "--from"], "A follower's name"),
    ],
)
def test_flags_that_do_not_go_together(server, flags, message):
    result = run("copy", *flags, server.address, "--to", server.address)
    assert result.returncode == 2
    assert message in result.stderr
