"""`rowgate backup` by the change feed, and `rowgate restore`."""

import datetime
import re
import resource
import time

import pytest

from harness.server import run, wait_until
from integration.feed.tools import (
    back_up,
    complaint,
    contents,
    cutting,
    followers,
    outrun_followers,
    put,
    rows,
    shell,
    succeed,
)
from integration.transfer import tables
from integration.transfer.test_faithful import relayed


def now():
    """A time that no change shares."""
    time.sleep(0.002)
    moment = datetime.datetime.now(datetime.UTC)
    time.sleep(0.002)
    return moment


def files(archive):
    return {path.name: path.read_bytes() for path in archive.iterdir()}


def has_caught_up(server):
    return any(line.endswith(" 0 bytes behind") for line in followers(server).values())


def test_an_archive_gets_one_base_and_then_only_changes(primary, archive, restored):
    tables.make_random_table(primary.client(2), "random", 1)
    shell(primary, "snapshot 'random', 's'")
    back_up(primary, archive)
    before = files(archive)
    shell(primary, "create_namespace 'n'; clone_snapshot 's', 'n:c'; deleteall 'random', 'wide'; incr 't', 'r', 'f:n'")
    primary.kill()
    back_up(primary.start(), archive)
    after = files(archive)
    assert before.items() < after.items()
    assert sum(len(after[name]) for name in after.keys() - before.keys()) < 2000
    assert contents(restored(archive)) == contents(primary)
    assert "The archive is whole" in succeed("restore", archive, "--verify")


def test_a_restore_gives_any_time_however_it_is_written(primary, archive, restored):
    back_up(primary, archive)
    put(primary, "a")
    moment, expected = now(), contents(primary)
    put(primary, "b")
    back_up(primary, archive)
    india = datetime.timezone(datetime.timedelta(hours=5, minutes=30))
    for text in moment.astimezone(india).isoformat(), f"{moment:%F %T.%f}", f"{moment:%F %T.%f} UTC":
        assert contents(restored(archive, "--to", text)) == expected


def test_a_time_outside_the_archive_is_refused(primary, archive, tmp_path):
    end = back_up(primary, archive)
    restore = ["restore", archive, tmp_path / "dest", "--to"]
    assert "which is after 2020-01-31T07:30:00.000Z" in complaint(*restore, "2020-01-31 08:30 +01:00")
    assert f"the archive ends at {end}" in complaint(*restore, "2999-01-01")
    assert "is not a time" in complaint(*restore, "yesterday", status=2)
    assert not (tmp_path / "dest").exists()


def test_a_truncate_is_listed_and_undone(primary, archive, restored, tmp_path):
    back_up(primary, archive)
    put(primary, "a", "b")
    shell(primary, "create 'u', 'f'; snapshot 'u', 's'; truncate 't'; disable 'u'; drop 'u'")
    put(primary, "later")
    end = back_up(primary, archive)
    span, truncate, drop = succeed("restore", archive, "--list").splitlines()
    assert span.endswith(f" to {end}") and "drop-table u" in drop
    before = re.fullmatch(r"  \S+Z  truncate-table t  \(undo: --to (\S+)\)", truncate)[1]

    past = restored(archive, "--to", before, "--table", "t")
    assert contents(past).keys() == {"namespaces", "snapshots", "t"} and contents(past)["snapshots"] == []
    shell(past, "enable 't' if is_disabled 't'")
    succeed("copy", "--from", past.address, "--to", primary.address, "t")
    assert rows(primary) == {"a", "b", "later"}
    assert "u: there is no such table" in complaint("restore", archive, tmp_path / "dest", "--table", "u")


def test_a_clone_is_restored_without_the_table_that_it_came_from(primary, archive, restored):
    put(primary, "a")
    back_up(primary, archive)
    shell(primary, "create_namespace 'n'; snapshot 't', 's'; clone_snapshot 's', 'n:c'")
    back_up(primary, archive)
    found = contents(restored(archive, "--table", "n:c"))
    assert found["n:c"] == contents(primary)["n:c"] and "t" not in found


