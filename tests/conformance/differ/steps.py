"""A call as data, and how it is sent. A filter is a tree, which becomes text or protobuf."""

from typing import NamedTuple

from harness.rpc_client import encode

# Every row key starts with SPACE. A trial of the shrinker replaces it, and so gets empty rows without a new table.
SPACE = b"@@@"
TABLE = "<table>"
# TTL_S puts the line of expiry between the stamps of 1970 and those of 2001, until the year 2045.
STAMPS = [*range(1, 13), *range(10**12 + 1, 10**12 + 29)]
TTL_S = 1_400_000_000
FOREVER = 2**63 - 1
MAINTENANCE = 0  # in place of an API: the step is a flush, a split or a major compaction


class Step(NamedTuple):
    api: int
    method: str
    args: dict
    page: int = 0  # unless 0, the call opens a scanner, which is then read in pages of this many rows
    has_garbage: bool = False  # a raw scan that may meet cells which only one server has dropped

    @property
    def is_read(self):
        return self.page > 0 or self.method.startswith(("get", "exists"))


class Filter(NamedTuple):
    name: str
    args: tuple = ()

    def walk(self):
        yield self
        for member in self.members():
            yield from member.walk()

    def members(self):
        return [arg for arg in self.args if isinstance(arg, Filter)]

    def __repr__(self):
        return f"{self.name}({', '.join(map(repr, self.args))})"


OPERATORS = ["<", "<=", "=", "!=", ">=", ">"]


def as_text(node):
    def word(arg):
        match arg:
            case bytes():
                return b"'" + arg.replace(b"'", b"''") + b"'"
            case (operator, kind, operand):
                return operator.encode() + b", " + word(kind.encode() + b":" + operand)
        return str(arg).lower().encode()

    if node.name in ("AND", "OR"):
        return b"(" + f" {node.name} ".encode().join(map(as_text, node.args)) + b")"
    if node.name in ("SKIP", "WHILE"):
        return b"(" + node.name.encode() + b" " + as_text(node.args[0]) + b")"
    return f"{node.name}Filter(".encode() + b", ".join(map(word, node.args)) + b")"


def message(*fields):
    """A protobuf message with these fields, numbered from 1. A list is a repeated field."""

    return encode(dict(enumerate(fields, 1)))


def as_protobuf(node):
    def named(name, *fields):
        return message(f"org.apache.hadoop.hbase.filter.{name}".encode(), message(*fields))

    def test(operator, kind, operand):
        comparators = {
            "binary": named("BinaryComparator", message(operand)),
            "binaryprefix": named("BinaryPrefixComparator", message(operand)),
            "substring": named("SubstringComparator", operand),
            "regexstring": named("RegexStringComparator", operand, 32, b"UTF-8"),
        }
        return OPERATORS.index(operator), comparators[kind]

    match node.name, node.args:
        case "AND" | "OR", members:
            return named("FilterList", 1 if node.name == "AND" else 2, [as_protobuf(member) for member in members])
        case "SKIP" | "WHILE", (member,):
            return named("SkipFilter" if node.name == "SKIP" else "WhileMatchFilter", as_protobuf(member))
        case "Row" | "Family" | "Qualifier" | "Value", (compare,):
            fields = [message(*test(*compare))]
        case "ColumnValue" | "SingleColumnValue", (family, qualifier, compare, *flags):
            fields = [family, qualifier, *test(*compare), *flags]
        case "SingleColumnValueExclude", (family, qualifier, compare, *flags):
            fields = [message(family, qualifier, *test(*compare), *flags)]
        case "DependentColumn", (family, qualifier, drop, compare):
            fields = [message(*test(*compare)), family, qualifier, drop]
        case "MultipleColumnPrefix" | "Timestamps", items:
            fields = [list(items)]
        case "MultiRowRange" | "FuzzyRow", items:
            fields = [[message(*item) for item in items]]
        case _, fields:
            pass
    return named(f"{node.name}Filter", *fields)


def queries(step):
    """The structs of a step that can have a filter."""
    return step.args.get("tgets") or [step.args[name] for name in ("tget", "tscan", "scan") if name in step.args]


def filter_of(query):
    return query.get("filterString") or query.get("filterBytes")


def rendered(value, table, space, name=None):
    """The arguments as they are sent."""
    match value:
        case Filter():
            return (as_text if name == "filterString" else as_protobuf)(value).replace(SPACE, space)
        case dict():
            fields = {key: rendered(item, table, space, key) for key, item in value.items()}
            if name in ("scan", "tscan") and space != SPACE:  # keep out of the other trials' rows
                below = space[:-1] + bytes([space[-1] - 1])
                ends = [below + b"\xff" * 9, space + b"\xff" * 9][:: -1 if value.get("reversed") else 1]
                return {"startRow": ends[0], "stopRow": ends[1]} | fields
            return fields
        case list():
            return [rendered(item, table, space) for item in value]
        case bytes():
            return value.replace(SPACE, space)
    return table if value == TABLE else value
