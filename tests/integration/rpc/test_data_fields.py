"""The fields and attributes of Get, Scan, Mutate and Multi: each reply has HBase's form, and each request is obeyed."""

import pytest

from harness.rpc_client import (
    APPEND,
    CODEC,
    DELETE,
    INCREMENT,
    PUT,
    Connection,
    RemoteError,
    counter,
    decode,
    greeting,
    mutation,
    pack_cell,
    region,
    short,
)
from harness.server import Gateway
from harness.threads import in_parallel

FILTERS = "org.apache.hadoop.hbase.filter."
EQUAL, GREATER_OR_EQUAL = 2, 4
DELETE_COLUMN = 12
HOUR_MS = 3600 * 1000


def fill(rpc, name, rows, value=b"v"):
    for row in rows:
        rpc.mutate(name, mutation(PUT, row, value))


def change(kind, cell, **fields):
    """A mutation of f:q in row r. `cell` has the other fields of its QualifierValue."""
    return {1: b"r", 2: kind, 3: {1: b"f", 2: {1: b"q"} | cell}, 5: fields.get("attribute"), 7: fields.get("time")}


def multi(rpc, name, *actions, part=None, request=None):
    """The outcomes of the one region, and the cells."""
    numbered = [{1: index} | action for index, action in enumerate(actions)]
    response, cells = rpc.call("Multi", {1: {1: region(name), 3: numbered} | (part or {})} | (request or {}))
    return [decode(outcome) for outcome in decode(response[1][0])[1]], cells


def binary(value):
    return {1: FILTERS + "BinaryComparator", 2: {1: {1: value}}}


def row_filter(op, row):
    return {1: FILTERS + "RowFilter", 2: {1: {1: op, 2: binary(row)}}}


def ttl_tag(ttl_ms):
    return short(b"\x08" + counter(ttl_ms))


IF_ABSENT = {1: b"r", 2: b"f", 3: b"other", 4: EQUAL, 5: binary(b"")}

# ---- Clients of each age ----


@pytest.mark.parametrize(
    ("version", "gets_in_block"),
    [(None, False), ("1.2.6", False), ("1.3-cdh", True), ("1.10.0", True), ("2.0.2", True)],
)
def test_only_a_gets_use_of_cell_blocks_depends_on_the_version(server, rpc, name, version, gets_in_block):
    fill(rpc, name, [b"r"])
    cell = (b"r", b"f:q", b"v")
    with Connection(server.port, greeting(version=version)) as client:
        response, block = client.call("Get", {1: region(name), 2: {1: b"r"}})
        assert (block, len(decode(response[1][0])[1])) == (([cell], 0) if gets_in_block else ([], 1))
        assert client.call("Scan", {1: region(name), 2: {}, 4: 9})[1] == [cell]
        assert multi(client, name, {3: {1: b"r"}})[1] == [cell]
        assert client.mutate(name, mutation(APPEND, b"r", b"w")) == (True, [b"vw"])


@pytest.mark.parametrize("version", [None, "1.1.2"])
def test_a_client_that_does_not_know_a_full_batch_gets_the_whole_reply(server, rpc, name, version):
    fill(rpc, name, [b"r"], bytes(3 << 20))
    with Connection(server.port, greeting(version=version)) as client:
        assert len(multi(client, name, *[{3: {1: b"r"}}] * 4)[1]) == 4


def test_closest_row_before_gets_the_exception_on_which_clients_scan_instead(rpc, name):
    with pytest.raises(RemoteError) as caught:
        rpc.call("Get", {1: region(name), 2: {1: b"r", 11: 1}})
    assert (caught.value.kind, caught.value.final) == ("UnknownProtocolException", True)


# ---- Writes ----


def test_a_put_may_hold_a_delete_marker(rpc, name):
    fill(rpc, name, [b"r", b"s"])
    rpc.mutate(name, change(PUT, {2: b"", 4: 1}))
    block = pack_cell(b"s", b"f:q", b"", kind=DELETE_COLUMN) + pack_cell(b"s", b"f:kept", b"new")
    rpc.call("Multi", {1: {1: region(name), 3: {2: {1: b"s", 2: PUT, 8: 2}}}}, block)
    assert [rpc.get(name, b"r"), rpc.get(name, b"s")] == [[], [b"new"]]


def test_a_ttl_goes_in_and_out_as_a_tag(server, rpc, name):
    def scan(client):
        return [(row, *tags) for row, _, _, *tags in client.call("Scan", {1: region(name), 2: {}, 4: 9})[1]]

    block = pack_cell(b"a", b"f:q", b"v", tags=ttl_tag(HOUR_MS)) + pack_cell(b"b", b"f:q", b"v")
    block += pack_cell(b"expired", b"f:q", b"v", timestamp=1, tags=ttl_tag(HOUR_MS))
    with Connection(server.port, greeting(CODEC + "WithTags")) as tagged:
        tagged.call("Multi", {1: {1: region(name), 3: [{1: index, 2: {2: PUT, 8: 1}} for index in range(3)]}}, block)
        tagged.mutate(name, change(PUT, {2: b"v", 5: ttl_tag(1)}, attribute={1: "_ttl", 2: counter(2 * HOUR_MS)}))
        assert scan(tagged) == [(b"a", ttl_tag(HOUR_MS)), (b"b",), (b"r", ttl_tag(2 * HOUR_MS))]
    assert scan(rpc) == [(b"a",), (b"b",), (b"r",)]