def test_a_backup_into_a_directory_is_one_moment_of_the_tables_named(primary, start_server, tmp_path):
    put(primary, *range(40), size=50_000)
    shell(primary, "create 'u', 'f'; put 'u', 'r', 'f:q', 'v'; snapshot 'u', 's'; create 'unwanted', 'f'")
    expected, calls = contents(primary), []

    def change_after_the_first_page(call):
        calls.append(b"getChanges" in call)
        if calls[-1] and sum(calls) == 3:
            shell(primary, "put 't', '9', 'f:q', 'new'; delete_snapshot 's'; disable 'u'; drop 'u'")
        return call

    with relayed(primary.address, change_after_the_first_page) as address:
        succeed("backup", "--server", address, tmp_path / "backup", "t", "u")
    assert "u" not in contents(primary) and followers(primary) == {}
    del expected["unwanted"]
    assert contents(start_server(data=tmp_path / "backup")) == expected
    assert "typo" in complaint("backup", "--server", primary.address, tmp_path / "other", "typo")
    assert not (tmp_path / "other").exists()


def test_a_continuous_backup_outlasts_kills_on_either_side(primary, archive, background, restored):
    command = ["backup", "--server", primary.address, "--archive", archive, "--follow"]
    backup = background(*command)
    wait_until(lambda: list(archive.glob("*.base")))
    assert "another backup" in complaint(*command)
    put(primary, "a")
    primary.kill()
    put(primary.start(), "b")
    wait_until(lambda: has_caught_up(primary))
    backup.kill()
    assert rows(restored(archive)) == {"a", "b"}

    (archive / "base.tmp").write_text("as a kill leaves it")
    put(primary, "c")
    backup = background(*command)
    wait_until(lambda: has_caught_up(primary))
    put(primary, "d")
    backup.stop()
    assert contents(restored(archive)) == contents(primary)
    assert len(list(archive.glob("*.base"))) == 1 and not list(archive.glob("*.tmp"))


def test_cut_connections_lose_nothing(primary, archive, restored):
    for first in (0, 100):
        put(primary, *range(first, first + 80), size=20_000)
        with cutting(primary, 1_500_000) as address:
            succeed("backup", "--server", address, "--archive", archive)
    assert contents(restored(archive)) == contents(primary)


def test_a_full_disk_is_named_and_loses_nothing(primary, archive, restored, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    full = {"preexec_fn": limit, "restore_signals": False}  # Python ignores SIGXFSZ, so a write fails as on a full disk
    for row in ("in the base", "in the changes"):
        put(primary, row, size=200_000)
        assert "File too large" in complaint("backup", "--server", primary.address, "--archive", archive, **full)
        assert not list(archive.glob("*.tmp"))
        back_up(primary, archive)
    assert "File too large" in complaint("restore", archive, tmp_path / "dest", **full)
    assert not list((tmp_path / "dest").iterdir())
    assert contents(restored(archive)) == contents(primary)


@pytest.mark.unsanitized
def test_an_archive_that_fell_off_gets_a_new_base_and_shows_the_gap(start_primary, archive, restored, tmp_path):
    primary = start_primary("--max-feed-size", "1M")
    back_up(primary, archive)
    in_the_gap = now().isoformat()
    outrun_followers(primary)
    result = run("backup", "--server", primary.address, "--archive", archive)
    assert result.returncode == 0 and "Taking a new base" in result.stderr
    assert succeed("restore", archive, "--list").count("From ") == 2
    assert "has a gap" in complaint("restore", archive, tmp_path / "dest", "--to", in_the_gap)
    assert contents(restored(archive)) == contents(primary)


def test_an_archive_takes_only_its_own_server(primary, archive, restored):
    back_up(primary, archive)
    before = files(archive)
    assert "restored or replaced" in complaint("backup", "--server", restored(archive).address, "--archive", archive)
    assert files(archive) == before


def test_nothing_is_overwritten(primary, archive, tmp_path):
    back_up(primary, archive)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/notes").write_text("kept")
    assert "is not empty" in complaint("restore", archive, tmp_path / "mine")
    assert "is not an archive" in complaint("backup", "--server", primary.address, "--archive", tmp_path / "mine")
    assert "It is a data directory" in complaint("restore", primary.data, tmp_path / "dest")
    assert files(tmp_path / "mine") == {"notes": b"kept"}


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["backup", "--follow", "d"], "--follow needs --archive"),
        (["backup", "--keep", "7d", "d"], "--keep needs --archive"),
        (["backup", "--archive", "a", "t"], "holds the whole server"),
        (["backup", "--archive", "a", "--keep", "7"], "such as 36h or 7d"),
        (["restore", "a"], "ARCHIVE and DEST"),
        (["restore", "a", "d", "--verify"], "restores nothing"),
    ],
)
def test_bad_flags_are_named(server, args, cause, tmp_path):
    at = ["--server", server.address] if args[0] == "backup" else []
    assert cause in complaint(*args, *at, status=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())
