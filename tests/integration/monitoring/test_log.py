"""What the log says of changes and of slow calls."""

import re

import pytest

from harness import raw, rpc_client
from harness.server import Gateway, run
from harness.thrift_client import RemoteError
from integration.access.logins import HttpClient, RpcClient, SaslClient, write_users

SCRIPT = """
create_namespace 'shop'
create 'shop:t', 'f', 'né'
alter 'shop:t', 'g'
alter 'shop:t', {NAME => 'g', VERSIONS => 3}
alter 'shop:t', {NAME => 'g', METHOD => 'delete'}
snapshot 'shop:t', 's'
truncate 'shop:t'
disable 'shop:t'
restore_snapshot 's'
drop 'shop:t'
clone_snapshot 's', 'copy'
delete_snapshot 's'
drop_namespace 'shop'
"""


def changes(server):
    return re.findall(r"info Change: (.*); asked by the (.*)", re.sub(r"(127\.0\.0\.\d):\d+", r"\1", server.log))


@pytest.mark.parametrize("back_end", ["folder", "cluster"])
def test_each_change_has_one_line(start_server, tmp_path, back_end):
    server = start_server()
    with Gateway(tmp_path / "gateway", server.address) as gateway:
        asked = gateway if back_end == "cluster" else server
        assert run("shell", "-n", "--server", asked.address, input=SCRIPT).returncode == 0
    assert [change for change, _ in changes(asked)] == [
        "created namespace 'shop'",
        r"created table 'shop:t' with the families 'f', 'n\xC3\xA9'",
        "added family 'g' to table 'shop:t'",
        "altered family 'g' of table 'shop:t'",
        "dropped family 'g' of table 'shop:t'",
        "took snapshot 's' of table 'shop:t'",
        "disabled table 'shop:t'",
        "truncated table 'shop:t'",
        "disabled table 'shop:t'",
        "restored snapshot 's' over table 'shop:t'",
        "dropped table 'shop:t'",
        "cloned snapshot 's' into table 'copy'",
        "deleted snapshot 's'",
        "dropped namespace 'shop'",
    ]


def test_a_change_names_who_asked_in_every_front_end(start_server, tmp_path):
    groups = {"user ada": "admin=*", "user bob": "read=*", "range 127.0.0.2": "admin=*"}
    (tmp_path / "init").write_text("create 't', 'f'")
    server = start_server("--auth", write_users(tmp_path / "users", groups), "--init", tmp_path / "init")
    with SaslClient(server, 1, "bob") as client, pytest.raises(RemoteError):
        client.disableTable("t")
    with SaslClient(server, 2, "ada") as client:
        client.addColumnFamily({"qualifier": "t"}, {"name": "g"})
        with pytest.raises(RemoteError):
            client.deleteTable({"qualifier": "t"})
    with SaslClient(server, 1, "ada") as client:
        client.disableTable("t")
    with RpcClient(server, "127.0.0.2") as java:
        java.call("DeleteTable", {1: {1: "default", 2: "t"}})
    with HttpClient(server, "ada") as web:
        web("POST", "/namespaces/n")
    assert changes(server) == [
        ("created table 't' with the families 'f'", "--init script"),
        ("added family 'g' to table 't'", "user ada at 127.0.0.1, with thrift2 addColumnFamily"),
        ("disabled table 't'", "user ada at 127.0.0.1, with thrift1 disableTable"),
        ("dropped table 't'", "range 127.0.0.2 at 127.0.0.2, with rpc DeleteTable"),
        ("created namespace 'n'", "user ada at 127.0.0.1, with rest createNamespace"),
    ]


def test_a_slow_call_names_its_table(start_server):
    server = start_server("--slow-call", "1ms")
    one, two = server.client(1), server.client(2)
    two.createTable({"tableName": {"qualifier": "t"}, "columns": [{"name": "f"}]}, list("stuvwxyz"))
    one.mutateRow("t", "r", [{"column": "f:q", "value": bytes(8 * raw.MIB)}])
    one.scannerGetList(one.scannerOpen("t", "", []), 1)
    two.getScannerRows(two.openScanner("t", {}), 1)
    with rpc_client.Connection(server.port) as java:
        opened, _ = java.call("Scan", {1: rpc_client.region(java.regions("t")[0]), 2: {}, 4: 0})
        java.call("Scan", {3: opened[2], 4: 1, 6: 0})
    slow = re.findall(r"Slow call: \w+ (\w+) took .* table '(.*?)'", server.log)
    assert {(method, "t") for method in ("createTable", "scannerGetList", "getScannerRows", "Scan")} <= set(slow)
    assert [method for method, table in slow if not table] == []
