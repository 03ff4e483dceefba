"""What HBase's Java client relies on, but cannot be made to show: stale names, resent calls and lost replies."""

import random

import pytest

from harness.rpc_client import (
    APPEND,
    INCREMENT,
    META,
    PUT,
    Connection,
    RemoteError,
    counter,
    decode,
    greeting,
    mutation,
    pack_cell,
    region,
)
from harness.threads import in_parallel

FILTERS = "org.apache.hadoop.hbase.filter."


def refusal(action, *args):
    with pytest.raises(RemoteError) as caught:
        action(*args)
    return caught.value


def fresh_nonce():
    return random.SystemRandom().randrange(1, 2**64)


def split(rpc, table, name, key):
    info = decode(rpc.get(META, name)[0].removeprefix(b"PBUF"))
    rpc.call("SplitRegion", {1: {1: info[1], 2: info[2], 3: info[3]}, 2: key})
    return rpc.regions(table)


def fill(rpc, name, rows):
    actions = [{1: index, 2: {1: row, 2: PUT, 8: 1}} for index, row in enumerate(rows)]
    rpc.call("Multi", {1: {1: region(name), 3: actions}}, b"".join(pack_cell(row, b"f:q", row) for row in rows))


def test_thrift_sees_what_rpc_writes(rpc, name, table, thrift1):
    rpc.mutate(name, mutation(PUT, b"r", b"from rpc"))
    assert thrift1.get(table, "r", "f:q")[0]["value"] == b"from rpc"


def test_a_client_without_a_codec_gets_its_cells_in_protobuf(server, rpc, name):
    fill(rpc, name, [b"a", b"b"])
    with Connection(server.port, greeting(codec=None)) as plain:
        response, block = plain.call("Scan", {1: region(name), 2: {}, 4: 10})
    cells = [decode(decode(result)[1][0]) for result in response[5]]
    assert block == []
    assert [cell[1] + cell[2] + cell[3] + cell[6] for cell in cells] == [
        [b"a", b"f", b"q", b"a"],
        [b"b", b"f", b"q", b"b"],
    ]


def test_meta_is_in_its_own_order_in_both_directions(rpc, table_name):
    keys = [b"!", b"m", b"m!", b"m,1"]
    rpc.call("CreateTable", {1: {1: {1: "default", 2: table_name}, 3: {1: "f"}}, 2: keys})
    names = rpc.regions(table_name)
    assert [name.partition(b",")[2].rpartition(b",")[0] for name in names] == [b"", *keys]
    for row, index in {" ": 0, "!": 1, "m": 2, "m ": 2, "m,": 3, "m,1": 4, "z": 4}.items():
        scan = {3: f"{table_name},{row},99999999999999", 4: f"{table_name},,", 15: 1, 22: 1}
        assert rpc.call("Scan", {1: region(META), 2: scan, 4: 1, 5: 1})[1][0][0] == names[index]


def test_a_stale_name_is_not_served_and_an_open_scanner_goes_on(rpc, table, name):
    fill(rpc, name, [b"a", b"m", b"z"])
    opened, _ = rpc.call("Scan", {1: region(name), 2: {}, 4: 1})
    low, high = split(rpc, table, name, b"m")

    stale = refusal(rpc.get, name, b"a")
    assert (stale.kind, stale.final) == ("NotServingRegionException", False)
    assert refusal(rpc.get, low, b"m").kind == "WrongRegionException"
    assert refusal(rpc.mutate, high, mutation(PUT, b"a", b"")).kind == "FailedSanityCheckException"
    assert [row for row, _, _ in rpc.call("Scan", {3: opened[2], 4: 9, 6: 0})[1]] == [b"m", b"z"]
    for part, reversed_, rows in [(low, 0, [b"a"]), (low, 1, [b"a"]), (high, 0, [b"m", b"z"]), (high, 1, [b"z", b"m"])]:
        assert [row for row, _, _ in rpc.call("Scan", {1: region(part), 2: {15: reversed_}, 4: 9})[1]] == rows


