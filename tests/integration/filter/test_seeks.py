"""Filters that seek, against a plain reading of the same rows: across regions, families and the pages of wide rows."""

import random

SEED = 5


def word(generator, longest):
    return bytes(generator.choices(b"\x00ab\xff", k=generator.randint(1, longest)))


def random_test(generator, depth):
    """A filter, and the same as a predicate on a row key and a qualifier."""
    if depth > 0:
        (left, left_holds), (right, right_holds) = (random_test(generator, generator.randrange(depth)) for _ in "ab")
        keyword, combine = generator.choice([(b"AND", all), (b"OR", any)])
        return b"(%b %b %b)" % (left, keyword, right), lambda *cell: combine([left_holds(*cell), right_holds(*cell)])
    a, b = word(generator, 3), word(generator, 3)
    return generator.choice(
        [
            (b"PrefixFilter('%b')" % a, lambda row, _: row.startswith(a)),
            (b"RowFilter(>,'binary:%b')" % a, lambda row, _: row > a),
            (b"RowFilter(<=,'binaryprefix:%b')" % a, lambda row, _: row[: len(a)] <= a),
            (b"ColumnPrefixFilter('%b')" % a, lambda _, qualifier: qualifier.startswith(a)),
            (b"ColumnRangeFilter('%b',false,'%b',true)" % (a, b), lambda _, qualifier: a < qualifier <= b),
            (b"QualifierFilter(=,'binary:%b')" % a, lambda _, qualifier: qualifier == a),
        ]
    )


def test_seeks_in_the_store_skip_nothing(thrift2, table_name):
    generator = random.Random(SEED)
    name = table_name.encode()
    families = [{"name": "f"}, {"name": "g"}]
    thrift2.createTable({"tableName": {"qualifier": name}, "columns": families}, [b"a", b"ab\x00", b"b\xff"])
    rows = {word(generator, 4): generator.choice([1, 1, 2, 3, 40]) for _ in range(60)}
    cells = sorted(
        {(row, generator.choice([b"f", b"g"]), word(generator, 4)) for row, width in rows.items() for _ in range(width)}
    )
    puts = [{"row": r, "columnValues": [{"family": f, "qualifier": q, "value": bytes(700)}]} for r, f, q in cells]
    thrift2.putMultiple(name, puts)

    for _ in range(60):
        text, holds = random_test(generator, generator.randrange(4))
        for reverse in (False, True):
            scan = {"filterString": text + b" AND KeyOnlyFilter()", "reversed": reverse}
            results = thrift2.getScannerResults(name, scan, len(rows))
            found = [(r["row"], c["family"], c["qualifier"]) for r in results for c in r["columnValues"]]
            expected = [cell for cell in cells if holds(cell[0], cell[2])]
            assert found == sorted(expected, key=lambda cell: cell[0], reverse=reverse), (text, reverse)
