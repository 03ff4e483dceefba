"""What a request says besides its cells reaches the cluster, from every front end."""

import json
import urllib.request

import pytest

from harness import rpc_client as rpc
from harness.rpc_client import counter, decode, encode
from harness.server import run
from harness.thrift_client import RemoteError

DEFAULT, SKIP_WAL, ASYNC_WAL, SYNC_WAL, FSYNC_WAL = range(5)
CELL = {"family": "f", "qualifier": "q", "value": "v"}
OWN = {b"acl": b"\0\xff", b"mine": b""}
LABELS = {b"VISIBILITY": encode({1: ["a", "b"]})}
SECRET = {b"VISIBILITY": encode({1: "a&b"})}


def attributes(pairs):
    return {pair[1][0]: pair[2][0] for pair in map(decode, pairs)}


def writes(relay):
    """(attributes, durability) of each Put, Delete, Increment and Append that the cluster has had."""
    found = []
    for call in relay.calls:
        if call.method == "Mutate":
            found += call.request[2]
        elif call.method == "Multi":
            found += [decode(action)[2][0] for part in call.request[1] for action in decode(part)[3]]
    return [(attributes(message[5]), sum(message[6])) for message in map(decode, found)]


def last_read(relay):
    """(attributes, cache_blocks, consistency) of the last Get; for a Scan also its read type."""
    call = next(call for call in reversed(relay.calls) if call.method in {"Get", "Scan"} and call.request[2])
    message = decode(call.request[2][0])
    if call.method == "Get":
        return attributes(message[3]), message[7] != [0], sum(message[12])
    return attributes(message[2]), message[8] != [0], sum(message[16]), sum(message[23])


def test_thrift2_writes(gateway, relay, table):
    client = gateway.client(2)
    more = {"attributes": OWN, "cellVisibility": {"expression": "a&b"}}
    client.put(table, {"row": "r", "columnValues": [CELL], "durability": SKIP_WAL} | more)
    client.append(table, {"row": "r", "columns": [CELL], "durability": ASYNC_WAL} | more)
    client.increment(table, {"row": "r", "columns": [{"family": "f", "qualifier": "n"}], "durability": SYNC_WAL} | more)
    client.checkAndPut(table, "r", "f", "none", None, {"row": "r", "columnValues": [CELL]} | more)
    client.deleteSingle(table, {"row": "r", "attributes": OWN, "durability": FSYNC_WAL})
    expected = [(OWN | SECRET, durability) for durability in (SKIP_WAL, ASYNC_WAL, SYNC_WAL, DEFAULT)]
    assert writes(relay) == [*expected, (OWN, FSYNC_WAL)]


@pytest.mark.parametrize("atomic", [False, True])
def test_each_put_of_a_call_keeps_its_own(gateway, relay, table, atomic):
    ttl = {b"_ttl": counter(10**9)}
    options = [{}, {"cellVisibility": {"expression": "a&b"}}, {}, {"attributes": ttl}, {"attributes": ttl | OWN}]
    options += [{"durability": FSYNC_WAL}, {}]
    puts = [{"row": "r", "columnValues": [CELL]} | more for more in options]
    if atomic:
        gateway.client(2).mutateRow(table, {"row": "r", "mutations": [{"put": put} for put in puts]})
    else:
        gateway.client(2).putMultiple(table, puts)
    assert [found for found, _ in writes(relay)] == [{}, SECRET, {}, ttl, ttl | OWN, {}, {}]
    assert [durability for _, durability in writes(relay)] == [DEFAULT] * 5 + [FSYNC_WAL, DEFAULT]


def test_thrift1_writes(gateway, relay, table):
    client = gateway.client(1)
    put, delete = {"column": "f:q", "value": "v"}, {"column": "f:x", "isDelete": True}
    unlogged = {"writeToWAL": False}
    client.mutateRow(table, "r", [put, delete | unlogged], OWN)
    client.mutateRows(
        table, [{"row": "a", "mutations": [put | unlogged]}, {"row": "b", "mutations": [put, delete]}], OWN
    )
    client.checkAndPut(table, "r", "f:none", None, put | unlogged, OWN)
    client.deleteAll(table, "r", "f:q", OWN)
    client.deleteAllRow(table, "r", OWN)
    client.atomicIncrement(table, "r", "f:n", 1)
    durabilities = [SKIP_WAL, SYNC_WAL, SKIP_WAL, SYNC_WAL, SYNC_WAL, SKIP_WAL, DEFAULT, DEFAULT]
    assert writes(relay) == [*((OWN, durability) for durability in durabilities), ({}, SYNC_WAL)]


