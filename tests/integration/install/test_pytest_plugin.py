"""The plugin of clients/python, in a project of a user's."""

import os
import subprocess
import sys
import tomllib

import pytest

from harness.server import ROOT, ROWGATE, run, wait_until

pytestmark = pytest.mark.unsanitized

PLUGIN = ROOT / "clients/python"
PROJECT = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]


def run_user_test(folder, body, *args, settings="", **env):
    """Runs a test, and checks that no server or data stays. Gives the output, and the ports that the test saw."""
    for name in "tmp", "ports":
        (folder / name).mkdir()
    (folder / "pytest.ini").write_text(f"[pytest]\n{settings}")
    (folder / "test_user.py").write_text(
        f"import os\ndef test_it(rowgate):\n  open(f'{folder}/ports/{{rowgate.port}}', 'x').close()\n  {body}"
    )
    modules = os.pathsep.join([str(PLUGIN), *sys.path])
    env = {"PYTHONPATH": modules, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "TMPDIR": folder / "tmp", "PATH": folder} | env
    command = [sys.executable, "-m", "pytest", "-p", PROJECT["entry-points"]["pytest11"]["rowgate"], *args, folder]
    result = subprocess.run(command, env=env, cwd=folder / "ports", capture_output=True, text=True, check=False)
    wait_until(lambda: not list(folder.glob("tmp/rowgate-*")))
    return result.stdout + result.stderr, os.listdir(folder / "ports")


def test_each_worker_gets_its_own_prepared_server_whatever_the_variables_say(tmp_path):
    (tmp_path / "schema.rb").write_text("create 't', 'f'")
    (tmp_path / "rowgate").symlink_to(ROWGATE)
    body = (
        "import happybase; assert happybase.Connection(rowgate.host, rowgate.port).tables() == [b't']; "
        "assert '64 MiB' in rowgate.log"
    )
    settings = "rowgate_init = schema.rb\nrowgate_flags = --memory 64MiB"
    xdist = "-p", "xdist.plugin", "-n", "2", "--dist", "each"
    output, ports = run_user_test(tmp_path, body, *xdist, settings=settings, ROWGATE_AUTH="elsewhere")
    assert "2 passed" in output
    assert len(ports) == 2


def test_a_killed_test_run_leaves_no_server(tmp_path):
    output, ports = run_user_test(tmp_path, "os.kill(os.getpid(), 9)", ROWGATE=ROWGATE, settings="rowgate_binary = no")
    assert len(ports) == 1, output


def test_a_failed_start_shows_the_log(tmp_path):
    (tmp_path / "schema.rb").write_text("\ncraete 't', 'f'")
    (tmp_path / "ours").symlink_to(ROWGATE)
    output, _ = run_user_test(tmp_path, "", settings="rowgate_binary = ./ours\nrowgate_init = schema.rb")
    assert "rowgate did not start (exit status 1)" in output
    assert "schema.rb, line 2" in output


CHANGES = [
    "put 'seeded', 'new', 'f:q', 'v'",
    "deleteall 'seeded', 'r'",
    "incr 'seeded', 'r', 'f:count'",
    "put 'seeded', 'new', 'f:q', 'v'; major_compact 'seeded'; sleep 0.05",
    "put 'seeded', 'new', 'f:q', 'v'; snapshot 'seeded', 's'; disable 'seeded'; restore_snapshot 's'; enable 'seeded'",
    "truncate_preserve 'seeded'",
    "split 'seeded', 'x'",
    "alter 'seeded', NAME => 'f', VERSIONS => 5",
    "disable 'seeded'",
    "enable 'shop:resting'",
    "drop 'shop:resting'; drop_namespace 'shop'",
    "create_namespace 'more'; create 'more:t', 'f'; create 'other', 'f'; disable 'other'",
    "list",
]
CLEAN_TESTS = f"""
import os, subprocess, pytest
SHOW = "list_namespace; list; describe 'seeded'; get_splits 'seeded'; scan 'seeded'; is_enabled 'shop:resting'"
seen = set()

def shell(server, script):
    output = subprocess.check_output([os.environ["ROWGATE"], "shell", "--server", server.address, "-n", "-c", script])
    return b"".join(line for line in output.splitlines() if not line.startswith(b"Took"))

def test_without_the_fixture(rowgate):
    shell(rowgate, "create 'early', 'f'")

@pytest.mark.parametrize("change", {CHANGES})
def test_clean(clean_rowgate, change):
    seen.add(state := shell(clean_rowgate, SHOW + "; list_snapshots 's'"))
    assert len(seen) == 1 and b"value=seed" in state and b"early" not in state
    shell(clean_rowgate, change)
"""


def test_each_test_gets_the_tables_as_the_script_made_them(tmp_path):
    (tmp_path / "schema.rb").write_text(
        "create 'seeded', 'f', SPLITS => ['m']; put 'seeded', 'r', 'f:q', 'seed'\n"
        "create_namespace 'shop'; create 'shop:resting', 'f'; disable 'shop:resting'"
    )
    (tmp_path / "test_clean.py").write_text(CLEAN_TESTS)
    settings = "rowgate_init = schema.rb\nrowgate_flags = --strict"
    output, _ = run_user_test(tmp_path, "", settings=settings, ROWGATE=ROWGATE)
    assert f"{len(CHANGES) + 2} passed" in output, output


def test_serve_without_the_fixture(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(PLUGIN)
    from pytest_rowgate import ServerError, serve

    with serve(binary=ROWGATE) as server:
        assert run("shell", "--server", server.address, "-c", "create 't', 'f'").returncode == 0
    with pytest.raises(ServerError, match="Cannot find the program 'nowhere'.*PATH"), serve(binary="nowhere"):
        pass
    (tmp_path / "slow.rb").write_text("sleep 1000")
    with (
        pytest.raises(ServerError, match="not ready within"),
        serve("--init", tmp_path / "slow.rb", binary=ROWGATE, timeout_s=0.1),
    ):
        pass


def test_the_plugin_has_the_version_of_the_program():
    assert run("--version").stdout.split() == ["rowgate", PROJECT["version"]]
