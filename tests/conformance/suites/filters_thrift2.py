"""Filters in Thrift 2 scans and gets, as strings and as protobuf bytes. The rules are in docs/filters.md.

Tables and answers share one notation: a row key, then its cells as family:qualifier@timestamp=value.
Timestamp 1 is not written, `|` separates results, `-` is an empty result, and <00ff> stands for those bytes.
The hex is what HBase 2.6.1's ThriftUtilities.filterFromHBase returns for the Java expression in its label,
where 'x' is a byte array and ALL and ONE are the two kinds of FilterList.
"""

import random
import re
from typing import NamedTuple

from harness.thrift_client import RemoteError

OPERATORS = ("<", "<=", "=", "!=", ">=", ">")

HISTORY = """
r1  f:a@30=x f:a@20=y f:a@10=z f:b@20=x g:c@30=y g:c@10=x
r2  f:a@20=y f:a@10=x f:b@30=y f:b@20=z
r3  f:b@10=x g:c@20=z
r4  f:a@30=z f:b@30=z g:c@10=z
"""
PEOPLE = """
a1  f:age=31 f:city=Oslo f:name=Ann g:tag=red
a2  f:age=31 f:city=oslo g:age=7 g:tag=blue
b   f:city=Rome f:name=Cy
b1  g:tag=red
b2  f:age=100 f:city= f:name=Di g:tag=green
c   f:age=45 f:city=Lima f:name=Ed
"""
GRID = """
a-01  f:q=1 g:q=x
a-02  f:q=2
a-11  f:q=3 f:r=y
b-01  g:q=x
b-02  f:q=1 f:r=z
b-12  f:q=2
c-01  f:q=3 g:q=y
c-11  f:q=1
d-02  f:q=2 g:q=x
"""
GRID_SPLITS = ["b", "b-05", "b-06", "c-11"]
NUMBERS = """
least  f:n=<8000000000000000> g:bits=<00>
minus  f:n=<fffffffffffffffb> g:bits=<01>
most   f:n=<7fffffffffffffff> g:bits=<06>
none   g:bits=<ff>
plus   f:n=<0000000000000005> g:bits=<0100>
zero   f:n=<0000000000000000>
"""
# A decimal is its scale in four bytes, then its digits as one signed integer: 1.5, 1.50, -2 and 300.
DECIMALS = """
a  f:d=<000000010f>
b  f:d=<000000020096>
c  f:d=<00000000fe>
d  f:d=<00000000012c>
"""
TEXTS = """
1  f:q=abc
2  f:q=ABC
3  f:q=a.c
4  f:q=one<0a>two
5  f:q=café
6  f:q=CAFÉ
7  f:q=a<ff>c
8  f:q=one<0d>two
"""
MIXED = """
j   f:m@4=p f:m@3=q f:m=p f:n@2=pq g:m@3=r
jk  f:mn@2=q f:o@4=p f:o@2=r g:n=p
k   f:m=r f:n@4=q f:n@3=p f:n@2=r
kj  g:m@4=q g:m@2=p g:n@3=pq
kk  f:m@3=pq f:mn=p f:n@2=r f:o=q g:n@4=r g:n=q
l   f:o@3=p f:o@2=p
lj  f:m@4=q f:mn@4=r g:m=q g:n@2=q
"""


def raw(text):
    return re.sub(rb"<((?:[0-9a-f]{2})+)>", lambda match: bytes.fromhex(match[1].decode()), text.encode())


def shown(data):
    return re.sub(rb"[^ -~]+", lambda match: f"<{match[0].hex()}>".encode(), data).decode()


def cells_of(data):
    """Yield (row, family, qualifier, timestamp, value) from a table's text."""
    for row, *cells in map(str.split, data.strip().splitlines()):
        for cell in cells:
            family, qualifier, timestamp, value = re.fullmatch(r"(\w+):(.*?)(?:@(\d+))?=(.*)", cell).groups()
            yield raw(row), raw(family), raw(qualifier), int(timestamp or 1), raw(value)


def cell_text(column, timestamp, value):
    return f"{shown(column)}{'' if timestamp == 1 else f'@{timestamp}'}={shown(value)}"


def label(expression, options):
    text = shown(raw(expression)) or "(empty)"
    return text + "".join(f"; {name}={value}" for name, value in options.items())


def load(h, data, splits=None):
    table = h.table(splits=splits)
    puts = [
        {"row": row, "columnValues": [{"family": family, "qualifier": qualifier, "timestamp": stamp, "value": value}]}
        for row, family, qualifier, stamp, value in cells_of(data)
    ]
    with h.quiet():
        h.t2.putMultiple(table, puts)
    return table


class Serialized(NamedTuple):
    """A filter as a Java client sends it, and how that client would write it."""

    label: str
    data: bytes


def serialized(text):
    """Read labels, each followed by indented hex in which * stands for the name of HBase's filter package."""
    package = b"org.apache.hadoop.hbase.filter.".hex()
    return [
        Serialized(" ".join(words.split()), bytes.fromhex("".join(digits.split()).replace("*", package)))
        for words, digits in re.findall(r"((?:^\S.*\n)+)((?:^ .*\n)+)", text, re.MULTILINE)
    ]


def request(filter_, options):
    """The label and the fields of a TScan or TGet. Columns may be written 'f' or 'f:q', a time range as a pair."""
    fields = dict(options)
    if "columns" in options:
        fields["columns"] = [dict(zip(("family", "qualifier"), c.split(":"), strict=False)) for c in options["columns"]]
    if "timeRange" in options:
        fields["timeRange"] = dict(zip(("minStamp", "maxStamp"), options["timeRange"], strict=True))
    if isinstance(filter_, Serialized):
        return "bytes " + label(filter_.label, options), {"filterBytes": filter_.data, **fields}
    return label(filter_, options), {"filterString": raw(filter_), **fields}


def result_text(result):
    cells = [cell_text(c["family"] + b":" + c["qualifier"], c["timestamp"], c["value"]) for c in result["columnValues"]]
    return " ".join([shown(result["row"]), *cells]) if cells else "-"


def answer_of(h, read, *args):
    """The results of a read as text, or just the type of its error."""
    try:
        with h.quiet():
            return " | ".join(map(result_text, read(*args)))
    except RemoteError as error:
        return RemoteError(error.kind, {"type": error.fields.get("type")})


