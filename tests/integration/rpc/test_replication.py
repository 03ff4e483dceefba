"""rowgate as the peer of a cluster, whose part these tests play. cluster/with_hbase/ has a real one."""

import random

import pytest

from harness.rpc_client import Connection, RemoteError, counter, pack_cell, short
from harness.server import run
from integration.transfer import tables

PUT, VERSION, FAMILY_VERSION, COLUMN, FAMILY = 4, 8, 10, 12, 14


def replicate(server, *entries):
    """Each entry is a table and its cells."""
    request = {1: [{1: {1: "region", 2: table, 3: 1, 4: 1}, 3: len(cells)} for table, cells in entries]}
    with Connection(server.port) as client:
        client.call("ReplicateWALEntry", request, b"".join(cell for _, cells in entries for cell in cells))


def versions(client, table):
    rows = client.getScannerResults(table, {"maxVersions": 99}, 1000)
    return [(row["row"], c["qualifier"], c["timestamp"], c["value"]) for row in rows for c in row["columnValues"]]


def random_cell(chance):
    kind = chance.choice([PUT] * 12 + [VERSION, FAMILY_VERSION, COLUMN, FAMILY])
    qualifier = b"" if kind in {FAMILY, FAMILY_VERSION} else chance.choice([b"a", b"b"])
    time = chance.randrange(1, 30)
    return pack_cell(b"%d" % chance.randrange(12), b"f:" + qualifier, b"v%d" % time * (kind == PUT), time, kind)


def test_repeats_and_order_do_not_matter(server, thrift1, thrift2, admin, table_name):
    in_order, shuffled = f"{table_name}a", f"{table_name}b"
    for name in (in_order, shuffled):
        thrift1.createTable(name, [{"name": "f", "maxVersions": 99}])
    chance = random.Random(1)
    cells = [random_cell(chance) for _ in range(300)]
    mixed = chance.sample(cells * 2, 600)
    for i in range(0, 300, 50):
        ours = [(shuffled, mixed[2 * j : 2 * j + 2]) for j in range(i, i + 50)]
        replicate(server, *ours[:25], (in_order, cells[i : i + 50]), *ours[25:])
        admin.sweepRegions(shuffled, "", False)
    assert versions(thrift2, shuffled) == versions(thrift2, in_order) != []


@pytest.mark.parametrize("kind", [VERSION, FAMILY_VERSION, COLUMN, FAMILY])
def test_no_delete_is_undone_by_a_late_copy(start_server, kind):
    server = start_server()
    server.client().createTable("t", [{"name": "f"}])
    replicate(server, ("t", [pack_cell(b"r", b"f:q" if kind in {VERSION, COLUMN} else b"f:", b"", 5, kind)]))
    server.kill()
    server.start()
    server.client("Admin").sweepRegions("t", "", False)
    server.client("Admin").splitRegion("t", "", "m")
    tables.put(server.client(2), "t", "r", "f:q", "stale", timestamp=5)
    assert versions(server.client(2), "t") == []


def test_ttl_is_kept_and_the_wals_own_events_are_skipped(server, thrift2, table):
    expired = pack_cell(b"r", b"f:old", b"v", 5, tags=short(b"\x08" + counter(1)))
    event = pack_cell(b"METAROW", b"METAFAMILY:HBASE::REPLICATION_MARKER", b"", 5)
    replicate(server, (table, [expired, pack_cell(b"r", b"f:q", b"v", 5)]), ("any", [event]))
    assert versions(thrift2, table) == [(b"r", b"q", 5, b"v")]


@pytest.mark.parametrize(
    ("cell", "words"),
    [
        (pack_cell(b"r", b"f:q", b"v", 5, tags=short(b"\x02x")), "visibility label or an ACL"),
        (pack_cell(b"r", b"METAFAMILY:HBASE::BULK_LOAD", b"", 5), "bulk load"),
        (pack_cell(b"r", b"f:q", b"v"), "must have a timestamp"),
        (pack_cell(b"r", b"f:q", counter(1), 5, kind=17), "type 17"),
        (pack_cell(b"r", b"absent:q", b"v", 5), "absent"),
        (b"", "fewer cells"),
    ],
)
def test_edit_that_cannot_be_applied_is_not_acknowledged(server, thrift2, table, cell, words):
    with pytest.raises(RemoteError, match=words):
        replicate(server, (table, [cell]))
    assert versions(thrift2, table) == []


def test_delete_that_would_depend_on_order_is_refused(server, table_name):
    script = f"create '{table_name}', {{NAME => 'f', NEW_VERSION_BEHAVIOR => true}}"
    assert run("shell", "--server", server.address, "-c", script).returncode == 0
    with pytest.raises(RemoteError, match="NEW_VERSION_BEHAVIOR"):
        replicate(server, (table_name, [pack_cell(b"r", b"f:q", b"", 5, COLUMN)]))


def test_source_needs_the_right_to_write(start_server, tmp_path):
    users = tmp_path / "users"
    assert run("user", "add", "--auth", users, "--range", "127.0.0.1", "--write", "ours").returncode == 0
    (tmp_path / "init").write_text("create 'ours', 'f'\ncreate 'theirs', 'f'\n")
    server = start_server("--auth", users, "--init", tmp_path / "init")
    cells = [pack_cell(b"r", b"f:q", b"v", 5)]
    replicate(server, ("ours", cells))
    with pytest.raises(RemoteError, match="Insufficient permissions"):
        replicate(server, ("theirs", cells))
    assert "is held up at the table 'theirs'" in server.log
