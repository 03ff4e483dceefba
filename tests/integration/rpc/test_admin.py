"""The administrative calls, on a server of its own and through a gateway to one."""

import contextlib
import time
import urllib.request

import pytest

from harness.rpc_client import META, PUT, Connection, RemoteError, decode, encode, mutation, region, sized
from harness.server import Gateway, run, wait_until

POLICIES = "org.apache.hadoop.hbase.regionserver."
RESTRICTION = "hbase.regionserver.region.split_restriction."
TRACKER = b"hbase.store.file-tracker.impl"
SPLIT, MERGE = 0, 1


def name(table):
    return {1: "default", 2: table}


def pairs(settings):
    return [{1: key, 2: value} for key, value in settings.items()]


def policy(kind, **options):
    simple_name = kind + "RegionSplitPolicy"
    return {"SPLIT_POLICY": POLICIES + simple_name} | {f"{simple_name}.{key}": value for key, value in options.items()}


class Admin(Connection):
    def ask(self, method, request=None):
        return self.call(method, request or {})[0]

    def create(self, table, splits=(), settings=None, family=None):
        schema = {1: name(table), 2: pairs(settings or {}), 3: {1: "f", 2: pairs(family or {})}}
        self.ask("CreateTable", {1: schema, 2: list(splits)})

    def starts(self, table):
        return [full.split(b",")[1] for full in self.regions(table)]

    def info(self, table, index=0):
        return self.meta_row(table, index)[b"info:regioninfo"]

    def meta_row(self, table, index):
        _, cells = self.call("Get", {1: region(META), 2: {1: self.regions(table)[index]}})
        return {column: value.removeprefix(b"PBUF") for _, column, value in cells}

    def put(self, table, *rows, value=b"v"):
        regions = self.regions(table)
        for row in rows:
            holder = [full for full in regions if full.split(b",")[1] <= row][-1]
            self.mutate(holder, mutation(PUT, row, value))

    def rows(self, table):
        scans = [self.call("Scan", {1: region(full), 2: {}, 4: 1000, 5: 1}) for full in self.regions(table)]
        return [row for _, cells in scans for row, _, _ in cells]

    def split(self, table, key=None):
        self.ask("SplitRegion", {1: self.info(table), 2: key})

    def merge(self, table, *indexes):
        regions = self.regions(table)
        self.ask("MergeTableRegions", {1: [region(regions[index]) for index in indexes]})

    def attributes(self, table):
        schema = decode(self.ask("GetTableDescriptors", {1: name(table)})[1][0])
        return {pair[1][0]: pair[2][0] for pair in map(decode, schema[2])}

    def snapshots(self):
        return {found[1][0].decode(): found for found in map(decode, self.ask("GetCompletedSnapshots")[1])}


@contextlib.contextmanager
def refused(words, kind="DoNotRetryIOException"):
    with pytest.raises(RemoteError, match=words) as caught:
        yield
    assert (caught.value.kind, caught.value.final) == (kind, True)


@pytest.fixture(scope="module")
def gateway(shared_server, tmp_path_factory):
    with Gateway(tmp_path_factory.mktemp("gateway") / "gateway", shared_server.address) as started:
        yield started


@pytest.fixture
def rpc(server):
    with Admin(server.port) as connection:
        yield connection


@pytest.fixture(params=["server", "gateway"])
def either(request):
    with Admin(request.getfixturevalue(request.param).port) as connection:
        yield connection


# ---- Regions ----


def test_any_number_of_neighbours_merge_in_any_order(either, table_name):
    either.create(table_name, ["b", "c", "d", "e"])
    either.put(table_name, b"a", b"b", b"c", b"d", b"e")
    with refused("next to each other", "MergeRegionException"):
        either.merge(table_name, 0, 1, 3)
    with refused("with itself", "MergeRegionException"):
        either.merge(table_name, 0, 2, 2)
    either.merge(table_name, 3, 1, 2)
    assert either.starts(table_name) == [b"", b"b", b"e"]
    assert either.rows(table_name) == [b"a", b"b", b"c", b"d", b"e"]


