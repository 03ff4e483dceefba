"""Rights on namespaces and tables, address ranges, and who owns a scanner or a nonce."""

import json
import socket
from urllib.parse import urlsplit

import happybase
import pytest

from harness import rpc_client as rpc
from harness.server import Gateway
from harness.thrift_client import RemoteError
from integration.access.logins import DENIED, HttpClient, RpcClient, SaslClient, write_users

TABLES = """
create_namespace 'shop'
create_namespace 'vault'
create 'shop:orders', 'f', SPLITS => ['m']
create 'vault:keys', 'f', SPLITS => ['m']
create 'logs', 'f'
put 'logs', 'a', 'f:q', '1'
put 'logs', 'b', 'f:q', '2'
put 'vault:keys', 'a', 'f:q', 'secret'
snapshot 'vault:keys', 'of_keys'
snapshot 'logs', 'of_logs'
"""
SHOP = "admin=shop:*\nread=logs"
CHANGE = [{"column": "f:q", "value": "v"}]


def refused(reason=DENIED):
    return pytest.raises(RemoteError, match=reason)


on_both_back_ends = pytest.mark.parametrize("back_end", ["folder", "cluster"])


@on_both_back_ends
def test_no_spelling_of_a_name_leads_into_another_namespace(guarded):
    server = guarded({"user ada": "read=default:*;shop:*"}, init=TABLES)
    with SaslClient(server, 1, "ada") as ada:
        for table in ["default:vault:keys", ":vault:keys", "shop:../vault:keys", "shop:orders,,", "logs\0", ""]:
            with refused(f"Illegal|{DENIED}"):
                ada.getRow(table, "a")


@on_both_back_ends
def test_a_right_ends_at_its_namespace_or_table(guarded):
    server = guarded({"user ada": SHOP, "user root": "write=*"}, init=TABLES)
    with SaslClient(server, 1, "ada") as ada, SaslClient(server, 1, "root") as root:
        ada.mutateRow("shop:orders", "r", CHANGE)
        ada.createTable("shop:more", [{"name": "f"}])
        assert ada.getRow("logs", "a") == ada.getRow("default:logs", "a") != []
        for table in ["vault:keys", "vault:absent", "logs2", "log", "shop", "shopping:orders", "vault:logs"]:
            with refused(f"the user ada lacks the right 'read' on '{table}'"):
                ada.getRow(table, "a")
        with refused("lacks the right 'write' on 'logs'"):
            ada.incrementRows([{"table": "logs", "row": "r", "column": "f:n", "ammount": 1}])
        with refused():
            ada.createTable("orders", [{"name": "f"}])
        with refused("lacks the right 'admin' on 'hbase:acl'"):
            root.mutateRow("hbase:acl", "r", CHANGE)


def test_lists_and_pages_show_only_what_may_be_read(guarded):
    groups = {"user ada": SHOP, "range 127.0.0.2": SHOP, "user root": "admin=*", "user monitor": ""}
    server = guarded(groups, "--slow-call", "1ms", init=TABLES)
    with SaslClient(server, "Admin", "root") as root:
        root.splitRegion("vault:keys", None, "t")
    with SaslClient(server, 2, "ada") as client, SaslClient(server, "Admin", "ada") as admin:
        assert client.listNamespaces() == ["default", "shop"]
        assert [name["qualifier"] for name in client.getTableNamesByPattern(".*", True)] == [b"logs", b"orders"]
        assert [snapshot["name"] for snapshot in admin.listSnapshots()] == ["of_logs"]
        assert admin.getStatus()["events"] == []
    with HttpClient(server, "ada") as ada, HttpClient(server, "root") as root, HttpClient(server, "monitor") as monitor:
        root.make_slow_call("vault:keys")
        for path in ["/", "/namespaces", "/-/metrics", "/-/page/overview", "/-/page/tables?draw=vault:keys"]:
            assert "vault" in root("GET", path).text
            assert "shop" in ada("GET", path).text and "vault" not in ada("GET", path).text
            assert monitor("GET", path).status == 200 and "shop" not in monitor("GET", path).text
        assert [json.loads(client("GET", "/status/cluster").text)["regions"] for client in (root, ada)] == [7, 4]
        for route in "rows", "value", "table":
            assert ada("GET", f"/-/page/{route}?table=vault:keys&start=cg==").status == 403
    with RpcClient(server, "127.0.0.2") as java:
        _, cells = java.call("Scan", {1: rpc.region(rpc.META), 2: {}, 4: 100})
        assert {row.split(b",")[0] for row, _, _ in cells} == {b"logs", b"shop:orders"}


