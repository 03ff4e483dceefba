"""What the recordings do not hold: our deliberate differences, the words of errors, and the rarer calls."""

import struct

import pytest

from harness.thrift_client import RemoteError

HBASE = "org.apache.hadoop.hbase."


def put(column, value="v"):
    return {"column": column, "value": value}


def tput(row, family="f"):
    return {"row": row, "columnValues": [{"family": family, "qualifier": "q", "value": "v"}]}


def error_of(call, *args):
    with pytest.raises(RemoteError) as caught:
        call(*args)
    return caught.value


def message_of(call, *args):
    return error_of(call, *args).fields["message"]


@pytest.mark.parametrize("service", ["Hbase", "THBaseService", "Admin"])
def test_every_method_of_the_idl_is_served_even_with_no_arguments(start_server, service):
    client, unknown = start_server().client(service), []
    for method in client.wire["methods"]:
        try:
            client.call(method)
        except RemoteError as error:
            unknown += [method] if error.fields.get("type") == 1 else []
    assert unknown == []


def test_create_table_brings_its_namespace_only_if_it_succeeds(thrift1, thrift2, table_name):
    error_of(thrift1.createTable, f"{table_name}:t", [])
    assert table_name not in thrift2.listNamespaces()
    thrift1.createTable(f"{table_name}:t", [{"name": "f"}])
    assert thrift2.getTableNamesByNamespace(table_name) == [{"ns": table_name.encode(), "qualifier": b"t"}]


def test_get_row_or_before(server, table):
    thrift1 = server.client("Hbase")  # from our IDL: HBase has dropped this call
    for row, column in [("b", "f:q"), ("d", "f:q"), ("e", "g:q")]:
        thrift1.mutateRow(table, row, [put(column, row)])
    found = {row: [cell["value"] for cell in thrift1.getRowOrBefore(table, row, "f")] for row in "abcez"}
    assert found == {"a": [], "b": [b"b"], "c": [b"b"], "e": [b"d"], "z": [b"d"]}
    assert "Row length is 0" in message_of(thrift1.getRowOrBefore, table, "", "f")


def test_mutate_row_is_one_change(thrift1, table):
    thrift1.mutateRow(table, "r", [put("f:a"), put("f:b")])
    error_of(thrift1.mutateRow, table, "r", [{"column": "f", "isDelete": True}, put("x:q")])
    assert list(thrift1.getRow(table, "r")[0]["columns"]) == [b"f:a", b"f:b"]
    thrift1.mutateRow(table, "r", [put("f:b"), {"column": "f", "isDelete": True}])
    assert list(thrift1.getRow(table, "r")[0]["columns"]) == [b"f:b"]


def test_thrift1_reads_the_attributes_ttl_and_raw(thrift1, table):
    thrift1.mutateRowsTs(table, [{"row": "old", "mutations": [put("f:q")]}], 10, {"_ttl": struct.pack(">q", 5)})
    assert thrift1.getRow(table, "old") == []
    assert "8 big-endian bytes" in message_of(thrift1.mutateRow, table, "r", [put("f:q")], {"_ttl": "5"})

    thrift1.mutateRowTs(table, "r", [put("f:q"), put("g:q")], 10)
    thrift1.deleteAllTs(table, "r", "f:q", 15)
    thrift1.deleteAllTs(table, "r", "g", 15)
    [raw] = thrift1.getRow(table, "r", {"_raw_": b"\1"})
    assert {name: cell["timestamp"] for name, cell in raw["columns"].items()} == {b"f:q": 10, b"g:": 15, b"g:q": 10}


