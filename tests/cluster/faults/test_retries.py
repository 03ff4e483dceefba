"""Which gets and writes are sent again, and which never are."""

import itertools

import pytest

from cluster.faults.relay import HBASE, REFUSAL_ID, answer_with, fail_with, failure_frame, lose_reply, pass_on
from harness.rpc_client import counter, decode, pack_cell
from harness.server import Gateway
from harness.thrift_client import RemoteError
from integration.rest.recorder import Recorder, cell_set

COUNTER = {"family": "f", "qualifier": "n"}
PASSING = [
    "NotServingRegionException",
    "exceptions.RegionMovedException",
    "exceptions.RegionOpeningException",
    "RegionTooBusyException",
    "CallQueueTooBigException",
    "regionserver.RegionServerStoppedException",
]


def put(row, value, family="f"):
    return {"row": row, "columnValues": [{"family": family, "qualifier": "q", "value": value}]}


def values(client, table, row):
    return [cell["value"] for cell in client.get(table, {"row": row, "maxVersions": 9})["columnValues"]]


def refusal_of(call, *args):
    with pytest.raises(RemoteError) as caught:
        call(*args)
    return caught.value.fields


# Each takes a client and a table whose row `r` holds one version of f:q.
NOT_TWICE = {
    "increment": ("Mutate", lambda c, t: c.increment(t, {"row": "r", "columns": [COUNTER]})),
    "append": ("Mutate", lambda c, t: c.append(t, {"row": "r", "columns": put("r", "+")["columnValues"]})),
    "checked put": ("Mutate", lambda c, t: c.checkAndPut(t, "r", "f", "q", "old", put("r", "new"))),
    "checked delete": ("Mutate", lambda c, t: c.checkAndDelete(t, "r", "f", "q", "old", {"row": "r"})),
    "checked change": (
        "Multi",
        lambda c, t: c.checkAndMutate(
            t,
            "r",
            "f",
            "q",
            2,
            "old",
            {"row": "r", "mutations": [{"put": put("r", "new", "g")}, {"deleteSingle": {"row": "r", "timestamp": 1}}]},
        ),
    ),
    "delete of the newest version": (
        "Mutate",
        lambda c, t: c.deleteMultiple(
            t, [{"row": "r", "columns": [{"family": "f", "qualifier": "q"}], "deleteType": 0}]
        ),
    ),
}


@pytest.mark.parametrize("kind", NOT_TWICE)
def test_change_with_a_lost_reply_is_not_sent_again(gateway, relay, thrift2, table, kind):
    method, change = NOT_TWICE[kind]
    thrift2.put(table, put("r", "old"))
    relay.plan(method, [lose_reply])
    error = refusal_of(change, gateway.client(2), table)
    assert "outcome is unknown" in str(error["message"])
    assert error["canRetry"] is False
    assert relay.count(method) == 1
    assert values(thrift2, table, "r") != [b"old"]


def test_increment_is_not_sent_again_after_an_exception_that_leaves_doubt(gateway, relay, table):
    relay.plan("Mutate", [fail_with("java.io.IOException", text="cannot sync the log")])
    error = refusal_of(gateway.client().atomicIncrement, table, "r", "f:n", 1)
    assert "outcome is unknown" in str(error["message"])
    assert "cannot sync the log" in str(error["message"])
    assert (error["canRetry"], relay.count("Mutate")) == (False, 1)


def test_rest_does_not_invite_a_retry_of_an_increment_in_doubt(gateway, relay, table):
    relay.plan("Mutate", [lose_reply])
    reply = Recorder(gateway.port).put(f"/{table}/r?check=increment", cell_set(("r", "f:n", "1")))
    assert (reply.status, relay.count("Mutate")) == (500, 1)
    assert b"outcome is unknown" in reply.body and b"try again" not in reply.body.lower()


def test_refusal_of_a_connection_in_use_leaves_doubt(gateway, relay, table):
    relay.plan("Mutate", [lambda _: failure_frame(REFUSAL_ID, "ipc.FatalConnectionException", final=True)])
    assert "outcome is unknown" in str(refusal_of(gateway.client().atomicIncrement, table, "r", "f:n", 1))