def test_thrift_reads(gateway, relay, table):
    one, two = gateway.client(1), gateway.client(2)
    more = {
        "attributes": OWN,
        "authorizations": {"labels": ["a", "b"]},
        "cacheBlocks": False,
        "consistency": "TIMELINE",
    }
    two.get(table, {"row": "r"})
    assert last_read(relay) == ({}, True, 0)
    for read in (two.get, two.exists):
        read(table, {"row": "r"} | more)
        assert last_read(relay) == (OWN | LABELS, False, 1)
    scanner = two.openScanner(table, more | {"readType": "STREAM"})
    two.get(table, {"row": "r" * 1000})  # it reuses the memory of the first request
    two.getScannerRows(scanner, 1)
    assert last_read(relay) == (OWN | LABELS, False, 1, 1)
    two.getScannerResults(table, {"authorizations": {"labels": []}, "readType": "PREAD"}, 1)
    assert last_read(relay) == ({b"VISIBILITY": b""}, True, 0, 2)
    one.getRow(table, "r", {b"\xff": b"x"})
    assert last_read(relay) == ({rb"\xFF": b"x"}, True, 0)
    one.scannerGet(one.scannerOpenWithScan(table, {"cacheBlocks": False}, OWN))
    assert last_read(relay) == (OWN, False, 0, 0)


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/json", json.dumps({"labels": ["a", "b"], "cacheBlocks": False}).encode()),
        ("text/xml", b'<Scanner cacheBlocks="false"><labels>a</labels><labels>b</labels></Scanner>'),
        ("application/x-protobuf", encode({10: ["a", "b"], 11: 0})),
    ],
)
def test_rest_scanner(gateway, relay, table, kind, body):
    request = urllib.request.Request(f"{gateway.url}/{table}/scanner", body, {"Content-Type": kind})
    with urllib.request.urlopen(request) as opened:
        urllib.request.urlopen(opened.headers["Location"]).close()
    assert last_read(relay) == (LABELS, False, 0, 0)


@pytest.mark.parametrize("path", ["r?nocache", "multiget?row=r&nocache=1", "*?cacheblocks=false", "a,z?nocache"])
def test_rest_reads(gateway, relay, thrift2, table, path):
    thrift2.put(table, {"row": "r", "columnValues": [CELL]})
    urllib.request.urlopen(f"{gateway.url}/{table}/{path}").close()
    assert last_read(relay)[1] is False


def test_native_rpc(gateway, relay, table):
    pairs = [{1: name, 2: value} for name, value in OWN.items()]
    with rpc.Connection(gateway.port) as client:
        [name] = client.regions(table)
        client.mutate(name, rpc.mutation(rpc.PUT, b"r", b"v") | {5: pairs, 6: SKIP_WAL})
        assert writes(relay) == [(OWN, SKIP_WAL)]
        client.call("Get", {1: rpc.region(name), 2: {1: "r", 3: pairs, 7: 0, 12: 1, 14: 0}})
        assert (*last_read(relay), decode(relay.calls[-1].request[2][0])[14]) == (OWN, False, 1, [0])
        client.call("Scan", {1: rpc.region(name), 2: {2: pairs, 8: 0, 16: 1, 23: 1}, 4: 10})
        assert last_read(relay) == (OWN, False, 1, 1)


@pytest.mark.parametrize("directly", [True, False], ids=["cluster", "gateway"])
def test_shell(gateway, relay, table, directly):
    where = ["--cluster", relay.address] if directly else ["--server", gateway.address]
    own = "ATTRIBUTES => {'mine' => 'x'}"
    hints = "CACHE_BLOCKS => false, CONSISTENCY => 'TIMELINE'"
    run("shell", *where, "-c", f"put '{table}', 'r', 'f:q', 'v', {{{own}}}; get '{table}', 'r', {{{own}, {hints}}}")
    assert (writes(relay), last_read(relay)) == ([({b"mine": b"x"}, DEFAULT)], ({b"mine": b"x"}, False, 1))
    run("shell", *where, "-c", f"scan '{table}', {{{own}, {hints}, READ_TYPE => 'PREAD'}}")
    assert last_read(relay) == ({b"mine": b"x"}, False, 1, 2)
    run("export", *where, table)
    assert last_read(relay)[1] is False


def test_what_cannot_be_passed_on_is_refused_by_name(gateway, relay, table):
    client = gateway.client(2)
    replica = {"consistency": "TIMELINE", "targetReplicaId": 1}
    with pytest.raises(RemoteError, match="targetReplicaId 1"):
        client.get(table, {"row": "r"} | replica)
    with pytest.raises(RemoteError, match="targetReplicaId 1"):
        client.openScanner(table, replica)
    with pytest.raises(RemoteError, match="at most 1000 attributes"):
        client.put(table, {"row": "r", "columnValues": [CELL], "attributes": {str(i): "" for i in range(1001)}})
    with rpc.Connection(gateway.port, b"HBas\0\x50" + rpc.sized(encode({3: rpc.CODEC, 7: {1: "name"}}))) as native:
        [name] = native.regions(table)
        with pytest.raises(rpc.RemoteError, match="attributes of a connection"):
            native.get(name, "r")
    assert relay.count("Get") + relay.count("Scan") + relay.count("Mutate") == 0
