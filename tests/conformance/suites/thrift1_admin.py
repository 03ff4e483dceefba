"""Thrift 1: creating, describing, disabling and deleting tables; names, regions and facts about the server."""

import contextlib
import hashlib
import re

from harness.thrift_client import RemoteError

PUT = {"column": "f:q", "value": "v"}
DELETE = {"column": "f:q", "isDelete": True}


def create(h, families, suffix="_t"):
    table = h.name(suffix)
    h.drop_later(table)
    h.t1.createTable(table, families)
    return table


def note_own_tables(h):
    own = h.name().encode()
    with h.quiet():
        h.note("getTableNames, own", [name for name in h.t1.getTableNames() if own in name])


def table_states(h):
    """HBase fails this call if any table at all is deleted meanwhile, hence the retries."""
    with h.quiet():
        for _ in range(50):
            with contextlib.suppress(RemoteError):
                return h.t1.getTableNamesWithIsTableEnabled()
        return h.t1.getTableNamesWithIsTableEnabled()


def call_one_row_methods(h, t):
    h.t1.get(t, "r", "f:q")
    h.t1.getVer(t, "r", "f:q", 1)
    h.t1.getRow(t, "r")
    h.t1.getRows(t, ["r"])
    h.t1.mutateRow(t, "r", [PUT])
    h.t1.mutateRowTs(t, "r", [DELETE], 10)
    h.t1.deleteAll(t, "r", "f")
    h.t1.deleteAllRow(t, "r")
    h.t1.atomicIncrement(t, "r", "f:n", 1)
    h.t1.increment({"table": t, "row": "r", "column": "f:n", "ammount": 1})
    h.t1.append({"table": t, "row": "r", "columns": ["f:q"], "values": ["v"]})
    h.t1.checkAndPut(t, "r", "f:q", None, PUT)


def call_many_row_methods(h, t):
    h.t1.getRows(t, ["a", "b"])
    h.t1.mutateRows(t, [{"row": "r", "mutations": [PUT]}])
    h.t1.mutateRowsTs(t, [{"row": "r", "mutations": [DELETE]}], 10)


def call_admin_methods(h, t):
    h.t1.isTableEnabled(t)
    h.t1.getColumnDescriptors(t)
    h.t1.getTableRegions(t)
    h.t1.compact(t)
    h.t1.majorCompact(t)
    h.t1.enableTable(t)
    h.t1.disableTable(t)
    return h.t1.deleteTable(t)


# Creating and describing


def case_family_defaults(h):
    t = create(h, [{"name": "f"}])
    h.t1.getColumnDescriptors(t)
    h.t1.isTableEnabled(t)
    h.t1.getRow(t, "r")


def case_family_settings_read_back(h):
    families = [
        {"name": "a", "maxVersions": 1, "compression": "GZ", "inMemory": True, "bloomFilterType": "ROW"},
        {"name": "b", "maxVersions": 2**31 - 1, "compression": "gz", "bloomFilterType": "ROWCOL", "timeToLive": 1},
        {"name": "c", "compression": "none", "blockCacheEnabled": True},
        {"name": "d", "bloomFilterVectorSize": 7, "bloomFilterNbHashes": 7},
    ]
    h.t1.getColumnDescriptors(create(h, families))


def case_ttl_of_zero_or_less_means_forever(h):
    t = create(h, [{"name": "f", "timeToLive": 0}, {"name": "g", "timeToLive": -1}])
    h.t1.getColumnDescriptors(t)
    h.t1.mutateRowTs(t, "r", [PUT, {"column": "g:q", "value": "v"}], 1)
    h.t1.getRow(t, "r")


def case_family_name_ends_at_the_colon(h):
    h.t1.getColumnDescriptors(create(h, [{"name": "c:x:y"}, {"name": "a"}, {"name": "b:"}]))


def case_unusual_family_names(h):
    names = ["a b", "a.b", "-", "A", "a", "k" * 127]
    t = create(h, [{"name": name} for name in names])
    h.t1.mutateRowTs(t, "r", [{"column": f"{name}:q", "value": name} for name in names], 10)
    h.t1.getRow(t, "r")
    with h.quiet():
        h.note("described families", sorted(h.t1.getColumnDescriptors(t)))


def case_illegal_family_names(h):
    t = h.name("_t")
    h.drop_later(t)
    for name in ("", None):
        h.note("message", h.t1.createTable(t, [{"name": name}]).fields["message"])
    for name in (":", ":x", ".f", "a/b", "a\\b", "a\0", "a\x1f", "a\x7f", "recovered.edits", "k" * 128):
        h.t1.createTable(t, [{"name": "f"}, {"name": name}])
    note_own_tables(h)


def case_illegal_family_settings(h):
    t = h.name("_t")
    h.drop_later(t)
    for families in ([], None, [{"name": "f"}, {"name": "f:"}]):
        h.t1.createTable(t, families)
    for field, values in (("maxVersions", [0, -1]), ("compression", ["zip", ""]), ("bloomFilterType", ["row", ""])):
        for value in values:
            h.t1.createTable(t, [{"name": "f", field: value}])
    note_own_tables(h)


def case_table_already_exists(h):
    t = h.table("f")
    h.note("message", h.t1.createTable(t, [{"name": "other"}]).fields["message"])
    h.t1.createTable(f"default:{t}", [{"name": "f"}])
    h.t1.createTable(t, [])
    h.t1.disableTable(t)
    h.t1.createTable(t, [{"name": "f"}])
    h.t1.getColumnDescriptors(t)


