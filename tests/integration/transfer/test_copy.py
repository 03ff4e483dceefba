"""`rowgate copy` and `rowgate backup`."""

import itertools
import subprocess
import threading
import time

import pytest

from harness.server import ENVIRONMENT, ROWGATE, free_port, run, wait_until
from harness.threads import in_parallel
from integration.transfer import tables


@pytest.fixture
def source(start_server):
    """A server with a table of each kind."""
    server = start_server()
    client = server.client(2)
    client.createNamespace({"name": "space", "configuration": {"owner": "us"}})
    client.createNamespace({"name": "unused"})
    tables.make_random_table(client, "space:random", 11)
    for name in ("off", "frozen"):
        schema = {"tableName": tables.table_name(name), "columns": [{"name": "f"}]}
        client.createTable(schema, [])
        tables.put(client, name, "r", "f:q", "v", int(time.time() * 1000), ttl_ms=900_000)
    client.modifyTable(schema | {"attributes": {"READONLY": "true"}})
    client.disableTable(tables.table_name("off"))
    return server


def contents(server):
    client = server.client(2)
    assert client.isTableDisabled(tables.table_name("off"))
    client.enableTable(tables.table_name("off"))
    names = ["space:random", "off", "frozen"]
    return client.listNamespaceDescriptors(), [(tables.layout(client, t), tables.raw_cells(server, t)) for t in names]


def copy(source, destination, *args):
    return run("copy", "--from", source.address, "--to", destination.address, *args)


@pytest.mark.concurrent
def test_a_copy_is_exact_and_can_be_run_again(source, start_server):
    destination = start_server()
    for _ in range(2):
        result = copy(source, destination, "--verify")
        assert result.returncode == 0, result.stderr
        assert "frozen: verified 1 row" in result.stdout
    assert contents(destination) == contents(source)


def test_verify_names_the_difference_and_a_second_run_fills_gaps(source, start_server):
    destination, table = start_server(), "space:random"
    assert copy(source, destination, table).returncode == 0
    client = destination.client(2)
    assert client.listNamespaces() == ["default", "hbase", "space"]
    client.disableTable(tables.table_name(table))
    client.truncateTable(tables.table_name(table), True)
    assert "is missing at the destination" in copy(source, destination, "--verify-only", table).stderr
    assert copy(source, destination, "--verify", table).returncode == 0

    family = next(cell[1] for cell in tables.cells(client, table) if cell[0] == b"wide").decode()
    for row, difference in [("wide", "has another value"), ("extra", "is only at the destination")]:
        tables.put(client, table, row, f"{family}:999", "changed", 5)
        result = copy(source, destination, "--verify-only", "--jobs", "1", table)
        assert result.returncode == 1
        assert f"row '{row}'" in result.stderr and difference in result.stderr


def test_a_table_that_would_lose_cells_is_refused_and_the_rest_copied(source, start_server):
    destination = start_server()
    schema = {"tableName": tables.table_name("frozen"), "columns": [{"name": "f", "timeToLive": 5}]}
    destination.client(2).createTable(schema, [])
    result = copy(source, destination)
    assert result.returncode == 1
    assert "frozen: the destination would lose cells: TTL" in result.stderr and "1 of 3 tables failed" in result.stderr
    assert "space:random: copied" in result.stdout


def test_a_backup_is_exact(source, start_server, tmp_path):
    client = source.client(2)
    client.deleteSingle("space:random", {"row": "gone", "timestamp": 99})
    result = run("backup", "--server", source.address, tmp_path / "backup")
    assert result.returncode == 0, result.stderr
    assert any(cell["type"] == 14 for cell in tables.raw_cells(source, "space:random"))
    assert contents(start_server(data=tmp_path / "backup")) == contents(source)
    assert "is not empty" in run("backup", "--server", source.address, tmp_path / "backup").stderr


@pytest.mark.concurrent
def test_a_backup_under_load_has_every_earlier_write_and_no_torn_row(start_server, tmp_path):
    server = start_server()
    schema = {"tableName": tables.table_name("t"), "columns": [{"name": "f"}, {"name": "g"}]}
    server.client(2).createTable(schema, ["1"])
    acknowledged, done = {}, threading.Event()

    def write(writer):
        client = server.client(2)
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            row, width = (f"{writer}-wide", 1200) if number % 10 == 0 else (f"{writer}-{number % 300}", 3)
            cell = {"value": f"{number:0300}"}
            cells = [cell | {"family": family, "qualifier": str(i)} for family in "fg" for i in range(width)]
            client.put("t", {"row": row, "columnValues": cells})
            acknowledged[row] = number, len(cells)

    def split():
        admin = server.client("Admin")
        while not done.wait(0.05):
            admin.splitRegion("t", None, f"1-{len(admin.listRegions('t'))}")

    def back_up():
        try:
            wait_until(lambda: len(acknowledged) > 40, 60)
            return dict(acknowledged), run("backup", "--server", server.address, tmp_path / "backup")
        finally:
            done.set()

    *_, (before, result) = in_parallel(lambda: write(0), lambda: write(1), split, back_up)
    assert result.returncode == 0, result.stderr
    rows = tables.rows(start_server(data=tmp_path / "backup").client(2), "t")
    assert all(len(set(columns.values())) == 1 for columns in rows.values())
    for row, (number, width) in before.items():
        assert int(rows[row]["f:0"]) >= number
        assert len(rows[row]) == width


def test_a_killed_backup_does_not_open(source, tmp_path):
    dest = tmp_path / "backup"
    client = source.client(2)
    client.createTable({"tableName": tables.table_name("zz"), "columns": [{"name": "f"}]}, [])
    for row in range(20):
        tables.put(client, "zz", str(row), "f:q", b"x" * (1 << 20))
    command = [ROWGATE, "backup", "--server", source.address, dest]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT) as backup:
        assert b"backed up" in backup.stdout.readline()
        backup.kill()
    assert run("serve", "--data", dest, "--port", free_port(), timeout=30).returncode == 1
    assert "unfinished" in run("backup", "--server", source.address, dest).stderr


@pytest.mark.unsanitized
def test_a_row_larger_than_any_reply_is_backed_up(start_server, tmp_path):
    server = start_server("--memory", "64M")
    client = server.client(2)
    client.createTable({"tableName": tables.table_name("t"), "columns": [{"name": "f"}]}, [])
    for column in range(100):
        tables.put(client, "t", "large", f"f:{column}", b"x" * 500_000)
    result = run("backup", "--server", server.address, tmp_path / "backup")
    assert "1 row, 100 cells, 50.0 MB" in result.stdout, result.stderr
