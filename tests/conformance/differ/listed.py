"""The differences that docs/compatibility.md lists: calls not made, and parts of answers not compared.

The generator also keeps clear of surplus versions; see `Generator.claim`.
"""

from conformance.differ.steps import SPACE, STAMPS, filter_of, queries

PUT, DELETE_VERSION, DELETE_FAMILY_VERSION, DELETE_COLUMN, DELETE_FAMILY = 4, 8, 10, 12, 14
SEEKING = {"ColumnPrefix", "MultipleColumnPrefix", "ColumnRange", "ColumnPagination", "MultiRowRange", "FuzzyRow"}
FINISHING = {"Page", "WHILE", "ColumnCountGet"}
COUNTING = {"ColumnCountGet", "ColumnPagination"}
OF_ROW_KEYS = {"Row", "Prefix", "InclusiveStop", "FuzzyRow", "MultiRowRange"}
WATCHING = {"ColumnCountGet", "DependentColumn"}
BLIND_TO_VERSIONS = {"AND", "KeyOnly", "FirstKeyOnly", "Prefix", "Row", "Family", "Qualifier"}
WHOLE_ROW = {"SingleColumnValue", "SingleColumnValueExclude", "DependentColumn", "Page", "SKIP", "WHILE"}


def names_in(node):
    return {inner.name for inner in node.walk()}


def matches_short_key(node, rows):
    return node.name == "FuzzyRow" and any(
        len(SPACE) < len(row) < len(key) and all(free or a == b for a, b, free in zip(row, key, mask, strict=False))
        for key, mask in node.args
        for row in rows
    )


def has_new_version_behavior(family):
    return "attributes" in family


def is_listed(step, table):
    """Whether the answers to this step may differ."""
    if step.method.startswith("getVer") and keeps_expired_versions(table, step.args["column"]):
        return True
    if any(keeps_expired_versions(table, column) for query in queries(step) for column in query.get("columns", [])):
        return True
    return any(deletes_overlap(delete, table) for delete in deletes_in(step.args)) or any(
        any(filter_differences(query, table).values()) for query in queries(step) if filter_of(query)
    )


def keeps_expired_versions(table, column):
    """Of a column that is named, HBase shows one expired version more than MIN_VERSIONS."""
    family, is_named = (
        (column["family"], "qualifier" in column) if isinstance(column, dict) else column.partition(b":")[:2]
    )
    return is_named and table.families[family].get("minVersions")


def deletes_in(args):
    """For each row of a call, the family of each of its deletes; None stands for the whole row."""

    def families(value):
        if isinstance(value, list):
            return [family for item in value for family in families(item)]
        if not isinstance(value, dict):
            return []
        if "deleteType" in value:
            return [(value["row"], column["family"]) for column in value["columns"]]
        if value.keys() == {"row", "timestamp"}:
            return [(value["row"], None)]
        return families(list(value.values()))

    found = families(list(args.values()))
    return [[family for other, family in found if other == row] for row in {row for row, _ in found}]


def deletes_overlap(families, table):
    """Under NEW_VERSION_BEHAVIOR, HBase loses one of two deletes that share a sequence number."""
    return any(
        has_new_version_behavior(settings) and families.count(name) + families.count(None) > 1
        for name, settings in table.families.items()
    )


def is_test_of_one_family(node):
    return node.name == "ColumnValue" or (node.name.startswith("SingleColumn") and node.args[3])