def scan(h, table, *filters, **options):
    """Write down what a whole scan returns with each filter. `options` are fields of TScan."""
    for filter_ in filters:
        text, fields = request(filter_, options)
        h.note(text, answer_of(h, h.t2.getScannerResults, table, fields, 1000))


def get(h, table, rows, *filters, **options):
    """Write down what one getMultiple of `rows` returns with each filter. `options` are fields of TGet."""
    for filter_ in filters:
        text, fields = request(filter_, options)
        gets = [{"row": row, **fields} for row in rows.split()]
        h.note(f"get {rows}: {text}", answer_of(h, h.t2.getMultiple, table, gets))


class Generator:
    """Random expressions over the words of one table, up to three levels deep.

    The shapes avoid the combinations that the filter notes list as left out.
    """

    def __init__(self, seed, data, reverse=False):
        self.random = random.Random(seed)
        self.reverse = reverse
        cells = list(cells_of(data))
        self.rows, self.families, self.qualifiers, self.timestamps, self.values = (
            sorted({word.decode() if isinstance(word, bytes) else word for word in words})
            for words in zip(*cells, strict=True)
        )
        self.columns = sorted({f"'{cell[1].decode()}','{cell[2].decode()}'" for cell in cells})

    def pick(self, *choices):
        return self.random.choice(choices)

    def flag(self):
        return self.pick("true", "false")

    def comparison(self, words):
        word = self.pick(*words)
        kind = self.pick("binary", "binary", "binary", "binaryprefix", "substring", "regexstring", "regexstringnocase")
        if kind.startswith("binary"):
            return f"{self.pick(*OPERATORS)},'{kind}:{word}'"
        if kind != "substring":
            word = self.pick("^{}", "{}$", "^{}.", "[{}]").format(word)
        return f"{self.pick('=', '!=')},'{kind}:{self.pick(word, word, word.upper())}'"

    def key_test(self):
        prefix = self.pick(*self.rows)[: self.pick(1, 1, 2)]
        return self.pick(f"PrefixFilter('{prefix}')", *[f"RowFilter({self.comparison(self.rows)})"] * 2)

    def plain_test(self):
        """A test that drops a cell without skipping any other."""
        return self.pick(
            f"ValueFilter({self.comparison(self.values)})", f"QualifierFilter({self.comparison(self.qualifiers)})"
        )

    def seeking_test(self):
        low, high = sorted(self.random.sample(self.qualifiers, 2))
        initials = self.random.sample(sorted({qualifier[0] for qualifier in self.qualifiers}), 2)
        return self.pick(
            f"ColumnPrefixFilter('{self.pick(low, high)}')",
            "MultipleColumnPrefixFilter('{}','{}')".format(*initials),
            f"ColumnRangeFilter('{self.pick(low, low, '')}',{self.flag()},'{self.pick(high, high, '')}',{self.flag()})",
        )

    def column_test(self):
        stamps = ",".join(map(str, self.random.sample(self.timestamps, 2)))
        tests = [self.plain_test(), self.plain_test()]
        if not self.reverse:
            tests += [self.seeking_test(), self.seeking_test()]
        tests += [f"FamilyFilter({self.comparison(self.families)})", f"TimestampsFilter({stamps})"]
        if not self.reverse:
            tests += [f"ColumnValueFilter({self.pick(*self.columns)},{self.comparison(self.values)})"]
        return self.pick(*tests)

    def cell_test(self):
        stop = f"InclusiveStopFilter('{self.pick(*self.rows)}')"
        return self.pick(*[self.column_test()] * 6, *[self.key_test()] * 2, stop)

    def column_value(self, may_require=True):
        flags = self.pick("", f",true,{self.flag()}", f",{self.flag()},{self.flag()}")
        if self.reverse or not may_require:
            flags = flags.replace(",true,", ",false,")
        return f"({self.pick(*self.columns)},{self.comparison(self.values)}{flags})"

    def row_test(self):
        column_value = "SingleColumnValueFilter" + self.column_value()
        return self.pick(*[column_value] * 3, self.key_test(), f"(SKIP {self.plain_test()})")

    def tree(self, leaf, depth):
        if depth == 0:
            return leaf()
        members = [self.tree(leaf, depth - 1), self.tree(leaf, self.random.randrange(depth))]
        self.random.shuffle(members)
        return "(" + self.pick(" AND ", " OR ").join(members) + ")"

    def counter(self):
        return self.pick("FirstKeyOnlyFilter()", *[f"ColumnPaginationFilter({self.pick(1, 2)},{self.pick(0, 1)})"] * 2)

    def key_only(self):
        return f"KeyOnlyFilter({self.pick('', 'true')})"

    def page(self):
        return f"PageFilter({self.pick(1, 2, 3)})"

    def cells(self):
        return self.tree(self.cell_test, self.pick(1, 2, 2, 3))

    def whole_rows(self):
        return self.tree(self.row_test, self.pick(1, 2, 2, 3))

    def trimmed(self):
        cells = self.tree(self.cell_test, self.pick(0, 1, 2))
        rows = self.tree(self.row_test, self.pick(0, 1, 2))
        one, other = (self.tree(self.cell_test, self.pick(0, 1)) for _ in range(2))
        return self.pick(
            f"{cells} AND {self.counter()}",
            f"{cells} AND {self.counter()} AND {self.key_only()} AND {self.page()}",
            f"{self.key_only()} AND {cells}",
            f"{self.page()} AND {cells}",
            f"{rows} AND {self.plain_test()}",
            f"{rows} AND {self.pick(self.key_only(), self.page())}",
            f"{one} AND {self.counter()} OR {other}",
            f"{one} OR {other} AND {self.key_only()}",
        )

    def wrapped(self):
        depth = self.pick(0, 1, 2)
        dependent = self.pick("", f",{self.flag()}", f",{self.flag()},{self.comparison(self.values)}")
        return self.pick(
            f"SKIP {self.tree(self.plain_test, depth)}",
            f"SKIP ({self.column_test()} OR {self.tree(self.column_test, min(depth, 1))})",
            f"WHILE {self.tree(self.plain_test, depth)}",
            f"WHILE {self.tree(self.key_test, min(depth, 1))} AND {self.tree(self.column_test, 1)}",
            f"WHILE SingleColumnValueFilter{self.column_value(may_require=False)}",
            f"SingleColumnValueExcludeFilter{self.column_value()} AND {self.tree(self.key_test, min(depth, 1))}",
            f"DependentColumnFilter({self.pick(*self.columns)}{dependent}) AND {self.plain_test()}",
        )

    def many(self, count, *shapes):
        """`count` expressions, taking the named shapes in turn."""
        return [getattr(self, shapes[i % len(shapes)])() for i in range(count)]


