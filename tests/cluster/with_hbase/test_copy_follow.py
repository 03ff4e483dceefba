"""`rowgate copy --follow` into a real HBase."""

import random

from harness.server import wait_until
from integration.transfer import tables
from integration.transfer.followed import FAMILIES, FollowedCopy, change_randomly
from integration.transfer.test_copy_follow import shell


def test_copy_under_load_ends_with_a_clean_comparison(hbase, start_server, thrift2, table_name, tmp_path):
    source, rng = start_server(), random.Random(1)
    client = source.client(2)
    client.createTable({"tableName": tables.table_name(table_name), "columns": FAMILIES}, ["r15"])
    change_randomly(client, table_name, rng, 1000)
    with FollowedCopy(tmp_path / "copy.log", source, ["--from", source.address, "--to-cluster", hbase.master]) as copy:
        while "Caught up" not in copy.log:
            assert copy.process.poll() is None, copy.log
            change_randomly(client, table_name, rng, 100)
        for turn in range(30):
            change_randomly(client, table_name, rng, 200, range(1, 6) if turn >= 26 else ())
            if turn == 10:
                copy.kill_and_start()
            elif turn == 15:
                shell(source, f"alter '{table_name}', 'added'; put '{table_name}', 'r', 'added:q', 'v'")
            elif turn % 4 == 3:
                copy.wait_until_applied()
                copy.verify()
                shell(source, f"major_compact '{table_name}'")
        copy.wait_until_applied()
        copy.stop()
        copy.verify()
        assert copy.log.count(": copied") == 1, copy.log
    assert tables.cells(thrift2, table_name) == tables.cells(client, table_name) != []


def test_schema_changes_and_surplus_versions(hbase, start_server, thrift2, table_name, tmp_path):
    source, table = start_server(), f"{table_name}:t"
    client = source.client(2)
    steps = [
        f"create_namespace '{table_name}'; create 'T', 'f', SPLITS => ['m']; put 'T', 'r', 'f:q', '1'",
        "snapshot 'T', 's'; truncate_preserve 'T'; put 'T', 'z', 'f:q', '2'",
        "alter 'T', NAME => 'f', VERSIONS => 2; put 'T', 'z', 'f:q', '3'; alter 'T', READONLY => true",
        "disable 'T'; restore_snapshot 's'; enable 'T'",
    ]
    with FollowedCopy(tmp_path / "copy.log", source, ["--from", source.address, "--to-cluster", hbase.master]) as copy:
        for step in steps:
            shell(source, step.replace("'T'", f"'{table}'"))
            copy.wait_until_applied()
            copy.verify()
            attributes, *rest = tables.layout(thrift2, table)
            del attributes[b"rowgate.copy"]
            assert (attributes, *rest) == tables.layout(client, table)
        tables.put(client, table, "r", "f:q", "short-lived", ttl_ms=2000)
        wait_until(lambda: tables.rows(thrift2, table) == {"r": {"f:q": "short-lived"}})
        assert wait_until(lambda: tables.rows(thrift2, table) == {})
