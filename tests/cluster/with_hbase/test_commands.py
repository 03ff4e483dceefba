"""The shell and the transfer commands, with no gateway between them and the cluster."""

import shlex

import pytest

from harness.server import ROWGATE, SANITIZER_REPORT, run, wait_until
from integration.shell import check
from integration.transfer import tables


def rowgate(*args, **options):
    result = run(*args, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def contents(client, table):
    return tables.cells(client, table), tables.layout(client, table)


def drop(client, table):
    client.disableTable(tables.table_name(table))
    client.deleteTable(tables.table_name(table))


@pytest.mark.short
def test_table_is_copied_to_the_cluster_and_back(hbase, start_server, thrift2, table_name):
    local, table = start_server(), f"{table_name}:moved"
    ours = local.client(2)
    ours.createNamespace({"name": table_name})
    tables.make_random_table(ours, table, 1)
    original = contents(ours, table)

    rowgate("copy", "--from", local.address, "--to-cluster", hbase.master, "--verify")
    assert contents(thrift2, table) == original
    drop(ours, table)
    rowgate("copy", "--from-cluster", hbase.zookeeper, "--to", local.address, "--verify", table)
    assert contents(ours, table) == original


def test_cells_keep_their_own_ttl_in_a_copy(hbase, start_server, thrift2, table_name):
    local = start_server()
    local.client(1).createTable(table_name, [{"name": "f"}])
    tables.put(local.client(2), table_name, "gone", "f:q", "v", ttl_ms=3000)
    tables.put(local.client(2), table_name, "kept", "f:q", "v")
    rowgate("copy", "--from", local.address, "--to-cluster", hbase.master)
    wait_until(lambda: list(tables.rows(thrift2, table_name)) == ["kept"])


def test_table_is_exported_and_imported(hbase, thrift2, table_name, tmp_path):
    tables.make_random_table(thrift2, table_name, 2)
    original = contents(thrift2, table_name)
    with (tmp_path / "table.jsonl").open("wb") as file:
        rowgate("export", "--cluster", hbase.region_server, table_name, stdout=file)
    drop(thrift2, table_name)
    rowgate("import", "--cluster", hbase.region_server, "--create", table_name, tmp_path / "table.jsonl")
    assert contents(thrift2, table_name) == original


@pytest.mark.parametrize("directly", [True, False], ids=["cluster", "gateway"])
def test_shell_does_not_pretend_that_a_cluster_is_one_server(hbase, server, table, directly):
    where = ["--cluster", hbase.master] if directly else ["--server", server.address]
    assert "An HBase cluster with " in rowgate("shell", *where, "-c", "status")
    for command in ("balance_switch false", f"move '{'0' * 32}'", f"compaction_state '{table}'"):
        result = run("shell", *where, "-c", command)
        assert result.returncode == 1
        assert f"{command.split()[0]} needs HBase's own shell" in result.stdout + result.stderr


def test_shell_names_the_server_of_a_region(hbase, table):
    for command in ("list_regions '{}'", "locate_region '{}', 'row'"):
        listing = rowgate("shell", "--cluster", hbase.master, "-c", command.format(table))
        assert f"localhost:{hbase.region_server_port}" in listing


# A cluster's dead servers are for HBase's own shell to list.
SCRIPTS = [path for path in sorted(check.SCRIPTS.glob("*.hbase")) if b"list_deadservers" not in path.read_bytes()]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_script_prints_what_hbases_shell_did(hbase, script):
    output, errors = check.run(shlex.join([str(ROWGATE), "shell", "--cluster", hbase.master]), script)
    assert not SANITIZER_REPORT.search(errors), errors
    assert check.differences(script.with_suffix(".txt").read_text(encoding="utf-8"), output, script) == [], errors