@on_both_back_ends
def test_snapshots_and_region_names_are_no_way_round(guarded):
    server = guarded({"user ada": SHOP, "user root": "admin=*"}, init=TABLES)
    with SaslClient(server, "Admin", "ada") as ada, SaslClient(server, "Admin", "root") as root:
        for attempt in (ada.restoreSnapshot, ada.deleteSnapshot, lambda name: ada.cloneSnapshot(name, "shop:copy")):
            with refused("SnapshotDoesNotExistException"):
                attempt("of_keys")
        for attempt in (ada.restoreSnapshot, ada.deleteSnapshot, lambda name: ada.cloneSnapshot(name, "copy")):
            with refused():
                attempt("of_logs")
        with refused():
            ada.takeSnapshot("mine", "vault:keys")
        ada.cloneSnapshot("of_logs", "shop:copy")

        keys, orders = ([region["name"] for region in root.listRegions(name)] for name in ("vault:keys", "shop:orders"))
        for table, first, second in [
            (None, *keys),
            (None, keys[0][-33:-1], keys[1][-33:-1]),
            ("shop:orders", *keys),
            (None, orders[0], keys[1]),
        ]:
            with refused():
                ada.mergeRegions(table, first, second)
        ada.mergeRegions(None, orders[0][-33:-1], orders[1])
        assert [len(root.listRegions(name)) for name in ("vault:keys", "shop:orders")] == [2, 1]


def test_happybase_gets_the_rights_of_all_ranges_around_it(guarded):
    groups = {"range 127.0.0.0/8": "read=logs", "range ::ffff:127.0.0.0/127": "write=shop:*", "range ::/0": "admin=*"}
    server = guarded(groups | {"range 127.0.0.0": "admin=*", "user ada": ""}, init=TABLES)
    connection = happybase.Connection("127.0.0.1", server.port)
    connection.table("shop:orders").put(b"r", {b"f:q": b"v"})
    assert [key for key, _ in connection.table("logs").scan()] == [b"a", b"b"]
    with pytest.raises(Exception, match="the range 127.0.0.0/31 lacks the right 'write' on 'logs'"):
        connection.table("logs").put(b"r", {b"f:q": b"v"})
    connection.close()
    with HttpClient(server, source="127.0.0.2") as wider, HttpClient(server, "ada") as ada:
        assert [wider("GET", path).status for path in ("/logs/a", "/shop:orders/r")] == [200, 403]
        assert ada("GET", "/logs/a").status == 403, "a login replaces the rights of the address"


@pytest.mark.parametrize(("heading", "status"), [("range socket", 200), ("range 127.0.0.1", 401)])
def test_the_unix_socket_is_a_range_of_its_own(guarded, tmp_path, monkeypatch, heading, status):
    monkeypatch.chdir(tmp_path)  # a socket's path is short
    server = guarded({heading: "read=*"}, "--socket", "s")
    with HttpClient(server) as client:
        client.sock = socket.socket(socket.AF_UNIX)
        client.sock.connect("s")
        assert client("GET", "/").status == status


@pytest.mark.parametrize("source", ["127.0.0.1", "127.0.0.2"], ids=["stranger", "without the right"])
def test_the_java_client_is_led_to_a_final_refusal(guarded, source):
    server = guarded({"range 127.0.0.2": SHOP}, init=TABLES)
    with RpcClient(server, source) as java:
        for table in ("vault:keys", "vault:absent"):
            look_up = {3: f"{table},z,99999999999999", 4: f"{table},,", 15: 1}
            _, cells = java.call("Scan", {1: rpc.region(rpc.META), 2: look_up, 4: 1})
            assert cells[0][0].startswith(f"{table},,1.".encode()), "one made-up region, whatever the table has"
            with pytest.raises(rpc.RemoteError, match=DENIED) as refusal:
                java.get(cells[0][0], b"z")
            assert refusal.value.final


