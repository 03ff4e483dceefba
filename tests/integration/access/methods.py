"""Every method of every front end: what it needs, and the arguments with which it succeeds on the tables of SETUP.

Rows run in order, and later ones count on earlier changes. An argument that is a function is given the test's Stage.
"""

import json
from collections import namedtuple

from harness.rpc_client import PUT, mutation, region

Need = namedtuple("Need", "rank changes")
NOTHING, READ, WRITE, ADMIN = Need(0, False), Need(1, False), Need(2, True), Need(3, True)
ADMIN_TO_LOOK = Need(3, False)

SETUP = """
create_namespace 'spare'
create_namespace 'unused'
create 't', 'f', 'g', SPLITS => ['x']
put 't', 'r', 'f:q', 'v'
create 'off', 'f'
snapshot 'off', 'snap'
disable 'off'
create 'gone', 'f'
disable 'gone'
"""

CHANGE = {"column": "f:q", "value": "v"}
BATCHES = [{"row": "r", "mutations": [CHANGE]}]
COUNT = {"table": "t", "row": "r", "column": "f:n", "ammount": 1}
LATE = 2**62

THRIFT1 = {
    "get": (READ, "t", "r", "f:q"),
    "getVer": (READ, "t", "r", "f:q", 1),
    "getVerTs": (READ, "t", "r", "f:q", LATE, 1),
    "getRow": (READ, "t", "r"),
    "getRowTs": (READ, "t", "r", LATE),
    "getRowWithColumns": (READ, "t", "r", ["f"]),
    "getRowWithColumnsTs": (READ, "t", "r", ["f"], LATE),
    "getRows": (READ, "t", ["r"]),
    "getRowsTs": (READ, "t", ["r"], LATE),
    "getRowsWithColumns": (READ, "t", ["r"], ["f"]),
    "getRowsWithColumnsTs": (READ, "t", ["r"], ["f"], LATE),
    "getRowOrBefore": (READ, "t", "r", "f"),
    "scannerOpen": (READ, "t", ""),
    "scannerOpenTs": (READ, "t", "", [], LATE),
    "scannerOpenWithPrefix": (READ, "t", "r"),
    "scannerOpenWithScan": (READ, "t", {}),
    "scannerOpenWithStop": (READ, "t", "", "z"),
    "scannerOpenWithStopTs": (READ, "t", "", "z", [], LATE),
    "scannerGet": (READ, lambda stage: stage.scanner()),
    "scannerGetList": (READ, lambda stage: stage.scanner(), 1),
    "scannerClose": (READ, lambda stage: stage.scanner()),
    "getTableNames": (READ,),
    "getTableNamesWithIsTableEnabled": (READ,),
    "isTableEnabled": (READ, "t"),
    "getColumnDescriptors": (READ, "t"),
    "getTableRegions": (READ, "t"),
    "getRegionInfo": (READ, "t,r,9"),
    "getThriftServerType": (READ,),
    "getClusterId": (READ,),
    "mutateRow": (WRITE, "t", "r", [CHANGE]),
    "mutateRowTs": (WRITE, "t", "r", [CHANGE], 5),
    "mutateRows": (WRITE, "t", BATCHES),
    "mutateRowsTs": (WRITE, "t", BATCHES, 5),
    "atomicIncrement": (WRITE, "t", "r", "f:n", 1),
    "increment": (WRITE, COUNT),
    "incrementRows": (WRITE, [COUNT]),
    "append": (WRITE, {"table": "t", "row": "r", "columns": ["f:q"], "values": ["v"]}),
    "checkAndPut": (WRITE, "t", "r", "f:q", "v", CHANGE),
    "deleteAll": (WRITE, "t", "r", "f:q"),
    "deleteAllTs": (WRITE, "t", "r", "f:q", 5),
    "deleteAllRow": (WRITE, "t", "r"),
    "deleteAllRowTs": (WRITE, "t", "r", 5),
    "compact": (ADMIN, "t"),
    "majorCompact": (ADMIN, "t"),
    "createTable": (ADMIN, "fresh:t", [{"name": "f"}]),
    "enableTable": (ADMIN, "off"),
    "disableTable": (ADMIN, "t"),
    "deleteTable": (ADMIN, "gone"),
}

