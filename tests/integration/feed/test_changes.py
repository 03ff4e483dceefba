"""`rowgate changes`: its lines, and where it starts."""

import datetime
import json
import shutil
import subprocess
import time

import pytest

from harness.server import ENVIRONMENT, ROWGATE, TIMEOUT_S, readable, run, wait_until
from integration.feed.tools import changes, complaint, cutting, followers, outrun_followers, put, shell, succeed
from integration.transfer import tables


@pytest.fixture
def primary(primary):
    """It has the follower k, which is up to date."""
    assert changes(primary, "--name", "k", "--since", "now") == []
    return primary


def keys(lines):
    return [line["row"] for line in lines]


def printed(command):
    return [json.loads(line) for line in command.stdout.splitlines(keepends=True) if line.endswith("\n")]


def test_a_line_has_a_row_with_its_puts_and_markers(primary):
    began_ms = time.time() * 1000
    shell(
        primary,
        r"""put 't', "\xFF", "f:\x00", "é\n\"", 5, {TTL => 30000000000000}
        delete 't', 'r', 'f:q', 6
        deleteall 't', 'r', 'f:q', 7
        deleteall 't', 'r', '', 8
        put 't', 'r', 'f:q', 'late', 4
        incr 't', 'r', 'f:n', 2; incr 't', 'r', 'f:n', 3""",
    )
    lines = changes(primary, "--name", "k")
    assert {(*line, line["kind"], line["table"]) for line in lines} == {
        ("position", "time", "kind", "table", "row", "cells", "row", "t")
    }
    assert keys(lines) == [{"base64": "/w=="}, *"rrrrrr"]
    [counter] = (cell for cell in tables.cells(primary.client(2), "t") if cell[4] == bytes(7) + b"\5")
    assert [sorted(line["cells"], key=str) for line in lines[:5] + lines[6:]] == [
        [{"column": {"base64": "ZjoA"}, "timestamp": 5, "ttl": 30000000000000, "value": 'é\n"'}],
        [{"column": "f:q", "timestamp": 6, "delete": "version"}],
        [{"column": "f:q", "timestamp": 7, "delete": "column"}],
        [{"column": column, "timestamp": 8, "delete": "family"} for column in ("f:", "g:")],
        [{"column": "f:q", "timestamp": 4, "value": "late", "hidden": True}],
        [{"column": "f:n", "timestamp": counter[3], "value": {"base64": "AAAAAAAAAAU="}}],
    ]
    positions = [line["position"] for line in lines]
    times = [datetime.datetime.fromisoformat(line["time"]).timestamp() * 1000 for line in lines]
    assert positions == sorted(set(positions)) and times == sorted(times)
    assert began_ms - 1 <= times[0] <= times[-1] <= time.time() * 1000


def test_schema_changes_are_lines_but_splits_and_compactions_are_not(primary):
    shell(
        primary,
        """create_namespace 'n', {'owner' => 'us'}; create 'n:u', 'f', SPLITS => ['m']
        split 'n:u', 'q'; flush 'n:u'; major_compact 'n:u'
        alter 'n:u', NAME => 'f', VERSIONS => 7
        snapshot 'n:u', 's'; clone_snapshot 's', 'c'
        disable 'n:u'; restore_snapshot 's'; enable 'n:u'; delete_snapshot 's'
        truncate 'n:u'; disable 'n:u'; drop 'n:u'
        alter_namespace 'n', {METHOD => 'set', 'owner' => 'them'}; drop_namespace 'n'""",
    )
    lines = changes(primary, "--name", "k")
    assert [(line["kind"], line.get("table", line.get("namespace")), line.get("snapshot")) for line in lines] == [
        ("create-namespace", "n", None),
        ("create-table", "n:u", None),
        ("alter-table", "n:u", None),
        ("take-snapshot", "n:u", "s"),
        ("clone-snapshot", "c", "s"),
        ("disable-table", "n:u", None),
        ("restore-snapshot", "n:u", "s"),
        ("enable-table", "n:u", None),
        ("delete-snapshot", "n:u", "s"),
        ("disable-table", "n:u", None),
        ("truncate-table", "n:u", None),
        ("disable-table", "n:u", None),
        ("drop-table", "n:u", None),
        ("alter-namespace", "n", None),
        ("drop-namespace", "n", None),
    ]
    assert lines[0]["configuration"] == [["owner", "us"]] and lines[1]["splits"] == ["m"]
    assert ["VERSIONS", "7"] in lines[2]["families"][0]["attributes"]


