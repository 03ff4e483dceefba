"""`rowgate serve --follow`: seeding, following, failing over and back."""

import itertools
import shutil
import threading
import urllib.error
import urllib.request

import pytest

from faults.test_full_disk import FileSizeLimit
from harness.server import TIMEOUT_S, paused, wait_until
from harness.threads import in_parallel
from integration.feed.tools import back_up, complaint, contents, cutting, followers, outrun_followers, put, rows, shell
from integration.transfer import tables
from integration.transfer.test_faithful import relayed, without_feed


@pytest.fixture
def standby(primary, start_server):
    put(primary, "seeded")
    return start_server("--follow", primary.address)


def wait_for(row, standby):
    wait_until(lambda: row in rows(standby))


def restart(server, *flags):
    server.flags = flags
    return server.restart()


def refusal(data, address):
    return complaint("serve", "--data", data, "--port", 0, "--follow", address, timeout=30)


def is_healthy(server):
    try:
        with urllib.request.urlopen(f"{server.url}/-/healthy"):
            return True
    except urllib.error.HTTPError:
        return False


def test_a_standby_seeds_itself_follows_and_serves_reads(primary, start_server):
    tables.make_random_table(primary.client(2), "random", 2)
    shell(primary, "snapshot 'random', 's'; create 'off', 'f'; disable 'off'")
    standby = start_server("--follow", primary.address)
    assert contents(standby) == contents(primary)
    shell(
        primary,
        """create_namespace 'n'; clone_snapshot 's', 'n:c'; deleteall 'n:c', 'wide'; truncate 'random'; drop 'off'
        incr 't', 'r', 'f:n'; alter 't', 'h'; put 't', 'last', 'h:q', 'v'""",
    )
    wait_for("last", standby)
    assert contents(standby) == contents(primary) and is_healthy(standby)


def test_a_standby_refuses_every_change(primary, standby):
    for script in (
        "put 't', 'r', 'f:q', 'v'",
        "deleteall 't', 'seeded'",
        "incr 't', 'r', 'f:n'",
        "create 'u', 'f'",
        "alter 't', 'h'",
        "disable 't'",
        "snapshot 't', 's'",
        "create_namespace 'n'",
    ):
        assert "is a standby" in complaint("shell", "--server", standby.address, "-c", script), script
    assert contents(standby) == contents(primary)


def test_a_standby_outlasts_kills_on_either_side(primary, standby):
    put(primary, *range(20))
    standby.kill()
    put(primary, "while it was down")
    primary.kill()
    assert "seeded" in rows(standby.start())
    put(primary.start(), "last")
    wait_for("last", standby)
    assert contents(standby) == contents(primary) and standby.log.count("Seeding this standby") == 1


def test_a_standby_outlasts_cut_connections(primary, start_server):
    put(primary, *range(80), size=20_000)
    with cutting(primary, 1_500_000) as address:
        standby = start_server("--follow", address)
        put(primary, *range(40, 100), "last", size=20_000)
        wait_until(lambda: standby.client(1).get("t", "last", "f:q", {}))
        standby.stop()
    assert contents(restart(standby)) == contents(primary)


def test_a_standby_goes_on_after_its_disk_was_full(primary, standby):
    disk = FileSizeLimit()
    disk.fill(standby)
    put(primary, "large", size=50_000)
    wait_until(lambda: "Cannot follow" in standby.log)
    assert disk.cause in standby.log and rows(standby) == {"seeded"}
    disk.clear(standby)
    wait_for("large", standby)
    assert contents(standby) == contents(primary)


def test_half_a_seed_is_never_served(primary, background, start_server, tmp_path):
    put(primary, *range(40), size=50_000)
    data, calls, midway, killed = tmp_path / "standby", [], threading.Event(), threading.Event()

    def stall(call):
        calls.append(b"getChanges" in call)
        if sum(calls) == 3:
            midway.set()
            killed.wait()
        return call

    with relayed(primary.address, stall) as address:
        seeding = background("serve", "--data", data, "--port", 0, "--follow", address)
        assert midway.wait(60)
        seeding.kill()
        killed.set()
    assert "--follow" in complaint("serve", "--data", data, "--port", 0, timeout=30)
    assert contents(start_server("--follow", primary.address, data=data)) == contents(primary)
    assert len(followers(primary)) == 1


