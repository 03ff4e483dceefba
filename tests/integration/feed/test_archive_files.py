"""An archive's files: when they are lost, damaged, pruned and shipped."""

import re
import shlex
import subprocess
import time

import pytest

from harness.server import ROOT, wait_until
from integration.feed.tools import back_up, complaint, contents, put, rows, succeed


def flip(path, offset):
    content = bytearray(path.read_bytes())
    content[offset] ^= 1
    path.write_bytes(content)


DAMAGE = {
    "missing": lambda path: path.unlink(),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "header": lambda path: flip(path, 40),
    "body": lambda path: flip(path, -30),
    "another file": lambda path: path.write_bytes(path.with_name("0000000002.changes").read_bytes()),
}


@pytest.fixture
def files(primary, archive):
    """The archive's four files, with the rows a, b, c and d."""
    for row in "abcd":
        put(primary, row, size=100)
        back_up(primary, archive)
    base, *others = sorted([*archive.glob("*.base"), *archive.glob("*.changes")])
    assert len(others) == 3
    return [base, *others]


def test_a_missing_or_damaged_file_is_named_and_never_passed_over(files, archive, tmp_path):
    for path in files[0], files[2], files[3]:
        whole = path.read_bytes()
        for kind, damage in DAMAGE.items():
            damage(path)
            assert path.stem in complaint("restore", archive, "--verify"), kind
            assert path.stem in complaint("restore", archive, tmp_path / "dest"), kind
            assert not list(tmp_path.glob("dest/*"))
            path.write_bytes(whole)
    assert "whole: 4 files" in succeed("restore", archive, "--verify")


def test_the_times_before_damage_restore_and_the_next_backup_takes_a_base(primary, files, archive, restored, tmp_path):
    DAMAGE["body"](files[2])
    assert "move it away" in complaint("restore", archive, tmp_path / "dest")
    files[2].unlink()
    last = re.search(r"as far as --to (\S+)", complaint("restore", archive, tmp_path / "dest"))[1]
    assert rows(restored(archive, "--to", last)) == {"a", "b"}
    back_up(primary, archive)
    assert contents(restored(archive)) == contents(primary)


@pytest.mark.unsanitized
def test_an_older_base_stands_in_for_one_that_is_lost(primary, archive, restored):
    back_up(primary, archive)
    put(primary, "a")
    time.sleep(1.05)
    back_up(primary, archive, "--keep", "1s")
    put(primary, "b")
    back_up(primary, archive)
    _, newer = sorted(archive.glob("*.base"))
    newer.unlink()
    assert contents(restored(archive)) == contents(primary)


def test_a_newer_format_is_refused(primary, archive):
    back_up(primary, archive)
    path = archive / "FORMAT"
    path.write_text(path.read_text().replace("format 1", "format 2"))
    assert "use a newer one" in complaint("restore", archive, "--list")
    assert "use a newer one" in complaint("backup", "--server", primary.address, "--archive", archive)


def ship(verb, archive, remote, tmp_path):
    """Runs the runbook's command `rclone VERB`, with our directories as its last two words."""
    line = re.search(rf"^rclone {verb} .*", (ROOT / "docs/backup.md").read_text(), re.M)[0]
    subprocess.run([*shlex.split(line)[:-2], archive, remote, "--config", tmp_path / "rclone.conf"], check=True)


@pytest.mark.unsanitized
def test_rclone_ships_an_archive_that_is_being_written(primary, archive, background, restored, tmp_path):
    put(primary, "a")
    backup = background("backup", "--server", primary.address, "--archive", archive, "--follow")
    wait_until(lambda: list(archive.glob("*.base")))
    (archive / "base.tmp").write_text("unfinished")
    put(primary, "b")
    ship("copy", archive, tmp_path / "remote", tmp_path)
    assert "a" in rows(restored(tmp_path / "remote"))
    backup.stop()
    ship("copy", archive, tmp_path / "remote", tmp_path)
    assert contents(restored(tmp_path / "remote")) == contents(primary)
    assert not list(tmp_path.glob("remote/*.tmp"))


@pytest.mark.unsanitized
def test_keep_removes_only_what_no_kept_time_needs(primary, archive, restored, tmp_path):
    remote, ends = tmp_path / "remote", {}
    for row in "abc":
        time.sleep(1.05 if ends else 0)
        put(primary, row, size=100)
        ends[row] = back_up(primary, archive, "--keep", "1s")
        if row != "b":
            ship("copy", archive, remote, tmp_path)
    assert not (archive / "0000000001.base").exists()
    succeed("restore", archive, "--verify")
    assert rows(restored(archive, "--to", ends["b"])) == {"a", "b"}
    assert "the archive begins at" in complaint("restore", archive, tmp_path / "dest", "--to", ends["a"])

    assert rows(restored(remote, "--to", ends["a"])) == {"a"}
    succeed("restore", remote, "--verify")
    DAMAGE["body"](remote / "0000000001.base")
    assert "0000000001.base" in complaint("restore", remote, "--verify")
    ship("sync", archive, remote, tmp_path)
    assert {path.name for path in remote.iterdir()} == {path.name for path in archive.iterdir()}
    assert contents(restored(remote)) == contents(primary)