def test_a_resent_increment_or_append_counts_once_also_across_a_split(rpc, table, name):
    increment = mutation(INCREMENT, b"n", counter(5), nonce=fresh_nonce())
    append = mutation(APPEND, b"t", b"x", nonce=fresh_nonce())
    assert rpc.mutate(name, increment) == (True, [counter(5)])
    assert rpc.mutate(name, append) == (True, [b"x"])
    rpc.mutate(name, mutation(INCREMENT, b"n", counter(1)))
    _, high = split(rpc, table, name, b"m")

    assert rpc.mutate(high, increment) == (True, [counter(5)])
    _, cells = rpc.call("Multi", {1: {1: region(high), 3: [{1: 0, 2: increment}, {1: 1, 2: append}]}, 2: 1})
    assert [value for _, _, value in cells] == [counter(5), b"x"]
    assert rpc.get(high, b"n") + rpc.get(high, b"t") == [counter(6), b"x"]


def test_a_resent_schema_change_succeeds_again(rpc, table_name):
    request = {1: {1: {1: "default", 2: table_name}, 3: {1: "f"}}, 3: 1, 4: fresh_nonce()}
    assert rpc.call("CreateTable", request) == rpc.call("CreateTable", request)
    assert refusal(rpc.call, "CreateTable", request | {4: fresh_nonce()}).kind == "TableExistsException"


def test_a_lost_reply_ends_the_scanner(rpc, name):
    fill(rpc, name, [b"a", b"b", b"c", b"d"])
    scanner = rpc.call("Scan", {1: region(name), 2: {}, 4: 1})[0][2]
    assert rpc.call("Scan", {3: scanner, 4: 0, 6: 0, 10: 1})[1] == []
    assert rpc.call("Scan", {3: scanner, 4: 1, 6: 1})[1][0][0] == b"b"
    assert refusal(rpc.call, "Scan", {3: scanner, 4: 1, 6: 1}).kind == "OutOfOrderScannerNextException"
    assert refusal(rpc.call, "Scan", {3: scanner, 4: 1, 6: 2}).kind == "UnknownScannerException"
    assert rpc.call("Scan", {3: scanner, 5: 1})[1] == []


def test_only_the_last_result_of_a_reply_is_partial(rpc, name):
    for row in b"a", b"b":
        block = b"".join(pack_cell(row, b"f:%05d" % number, b"v") for number in range(10000))
        rpc.call("Multi", {1: {1: region(name), 3: {2: {1: row, 2: PUT, 8: 10000}}}}, block)
    first, _ = rpc.call("Scan", {1: region(name), 2: {10: 15000 * 32}, 4: 100, 7: 1})
    assert (first[1], first[7]) == ([10000, 5000], [0, 1])
    second, _ = rpc.call("Scan", {3: first[2], 4: 100, 7: 1})
    assert (second[1], second[7], second[8]) == ([5000], [0], [0])


def test_a_slow_scan_sends_heartbeats_with_a_cursor(rpc, name):
    rows = [b"%05d" % number for number in range(30000)]
    fill(rpc, name, rows)
    only_last = {1: FILTERS + "ValueFilter", 2: {1: {1: 2, 2: {1: FILTERS + "SubstringComparator", 2: {1: rows[-1]}}}}}
    request = {1: region(name), 2: {5: only_last, 24: 1}}
    cursors, found = [], []
    while True:
        response, cells = rpc.call("Scan", request | {4: 100, 7: 1, 8: 1}, timeout_ms=2)
        found += cells
        cursors += [decode(cursor)[1][0] for cursor in response[12] if response[9] == [1]]
        if response[8] == [0]:
            break
        request = {3: response[2]}
    assert found == [(rows[-1], b"f:q", rows[-1])]
    assert cursors
    assert cursors == sorted(set(cursors))


def test_a_refused_action_or_region_does_not_shift_the_cells_of_later_ones(rpc, name):
    def puts(*rows):
        return [{1: index, 2: {1: row, 2: PUT, 8: 1}} for index, row in enumerate(rows)]

    block = pack_cell(b"a", b"f:q", b"1") + pack_cell(b"b", b"f:q", b"2", timestamp=-1) + pack_cell(b"c", b"f:q", b"3")
    parts = [{1: region(b"gone,,1"), 3: puts(b"a")}, {1: region(name), 3: puts(b"b", b"c")}]
    gone, served = map(decode, rpc.call("Multi", {1: parts}, block)[0][1])
    assert b"NotServingRegionException" in gone[2][0]
    assert served[3] == [], "a verdict makes clients overlook the failures of actions"
    assert [b"negative" in outcome for outcome in served[1]] == [True, False]
    assert [rpc.get(name, row) for row in (b"a", b"b", b"c")] == [[], [], [b"3"]]


