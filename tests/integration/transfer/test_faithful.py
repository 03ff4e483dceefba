"""A backup, a copy and an export answer as their source does, also if the source changes meanwhile."""

import contextlib
import socket
import threading

import pytest

from harness.server import run, wait_until
from integration.transfer import tables
from integration.transfer.test_connections import listening

DELETE_VERSION, DELETE_COLUMN, DELETE_FAMILY, DELETE_FAMILY_VERSION = range(4)
SNAPSHOT_CLEANUP = 3


def create(client, table, *families, splits=()):
    client.createTable({"tableName": tables.table_name(table), "columns": list(families)}, list(splits))


def drop(client, table):
    client.disableTable(tables.table_name(table))
    client.deleteTable(tables.table_name(table))


def families(client, table):
    return tables.layout(client, table)[1]


def relayed(address, edit):
    """A context with the address of a relay to `address` that passes on edit(call) for each call."""

    def pump(source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 20):
                sink.sendall(data)

    def handle(connection):
        with socket.create_connection(address.split(":")) as upstream:
            threading.Thread(target=pump, args=[upstream, connection], daemon=True).start()
            while call := connection.recv(1 << 20):
                upstream.sendall(edit(call))
            upstream.shutdown(socket.SHUT_RDWR)

    return listening(handle)


def without_feed(call):
    """An edit for a relay, behind which a server then seems to have no change feed."""
    return call.replace(b"getChanges", b"getChange_")


@contextlib.contextmanager
def interrupted(server, word, action):
    """The address of a relay to `server` that runs action() once, before it passes on a call with `word` in it."""
    first = threading.Lock()

    def watch(call):
        if word in call and first.acquire(blocking=False):
            action()
        return call

    with relayed(server.address, watch) as address:
        yield address
    assert first.locked()


@pytest.fixture
def duplicate(start_server, tmp_path):
    """duplicate(way, address) gives a server with a copy of the table t, and the result of the command."""

    def duplicate(way, address):
        if way == "scan backup":
            with relayed(address, without_feed) as older:
                return duplicate("backup", older)
        if way == "backup":
            result = run("backup", "--server", address, tmp_path / "backup")
            assert result.returncode == 0, result.stderr
            return start_server(data=tmp_path / "backup"), result
        other = start_server()
        if way == "copy":
            return other, run("copy", "--from", address, "--to", other.address, "--verify")
        result = run("export", "--server", address, "t")
        if result.returncode == 0:
            result = run("import", "--server", other.address, "--create", "t", "-", input=result.stdout)
        return other, result

    return duplicate


@pytest.mark.parametrize("way", ["backup", "scan backup", "copy", "export"])
def test_reads_of_the_past_get_the_same_answers(start_server, duplicate, way):
    server = start_server()
    client = server.client(2)
    new_behaviour = {"attributes": {"NEW_VERSION_BEHAVIOR": "true"}}
    settings = {
        "kept": {"keepDeletedCells": 1},
        "least": {"minVersions": 1, "timeToLive": 1},
        "new": new_behaviour,
        "new_kept": new_behaviour | {"keepDeletedCells": 1},
        "new_later": {},
    }
    create(client, "t", *({"name": name, "maxVersions": 3} | more for name, more in settings.items()))
    for family in settings:
        for kind in (DELETE_VERSION, DELETE_COLUMN, DELETE_FAMILY, DELETE_FAMILY_VERSION):
            for timestamp in (10, 20):
                tables.put(client, "t", str(kind), f"{family}:q", "before", timestamp)
            column = {"family": family, "qualifier": "q", "timestamp": 20}
            client.deleteSingle("t", {"row": str(kind), "columns": [column], "deleteType": kind})
            tables.put(client, "t", str(kind), f"{family}:q", "after", 15)
    client.modifyColumnFamily(tables.table_name("t"), {"name": "new_later", "maxVersions": 3} | new_behaviour)

    def answers(client):
        scans = ({"maxVersions": 9, "timeRange": {"minStamp": 0, "maxStamp": end}} for end in (11, 16, 21, 2**62))
        return tables.layout(client, "t"), [client.getScannerResults("t", scan, 99) for scan in scans]

    other, result = duplicate(way, server.address)
    assert result.returncode == 0, result.stderr
    assert answers(other.client(2)) == answers(client)