def test_unknown_outcome_is_not_hidden_by_an_earlier_failure_in_its_batch(gateway, relay, table):
    relay.plan("Mutate", [fail_with("regionserver.NoSuchColumnFamilyException"), fail_with("java.io.IOException")])
    deletes = [{"row": row, "columns": [COUNTER], "deleteType": 0} for row in "ab"]
    error = refusal_of(gateway.client(2).deleteMultiple, table, deletes)
    assert "outcome is unknown" in str(error["message"])
    assert error["canRetry"] is False


def test_deletes_of_newest_versions_that_are_partly_applied_are_not_to_be_retried(tmp_path, relay, table):
    relay.plan("Mutate", itertools.chain([pass_on], itertools.repeat(fail_with("RegionTooBusyException"))))
    deletes = [{"row": row, "columns": [COUNTER], "deleteType": 0} for row in "ab"]
    with Gateway(tmp_path / "gateway", relay.address, "--cluster-timeout", "1s") as gateway:
        assert refusal_of(gateway.client(2).deleteMultiple, table, deletes)["canRetry"] is False


def test_list_of_increments_that_is_partly_applied_is_not_to_be_retried(gateway, relay, table):
    relay.plan("lookup", [pass_on] + [fail_with("java.io.IOException")] * 3)
    increments = [{"table": name, "row": "r", "column": "f:n", "ammount": 1} for name in [table, "other"]]
    error = refusal_of(gateway.client().incrementRows, increments)
    assert "Increment 2 failed, and those before it were applied" in str(error["message"])
    assert error["canRetry"] is False


def test_increment_that_was_turned_away_is_sent_again(gateway, relay, table):
    relay.plan("Mutate", map(fail_with, PASSING))
    assert gateway.client().atomicIncrement(table, "r", "f:n", 5) == 5
    assert relay.count("Mutate") == len(PASSING) + 1


def test_increment_notices_a_connection_that_died_while_idle(gateway, relay, table):
    client = gateway.client()
    assert client.atomicIncrement(table, "r", "f:n", 1) == 1
    relay.hang_up()
    assert client.atomicIncrement(table, "r", "f:n", 1) == 2


def test_gets_and_puts_are_sent_again(gateway, relay, table):
    client = gateway.client(2)
    for method in ["Mutate", "Get", "Multi"]:
        relay.plan(method, [lose_reply])
    client.put(table, put("a", "1") | {"timestamp": 1})
    assert values(client, table, "a") == [b"1"]
    results = client.getMultiple(table, [{"row": "b"}, {"row": "a"}])
    assert [len(result["columnValues"]) for result in results] == [0, 1]
    assert [relay.count(method) for method in ["Mutate", "Get", "Multi"]] == [2, 2, 2]


def test_calls_cost_one_round_trip_each(gateway, relay, table):
    client = gateway.client(2)
    client.put(table, put("a", "1"))
    relay.calls.clear()
    lookups = relay.lookups
    client.putMultiple(table, [put(f"r{i % 50}", "1") for i in range(100)])
    client.deleteSingle(table, {"row": "a"})
    client.get(table, {"row": "a"})
    assert len(client.getScannerResults(table, {}, 20)) == 20
    assert [call.method for call in relay.calls] == ["Multi", "Mutate", "Get", "Scan"]
    assert relay.lookups == lookups


def test_later_put_of_a_row_does_not_overtake_one_that_is_sent_again(gateway, relay, thrift2, table):
    def refuse_first(call):
        call.run()
        return answer_with({1: {1: [{1: 0, 3: {1: HBASE + "RegionTooBusyException", 2: ""}}, {1: 1, 2: {}}]}})(call)

    relay.plan("Multi", [refuse_first])
    gateway.client(2).putMultiple(table, [put("r", "first"), put("r", "second")])
    assert values(thrift2, table, "r")[0] == b"second"


def test_only_the_refused_part_of_a_batch_is_sent_again(gateway, relay, table):
    full = {1: HBASE + "MultiActionResultTooLarge", 2: ""}
    relay.plan("Multi", [answer_with({1: {1: [{1: 2, 3: full}, {1: 1, 2: {}}, {1: 0, 3: full}]}})])
    assert len(gateway.client(2).getMultiple(table, [{"row": row} for row in "abc"])) == 3
    assert len(decode(relay.calls[-1].request[1][0])[3]) == 2


