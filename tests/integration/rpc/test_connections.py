"""How a client finds the server, and what becomes of a connection that sends bad bytes."""

import struct

import pytest

from harness.rpc_client import Connection, RemoteError, decode, delimited, encode, frame, greeting, sized
from harness.server import run

CONNECT = sized(struct.pack(">iqiq", 0, 0, 30000, 0) + sized(bytes(16)) + b"\0")
CREATE, GET_DATA, GET_CHILDREN, PING, CLOSE = 1, 4, 8, 11, -11


def ask_zookeeper(connection, operation, path=None):
    arguments = sized(path) + b"\0" if path else b""
    connection.socket.sendall(sized(struct.pack(">ii", 5, operation) + arguments))
    reply = connection.read_frame()
    request_id, _, status = struct.unpack_from(">iqi", reply)
    assert request_id == 5
    return status, reply[16:]


def read_node(connection, path):
    _, result = ask_zookeeper(connection, GET_DATA, path)
    return decode(result[:-68].partition(b"PBUF")[2])[1][0]


def addresses_told(server):
    with Connection(server.port, CONNECT) as zookeeper, Connection(server.port) as rpc:
        zookeeper.read_frame()
        names = [read_node(zookeeper, path) for path in (b"/hbase/master", b"/hbase-unsecure/meta-region-server")]
        names += [rpc.call(method, {})[0][1][0] for method in ("GetActiveMaster", "GetBootstrapNodes")]
        names += decode(rpc.call("GetMetaRegionLocations", {})[0][1][0])[2]
    return {(decode(name)[1][0].decode(), decode(name)[2][0]) for name in names}


def test_clients_are_told_the_address_that_they_used(server):
    assert addresses_told(server) == {("127.0.0.1", server.port)}


def test_advertise_sets_the_address(start_server):
    assert addresses_told(start_server("--advertise", "db.invalid:2181")) == {("db.invalid", 2181)}


@pytest.mark.parametrize("address", ["host", ":1", "host:0", "host:65536", "a,b:1"])
def test_advertise_refuses_what_is_no_address(address, tmp_path):
    result = run("serve", "--data", tmp_path / "data", "--advertise", address)
    assert result.returncode == 2
    assert "--advertise takes a host and a port" in result.stderr


def test_zookeeper_and_the_registry_give_one_cluster_id(server):
    with Connection(server.port, CONNECT) as zookeeper, Connection(server.port, b"Regist") as registry:
        zookeeper.read_frame()
        assert registry.receive()[0][1] == [read_node(zookeeper, b"/hbase/hbaseid")]


def test_zookeeper_only_reads(server):
    with Connection(server.port, CONNECT) as zookeeper:
        assert struct.unpack_from(">ii", zookeeper.read_frame()) == (0, 30000)
        assert sized(b"meta-region-server") in ask_zookeeper(zookeeper, GET_CHILDREN, b"/hbase")[1]
        assert ask_zookeeper(zookeeper, GET_DATA, b"/hbase/other") == (-101, b"")
        assert ask_zookeeper(zookeeper, CREATE, b"/hbase/other") == (-6, b"")
        assert ask_zookeeper(zookeeper, PING) == ask_zookeeper(zookeeper, CLOSE) == (0, b"")
        assert zookeeper.input.read() == b""


@pytest.mark.parametrize("parent", [b"/apps/prod", b"/hbase/prod", b"/a/b/c"])
def test_the_parent_znode_may_be_anywhere(server, parent):
    with Connection(server.port, CONNECT) as zookeeper:
        zookeeper.read_frame()
        assert sized(b"meta-region-server") in ask_zookeeper(zookeeper, GET_CHILDREN, parent)[1]
        assert read_node(zookeeper, parent + b"/master") == read_node(zookeeper, b"/hbase/master")
        assert b"127.0.0.1,%d," % server.port in ask_zookeeper(zookeeper, GET_CHILDREN, parent + b"/rs")[1]


def test_a_tables_znode_has_its_state(server, thrift1, table):
    with Connection(server.port, CONNECT) as zookeeper:
        zookeeper.read_frame()
        assert read_node(zookeeper, b"/hbase/table/" + table.encode()) == 0
        thrift1.disableTable(table)
        assert read_node(zookeeper, b"/hbase/table/" + table.encode()) == 1
        assert ask_zookeeper(zookeeper, GET_DATA, b"/hbase/table/master") == (-101, b"")


@pytest.mark.parametrize(("word", "ending"), [(b"ruok", b"imok"), (b"srvr\n", b"Mode: standalone\n")])
def test_zookeeper_answers_start_up_scripts(server, word, ending):
    with Connection(server.port, word) as zookeeper:
        assert zookeeper.input.read().endswith(ending)


def test_zookeeper_closes_on_an_overlong_frame(server):
    with Connection(server.port, CONNECT + b"\x7f\xff\xff\xff") as zookeeper:
        zookeeper.read_frame()
        assert zookeeper.input.read() == b""


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (b"HBas\1\x50", "WrongVersionException"),
        (b"HBas\0\x50\x7f\xff\xff\xff", "limit of 64 KiB"),
        (b"HBas\0\x50" + sized(b"\xff"), "connection header is malformed"),
        (b"HBas\0\x50" + sized(encode({4: "GzipCodec"})), "hbase.client.rpc.compressor"),
        (greeting("MessageCodec"), "hbase.client.rpc.codec"),
        (greeting() + sized(b""), "header is malformed"),
        (greeting() + sized(delimited(encode({3: "Get", 5: {1: 9}}))), "shorter than the parts"),
        (greeting() + b"\xff\xff\xff\xff" + frame("Get", {})[4:], "RequestTooBigException"),
    ],
    ids=range(8),
)
def test_a_hopeless_connection_is_told_why_and_closed(server, sent, words):
    with Connection(server.port, sent) as rpc:
        with pytest.raises(RemoteError, match=words):
            rpc.receive()
        assert rpc.input.read() == b""


@pytest.mark.parametrize(("method", "words"), [(b"\x51", b"without --keytab"), (b"\x52", b"Delegation tokens")])
def test_a_login_that_is_not_offered_is_refused_in_the_form_of_sasl(server, method, words):
    with Connection(server.port, b"HBas\0" + method) as rpc:
        assert rpc.input.read(4) == b"\0\0\0\1"
        assert rpc.read_frame().endswith(b"AccessDeniedException")
        assert words in rpc.read_frame()
        assert rpc.input.read() == b""


def test_calls_may_arrive_together_and_in_pieces(server):
    calls = greeting() + frame("IsMasterRunning", {}) * 3
    with Connection(server.port, b"") as rpc:
        for at in range(0, len(calls), 3):
            rpc.socket.sendall(calls[at : at + 3])
        assert [rpc.receive()[0][1] for _ in range(3)] == [[1]] * 3


@pytest.mark.unsanitized
def test_a_request_cannot_grow_without_bound_when_it_is_parsed(start_server):
    server = start_server("--memory", "64MiB")
    with Connection(server.port) as rpc:
        with pytest.raises(RemoteError, match="more than the limit"):
            rpc.call("Multi", {1: b"\x0a\x04\x08\x01\x12\x00" + b"\x1a\x02\x12\x00" * 4_000_000})
        assert server.anonymous_mib() < 200
