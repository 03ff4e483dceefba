"""The scripts whose output was recorded from HBase's own shell, and the examples in the docs."""

import re
import shlex

import pytest

from harness.server import ROOT, ROWGATE, SANITIZER_REPORT
from integration.shell import check

SCRIPTS = sorted(check.SCRIPTS.glob("*.hbase"))


def assert_as_recorded(script, *options, saved_as=None):
    output, errors = check.run(shlex.join([str(ROWGATE), "shell", *map(str, options)]), saved_as or script)
    assert not SANITIZER_REPORT.search(errors), errors
    recorded = script.with_suffix(".txt").read_text(encoding="utf-8")
    assert check.differences(recorded, output, script) == [], errors


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_script_prints_what_hbase_did(server, script):
    assert_as_recorded(script, "--server", server.address)


@pytest.mark.parametrize(
    ("start", "ending"),
    [(b"\xef\xbb\xbf", b"\n"), (b"", b"\r\n"), (b"\xef\xbb\xbf", b"\r\n")],
    ids=["bom", "crlf", "both"],
)
def test_script_saved_on_windows_runs_the_same(tmp_path, start, ending):
    script, saved = check.SCRIPTS / "ruby.hbase", tmp_path / "saved.hbase"
    saved.write_bytes(start + script.read_bytes().replace(b"\n", ending))
    assert_as_recorded(script, "--data", tmp_path / "data", saved_as=saved)


@pytest.mark.parametrize("page", ["shell.md", "row-keys.md"])
def test_examples_in_the_docs_print_what_they_show(own_shell, page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    examples = re.findall(r"```ruby\n(.*?)```\n(?:\n```text\n(.*?)```)?", text, re.DOTALL)
    assert len(examples) >= 3
    for script, shown in examples:
        printed = own_shell(script)
        assert not shown or printed == shown.splitlines()


def test_every_command_has_help_and_is_in_the_reference(shell):
    overview = shell.result("help").split("\n\n")[1]
    commands = [name for line in overview.splitlines() for name in line[13:].split()]
    reference = (ROOT / "docs/shell.md").read_text(encoding="utf-8")
    assert len(commands) > 50
    assert [name for name in commands if not re.search(rf"`{name}[` ]", reference)] == []
    assert len(shell("\n".join(f"help '{name}'" for name in commands))) >= len(commands)