def test_an_encoded_region_name_is_no_way_round(guarded):
    server = guarded({"range 127.0.0.2": SHOP, "range 127.0.0.3": "admin=*"}, init=TABLES)
    with RpcClient(server, "127.0.0.2") as java, RpcClient(server, "127.0.0.3") as root:
        logs, keys = ({1: {1: 2, 2: root.regions(name)[0][-33:-1]}, 2: {1: "a"}} for name in ("logs", "vault:keys"))
        assert java.call("Get", logs)[1] == [(b"a", b"f:q", b"1")]
        with pytest.raises(rpc.RemoteError, match="is not online"):
            java.call("Get", keys)


def test_a_scanner_serves_only_the_user_who_opened_it(guarded):
    groups = {"user ada": "read=*", "user root": "admin=*", "range 127.0.0.2": "read=*", "range 127.0.0.3": "admin=*"}
    server = guarded(groups, init=TABLES)
    with SaslClient(server, 1, "ada") as ada, SaslClient(server, 1, "root") as root:
        scanner = ada.scannerOpen("logs", "")
        for attempt in (root.scannerGet, root.scannerClose):
            with refused("scanner ID is invalid"):
                attempt(scanner)
    with SaslClient(server, 1, "ada") as again:
        assert [row["row"] for row in again.scannerGetList(scanner, 5)] == [b"a", b"b"]

    with SaslClient(server, 2, "ada") as ada, SaslClient(server, "Admin", "root") as root, refused("is unknown"):
        root.getRawRows(ada.openScanner("logs", {}), 5)

    with HttpClient(server, "ada") as ada, HttpClient(server, "root") as root:
        path = urlsplit(ada("PUT", "/logs/scanner", "{}").getheader("Location")).path
        assert [root(verb, path).status for verb in ("GET", "DELETE")] == [404, 404]
        assert len(json.loads(ada("GET", path).text)["Row"]) == 2

    with RpcClient(server, "127.0.0.2") as opener, RpcClient(server, "127.0.0.3") as other:
        scanner = opener.call("Scan", {1: rpc.region(opener.regions("logs")[0]), 2: {}, 4: 1})[0][2][0]
        with pytest.raises(rpc.RemoteError, match="Unknown scanner"):
            other.call("Scan", {3: scanner, 4: 1})
        assert opener.call("Scan", {3: scanner, 4: 1})[1] == [(b"b", b"f:q", b"2")]


def test_anothers_nonce_does_not_fetch_its_result(guarded):
    server = guarded({"range 127.0.0.2": "write=*", "range 127.0.0.3": "write=logs"}, init=TABLES)
    append = rpc.mutation(rpc.APPEND, b"a", b"!", nonce=7)
    with RpcClient(server, "127.0.0.2") as first, RpcClient(server, "127.0.0.3") as second:
        assert first.mutate(first.regions("vault:keys")[0], append) == (True, [b"secret!"])
        assert second.mutate(second.regions("logs")[0], append) == (True, [b"1!"])


def test_a_stranger_learns_that_the_cluster_is_down_but_not_where_it_is(start_server, users, tmp_path):
    cluster = start_server()
    with Gateway(tmp_path / "gateway", cluster.address, "--auth", write_users(users, {})) as server:
        cluster.kill()
        with HttpClient(server) as stranger:
            response = stranger("GET", "/-/healthy")
    assert response.status == 503
    assert response.text == "The store does not answer: a user who may read everything is told why\n"


def test_read_only_binds_an_admin_too(guarded):
    server = guarded({"user root": "admin=*"}, "--read-only", init=TABLES)
    with HttpClient(server, "root") as root, HttpClient(server) as stranger:
        assert [root(verb, "/logs/a").status for verb in ("DELETE", "GET")] == [403, 200]
        assert stranger("GET", "/logs/a").status == 401
