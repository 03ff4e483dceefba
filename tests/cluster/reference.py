"""A real HBase on free loopback ports. Its processes are children, and end with this one at the latest."""

import contextlib
import os
import struct
import subprocess
import sys
import time
from pathlib import Path

from harness.rpc_client import Connection, RemoteError, decode, encode, region, sized
from harness.server import ROOT, free_port, paused

LAUNCHER = ROOT / "tests/harness/hbase/launcher.py"
START_S = 240
HASHED_NAME = 2
SERVER_NAMES = 10  # the part of the cluster's status that lists the live region servers


def call(port, service, method, request):
    with Connection(port, b"HBas\0\x50" + sized(encode({2: service}))) as connection:
        return connection.call(method, request)[0]


def region_hash(name):
    return name[-33:-1]


class Process:
    """One of HBase's programs, with its settings and its log in `folder`."""

    def __init__(self, folder, port, main, args, settings, java_options):
        self.port = port
        self.address = f"127.0.0.1:{port}"
        folder.mkdir(parents=True)
        self._log_path = folder / "log"
        environment = os.environ | {
            "HBASE_FOLDER": str(folder),
            "HBASE_SITE": " ".join(f"{key}={value}" for key, value in settings.items()),
            "JDK_JAVA_OPTIONS": java_options,
        }
        command = ["setpriv", "--pdeathsig", "KILL", sys.executable, LAUNCHER, "java"]
        with self._log_path.open("w") as log:
            self._process = subprocess.Popen(
                [*command, f"org.apache.hadoop.hbase.{main}", *args, "start"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=environment,
            )
        self.pid = self._process.pid

    def wait_for(self, is_ready):
        deadline = time.monotonic() + START_S
        while True:
            with contextlib.suppress(OSError, RemoteError, struct.error):
                if is_ready():
                    return
            alive = self._process.poll() is None
            assert alive and time.monotonic() < deadline, f"HBase did not start:\n{self._log_path.read_text()[-8000:]}"
            time.sleep(0.25)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def stopped(self):
        return paused(self._process)


class HBase:
    """A master, a region server that holds hbase:meta, and ZooKeeper, all in one process."""

    def __init__(self, folder, settings=None, java_options=""):
        self.master_port, self.region_server_port, self.zookeeper_port = free_port(), free_port(), free_port()
        self.master = f"127.0.0.1:{self.master_port}"
        self.region_server = f"127.0.0.1:{self.region_server_port}"
        self.zookeeper = f"zk://127.0.0.1:{self.zookeeper_port}/hbase"
        self._folder = Path(folder)
        self._java_options = java_options
        self._settings = {
            "hbase.tmp.dir": self._folder / "data",
            "hbase.master.port": self.master_port,
            "hbase.regionserver.port": self.region_server_port,
            "hbase.zookeeper.property.clientPort": self.zookeeper_port,
        } | (settings or {})
        self._processes = []

    def __enter__(self):
        subprocess.run([sys.executable, LAUNCHER, "fetch"], check=True)
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            store = self.start("master.HMaster", self.master_port)
            self.pid = store.pid
            self.wait_for_master(store)
            on_failure.pop_all()
        return self

    def wait_for_master(self, master):
        master.wait_for(lambda: self.call_master("ListNamespaceDescriptors", {}))
        self.call_master("SetBalancerRunning", {1: 0})

    def __exit__(self, *_):
        for process in self._processes:
            process.kill()

    def start(self, main, port, *args, settings=None):
        settings = self._settings | (settings or {})
        self._processes.append(Process(self._folder / str(port), port, main, args, settings, self._java_options))
        return self._processes[-1]

    def call_master(self, method, request):
        return call(self.master_port, "MasterService", method, request)

    def cluster_id(self):
        return call(self.master_port, "ClientMetaService", "GetClusterId", {})[1][0]

    def add_region_server(self, session_s):
        """Its regions go elsewhere once it has been silent for `session_s`."""
        port = free_port()
        settings = {
            "hbase.cluster.distributed": "true",
            "hbase.regionserver.port": port,
            "zookeeper.session.timeout": session_s * 1000,
        }
        server = self.start("regionserver.HRegionServer", port, settings=settings)
        server.wait_for(lambda: port in self.live_servers() and call(port, "AdminService", "GetServerInfo", {}))
        return server

    def live_servers(self):
        """Each region server's encoded name, by its port."""
        status = decode(self.call_master("GetClusterStatus", {1: SERVER_NAMES})[1][0])
        return {decode(name)[2][0]: name for name in status[11]}

    def move(self, name, port):
        """Returns once the region with this name is open on that server."""
        self.call_master("MoveRegion", {1: {1: HASHED_NAME, 2: region_hash(name)}, 2: self.live_servers()[port]})
        call(port, "AdminService", "GetRegionInfo", {1: region(name)})