# Table names


def case_default_namespace_is_implied(h):
    t = h.name("_A.b-1")
    h.drop_later(t)
    h.t1.createTable(f"default:{t}", [{"name": "f"}])
    note_own_tables(h)
    h.t1.mutateRowTs(t, "r", [PUT], 10)
    h.t1.getRow(f"default:{t}", "r")
    h.t1.getTableRegions(f"default:{t}")
    h.t1.getRow(t.lower(), "r")


def case_legal_and_illegal_table_names(h):
    own = h.name()
    for name in (f"_{own}", f"0{own}", f"{own}é", f"{own}表", f"{own}_ns:t.-", f"{own}é:t"):
        h.t1.isTableEnabled(name)
    illegal = ["", "zookeeper", f"-{own}", f".{own}", f"{own} t", f"{own}/t", f"{own},t", f"{own}€", f"{own}\0"]
    illegal += [f"{own}:", f":{own}", f"{own}:a:b", f"{own}.ns:t", f"{own}-ns:t", f"{own}:-t", f"zookeeper:{own}"]
    for name in (*illegal, own.encode() + b"\xff"):
        h.t1.createTable(name, [{"name": "f"}])


def case_illegal_table_name_in_every_method(h):
    t = h.name(" t")
    call_one_row_methods(h, t)
    call_many_row_methods(h, t)
    call_admin_methods(h, t)


def case_tables_are_listed_in_order(h):
    for suffix in ("_b", "_B", "_a"):
        create(h, [{"name": "f"}], suffix)
    h.t1.disableTable(h.name("_a"))
    note_own_tables(h)
    own = sorted(item for item in table_states(h).items() if h.name().encode() in item[0])
    h.note("getTableNamesWithIsTableEnabled, own", own)


# Missing, disabled and deleted tables


def case_missing_table_data_calls(h):
    call_one_row_methods(h, h.name("missing"))
    call_many_row_methods(h, h.name("missing"))
    h.t1.getRow(h.name("_ns:missing"), "r")


def case_missing_table_admin_calls(h):
    error = call_admin_methods(h, h.name("missing"))
    h.note("deleteTable says 'table does not exist'", "table does not exist" in error.fields["message"])


def case_enable_and_disable_are_not_idempotent(h):
    t = h.table()
    h.t1.mutateRowTs(t, "r", [PUT], 10)
    h.t1.enableTable(t)
    h.t1.disableTable(t)
    h.t1.isTableEnabled(t)
    h.t1.disableTable(t)
    h.t1.enableTable(t)
    h.t1.isTableEnabled(t)
    h.t1.getRow(t, "r")


def case_disabled_table(h):
    t = h.table("f")
    h.t1.disableTable(t)
    call_one_row_methods(h, t)
    scanner = h.t1.scannerOpen(t, "", [])
    h.t1.scannerGet(scanner)
    h.t1.scannerClose(scanner)
    h.t1.getColumnDescriptors(t)
    h.t1.getTableRegions(t)
    h.t1.compact(t)


def case_delete_table_and_create_it_again(h):
    t = h.table()
    h.t1.mutateRowTs(t, "r", [PUT], 10)
    h.t1.deleteAllRowTs(t, "marked", 20)
    h.t1.deleteTable(t)
    h.t1.disableTable(t)
    h.t1.deleteTable(t)
    note_own_tables(h)
    h.t1.getRow(t, "r")
    h.t1.createTable(t, [{"name": "f"}])
    h.t1.mutateRowTs(t, "marked", [PUT], 10)
    h.t1.getRows(t, ["r", "marked"])
    h.t1.get(t, "r", "g")


# Regions and the server


def case_new_table_has_one_region(h):
    t = h.table()
    (region,) = h.t1.getTableRegions(t)
    stem = f"{t},,{region['id']}"
    expected = f"{stem}.{hashlib.md5(stem.encode()).hexdigest()}."
    h.note("the name holds the id and the MD5 of what precedes the hash", region["name"] == expected.encode())
    h.note("the server is named", bool(region["serverName"]) and region["port"] > 0)


def case_region_info_takes_a_catalog_key(h):
    t = h.table()
    (region,) = h.t1.getTableRegions(t)
    for key in (f"{t},,99999999999999", f"{t},row,99999999999999", f"{t},row,", region["name"]):
        h.note("it is the table's region", h.t1.getRegionInfo(key) == region)
    h.t1.getRegionInfo("!,,")
    h.t1.getRegionInfo()


def case_compaction_keeps_what_is_visible(h):
    t = h.table()
    for timestamp in (10, 20, 30):
        h.t1.mutateRowTs(t, "r", [PUT], timestamp)
    h.t1.deleteAllTs(t, "r", "f:q", 10)
    (region,) = h.t1.getTableRegions(t)
    for name in (t, region["name"]):
        h.t1.compact(name)
        h.t1.majorCompact(name)
    h.t1.getVer(t, "r", "f:q", 3)


def case_server_type_and_cluster_id(h):
    h.t1.getThriftServerType()
    with h.quiet():
        first = h.t1.getClusterId()
        h.reconnect()
        h.note("the cluster id is stable", h.t1.getClusterId() == first)
    h.note("the cluster id is a UUID", bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", first)))
