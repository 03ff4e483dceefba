"""The differences that docs/compatibility.md lists: calls that are not made, and answers that may differ.

The generator also keeps clear of surplus versions; see `Generator.claim`.
"""

import itertools

from conformance.differ.answers import cells_in
from conformance.differ.steps import SPACE, filter_of, queries

SEEKING_COLUMNS = {"ColumnPrefix", "MultipleColumnPrefix", "ColumnRange"}
SEEKING_ROWS = {"MultiRowRange", "FuzzyRow"}
SEEKING = SEEKING_COLUMNS | SEEKING_ROWS
FINISHING = {"Page", "WHILE", "ColumnCountGet"}
COUNTING = {"ColumnCountGet", "ColumnPagination"}
OF_ROW_KEYS = {"Row", "Prefix", "InclusiveStop"} | SEEKING_ROWS
OF_ONE_COLUMN = {"SingleColumnValue", "SingleColumnValueExclude", "DependentColumn"}
OF_VERSIONS = {"Value", "ColumnValue", "Timestamps", "FirstKeyOnly"} | OF_ONE_COLUMN | COUNTING
WHOLE_ROW = {"Page", "SKIP", "WHILE"} | OF_ONE_COLUMN
STATEFUL = {"FirstKeyOnly", "ColumnValue"} | COUNTING | WHOLE_ROW


def has_new_version_behavior(family):
    return "attributes" in family


def names_in(root):
    return {node.name for node in root.walk()}


def names_under(root, wrapper):
    return {name for node in root.walk() if node.name == wrapper for name in names_in(node)}


def pairs_in_and(node):
    """The names in each two members of an AND, in their order."""
    return itertools.combinations(map(names_in, node.members()) if node.name == "AND" else [], 2)


# Calls that are not made


def is_avoided(step, table):
    """Whether HBase would take minutes to answer, or the tables would differ afterwards."""
    return loses_a_delete(step, table) or any(stalls(query) for query in queries(step) if filter_of(query))


def stalls(query):
    root = filter_of(query)
    return (
        ("batchSize" in query and names_in(root) & WHOLE_ROW)
        or "MultiRowRange" in names_under(root, "SKIP")
        or any(first & SEEKING and "FuzzyRow" in second for node in root.walk() for first, second in pairs_in_and(node))
    )


def deletes_in(value):
    """Each TDelete of a call."""
    if isinstance(value, dict) and ("deleteType" in value or value.keys() == {"row", "timestamp"}):
        return [value]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [delete for item in items for delete in deletes_in(item)]


def loses_a_delete(step, table):
    """HBase may lose one of two deletes in a call, if they share a sequence number or look for the newest version."""
    markers = [
        (delete, column)
        for delete in deletes_in(step.args if step.api == 2 and not step.is_read else [])
        for column in delete.get("columns") or [{"family": family} for family in table.families]
    ]

    def collide(first, its_column, second, column):
        if (first["row"], its_column["family"]) != (second["row"], column["family"]):
            return False
        is_of_newest = second.get("deleteType") == "DELETE_COLUMN" and "timestamp" not in column
        follows = first is not second and its_column.get("qualifier") in (None, column.get("qualifier"))
        return (is_of_newest and follows) or has_new_version_behavior(table.families[column["family"]])

    return any(collide(*first, *second) for first, second in itertools.combinations(markers, 2))


# Answers that may differ


class Difference:
    """How HBase's answer differs from rowgate's."""

    def __init__(self, answers):
        ours, theirs = map(cells_in, answers)
        has_error = any(isinstance(answer, tuple) for answer in answers)
        self.fails = isinstance(answers[1], tuple) and not isinstance(answers[0], tuple)
        self.in_cells = not has_error
        self.gains = not has_error and not set(theirs) <= set(ours)
        self.loses = not has_error and not set(ours) <= set(theirs)
        self.ends_early = not has_error and theirs == ours[: len(theirs)]
        self.ends_late = not has_error and ours == theirs[: len(ours)]
        self.in_values = not has_error and [cell[:-1] for cell in ours] == [cell[:-1] for cell in theirs]


def columns_of(query):
    """Each as its family, and whether it names a qualifier."""
    columns = query.get("columns", [query["column"]] if "column" in query else [])
    return [(c["family"], "qualifier" in c) if isinstance(c, dict) else c.partition(b":")[:2] for c in columns]


def listed_reason(step, table, answers):
    """A listed difference that explains these answers to a read, or None."""
    difference = Difference(answers)
    for query in (queries(step) or [step.args]) if step.is_read else []:
        for reason, applies in reasons(query, table, difference).items():
            if applies:
                return reason
    return None


def reasons(query, table, difference):
    names_minimum = any(is_named and table.families[name].get("minVersions") for name, is_named in columns_of(query))
    counts_pieces = "limit" in query and "batchSize" in query
    return {
        "HBase shows one expired version too many": names_minimum and (difference.gains or filter_of(query)),
        "HBase's `partial` changes what `limit` counts": counts_pieces
        and (difference.ends_early or difference.ends_late),
    } | (filter_reasons(query, table, difference) if filter_of(query) else {})