T, OFF, GONE = ({"qualifier": name} for name in ("t", "off", "gone"))
ROW = {"row": "r"}
CELL = {"family": "f", "qualifier": "q", "value": "v"}
TPUT = ROW | {"columnValues": [CELL]}
MUTATIONS = ROW | {"mutations": [{"put": TPUT}]}
SERVERS = [{"hostName": "any"}]

THRIFT2 = {
    "get": (READ, "t", ROW),
    "getMultiple": (READ, "t", [ROW]),
    "exists": (READ, "t", ROW),
    "existsAll": (READ, "t", [ROW]),
    "openScanner": (READ, "t", {}),
    "getScannerRows": (READ, lambda stage: stage.scanner(), 1),
    "closeScanner": (READ, lambda stage: stage.scanner()),
    "getScannerResults": (READ, "t", {}, 1),
    "getRegionLocation": (READ, "t", "r", False),
    "getAllRegionLocations": (READ, "t"),
    "getTableDescriptor": (READ, T),
    "getTableDescriptors": (READ, [T]),
    "getTableDescriptorsByPattern": (READ, ".*", False),
    "getTableDescriptorsByNamespace": (READ, "default"),
    "getTableNamesByPattern": (READ, ".*", False),
    "getTableNamesByNamespace": (READ, "default"),
    "tableExists": (READ, T),
    "isTableEnabled": (READ, T),
    "isTableDisabled": (READ, T),
    "isTableAvailable": (READ, T),
    "isTableAvailableWithSplit": (READ, T, ["x"]),
    "getNamespaceDescriptor": (READ, "spare"),
    "listNamespaceDescriptors": (READ,),
    "listNamespaces": (READ,),
    "getThriftServerType": (READ,),
    "getClusterId": (READ,),
    "put": (WRITE, "t", TPUT),
    "putMultiple": (WRITE, "t", [TPUT]),
    "increment": (WRITE, "t", ROW | {"columns": [{"family": "f", "qualifier": "n"}]}),
    "append": (WRITE, "t", ROW | {"columns": [CELL]}),
    "mutateRow": (WRITE, "t", MUTATIONS),
    "checkAndPut": (WRITE, "t", "r", "f", "q", "v", TPUT),
    "checkAndDelete": (WRITE, "t", "r", "f", "q", "v", ROW),
    "checkAndMutate": (WRITE, "t", "r", "f", "q", "EQUAL", "v", MUTATIONS),
    "deleteSingle": (WRITE, "t", ROW),
    "deleteMultiple": (WRITE, "t", [ROW]),
    "getSlowLogResponses": (ADMIN_TO_LOOK, SERVERS, {}),
    "clearSlowLogResponses": (ADMIN, SERVERS),
    "createTable": (ADMIN, {"tableName": {"qualifier": "fresh"}, "columns": [{"name": "f"}]}),
    "addColumnFamily": (ADMIN, T, {"name": "h"}),
    "modifyColumnFamily": (ADMIN, T, {"name": "g", "maxVersions": 5}),
    "deleteColumnFamily": (ADMIN, T, "g"),
    "modifyTable": (ADMIN, {"tableName": T, "columns": [{"name": "f"}]}),
    "enableTable": (ADMIN, OFF),
    "disableTable": (ADMIN, T),
    "truncateTable": (ADMIN, T, False),
    "deleteTable": (ADMIN, GONE),
    "createNamespace": (ADMIN, {"name": "fresh"}),
    "modifyNamespace": (ADMIN, {"name": "spare", "configuration": {"a": "b"}}),
    "deleteNamespace": (ADMIN, "spare"),
}

