"""Tries each row of methods.py with no login, as a reader, a writer and an admin, and under --read-only."""

import contextlib
import re
from urllib.parse import urlsplit

import pytest

from harness import rpc_client as rpc
from harness.idl import wire_table
from harness.server import ROOT
from harness.thrift_client import Client, RemoteError
from integration.access import methods
from integration.access.logins import DENIED, HttpClient, RpcClient, SaslClient, basic

ROLES = [None, "read", "write", "admin"]
SOURCES = {role: f"127.0.0.{1 + rank}" for rank, role in enumerate(ROLES)}


def table_in(path):
    """The text of a source file's table of methods or routes."""
    return re.search(r"(?:methods|routes)\[\] = \{\n(.*?)\n\};", (ROOT / "server" / path).read_text(), re.DOTALL)[1]


def quoted_names(path):
    return set(re.findall(r'"([^"]+)"', table_in(path)))


def rest_routes():
    groups = {"READ": "GET HEAD", "WRITE": "PUT POST"}
    rows = re.findall(r'\{"?([A-Z ]+)"?, \{(.*?)\}, "', table_in("rest/rg-rest.c"))
    assert len(rows) == table_in("rest/rg-rest.c").count("rg_route_")
    paths = [(groups.get(verbs, verbs), "/".join(re.findall(r'"(.*?)"', path))) for verbs, path in rows]
    return {f"{verb} {path}" for verbs, path in paths for verb in verbs.split()}


class Stage:
    """One role's client of one front end. `attempt` gives None for a success, or the text of a refusal."""

    def __init__(self, server, role, cleanup):
        self.server, self.role = server, role
        self.client = cleanup.enter_context(self.connect())

    def region(self, index):
        with RpcClient(self.server, SOURCES["admin"]) as connection:
            return connection.regions("t")[index]


class Thrift(Stage):
    api = None

    def connect(self, api=None):
        api = api or self.api
        return SaslClient(self.server, api, self.role) if self.role else self.server.client(api)

    def scanner(self):
        if self.role is None:
            return 0
        with self.connect(1 if self.api == 1 else 2) as client:
            return client.scannerOpen("t", "") if self.api == 1 else client.openScanner("t", {})

    def attempt(self, method, *args):
        if method == "getRowOrBefore":  # HBase 2 has dropped it, so the client's table lacks it
            known = self.client.wire["methods"]
            self.client.wire = self.client.wire | {"methods": known | {method: known["get"]}}
        try:
            self.client.call(method, *args)
        except RemoteError as error:
            if re.search("no call that reads a snapshot|cluster has no change feed", str(error)):
                return None  # allowed, but a cluster cannot give it
            assert DENIED in error.fields["message"] and not error.fields.get("canRetry"), (method, error)
            return error.fields["message"]
        return None


class Thrift1(Thrift):
    api, table = 1, methods.THRIFT1
    offered = staticmethod(lambda: quoted_names("thrift/v1/rg-thrift1.c") | set(wire_table("Hbase")["methods"]))


class Thrift2(Thrift):
    api, table = 2, methods.THRIFT2
    offered = staticmethod(lambda: quoted_names("thrift/v2/rg-thrift2.c") | set(wire_table("THBaseService")["methods"]))


class AdminService(Thrift):
    api, table = "Admin", methods.ADMIN_SERVICE
    offered = staticmethod(
        lambda: quoted_names("thrift/admin/rg-admin-service.c") | set(wire_table("Admin")["methods"])
    )

    def follower(self):
        self.attempt("getChanges", {"follower": f"of-{self.role}"})
        return f"of-{self.role}"


class Thrift2OverHttp(Thrift2):
    def connect(self, api=None):
        client = Client(2, self.server.port, "http")
        client.transport.setCustomHeaders({"Authorization": basic(self.role)} if self.role else {})
        return client


class Rpc(Stage):
    table = methods.RPC
    offered = staticmethod(lambda: quoted_names("hbase-rpc/rg-rpc-methods.c"))

    def connect(self):
        return RpcClient(self.server, SOURCES[self.role])

    def attempt(self, method, request):
        try:
            response, _ = self.client.call(method, request)
        except rpc.RemoteError as error:
            if "under --cluster" in str(error) or "does not replicate" in str(error):  # allowed, but not offered
                return None
            assert (error.kind, error.final) == (DENIED, True), (method, error)
            return str(error)
        if method != "Multi":
            return None
        part = rpc.decode(response[1][0])
        for failure in map(rpc.decode, part[2] or rpc.decode(part[1][0])[3]):
            assert failure[1][0].endswith(DENIED.encode())
            return failure[2][0].decode()
        return None


class Rest(Stage):
    table = methods.REST
    offered = staticmethod(rest_routes)

    def connect(self):
        return HttpClient(self.server, self.role)

    def scanner(self):
        return urlsplit(self.client("PUT", "/t/scanner", "{}").getheader("Location", "/t/scanner/0")).path

    def attempt(self, route, path, body=None):
        verb = route.split()[0]
        response = self.client(verb, path, body)
        if response.status < 400:
            return None
        assert response.status == (403 if self.role else 401), (route, response.text)
        assert (response.getheader("WWW-Authenticate") is None) == bool(self.role)
        return self.client("GET", path).text if verb == "HEAD" else response.text


class Status(Rest):
    table = methods.STATUS
    offered = staticmethod(
        lambda: {f"GET {word}" for word in quoted_names("monitoring/status/rg-status.c") if word[0] == "/"}
    )


each_front_end = pytest.mark.parametrize(
    "front_end", [Thrift1, Thrift2, AdminService, Thrift2OverHttp, Rpc, Rest, Status]
)


def attempt(stage, method):
    _, *args = stage.table[method]
    return stage.attempt(method, *(arg(stage) if callable(arg) else arg for arg in args))


@each_front_end
def test_the_table_misses_no_method(front_end):
    assert set(front_end.table) == front_end.offered()


@each_front_end
@pytest.mark.parametrize("back_end", ["folder", "cluster"])
def test_each_role_may_do_what_its_right_allows_and_no_more(front_end, guarded):
    groups = {heading: f"{role}=*" for role in ROLES[1:] for heading in (f"user {role}", f"range {SOURCES[role]}")}
    server = guarded(groups, init=methods.SETUP)
    with contextlib.ExitStack() as cleanup:
        stages = [front_end(server, role, cleanup) for role in ROLES]
        for method, (need, *_) in front_end.table.items():
            for rank, stage in enumerate(stages):
                refusal = attempt(stage, method)
                if rank >= need.rank:
                    assert refusal is None, (method, stage.role)
                else:
                    reason = f"lacks the right '{ROLES[need.rank]}'" if stage.role else "needs a login"
                    assert reason in str(refusal), (method, stage.role)


@each_front_end
def test_read_only_refuses_every_change_and_nothing_else(front_end, prepared):
    server = prepared("--read-only", init=methods.SETUP)
    with contextlib.ExitStack() as cleanup:
        stage = front_end(server, "admin", cleanup)
        for method, (need, *_) in front_end.table.items():
            refusal = attempt(stage, method)
            assert "--read-only" in str(refusal) if need.changes else refusal is None, method
    client = server.client()
    assert client.getTableNamesWithIsTableEnabled() == {b"gone": False, b"off": False, b"t": True}
    assert [cell["value"] for cell in client.get("t", "r", "f")] == [b"v"]