def test_meta_lists_a_merges_parents_in_order(either, table_name):
    either.create(table_name, list("abcdefghijkl"))
    parents = [either.info(table_name, index) for index in range(1, 13)]
    either.merge(table_name, *range(12, 0, -1))
    rows = [either.meta_row(table_name, index).items() for index in range(2)]
    found = [[(column, value) for column, value in row if b"merge" in column] for row in rows]
    assert found == [[], [(b"info:merge%04d" % index, parent) for index, parent in enumerate(parents)]]


def test_no_mob_compaction_is_running(rpc, table):
    reply = rpc.ask("GetRegionInfo", {1: region(f"{table},.mob,0.{'0' * 32}."), 2: 1})
    assert (decode(reply[1][0])[3], reply[2]) == ([b".mob"], [])


def test_truncating_a_region_leaves_its_name_and_its_neighbours(either, table_name):
    either.create(table_name, ["b", "c"])
    either.put(table_name, b"a", b"b", b"c")
    before = either.regions(table_name)
    either.ask("TruncateRegion", {1: either.info(table_name, 1)})
    either.put(table_name, b"bb")
    assert (either.regions(table_name), either.rows(table_name)) == (before, [b"a", b"bb", b"c"])


def test_neither_meta_nor_a_replica_can_be_truncated(rpc, table_name):
    with refused("^Can't truncate region in catalog tables$"):
        rpc.ask("TruncateRegion", {1: {1: 1, 2: {1: "hbase", 2: "meta"}}})
    rpc.create(table_name)
    rpc.put(table_name, b"a")
    with refused("^Can't truncate replicas directly"):
        rpc.ask("TruncateRegion", {1: rpc.info(table_name) + encode({7: 1})})
    assert rpc.rows(table_name) == [b"a"]


def test_reads_and_writes_take_a_regions_encoded_name(either, table_name):
    either.create(table_name, ["m"])
    low, high = ({1: 2, 2: full[-33:-1]} for full in either.regions(table_name))
    either.call("Mutate", {1: low, 2: mutation(PUT, b"a", b"1")})
    puts = [{1: part, 3: {1: 0, 2: mutation(PUT, row, b"2")}} for part, row in ((low, b"b"), (high, b"z"))]
    either.call("Multi", {1: puts})
    assert either.call("Get", {1: high, 2: {1: "z"}})[1] == [(b"z", b"f:q", b"2")]
    assert [row for row, _, _ in either.call("Scan", {1: low, 2: {}, 4: 10})[1]] == [b"a", b"b"]
    with pytest.raises(RemoteError, match="NotServingRegionException"):
        either.call("Get", {1: {1: 2, 2: "0" * 32}, 2: {1: "z"}})


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"SPLIT_ENABLED": "false"}, "SPLIT_ENABLED"),
        (policy("Disabled"), "Disabled"),
    ],
)
def test_a_table_can_forbid_splits_and_merges(rpc, table_name, settings, words):
    rpc.create(table_name, ["m"], settings | {"MERGE_ENABLED": "false"})
    with refused(words):
        rpc.split(table_name, "c")
    with refused("MERGE_ENABLED", "MergeRegionException"):
        rpc.merge(table_name, 0, 1)


@pytest.mark.parametrize(
    ("settings", "chosen", "given"),
    [
        (policy("KeyPrefix", prefix_length="1"), b"b", b"ab_1"),
        (policy("DelimitedKeyPrefix", delimiter="_"), b"bb", b"ab_1"),
        ({RESTRICTION + "type": "KeyPrefix", RESTRICTION + "prefix_length": "1"}, b"b", b"a"),
        ({RESTRICTION + "type": "DelimitedKeyPrefix", RESTRICTION + "delimiter": "_"}, b"bb", b"ab"),
    ],
)
def test_a_policy_shortens_chosen_keys_and_a_restriction_also_given_ones(rpc, table_name, settings, chosen, given):
    rpc.create(table_name, settings=settings)
    rpc.put(table_name, b"aa_1", b"bb_1", b"bb_2", b"bb_3", b"cc_1")
    rpc.split(table_name)
    rpc.split(table_name, "ab_1")
    assert rpc.starts(table_name) == [b"", given, chosen]