ADMIN_SERVICE = {
    "listRegions": (READ, "t"),
    "listSnapshots": (READ,),
    "getRawRows": (READ, lambda stage: stage.scanner(), 1),
    "getSnapshotLayout": (READ, "snap", "off"),
    "getStatus": (READ,),
    "getChanges": (READ, {}),
    "removeFollower": (READ, lambda stage: stage.follower()),
    "putRawRows": (WRITE, "t", [ROW | {"cells": [CELL | {"timestamp": 5, "type": 4}]}]),
    "flushRegions": (ADMIN, "t"),
    "sweepRegions": (ADMIN, "t"),
    "mergeRegions": (ADMIN, None, lambda stage: stage.region(0), lambda stage: stage.region(1)),
    "truncateRegion": (ADMIN, None, lambda stage: stage.region(0)),
    "splitRegion": (ADMIN, "t", None, "m"),
    "mergeManyRegions": (ADMIN, None, lambda stage: [stage.region(0), stage.region(1)]),
    "getSwitch": (READ, 4),
    "setSwitch": (ADMIN, 4, False),
    "createSnapshot": (ADMIN, {"name": "described", "table": "t"}),
    "takeSnapshot": (ADMIN, "fresh", "t"),
    "cloneSnapshot": (ADMIN, "snap", "fresh"),
    "restoreSnapshot": (ADMIN, "snap"),
    "deleteSnapshot": (ADMIN, "snap"),
}


def name(table):
    return {1: "default", 2: table}


def schema(table):
    return {1: name(table), 3: {1: "f"}}


def in_region(**fields):
    """A request whose field 1 is the first region of t. `_2=` sets field 2."""
    return lambda stage: {1: region(stage.region(0))} | {int(key[1:]): value for key, value in fields.items()}


def split_request(stage):
    return {1: {1: int(stage.region(0).split(b",")[2].split(b".")[0]), 2: name("t")}, 2: "m"}


SLOW_LOG = "org.apache.hadoop.hbase.shaded.protobuf.generated.AdminProtos$SlowLogResponseRequest"

