"""Thrift 2: tables, their descriptors and namespaces."""

import contextlib
import time
import uuid

from harness.thrift_client import RemoteError

HOUR_MS = 3_600_000
# Attributes that HBase adds for its own use.
INTERNAL = {b"hbase.store.file-tracker.impl", b"IS_META", b"INDEX_BLOCK_ENCODING"}


def named(table):
    namespace, _, qualifier = table.rpartition(":")
    return {"ns": namespace, "qualifier": qualifier} if namespace else {"qualifier": qualifier}


def descriptor(table, *families, **fields):
    columns = [{"name": family} if isinstance(family, str) else family for family in families]
    return {"tableName": named(table), "columns": columns, **fields}


def create(h, table, *families, **fields):
    h.drop_later(table)
    h.t2.createTable(descriptor(table, *families, **fields))
    return table


def in_order(struct):
    """HBase sends maps in no particular order."""
    return {
        field: {key: value[key] for key in sorted(value.keys() - INTERNAL)}
        if field in ("attributes", "configuration")
        else value
        for field, value in struct.items()
    }


def fetch(h, table):
    with h.quiet():
        return h.t2.getTableDescriptor(named(table))


def describe(h, table):
    found = fetch(h, table)
    for family in found.pop("columns"):
        h.note("family", in_order(family))
    h.note("table", in_order({"attributes": {}, **found}))


def describe_families(h, table, *fields):
    h.note(f"families: {', '.join(fields)}", [[family[f] for f in fields] for family in fetch(h, table)["columns"]])


def describe_namespace(h, name):
    with h.quiet():
        h.note("namespace", in_order(h.t2.getNamespaceDescriptor(name)))


def note_table_names(h, method, *args):
    """Call a method that returns descriptors, and write down whose they are."""
    with h.quiet():
        h.note(f"tables in {method}", [found["tableName"] for found in getattr(h.t2, method)(*args)])


def put(h, table, row, family, timestamp=1):
    cell = {"family": family, "qualifier": "q", "value": "v", "timestamp": timestamp}
    h.t2.put(table, {"row": row, "columnValues": [cell]})


def history(h, table, row="r"):
    h.t2.get(table, {"row": row, "maxVersions": 100})


def states(h, table):
    for method in (h.t2.tableExists, h.t2.isTableEnabled, h.t2.isTableDisabled):
        method(named(table))


def settle():
    """HBase reads namespaces from a cache that can lag a moment behind a change."""
    time.sleep(1)


@contextlib.contextmanager
def own_namespace(h, suffix="_ns", **fields):
    """Create a namespace; afterwards remove it and its tables, if they are still there."""
    name = h.name(suffix)
    h.t2.createNamespace({"name": name, **fields})
    try:
        yield name
    finally:
        with h.quiet(), contextlib.suppress(RemoteError):
            for table in h.t2.getTableNamesByNamespace(name):
                if h.t2.isTableEnabled(table):
                    h.t2.disableTable(table)
                h.t2.deleteTable(table)
            h.t2.deleteNamespace(name)


# The server


def case_server_type_and_cluster_id(h):
    h.t2.getThriftServerType()
    with h.quiet():
        first = h.t2.getClusterId()
        h.reconnect()
        h.note("the cluster id is a UUID", str(uuid.UUID(first)) == first)
        h.note("the cluster id does not change", h.t2.getClusterId() == first)


def case_slow_log_of_no_servers_is_empty(h):
    h.t2.getSlowLogResponses([], {})
    h.t2.getSlowLogResponses([], {"limit": 5, "logType": "LARGE_LOG", "filterByOperator": "AND", "userName": "u"})
    h.t2.clearSlowLogResponses([])


# Creating and describing


def case_default_descriptor(h):
    t = create(h, h.name(), "f")
    describe(h, t)
    h.t1.getColumnDescriptors(t)