@pytest.mark.unsanitized
@pytest.mark.parametrize("way", ["backup", "scan backup", "copy", "export"])
def test_an_automatic_boundary_does_not_become_a_chosen_one(start_server, duplicate, way):
    server = start_server("--region-max-size", "1M")
    client = server.client(2)
    create(client, "t", {"name": "f"}, splits=["z"])
    for row in range(30):
        tables.put(client, "t", f"{row:02}", "f:q", "x" * 100_000)
    server.client("Admin").flushRegions("t", None)
    wait_until(lambda: len(tables.splits(client, "t")) > 1)
    other, result = duplicate(way, server.address)
    assert result.returncode == 0, result.stderr
    regions = other.client("Admin").listRegions("t")
    assert [region["startKey"] for region in regions if not region["automatic"]] == [b"", b"z"]


@pytest.fixture
def changing(start_server):
    """A server with the tables t and u, and the changes that can befall them."""
    server = start_server()
    client, name = server.client(2), tables.table_name("t")
    for table in "tu":
        create(client, table, {"name": "f"}, {"name": "g"})
        tables.put(client, table, "old", "f:q", "v")
        tables.put(client, table, "old", "g:q", "v")

    def add_family():
        client.addColumnFamily(name, {"name": "h"})
        tables.put(client, "t", "old", "h:q", "v")

    def truncate():
        client.disableTable(name)
        client.truncateTable(name, False)
        tables.put(client, "t", "new", "f:q", "v")

    return server, {
        "family added": add_family,
        "family dropped": lambda: client.deleteColumnFamily(name, "g"),
        "truncated": truncate,
        "dropped": lambda: drop(client, "t"),
        "next dropped": lambda: drop(client, "u"),
    }


def contents(server):
    client = server.client(2)
    names = [table["qualifier"].decode() for table in client.getTableNamesByPattern(".*", False)]
    return {name: (families(client, name), tables.cells(client, name)) for name in names}


@pytest.mark.parametrize(
    ("way", "change"),
    [
        *(
            ("scan backup", change)
            for change in ("family added", "family dropped", "truncated", "dropped", "next dropped")
        ),
        *(("copy", change) for change in ("family added", "family dropped", "next dropped")),
    ],
)
def test_a_change_meanwhile_is_followed(changing, duplicate, way, change):
    server, changes = changing
    with interrupted(server, b"closeScanner", changes[change]) as address:
        other, result = duplicate(way, address)
    assert result.returncode == 0, result.stderr
    assert "meanwhile" in result.stdout + result.stderr
    assert contents(other) == contents(server)


@pytest.mark.parametrize(("way", "change"), [("copy", "truncated"), ("copy", "dropped"), ("export", "truncated")])
def test_a_change_that_cannot_be_followed_is_a_failure(changing, duplicate, way, change):
    server, changes = changing
    with interrupted(server, b"closeScanner", changes[change]) as address:
        _, result = duplicate(way, address)
    assert result.returncode == 1
    assert f"was {change}" in result.stderr and '"end"' not in result.stdout


@pytest.mark.parametrize("command", ["import", "import read-only", "alter"])
def test_no_command_drops_a_family_that_is_added_meanwhile(server, thrift2, export, table_name, command):
    source = f"source_{table_name}"
    create(thrift2, source, {"name": "f", "maxVersions": 2})
    for timestamp in (1, 2):
        tables.put(thrift2, source, "r", "f:q", "v", timestamp)
    args = ["import", "--create", table_name, "-"]
    if command == "import":
        word, content = b"modify", export(source, "--format", "hbase")
    elif command == "import read-only":
        word, content = b"put", export(source).replace(b'"attributes":[]', b'"attributes":[["READONLY","true"]]')
    else:
        create(thrift2, table_name, {"name": "f"})
        word, args, content = b"modify", ["shell"], f"alter '{table_name}', NAME => 'f', VERSIONS => 2".encode()

    def add_family():
        thrift2.addColumnFamily(tables.table_name(table_name), {"name": "theirs"})

    with interrupted(server, word, add_family) as address:
        result = run(*args, "--server", address, input=content, text=False)
    assert result.returncode == 0, result.stderr
    found = families(thrift2, table_name)
    assert (list(found), found[b"f"][b"VERSIONS"]) == ([b"f", b"theirs"], b"2")


@pytest.mark.parametrize("url", ["s3://bucket/name", "hdfs:///backups", "file:/backups"])
def test_a_url_is_not_taken_for_a_directory(server, table, tmp_path, url):
    at = ["--server", server.address]
    for args in (
        ["backup", *at, url],
        ["import", *at, table, url],
        ["import", *at, "--rejects", url, table, "-"],
        ["serve", "--port", "0", "--data", url],
    ):
        result = run(*args, cwd=tmp_path, timeout=30)
        assert result.returncode == 1 and "is a URL" in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("way", ["backup", "scan backup"])
