"""A random table, and random calls to it. The same seed gives the same calls."""

import itertools
import random
from collections import defaultdict

from conformance.differ.listed import has_new_version_behavior, is_avoided
from conformance.differ.steps import FOREVER, MAINTENANCE, OPERATORS, SPACE, STAMPS, TABLE, TTL_S, Filter, Step

ALPHABET = b"\x00\x01ab\x7f\x80\xff"
COMPARE_OPS = ["LESS", "LESS_OR_EQUAL", "EQUAL", "NOT_EQUAL", "GREATER_OR_EQUAL", "GREATER"]


class Generator:
    def __init__(self, seed):
        self.random = r = random.Random(seed)
        # HBase shows surplus versions to time ranges, and after a version's delete. A round has one or the other.
        self.has_surplus = r.random() < 0.35
        self.rows = sorted({SPACE + self.word(0, 3) for _ in range(14)})
        self.wide_rows = r.sample(self.rows, 2)
        self.qualifiers = sorted({b"a", b"ab", r.choice([b"", b"b"]), *(self.word(1, 2) for _ in range(4))})
        self.wide_qualifiers = [b"w%03d" % n for n in range(120)]
        self.families = {name: self.family_settings(name) for name in r.sample([b"f", b"ff", b"g", b"h"], 3)}
        self.splits = sorted({self.key() for _ in range(r.choice([0, 0, 1, 3]))})
        self.versions = defaultdict(list)
        self.progress = 0.0
        self.has_compacted = False

    def chance(self, probability):
        return self.random.random() < probability

    def some(self, make, least, most):
        return [make() for _ in range(self.random.randint(least, most))]

    def options(self, **makers):
        """Each maker is (probability, function)."""
        return {name: make() for name, (probability, make) in makers.items() if self.chance(probability)}

    def number(self, *choices):
        return lambda: self.random.choice(choices)

    def word(self, least, most):
        return bytes(self.some(lambda: self.random.choice(ALPHABET), least, most))

    def family_settings(self, name):
        versions = self.random.choice([1, 2, 3, 5, 100])
        settings = {"name": name, "maxVersions": versions} | self.options(
            timeToLive=(0.3, lambda: TTL_S), keepDeletedCells=(0.3, self.number("TRUE", "TRUE", "TTL"))
        )
        if "timeToLive" in settings and self.has_surplus:  # expired versions beyond the minimum are surplus too
            settings["minVersions"] = min(self.random.randint(0, 2), versions - 1)
        # Listed differences: HBase then shows deleted cells, or keeps expired markers.
        if b"" in self.qualifiers or (settings.get("minVersions") and settings.get("keepDeletedCells") == "TRUE"):
            settings.pop("keepDeletedCells", None)
        # With TTL or KEEP_DELETED_CELLS this is a listed difference, and with an empty qualifier HBase never answers.
        if self.chance(0.15) and len(settings) == 2 and b"" not in self.qualifiers:
            settings["attributes"] = {"NEW_VERSION_BEHAVIOR": "true"}
        if b"" in self.qualifiers:  # within a file of several blocks, HBase may skip the family's markers in any read
            settings["blockSize"] = 2**24
        return settings | {"configuration": {"hbase.hstore.compaction.min": "100"}}  # no compaction but those asked for

    def row(self):
        return self.random.choice(self.wide_rows if self.chance(0.25) else self.rows)

    def key(self):
        return self.row() if self.chance(0.6) else SPACE + self.word(0, 3)

    def family(self):
        return self.random.choice(list(self.families))

    def qualifier(self):
        return self.random.choice(self.wide_qualifiers if self.chance(0.15) else self.qualifiers)

    def value(self):
        if self.chance(0.03):
            return b"L" * self.random.choice([500, 2100, 5000])
        return self.random.choice([b"", b"1", b"2", b"ab", b"Ab", b"b", b"\xff", (7).to_bytes(8, "big")])

    def stamp(self, lag=0):
        """Stamps rise through the round, or the markers would soon hide everything."""
        index = round(self.progress * len(STAMPS) + self.random.gauss(-lag, 4))
        return STAMPS[max(0, min(index, len(STAMPS) - 1))]

    def past(self):
        return self.stamp(self.random.choice([0, 3, 10]))

    def claim(self, row, family, qualifier, stamp=None):
        """Whether a column has room for a version with this stamp (None: the server's), and if so takes it."""
        settings, taken = self.families[family], self.versions[row, family, qualifier]
        if stamp is not None and stamp in taken:
            return True
        if len(taken) >= settings["maxVersions"] and not self.has_surplus:
            return False
        taken.append(stamp)
        return True

    def columns(self, row, stamp, most=3):
        """Some columns that have room, each once."""
        wanted = dict.fromkeys(self.some(lambda: (self.family(), self.qualifier()), 1, most))
        return [column for column in wanted if self.claim(row, *column, stamp)]

    # Writes. One that finds no room for its cells has an empty list in it, and is dropped.

    def put(self, row):
        if row in self.wide_rows and self.chance(0.3):
            family, stamp, size = self.family(), self.stamp(), self.random.choice([20, 90, 250])
            wanted = [(family, q, stamp, b"v" * size) for q in self.random.sample(self.wide_qualifiers, 50)]
        else:
            wanted = self.some(lambda: (self.family(), self.qualifier(), self.stamp(), self.value()), 1, 6)
        # Where an expired cell has overwritten another, HBase shows that one again, like a surplus version.
        is_new = all(stamp not in self.versions[row, family, qualifier] for family, qualifier, stamp, _ in wanted)
        own_ttl = (0.08 if is_new and not self.has_surplus else 0, lambda: {"_ttl": (TTL_S * 1000).to_bytes(8, "big")})
        cells = [
            {"family": family, "qualifier": qualifier, "value": value, "timestamp": stamp}
            for family, qualifier, stamp, value in wanted
            if self.claim(row, family, qualifier, stamp)
        ]
        return {"row": row, "columnValues": cells} | self.options(attributes=own_ttl)

    def delete(self, row):
        def column():
            family, qualifier = self.family(), self.qualifier()
            stamp = self.random.choice([*filter(None, self.versions[row, family, qualifier]), self.stamp(4)])
            named = {"qualifier": qualifier} if "COLUMN" in kind else {}
            is_latest = self.chance(0.4 if kind == "DELETE_COLUMN" else 0.03) and kind != "DELETE_FAMILY_VERSION"
            return {"family": family, **named} | ({} if is_latest else {"timestamp": stamp})

        kinds = ["DELETE_COLUMNS", "DELETE_COLUMNS", "DELETE_FAMILY", "row"]
        kind = self.random.choice(
            kinds + ([] if self.has_surplus else ["DELETE_COLUMN"] * 3 + ["DELETE_FAMILY_VERSION"])
        )
        if kind == "row":
            return {"row": row, "timestamp": self.stamp(8)}
        return {"row": row, "columns": self.some(column, 1, 3), "deleteType": kind}

    def row_mutations(self, row):
        def one():
            return {"put": self.put(row)} if self.chance(0.6) else {"deleteSingle": self.delete(row)}

        return {"row": row, "mutations": self.some(one, 1, 3)}

    def write2(self):
        row = self.row()
        check = {"row": row, "family": self.family(), "qualifier": self.qualifier(), "value": self.value()}
        maybe_absent = check | ({"value": None} if self.chance(0.4) else {})
        match self.random.choices(range(10), [8, 3, 4, 1, 2, 1, 1, 2, 1, 1])[0]:
            case 0:
                return "put", {"tput": self.put(row)}
            case 1:
                return "putMultiple", {"tputs": self.some(lambda: self.put(self.row()), 1, 4)}
            case 2:
                return "deleteSingle", {"tdelete": self.delete(row)}
            case 3:
                return "deleteMultiple", {"tdeletes": self.some(lambda: self.delete(self.row()), 1, 3)}
            case 4:
                return "mutateRow", {"trowMutations": self.row_mutations(row)}
            case 5:
                return "checkAndPut", maybe_absent | {"tput": self.put(row)}
            case 6:
                return "checkAndDelete", maybe_absent | {"tdelete": self.delete(row)}
            case 7:
                operator = self.random.choice(COMPARE_OPS)
                return "checkAndMutate", check | {"compareOp": operator, "rowMutations": self.row_mutations(row)}
            case 8:
                amount = self.number(1, 0, -5, 2**63 - 1)
                columns = [{"family": f, "qualifier": q, "amount": amount()} for f, q in self.columns(row, None)]
                return "increment", {"tincrement": {"row": row, "columns": columns}}
        columns = [{"family": f, "qualifier": q, "value": self.value()} for f, q in self.columns(row, None)]
        return "append", {"tappend": {"row": row, "columns": columns}}

    def write1(self):
        def mutations(row):
            puts = [{"column": b":".join(column), "value": self.value()} for column in self.columns(row, stamp, 5)]
            return puts + ([{"column": self.column1(), "isDelete": True}] if self.chance(0.15) else [])

        row, stamp = self.row(), self.stamp()
        match self.random.choices(range(5), [4, 2, 1, 0.3, 2])[0]:
            case 0:
                return "mutateRowTs", {"row": row, "mutations": mutations(row), "timestamp": stamp}
            case 1:
                batches = [{"row": row, "mutations": mutations(row)} for row in self.some(self.row, 1, 3)]
                return "mutateRowsTs", {"rowBatches": batches, "timestamp": stamp}
            case 2:
                return "deleteAllTs", {"row": row, "column": self.column1(), "timestamp": self.stamp(4)}
            case 3:
                return "deleteAllRowTs", {"row": row, "timestamp": self.stamp(8)}
        columns = [b":".join(column) for column in self.columns(row, None, 1)]
        if not columns or self.chance(0.3):
            values = [self.value() for _ in columns]
            return "append", {"append": {"table": TABLE, "row": row, "columns": columns, "values": values}}
        if self.chance(0.5):
            return "atomicIncrement", {"row": row, "column": columns[0], "value": self.random.randint(-2, 9)}
        put = {"column": columns[0], "value": self.value()}
        return "checkAndPut", {"row": row, "column": self.column1(False), "value": self.value(), "mput": put}

    # Reads

    def test(self, operand):
        if self.chance(0.2):
            kind, pattern = self.random.choice([("substring", b"A"), ("regexstring", b"^a"), ("regexstring", b"[b1]$")])
            return self.random.choice(["=", "!="]), kind, pattern
        return self.random.choice(OPERATORS), self.random.choice(["binary", "binary", "binaryprefix"]), operand[:9]

    def filter(self, is_text, depth=2):
        r = self.random
        if depth > 0 and self.chance(0.45):
            name = r.choice(["AND", "AND", "AND", "OR", "OR", "OR", "SKIP", "WHILE"])
            count = r.choice([2, 2, 3]) if name in ("AND", "OR") else 1
            return Filter(name, tuple(self.filter(is_text, depth - 1) for _ in range(count)))

        def ranges():
            ends = sorted({self.key() for _ in range(6)})
            return [(low, flag(), high, flag()) for low, high in zip(ends[::2], ends[1::2], strict=False)]

        def pattern():
            key = self.key()
            return key, bytes(len(SPACE)) + bytes(r.randint(0, 1) for _ in key[len(SPACE) :])

        flag, column = self.number(True, False), (self.family(), self.qualifier())
        low, high = sorted([self.qualifier(), self.qualifier()])
        makers = {
            "Prefix": lambda: [self.key()[: len(SPACE) + r.randint(1, 2)]],
            "Row": lambda: [self.test(self.key())],
            "InclusiveStop": lambda: [self.key()],
            "Page": lambda: [r.randint(0, 5)],
            "Family": lambda: [self.test(self.family())],
            "Qualifier": lambda: [self.test(self.qualifier())],
            "Value": lambda: [self.test(self.value())],
            "ColumnValue": lambda: [*column, self.test(self.value())],
            "ColumnPrefix": lambda: [self.qualifier()[: r.randint(1, 3)]],
            "MultipleColumnPrefix": lambda: sorted(r.sample([b"\x00", b"a", b"b", b"w01", b"w1", b"\xff"], 2)),
            "ColumnRange": lambda: [low or b"\x00", flag(), high or b"z", flag()],
            "Timestamps": lambda: sorted(set(self.some(self.past, 1, 5))),
            "ColumnPagination": lambda: [r.choice([0, 1, 2, 30]), r.choice([0, 1, 3, 40])],
            "ColumnCountGet": lambda: [r.choice([0, 1, 3, 40])],
            "FirstKeyOnly": list,
            "KeyOnly": lambda: [flag()],
            "SingleColumnValue": lambda: [*column, self.test(self.value()), flag(), flag()],
            "SingleColumnValueExclude": lambda: [*column, self.test(self.value()), flag(), flag()],
            "DependentColumn": lambda: [*column, flag(), self.test(self.value())],
        }
        if not is_text:
            makers |= {"MultiRowRange": ranges, "FuzzyRow": lambda: [pattern()]}
        name = r.choice(list(makers))
        return Filter(name, tuple(makers[name]()))

    def column1(self, may_be_family=True):
        return self.family() if may_be_family and self.chance(0.3) else self.family() + b":" + self.qualifier()

    def time_range(self):
        low, high = sorted([self.past(), self.past()])
        return {"minStamp": self.random.choice([0, low]), "maxStamp": self.random.choice([high, high + 1, FOREVER])}

    def query2(self):
        def column():
            return {"family": self.family()} | self.options(qualifier=(0.6, self.qualifier))

        form = self.random.choice(["filterString", "filterBytes"])
        return self.options(
            columns=(0.35, lambda: self.some(column, 1, 4)),
            maxVersions=(0.6, self.number(1, 2, 3, 100, 100)),
            timeRange=(0 if self.has_surplus else 0.3, self.time_range),
            **{form: (0.55, lambda: self.filter(form == "filterString"))},
        )

    def get2(self):
        return {"row": self.row(), **self.query2()} | self.options(
            timestamp=(0 if self.has_surplus else 0.05, self.past),
            storeLimit=(0.15, self.number(1, 2, 5, 40)),
            storeOffset=(0.15, self.number(1, 2, 5, 40)),
        )

    def scan(self):
        """What TScan has in both APIs."""
        scan = self.options(
            reversed=(0.3, lambda: True),
            caching=(0.4, self.number(1, 2, 7, 100)),
            batchSize=(0.2, self.number(2, 7, 50)),
        )
        start, stop = sorted([self.key(), self.key()], reverse="reversed" in scan)
        return scan | self.options(startRow=(0.5, lambda: start), stopRow=(0.5, lambda: stop))

    def read2(self):
        if self.chance(0.3):
            return self.random.choice(["get", "get", "get", "exists"]), {"tget": self.get2()}
        if self.chance(0.15):
            return self.random.choice(["getMultiple", "existsAll"]), {"tgets": self.some(self.get2, 1, 3)}
        scan = (self.scan() | self.query2()) | self.options(
            limit=(0.2, self.number(1, 2, 5)),
            readType=(0.2, self.number("STREAM", "PREAD")),
            colFamTimeRangeMap=(0 if self.has_surplus else 0.1, lambda: {self.family(): self.time_range()}),
        )
        if self.chance(0.8):
            return "getScannerResults", {"tscan": scan, "numRows": self.random.choice([3, 1000, 1000])}
        return "openScanner", {"tscan": scan}, self.random.choice([5, 50])

    def read1(self):
        columns, page = self.some(self.column1, 1, 3), self.random.choice([5, 50])
        suffix, stamp = ("Ts", {"timestamp": self.past()}) if not self.has_surplus and self.chance(0.4) else ("", {})
        start, stop = sorted([self.key(), self.key()])
        match self.random.choices(range(7), [2, 1, 1, 1, 1, 1, 5])[0]:
            case 0:
                return f"getVer{suffix}", {"row": self.row(), "column": columns[0], "numVersions": 3, **stamp}
            case 1:
                return f"getRow{suffix}", {"row": self.row(), **stamp}
            case 2:
                return f"getRowWithColumns{suffix}", {"row": self.row(), "columns": columns, **stamp}
            case 3:
                return f"getRowsWithColumns{suffix}", {"rows": self.some(self.key, 1, 4), "columns": columns, **stamp}
            case 4:
                return (
                    f"scannerOpenWithStop{suffix}",
                    {"startRow": start, "stopRow": stop, "columns": columns, **stamp},
                    page,
                )
            case 5:
                return "scannerOpenWithPrefix", {"startAndPrefix": start[: len(SPACE) + 1], "columns": columns}, page
        scan = (self.scan() | stamp) | self.options(
            columns=(0.35, lambda: columns),
            filterString=(0.6, lambda: self.filter(True)),
            sortColumns=(0.3, lambda: True),
        )
        return "scannerOpenWithScan", {"scan": scan}, page

    def raw_scan(self, is_compacted):
        """Where the servers may hold different garbage, rows are read whole, so that it can be recognised."""
        if is_compacted:
            names = [name for name, settings in self.families.items() if "keepDeletedCells" not in settings]
            scan = self.scan() | self.query2()
        else:
            names = [name for name, settings in self.families.items() if not has_new_version_behavior(settings)]
            scan = {key: value for key, value in self.scan().items() if key != "batchSize"} | {"maxVersions": 2**31 - 1}
        scan["columns"] = [{"family": name} for name in names if self.chance(0.7)]
        scan["attributes"] = {"_raw_": b"\xff"}
        return Step(2, "getScannerResults", {"tscan": scan, "numRows": 1000}, has_garbage=not is_compacted)

    def maintenance(self):
        """A split comes before any compaction: HBase's may bring back compacted files, and the markers in them."""
        key = self.key()
        if not self.has_compacted and key not in self.splits and self.chance(0.4):
            self.splits = sorted([*self.splits, key])
            yield Step(MAINTENANCE, "split", {"key": key})
        elif self.chance(0.6):
            yield Step(MAINTENANCE, "flush", {})
            return
        else:
            yield Step(MAINTENANCE, "compact", {})
        self.has_compacted = True
        yield from (self.raw_scan(True) for _ in range(15))

    def oldest_puts(self):
        """Under KEEP_DELETED_CELLS, a major compaction on either server keeps a marker over an older put."""
        cells = [
            {"family": name, "qualifier": b"oldest%d" % stamp, "value": b"", "timestamp": stamp}
            for name, settings in self.families.items()
            if "keepDeletedCells" in settings
            for stamp in (0, 10**12)
        ]
        return Step(2, "putMultiple", {"tputs": [{"row": row, "columnValues": cells} for row in self.rows]})

    def candidates(self):
        yield self.oldest_puts()
        while True:
            api = 1 if self.chance(0.3) else 2
            if self.progress < 0.02 or self.chance(0.35):
                yield Step(api, *(self.write1() if api == 1 else self.write2()))
            elif self.chance(0.005):
                yield from self.maintenance()
            elif self.chance(0.02) and not self.has_surplus:
                yield self.raw_scan(False)
            else:
                yield Step(api, *(self.read1() if api == 1 else self.read2()))

    def is_usable(self, step):
        return not (has_empty_list(step.args) or is_avoided(step, self))

    def steps(self, count):
        for made, step in enumerate(itertools.islice(filter(self.is_usable, self.candidates()), count)):
            self.progress = made / count
            yield step


def has_empty_list(value):
    if isinstance(value, dict):
        return any(map(has_empty_list, value.values()))
    return isinstance(value, list) and (not value or any(map(has_empty_list, value)))
