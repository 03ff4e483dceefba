"""How much a gateway asks of its cluster, and of its own memory."""

import itertools
import urllib.request

import pytest

from cluster.faults.relay import fail_with, pass_on
from harness.rpc_client import decode
from harness.server import Gateway
from harness.threads import in_parallel
from harness.thrift_client import RemoteError


def put(row, value="v", qualifier="q"):
    return {"row": row, "columnValues": [{"family": "f", "qualifier": qualifier, "value": value}]}


def test_questions_about_one_table_need_no_master(gateway, relay, table):
    one, two, name = gateway.client(1), gateway.client(2), {"qualifier": table}
    relay.calls.clear()
    assert one.isTableEnabled(table) and two.isTableEnabled(name) and two.isTableAvailable(name)
    assert two.tableExists(name) and not two.tableExists({"qualifier": "absent"})
    assert one.getRegionInfo(f"{table},r,99999999999999")["name"].startswith(table.encode())
    urllib.request.urlopen(f"{gateway.url}/{table}/exists").close()
    scanner = urllib.request.Request(f"{gateway.url}/{table}/scanner", b'{"column": ["Zg=="]}')
    scanner.add_header("Content-Type", "application/json")
    urllib.request.urlopen(scanner).close()
    assert {call.method for call in relay.calls} <= {"Get", "GetRegionLoad"}


def test_tables_are_listed_by_name_with_one_read_of_their_states(gateway, relay, thrift1, table):
    thrift1.createTable(f"{table}_off", [{"name": "f"}])
    thrift1.disableTable(f"{table}_off")
    relay.calls.clear()
    lookups = relay.lookups
    assert gateway.client().getTableNamesWithIsTableEnabled() == thrift1.getTableNamesWithIsTableEnabled()
    assert relay.lookups == lookups + 1
    assert [call.method for call in relay.calls] == ["GetActiveMaster", "GetTableNames"]


def test_batch_that_exceeds_a_quota_by_itself_is_made_smaller(gateway, relay, thrift2, table):
    def allow_fifty(call):
        is_small = sum(len(decode(part)[3]) for part in call.request[1]) <= 50
        return (pass_on if is_small else fail_with("quotas.RpcThrottlingException"))(call)

    relay.plan("Multi", itertools.repeat(allow_fifty))
    gateway.client(2).putMultiple(table, [put(f"{i:03}") for i in range(200)])
    assert len(thrift2.getScannerResults(table, {}, 1000)) == 200


@pytest.mark.unsanitized
def test_replies_to_gets_stay_within_memory(tmp_path, relay, thrift2, table):
    for i in range(36):
        thrift2.put(table, put("large", bytes(1 << 20), str(i)))
    thrift2.put(table, put("small", bytes(3 << 20)))
    with Gateway(tmp_path / "gateway", relay.address, "--memory", "64MiB") as gateway:
        with pytest.raises(RemoteError, match="has 36 MiB, and --memory leaves 32"):
            gateway.client(2).get(table, {"row": "large"})
        client = gateway.client(2)
        for _ in range(12):  # more than fit at once
            assert client.exists(table, {"row": "small"})
        clients = [gateway.client(2) for _ in range(16)]
        assert all(in_parallel(*(lambda client=client: client.exists(table, {"row": "small"}) for client in clients)))
