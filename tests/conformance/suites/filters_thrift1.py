"""Filter strings in Thrift 1 scans of one region. The rules are in docs/filters.md.

Tables and answers share one notation: a row key, then its cells as family:qualifier@timestamp=value.
Timestamp 1 is not written, `|` separates results, and <00ff> stands for those bytes, in expressions too.
"""

import random
import re

from harness.thrift_client import RemoteError

OPERATORS = ("<", "<=", "=", "!=", ">=", ">")

PEOPLE = """
a1   f:age=31 f:city=Oslo f:name=Ann g:tag=red
a10  f:age=9 f:name=bob
a2   f:age=31 f:city=oslo g:age=7 g:tag=blue
b    f:city=Rome f:name=Cy
b1   g:tag=red
b2   f:age=100 f:city= f:name=Di g:note=x g:tag=green
c    f:age=45 f:city=Lima f:name=Ed
"""
WIDE = """
r1  f:=0 f:a=1 f:ab=2 f:abc=3 f:ac=4 f:b=5 f:c=6 g:a=7 g:b=8 g:d=9
r2  f:b=1 f:ba=2
r3  g:ab=1 g:c=2 g:<ff>=3
r4  f:a=1 f:c=2 g:a=3
"""
HISTORY = """
r1  f:a@30=x f:a@20=y f:a@10=z f:b@20=x g:c@30=y g:c@10=x
r2  f:a@20=y f:a@10=x f:b@30=y f:b@20=z
r3  f:b@10=x g:c@20=z
r4  f:a@30=z f:b@30=z g:c@10=z
"""
ODD = r"""
<00>      f:q=<00>
<0000>    f:q=<0001>
'         f:q=''
(a)       f:q=a)<20>AND<20>(b
\x00      f:q=\n
a,b       f:q=a,<20>b f:x:y=binary:z
it's      f:it's=o'clock
<7f>      f:q=<7f>
<80>      f:<00>=<0a> f:q=<80>
é         f:é=É
<ff>      f:q=<ff>
<ffff>    f:<ff>=<ff00>
"""
TEXTS = r"""
01  f:q=abc
02  f:q=ABC
03  f:q=xabcx
04  f:q=2024-01-15
05  f:q=ann@example.org
06  f:q=one<0a>two
07  f:q=end<0a>
08  f:q=a.c
09  f:q=hello<20>hello
10  f:q=
11  f:q=café
12  f:q=CAFÉ
13  f:q=中文
14  f:q=a<ff>c
15  f:q=a<00>c
16  f:q=1+1<09>$2
17  f:q=C:\tmp
18  f:q=😀
"""
MIXED = """
a   f:a@3=x f:a@2=y f:b=xy g:a@2=z
ab  f:ab@2=y f:c@3=x f:c=z g:b=x
b   f:a=z f:b@3=y f:b@2=x f:b=z
ba  g:a@3=y g:a=x g:b@2=xy
bb  f:a@2=xy f:ab=x f:b@2=z f:c=y g:b@3=z
c   f:c@2=x
ca  f:a@3=y f:ab@3=z g:a=y g:b=y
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


def load(h, data):
    table = h.table()
    with h.quiet():
        for timestamp in sorted({cell[3] for cell in cells_of(data)}):
            batches = [
                {"row": row, "mutations": [{"column": family + b":" + qualifier, "value": value}]}
                for row, family, qualifier, stamp, value in cells_of(data)
                if stamp == timestamp
            ]
            h.t1.mutateRowsTs(table, batches, timestamp)
    return table


def row_text(result):
    cells = (cell_text(column, cell["timestamp"], cell["value"]) for column, cell in sorted(result["columns"].items()))
    return " ".join([shown(result["row"]), *cells])


def scan(h, table, *expressions, **options):
    """Write down what a whole scan returns with each expression. `options` are fields of TScan."""
    for expression in expressions:
        try:
            with h.quiet():
                scanner = h.t1.scannerOpenWithScan(table, {"filterString": raw(expression), **options})
                try:
                    answer = " | ".join(map(row_text, h.t1.scannerGetList(scanner, 1000)))
                finally:
                    h.t1.scannerClose(scanner)
        except RemoteError as error:
            answer = error
        h.note(label(expression, options), answer)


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


def every_operator(template):
    return [template.format(operator) for operator in OPERATORS]


def value_matches(kind, *operands):
    return [f"ValueFilter(=,'{kind}:{operand}')" for operand in operands]


def case_row_filter(h):
    t = load(h, PEOPLE)
    scan(h, t, *every_operator("RowFilter({},'binary:b')"), *every_operator("RowFilter({},'binaryprefix:a1')"))
    scan(
        h,
        t,
        "RowFilter(=,'binary:')",
        "RowFilter(>,'binary:')",
        "RowFilter(=,'binaryprefix:')",
        "RowFilter(<,'binaryprefix:b1x')",
        "RowFilter(=,'substring:1')",
        "RowFilter(!=,'substring:B')",
        "RowFilter(=,'regexstring:^[ab]\\d$')",
        "RowFilter(!=,'regexstring:2$')",
        "RowFilter(=,'regexstringnocase:^B')",
    )


def case_value_filter(h):
    t = load(h, PEOPLE)
    scan(h, t, *every_operator("ValueFilter({},'binary:31')"), *every_operator("ValueFilter({},'binaryprefix:Os')"))
    scan(h, t, *value_matches("binary", "", "oslo", "Osl"), *value_matches("substring", "OSL", "", "e"))
    scan(h, t, "ValueFilter(!=,'binary:')", "ValueFilter(!=,'substring:o')", "ValueFilter(!=,'regexstring:\\d')")


def case_family_and_qualifier_filters(h):
    t = load(h, WIDE)
    scan(h, t, *every_operator("FamilyFilter({},'binary:f')"), *every_operator("QualifierFilter({},'binary:ab')"))
    scan(h, t, *every_operator("QualifierFilter({},'binaryprefix:b')"))
    scan(
        h,
        t,
        "FamilyFilter(=,'binary:missing')",
        "FamilyFilter(=,'binaryprefix:g')",
        "FamilyFilter(=,'substring:G')",
        "FamilyFilter(!=,'regexstring:^[a-f]$')",
        "QualifierFilter(=,'binary:')",
        "QualifierFilter(=,'binary:f:a')",
        "QualifierFilter(=,'substring:B')",
        "QualifierFilter(=,'regexstring:^a.$')",
    )


def case_prefix_stop_and_page_filters(h):
    t = load(h, PEOPLE)
    scan(h, t, *(f"PrefixFilter('{prefix}')" for prefix in ("", "a", "a1", "a10", "a100", "b", "B", "c", "d", "0")))
    scan(h, t, *(f"InclusiveStopFilter('{row}')" for row in ("a1", "a3", "b", "z", "0", "")))
    scan(h, t, *(f"PageFilter({size})" for size in (0, 1, 3, 7, 8, 2**63 - 1)))
    scan(h, t, "PrefixFilter('b')", "PrefixFilter('a')", "InclusiveStopFilter('b1')", "PageFilter(2)", startRow="b")
    scan(h, t, "PrefixFilter('b')", "InclusiveStopFilter('c')", "PageFilter(9)", stopRow="b1")
    scan(h, t, "PageFilter(3)", caching=1)
    scan(h, t, "PageFilter(2)", columns=["g"])


def case_page_filter_counts_across_fetches(h):
    t = load(h, PEOPLE)
    scanner = h.t1.scannerOpenWithScan(t, {"filterString": "PageFilter(3) AND FirstKeyOnlyFilter()"})
    h.t1.scannerGet(scanner)
    h.t1.scannerGetList(scanner, 1)
    h.t1.scannerGetList(scanner, 5)
    h.t1.scannerGetList(scanner, 5)
    h.t1.scannerClose(scanner)
    scanner = h.t1.scannerOpenWithScan(t, {"filterString": "PageFilter(1) AND KeyOnlyFilter()", "sortColumns": True})
    h.t1.scannerGetList(scanner, 5)
    h.t1.scannerClose(scanner)


def case_key_only_filters(h):
    t = load(h, PEOPLE)
    scan(
        h,
        t,
        "KeyOnlyFilter()",
        "KeyOnlyFilter(false)",
        "KeyOnlyFilter(true)",
        "FirstKeyOnlyFilter()",
        "FirstKeyOnlyFilter() AND KeyOnlyFilter()",
        "KeyOnlyFilter() AND FirstKeyOnlyFilter()",
        "KeyOnlyFilter() AND ValueFilter(=,'binary:red')",
        "KeyOnlyFilter(true) AND SingleColumnValueFilter('f','age',=,'binary:31',true,true)",
        "KeyOnlyFilter() OR ValueFilter(=,'binary:red')",
        "FamilyFilter(=,'binary:f') AND KeyOnlyFilter() OR FamilyFilter(=,'binary:g')",
        "ValueFilter(=,'substring:o') AND FirstKeyOnlyFilter()",
        "FirstKeyOnlyFilter() AND ValueFilter(=,'substring:o')",
        "FirstKeyOnlyFilter() OR QualifierFilter(=,'binary:tag')",
    )
    scan(h, t, "FirstKeyOnlyFilter()", "KeyOnlyFilter()", columns=["f:name", "g"])


def case_column_prefix_filters(h):
    t = load(h, WIDE)
    scan(h, t, *(f"ColumnPrefixFilter('{prefix}')" for prefix in ("", "a", "ab", "abcd", "b", "d", "e", "<ff>", "f:a")))
    lists = ("", "'b'", "'a','c'", "'d','ab'", "'ab','ac','ba','x'", "'x','y'", "'b','ba'", "''")
    scan(h, t, *(f"MultipleColumnPrefixFilter({prefixes})" for prefixes in lists))
    scan(h, t, "ColumnPrefixFilter('a')", "MultipleColumnPrefixFilter('ab','b')", columns=["f:ab", "f:b", "g"])


def case_column_range_filter(h):
    t = load(h, WIDE)
    for low, high in (("ab", "b"), ("b", "b"), ("", "ab"), ("b", "")):
        flags = [(a, b) for a in ("true", "false") for b in ("true", "false")]
        scan(h, t, *(f"ColumnRangeFilter('{low}',{a},'{high}',{b})" for a, b in flags))
    scan(
        h,
        t,
        "ColumnRangeFilter('',false,'',false)",
        "ColumnRangeFilter('c',true,'a',true)",
        "ColumnRangeFilter('aa',true,'az',true)",
        "ColumnRangeFilter('d',false,'<ff>',true)",
    )


def case_column_counting_filters(h):
    t = load(h, WIDE)
    pages = ((1, 0), (2, 1), (3, 5), (2, 9), (1, 10), (0, 0), (100, 0), (2**31 - 1, 0))
    scan(h, t, *(f"ColumnPaginationFilter({limit},{offset})" for limit, offset in pages))
    scan(
        h,
        t,
        "ColumnPrefixFilter('a') AND ColumnPaginationFilter(2,1)",
        "ColumnRangeFilter('b',true,'',true) AND ColumnPaginationFilter(2,0)",
        "ValueFilter(>,'binary:1') AND ColumnPaginationFilter(2,0)",
        "ColumnPaginationFilter(2,0) AND ValueFilter(>,'binary:1')",
        "ColumnPaginationFilter(1,0) OR ColumnPaginationFilter(1,2)",
        "ColumnCountGetFilter(10)",
        "ColumnCountGetFilter(0)",
    )
    scan(h, t, "ColumnPaginationFilter(2,1)", columns=["f:a", "f:c", "g"])
    scan(h, t, "ColumnCountGetFilter(3)", startRow="r2")
    scan(h, t, "ColumnCountGetFilter(2)", startRow="r1", stopRow="r2")


def case_single_column_value_filter(h):
    t = load(h, PEOPLE)
    scan(h, t, *every_operator("SingleColumnValueFilter('f','age',{},'binary:31')"))
    scan(h, t, *every_operator("SingleColumnValueFilter('f','age',{},'binary:31',true,true)"))
    scan(
        h,
        t,
        "SingleColumnValueFilter('g','tag',=,'binary:red',true,true)",
        "SingleColumnValueFilter('g','tag',=,'binary:red',false,false)",
        "SingleColumnValueFilter('g','age',=,'binary:31',true,true)",
        "SingleColumnValueFilter('f','city',=,'binary:',true,true)",
        "SingleColumnValueFilter('f','city',=,'substring:OSLO',true,true)",
        "SingleColumnValueFilter('f','city',!=,'regexstring:^[A-Z]',true,true)",
        "SingleColumnValueFilter('f','name',>=,'binaryprefix:D',true,true)",
        "SingleColumnValueFilter('f','none',=,'binary:x')",
        "SingleColumnValueFilter('f','none',!=,'binary:x',true,true)",
        "SingleColumnValueFilter('nofamily','age',=,'binary:x')",
        "SingleColumnValueFilter('nofamily','age',=,'binary:x',true,true)",
    )
    tests = [f"SingleColumnValueFilter('f','age',=,'binary:31',{flag},true)" for flag in ("true", "false")]
    for columns in (["f:name"], ["f:age", "g:tag"], ["g"]):
        scan(h, t, *tests, columns=columns)


def case_exclude_and_column_value_filters(h):
    t = load(h, PEOPLE)
    scan(h, t, *every_operator("SingleColumnValueExcludeFilter('f','age',{},'binary:31',true,true)"))
    scan(h, t, *every_operator("ColumnValueFilter('f','age',{},'binary:31')"))
    scan(
        h,
        t,
        "SingleColumnValueExcludeFilter('g','tag',=,'binary:red')",
        "SingleColumnValueExcludeFilter('f','city',=,'substring:o') AND PrefixFilter('a')",
        "SingleColumnValueExcludeFilter('f','age',=,'binary:31') AND "
        "SingleColumnValueExcludeFilter('g','tag',=,'binary:red',true,true)",
        "ColumnValueFilter('g','tag',=,'regexstring:e.$')",
        "ColumnValueFilter('f','none',!=,'binary:x')",
        "ColumnValueFilter('f','age',=,'binary:31') OR ColumnValueFilter('g','tag',=,'binary:red')",
        "ColumnValueFilter('f','age',=,'binary:31') AND ColumnValueFilter('g','tag',=,'binary:red')",
    )
    scan(h, t, "SingleColumnValueExcludeFilter('f','age',=,'binary:31')", columns=["f:age", "f:name"])


def case_older_versions_are_offered(h):
    t = load(h, HISTORY)
    scan(h, t, *value_matches("binary", "x", "y", "z"))
    scan(h, t, *(f"TimestampsFilter({stamps})" for stamps in ("", "10", "20", "30,10", "10,20,20", "15", "0")))
    for latest in ("true", "false"):
        scan(h, t, *(f"SingleColumnValueFilter('f','a',=,'binary:{value}',true,{latest})" for value in "xy"))
    scan(
        h,
        t,
        "ColumnValueFilter('f','a',=,'binary:x')",
        "ColumnPaginationFilter(2,1)",
        "ColumnPaginationFilter(9,0) AND ValueFilter(=,'binary:x')",
        "ValueFilter(=,'binary:x') AND ColumnPaginationFilter(9,0)",
        "TimestampsFilter(10) AND FirstKeyOnlyFilter()",
        "SKIP ValueFilter(!=,'binary:y')",
    )
    scan(h, t, "ValueFilter(=,'binary:x')", "TimestampsFilter(20,30)", "FirstKeyOnlyFilter()", timestamp=30)
    scan(h, t, "SingleColumnValueFilter('f','a',=,'binary:y',true,true)", timestamp=30)


def case_deleted_cells_are_not_offered(h):
    t = load(h, HISTORY)
    h.t1.deleteAllTs(t, "r1", "f:a", 20)
    h.t1.deleteAllTs(t, "r2", "f:a", 99)
    h.t1.deleteAllRowTs(t, "r3", 99)
    scan(
        h,
        t,
        "ValueFilter(=,'binary:y')",
        "FirstKeyOnlyFilter()",
        "PageFilter(3)",
        "ColumnPaginationFilter(1,1)",
        "SingleColumnValueFilter('f','a',=,'binary:z')",
        "SingleColumnValueFilter('f','a',=,'binary:y',true,false)",
        "WHILE RowFilter(!=,'binary:r4')",
    )


def case_dependent_column_filter(h):
    t = load(h, HISTORY)
    arguments = ("'f','b'", "'f','b',true", "'f','b',false", "'g','c'", "'g','c',true", "'f','a'", "'f','none'")
    scan(h, t, *(f"DependentColumnFilter({text})" for text in arguments))
    scan(h, t, *every_operator("DependentColumnFilter('f','b',false,{},'binary:y')"))
    scan(h, t, "DependentColumnFilter('g','c',true,=,'substring:Y')")
    scan(h, t, "DependentColumnFilter('f','b')", columns=["f:a"])


def case_and_or(h):
    t = load(h, PEOPLE)
    a, b, c = "PrefixFilter('a')", "QualifierFilter(=,'binary:tag')", "ValueFilter(=,'substring:r')"
    age = "SingleColumnValueFilter('f','age',=,'binary:31',true,true)"
    tag = "SingleColumnValueFilter('g','tag',=,'binary:red',true,true)"
    scan(
        h,
        t,
        f"{a} AND {b}",
        f"{a} OR {b}",
        f"{a} AND {b} AND {c}",
        f"{a} OR {b} OR {c}",
        f"{a} OR {b} AND {c}",
        f"({a} OR {b}) AND {c}",
        f"{a} AND {b} OR {c}",
        f"{a} AND ({b} OR {c})",
        f"({a} AND {b} OR {c})",
        f"(({a}) AND (({b})))",
        f"{age} AND {tag}",
        f"{age} OR {tag}",
        f"{age} OR PrefixFilter('c')",
        f"{age} AND {b}",
        f"({age} OR {tag}) AND PageFilter(2)",
        f"{tag} AND PageFilter(2)",
        f"{b} AND {age}",
        "PrefixFilter('a1') OR PrefixFilter('c')",
        "PrefixFilter('c') OR PrefixFilter('a1')",
        "PrefixFilter('a') AND PrefixFilter('b')",
        "PrefixFilter('b') AND PageFilter(2)",
        "PageFilter(2) AND PrefixFilter('b')",
        "PageFilter(2) AND ValueFilter(=,'binary:red')",
        "InclusiveStopFilter('a1') OR PrefixFilter('b2')",
        "RowFilter(>=,'binary:a2') AND RowFilter(<,'binary:b2')",
        "PrefixFilter('b') AND ColumnPrefixFilter('n')",
        "ColumnPrefixFilter('t') OR ColumnPrefixFilter('c')",
        "ColumnPrefixFilter('t') AND ColumnPrefixFilter('c')",
    )
    many = [f"RowFilter(=,'binary:b{n}')" for n in range(2, 202)]
    with h.quiet():
        scanner = h.t1.scannerOpenWithScan(t, {"filterString": " OR ".join(many)})
        h.note("RowFilter(=,'binary:b2') OR ... up to b201", " | ".join(map(row_text, h.t1.scannerGetList(scanner, 9))))
        h.t1.scannerClose(scanner)


def case_skip_and_while(h):
    t = load(h, PEOPLE)
    scan(
        h,
        t,
        "SKIP ValueFilter(!=,'binary:red')",
        "SKIP ValueFilter(!=,'binary:')",
        "SKIP QualifierFilter(!=,'binary:age')",
        "SKIP FamilyFilter(=,'binary:f')",
        "SKIP ColumnPrefixFilter('t')",
        "SKIP ColumnRangeFilter('b',true,'o',true)",
        "SKIP TimestampsFilter(1)",
        "SKIP SingleColumnValueFilter('f','age',=,'binary:31')",
        "SKIP (ValueFilter(!=,'binary:red') AND ValueFilter(!=,'binary:31'))",
        "SKIP (FamilyFilter(=,'binary:f') OR ValueFilter(=,'binary:red'))",
        "SKIP ValueFilter(!=,'binary:red') AND QualifierFilter(=,'binary:name')",
        "QualifierFilter(=,'binary:name') AND SKIP ValueFilter(!=,'binary:red')",
        "SKIP ValueFilter(!=,'binary:31') OR PrefixFilter('a2')",
        "SKIP SKIP ValueFilter(!=,'binary:red')",
        "WHILE RowFilter(!=,'binary:b')",
        "WHILE PrefixFilter('a')",
        "WHILE PrefixFilter('b')",
        "WHILE InclusiveStopFilter('a2')",
        "WHILE PageFilter(2)",
        "WHILE ValueFilter(!=,'binary:9')",
        "WHILE ValueFilter(!=,'binary:oslo')",
        "WHILE FamilyFilter(=,'binary:f')",
        "WHILE SingleColumnValueFilter('f','age',!=,'binary:100')",
        "WHILE SingleColumnValueFilter('f','age',!=,'binary:100',true,true)",
        "WHILE SKIP ValueFilter(!=,'binary:oslo')",
        "WHILE (PrefixFilter('a') OR RowFilter(=,'binary:b'))",
        "WHILE PrefixFilter('a') AND KeyOnlyFilter()",
        "WHILE PrefixFilter('a1') OR PrefixFilter('c')",
    )
    scan(h, t, "WHILE PrefixFilter('b')", startRow="b")
    scan(h, t, "SKIP ValueFilter(!=,'binary:red')", columns=["f"])


def case_hue_browser(h):
    t = load(h, PEOPLE)
    hue = "(ColumnPaginationFilter(500,0) AND PageFilter(500))"
    searches = (
        "ValueFilter(=,'substring:os')",
        "ColumnPrefixFilter('n')",
        "PrefixFilter('b') AND ColumnRangeFilter('c',true,'o',false)",
        "SingleColumnValueFilter('g','tag',=,'binary:red',true,true)",
        "RowFilter(=,'regexstring:^a') OR QualifierFilter(=,'binary:tag')",
    )
    scan(h, t, hue, "(ColumnPaginationFilter(2,0) AND PageFilter(2))", *(f"{hue} AND ({s})" for s in searches))
    scan(h, t, hue, startRow="a2", columns=["f:age", "g"], caching=10)
    scan(h, t, hue, startRow="", columns=[])


def case_reversed_scans(h):
    t = load(h, PEOPLE)
    expressions = (
        "PrefixFilter('a1')",
        "PrefixFilter('b')",
        "InclusiveStopFilter('b')",
        "InclusiveStopFilter('a3')",
        "PageFilter(2)",
        "FirstKeyOnlyFilter()",
        "ColumnPaginationFilter(1,1)",
        "ColumnPrefixFilter('n')",
        "MultipleColumnPrefixFilter('c','t')",
        "ColumnRangeFilter('c',true,'o',false)",
        "RowFilter(<,'binary:b')",
        "FamilyFilter(=,'binary:g')",
        "SingleColumnValueFilter('f','age',=,'binary:31')",
        "SingleColumnValueFilter('f','age',=,'binary:31',true,true) AND PageFilter(5)",
        "SKIP ValueFilter(!=,'binary:red')",
        "WHILE RowFilter(>=,'binary:b1')",
        "PrefixFilter('a1') OR PrefixFilter('c')",
        "PrefixFilter('a') AND ColumnPrefixFilter('c') AND PageFilter(1)",
    )
    scan(h, t, *expressions, reversed=True)
    scan(h, t, *expressions[:5], "WHILE PrefixFilter('b')", reversed=True, startRow="b1", stopRow="a1")


def case_batch_size(h):
    t = load(h, WIDE)
    for size in (1, 3):
        scan(
            h,
            t,
            "KeyOnlyFilter()",
            "FirstKeyOnlyFilter()",
            "PrefixFilter('r1')",
            "ValueFilter(>,'binary:1')",
            "ColumnPrefixFilter('a')",
            "ColumnPaginationFilter(4,1)",
            "RowFilter(=,'binary:r4') OR QualifierFilter(=,'substring:b')",
            batchSize=size,
        )
    scan(h, t, "ColumnRangeFilter('a',false,'c',true)", batchSize=2, reversed=True)


def case_quoting_and_binary_operands(h):
    t = load(h, ODD)
    prefixes = ("<00>", "<0000>", "''", "it''", "it''s", "(", "(a)", "a,", "\\x00", "\\", "é", "<c3>", "<ff>", "<ffff>")
    scan(h, t, *(f"PrefixFilter('{prefix}')" for prefix in prefixes))
    values = ("<00>", "<0001>", "''''", "a) AND (b", "a, b", "\\n", "<0a>", "o''clock", "binary:z", "<ff00>")
    scan(h, t, *value_matches("binary", *values))
    scan(h, t, *every_operator("RowFilter({},'binary:<80>') AND KeyOnlyFilter()"))
    scan(
        h,
        t,
        "ValueFilter(>,'binaryprefix:<7f>')",
        "ValueFilter(=,'binaryprefix:<00>')",
        "ValueFilter(=,'substring:''')",
        "ValueFilter(=,'regexstring:^''+$')",
        "ColumnPrefixFilter('x:')",
        "ColumnPrefixFilter('<00>')",
        "MultipleColumnPrefixFilter('<ff>','it''s','é')",
        "InclusiveStopFilter('<0000>')",
        "SingleColumnValueFilter('f','it''s',=,'binary:o''clock',true,true)",
        "SingleColumnValueFilter('f','<ff>',>,'binary:<ff>',true,true)",
    )


def case_spacing_and_spelling(h):
    t = load(h, PEOPLE)
    scan(
        h,
        t,
        "  PrefixFilter('c')  ",
        "<09>PrefixFilter('c')<09>",
        "PrefixFilter ('c')",
        "PrefixFilter  (  'c'  )",
        "( PrefixFilter('c') )",
        "((((((((PrefixFilter('c')))))))))",
        "RowFilter(=, 'binary:c')",
        "RowFilter( = , 'binary:c' )",
        "RowFilter(= 'binary:c')",
        "RowFilter(=,,'binary:c',)",
        "PrefixFilter('c')AND(KeyOnlyFilter())",
        "(PrefixFilter('c'))OR(PrefixFilter('b1'))",
        "PrefixFilter('c')   AND   KeyOnlyFilter( )",
        "PrefixFilter('c') AND <09>KeyOnlyFilter(TRUE)",
        "PrefixFilter('c') AND KeyOnlyFilter(fAlSe)",
        "SKIP(FamilyFilter(=,'binary:g'))",
        "(WHILE(PrefixFilter('a1')))",
        "PageFilter(002)",
        "SingleColumnValueFilter ('f', 'age', =, 'binary:45', True, False)",
    )


def case_syntax_errors(h):
    t = load(h, PEOPLE)
    scan(
        h,
        t,
        "",
        " ",
        "()",
        "nonsense",
        "NoSuchFilter()",
        "prefixfilter('a')",
        "FuzzyRowFilter('a')",
        "RandomRowFilter(1)",
        "KeyOnlyFilter",
        "PrefixFilter('a'",
        "PrefixFilter('a)",
        "PrefixFilter('a'))",
        "PrefixFilter('it's')",
        "PrefixFilter(a)",
        'PrefixFilter("a")',
        "PrefixFilter('a');",
        "PrefixFilter('a') PrefixFilter('b')",
        "PrefixFilter('a'), PrefixFilter('b')",
        "PrefixFilter('a') and KeyOnlyFilter()",
        "PrefixFilter('a') && KeyOnlyFilter()",
        "PrefixFilter('a') AND",
        "PrefixFilter('a') AND ",
        "PrefixFilter('a') OR OR KeyOnlyFilter()",
        "AND PrefixFilter('a')",
        "NOT PrefixFilter('a')",
        "SKIP",
        "WHILE ",
        "PrefixFilter('a') AND NoSuchFilter()",
    )
    scan(h, t, "PrefixFilter('c')")
    h.t1.scannerOpenWithScan(t, {"filterString": "NoSuchFilter()"})


def case_argument_errors(h):
    t = load(h, PEOPLE)
    scan(
        h,
        t,
        "KeyOnlyFilter(true,true)",
        "KeyOnlyFilter(1)",
        "KeyOnlyFilter('true')",
        "FirstKeyOnlyFilter(true)",
        "PrefixFilter()",
        "PrefixFilter('a','b')",
        "InclusiveStopFilter()",
        "ColumnPrefixFilter()",
        "MultipleColumnPrefixFilter('a',b)",
        "MultipleColumnPrefixFilter('a','a')",
        *(f"PageFilter({size})" for size in ("", "-1", "'1'", "1.0", "+1", "0x10", "1,2", 2**63)),
        *(f"ColumnPaginationFilter({page})" for page in ("1", "-1,0", "1,-1", "1,'a'", f"{2**31},0")),
        "ColumnCountGetFilter(-1)",
        "ColumnCountGetFilter()",
        "TimestampsFilter(-1)",
        "TimestampsFilter('1')",
        "ColumnRangeFilter('a','b')",
        "ColumnRangeFilter('a',yes,'b',no)",
        *(f"RowFilter({operator},'binary:a')" for operator in ("==", "<>", "=>", "'='", "EQUAL")),
        *(f"RowFilter(=,{operand})" for operand in ("'a'", "''", "'Binary:a'", "'long:1'", "' binary:a'", "binary:a")),
        "RowFilter(=)",
        "RowFilter('binary:a',=)",
        "ValueFilter(=,'binary:a',true)",
        "ValueFilter(<,'substring:a')",
        "QualifierFilter(>=,'regexstring:a')",
        "FamilyFilter(>,'regexstringnocase:a')",
        *value_matches("regexstring", "(", "[a", "*a", "a{2,1}", "\\", "a)"),
        "SingleColumnValueFilter('f','age',=)",
        "SingleColumnValueFilter('f:age',=,'binary:1')",
        "SingleColumnValueFilter('f','age',=,'binary:1',true)",
        "SingleColumnValueFilter('f','age',=,'1')",
        "SingleColumnValueFilter('f','age',>,'substring:1')",
        "SingleColumnValueExcludeFilter('f','age',=,'binary:1',true)",
        "ColumnValueFilter('f','age',=,'binary:1',true,true)",
        "ColumnValueFilter('f','age',<,'regexstring:1')",
        "DependentColumnFilter('f')",
        "DependentColumnFilter('f','age',=,'binary:1')",
    )


def case_substring(h):
    t = load(h, TEXTS)
    operands = ("abc", "ABC", "a.c", ".", "+1", "\\", "<0a>", "o h", "é", "É", "文", "😀", "<00>", "<efbfbd>", "absent")
    scan(h, t, *value_matches("substring", *operands), "ValueFilter(!=,'substring:c')")


def case_regular_expressions(h):
    t = load(h, TEXTS)
    anchors = r"abc ^abc$ .*abc.* ^$ \Aone two\z end$ end\z end\Z ^two (?m)^two (?m)one$ \babc\b \Babc"
    classes = r"a.c a\.c [A-Z] ^[^a-z]+$ \d ^\D+$ ^\w+$ \W \s ^\S+$ \t \n [.+] \\ \$\d \x00 \x41"
    repeats = r"^\d{4}-\d{2}-\d{2}$ ^.{3}$ ^.{5,}$ ^x?abc l{2,3} ^a.*?c ^a.*+c ^[\w.]+@\w+\.(com|org)$"
    groups = r"abc|two ^(?:abc|ABC)$ (\w+)\s\1 (?<w>l)\k<w> a(?=b) a(?!b) (?<=x)a (?<!x)abc ^(?!.*abc) (?>a.)c"
    flags = r"(?i)abc (?i:a)BC one.two (?-s)one.two (?x)a<20>b<20>c \Qa.c\E \Q1+1"
    scan(h, t, *value_matches("regexstring", "", *f"{anchors} {classes} {repeats} {groups} {flags}".split()))
    scan(h, t, *value_matches("regexstringnocase", "^abc$", "ONE.TWO", "^[a-c]+$", "(?-i)abc"))
    scan(h, t, "ValueFilter(!=,'regexstring:[a-z]')", "ValueFilter(!=,'regexstringnocase:[a-z]')")


def case_regular_expressions_and_unicode(h):
    t = load(h, TEXTS)
    patterns = r"é ^caf.$ ^..$ ^.$ 中 [一-龥] ^\p{L}+$ \p{Lu} \P{L} caf\w [^\x00-\x7f] \xe9 \x{1F600} \x{fffd} \xff"
    scan(h, t, *value_matches("regexstring", *patterns.split()))


def case_regular_expressions_in_java_syntax(h):
    t = load(h, TEXTS)
    escapes = r"\u00e9 [\u4e00-\u9fa5] (?iu)café (?U)^\w+$ \p{IsHan}"
    posix = r"^\p{Alpha}+$ \p{Digit} ^\p{Alnum}+$ \p{Upper} ^\p{Lower}+$ \p{Punct} \p{Space} \P{ASCII} ^[\p{XDigit}-]+$"
    sets = r"^[a-c[x]]+$ ^[a-z&&[^x]]+$"
    scan(h, t, *value_matches("regexstring", *f"{escapes} {posix} {sets}".split()))


def case_generated_cell_tests(h):
    scan(h, load(h, MIXED), *Generator(101, MIXED).many(60, "cells"))


def case_generated_row_tests(h):
    scan(h, load(h, MIXED), *Generator(102, MIXED).many(40, "whole_rows"))


def case_generated_counters_and_pages(h):
    scan(h, load(h, MIXED), *Generator(103, MIXED).many(50, "trimmed"))


def case_generated_skip_while_and_dependent(h):
    scan(h, load(h, MIXED), *Generator(104, MIXED).many(40, "wrapped"))


def case_generated_reversed(h):
    expressions = Generator(105, MIXED, reverse=True).many(40, "cells", "whole_rows", "trimmed", "wrapped")
    scan(h, load(h, MIXED), *expressions, reversed=True)
