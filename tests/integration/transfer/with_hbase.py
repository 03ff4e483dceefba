"""Moves a random table from a real HBase to rowgate and back, by `copy` and by the files of Export and Import.

usage: PYTHONPATH=tests python3 tests/integration/transfer/with_hbase.py THRIFT2_PORT COMMAND...

The HBase is on loopback, and COMMAND runs one of its Java classes, as `hbase` does.
"""

import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

from harness.server import Server, run
from harness.thrift_client import Client
from integration.transfer import tables


def rowgate(*args, **options):
    result = run(*args, **options)
    assert result.returncode == 0, result.stderr


def drop(client, table):
    client.disableTable(tables.table_name(table))
    client.deleteTable(tables.table_name(table))


def truncate(client, table):
    client.disableTable(tables.table_name(table))
    client.truncateTable(tables.table_name(table), True)


def main(port, *command):
    hbase, gateway, table = Client(2, int(port)), f"127.0.0.1:{port}", f"trip_{uuid.uuid4().hex[:8]}"
    tables.make_random_table(hbase, table, 1)
    cells, layout = tables.cells(hbase, table), tables.layout(hbase, table)

    def check(client, trip):
        assert tables.cells(client, table) == cells
        assert tables.layout(client, table) == layout
        print(f"{trip}: {len(cells)} cells in {len(layout[2]) + 1} regions are unchanged")

    with tempfile.TemporaryDirectory() as folder, Server(Path(folder, "data")) as server:

        def job(name, *args):
            subprocess.run([*command, f"org.apache.hadoop.hbase.mapreduce.{name}", *args], cwd=folder, check=True)

        ours = server.client(2)
        rowgate("copy", "--from", gateway, "--to", server.address, "--verify", table)
        check(ours, "copy from HBase")
        drop(hbase, table)
        rowgate("copy", "--from", server.address, "--to", gateway, "--verify", table)
        check(hbase, "copy to HBase")

        job("Export", table, f"file://{folder}/out", str(tables.ALL_VERSIONS))
        truncate(ours, table)
        rowgate("import", "--server", server.address, table, f"{folder}/out")
        check(ours, "Export, then rowgate import")
        with open(f"{folder}/back.seq", "wb") as file:
            rowgate("export", "--server", server.address, "--format", "hbase", table, stdout=file)
        truncate(hbase, table)
        job("Import", table, f"file://{folder}/back.seq")
        check(hbase, "rowgate export, then Import")
    drop(hbase, table)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