def case_every_typed_family_field(h):
    layout = {"blockSize": 8192, "bloomnFilterType": "ROWCOL", "compressionType": "GZ", "dataBlockEncoding": "DIFF"}
    retention = {"keepDeletedCells": "TTL", "maxVersions": 7, "minVersions": 2, "timeToLive": 86400}
    caches = {"blockCacheEnabled": False, "inMemory": True, "evictBlocksOnClose": True, "compressTags": False}
    on_write = {"cacheBloomsOnWrite": True, "cacheDataOnWrite": True, "cacheIndexesOnWrite": True}
    t = create(h, h.name(), {"name": "f", "dfsReplication": 1, "scope": 1, **layout, **retention, **caches, **on_write})
    describe(h, t)
    h.t1.getColumnDescriptors(t)
    put(h, t, "r", "f")
    history(h, t)


def case_attributes_set_typed_fields_unless_those_are_given(h):
    attributes = {"VERSIONS": "5", "TTL": "600", "BLOOMFILTER": "NONE", "IN_MEMORY": "true", "MIN_VERSIONS": "1"}
    overridden = {"name": "g", "attributes": attributes, "maxVersions": 2, "inMemory": False}
    describe(h, create(h, h.name(), {"name": "f", "attributes": attributes}, overridden))


def case_own_attributes_are_kept(h):
    family = {"name": "f", "attributes": {"owner": "ann", b"\x00\xff": b"\x01\xfe"}, "configuration": {"a.b": "c"}}
    attributes = {"purpose": "test", "MAX_FILESIZE": "10485760", "MEMSTORE_FLUSHSIZE": "2097152", "blank": ""}
    describe(h, create(h, h.name(), family, attributes=attributes, durability="ASYNC_WAL"))


def case_families_are_sorted_and_must_differ(h):
    create(h, h.name(), "a", "b", "a")
    describe_families(h, create(h, h.name(), "b", "a", "a b", "B"), "name")


def case_table_made_by_thrift1(h):
    t = h.name()
    h.drop_later(t)
    h.t1.createTable(t, [{"name": "f:"}, {"name": "g", "maxVersions": 9, "timeToLive": 60, "inMemory": True}])
    fields = ("name", "maxVersions", "timeToLive", "inMemory", "bloomnFilterType", "blockCacheEnabled")
    describe_families(h, t, *fields)


def case_create_twice(h):
    t = create(h, h.name(), "f")
    create(h, t, "g")
    h.t1.createTable(t, [{"name": "g"}])
    describe_families(h, t, "name")


def case_illegal_names(h):
    for qualifier in ("", h.name(" x"), "." + h.name(), "-" + h.name(), h.name(":x"), h.name("/x")):
        h.t2.createTable({"tableName": {"qualifier": qualifier}, "columns": [{"name": "f"}]})
        h.t2.tableExists({"qualifier": qualifier})
    h.t2.tableExists({"ns": h.name("-x"), "qualifier": "t"})
    for family in ("", "f:", ".f", "f/g", "f\\g", "f\n", "recovered.edits"):
        create(h, h.name(), family)
    h.t2.tableExists(named(h.name()))


def case_illegal_settings(h):
    t = create(h, h.name())
    for settings in ({"maxVersions": 0}, {"maxVersions": 2, "minVersions": 3}, {"minVersions": -1}, {"timeToLive": 0}):
        create(h, t, {"name": "f", **settings})
    for settings in ({"timeToLive": -1}, {"blockSize": 1023}, {"blockSize": 2**24 + 1}):
        create(h, t, {"name": "f", **settings})
    for attributes in ({"MAX_FILESIZE": "1000"}, {"MEMSTORE_FLUSHSIZE": "1000"}):
        create(h, t, "f", attributes=attributes)
    h.t2.tableExists(named(t))


def case_default_namespace_has_several_spellings(h):
    t = create(h, h.name("_A.b-c"), "f")
    h.t2.tableExists({"ns": "default", "qualifier": t})
    h.t2.tableExists({"ns": "", "qualifier": t})
    h.t2.tableExists({"qualifier": h.name("_a.b-c")})
    put(h, f"default:{t}", "r", "f")
    history(h, t)
    with h.quiet():
        listed = h.t2.getTableNamesByNamespace("default")
    h.note("listed in default", [name for name in listed if name["qualifier"] == t.encode()])


