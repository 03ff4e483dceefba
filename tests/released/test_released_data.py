"""What a release has stored opens, whole, in every later one. Never rewrite these files: add ones for a new format.

format-1.tar.gz is the folder of a server that ran format-1.hbase, and format-1.jsonl its export of shop:orders.

format-2.tar.gz is that of a server that ran the same script, and then format-2.hbase. Between the two it got three
followers: archive-1.tar.gz, format-2-standby.tar.gz, and one named "reader" that has read nothing. Both servers were
then killed, so their WALs need replaying. export-2.jsonl is an export of the table kept.
"""

import json
import tarfile
from pathlib import Path

import pytest

from harness.server import run, wait_until
from integration.feed.tools import back_up, changes, followers, succeed
from integration.transfer.tables import raw_cells

HERE = Path(__file__).parent
AT = 1700000000000
APPLE = {("apple", "d:colour", AT + 2): "shade 2", ("apple", "d:colour", AT): "shade 0"}
OTHERS = {("AP8=", "d:\0", AT): "/wA=", ("pear", "d:lasting", AT): "kept"}
WIDE = {("wide", f"d:{i:03}", AT): "x" * 30 for i in range(1, 301) if i != 150}
ORDERS = APPLE | OTHERS | WIDE | {("zebra", "d:q", AT): "only in a log"}
EARLY = (
    APPLE
    | OTHERS
    | WIDE
    | {
        ("apple", "d:colour", AT + 1): "shade 1",
        ("pear", "gone:q", AT): "dropped with its family",
        ("plum", "d:q", AT): "deleted with its row",
        ("wide", "d:150", AT): "x" * 30,
    }
)
PUT, DELETE_VERSION, DELETE_COLUMN, DELETE_FAMILY = 4, 8, 12, 14
KEPT = [
    (b"column", AT + 5, DELETE_COLUMN),
    (b"column", AT, PUT),
    (b"family", AT + 5, DELETE_FAMILY),
    (b"family", AT, PUT),
    (b"live", AT, PUT),
    (b"version", AT, DELETE_VERSION),
    (b"version", AT, PUT),
]


def result_of(server, script):
    done = run("shell", "--server", server.address, "--json", "-c", script)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout.splitlines()[-1])["result"]


def cells_of(server, table):
    def text(value):
        return value if isinstance(value, str) else value["base64"]

    return {
        (text(row["row"]), text(cell["column"]), cell["timestamp"]): text(cell["value"])
        for row in result_of(server, f"scan '{table}', VERSIONS => 9")
        for cell in row["cells"]
    }


def markers_and_puts(server, table):
    return [(cell["row"], cell["timestamp"], cell["type"]) for cell in raw_cells(server, table)]


def check_first_script(server):
    assert cells_of(server, "shop:orders") == ORDERS
    assert result_of(server, "get_splits 'shop:orders'") == ["m", "q"]
    assert "sales" in json.dumps(result_of(server, "describe_namespace 'shop'"))
    assert result_of(server, "is_disabled 'resting'")
    result_of(server, "enable 'resting'; clone_snapshot 'early', 'early'")
    assert cells_of(server, "resting") == {("r", "f:q", AT): "v"}
    assert cells_of(server, "early") == EARLY


def check_both_scripts(server):
    assert set(result_of(server, "list")) == {"halved", "kept", "resting", "shop:orders"}
    assert markers_and_puts(server, "kept") == KEPT
    assert cells_of(server, "halved") == {key: value for key, value in EARLY.items() if key[0] >= "m"}
    check_first_script(server)


@pytest.fixture
def unpack(tmp_path):
    def unpack(name):
        with tarfile.open(HERE / f"{name}.tar.gz") as archive:
            archive.extractall(tmp_path)
        return tmp_path / name

    return unpack


def test_a_folder_of_format_1_has_all_its_data(start_server, unpack):
    check_first_script(start_server(data=unpack("format-1")))


@pytest.mark.parametrize("name", ["format-2", "format-2-standby"])
def test_a_folder_of_format_2_has_all_its_data(start_server, unpack, name):
    check_both_scripts(start_server(data=unpack(name)))


@pytest.mark.parametrize("name", ["format-1", "format-2", "format-2-standby"])
def test_a_folder_checks_as_sound(unpack, name):
    succeed("check", unpack(name))


def test_the_followers_of_format_2_go_on(start_server, unpack, tmp_path):
    primary, archive = start_server(data=unpack("format-2")), unpack("archive-1")
    names = set(followers(primary))
    kinds = [line["kind"] for line in changes(primary, "--name", "reader")]
    assert (kinds[0], kinds[-1], len(kinds), len(set(kinds))) == ("create-namespace", "truncate-region", 24, 15)

    standby = start_server("--follow", primary.address, data=unpack("format-2-standby"))
    result_of(primary, "put 'kept', 'new', 'f:q', 'v', 1")
    wait_until(lambda: ("new", "f:q", 1) in cells_of(standby, "kept"))
    assert "Seeding" not in standby.log
    back_up(primary, archive)
    succeed("restore", archive, tmp_path / "restored")
    assert ("new", "f:q", 1) in cells_of(start_server(data=tmp_path / "restored"), "kept")
    assert len(list(archive.glob("*.base"))) == 1
    assert set(followers(primary)) == names


def test_an_archive_of_version_1_restores_whole(start_server, unpack, tmp_path):
    archive = unpack("archive-1")
    succeed("restore", archive, tmp_path / "end")
    check_both_scripts(start_server(data=tmp_path / "end"))
    _, beginning, *_ = succeed("restore", archive, "--list").split()
    succeed("restore", archive, tmp_path / "beginning", "--to", beginning)
    server = start_server(data=tmp_path / "beginning")
    assert set(result_of(server, "list")) == {"resting", "shop:orders"}
    check_first_script(server)


def test_an_export_of_version_1_imports_whole(server, table_name):
    succeed("import", "--server", server.address, "--create", table_name, HERE / "format-1.jsonl")
    assert cells_of(server, table_name) == ORDERS
    assert result_of(server, f"get_splits '{table_name}'") == ["m", "q"]


def test_an_export_of_version_2_imports_whole(server, table_name):
    succeed("import", "--server", server.address, "--create", table_name, HERE / "export-2.jsonl")
    assert markers_and_puts(server, table_name) == KEPT
    assert cells_of(server, table_name) == {("live", "f:q", AT): "live"}
