"""What a client that repeats every call marked canRetry ends up with."""

import pytest

from harness.thrift_client import RemoteError

DELETE_VERSION, DELETE_COLUMN = 0, 1


def attempts(call):
    """Repeats the failing call while the server says that it may, at most three times."""
    for count in range(1, 4):
        with pytest.raises(RemoteError) as caught:
            call()
        if not caught.value.fields.get("canRetry"):
            return count
    return 3


@pytest.mark.parametrize(("kind", "n_attempts", "left"), [(DELETE_VERSION, 1, [2, 1]), (DELETE_COLUMN, 3, [])])
def test_a_partly_applied_batch_is_repeated_only_if_idempotent(thrift2, table_name, kind, n_attempts, left):
    thrift2.createTable({"tableName": {"qualifier": table_name}, "columns": [{"name": "f", "maxVersions": 3}]}, [])
    column = {"family": "f", "qualifier": "q"}
    cells = [column | {"value": "v", "timestamp": timestamp} for timestamp in (1, 2, 3)]
    thrift2.put(table_name, {"row": "r", "columnValues": cells})
    deletes = [
        {"row": "r", "columns": [column], "deleteType": kind},
        {"row": "s", "columns": [column | {"family": "unknown"}]},
    ]
    assert attempts(lambda: thrift2.deleteMultiple(table_name, deletes)) == n_attempts
    found = thrift2.get(table_name, {"row": "r", "maxVersions": 3})["columnValues"]
    assert [cell["timestamp"] for cell in found] == left


@pytest.mark.parametrize(("field", "n_cells"), [(None, 0), (True, 1)])
def test_an_attribute_declines_the_result_unless_the_field_asks_for_it(thrift2, table, field, n_cells):
    increment = {"row": "r", "columns": [{"family": "f", "qualifier": "n"}], "attributes": {"_rr_": b"\0"}}
    assert len(thrift2.increment(table, increment | {"returnResults": field})["columnValues"]) == n_cells