def case_listing_by_pattern_and_by_name(h):
    second, first = create(h, h.name("_b"), "f"), create(h, h.name("_a1"), "f")
    h.t2.disableTable(named(second))
    for suffix in ("_.*", "_", "_b", r"_[a-z]\d", "_(a1|b)$", "_B", "(?i)_B", "_("):
        h.t2.getTableNamesByPattern(h.name(suffix), False)
    h.t2.getTableNamesByPattern(f"default:{second}", False)
    h.t2.getTableNamesByPattern(h.name(".*"), True)
    h.t2.getTableNamesByPattern("", False)
    h.t2.getTableDescriptorsByPattern("[", False)
    h.t2.getTableDescriptorsByPattern(h.name("_none"), False)
    note_table_names(h, "getTableDescriptorsByPattern", h.name(".*"), False)
    note_table_names(h, "getTableDescriptors", [named(second), named(h.name("_none")), named(first)])
    with h.quiet():
        everything = h.t2.getTableNamesByPattern(None, False)
    h.note("listed without a pattern", [n for n in everything if n["qualifier"].startswith(h.name().encode())])


# Table states


def case_missing_table(h):
    t = h.name("_missing")
    states(h, t)
    for method in ("isTableAvailable", "getTableDescriptor", "enableTable", "disableTable", "deleteTable"):
        getattr(h.t2, method)(named(t))
    h.t2.isTableAvailableWithSplit(named(t), ["m"])
    h.t2.getTableDescriptors([named(t)])
    h.t2.truncateTable(named(t), False)
    h.t2.addColumnFamily(named(t), {"name": "f"})
    h.t2.modifyColumnFamily(named(t), {"name": "f"})
    h.t2.deleteColumnFamily(named(t), "f")
    h.t2.modifyTable(descriptor(t, "f"))


def case_disable_and_enable(h):
    t = create(h, h.name(), "f")
    put(h, t, "r", "f")
    states(h, t)
    h.t2.isTableAvailable(named(t))
    h.t2.enableTable(named(t))
    h.t2.disableTable(named(t))
    states(h, t)
    h.t2.isTableAvailable(named(t))
    h.t1.isTableEnabled(t)
    h.t2.disableTable(named(t))
    describe_families(h, t, "name")
    h.t2.enableTable(named(t))
    states(h, t)
    history(h, t)


def case_disabled_table_refuses_data_calls(h):
    t = create(h, h.name(), "f")
    h.t2.disableTable(named(t))
    history(h, t)
    put(h, t, "r", "f")
    h.t2.deleteSingle(t, {"row": "r"})
    h.t2.increment(t, {"row": "r", "columns": [{"family": "f", "qualifier": "n"}]})
    h.t2.getScannerResults(t, {}, 1)


def case_delete_and_create_again(h):
    t = create(h, h.name(), "f")
    put(h, t, "r", "f")
    h.t2.deleteTable(named(t))
    h.t2.disableTable(named(t))
    h.t2.deleteTable(named(t))
    states(h, t)
    create(h, t, "f", "g")
    put(h, t, "s", "g")
    h.t2.getScannerResults(t, {}, 10)


def case_truncate_keeps_the_schema_and_enables(h):
    t = create(h, h.name(), {"name": "f", "maxVersions": 4}, attributes={"purpose": "test"})
    put(h, t, "r", "f", 5)
    h.t2.deleteSingle(t, {"row": "marked", "timestamp": 9})
    h.t2.truncateTable(named(t), False)
    h.t2.disableTable(named(t))
    h.t2.truncateTable(named(t), False)
    states(h, t)
    describe(h, t)
    put(h, t, "marked", "f")
    h.t2.getScannerResults(t, {}, 10)


# Altering


def case_add_family(h):
    t = create(h, h.name(), "m")
    put(h, t, "r", "m")
    h.t2.addColumnFamily(named(t), {"name": "a", "maxVersions": 2})
    put(h, t, "r", "a")
    history(h, t)
    describe_families(h, t, "name", "maxVersions")