def filter_differences(query, table):
    nodes = list(filter_of(query).walk())
    names = {node.name for node in nodes}
    is_scan, is_reversed = "row" not in query, "reversed" in query
    named = {c["family"] if isinstance(c, dict) else c.partition(b":")[0] for c in query.get("columns", [])}
    reads_new = any(has_new_version_behavior(table.families[name]) for name in named or table.families)
    tests_one_family = any(map(is_test_of_one_family, nodes))
    has_only_such_tests = all(is_test_of_one_family(node) for node in nodes if not node.members())

    names_column = any("qualifier" in c if isinstance(c, dict) else b":" in c for c in query.get("columns", []))
    starts_between_rows = is_scan and query.get("startRow") not in table.rows

    def under(*wrappers):
        return set().union(*(names_in(node) for node in nodes if node.name in wrappers))

    return {
        "HBase retries for minutes": "batchSize" in query and names & WHOLE_ROW,
        "a filter that finishes may end HBase's whole scan": is_scan and table.splits and names & FINISHING,
        "HBase fails a reversed scan that tests one family": is_reversed and tests_one_family,
        "HBase's reversed seeks lose rows": is_reversed and names & {"OR", "MultiRowRange", "FuzzyRow"},
        "HBase's seeks inside an AND lose cells": under("AND") & SEEKING,
        "HBase's SKIP mishandles filters of row keys": under("SKIP") & {"Prefix", "MultiRowRange"},
        "HBase seeks past a short key": is_scan and any(matches_short_key(node, table.rows) for node in nodes),
        "HBase seeks past the family's markers": b"" in table.qualifiers and names & SEEKING,
        "HBase shows a filter only the newest version": reads_new and names - BLIND_TO_VERSIONS,
        "HBase shows a filter the empty qualifier's old versions": b"" in table.qualifiers and names & WATCHING,
        "HBase tests the empty qualifier's old versions": any(
            node.name.startswith("SingleColumn") and node.args[1] == b"" and not node.args[4] for node in nodes
        ),
        "HBase's WHILE tests the start key": starts_between_rows and names_column and under("WHILE") & OF_ROW_KEYS,
        "HBase counts each family marker as a column": "attributes" in query and names & COUNTING,
        "HBase ends the scan of one family only": is_scan and "ColumnCountGet" in names,
        "HBase gives the second KeyOnly the first one's output": sum(node.name == "KeyOnly" for node in nodes) > 1,
        "HBase lets rows outside the ranges by": "MultiRowRange" in under("OR"),
        "HBase reads the tested family first": any("ColumnValue" in name for name in under("SKIP", "WHILE")),
        "HBase reads the tested families of an OR first": has_only_such_tests and "SingleColumnValue" in under("OR"),
        "HBase skips the test if the column was alone in its family": any(
            node.name == "SingleColumnValueExclude" and node.args[3] for node in nodes
        ),
        "HBase's WHILE does not pass on the direction": is_reversed and under("WHILE") & {"InclusiveStop", "Prefix"},
    }


def counts_partial_rows(query):
    """HBase also sets `partial` if only deleted cells follow, and that counts towards the limit."""
    return "limit" in query and "batchSize" in query


def covers(marker, cell):
    if marker is cell or marker["family"] != cell["family"]:
        return False
    same_column = marker["qualifier"] == cell["qualifier"]
    if marker["type"] == DELETE_FAMILY:
        return cell["type"] != DELETE_FAMILY_VERSION or cell["timestamp"] < marker["timestamp"]
    if marker["type"] == DELETE_COLUMN:
        return same_column and cell["type"] not in (DELETE_FAMILY, DELETE_FAMILY_VERSION)
    return (
        cell["type"] == PUT
        and cell["timestamp"] == marker["timestamp"]
        and (same_column or marker["type"] == DELETE_FAMILY_VERSION)
    )


def without_garbage(rows, families):
    """A raw scan's whole rows, without the cells that either server may already have dropped."""

    def is_newer_put(other, cell):
        column = (other["type"], other["family"], other["qualifier"])
        return column == (PUT, cell["family"], cell["qualifier"]) and other["timestamp"] > cell["timestamp"]

    def is_garbage(cell, cells, markers):
        settings = families[cell["family"]]
        if "timeToLive" in settings and cell["timestamp"] < 10**12:
            return True
        if "keepDeletedCells" in settings:
            is_of_column = cell["type"] in (DELETE_VERSION, DELETE_COLUMN)
            return is_of_column and sum(is_newer_put(other, cell) for other in cells) >= settings["maxVersions"]
        return any(cell["timestamp"] <= marker["timestamp"] and covers(marker, cell) for marker in markers)

    for row in rows:
        cells = row["columnValues"]
        markers = [cell for cell in cells if cell["type"] != PUT]
        if kept := [cell for cell in cells if not is_garbage(cell, cells, markers)]:
            yield row | {"columnValues": kept}


def comparable(answer):
    """Removes `partial` from an answer, and replaces the server's own timestamps."""
    if isinstance(answer, dict):
        answer.pop("partial", None)
        if answer.get("timestamp", 0) > 1.5 * STAMPS[-1]:
            answer["timestamp"] = "now"
    for item in answer.values() if isinstance(answer, dict) else answer if isinstance(answer, list) else ():
        if isinstance(item, dict | list):
            comparable(item)
    return answer
