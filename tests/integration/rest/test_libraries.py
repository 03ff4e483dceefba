"""Published REST clients, unchanged: each creates, puts, gets, scans and deletes."""

import json
import subprocess
from pathlib import Path

import pytest
import starbase
from hbase.admin import HBaseAdmin
from hbase.delete import Delete
from hbase.get import Get
from hbase.put import Put
from hbase.rest_client import HBaseRESTClient
from hbase.scan import Scan
from hbase.scan_filter_helper import build_prefix_filter

NODE_PREFIX = Path(__file__).parents[3] / "build"  # where ./dev installs npm's package

pytestmark = pytest.mark.unsanitized


def test_starbase(server, table_name):
    connection = starbase.Connection(port=server.port)
    table = connection.table(table_name)
    assert table.create("f", "g") == 201
    assert table.insert("a", {"f": {"name": "Mira"}, "g": {"city": "Oslo"}}) == 200
    batch = table.batch()
    batch.insert("b", {"f": {"name": "Noor"}})
    batch.commit(finalize=True)
    assert table.fetch("a") == {"f": {"name": "Mira"}, "g": {"city": "Oslo"}}
    assert table.remove("a", "g", "city") == 200
    assert list(table.fetch_all_rows(with_row_id=True)) == [
        {"a": {"f": {"name": "Mira"}}},
        {"b": {"f": {"name": "Noor"}}},
    ]
    assert table.drop() == 200
    assert table_name not in connection.tables()


def test_hbase_rest_py(server, table_name):
    client = HBaseRESTClient([f"http://{server.address}"])
    admin = HBaseAdmin(client)
    assert admin.table_create_or_update(table_name, [{"name": "f"}]) == ""
    assert Put(client).bulk(table_name, [("a", {"f:name": "Mira"}), ("b", {"f:name": "Noor"})], timestamp=5) == ""
    assert "Mira" in str(Get(client).get(table_name, "a"))
    scan = Scan(client)
    assert scan.scan(table_name, build_prefix_filter("b")) == (True, Get(client).get(table_name, "b"))
    assert scan.scan_next() == (False, None)
    assert Delete(client).delete(table_name, "a") == ""
    assert Get(client).get(table_name, "a")["status_code"] == 404
    assert admin.table_delete(table_name) == ""


def test_hbase_from_npm(server, table_name):
    script = Path(__file__).with_name("npm_client.js").read_text()
    command = ["node", "-", str(server.port), table_name]
    output = subprocess.run(
        command, input=script, cwd=NODE_PREFIX, check=True, text=True, stdout=subprocess.PIPE
    ).stdout
    assert json.loads(output) == {"got": ["Mira"], "scanned": ["Noor"], "left": ["b"], "exists": False}
