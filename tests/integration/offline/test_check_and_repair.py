"""`rowgate check` finds each kind of damage, and `rowgate repair` salvages all that it does not report as affected."""

import gzip
import hashlib
import re
import shutil

import pytest

from harness.server import Server, free_port, run

N_ROWS = 2000
WIDE_ROW = b"row0700"


def value_of(row):
    return hashlib.sha256(row).hexdigest().encode() * 3


def all_rows(server, table="t"):
    client = server.client(2)
    results = client.getScannerResults(table, {}, 2 * N_ROWS)
    return {r["row"]: {c["qualifier"]: c["value"] for c in r["columnValues"]} for r in results}


def put(row, qualifiers=(b"q",)):
    return {"row": row, "columnValues": [{"family": "f", "qualifier": q, "value": value_of(row)} for q in qualifiers]}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A stopped server's folder, and the rows of its table t. The region below row1000 is regions/1."""
    with Server(tmp_path_factory.mktemp("offline") / "data") as server:
        client = server.client(2)
        client.createTable({"tableName": {"qualifier": "t"}, "columns": [{"name": "f"}]}, ["row1000"])
        client.putMultiple("t", [put(b"row%04d" % i) for i in range(N_ROWS)])
        client.put("t", put(WIDE_ROW, [b"c%03d" % i for i in range(300)]))
        client.deleteSingle("t", {"row": "row0001"})
        rows = all_rows(server)
    return server.data, rows


@pytest.fixture
def data(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "copy")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def largest(folder, pattern):
    return max(folder.glob(pattern), key=lambda path: path.stat().st_size)


def flip(path, where):
    damaged = bytearray(path.read_bytes())
    damaged[int(len(damaged) * where)] ^= 0x40
    path.write_bytes(damaged)


def repair(data):
    """Checks, repairs and checks again. Returns what the first check and the repair printed."""
    before = contents(data)
    checked = run("check", data)
    assert (checked.returncode, contents(data)) == (1, before), checked.stdout
    repaired = run("repair", data)
    assert repaired.returncode == 0, repaired.stdout + repaired.stderr
    assert run("check", data).returncode == 0
    return checked.stdout, repaired.stdout


def test_a_sound_folder_passes_untouched(data):
    before = contents(data)
    result = run("check", data)
    assert (result.returncode, contents(data)) == (0, before)
    assert "Table t: 2 of 2 regions are sound" in result.stdout
    assert "Regions repaired: 0" in run("repair", data).stdout


@pytest.mark.parametrize("where", [0.3, 0.93], ids=["in narrow rows", "in a wide row"])
def test_a_damaged_block_costs_only_the_rows_that_are_reported(original, data, start_server, where):
    flip(largest(data / "regions/1", "*.ldb"), where)
    damaged_files = contents(data / "regions/1")
    checked, repaired = repair(data)
    assert "Table t, rows from the start to 'row1000': Region t,," in checked
    (kept,) = (data / "damaged").iterdir()
    assert contents(kept) == damaged_files

    ((first, last),) = re.findall(r"Affected.*rows from '(\w+)' to '(\w+)'", repaired)
    rows = all_rows(start_server(data=data))
    changed = {row for row in rows.keys() | original[1].keys() if rows.get(row) != original[1].get(row)}
    assert 0 < len(changed) < 30
    assert all(first.encode() <= row <= last.encode() for row in changed)
    assert len(rows[WIDE_ROW]) > 250


@pytest.mark.parametrize("pattern", ["MANIFEST-*", "CURRENT", "*.log"])
def test_a_region_without_its_bookkeeping_is_salvaged_whole(original, data, start_server, pattern):
    largest(data / "regions/1", pattern).unlink()
    _, repaired = repair(data)
    assert "rows from the start to 'row1000'" in repaired
    assert all_rows(start_server(data=data)) == original[1]


def test_a_missing_region_comes_back_empty(original, data, start_server):
    shutil.rmtree(data / "regions/1")
    repair(data)
    assert all_rows(start_server(data=data)) == {row: cells for row, cells in original[1].items() if row >= b"row1000"}


ADDED = [b"added%02d" % i for i in range(20)]


@pytest.fixture
def killed(data, start_server):
    """A server that was killed with the rows of ADDED, which belong in regions/1, and a new table only in its WAL."""
    server = start_server(data=data)
    client = server.client(2)
    client.createTable({"tableName": {"qualifier": "new"}, "columns": [{"name": "f"}]})
    for row in ADDED:
        client.put("t", put(row))
    server.kill()
    return server


def test_the_writes_around_a_damaged_wal_record_are_salvaged(original, data, killed):
    segment = max(data.glob("wal/*"))
    segment.write_bytes(segment.read_bytes().replace(b"added10", b"added!0"))
    refused = run("serve", "--data", data, "--port", free_port())
    assert refused.returncode == 1
    assert "Cannot read the write-ahead log" in refused.stderr
    checked, repaired = repair(data)
    assert segment.name in checked
    assert "any row written since" in repaired
    assert all_rows(killed.start()).keys() == original[1].keys() | set(ADDED) - {b"added10"}
    assert all_rows(killed, "new") == {}


def test_a_lost_wal_costs_only_unflushed_writes_and_later_ones_are_recovered(original, data, killed):
    shutil.rmtree(data / "wal")
    assert run("serve", "--data", data, "--port", free_port()).returncode == 1
    repair(data)
    killed.start().client(2).put("t", put(b"later"))
    killed.kill()
    assert all_rows(killed.start()).keys() == original[1].keys() | {b"later"}


@pytest.mark.parametrize("lost", ["regions/1/CURRENT", "catalog/CURRENT"])
def test_a_repaired_database_gets_its_records_of_the_wal(original, data, killed, lost):
    (data / lost).unlink()
    repair(data)
    assert all_rows(killed.start()).keys() == original[1].keys() | set(ADDED)
    assert all_rows(killed, "new") == {}


@pytest.mark.parametrize("damage", ["flipped", "missing", "missing, with an uncompressed copy"])
def test_a_damaged_catalog_is_rebuilt_with_its_tables(original, data, start_server, damage):
    if damage == "flipped":
        flip(largest(data / "catalog", "*.ldb"), 0.1)
    else:
        shutil.rmtree(data / "catalog")
    if "uncompressed" in damage:
        copy = data / "catalog.copy"
        copy.write_bytes(gzip.decompress(copy.read_bytes()))
    refused = run("serve", "--data", data, "--port", free_port())
    assert refused.returncode == 1
    assert "Cannot read the catalog" in refused.stderr
    checked, repaired = repair(data)
    assert "Cannot read the catalog" in checked
    assert "Found table t" in repaired
    assert all_rows(start_server(data=data)) == original[1]


def test_regions_that_no_record_names_any_more_are_kept(data):
    shutil.rmtree(data / "catalog")
    (data / "catalog.copy").unlink()
    files = contents(data / "regions/2")
    _, repaired = repair(data)
    assert repaired.count("No table is known to own") == 2
    assert contents(next((data / "damaged").glob("2-*"))) == files


@pytest.mark.parametrize("command", ["check", "repair"])
def test_a_folder_that_is_in_use_or_not_ours_is_refused(command, server, tmp_path):
    for folder, cause in (server.data, "in use"), (tmp_path, "not a rowgate data folder"):
        result = run(command, folder)
        assert result.returncode == 1
        assert cause in result.stderr
    assert not list(tmp_path.iterdir())
    assert run(command).returncode == 2