RPC = {
    "GetClusterId": (NOTHING, {}),
    "GetConnectionRegistry": (NOTHING, {}),
    "GetActiveMaster": (NOTHING, {}),
    "GetBootstrapNodes": (NOTHING, {}),
    "GetMasters": (NOTHING, {}),
    "GetMetaRegionLocations": (NOTHING, {}),
    "IsMasterRunning": (NOTHING, {}),
    "Get": (READ, in_region(_2={1: "r"})),
    "Scan": (READ, in_region(_2={}, _4=1)),
    "ReplicateWALEntry": (READ, {}),  # its edits need `write`: see rpc/test_replication.py
    "GetClusterStatus": (READ, {}),
    "IsMasterInMaintenanceMode": (READ, {}),
    "IsBalancerEnabled": (READ, {}),
    "getProcedureResult": (READ, {1: 1}),
    "IsProcedureDone": (READ, {1: {1: "flush-table-proc"}}),
    "GetTableState": (READ, {1: name("t")}),
    "GetSchemaAlterStatus": (READ, {1: name("t")}),
    "GetTableNames": (READ, {}),
    "GetTableDescriptors": (READ, {}),
    "ListTableNamesByNamespace": (READ, {1: "default"}),
    "ListTableDescriptorsByNamespace": (READ, {1: "default"}),
    "ListTableNamesByState": (READ, {1: 1}),
    "ListTableDescriptorsByState": (READ, {1: 1}),
    "GetNamespaceDescriptor": (READ, {1: "spare"}),
    "ListNamespaces": (READ, {}),
    "ListNamespaceDescriptors": (READ, {}),
    "IsSnapshotDone": (READ, {1: {1: "snap"}}),
    "GetCompletedSnapshots": (READ, {}),
    "GetRegionInfo": (READ, in_region()),
    "GetOnlineRegion": (READ, {}),
    "GetRegionLoad": (READ, {}),
    "GetServerInfo": (READ, {}),
    "IsRestoreSnapshotDone": (READ, {}),
    "IsSnapshotCleanupEnabled": (READ, {}),
    "IsNormalizerEnabled": (READ, {}),
    "IsCatalogJanitorEnabled": (READ, {}),
    "IsCleanerChoreEnabled": (READ, {}),
    "IsRpcThrottleEnabled": (READ, {}),
    "IsReplicationPeerModificationEnabled": (READ, {}),
    "getSecurityCapabilities": (READ, {}),
    "GetProcedures": (READ, {}),
    "ListProcedures": (READ, {}),
    "GetLocks": (READ, {}),
    "ListDecommissionedRegionServers": (READ, {}),
    "ListReplicationPeers": (READ, {}),
    "GetReplicationPeerModificationProcedures": (READ, {}),
    "GetQuotaStates": (READ, {}),
    "GetSpaceQuotaRegionSizes": (READ, {}),
    "GetSpaceQuotaSnapshots": (READ, {}),
    "GetCachedFilesList": (READ, {}),
    "AddReplicationPeer": (READ, {}),
    "IsSplitOrMergeEnabled": (READ, {1: 0}),
    "getLastMajorCompactionTimestamp": (READ, {1: name("t")}),
    "getLastMajorCompactionTimestampForRegion": (READ, in_region()),
    "GetStoreFile": (READ, in_region()),
    "ClearRegionBlockCache": (READ, in_region()),
    "GetSlowLogResponses": (ADMIN_TO_LOOK, {}),
    "GetLargeLogResponses": (ADMIN_TO_LOOK, {}),
    "GetLogEntries": (ADMIN_TO_LOOK, {1: SLOW_LOG, 2: {}}),
    "Mutate": (WRITE, in_region(_2=mutation(PUT, b"r", b"v"))),
    "Multi": (WRITE, lambda stage: {1: in_region(_3={1: 0, 2: mutation(PUT, b"r", b"v")})(stage)}),
    "FlushTable": (ADMIN, {1: name("t")}),
    "ExecProcedure": (ADMIN, {1: {1: "flush-table-proc", 2: "t"}}),
    "CompactionSwitch": (ADMIN, {1: 1}),
    "SwitchSnapshotCleanup": (ADMIN, {1: 1}),
    "SetBalancerRunning": (ADMIN, {1: 1}),
    "SetNormalizerRunning": (ADMIN, {1: 1}),
    "EnableCatalogJanitor": (ADMIN, {1: 1}),
    "SetCleanerChoreRunning": (ADMIN, {1: 1}),
    "SwitchRpcThrottle": (ADMIN, {1: 1}),
    "ReplicationPeerModificationSwitch": (ADMIN, {1: 1}),
    "RollWALWriter": (ADMIN, {}),
    "ClearSlowLogsResponses": (ADMIN, {}),
    "Balance": (ADMIN, {}),
    "ClearDeadServers": (ADMIN, {}),
    "Normalize": (ADMIN, {}),
    "RunCatalogScan": (ADMIN, {}),
    "RunCleanerChore": (ADMIN, {}),
    "RunHbckChore": (ADMIN, {}),
    "AbortProcedure": (ADMIN, {}),
    "FlushMasterStore": (ADMIN, {}),
    "RecommissionRegionServer": (ADMIN, {}),
    "SetSplitOrMergeEnabled": (ADMIN, {1: 1, 3: 0}),
    "ExecProcedureWithRet": (ADMIN, {1: {1: "flush-table-proc", 2: "t"}}),
    "MoveRegion": (ADMIN, in_region()),
    "TruncateRegion": (ADMIN, lambda stage: {1: split_request(stage)[1]}),
    "ModifyTableStoreFileTracker": (ADMIN, {1: name("t"), 2: "FILE"}),
    "ModifyColumnStoreFileTracker": (ADMIN, {1: name("t"), 2: "f", 3: "FILE"}),
    "FlushRegion": (ADMIN, in_region()),
    "CompactRegion": (ADMIN, in_region()),
    "MergeTableRegions": (ADMIN, lambda stage: {1: [region(stage.region(0)), region(stage.region(1))]}),
    "SplitRegion": (ADMIN, split_request),
    "DispatchMergingRegions": (ADMIN, lambda stage: {1: region(stage.region(0)), 2: region(stage.region(1))}),
    "Snapshot": (ADMIN, {1: {1: "fresh", 2: "t"}}),
    "RestoreSnapshot": (ADMIN, {1: {1: "snap", 2: "off"}}),
    "DeleteSnapshot": (ADMIN, {1: {1: "snap"}}),
    "CreateTable": (ADMIN, {1: schema("fresh")}),
    "AddColumn": (ADMIN, {1: name("t"), 2: {1: "h"}}),
    "ModifyColumn": (ADMIN, {1: name("t"), 2: {1: "g"}}),
    "DeleteColumn": (ADMIN, {1: name("t"), 2: "g"}),
    "ModifyTable": (ADMIN, {1: name("t"), 2: schema("t")}),
    "EnableTable": (ADMIN, {1: name("gone")}),
    "DisableTable": (ADMIN, {1: name("t")}),
    "truncateTable": (ADMIN, {1: name("t")}),
    "DeleteTable": (ADMIN, {1: name("off")}),
    "CreateNamespace": (ADMIN, {1: {1: "fresh"}}),
    "ModifyNamespace": (ADMIN, {1: {1: "spare"}}),
    "DeleteNamespace": (ADMIN, {1: "spare"}),
}