def test_switches_outlast_a_restart_and_automatic_splits_obey_them(start_server):
    server = start_server()
    small = {"hbase.table.sanity.checks": "false", "MAX_FILESIZE": "65536"}
    with Admin(server.port) as rpc:
        assert rpc.ask("SetSplitOrMergeEnabled", {1: 0, 3: [SPLIT, MERGE]})[1] == [1, 1]
        rpc.create("t", ["z"], small | {RESTRICTION + "type": "KeyPrefix", RESTRICTION + "prefix_length": "1"})
        rpc.put("t", *(b"%c%d" % (letter, i) for letter in b"abcd" for i in range(5)), value=bytes(10000))
    with Admin(server.restart().port) as rpc:
        with refused("split switch is off"):
            rpc.split("t", "b")
        with refused("merge switch is off", "MergeRegionException"):
            rpc.merge("t", 0, 1)
        rpc.ask("CompactRegion", {1: region(rpc.regions("t")[0]), 2: 1})
        wait_until(lambda: rpc.ask("GetRegionInfo", {1: region(rpc.regions("t")[0]), 2: 1})[2] == [0])
        assert rpc.starts("t") == [b"", b"z"]
        assert rpc.ask("SetSplitOrMergeEnabled", {1: 1, 3: SPLIT})[1] == [0]
        wait_until(lambda: len(rpc.starts("t")) > 2)
        assert set(rpc.starts("t")) <= {b"", b"a", b"b", b"c", b"d", b"z"}


def test_a_major_compaction_shows_until_it_ends_and_its_time_is_kept(start_server):
    server = start_server()
    with Admin(server.port) as rpc:
        rpc.create("t")
        rpc.put("t", b"r")
        only = region(rpc.regions("t")[0])
        assert rpc.ask("getLastMajorCompactionTimestamp", {1: name("t")})[1] == [0]
        before_ms = time.time_ns() // 10**6
        rpc.ask("CompactRegion", {1: only, 2: 1})
        wait_until(lambda: rpc.ask("GetRegionInfo", {1: only, 2: 1})[2] == [0])
        (compacted_ms,) = rpc.ask("getLastMajorCompactionTimestamp", {1: name("t")})[1]
        assert compacted_ms >= before_ms
    with Admin(server.restart().port) as rpc:
        assert rpc.ask("getLastMajorCompactionTimestampForRegion", {1: only})[1] == [compacted_ms]


def test_hbase_1_splits_and_merges_with_calls_of_its_own(server, rpc, table):
    with Admin(server.port, b"HBas\0\x50" + sized(encode({2: "AdminService"}))) as old:
        old.ask("SplitRegion", {1: region(rpc.regions(table)[0]), 2: "m"})
    assert rpc.starts(table) == [b"", b"m"]
    rpc.ask("DispatchMergingRegions", dict(enumerate(map(region, rpc.regions(table)), 1)))
    assert rpc.starts(table) == [b""]


# ---- Tables and snapshots ----


@pytest.mark.parametrize(
    ("settings", "family", "words"),
    [
        ({"REGION_REPLICATION": "0"}, {}, "at least one"),
        ({"SPLIT_POLICY": "com.example.Policy"}, {}, "'com.example.Policy' cannot run"),
        ({}, {"IN_MEMORY_COMPACTION": "OFTEN"}, "IN_MEMORY_COMPACTION"),
        ({}, {"DFS_REPLICATION": "-1"}, "DFS_REPLICATION"),
    ],
)
def test_a_bad_setting_is_refused_by_name(rpc, table_name, settings, family, words):
    with refused(words):
        rpc.create(table_name, settings=settings, family=family)
    if family:
        rpc.create(table_name, settings={"hbase.table.sanity.checks": "false"}, family=family)