def test_an_atomic_change_to_two_rows_is_refused_whole(rpc, name):
    actions = [{2: mutation(PUT, row, b"v")} for row in (b"a", b"b")]
    response, _ = rpc.call("Multi", {1: {1: region(name), 2: 1, 3: actions}})
    assert b"more than one row is not supported" in decode(response[1][0])[2][0]
    assert rpc.get(name, b"a") == []


def test_a_full_reply_asks_for_the_rest_again(rpc, name):
    rpc.mutate(name, mutation(PUT, b"r", bytes(5 << 20)))
    response, cells = rpc.call("Multi", {1: {1: region(name), 3: [{1: i, 3: {1: b"r"}} for i in range(4)]}})
    assert len(cells) == 2
    assert [b"MultiActionResultTooLarge" in each for each in decode(response[1][0])[1]] == [False, False, True, True]


def test_appends_that_do_not_fit_the_reply_are_not_applied(rpc, name):
    rpc.mutate(name, mutation(PUT, b"r", bytes(5 << 20)))
    actions = [{1: index, 2: mutation(APPEND, b"r", b"%d" % index)} for index in range(100)]
    response, _ = rpc.call("Multi", {1: {1: region(name), 3: actions}})
    assert sum(b"MultiActionResultTooLarge" in each for each in decode(response[1][0])[1]) == 98
    assert rpc.get(name, b"r")[0].lstrip(b"\0") == b"01"


@pytest.mark.concurrent
def test_a_condition_by_filter_is_atomic(server, rpc, name):
    def count_up():
        with Connection(server.port) as own:
            for _ in range(100):
                [seen] = own.get(name, b"r")
                equal = {1: "f", 2: "q", 3: 2, 4: {1: FILTERS + "BinaryComparator", 2: {1: {1: seen}}}, 6: 1}
                condition = {1: b"r", 7: {1: FILTERS + "SingleColumnValueFilter", 2: equal}}
                step = mutation(PUT, b"r", b"%d" % (int(seen) + 1))
                successes.append(own.mutate(name, step, condition)[0])

    successes = []
    rpc.mutate(name, mutation(PUT, b"r", b"0"))
    in_parallel(count_up, count_up, count_up)
    assert rpc.get(name, b"r") == [b"%d" % sum(successes)]
    assert sum(successes) >= 100


def test_a_regions_load_has_its_reads_and_writes_under_hbases_numbers(rpc, table, name):
    rpc.mutate(name, mutation(PUT, b"r", b"v"))
    for _ in range(3):
        rpc.get(name, b"r")
    load = decode(rpc.call("GetRegionLoad", {1: {1: "default", 2: table}})[0][1][0])
    assert (load[8], load[9]) == ([3], [1])


@pytest.mark.parametrize(
    ("method", "request_", "words"),
    [
        ("ExecService", {}, "'ExecService' is not supported by rowgate: it runs no coprocessors"),
        ("AddReplicationPeer", {}, "does not replicate"),
        ("Get", {}, "lacks a required field"),
        ("Get", b"\xff" * 30, "malformed"),
        ("Scan", {}, "needs either a scanner id"),
        ("Mutate", {1: region(META), 2: mutation(PUT, b"r", b"v")}, "hbase:meta is a view"),
        ("Mutate", {1: region(META), 2: {1: b"r", 2: PUT, 8: 2**32 - 1}}, "cell block is malformed"),
        ("Multi", b"\x0a\x06\x0a\x04\x08\x01\x12\x00" * 200001, "at most 200000 actions"),
    ],
    ids=range(8),
)
def test_a_hopeless_call_is_told_why_and_the_connection_lives_on(rpc, method, request_, words):
    error = refusal(rpc.call, method, request_)
    assert (error.kind, error.final) == ("DoNotRetryIOException", True)
    assert words in str(error)
    assert rpc.call("IsMasterRunning", {})[0][1] == [1]