def case_versions_are_counted_after_the_filter(h):
    t = load(h, HISTORY)
    for versions in (1, 2, 5):
        scan(
            h,
            t,
            "ValueFilter(!=,'binary:y')",
            "ValueFilter(!=,'binary:')",
            "QualifierFilter(=,'binary:a')",
            "TimestampsFilter(10,20)",
            "ColumnValueFilter('f','a',>=,'binary:y')",
            "ColumnRangeFilter('a',false,'c',true)",
            "KeyOnlyFilter(true)",
            maxVersions=versions,
        )


def case_versions_beyond_the_family_limit_are_not_offered(h):
    t = load(h, "r f:a@40=w f:a@30=x f:a@20=y f:a@10=z")
    scan(h, t, "ValueFilter(>=,'binary:y')", "ValueFilter(=,'binary:z')", "TimestampsFilter(10,30)", maxVersions=9)
    scan(h, t, *(f"SingleColumnValueFilter('f','a',=,'binary:{v}',true,false)" for v in "yz"), maxVersions=9)


def case_whole_row_filters_with_versions(h):
    t = load(h, HISTORY)
    for latest in ("true", "false"):
        tests = [f"SingleColumnValueFilter('f','a',=,'binary:{value}',true,{latest})" for value in "xyz"]
        scan(h, t, *tests, f"SingleColumnValueExcludeFilter('f','a',=,'binary:y',false,{latest})", maxVersions=3)
    scan(
        h,
        t,
        "FirstKeyOnlyFilter()",
        "ColumnPaginationFilter(2,0)",
        "ColumnPaginationFilter(1,1) OR ValueFilter(=,'binary:x')",
        "ColumnCountGetFilter(3)",
        "PageFilter(2)",
        "DependentColumnFilter('f','b')",
        "DependentColumnFilter('f','a',true)",
        "DependentColumnFilter('f','a',false,=,'binary:y')",
        "SKIP ValueFilter(!=,'binary:y')",
        "SKIP TimestampsFilter(10,20)",
        "WHILE ValueFilter(!=,'binary:z')",
        maxVersions=3,
    )


def case_time_ranges_columns_and_limits(h):
    t = load(h, HISTORY)
    filters = (
        "ValueFilter(=,'binary:y')",
        "TimestampsFilter(10,30)",
        "FirstKeyOnlyFilter()",
        "SingleColumnValueFilter('f','a',=,'binary:y',true,true)",
        "DependentColumnFilter('f','b')",
    )
    scan(h, t, *filters, timeRange=(10, 30), maxVersions=3)
    scan(h, t, *filters, timeRange=(20, 21))
    scan(h, t, *filters, columns=["f:a", "g"], maxVersions=2)
    scan(h, t, "ValueFilter(=,'binary:z')", "PageFilter(3)", "PageFilter(1)", limit=2)
    scan(h, t, "ValueFilter(!=,'binary:y')", "ColumnPrefixFilter('a')", batchSize=2, maxVersions=3)
    scan(h, t, "ValueFilter(!=,'binary:y')", "FirstKeyOnlyFilter()", reversed=True, maxVersions=3)


def case_gets(h):
    t = load(h, HISTORY)
    filters = (
        "ValueFilter(=,'binary:x')",
        "KeyOnlyFilter()",
        "FirstKeyOnlyFilter()",
        "ColumnPrefixFilter('b')",
        "ColumnPaginationFilter(2,1)",
        *(f"ColumnCountGetFilter({count})" for count in range(4)),
        "TimestampsFilter(10,20)",
        "FamilyFilter(=,'binary:g')",
        "PrefixFilter('r2')",
        "RowFilter(>,'binary:r1')",
        "InclusiveStopFilter('r2')",
        "PageFilter(1)",
        "PageFilter(0)",
        "SingleColumnValueFilter('f','a',=,'binary:y')",
        "SingleColumnValueExcludeFilter('f','b',=,'binary:x')",
        "DependentColumnFilter('f','b',true)",
        "SKIP ValueFilter(!=,'binary:y')",
        "WHILE QualifierFilter(!=,'binary:b')",
    )
    get(h, t, "r3 r1 absent r2", *filters)
    get(h, t, "r1 r2", *filters[:10], maxVersions=3)
    get(h, t, "r1 r2", *filters[:3], columns=["f:b", "g"])
    get(h, t, "r1 r2", *filters[:3], timestamp=10)


def case_single_gets_and_exists(h):
    t = load(h, HISTORY)
    for expression in ("ValueFilter(=,'binary:z')", "ValueFilter(=,'binary:none')", "NoSuchFilter()", ""):
        h.t2.get(t, {"row": "r1", "filterString": expression})
        h.t2.exists(t, {"row": "r1", "filterString": expression})
    expressions = ("ColumnPrefixFilter('c')", "SingleColumnValueFilter('f','a',=,'binary:y')", "KeyOnlyFilter()")
    gets = [{"row": row, "filterString": expression} for expression in expressions for row in ("r1", "r2")]
    h.t2.existsAll(t, gets)
    h.t2.getMultiple(t, gets[:4])
    h.t2.getMultiple(t, [gets[0], {"row": "r2", "filterString": "PageFilter("}])
    h.t2.openScanner(t, {"filterString": "PageFilter("})
    h.t2.getScannerResults(t, {"filterString": ""}, 1)
    scanner = h.t2.openScanner(t, {"filterString": "FirstKeyOnlyFilter() AND PageFilter(3)"})
    for _ in range(3):
        h.t2.getScannerRows(scanner, 2)
    h.t2.closeScanner(scanner)