@pytest.mark.parametrize(
    ("refused", "words"),
    [
        (change(PUT, {2: b"v", 5: short(b"\x41custom")}), "tag of type 65 is not supported"),
        (change(PUT, {2: b"v", 5: ttl_tag(1)[:-1]}), "tags of a cell are malformed"),
        (change(PUT, {2: b"v"}, attribute={1: "_ttl", 2: b"1000"}), "_ttl must have 8 bytes"),
        (change(PUT, {}), "qualifier value"),
    ],
    ids=range(4),
)
def test_a_write_that_cannot_be_obeyed_is_refused(rpc, name, refused, words):
    with pytest.raises(RemoteError, match=words):
        rpc.mutate(name, refused)
    assert rpc.get(name, b"r") == []


def test_an_increment_obeys_its_timestamp_and_its_time_range(rpc, name):
    rpc.mutate(name, change(INCREMENT, {2: counter(5), 3: 100}))
    assert rpc.call("Get", {1: region(name), 2: {1: b"r", 5: {1: 100, 2: 101}}})[1] == [(b"r", b"f:q", counter(5))]
    assert rpc.mutate(name, change(INCREMENT, {2: counter(1)}, time={1: 101})) == (True, [counter(1)])


def test_an_atomic_change_with_two_time_ranges_is_refused(rpc, name):
    actions = [{2: change(APPEND, {2: b"x"}, time=time)} for time in (None, {1: 5})]
    response, _ = rpc.call("Multi", {1: {1: region(name), 2: 1, 3: actions}})
    assert b"Different time ranges" in decode(response[1][0])[2][0]


def test_a_get_of_a_batch_overtakes_only_puts_and_deletes(rpc, name):
    get, put, append = {3: {1: b"r"}}, {2: mutation(PUT, b"r", b"p")}, {2: mutation(APPEND, b"r", b"a")}
    outcomes, cells = multi(rpc, name, put, get, append, get, put, get)
    assert [outcome[1][0] for outcome in outcomes] == [1, 0, 2, 3, 5, 4]
    assert [value for _, _, value in cells] == [b"pa"] * 3
    assert rpc.get(name, b"r") == [b"p"]


def test_a_conditional_write_has_a_result_only_if_it_computed_one(rpc, name):
    def results_of_one(write, condition):
        return len(rpc.call("Mutate", {1: region(name), 2: write, 3: condition})[0][1])

    def results_of_two(write, **where):
        outcomes, cells = multi(rpc, name, {2: write}, {2: mutation(PUT, b"r", b"v", b"f:second")}, **where)
        assert cells == []
        return [len(outcome[2]) for outcome in outcomes]

    put, append = mutation(PUT, b"r", b"v"), mutation(APPEND, b"r", b"v")
    assert [results_of_one(put, IF_ABSENT), results_of_one(append, IF_ABSENT)] == [0, 1]
    assert results_of_one(append, IF_ABSENT | {5: binary(b"x")}) == 0
    assert results_of_two(put, part={2: 1, 4: IF_ABSENT}) == [0, 0]
    assert results_of_two(append, part={2: 1, 4: IF_ABSENT}) == [1, 0]
    assert results_of_two(put, part={2: 1}, request={3: IF_ABSENT}) == [0, 0]
    assert results_of_two(put, part={2: 1}) == [1, 1]


@pytest.mark.concurrent
def test_a_retry_that_races_its_first_try_counts_once(server, rpc, name):
    def count_up():
        with Connection(server.port) as own:
            for nonce in range(1, 201):
                try:
                    own.mutate(name, mutation(INCREMENT, b"r", counter(1), nonce=hash((name, nonce))))
                except RemoteError as error:
                    refusals.append(error.final)

    refusals = []
    in_parallel(count_up, count_up, count_up)
    assert rpc.get(name, b"r") == [counter(200)]
    assert not any(refusals)


# ---- Reads ----


def test_a_raw_get_shows_markers(rpc, name):
    fill(rpc, name, [b"r"])
    rpc.mutate(name, change(DELETE, {4: 1}))
    _, cells = rpc.call("Get", {1: region(name), 2: {1: b"r", 3: {1: "_raw_", 2: b"\xff"}, 6: 9}})
    assert [value for _, _, value in cells] == [b"", b"v"]


def test_a_scan_tells_its_lease(start_server):
    with Connection(start_server("--scanner-timeout", "7s").port) as rpc:
        assert rpc.call("Scan", {1: region(b"hbase:meta,,1"), 2: {}})[0][4] == [7000]


