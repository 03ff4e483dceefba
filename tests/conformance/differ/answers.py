"""The parts of answers that can be compared."""

from conformance.differ.steps import STAMPS

PUT, DELETE_VERSION, DELETE_FAMILY_VERSION, DELETE_COLUMN, DELETE_FAMILY = 4, 8, 10, 12, 14


def cells_in(answer, place=0):
    """Every cell of an answer, as (row, family, the rest). A row that exists counts as one, by its place."""
    if answer is True:
        return [(b"", b"", b"", place, b"")]
    if isinstance(answer, list):
        return [cell for index, item in enumerate(answer) for cell in cells_in(item, index)]
    if not isinstance(answer, dict):
        return []
    if "value" in answer:
        return [(b"", b"", b"", answer["timestamp"], answer["value"])]
    row = answer.get("row")
    found = [(row, c["family"], c["qualifier"], c["timestamp"], c["value"]) for c in answer.get("columnValues", [])]
    named = answer.get("columns") or {
        column["columnName"]: column["cell"] for column in answer.get("sortedColumns", [])
    }
    return found + [(row, *name.split(b":", 1), c["timestamp"], c["value"]) for name, c in named.items()]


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