def case_several_regions(h):
    t = load(h, GRID, GRID_SPLITS)
    filters = (
        "PrefixFilter('b')",
        "PrefixFilter('c-1')",
        "PrefixFilter('a-1') OR PrefixFilter('d')",
        "InclusiveStopFilter('b-12')",
        "InclusiveStopFilter('b-055')",
        "RowFilter(=,'regexstring:2$')",
        "ValueFilter(=,'binary:x')",
        "ColumnPrefixFilter('r')",
        "FirstKeyOnlyFilter() AND KeyOnlyFilter()",
        "SingleColumnValueFilter('f','q',=,'binary:2')",
        "SKIP ValueFilter(!=,'binary:x')",
    )
    scan(h, t, *filters, "WHILE RowFilter(<,'binary:c')", "WHILE PrefixFilter('a')")
    scan(h, t, "SingleColumnValueFilter('f','q',=,'binary:2',true,true)")
    scan(h, t, *filters, "WHILE RowFilter(>,'binary:b-02')", reversed=True)
    scan(h, t, *filters[:4], caching=1, startRow="a-11", stopRow="d")
    get(h, t, "d-02 a-01 b-02", "ValueFilter(=,'binary:x')", "PageFilter(1)")


def case_page_filter_counts_in_each_region(h):
    t = load(h, GRID, GRID_SPLITS)
    pages = ("PageFilter(0)", "PageFilter(1)", "PageFilter(2)", "ValueFilter(=,'binary:2') AND PageFilter(1)")
    scan(h, t, *pages, "(ColumnPaginationFilter(500,0) AND PageFilter(500))", "PrefixFilter('b') AND PageFilter(1)")
    scan(h, t, *pages[1:], reversed=True)
    scan(h, t, *pages[1:], caching=1)
    scan(h, t, "PageFilter(1)", startRow="a-02", stopRow="c-11")
    scan(h, t, "PageFilter(2)", limit=3)


def case_generated_with_versions(h):
    t = load(h, MIXED)
    generator = Generator(201, MIXED)
    for versions in (2, 3):
        scan(h, t, *generator.many(32, "cells", "whole_rows", "trimmed", "wrapped"), maxVersions=versions)


def case_generated_with_selections(h):
    t = load(h, MIXED)
    generator = Generator(202, MIXED)
    scan(h, t, *generator.many(16, "cells", "whole_rows", "trimmed", "wrapped"), timeRange=(2, 4), maxVersions=2)
    scan(h, t, *generator.many(16, "cells", "whole_rows", "trimmed", "wrapped"), columns=["f:m", "f:n", "g"])
    scan(h, t, *generator.many(12, "cells"), batchSize=2, maxVersions=3)


def case_generated_gets(h):
    expressions = Generator(203, MIXED).many(32, "cells", "whole_rows", "trimmed", "wrapped")
    get(h, load(h, MIXED), "kk j k", *expressions, maxVersions=2)


def case_generated_in_several_regions(h):
    t = load(h, MIXED, ["jk", "kk", "l"])
    scan(h, t, *Generator(204, MIXED).many(24, "cells", "whole_rows", "trimmed"), maxVersions=2)
    scan(h, t, *Generator(205, MIXED, reverse=True).many(18, "cells", "whole_rows", "trimmed"), reversed=True)


def case_bytes_of_filters_that_strings_also_name(h):
    t = load(h, PEOPLE)
    scan(h, t, *PLAIN_FILTERS)
    get(h, t, "a1 b", *PLAIN_FILTERS[:6], *COUNTING_FILTERS)


def case_bytes_with_versions(h):
    scan(h, load(h, HISTORY), *VERSION_FILTERS, maxVersions=3)


def case_bytes_filter_lists(h):
    scan(h, load(h, PEOPLE), *LISTS)


def case_bytes_multi_row_range_filter(h):
    for splits in (None, GRID_SPLITS):
        t = load(h, GRID, splits)
        scan(h, t, *ROW_RANGES, *OPEN_ROW_RANGES, *ROW_RANGES_IN_LISTS)
        scan(h, t, *ROW_RANGES, reversed=True)
    scan(h, t, *ROW_RANGES[:2], startRow="a-11", stopRow="c-11")
    get(h, t, "a-01 a-02 c-01", *ROW_RANGES[:2])


def case_bytes_fuzzy_row_filter(h):
    for splits in (None, GRID_SPLITS):
        t = load(h, GRID, splits)
        scan(h, t, *FUZZY_ROWS, *FUZZY_ROWS_IN_LISTS)
        scan(h, t, FUZZY_ROWS[0], reversed=True)
    scan(h, t, *FUZZY_ROWS[:2], startRow="a-02", stopRow="c-11")
    get(h, t, "a-01 a-02", *FUZZY_ROWS[:2])


def case_bytes_numeric_comparators(h):
    scan(h, load(h, NUMBERS), *LONGS, *BITS_AND_NULLS)
    scan(h, load(h, DECIMALS), *BIG_DECIMALS)


def case_bytes_binary_component_comparator(h):
    scan(h, load(h, GRID), *COMPONENTS)


def case_bytes_regular_expression_flags(h):
    scan(h, load(h, TEXTS), *REGEX_FLAGS)


def case_bytes_that_are_wrong(h):
    t = load(h, PEOPLE)
    good = PLAIN_FILTERS[0]
    wrong = (
        Serialized("(none)", b""),
        Serialized("a filter string", b"KeyOnlyFilter()"),
        Serialized(f"{good.label} without its last byte", good.data[:-1]),
        Serialized("an unknown class", b"\x0a\x0bcom.example"),
        Serialized("PageFilter without its size", b"\x0a\x29org.apache.hadoop.hbase.filter.PageFilter"),
        Serialized("an unknown comparator", PLAIN_FILTERS[3].data.replace(b"BinaryComp", b"AbsentComp")),
    )
    scan(h, t, *wrong, Serialized(f"{good.label} and an unknown field", good.data + b"\x78\x01"))
    get(h, t, "a1", *wrong)
    scan(h, t, good, filterString="PrefixFilter('c')")
    scan(h, t, good, filterString="NoSuchFilter()")
    get(h, t, "b c", good, filterString="PrefixFilter('c')")


