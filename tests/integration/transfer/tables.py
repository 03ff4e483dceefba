"""Makes and reads tables through Thrift 2, apart from the code under test."""

import random
import struct

ALL_VERSIONS = 2**31 - 1
AWKWARD = [
    b"",
    b"\0",
    b"\xff\xfe",
    b'"',
    b"\\x41",
    b"a:b",
    b"\r\n",
    b"\t",
    b"\x7f",
    b"=1+1",
    b"\xed\xa0\x80",
    b"\xef\xbb\xbf",
    b'{"base64":"AA=="}',
    "é\u2028😀".encode(),
]


def table_name(table):
    namespace, _, qualifier = table.rpartition(":")
    return {"ns": namespace or "default", "qualifier": qualifier}


def put(client, table, row, column, value, timestamp=None, ttl_ms=None):
    family, qualifier = column.split(":", 1)
    cell = {"family": family, "qualifier": qualifier, "value": value, "timestamp": timestamp}
    attributes = {"_ttl": struct.pack(">q", ttl_ms)} if ttl_ms else None
    client.put(table, {"row": row, "columnValues": [cell], "attributes": attributes})


def random_bytes(rng):
    return rng.choice(AWKWARD) if rng.random() < 0.4 else rng.randbytes(rng.choice([1, 2, 3, 8, 130, 300]))


def make_random_table(client, table, seed):
    """Binary keys, columns, values, settings and splits; several versions; and one row that is wide and large."""
    rng = random.Random(seed)
    names = rng.sample([b"f", b"f1", b"a b", "ü".encode()], rng.randint(1, 3))
    families = [
        {"name": name, "maxVersions": rng.choice([1, 3, 12]), "attributes": {b"k\xff": b"v\0" + random_bytes(rng)}}
        for name in names
    ]
    splits = {random_bytes(rng) or b"m" for _ in range(rng.randint(0, 5))}
    schema = {"tableName": table_name(table), "columns": families, "attributes": {"OWNER_TEAM": "é"}}
    client.createTable(schema, sorted(splits))
    rows = {}
    for _ in range(150):
        family = rng.choice(families)
        columns = rows.setdefault(random_bytes(rng) or b"row", {})
        stamps = {rng.choice([0, 1, 2**53 + 1, 2**63 - 2, rng.getrandbits(41)]) for _ in range(family["maxVersions"])}
        columns[family["name"], random_bytes(rng)] = {stamp: random_bytes(rng) for stamp in stamps}
    rows[b"wide"] = {(names[0], b"%d" % i): {5: rng.randbytes(1500 if i < 900 else 1)} for i in range(1100)}
    puts = [
        {
            "row": row,
            "columnValues": [
                {"family": family, "qualifier": qualifier, "timestamp": stamp, "value": value}
                for (family, qualifier), versions in columns.items()
                for stamp, value in versions.items()
            ],
        }
        for row, columns in rows.items()
    ]
    client.putMultiple(table, puts)


def cells(client, table):
    """Every version of every cell, as (row, family, qualifier, timestamp, value)."""
    return [
        (result["row"], cell["family"], cell["qualifier"], cell["timestamp"], cell["value"])
        for result in client.getScannerResults(table, {"maxVersions": ALL_VERSIONS}, 1_000_000)
        for cell in result["columnValues"]
    ]


def rows(client, table):
    """The newest values, as {row: {"family:qualifier": value}} in text."""
    found = {}
    for row, family, qualifier, _, value in cells(client, table):
        columns = found.setdefault(row.decode(errors="surrogateescape"), {})
        columns.setdefault(f"{family.decode()}:{qualifier.decode()}", value.decode(errors="surrogateescape"))
    return found


def raw_cells(server, table):
    """What rowgate has stored, with markers and TTLs."""
    with server.client(2) as thrift2, server.client("Admin") as admin:
        scanner = thrift2.openScanner(table, {"maxVersions": ALL_VERSIONS, "attributes": {"_raw_": b"\1"}})
        found, page = [], {"finished": False}
        while not page["finished"]:
            page = admin.getRawRows(scanner, 1000)
            found += [{"row": row["row"]} | cell for row in page["rows"] for cell in row["cells"]]
        thrift2.closeScanner(scanner)
        return found


def layout(client, table):
    """A table's settings and splits, without its name and the attributes that HBase adds by itself."""
    added = {b"INDEX_BLOCK_ENCODING", b"IS_META", b"hbase.store.file-tracker.impl"}

    def settings(part):
        return {key: value for key, value in part.get("attributes", {}).items() if key not in added}

    schema = client.getTableDescriptor(table_name(table))
    families = {family["name"]: settings(family) for family in schema["columns"]}
    return settings(schema), families, splits(client, table)


def splits(client, table):
    return [location["regionInfo"]["startKey"] for location in client.getAllRegionLocations(table)[1:]]
