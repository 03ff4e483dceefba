"""`rowgate copy --follow` into a real HBase."""

import random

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