CELLS = json.dumps({"Row": [{"key": "cg==", "Cell": [{"column": "Zjpx", "$": "dg=="}]}]})
SCHEMA = json.dumps({"ColumnSchema": [{"name": "f"}]})

# Keyed by the method and the path of a row in the server's table of routes.
REST = {
    f"{method} {pattern}": row
    for methods, pattern, *row in [
        ("GET HEAD", "", READ, "/"),
        ("GET HEAD", "version", READ, "/version"),
        ("GET HEAD", "version/rest", READ, "/version/rest"),
        ("GET HEAD", "version/cluster", READ, "/version/cluster"),
        ("GET HEAD", "status/cluster", READ, "/status/cluster"),
        ("GET HEAD", "namespaces", READ, "/namespaces"),
        ("GET HEAD", "namespaces/{name}", READ, "/namespaces/spare"),
        ("GET HEAD", "namespaces/{name}/tables", READ, "/namespaces/default/tables"),
        ("GET HEAD", "{table}/exists", READ, "/t/exists"),
        ("GET HEAD", "{table}/schema", READ, "/t/schema"),
        ("GET HEAD", "{table}/regions", READ, "/t/regions"),
        ("PUT POST", "{table}/scanner", READ, "/t/scanner", "{}"),
        ("GET HEAD DELETE", "{table}/scanner/{id}", READ, lambda stage: stage.scanner()),
        ("GET HEAD", "{table}/multiget/...", READ, "/t/multiget?row=r"),
        ("GET HEAD", "{table}/{prefix}/...", READ, "/t/*"),
        ("GET HEAD", "{table}/{range}/...", READ, "/t/a,z"),
        ("GET HEAD", "{table}/{row}/...", READ, "/t/r"),
        ("PUT POST", "{table}/{prefix}/...", WRITE, "/t/r*", CELLS),
        ("PUT POST", "{table}/{range}/...", WRITE, "/t/a,z", CELLS),
        ("DELETE", "{table}/{range}/...", WRITE, "/t/a,z"),
        ("PUT POST", "{table}/{row}/...", WRITE, "/t/r", CELLS),
        ("DELETE", "{table}/{row}/...", WRITE, "/t/r"),
        ("PUT POST", "{table}/schema", ADMIN, "/fresh/schema", SCHEMA),
        ("DELETE", "{table}/schema", ADMIN, "/t/schema"),
        ("POST", "namespaces/{name}", ADMIN, "/namespaces/fresh"),
        ("PUT", "namespaces/{name}", ADMIN, "/namespaces/spare", "{}"),
        ("DELETE", "namespaces/{name}", ADMIN, "/namespaces/spare"),
        ("DELETE", "namespaces/{name}/tables", ADMIN, "/namespaces/unused/tables"),
    ]
    for method in methods.split()
}

STATUS = {
    "GET /-/healthy": (NOTHING, "/-/healthy"),
    "GET /-/": (READ, "/-/"),
    "GET /-": (READ, "/-"),
    "GET /-/metrics": (READ, "/-/metrics"),
    "GET /-/page/overview": (READ, "/-/page/overview"),
    "GET /-/page/rows": (READ, "/-/page/rows?table=t"),
    "GET /-/page/tables": (READ, "/-/page/tables?draw=t"),
    "GET /-/page/table": (READ, "/-/page/table?table=t"),
    "GET /-/page/value": (READ, "/-/page/value?table=t&start=cg=="),
    "GET /thrift.jsp": (READ, "/thrift.jsp"),
}