def case_dropped_family_comes_back_empty(h):
    t = create(h, h.name(), "f", "g")
    put(h, t, "r", "f")
    put(h, t, "r", "g", 5)
    put(h, t, "only-g", "g")
    h.t2.deleteSingle(t, {"row": "marked", "columns": [{"family": "g"}], "deleteType": "DELETE_FAMILY"})
    h.t2.deleteColumnFamily(named(t), "g")
    h.t2.getScannerResults(t, {}, 10)
    put(h, t, "r", "g")
    h.t2.addColumnFamily(named(t), {"name": "g"})
    put(h, t, "marked", "g")
    h.t2.getScannerResults(t, {}, 10)


def case_family_change_errors(h):
    t = create(h, h.name(), "f")
    h.t2.addColumnFamily(named(t), {"name": "f", "maxVersions": 9})
    h.t2.addColumnFamily(named(t), {"name": "g:"})
    h.t2.addColumnFamily(named(t), {"name": "g", "timeToLive": 0})
    h.t2.modifyColumnFamily(named(t), {"name": "g"})
    h.t2.modifyColumnFamily(named(t), {"name": "f", "maxVersions": 0})
    h.t2.modifyColumnFamily(named(t), {"name": "f", "minVersions": 2})
    h.t2.deleteColumnFamily(named(t), "g")
    h.t2.deleteColumnFamily(named(t), "f")
    h.t2.modifyTable(descriptor(t))
    describe_families(h, t, "name", "maxVersions", "minVersions")


def case_modify_family_resets_what_it_leaves_out(h):
    family = {"name": "f", "maxVersions": 5, "timeToLive": 600, "attributes": {"a": "b"}, "configuration": {"c": "d"}}
    t = create(h, h.name(), family)
    h.t2.modifyColumnFamily(named(t), {"name": "f", "inMemory": True})
    describe(h, t)


def case_raise_versions(h):
    t = create(h, h.name(), {"name": "f", "maxVersions": 2})
    for timestamp in (1, 2):
        put(h, t, "r", "f", timestamp)
    h.t2.modifyColumnFamily(named(t), {"name": "f", "maxVersions": 4})
    for timestamp in (3, 4, 5):
        put(h, t, "r", "f", timestamp)
    history(h, t)


def case_lower_versions(h):
    t = create(h, h.name(), {"name": "f", "maxVersions": 5})
    for timestamp in (1, 2, 3, 4):
        put(h, t, "r", "f", timestamp)
    h.t2.modifyColumnFamily(named(t), {"name": "f", "maxVersions": 2})
    history(h, t)
    h.t2.getScannerResults(t, {"maxVersions": 100}, 10)


def case_lower_ttl(h):
    t = create(h, h.name(), "f", "g")
    now = int(time.time() * 1000)
    for row, family, age in (("old", "f", 2 * HOUR_MS), ("old", "g", 2 * HOUR_MS), ("young", "f", 0)):
        put(h, t, row, family, now - age)
    h.t2.modifyColumnFamily(named(t), {"name": "f", "timeToLive": 3600})
    h.t2.getScannerResults(t, {}, 10)


