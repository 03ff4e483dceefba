"""Flags, exit statuses and JSON."""

import json
import subprocess

import pytest

from harness.server import ENVIRONMENT, ROWGATE, free_port, run


@pytest.mark.parametrize(
    ("arguments", "script", "status", "printed"),
    [
        ([], "nonsense\nputs 6 * 7", 0, True),
        (["-n"], "nonsense\nputs 6 * 7", 1, False),
        (["-n"], "puts 6 * 7\nexit\nnonsense", 0, True),
        ([], "1.times { exit 3 }\nputs 6 * 7", 3, False),
        (["-c", "x = 6", "-c", "puts x * 7"], "nonsense", 0, True),
        (["-c", "drop 'absent'; puts 6 * 7"], "", 1, False),
    ],
)
def test_exit_status(shell, arguments, script, status, printed):
    result = shell.run(*arguments, input=script)
    assert (result.returncode, "42" in result.stdout.splitlines()) == (status, printed)


def test_a_file_has_arguments_and_comes_before_standard_input(shell, tmp_path):
    script = tmp_path / "first.hbase"
    script.write_text("x = ARGV.join('+')\n")
    assert shell.run(script, "a", "é", input="puts x").stdout == "hbase:001:0> puts x\na+é\n"


def test_a_failed_command_names_its_line(shell):
    assert shell.failure("\ndrop 'absent'").splitlines()[:2] == [
        "ERROR: Table absent does not exist.",
        "Stopped at /dev/stdin, line 2, column 1",
    ]


def test_input_that_cannot_be_read(shell, tmp_path):
    (tmp_path / "wide").write_text("list\n", encoding="utf-16")
    for name, cause in {"absent": "No such file", ".": "Is a directory", "wide": "UTF-16; save it as UTF-8"}.items():
        result = shell.run(tmp_path / name)
        assert (result.returncode, cause in result.stderr) == (1, True), result.stderr


def test_output_that_cannot_be_written_is_a_failure(shell):
    with open("/dev/full", "w") as full:
        result = shell.run("-c", "while true do puts 1 end", stdout=full)
    assert result.returncode == 1
    assert "cannot write the output" in result.stderr


def test_usage_errors(shell, tmp_path):
    assert shell.run("--data", tmp_path).returncode == 2
    assert shell.run("--nonsense").returncode == 2
    address = f"127.0.0.1:{free_port()}"
    result = run("shell", "--server", address, "-c", "list")
    assert (result.returncode, address in result.stderr) == (1, True)


def test_a_data_folder_opens_only_while_no_server_holds_it(own_shell):
    own_shell("create 't', 'f'; put 't', 'served', 'f:q', 1")
    direct = ["shell", "--data", own_shell.server.data, "-c", "put 't', 'direct', 'f:q', 1"]
    assert run(*direct).returncode == 1
    own_shell.server.stop()
    assert run(*direct).returncode == 0
    own_shell.server.start()
    assert own_shell.rows("scan 't'") == ["direct", "served"]


def test_a_session_outlives_a_restart_of_its_server(own_shell):
    command = [ROWGATE, "shell", "--json", "--server", own_shell.server.address]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=ENVIRONMENT
    ) as process:

        def ask(line):
            print(line, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        assert "result" in ask("create 't', 'f'")
        own_shell.server.stop()
        assert own_shell.server.address in ask("list")["error"]
        own_shell.server.start()
        assert ask("list")["result"] == ["t"]
    assert process.returncode == 0


def test_json_has_one_object_for_each_command(shell, table):
    script = rf"""t = get_table '{table}'
        t.put 'é', "f:\n", "\xFF", 5
        t.incr 'n', 'g:hits', 2
        t.get 'é'
        t.scan COLUMNS => ['f', 'g:hits:toInt'], REVERSED => true
        puts 'said'
        nonsense("""
    lines = [json.loads(line) for line in shell.run("--json", input=script).stdout.splitlines()]
    row = {"row": "é", "cells": [{"column": "f:\n", "timestamp": 5, "value": {"base64": "/w=="}}]}
    assert lines[4].pop("error").startswith("Wrong length: 8")
    assert lines == [
        {"command": "get_table", "result": None},
        {"command": "put", "result": None},
        {"command": "incr", "result": 2},
        {"command": "get", "result": [row]},
        {"command": "scan", "result": [row]},
        {"output": "said\n"},
        {"error": "this `(` is never closed", "line": 7, "column": 17},
    ]


def test_json_describes_a_table(shell, table):
    schema = shell.result(f"describe '{table}'")
    assert (schema["name"], schema["enabled"]) == (table, True)
    assert [(family["name"], family["attributes"]["VERSIONS"]) for family in schema["families"]] == [
        ("f", "3"),
        ("g", "3"),
    ]