@pytest.mark.parametrize("protocol", ["binary", "compact"])
def test_long_lists_and_large_maps_arrive_whole(server, table, protocol):
    thrift1, thrift2 = server.client(1, "buffered", protocol), server.client(2, "buffered", protocol)
    keys = [struct.pack(">H", 65 * i) for i in range(1000)]
    thrift2.putMultiple(table, [tput(key) for key in keys[::2]])
    assert [row["row"] for row in thrift1.getRows(table, keys)] == keys[::2]
    assert thrift2.existsAll(table, [{"row": key} for key in keys]) == [True, False] * 500

    attributes = {key: key * 2 for key in keys}
    name = {"qualifier": table}
    thrift2.modifyTable({"tableName": name, "columns": [{"name": "f"}], "attributes": attributes})
    assert thrift2.getTableDescriptor(name)["attributes"] == attributes


def test_check_and_mutate_takes_an_unset_value_for_absent(thrift2, table):
    change = {"row": "r", "mutations": [{"put": tput("r")}]}
    assert [thrift2.checkAndMutate(table, "r", "f", "q", "EQUAL", None, change) for _ in range(2)] == [True, False]


def test_thrift2_messages_start_as_hbases_do(thrift2, table):
    name, missing = {"qualifier": table}, f"{table}_missing"
    assert message_of(thrift2.get, missing, {"row": "r"}).startswith(missing)
    assert message_of(thrift2.disableTable, {"qualifier": missing}).startswith(f"{HBASE}TableNotFoundException")
    assert message_of(thrift2.enableTable, name).startswith(f"tableName={table}, state=ENABLED")
    assert message_of(thrift2.put, table, tput("r", "x")).startswith(f"{HBASE}regionserver.NoSuchColumnFamily")
    puts = [tput("a", "x"), tput("b"), tput("c", "x")]
    assert message_of(thrift2.putMultiple, table, puts).startswith("Failed 2 actions: ")
    thrift2.disableTable(name)
    assert message_of(thrift2.get, table, {"row": "r"}).startswith(f"{table} is disabled.")


def test_what_hbase_retries_for_minutes_fails_with_its_cause(thrift1, thrift2, table):
    scanner = thrift1.scannerOpenWithScan(table, {"batchSize": 1, "filterString": "PageFilter(1)"})
    errors = [error_of(thrift1.scannerGet, scanner), error_of(thrift1.atomicIncrement, table, "", "f:n", 1)]
    errors.append(error_of(thrift2.createNamespace, {"name": "a b"}))
    thrift1.disableTable(table)
    errors.append(error_of(thrift1.getRows, table, ["a", "b"]))
    causes = ["IncompatibleFilterException", "Row length is 0", "Illegal namespace", "TableNotEnabledException"]
    for error, cause in zip(errors, causes, strict=True):
        assert error.kind.endswith("IOError")
        assert cause in error.fields["message"]


def test_a_missing_required_field_is_named_and_the_connection_goes_on(thrift2, table):
    no_value = {"row": "b", "columnValues": [{"family": "f", "qualifier": "q"}]}
    for call, args, words in [
        (thrift2.get, [table], "Required field 'tget' was not present! Struct: get_args"),
        (thrift2.get, [table, {}], "Required field 'row' was not present! Struct: TGet"),
        (thrift2.putMultiple, [table, [tput("a"), no_value]], "Required field 'value' was not present!"),
        (thrift2.createTable, [{"tableName": {}}], "Required field 'qualifier' was not present!"),
        (thrift2.mutateRow, [table, {"row": "a", "mutations": [{}]}], "not one put or one delete"),
    ]:
        error = error_of(call, *args)
        assert (error.kind, error.fields["type"]) == ("TApplicationException", 7)
        assert words in error.fields["message"]
    assert thrift2.getScannerResults(table, {}) == []


def test_a_clients_bytes_are_escaped_in_errors(thrift1, table):
    assert r"'\xFF\x0A' has no colon" in message_of(
        thrift1.increment, {"table": table, "row": "r", "column": b"\xff\n"}
    )


def test_the_server_type_is_that_of_the_api_last_used(thrift2):
    assert thrift2.getThriftServerType() == "ONE"
    thrift2.listNamespaces()
    thrift2.getClusterId()
    assert thrift2.getThriftServerType() == "TWO"