def test_a_scanner_from_before_a_restart_is_unknown(start_server):
    ids = []
    for _ in range(2):
        with Connection(start_server().port) as rpc:
            ids += rpc.call("Scan", {1: region(b"hbase:meta,,1"), 2: {}, 4: 0})[0][2]
            if len(ids) == 2:
                with pytest.raises(RemoteError, match="UnknownScannerException"):
                    rpc.call("Scan", {3: ids[0], 4: 1})


@pytest.mark.parametrize("first_page", [1, 9])
def test_an_old_client_may_ask_past_the_end_of_a_region(rpc, name, first_page):
    fill(rpc, name, [b"a", b"b"])
    opened, cells = rpc.call("Scan", {1: region(name), 2: {}, 4: first_page})
    pages = [rpc.call("Scan", {3: opened[2], 4: 9})[1] for _ in range(2)]
    assert (len(cells + pages[0]), pages[1]) == (2, [])
    with pytest.raises(RemoteError, match="UnknownScannerException"):
        rpc.call("Scan", {3: opened[2], 4: 9, 6: 0})


@pytest.mark.parametrize(
    ("filter_", "scanned", "filtered"),
    [
        (None, 4, 0),
        (row_filter(EQUAL, b"b"), 4, 3),
        ({1: FILTERS + "ColumnPrefixFilter", 2: {1: b"x"}}, 4, 4),
        ({1: FILTERS + "PrefixFilter", 2: {1: b"a"}}, 1, 1),
        ({1: FILTERS + "InclusiveStopFilter", 2: {1: b"b"}}, 2, 1),
    ],
    ids=range(5),
)
def test_scan_metrics_count_rows(rpc, name, filter_, scanned, filtered):
    fill(rpc, name, [b"a", b"b", b"c", b"d", b"e"])
    response, _ = rpc.call("Scan", {1: region(name), 2: {4: b"e", 5: filter_}, 4: 9, 7: 1, 9: 1})
    metrics = {pair[1][0]: pair[2][0] for pair in map(decode, decode(response[10][0])[1])}
    assert (metrics[b"ROWS_SCANNED"], metrics[b"ROWS_FILTERED"]) == (scanned, filtered)


def test_a_finished_filter_ends_the_whole_scan_only_if_the_page_is_empty(rpc, name):
    def more(filter_):
        """The rows, and whether there are more in the table and in the region."""
        response, cells = rpc.call("Scan", {1: region(name), 2: {5: filter_}, 4: 2})
        return len(cells), response[3], response[8]

    fill(rpc, name, [b"a", b"b", b"c"])
    assert more({1: FILTERS + "WhileMatchFilter", 2: {1: row_filter(GREATER_OR_EQUAL, b"b")}}) == (0, [0], [0])
    assert more({1: FILTERS + "PageFilter", 2: {1: 2}}) == (2, [1], [0])
    assert more(row_filter(EQUAL, b"x")) == (0, [1], [0])


def test_partial_results_are_cut_by_hbases_measure_and_not_in_a_scan_of_one_call(rpc, name):
    block = b"".join(pack_cell(b"r", b"f:%02d" % number, b"v") for number in range(50))
    rpc.call("Multi", {1: {1: region(name), 3: {2: {1: b"r", 2: PUT, 8: 50}}}}, block)
    request = {1: region(name), 2: {10: 10 * (29 + 28), 18: 1}, 4: 9, 7: 1}
    assert rpc.call("Scan", request)[0][1] == [10]
    assert rpc.call("Scan", request | {5: 1})[0][1] == [50]


def test_sparks_filter_passes_every_row(rpc, name):
    fill(rpc, name, [b"a", b"b"])
    spark = {1: "org.apache.hadoop.hbase.spark.SparkSQLPushDownFilter", 2: {1: "col == 0"}}
    assert len(rpc.call("Scan", {1: region(name), 2: {5: spark}, 4: 9})[1]) == 2


# ---- Towards a cluster ----


def test_a_gateway_passes_on_time_ranges_ttls_and_conditional_results(start_server, tmp_path):
    with (
        Gateway(tmp_path / "gateway", start_server().address) as gateway,
        Connection(gateway.port, greeting(CODEC + "WithTags")) as rpc,
    ):
        rpc.call("CreateTable", {1: {1: {1: "default", 2: "t"}, 3: {1: "f"}}})
        [name] = rpc.regions("t")
        test_an_increment_obeys_its_timestamp_and_its_time_range(rpc, name)

        rpc.mutate(name, change(PUT, {2: b"v", 5: ttl_tag(HOUR_MS)}) | {1: b"s"})
        assert rpc.call("Get", {1: region(name), 2: {1: b"s"}})[1] == [(b"s", b"f:q", b"v", ttl_tag(HOUR_MS))]

        writes = [{2: mutation(kind, b"r", b"v", column)} for kind, column in [(APPEND, b"f:a"), (PUT, b"f:p")]]
        first, _ = multi(rpc, name, *writes, part={2: 1, 4: IF_ABSENT})[0]
        assert decode(decode(first[2][0])[1][0])[6] == [b"v"]