@pytest.mark.parametrize(
    ("action", "n_attempts", "can_retry"),
    [(fail_with("DoNotRetryIOException", final=True), 1, False), (fail_with("java.io.IOException"), 3, True)],
)
def test_hopeless_call_fails_soon(gateway, relay, table, action, n_attempts, can_retry):
    relay.plan("Get", itertools.repeat(action))
    error = refusal_of(gateway.client().getRow, table, "r", {})
    assert str(error["message"]).rstrip("'").endswith("IOException: as the test asks")
    assert (relay.count("Get"), error["canRetry"]) == (n_attempts, can_retry)


def test_what_others_do_to_a_table_is_noticed(gateway, thrift1, thrift2, admin, table):
    client = gateway.client(2)
    client.putMultiple(table, [put("a", "1"), put("z", "2")])
    admin.splitRegion(table, "", "m")
    assert values(client, table, "z") == [b"2"]
    thrift1.disableTable(table)
    assert "is disabled" in str(refusal_of(values, client, table, "z"))
    thrift1.deleteTable(table)
    assert "TableNotFoundException" in str(refusal_of(values, client, table, "a"))
    thrift1.createTable(table, [{"name": "new"}])
    client.put(table, put("a", "3", "new"))
    assert values(thrift2, table, "a") == [b"3"]


def test_region_of_a_crashed_server_is_followed(gateway, relay, other_relay, table):
    relay.moved[table] = other_relay
    client = gateway.client()
    assert client.atomicIncrement(table, "r", "f:n", 1) == 1
    other_relay.crash()
    relay.moved.clear()
    assert client.atomicIncrement(table, "r", "f:n", 1) == 2
    assert (other_relay.count("Mutate"), relay.count("Mutate")) == (1, 1)


CELL = pack_cell(b"r", b"f:q", b"v", 1)
MALFORMED = {
    "more cells than bytes": answer_with({1: {2: 2**31 - 1}}, CELL),
    "a negative count": answer_with({1: {2: -1}}, CELL),
    "a short cell": answer_with({1: {2: 1}}, CELL[:-1]),
    "another row": answer_with({1: {2: 1}}, pack_cell(b"x", b"f:q", b"v", 1)),
    "an unknown type": answer_with({1: {2: 1}}, pack_cell(b"r", b"f:q", b"v", 1, kind=17)),
    "no message": answer_with({1: b"\xff"}),
}


@pytest.mark.parametrize("fault", MALFORMED)
def test_malformed_reply_is_an_error(gateway, relay, table, fault):
    client = gateway.client()
    relay.plan("Get", [MALFORMED[fault]] * 3 + [pass_on])
    assert "is malformed" in str(refusal_of(client.getRow, table, "r", {}))
    assert client.getRow(table, "r", {}) == []


@pytest.mark.parametrize("value", [None, b"", counter(1)[:7]])
def test_increment_without_a_sound_result_is_an_error(gateway, relay, table, value):
    block = b"" if value is None else pack_cell(b"r", b"f:n", value, 1)
    relay.plan("Mutate", [answer_with({1: {2: int(bool(block))}}, block)])
    assert refusal_of(gateway.client().atomicIncrement, table, "r", "f:n", 1)["canRetry"] is False


def test_cells_may_come_in_the_message(gateway, relay, table):
    relay.plan("Get", [answer_with({1: {1: {1: "r", 2: "f", 3: "q", 4: 7, 5: 4, 6: "v"}}})])
    assert values(gateway.client(2), table, "r") == [b"v"]


@pytest.mark.unsanitized
def test_reply_over_the_limit_is_skipped(gateway, relay, table):
    def flood(call):
        head, mib = answer_with({})(call)[4:], 257
        call.client.sendall((len(head) + (mib << 20)).to_bytes(4) + head)
        for _ in range(mib):
            call.client.sendall(bytes(1 << 20))
        return b""

    relay.plan("Get", [flood])
    client = gateway.client()
    assert "the limit is 256" in str(refusal_of(client.getRow, table, "r", {}))
    assert client.getRow(table, "r", {}) == []
    relay.plan("Mutate", [flood])
    assert "outcome is unknown" in str(refusal_of(client.atomicIncrement, table, "r", "f:n", 1))
    assert gateway.anonymous_mib() < 50