def test_names_may_hold_vowel_signs_but_not_other_marks(rpc):
    for legal in ("\u0915\u093f\u0924\u093e\u092c", "\u0e14\u0e35", "\u2167"):
        rpc.create(legal)
    for illegal in ("e\u0301", "\u0915\u094d", "\U00020000"):
        with refused("Illegal table name"):
            rpc.create(illegal)


def test_a_coprocessor_is_accepted_and_said_not_to_run(server, rpc, table_name):
    rpc.create(table_name, settings={"coprocessor$1": "|com.example.Audit|1|"})
    words = "The coprocessor '|com.example.Audit|1|' will not run"
    described = run("shell", "--server", server.address, "-c", f"describe '{table_name}'")
    assert words in described.stdout + described.stderr
    assert f"{table_name}: {words}" in server.log
    with urllib.request.urlopen(server.url + "/-/page/overview") as page:
        assert words in page.read().decode()


def test_the_namespaces_can_be_read_as_a_table(start_server):
    space = {1: "shop", 2: pairs({"owner": "ada"})}
    with Admin(start_server().port) as rpc:
        rpc.ask("CreateNamespace", {1: space})
        [view] = rpc.regions("hbase:namespace")

        def rows(scan):
            return [row for row, _, _ in rpc.call("Scan", {1: region(view), 2: scan, 4: 10})[1]]

        assert rpc.call("Get", {1: region(view), 2: {1: "shop"}})[1] == [(b"shop", b"info:d", encode(space))]
        assert rpc.get(view, "absent") == []
        assert rows({}) == [b"default", b"hbase", b"shop"]
        assert rows({3: "i", 15: 1}) == [b"hbase", b"default"]
        opened, first = rpc.call("Scan", {1: region(view), 2: {}, 4: 2})
        assert len(first + rpc.call("Scan", {3: opened[2], 4: 2})[1]) == 3
        assert rpc.ask("GetTableDescriptors", {1: {1: "hbase", 2: "namespace"}})[1]
        with pytest.raises(RemoteError, match="hbase:namespace is a view"):
            rpc.mutate(view, mutation(PUT, b"r", b"v", b"info:d"))


def test_meta_is_a_system_table_that_cannot_be_changed(rpc):
    meta = encode({1: "hbase", 2: "meta"})
    assert meta in rpc.ask("GetTableNames", {2: 1})[1]
    assert meta in rpc.ask("ListTableNamesByNamespace", {1: "hbase"})[1]
    assert meta not in rpc.ask("GetTableNames")[1]
    with refused("cannot be changed", "ConstraintException"):
        rpc.ask("DisableTable", {1: meta})
    with refused("already exists", "TableExistsException"):
        rpc.ask("CreateTable", {1: {1: meta, 3: {1: "f"}}})


def test_the_store_file_tracker_is_remembered(either, table):
    assert either.attributes(table)[TRACKER] == b"DEFAULT"
    either.ask("ModifyTableStoreFileTracker", {1: name(table), 2: "FILE"})
    assert either.attributes(table)[TRACKER] == b"FILE"
    with refused("does not exist", "NoSuchColumnFamilyException"):
        either.ask("ModifyColumnStoreFileTracker", {1: name(table), 2: "absent", 3: "FILE"})


def test_a_snapshot_keeps_its_options_and_a_clone_does_not(either, table):
    either.ask("Snapshot", {1: {1: table, 2: table, 4: 2, 6: "ada", 8: 3600}})
    listed = either.snapshots()[table]
    assert (listed[4], listed[6], listed[8]) == ([2], [b"ada"], [3600])
    either.ask("RestoreSnapshot", {1: {1: table, 2: table + "_clone"}})
    assert either.attributes(table + "_clone") == either.attributes(table)


