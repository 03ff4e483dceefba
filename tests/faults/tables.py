"""Rows whose content follows from their key, and ways to write them and to read them back."""

import hashlib
import itertools

from harness.thrift_client import RemoteError

KIB, MIB = 1 << 10, 1 << 20
COLUMNS = [b"f:a", b"g:b"]
SMALL_REGIONS = ("--region-max-size", "4MiB", "--region-min-size", "1MiB")


def create(server, table="t", split_keys=None, **settings):
    name = {"qualifier": table}
    families = [{"name": "f", **settings}, {"name": "g", **settings}]
    server.client(2).createTable({"tableName": name, "columns": families}, split_keys)


def ascending_key(number):
    return b"%08d" % number


def random_key(number):
    return hashlib.sha256(ascending_key(number)).hexdigest()[:16].encode()


def value_of(key, size):
    return hashlib.shake_128(key).digest(size // len(COLUMNS))


def batches(keys, count):
    keys = iter(keys)
    while batch := list(itertools.islice(keys, count)):
        yield batch


def put(client, keys, size, table="t"):
    """Writes a row of `size` bytes for each key."""
    for batch in batches(keys, 100):
        rows = [{"row": k, "mutations": [{"column": c, "value": value_of(k, size)} for c in COLUMNS]} for k in batch]
        client.mutateRows(table, rows)


def delete(server, keys, table="t"):
    with server.client(2) as client:
        client.deleteMultiple(table, [{"row": key} for key in keys])


def fetch(client, scanner, size, count=200):
    """The next keys. Each row must be whole."""
    rows = client.scannerGetList(scanner, count)
    for row in rows:
        values = {column: cell["value"] for column, cell in row["columns"].items()}
        assert values == dict.fromkeys(COLUMNS, value_of(row["row"], size)), f"{row['row']} is wrong"
    return [row["row"] for row in rows]


def fetch_rest(client, scanner, size):
    return list(itertools.chain.from_iterable(iter(lambda: fetch(client, scanner, size), [])))


def scan(client, size, table="t", **options):
    return fetch_rest(client, client.scannerOpenWithScan(table, options), size)


def regions_of(admin, table="t"):
    """The regions, which must tile the key space."""
    regions = admin.listRegions(table)
    assert [r["startKey"] for r in regions] + [b""] == [b""] + [r["endKey"] for r in regions]
    assert all(a["startKey"] < b["startKey"] for a, b in itertools.pairwise(regions))
    return regions


def refusal(call, *args):
    """The message of the call's error, or None."""
    try:
        call(*args)
    except RemoteError as error:
        return error.fields["message"]
    return None


def bytes_on_disk(server):
    while True:
        try:
            return sum(path.stat().st_size for path in [*server.data.glob("regions/*/*"), *server.data.glob("wal/*")])
        except FileNotFoundError:  # removed meanwhile
            continue