def case_raise_ttl(h):
    t = create(h, h.name(), {"name": "f", "timeToLive": 3600})
    now = int(time.time() * 1000)
    put(h, t, "before", "f", now - HOUR_MS // 2)
    h.t2.modifyColumnFamily(named(t), {"name": "f", "timeToLive": 3 * 3600})
    put(h, t, "after", "f", now - 2 * HOUR_MS)
    put(h, t, "too-old", "f", now - 4 * HOUR_MS)
    h.t2.getScannerResults(t, {}, 10)


def case_modify_table_replaces_the_descriptor(h):
    t = create(h, h.name(), {"name": "kept", "maxVersions": 3}, "dropped", attributes={"a": "1"}, durability="SKIP_WAL")
    put(h, t, "r", "kept")
    put(h, t, "r", "dropped")
    h.t2.modifyTable(descriptor(t, "added", "kept", attributes={"b": "2"}))
    describe(h, t)
    put(h, t, "r", "added")
    history(h, t)


def case_descriptor_can_be_read_changed_and_sent_back(h):
    t = create(h, h.name(), {"name": "f", "timeToLive": 600, "attributes": {"owner": "ann"}})
    found = fetch(h, t)
    found["columns"][0]["maxVersions"] = 6
    with h.quiet():
        h.t2.modifyTable(found)
    describe(h, t)


def case_altering_a_disabled_table_leaves_it_disabled(h):
    t = create(h, h.name(), "f", "g")
    put(h, t, "r", "f")
    put(h, t, "r", "g")
    h.t2.disableTable(named(t))
    h.t2.addColumnFamily(named(t), {"name": "h"})
    h.t2.deleteColumnFamily(named(t), "g")
    h.t2.modifyColumnFamily(named(t), {"name": "f", "maxVersions": 2})
    states(h, t)
    h.t2.enableTable(named(t))
    describe_families(h, t, "name", "maxVersions")
    history(h, t)


def case_read_only_table(h):
    t = create(h, h.name(), "f")
    put(h, t, "r", "f")
    h.t2.modifyTable(descriptor(t, "f", attributes={"READONLY": "true"}))
    put(h, t, "r", "f", 2)
    h.t2.deleteSingle(t, {"row": "r"})
    history(h, t)


# Namespaces


def case_namespace_life_cycle(h):
    with own_namespace(h, configuration={"owner": "ann", "tier": "gold"}) as name:
        describe_namespace(h, name)
        h.t2.createNamespace({"name": name})
        h.t2.modifyNamespace({"name": name, "configuration": {"tier": "silver", "new": "1"}})
        settle()
        describe_namespace(h, name)
        h.t2.modifyNamespace({"name": name})
        settle()
        h.t2.getNamespaceDescriptor(name)
        h.t2.getTableNamesByNamespace(name)
        h.t2.getTableDescriptorsByNamespace(name)
        h.t2.deleteNamespace(name)
        settle()
        h.t2.getNamespaceDescriptor(name)


def case_namespace_lists_are_sorted(h):
    with own_namespace(h, "_b"), own_namespace(h, "_a", configuration={"k": "v"}), own_namespace(h, "_C"), h.quiet():
        shown = {h.name("_a"), h.name("_b"), h.name("_C"), "default", "hbase"}
        h.note("listNamespaces", [name for name in h.t2.listNamespaces() if name in shown])
        h.note("listNamespaceDescriptors", [d for d in h.t2.listNamespaceDescriptors() if d["name"] in shown])


def case_missing_namespace(h):
    name = h.name("_missing")
    h.t2.getNamespaceDescriptor(name)
    h.t2.modifyNamespace({"name": name})
    h.t2.deleteNamespace(name)
    h.t2.getTableNamesByNamespace(name)
    h.t2.getTableDescriptorsByNamespace(name)
    create(h, f"{name}:t", "f")
    h.t2.tableExists(named(f"{name}:t"))


def case_table_in_a_namespace(h):
    with own_namespace(h) as name:
        t = create(h, f"{name}:{h.name()}", "f")
        put(h, t, "r", "f")
        h.t1.getRow(t, "r")
        history(h, h.name())
        h.t2.getTableNamesByNamespace(name)
        note_table_names(h, "getTableDescriptorsByNamespace", name)
        h.t2.getTableNamesByPattern(f"{name}:.*", False)
        h.t2.getTableNamesByPattern(h.name(), False)
        h.t2.getRegionLocation(t, "r", False)
        h.t1.getTableRegions(t)
        h.t2.deleteNamespace(name)
        h.t2.disableTable(named(t))
        h.t2.deleteNamespace(name)
        h.t2.deleteTable(named(t))
        h.t2.deleteNamespace(name)


def case_one_qualifier_in_two_namespaces(h):
    with own_namespace(h) as name:
        outer, inner = create(h, h.name(), "f"), create(h, f"{name}:{h.name()}", "f")
        put(h, outer, "outer", "f")
        put(h, inner, "inner", "f")
        h.t2.getScannerResults(outer, {}, 10)
        h.t2.getScannerResults(inner, {}, 10)
        h.t2.getTableNamesByPattern(f".*{h.name()}", False)
