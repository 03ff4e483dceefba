"""The two servers, behind one interface."""

import contextlib
import itertools
import re
import time

from cluster.reference import call
from conformance.differ.answers import comparable, without_garbage
from conformance.differ.quick_client import QuickClient
from conformance.differ.steps import MAINTENANCE, SPACE, rendered
from harness.rpc_client import region
from harness.server import wait_until
from harness.thrift_client import RemoteError

IDLE_S = 30  # HBase closes a connection that is idle for 60 s
WRITE_GAP_S = 0.002  # two writes in one millisecond are a listed difference
PROCEDURE_FINISHED = 2
NOT_COMPACTING = 0


class Endpoint:
    """`ports` has the port of each Thrift service."""

    def __init__(self, ports):
        self.ports = ports
        self.clients, self.used_at = {}, {}
        self.written_at = 0

    def close(self):
        for client in self.clients.values():
            client.close()

    def call(self, api, method, *args, **named):
        if api in self.clients and time.monotonic() - self.used_at[api] > IDLE_S:
            self.clients.pop(api).close()
        if api not in self.clients:
            self.clients[api] = QuickClient(api, self.ports[api], timeout_s=60)
        self.used_at[api] = time.monotonic()
        return self.clients[api].call(method, *args, **named)

    def answer(self, step, table, families, space):
        if step.api == MAINTENANCE:
            return getattr(self, step.method)(table, **step.args)
        args = rendered(step.args, table, space)
        if "append" not in args:
            args["tableName" if step.api == 1 else "table"] = table
        try:
            answer = self.read(step, args) if step.is_read else self.write(step, args)
        except RemoteError as error:
            named = re.search(r"\w+Exception", error.fields.get("message") or "")
            return error.kind, error.fields.get("canRetry"), named and named[0]
        return comparable(list(without_garbage(answer, families)) if step.has_garbage else answer)

    def write(self, step, args):
        time.sleep(max(0, self.written_at + WRITE_GAP_S - time.monotonic()))
        try:
            return self.call(step.api, step.method, **args)
        finally:
            self.written_at = time.monotonic()

    def read(self, step, args):
        answer = self.call(step.api, step.method, **args)
        return self.pages(step, answer) if step.page else answer

    def pages(self, step, scanner):
        fetch, close = ("scannerGetList", "scannerClose") if step.api == 1 else ("getScannerRows", "closeScanner")
        try:
            return list(itertools.islice(iter(lambda: self.call(step.api, fetch, scanner, step.page), []), 8))
        finally:
            self.call(step.api, close, scanner)


class Rowgate(Endpoint):
    def __init__(self, port):
        super().__init__(dict.fromkeys([1, 2, "Admin"], port))

    def flush(self, table):
        self.call("Admin", "flushRegions", table)

    def compact(self, table):
        self.call("Admin", "sweepRegions", table)

    def split(self, table, key):
        self.call("Admin", "splitRegion", table, key=key)
        self.compact(table)


class RealHBase(Endpoint):
    def __init__(self, thrift1_port, thrift2_port, master_port, region_server_port):
        super().__init__({1: thrift1_port, 2: thrift2_port})
        self.master_port, self.region_server_port = master_port, region_server_port

    def call_master(self, method, request):
        return call(self.master_port, "MasterService", method, request)

    def call_region(self, method, info, fields=None):
        return call(self.region_server_port, "AdminService", method, {1: region(info["name"])} | (fields or {}))

    def flush(self, table):
        for info in self.call(1, "getTableRegions", table):
            self.call_region("FlushRegion", info)

    def compact(self, table):
        self.flush(table)
        for info in self.call(1, "getTableRegions", table):
            self.compact_region(info)

    def compact_region(self, info):
        """HBase drops the request for a family that it is compacting already, as it does after a split."""

        def is_idle():
            return self.call_region("GetRegionInfo", info, {2: True})[2] == [NOT_COMPACTING]

        def replaces_all_files():
            wait_until(is_idle)
            files = set(self.call_region("GetStoreFile", info)[1])
            self.call_region("CompactRegion", info, {2: True})
            wait_until(is_idle)
            return files.isdisjoint(self.call_region("GetStoreFile", info)[1])

        wait_until(replaces_all_files)

    def split(self, table, key):
        """HBase compacts the halves by itself, which drops markers. So both servers compact the whole table."""
        info = [info for info in self.call(1, "getTableRegions", table) if info["startKey"] <= key][-1]
        parent = {1: info["id"], 2: {1: "default", 2: table}, 3: info["startKey"], 4: info["endKey"]}
        procedure = self.call_master("SplitRegion", {1: parent, 2: key})[1][0]
        wait_until(lambda: self.call_master("getProcedureResult", {1: procedure})[1] == [PROCEDURE_FINISHED])
        assert key in [info["startKey"] for info in self.call(1, "getTableRegions", table)], "HBase did not split"
        self.compact(table)


class Table:
    """One table on both servers."""

    def __init__(self, endpoints, name, families):
        self.endpoints, self.name, self.families = endpoints, name, families

    def both(self, method, *args):
        for endpoint in self.endpoints:
            endpoint.call(2, method, *args)

    @contextlib.contextmanager
    def created(self, splits):
        name = {"ns": "default", "qualifier": self.name}
        self.both("createTable", {"tableName": name, "columns": list(self.families.values())}, splits or None)
        yield
        self.both("disableTable", name)
        self.both("deleteTable", name)

    def difference(self, step, space=SPACE):
        """The two answers if they differ, else None."""
        ours, theirs = (endpoint.answer(step, self.name, self.families, space) for endpoint in self.endpoints)
        return None if ours == theirs else (ours, theirs)
