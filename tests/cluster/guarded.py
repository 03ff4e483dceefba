"""An HBase with access control, labels and quotas. Its gateways run as an ordinary user, without Kerberos."""

import contextlib
import getpass
import socket

from cluster.reference import HBase
from harness.rpc_client import CODEC, Connection, RemoteError, encode, region, sized
from harness.server import free_port, wait_until

SUPERUSER = "superuser"
USER = getpass.getuser()  # rowgate and HBase's gateways both name this one
READ, WRITE = 0, 1
WRITE_NUMBER, READ_SIZE = 3, 6
SECONDS = 4

ACCESS = "org.apache.hadoop.hbase.security.access.AccessController"
LABELS = "org.apache.hadoop.hbase.security.visibility.VisibilityController"
SETTINGS = {
    "hbase.security.authorization": "true",
    "hbase.coprocessor.master.classes": f"{ACCESS},{LABELS}",
    "hbase.coprocessor.region.classes": f"{ACCESS},{LABELS}",
    "hbase.coprocessor.regionserver.classes": ACCESS,
    "hbase.quota.enabled": "true",
    "hbase.quota.refresh.period": 500,
    "hbase.procedure.remote.dispatcher.delay.msec": 5,
    "zookeeper.session.timeout.localHBaseCluster": 40_000,
}
QUICK_START = "-XX:TieredStopAtLevel=1 -Xmx1g"
GATEWAYS = {1: "thrift.ThriftServer", 2: "thrift2.ThriftServer", "rest": "rest.RESTServer"}


def wire_name(table):
    return {1: "default", 2: table}


def is_listening(port):
    with socket.create_connection(("127.0.0.1", port)):
        return True


def eventually(action):
    """Repeats it until HBase stops refusing it."""

    def succeeds():
        with contextlib.suppress(RemoteError, LookupError):
            return [action()]

    return wait_until(succeeds)[0]


class GuardedHBase(HBase):
    """`gateway_ports` has the ports of HBase's own gateways."""

    def __init__(self, folder):
        super().__init__(folder, SETTINGS, f"{QUICK_START} -DHADOOP_USER_NAME={SUPERUSER}")
        self.gateway_ports = {api: free_port() for api in GATEWAYS}

    def start_gateways(self):
        self._java_options = QUICK_START
        started = [self.start(GATEWAYS[api], port, "-p", str(port)) for api, port in self.gateway_ports.items()]
        for gateway in started:
            gateway.wait_for(lambda port=gateway.port: is_listening(port))

    def connect(self, service, user=SUPERUSER, codec=None):
        port = self.master_port if service == "MasterService" else self.region_server_port
        return Connection(port, b"HBas\0\x50" + sized(encode({1: {1: user}, 2: service, 3: codec})))

    def call(self, service, method, request, user=SUPERUSER):
        with self.connect(service, user) as connection:
            return connection.call(method, request)[0]

    def call_master(self, method, request):
        return self.call("MasterService", method, request)

    def region_of(self, table):
        with self.connect("ClientService", codec=CODEC) as connection:
            return region(connection.regions(table)[0])

    def create_table(self, table, rights=(READ, WRITE), **attributes):
        """With the family f."""
        schema = {1: wire_name(table), 2: [{1: k, 2: v} for k, v in attributes.items()], 3: {1: "f"}}
        [procedure] = self.call_master("CreateTable", {1: schema})[1]
        wait_until(lambda: self.call_master("getProcedureResult", {1: procedure})[1] == [2])
        if rights:
            permission = {1: 3, 4: {1: wire_name(table), 4: list(rights)}}
            eventually(lambda: self.call_master("Grant", {1: {1: USER, 3: permission}}))
        if READ in rights:
            eventually(lambda: self.call("ClientService", "Get", {1: self.region_of(table), 2: {1: "r"}}, USER))

    def add_labels(self, held, others):
        def run(method, request):
            service_call = {1: "", 2: "VisibilityLabelsService", 3: method, 4: encode(request)}
            reply = self.call("ClientService", "ExecService", {1: self.region_of("hbase:labels"), 2: service_call})
            if b"Exception" in reply[2][0]:
                raise LookupError(reply[2][0])

        eventually(lambda: run("addLabels", {1: [{1: label} for label in (*held, *others)]}))
        run("setAuths", {1: USER, 2: list(held)})

    def read_wals(self):
        data = b""
        for path in (self._folder / "data/hbase").glob("*WALs/**/*%2C*"):
            with contextlib.suppress(OSError):  # it has been archived meanwhile
                data += path.read_bytes()
        return data

    def throttle(self, table, kind, per_second):
        self.call_master("SetQuota", {4: wire_name(table), 7: {1: kind, 2: {1: SECONDS, 2: per_second}}})