PLAIN_FILTERS = serialized(r"""
PrefixFilter('b')
    0a2b*50726566697846696c74657212030a0162
KeyOnlyFilter(true)
    0a2c*4b65794f6e6c7946696c74657212020801
FirstKeyOnlyFilter()
    0a31*46697273744b65794f6e6c7946696c7465721200
ValueFilter(EQUAL, BinaryComparator('red'))
    0a2a*56616c756546696c74657212400a3e0802123a0a2f*42696e617279436f6d70617261746f7212070a050a03726564
ColumnPrefixFilter('c')
    0a31*436f6c756d6e50726566697846696c74657212030a0163
SingleColumnValueFilter('f', 'age', EQUAL, '31')
    0a36*53696e676c65436f6c756d6e56616c756546696c74657212490a01661203616765180222390a2f*42696e617279436f6d7061726174
    6f7212060a040a02333128003001
KeyOnlyFilter()
    0a2c*4b65794f6e6c7946696c74657212020800
PageFilter(2)
    0a29*5061676546696c74657212020802
InclusiveStopFilter('b')
    0a32*496e636c757369766553746f7046696c74657212030a0162
RowFilter(LESS, BinaryComparator('b'))
    0a28*526f7746696c746572123e0a3c080012380a2f*42696e617279436f6d70617261746f7212050a030a0162
RowFilter(LESS_OR_EQUAL, BinaryPrefixComparator('b'))
    0a28*526f7746696c74657212440a420801123e0a35*42696e617279507265666978436f6d70617261746f7212050a030a0162
RowFilter(GREATER, BinaryComparator('b1'))
    0a28*526f7746696c746572123f0a3d080512390a2f*42696e617279436f6d70617261746f7212060a040a026231
RowFilter(NO_OP, BinaryComparator('b'))
    0a28*526f7746696c746572123e0a3c080612380a2f*42696e617279436f6d70617261746f7212050a030a0162
FamilyFilter(GREATER_OR_EQUAL, BinaryComparator('g'))
    0a2b*46616d696c7946696c746572123e0a3c080412380a2f*42696e617279436f6d70617261746f7212050a030a0167
QualifierFilter(NOT_EQUAL, SubstringComparator("A"))
    0a2e*5175616c696669657246696c746572123f0a3d080312390a32*537562737472696e67436f6d70617261746f7212030a0161
ValueFilter(EQUAL, BinaryComparator(''))
    0a2a*56616c756546696c746572123d0a3b080212370a2f*42696e617279436f6d70617261746f7212040a020a00
MultipleColumnPrefixFilter(['t', 'a'])
    0a39*4d756c7469706c65436f6c756d6e50726566697846696c74657212060a01610a0174
ColumnRangeFilter('age', false, 'name', true)
    0a30*436f6c756d6e52616e676546696c746572120f0a0361676510001a046e616d652001
ColumnRangeFilter(null, true, 'city', false)
    0a30*436f6c756d6e52616e676546696c746572120a10011a04636974792000
ColumnRangeFilter('name', true, null, false)
    0a30*436f6c756d6e52616e676546696c746572120a0a046e616d6510012000
ColumnPaginationFilter(2, 1)
    0a35*436f6c756d6e506167696e6174696f6e46696c746572120408021001
ColumnPaginationFilter(2, 'city')
    0a35*436f6c756d6e506167696e6174696f6e46696c746572120808021a0463697479
ColumnValueFilter('f', 'city', GREATER, 'M')
    0a30*436f6c756d6e56616c756546696c74657212450a0166120463697479180522380a2f*42696e617279436f6d70617261746f7212050a
    030a014d
SingleColumnValueFilter('f', 'age', EQUAL, '31').setFilterIfMissing(true)
    0a36*53696e676c65436f6c756d6e56616c756546696c74657212490a01661203616765180222390a2f*42696e617279436f6d7061726174
    6f7212060a040a02333128013001
SingleColumnValueExcludeFilter('g', 'tag', NOT_EQUAL, 'red').setFilterIfMissing(true)
    0a3d*53696e676c65436f6c756d6e56616c75654578636c75646546696c746572124c0a4a0a016712037461671803223a0a2f*42696e6172
    79436f6d70617261746f7212070a050a0372656428013001
SkipFilter(ValueFilter(NOT_EQUAL, BinaryComparator('red')))
    0a29*536b697046696c74657212700a6e0a2a*56616c756546696c74657212400a3e0803123a0a2f*42696e617279436f6d70617261746f7
    212070a050a03726564
WhileMatchFilter(PrefixFilter('a'))
    0a2f*5768696c654d6174636846696c74657212340a320a2b*50726566697846696c74657212030a0161
FirstKeyValueMatchingQualifiersFilter(['city'])
    0a44*46697273744b657956616c75654d61746368696e675175616c69666965727346696c74657212060a0463697479
RandomRowFilter(1.0f)
    0a2e*52616e646f6d526f7746696c74657212050d0000803f
RandomRowFilter(0.0f)
    0a2e*52616e646f6d526f7746696c74657212050d00000000
""")
COUNTING_FILTERS = serialized(r"""
ColumnCountGetFilter(2)
    0a33*436f6c756d6e436f756e7447657446696c74657212020802
ColumnPaginationFilter(1, 'd')
    0a35*436f6c756d6e506167696e6174696f6e46696c746572120508011a0164
""")
VERSION_FILTERS = serialized(r"""
TimestampsFilter([10L, 30L])
    0a2f*54696d657374616d707346696c74657212060a020a1e1000
TimestampsFilter([20L], true)
    0a2f*54696d657374616d707346696c74657212050a01141001
TimestampsFilter([])
    0a2f*54696d657374616d707346696c74657212021000
DependentColumnFilter('f', 'b')
    0a34*446570656e64656e74436f6c756d6e46696c746572120c0a0208061201661a01622000
DependentColumnFilter('f', 'a', true, EQUAL, BinaryComparator('y'))
    0a34*446570656e64656e74436f6c756d6e46696c74657212460a3c080212380a2f*42696e617279436f6d70617261746f7212050a030a01
    791201661a01612001
SingleColumnValueFilter('f', 'a', EQUAL, 'y').setFilterIfMissing(true)
    0a36*53696e676c65436f6c756d6e56616c756546696c74657212460a0166120161180222380a2f*42696e617279436f6d70617261746f72
    12050a030a017928013001
SingleColumnValueFilter('f', 'a', EQUAL, 'y').setFilterIfMissing(true).setLatestVersionOnly(false)
    0a36*53696e676c65436f6c756d6e56616c756546696c74657212460a0166120161180222380a2f*42696e617279436f6d70617261746f72
    12050a030a017928013000
""")
LISTS = serialized(r"""
ALL()
    0a29*46696c7465724c69737412020801
ONE()
    0a29*46696c7465724c69737412020802
ONE(PrefixFilter('c'))
    0a29*46696c7465724c6973741236080212320a2b*50726566697846696c74657212030a0163
ALL(FirstKeyOnlyFilter(), KeyOnlyFilter())
    0a29*46696c7465724c697374126d080112350a31*46697273744b65794f6e6c7946696c746572120012320a2c*4b65794f6e6c7946696c7
    4657212020800
ALL(PrefixFilter('b'), ColumnPrefixFilter('n'), PageFilter(1))
    0a29*46696c7465724c69737412a101080112320a2b*50726566697846696c74657212030a016212380a31*436f6c756d6e5072656669784
    6696c74657212030a016e122f0a29*5061676546696c74657212020801
ONE(PrefixFilter('c'), PrefixFilter('a2'), ColumnPrefixFilter('t'))
    0a29*46696c7465724c69737412a501080212320a2b*50726566697846696c74657212030a016312330a2b*50726566697846696c7465721
    2040a02613212380a31*436f6c756d6e50726566697846696c74657212030a0174
ALL(ONE(), PrefixFilter('c'))
    0a29*46696c7465724c69737412670801122f0a29*46696c7465724c6973741202080212320a2b*50726566697846696c74657212030a016
    3
ONE(ALL(), PrefixFilter('c'))
    0a29*46696c7465724c69737412670802122f0a29*46696c7465724c6973741202080112320a2b*50726566697846696c74657212030a016
    3
ONE(ALL(PrefixFilter('a'), ColumnPrefixFilter('c')), ALL(PrefixFilter('b'), KeyOnlyFilter()))
    0a29*46696c7465724c69737412bc020802129d010a29*46696c7465724c6973741270080112320a2b*50726566697846696c74657212030
    a016112380a31*436f6c756d6e50726566697846696c74657212030a01631297010a29*46696c7465724c697374126a080112320a2b*5072
    6566697846696c74657212030a016212320a2c*4b65794f6e6c7946696c74657212020800
ALL(ONE(SingleColumnValueFilter('f', 'age', EQUAL, '45').setFilterIfMissing(true), PrefixFilter('a')), PageFilter(3))
    0a29*46696c7465724c69737412a002080112ea010a29*46696c7465724c69737412bc0108021283010a36*53696e676c65436f6c756d6e5
    6616c756546696c74657212490a01661203616765180222390a2f*42696e617279436f6d70617261746f7212060a040a0234352801300112
    320a2b*50726566697846696c74657212030a0161122f0a29*5061676546696c74657212020803
ALL(PrefixFilter('b'), SkipFilter(QualifierFilter(NOT_EQUAL, BinaryComparator('tag'))))
    0a29*46696c7465724c69737412da01080112320a2b*50726566697846696c74657212030a016212a1010a29*536b697046696c746572127
    40a720a2e*5175616c696669657246696c74657212400a3e0803123a0a2f*42696e617279436f6d70617261746f7212070a050a03746167
""")
ROW_RANGES = serialized(r"""
MultiRowRangeFilter([RowRange('a-02', true, 'b-02', false), RowRange('c', true, 'd', false)])
    0a32*4d756c7469526f7752616e676546696c746572121e0a100a04612d303210011a04622d303220000a0a0a016310011a01642000
MultiRowRangeFilter([RowRange('c-01', false, 'd-02', true), RowRange('a-01', false, 'a-11', true)])
    0a32*4d756c7469526f7752616e676546696c74657212240a100a04612d303110001a04612d313120010a100a04632d303110001a04642d3
    0322001
MultiRowRangeFilter([RowRange('a-02', true, 'b-02', true), RowRange('a-11', true, 'c-01', false)])
    0a32*4d756c7469526f7752616e676546696c74657212120a100a04612d303210011a04632d30312000
MultiRowRangeFilter([RowRange('b-02', true, 'b-02', true), RowRange('d-02', true, 'd-02', true)])
    0a32*4d756c7469526f7752616e676546696c74657212240a100a04622d303210011a04622d303220010a100a04642d303210011a04642d3
    0322001
MultiRowRangeFilter([RowRange('a', true, 'b-01', false), RowRange('b-01', false, 'c', false)])
    0a32*4d756c7469526f7752616e676546696c746572121e0a0d0a016110011a04622d303120000a0d0a04622d303110001a01632000
MultiRowRangeFilter([RowRange('a-5', true, 'a-9', true), RowRange('x', true, 'y', true)])
    0a32*4d756c7469526f7752616e676546696c746572121c0a0e0a03612d3510011a03612d3920010a0a0a017810011a01792001
MultiRowRangeFilter(['a-0', 'c', 'b-1'])
    0a32*4d756c7469526f7752616e676546696c746572122c0a0e0a03612d3010011a03612d3120000a0e0a03622d3110011a03622d3220000
    a0a0a016310011a01642000
""")
OPEN_ROW_RANGES = serialized(r"""
MultiRowRangeFilter([RowRange('', true, 'a-11', false), RowRange('c-11', true, '', false)])
    0a32*4d756c7469526f7752616e676546696c746572121c0a0c0a0010011a04612d313120000a0c0a04632d313110011a002000
MultiRowRangeFilter([RowRange('', true, '', true)])
    0a32*4d756c7469526f7752616e676546696c746572120a0a080a0010011a002001
""")
ROW_RANGES_IN_LISTS = serialized(r"""
ALL(MultiRowRangeFilter(['a', 'c']), SingleColumnValueFilter('f', 'q', EQUAL, '3'))
    0a29*46696c7465724c69737412d5010801124e0a32*4d756c7469526f7752616e676546696c74657212180a0a0a016110011a016220000a
    0a0a016310011a016420001280010a36*53696e676c65436f6c756d6e56616c756546696c74657212460a0166120171180222380a2f*4269
    6e617279436f6d70617261746f7212050a030a013328003001
ALL(FirstKeyOnlyFilter(), KeyOnlyFilter(), MultiRowRangeFilter(['b', 'd']))
    0a29*46696c7465724c69737412bd01080112350a31*46697273744b65794f6e6c7946696c746572120012320a2c*4b65794f6e6c7946696
    c74657212020800124e0a32*4d756c7469526f7752616e676546696c74657212180a0a0a016210011a016320000a0a0a016410011a016520
    00
ONE(MultiRowRangeFilter(['a-1', 'c-1']), ValueFilter(EQUAL, BinaryComparator('x')))
    0a29*46696c7465724c69737412c801080212560a32*4d756c7469526f7752616e676546696c74657212200a0e0a03612d3110011a03612d
    3220000a0e0a03632d3110011a03632d322000126c0a2a*56616c756546696c746572123e0a3c080212380a2f*42696e617279436f6d7061
    7261746f7212050a030a0178
""")
FUZZY_ROWS = serialized(r"""
FuzzyRowFilter([Pair('?-01', mask(1, 0, 0, 0))])
    0a2d*46757a7a79526f7746696c74657212100a0c0a04002d3031120402ffffff1001
FuzzyRowFilter([Pair('b-?2', mask(0, 0, 1, 0))])
    0a2d*46757a7a79526f7746696c74657212100a0c0a04622d00321204ffff02ff1001
FuzzyRowFilter([Pair('??1', mask(1, 1, 0))])
    0a2d*46757a7a79526f7746696c746572120e0a0a0a0300003112030202ff1001
FuzzyRowFilter([Pair('a-??', mask(0, 0, 1, 1)), Pair('?-?2', mask(1, 0, 1, 0))])
    0a2d*46757a7a79526f7746696c746572121e0a0c0a04612d00001204ffff02020a0c0a04002d0032120402ff02ff1001
FuzzyRowFilter([Pair('c-11', mask(0, 0, 0, 0))])
    0a2d*46757a7a79526f7746696c74657212100a0c0a04632d31311204ffffffff1001
FuzzyRowFilter([Pair('????', mask(1, 1, 1, 1))])
    0a2d*46757a7a79526f7746696c74657212100a0c0a04000000001204020202021001
FuzzyRowFilter([Pair('?-99', mask(1, 0, 0, 0))])
    0a2d*46757a7a79526f7746696c74657212100a0c0a04002d3939120402ffffff1001
""")
FUZZY_ROWS_IN_LISTS = serialized(r"""
ALL(FuzzyRowFilter([Pair('?-0?', mask(1, 0, 0, 1))]), FamilyFilter(EQUAL, BinaryComparator('g')))
    0a29*46696c7465724c69737412b401080112410a2d*46757a7a79526f7746696c74657212100a0c0a04002d3000120402ffff021001126d
    0a2b*46616d696c7946696c746572123e0a3c080212380a2f*42696e617279436f6d70617261746f7212050a030a0167
ALL(MultiRowRangeFilter(['b', 'd']), FuzzyRowFilter([Pair('???2', mask(1, 1, 1, 0))]))
    0a29*46696c7465724c6973741295010801124e0a32*4d756c7469526f7752616e676546696c74657212180a0a0a016210011a016320000a
    0a0a016410011a0165200012410a2d*46757a7a79526f7746696c74657212100a0c0a04000000321204020202ff1001
ONE(FuzzyRowFilter([Pair('?-11', mask(1, 0, 0, 0))]), PrefixFilter('d'))
    0a29*46696c7465724c6973741279080212410a2d*46757a7a79526f7746696c74657212100a0c0a04002d3131120402ffffff100112320a
    2b*50726566697846696c74657212030a0164
""")
LONGS = serialized(r"""
ColumnValueFilter('f', 'n', LESS, LongComparator(0))
    0a30*436f6c756d6e56616c756546696c74657212470a016612016e1800223d0a2d*4c6f6e67436f6d70617261746f72120c0a0a0a080000
    000000000000
ColumnValueFilter('f', 'n', LESS_OR_EQUAL, LongComparator(-5))
    0a30*436f6c756d6e56616c756546696c74657212470a016612016e1801223d0a2d*4c6f6e67436f6d70617261746f72120c0a0a0a08ffff
    fffffffffffb
ColumnValueFilter('f', 'n', EQUAL, LongComparator(5))
    0a30*436f6c756d6e56616c756546696c74657212470a016612016e1802223d0a2d*4c6f6e67436f6d70617261746f72120c0a0a0a080000
    000000000005
ColumnValueFilter('f', 'n', NOT_EQUAL, LongComparator(0))
    0a30*436f6c756d6e56616c756546696c74657212470a016612016e1803223d0a2d*4c6f6e67436f6d70617261746f72120c0a0a0a080000
    000000000000
ColumnValueFilter('f', 'n', GREATER_OR_EQUAL, LongComparator(Long.MAX_VALUE))
    0a30*436f6c756d6e56616c756546696c74657212470a016612016e1804223d0a2d*4c6f6e67436f6d70617261746f72120c0a0a0a087fff
    ffffffffffff
SingleColumnValueFilter('f', 'n', GREATER, LongComparator(-5))
    0a36*53696e676c65436f6c756d6e56616c756546696c746572124b0a016612016e1805223d0a2d*4c6f6e67436f6d70617261746f72120c
    0a0a0a08fffffffffffffffb28003001
ALL(FamilyFilter(EQUAL, BinaryComparator('f')), ValueFilter(GREATER, LongComparator(Long.MIN_VALUE)))
    0a29*46696c7465724c69737412e4010801126d0a2b*46616d696c7946696c746572123e0a3c080212380a2f*42696e617279436f6d70617
    261746f7212050a030a016612710a2a*56616c756546696c74657212430a410805123d0a2d*4c6f6e67436f6d70617261746f72120c0a0a0
    a088000000000000000
""")
BITS_AND_NULLS = serialized(r"""
ValueFilter(EQUAL, BitComparator('<01>', AND))
    0a2a*56616c756546696c746572123d0a3b080212370a2c*426974436f6d70617261746f7212070a030a01011001
ColumnValueFilter('g', 'bits', NOT_EQUAL, BitComparator('<04>', AND))
    0a30*436f6c756d6e56616c756546696c74657212440a0167120462697473180322370a2c*426974436f6d70617261746f7212070a030a01
    041001
ValueFilter(EQUAL, BitComparator('<00>', OR))
    0a2a*56616c756546696c746572123d0a3b080212370a2c*426974436f6d70617261746f7212070a030a01001002
ValueFilter(EQUAL, BitComparator('<06>', XOR))
    0a2a*56616c756546696c746572123d0a3b080212370a2c*426974436f6d70617261746f7212070a030a01061003
ValueFilter(EQUAL, BitComparator('<8000000000000000>', AND))
    0a2a*56616c756546696c74657212440a420802123e0a2c*426974436f6d70617261746f72120e0a0a0a0880000000000000001001
SingleColumnValueFilter('f', 'n', EQUAL, NullComparator())
    0a36*53696e676c65436f6c756d6e56616c756546696c746572123f0a016612016e180222310a2d*4e756c6c436f6d70617261746f721200
    28003001
SingleColumnValueFilter('f', 'n', NOT_EQUAL, NullComparator()).setFilterIfMissing(true)
    0a36*53696e676c65436f6c756d6e56616c756546696c746572123f0a016612016e180322310a2d*4e756c6c436f6d70617261746f721200
    28013001
ValueFilter(EQUAL, NullComparator())
    0a2a*56616c756546696c74657212370a35080212310a2d*4e756c6c436f6d70617261746f721200
""")
BIG_DECIMALS = serialized(r"""
ValueFilter(EQUAL, BigDecimalComparator(BigDecimal("1.5")))
    0a2a*56616c756546696c74657212460a44080212400a33*426967446563696d616c436f6d70617261746f7212090a070a05000000010f
ValueFilter(GREATER, BigDecimalComparator(BigDecimal("-1.999")))
    0a2a*56616c756546696c74657212470a45080512410a33*426967446563696d616c436f6d70617261746f72120a0a080a0600000003f831
ValueFilter(LESS, BigDecimalComparator(BigDecimal("3E+2")))
    0a2a*56616c756546696c74657212460a44080012400a33*426967446563696d616c436f6d70617261746f7212090a070a05fffffffe03
""")
COMPONENTS = serialized(r"""
RowFilter(EQUAL, BinaryComponentComparator('02', 2))
    0a28*526f7746696c74657212480a46080212420a38*42696e617279436f6d706f6e656e74436f6d70617261746f7212060a0230321002
RowFilter(GREATER, BinaryComponentComparator('0', 2))
    0a28*526f7746696c74657212470a45080512410a38*42696e617279436f6d706f6e656e74436f6d70617261746f7212050a01301002
RowFilter(LESS_OR_EQUAL, BinaryComponentComparator('-01', 1))
    0a28*526f7746696c74657212490a47080112430a38*42696e617279436f6d706f6e656e74436f6d70617261746f7212070a032d30311001
RowFilter(NOT_EQUAL, BinaryComponentComparator('b', 0))
    0a28*526f7746696c74657212470a45080312410a38*42696e617279436f6d706f6e656e74436f6d70617261746f7212050a01621000
ALL(RowFilter(GREATER_OR_EQUAL, BinaryComponentComparator('b', 0)), RowFilter(LESS, BinaryComponentComparator('2',
3)))
    0a29*46696c7465724c69737412ec01080112730a28*526f7746696c74657212470a45080412410a38*42696e617279436f6d706f6e656e7
    4436f6d70617261746f7212050a0162100012730a28*526f7746696c74657212470a45080012410a38*42696e617279436f6d706f6e656e7
    4436f6d70617261746f7212050a01321003
""")
REGEX_FLAGS = serialized(r"""
ValueFilter(EQUAL, RegexStringComparator("one.two"))
    0a2a*56616c756546696c74657212560a54080212500a34*5265676578537472696e67436f6d70617261746f7212180a076f6e652e74776f
    10201a055554462d3822044a415641
ValueFilter(EQUAL, RegexStringComparator("one.two|abc", 0))
    0a2a*56616c756546696c746572125a0a58080212540a34*5265676578537472696e67436f6d70617261746f72121c0a0b6f6e652e74776f
    7c61626310001a055554462d3822044a415641
ValueFilter(EQUAL, RegexStringComparator("one.two", UNIX_LINES))
    0a2a*56616c756546696c74657212560a54080212500a34*5265676578537472696e67436f6d70617261746f7212180a076f6e652e74776f
    10011a055554462d3822044a415641
ValueFilter(EQUAL, RegexStringComparator("^abc", CASE_INSENSITIVE))
    0a2a*56616c756546696c74657212530a510802124d0a34*5265676578537472696e67436f6d70617261746f7212150a045e61626310021a
    055554462d3822044a415641
ValueFilter(NOT_EQUAL, RegexStringComparator("ONE.|B", CASE_INSENSITIVE | DOTALL))
    0a2a*56616c756546696c74657212550a530803124f0a34*5265676578537472696e67436f6d70617261746f7212170a064f4e452e7c4210
    221a055554462d3822044a415641
ValueFilter(EQUAL, RegexStringComparator("^two", MULTILINE))
    0a2a*56616c756546696c74657212530a510802124d0a34*5265676578537472696e67436f6d70617261746f7212150a045e74776f10081a
    055554462d3822044a415641
ValueFilter(EQUAL, RegexStringComparator("a.c", LITERAL))
    0a2a*56616c756546696c74657212520a500802124c0a34*5265676578537472696e67436f6d70617261746f7212140a03612e6310101a05
    5554462d3822044a415641
ValueFilter(EQUAL, RegexStringComparator("a b c # letters", COMMENTS))
    0a2a*56616c756546696c746572125e0a5c080212580a34*5265676578537472696e67436f6d70617261746f7212200a0f61206220632023
    206c65747465727310041a055554462d3822044a415641
ValueFilter(EQUAL, RegexStringComparator("café", CASE_INSENSITIVE | UNICODE_CASE))
    0a2a*56616c756546696c74657212540a520802124e0a34*5265676578537472696e67436f6d70617261746f7212160a05636166c3a91042
    1a055554462d3822044a415641
ValueFilter(EQUAL, RegexStringComparator("^\w{4}$", UNICODE_CHARACTER_CLASS))
    0a2a*56616c756546696c74657212570a55080212510a34*5265676578537472696e67436f6d70617261746f7212190a075e5c777b347d24
    10c0021a055554462d3822044a415641
ValueFilter(EQUAL, RegexStringComparator("\xff|^caf..$").setCharset(ISO_8859_1))
    0a2a*56616c756546696c74657212600a5e0802125a0a34*5265676578537472696e67436f6d70617261746f7212220a0c5c7866667c5e63
    61662e2e2410201a0a49534f2d383835392d3122044a415641
""")