@pytest.mark.concurrent
def test_a_promoted_standby_has_a_prefix_of_the_history_and_a_later_write_wins(primary, standby):
    done = threading.Event()

    def write():
        for row in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            put(primary, row)

    def kill():
        try:
            wait_for("20", standby)
            standby.kill()
        finally:
            done.set()

    in_parallel(write, kill)
    client = restart(standby).client(2)
    found = tables.rows(client, "t")
    assert found.keys() == {"seeded", *map(str, range(len(found) - 1))}
    assert all(columns["f:q"] == columns["g:q"] for columns in found.values())
    tables.put(client, "t", "0", "f:q", "later")
    assert tables.rows(client, "t")["0"]["f:q"] == "later"


def test_after_a_failover_neither_follows_the_other_until_it_is_seeded_again(primary, standby, start_server):
    second = start_server("--follow", primary.address)
    second.stop()
    put(restart(standby), "only on the new")
    put(primary, "only on the old")
    standby.stop()
    assert "diverged" in refusal(standby.data, primary.address)
    primary.stop()
    standby.start()
    assert "diverged" in refusal(primary.data, standby.address)
    assert "replaced" in refusal(second.data, standby.address)
    assert rows(primary.start()) == {"seeded", "only on the old"}

    primary.stop()
    shutil.rmtree(primary.data)
    restart(primary, "--follow", standby.address)
    put(restart(primary), "failed back")
    assert rows(primary) == {"seeded", "only on the new", "failed back"}


def test_a_standby_keeps_its_data_if_the_primary_comes_back_empty(primary, standby):
    primary.stop()
    shutil.rmtree(primary.data)
    primary.start()
    wait_until(lambda: "restored or replaced" in standby.log)
    assert rows(standby) == {"seeded"} and not is_healthy(standby)


@pytest.mark.unsanitized
def test_a_standby_that_fell_off_says_what_to_do(start_primary, start_server):
    primary = start_primary("--max-feed-size", "1M")
    standby = start_server("--follow", primary.address)
    standby.stop()
    outrun_followers(primary)
    assert "must be seeded again" in refusal(standby.data, primary.address)


def test_a_standby_can_be_archived_also_across_its_promotion(primary, standby, archive, restored):
    back_up(standby, archive)
    put(primary, "followed")
    wait_for("followed", standby)
    put(restart(standby), "its own")
    back_up(standby, archive)
    assert rows(restored(archive)) == {"seeded", "followed", "its own"}


def test_a_temporary_standby_leaves_no_follower(primary, background):
    standby = background("serve", "--temporary", "--port", 0, "--follow", primary.address)
    wait_until(lambda: "Ready" in standby.stderr)
    assert len(followers(primary)) == 1
    standby.stop()
    assert followers(primary) == {}


@pytest.mark.unsanitized
def test_a_silent_server_does_not_keep_its_followers_from_stopping(primary, standby, archive, background):
    at = ["--server", primary.address, "--follow"]
    backup, reader = background("backup", *at, "--archive", archive), background("changes", *at, "--name", "k")
    wait_until(lambda: list(archive.glob("*.base")) and "seeded" in reader.stdout)
    with paused(primary.process):
        reader.process.terminate()
        standby.stop()
        backup.stop()
        assert reader.process.wait(TIMEOUT_S) == 1 and "may come again" in reader.stderr


def test_a_server_without_a_feed_is_named_as_such(primary, archive, tmp_path):
    with relayed(primary.address, without_feed) as address:
        assert "change feed" in refusal(tmp_path / "standby", address)
        for args in ["changes"], ["backup", "--archive", archive], ["backup", tmp_path / "backup", "t"]:
            assert "change feed" in complaint(*args, "--server", address)