def test_a_backup_has_the_snapshots_and_switches(start_server, duplicate, way):
    server = start_server()
    client, admin = server.client(2), server.client("Admin")
    client.createNamespace({"name": "gone"})
    for seed, (snapshot, table) in enumerate({"first": "t", "orphan": "gone:t"}.items()):
        tables.make_random_table(client, table, seed)
        client.deleteSingle(table, {"row": "wide"})
        admin.createSnapshot({"name": snapshot, "table": table, "ttlSeconds": 9000, "owner": "ada", "type": 1})
        drop(client, table)
    client.deleteNamespace("gone")
    create(client, "t", {"name": "later"})
    admin.setSwitch(SNAPSHOT_CLEANUP, False)
    admin.createSnapshot({"name": "expired", "table": "t", "createdMs": 5, "ttlSeconds": 1})

    backup, result = duplicate(way, server.address)
    assert "is complete" in result.stdout and result.stderr == ""

    def answers(side):
        client, admin = side.client(2), side.client("Admin")
        found = [
            admin.listSnapshots(),
            admin.getSwitch(SNAPSHOT_CLEANUP),
            client.listNamespaces(),
            tables.layout(client, "t"),
        ]
        for snapshot in ("first", "orphan"):
            admin.cloneSnapshot(snapshot, snapshot)
            markers = [cell for cell in tables.raw_cells(side, snapshot) if cell["type"] != 4]
            found += [tables.layout(client, snapshot), tables.cells(client, snapshot), markers]
        return found

    assert answers(backup) == answers(server)


@pytest.mark.parametrize("replaced", [False, True])
def test_a_snapshot_that_is_deleted_during_a_scan_backup_is_left_out(changing, duplicate, replaced):
    server, _ = changing
    admin = server.client("Admin")
    admin.createSnapshot({"name": "monday", "table": "t", "createdMs": 5})

    def delete():
        admin.deleteSnapshot("monday")
        if replaced:
            admin.takeSnapshot("monday", "t")

    with interrupted(server, b"getRawRows", delete) as address:
        backup, result = duplicate("scan backup", address)
    assert "snapshot monday: not backed up" in result.stdout
    assert backup.client("Admin").listSnapshots() == []
    assert tables.cells(backup.client(2), "t") == tables.cells(server.client(2), "t")


@pytest.mark.parametrize(("flags", "status"), [([], 1), (["--partial"], 0)])
def test_a_backup_names_the_snapshots_that_an_older_server_cannot_give(changing, tmp_path, flags, status):
    server, _ = changing
    server.client("Admin").takeSnapshot("monday", "t")

    def without_new_calls(call):
        return (
            without_feed(call).replace(b"getSnapshotLayout", b"getSnapshotLayou_").replace(b"getSwitch", b"getSwitc_")
        )

    with relayed(server.address, without_new_calls) as address:
        result = run("backup", "--server", address, *flags, tmp_path / "backup")
    assert result.returncode == status and "the snapshot monday is not in the backup" in result.stderr
    assert (tmp_path / "backup/FORMAT").exists()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "would lose cells: KEEP_DELETED_CELLS"),
        ({"keepDeletedCells": 1, "attributes": {"NEW_VERSION_BEHAVIOR": "true"}}, "deleted cells would come back"),
    ],
)
def test_deleted_cells_go_only_to_a_table_that_treats_them_alike(export, load, thrift2, table_name, settings, cause):
    create(thrift2, f"source_{table_name}", {"name": "f", "keepDeletedCells": 1})
    create(thrift2, table_name, {"name": "f"} | settings)
    result = load(export(f"source_{table_name}"))
    assert result.returncode == 1 and cause in result.stderr


def test_a_backup_has_all_the_deleted_cells_that_a_wide_row_keeps(start_server, duplicate):
    server = start_server()
    client = server.client(2)
    create(client, "t", {"name": "f", "keepDeletedCells": 1})
    cells = [{"family": "f", "qualifier": str(i), "value": bytes(1500), "timestamp": 5} for i in range(1100)]
    client.put("t", {"row": "wide", "columnValues": cells})
    client.deleteSingle("t", {"row": "wide"})
    server.client("Admin").takeSnapshot("s", "t")
    backup, _ = duplicate("backup", server.address)
    backup.client("Admin").cloneSnapshot("s", "clone")
    expected = tables.raw_cells(server, "t")
    assert len(expected) == 1101
    assert tables.raw_cells(backup, "t") == tables.raw_cells(backup, "clone") == expected
