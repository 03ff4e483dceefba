"""A filter that passes few rows has a second core sift the next region. No answer may show that."""

import pytest

N_ROWS = 24_000
FILTER = "SingleColumnValueFilter('f', 'q', =, 'binary:hit')"
HITS = [b"%05d" % i for i in range(N_ROWS) if i % 997 == 0 or i % 6000 in (0, 5999)]


def put(row, value):
    return {"row": row, "columnValues": [{"family": "f", "qualifier": "q", "value": value}]}


@pytest.fixture
def sparse(thrift2, table_name):
    descriptor = {"tableName": {"qualifier": table_name}, "columns": [{"name": "f"}]}
    thrift2.createTable(descriptor, ["06000", "12000", "18000"])
    hits = set(HITS)
    rows = [b"%05d" % i for i in range(N_ROWS)]
    thrift2.putMultiple(table_name, [put(row, "hit" if row in hits else "miss") for row in rows])
    return table_name


def read_to_the_end(client, scanner, page):
    rows = []
    while results := client.getScannerRows(scanner, page):
        rows += [result["row"] for result in results]
    return rows


@pytest.mark.concurrent
def test_every_match_comes_once_and_in_order(thrift2, sparse):
    for page in 1, 1000:
        for bounds, expected in [
            ({}, HITS),
            ({"reversed": True}, HITS[::-1]),
            ({"startRow": "00500", "stopRow": "15000"}, [row for row in HITS if b"00500" <= row < b"15000"]),
        ]:
            scanner = thrift2.openScanner(sparse, {"filterString": FILTER, **bounds})
            assert read_to_the_end(thrift2, scanner, page) == expected

    # The scan is in the second region, and has had the third sifted. It must still see a write there.
    scanner = thrift2.openScanner(sparse, {"filterString": FILTER})
    first = [result["row"] for result in thrift2.getScannerRows(scanner, HITS.index(b"11964") + 1)]
    thrift2.put(sparse, put("12001", "hit"))
    assert first + read_to_the_end(thrift2, scanner, 1000) == sorted([*HITS, b"12001"])