def is_essential(node, family):
    """HBase reads the other families only for the rows that pass the filter."""
    if node.members():
        return any(is_essential(member, family) for member in node.members())
    tests_one_family = node.name == "ColumnValue" or (node.name.startswith("SingleColumn") and node.args[3])
    return not tests_one_family or node.args[0] == family


def matches_short_key(node, rows):
    return node.name == "FuzzyRow" and any(
        len(SPACE) < len(row) < len(key) and all(free or a == b for a, b, free in zip(row, key, mask, strict=False))
        for key, mask in node.args
        for row in rows
    )


def asks_out_of_turn(node):
    """After a member has dropped a cell, HBase's AND still asks those that can seek, and obeys them."""
    return any(
        "ColumnPagination" in second or (first & STATEFUL and second & SEEKING) for first, second in pairs_in_and(node)
    )


def watches_rejected_rows(node):
    """HBase shows a filter the cells of a row even after it has rejected the row's key."""
    return any(first & {"WHILE", "ColumnCountGet"} and second & OF_ROW_KEYS for first, second in pairs_in_and(node))


def filter_reasons(query, table, difference):
    root = filter_of(query)
    nodes, names = list(root.walk()), names_in(root)
    under_or, under_while = names_under(root, "OR"), names_under(root, "WHILE")
    is_scan, is_reversed = "row" not in query, "reversed" in query
    families = [table.families[name] for name in {name for name, _ in columns_of(query)} or table.families]
    defers_families = not all(is_essential(root, family["name"]) for family in families)
    has_empty_qualifier = b"" in table.qualifiers
    new_families = list(filter(has_new_version_behavior, families))
    hides_versions = any(query.get("maxVersions", 1) < family["maxVersions"] for family in new_families)
    starts_between_rows = is_scan and query.get("startRow") not in table.rows
    names_column = any(is_named for _, is_named in columns_of(query))
    differs = difference.in_cells
    # A cell more or less may change the rest of the answer in any way, if something counts or watches cells.
    may_cascade = differs and (names & STATEFUL or query.keys() & {"storeLimit", "storeOffset"})
    gains, loses = difference.gains or may_cascade, difference.loses or may_cascade

    return {
        "a filter that finishes ends HBase's whole scan": difference.ends_early
        and (is_scan and table.splits and names & FINISHING),
        "HBase fails a reversed scan that tests some families": difference.fails and is_reversed and defers_families,
        "HBase reads the tested family first": differs and defers_families and (names & {"SKIP", "WHILE", "OR"}),
        "HBase skips the test of an excluded column": gains and defers_families and "SingleColumnValueExclude" in names,
        "HBase's reversed OR loses cells after a seek": loses and is_reversed and under_or & SEEKING,
        "HBase's reversed seeks lose rows": loses and is_reversed and names & SEEKING_ROWS,
        "HBase's AND offers cells out of turn": differs and any(map(asks_out_of_turn, nodes)),
        "HBase's filter ends in a row that it has rejected": differs and any(map(watches_rejected_rows, nodes)),
        "HBase's WHILE tests only rows with cells": difference.gains and under_while & SEEKING_ROWS,
        "HBase's OR lets rows outside the ranges by": gains and "MultiRowRange" in under_or,
        "HBase seeks past a short key": loses and is_scan and any(matches_short_key(n, table.rows) for n in nodes),
        "HBase seeks past the family's markers": gains and has_empty_qualifier and names & SEEKING_COLUMNS,
        "HBase counts the empty qualifier's old versions": differs and has_empty_qualifier and names & COUNTING,
        "HBase tests the empty qualifier's old versions": differs
        and any(node.name in OF_ONE_COLUMN and node.args[1] == b"" for node in nodes),
        "HBase's SKIP and WHILE see the empty qualifier's old versions": difference.loses
        and (has_empty_qualifier and (under_while | names_under(root, "SKIP")) & OF_VERSIONS),
        "HBase shows a filter only the versions asked for": loses and hides_versions and names & OF_VERSIONS,
        "HBase counts versions as columns": differs and new_families and names_column and names & COUNTING,
        "HBase's WHILE tests the start key": difference.loses
        and (starts_between_rows and names_column and under_while & OF_ROW_KEYS),
        "HBase's WHILE ignores the direction": differs and is_reversed and under_while & {"InclusiveStop", "Prefix"},
        "HBase counts each family marker as a column": differs and "attributes" in query and names & COUNTING,
        "HBase ends the scan of one family only": differs
        and is_scan
        and len(families) > 1
        and "ColumnCountGet" in names,
        "HBase gives the second KeyOnly the first one's output": difference.in_values
        and any([node.args[0] for node in nodes if node.name == "KeyOnly"][1:]),
    }