def test_a_snapshot_can_be_taken_as_a_named_procedure(rpc, table):
    procedure = {1: "online-snapshot", 2: table, 4: pairs({"table": table})}
    rpc.ask("ExecProcedure", {1: procedure})
    assert rpc.ask("IsProcedureDone", {1: procedure})[1] == [1]
    assert rpc.snapshots()[table][2] == [table.encode()]
    with refused("'backup' is not supported"):
        rpc.ask("IsProcedureDone", {1: {1: "backup"}})


def test_an_expired_snapshot_is_refused_and_then_deleted(start_server):
    with Admin(start_server().port) as rpc:
        rpc.create("t")
        rpc.ask("SwitchSnapshotCleanup", {1: 0})
        for snapshot, ttl_s in (("expired", 60), ("for_ever", 0), ("long", 2**63 - 1)):
            rpc.ask("Snapshot", {1: {1: snapshot, 2: "t", 3: 1000, 8: ttl_s}})
        with refused("expired", "SnapshotTTLExpiredException"):
            rpc.ask("RestoreSnapshot", {1: {1: "expired", 2: "clone"}})
        rpc.ask("SwitchSnapshotCleanup", {1: 1})
        wait_until(lambda: set(rpc.snapshots()) == {"for_ever", "long"})


# ---- The cluster ----


@pytest.mark.parametrize(
    ("get", "set_"),
    [
        ("IsBalancerEnabled", "SetBalancerRunning"),
        ("IsNormalizerEnabled", "SetNormalizerRunning"),
        ("IsCatalogJanitorEnabled", "EnableCatalogJanitor"),
        ("IsCleanerChoreEnabled", "SetCleanerChoreRunning"),
        ("IsRpcThrottleEnabled", "SwitchRpcThrottle"),
        ("IsReplicationPeerModificationEnabled", "ReplicationPeerModificationSwitch"),
    ],
)
def test_a_switch_is_remembered_by_the_store(either, rpc, get, set_):
    assert either.ask(set_, {1: 0})[1] == [1]
    assert either.ask(get)[1] == rpc.ask(get)[1] == [0]
    assert either.ask(set_, {1: 1})[1] == [0]


def test_a_gateway_does_not_answer_for_its_cluster(gateway, rpc):
    with Admin(gateway.port) as through:
        for method in ("GetLocks", "ListReplicationPeers", "ListDecommissionedRegionServers"):
            assert not rpc.ask(method)
            with refused(f"'{method}' is not supported under --cluster"):
                through.ask(method)


def test_refusals_are_logged_once_in_a_while_and_all_counted(start_server):
    server = start_server()
    with Admin(server.port) as rpc:
        for method in ("SetQuota", "SetQuota", "Teleport"):
            with refused(f"'{method}' is not supported"):
                rpc.ask(method)
    assert (server.log.count("'SetQuota'"), server.log.count("'Teleport'")) == (1, 1)
    with urllib.request.urlopen(server.url + "/-/metrics") as page:
        metrics = page.read().decode()
    assert 'call_errors_total{api="rpc",method="SetQuota"} 2' in metrics
    assert 'call_errors_total{api="rpc",method="unknown"} 1' in metrics


def test_the_slow_log_can_be_filtered_and_cleared(start_server):
    def methods(query):
        wrapper = "org.apache.hadoop.hbase.shaded.protobuf.generated.AdminProtos$SlowLogResponseRequest"
        payloads = decode(rpc.ask("GetLogEntries", {1: wrapper, 2: query})[2][0])[1]
        return [decode(payload)[7][0] for payload in payloads]

    with Admin(start_server("--slow-call", "1ms").port) as rpc:
        rpc.create("t", [f"{i:03}" for i in range(20)])
        rpc.ask("Snapshot", {1: {1: "s", 2: "t"}})
        wait_until(lambda: methods({2: "t", 5: 1}) == [b"Snapshot"])
        assert methods({2: "other"}) == methods({7: 1}) == []
        assert rpc.ask("ClearSlowLogsResponses")[1] == [1]
        assert methods({2: "t"}) == []
