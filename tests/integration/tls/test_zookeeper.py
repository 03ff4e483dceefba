"""What the ZooKeeper stand-in tells a plain connection under --require-tls."""

from harness.rpc_client import Connection
from integration.rpc.test_connections import CONNECT, GET_CHILDREN, GET_DATA, ask_zookeeper, read_node


def test_it_gives_the_address_and_nothing_of_the_tables(guarded, guarded_table):
    with Connection(guarded.port, CONNECT) as zookeeper:
        zookeeper.read_frame()
        assert b"127.0.0.1" in read_node(zookeeper, b"/hbase/master")
        assert ask_zookeeper(zookeeper, GET_CHILDREN, b"/hbase/table") == (0, bytes(4))
        present, absent = (f"/hbase/table/{table}".encode() for table in (guarded_table, "absent"))
        assert ask_zookeeper(zookeeper, GET_DATA, present) == ask_zookeeper(zookeeper, GET_DATA, absent)