def test_it_resumes_by_name_or_position_and_picks_tables(primary):
    put(primary, "a", "b")
    first = changes(primary, "--name", "k")
    shell(primary, "create 'u', 'f'; put 'u', 'other', 'f:q', 'v'")
    put(primary, "c")
    assert keys(first) == ["a", "b"]
    assert keys(changes(primary, "--since", first[0]["position"] + "\r\n", "default:t")) == ["b", "c"]
    assert keys(changes(primary, "--name", "k", "t")) == ["c"]
    assert changes(primary, "--name", "k") == []
    assert "there is no table typo" in run("changes", "--server", primary.address, "typo").stderr


def test_followers_are_listed_and_forgotten(primary):
    assert followers(primary)["k"].endswith(" 0 bytes behind")
    put(primary, "a")
    assert not followers(primary)["k"].endswith(" 0 bytes behind")
    succeed("changes", "--server", primary.address, "--forget", "k")
    assert followers(primary.restart()) == {}
    assert "no follower 'k'" in complaint("changes", "--server", primary.address, "--forget", "k")
    assert "the follower is new" in run("changes", "--server", primary.address, "--name", "k").stderr


def test_a_follower_misses_nothing_when_either_side_is_killed(primary, background):
    command = ["changes", "--server", primary.address, "--follow", "--name", "k"]
    reader = background(*command)
    put(primary, *range(10))
    wait_until(lambda: len(printed(reader)) == 10)
    put(primary, *range(10, 20))
    primary.kill()
    wait_until(lambda: "Waiting for the server" in reader.stderr)
    put(primary.start(), *range(20, 30))
    assert keys(wait_until(lambda: len(lines := printed(reader)) >= 30 and lines)) == list(map(str, range(30)))

    reader.kill()
    put(primary, *range(30, 40))
    primary.restart()
    reader = background(*command)
    wait_until(lambda: keys(printed(reader))[-1] == "39")
    reader.stop()
    assert list(dict.fromkeys(keys(printed(reader)))) == list(map(str, range(40)))
    assert changes(primary, "--name", "k") == []


def test_cut_connections_neither_lose_nor_repeat_a_line(primary):
    put(primary, *range(60), size=20_000)
    with cutting(primary, 800_000) as address:
        lines = succeed("changes", "--server", address, "--name", "k").splitlines()
    assert keys(map(json.loads, lines)) == list(map(str, range(60)))


def test_lines_that_were_not_delivered_come_again(primary):
    put(primary, "a")
    command = ["changes", "--server", primary.address, "--name", "k"]
    with open("/dev/full", "w") as full:
        result = run(*command, stdout=full)
    assert result.returncode == 1 and "No space left on device" in result.stderr
    with subprocess.Popen([ROWGATE, *command], stdout=subprocess.PIPE, env=ENVIRONMENT) as reader:
        readable([reader.stdout], TIMEOUT_S)
        reader.stdout.close()
    assert reader.returncode != 0
    assert keys(changes(primary, "--name", "k")) == ["a"]


@pytest.mark.unsanitized
def test_a_follower_that_fell_off_is_told_so_until_it_starts_anew(start_primary):
    primary = start_primary("--max-feed-size", "1M")
    changes(primary, "--name", "k")
    outrun_followers(primary)
    for _ in range(2):
        assert "--max-feed-size" in complaint("changes", "--server", primary.address, "--name", "k")
    changes(primary, "--name", "k", "--since", "now")
    put(primary, "a")
    assert keys(changes(primary, "--name", "k")) == ["a"]


def test_a_position_does_not_hold_after_the_data_was_put_back(primary, start_server, tmp_path):
    primary.stop()
    shutil.copytree(primary.data, tmp_path / "earlier")
    put(primary.start(), "lost")
    [line] = changes(primary, "--name", "k")
    earlier = start_server(data=tmp_path / "earlier")
    put(earlier, *range(20))
    assert "restored or replaced" in complaint("changes", "--server", earlier.address, "--since", line["position"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--since", "yesterday"], "is not a position"),
        (["--name", ""], "name"),
        (["--list", "--follow"], "--list goes alone"),
        (["--forget", "k", "t"], "--forget goes alone"),
    ],
)
def test_bad_flags_are_named(server, flags, cause):
    assert cause in complaint("changes", "--server", server.address, *flags, status=2)
