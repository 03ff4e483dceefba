"""Returns a server's tables to an earlier state, from snapshots. Only the tables that have changed are restored."""

import contextlib

from pytest_rowgate._server import Server
from pytest_rowgate._thrift import Client

# Of admin.thrift's Region: name, rowsWritten, tableCreatedMs and compactedMs. One of them changes whenever a row does.
_REGION_FIELDS = 1, 7, 10, 12


class Baseline:
    """The tables, namespaces and snapshots that a server has now."""

    def __init__(self, server: Server) -> None:
        self._server = server
        with contextlib.closing(Client(server)) as client:
            self._namespaces = set(client.call("listNamespaces"))
            self._states = {table: _state(client, table) for table in client.call("getTableNames")}
            self._disabled = {table for table in self._states if not client.call("isTableEnabled", table)}
            self._copies = {table: b"pytest-rowgate-%d" % number for number, table in enumerate(self._states)}
            for table, snapshot in self._copies.items():
                client.call("takeSnapshot", snapshot, table)
            self._snapshots = _snapshots(client)

    def restore(self) -> None:
        with contextlib.closing(Client(self._server)) as client:
            tables = set(client.call("getTableNames"))
            unchanged = {t for t, state in self._states.items() if t in tables and _state(client, t) == state}
            for table in tables - unchanged:
                if client.call("isTableEnabled", table):
                    client.call("disableTable", table)
                client.call("deleteTable", table)
            for snapshot in _snapshots(client) - self._snapshots:
                client.call("deleteSnapshot", snapshot)
            namespaces = set(client.call("listNamespaces"))
            for namespace in namespaces - self._namespaces:
                client.call("deleteNamespace", namespace)
            for namespace in self._namespaces - namespaces:
                client.call("createNamespace", (namespace,))
            for table in self._states.keys() - unchanged:
                client.call("restoreSnapshot", self._copies[table])
                if table in self._disabled:
                    client.call("disableTable", table)
                self._states[table] = _state(client, table)


def _snapshots(client: Client) -> set[bytes]:
    return {snapshot[1] for snapshot in client.call("listSnapshots")}


def _state(client: Client, table: bytes) -> object:
    namespace, _, qualifier = table.rpartition(b":")
    return (
        client.call("isTableEnabled", table),
        client.call("getTableDescriptor", (namespace or b"default", qualifier)),
        [[region.get(field) for field in _REGION_FIELDS] for region in client.call("listRegions", table)],
    )
