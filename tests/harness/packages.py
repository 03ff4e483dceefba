"""What `./dev package` has built, and a user's Python project to install it in."""

import os
import subprocess
import sys

from harness.server import ROOT

FIRST_TEST = """
import happybase

def test_users(clean_rowgate):
    connection = happybase.Connection(clean_rowgate.host, clean_rowgate.port)
    connection.create_table("users", {"info": {}})
    connection.table("users").put(b"ada", {b"info:name": b"Ada"})
    assert connection.table("users").row(b"ada") == {b"info:name": b"Ada"}
"""


def built(suffix):
    [package] = ROOT.glob(f"build/rowgate[-_]*{suffix}")
    return package


class Project:
    """One test, and a new virtual environment, which is never activated."""

    def __init__(self, directory):
        self.directory = directory
        self.bin = directory / "venv/bin"
        subprocess.run([sys.executable, "-m", "venv", directory / "venv"], check=True)
        (directory / "test_users.py").write_text(FIRST_TEST)

    def run(self, program, *args, **env):
        """Gives the exit status and all output."""
        env = {name: value for name, value in os.environ.items() if name not in ("ROWGATE", "PYTHONPATH")} | env
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run([self.bin / program, *args], cwd=self.directory, env=env, check=False, **output)

    def pip(self, *args):
        result = self.run("pip", *args)
        assert result.returncode == 0, result.stdout

    def pass_test(self, **env):
        result = self.run("pytest", "test_users.py", **env)
        assert "1 passed" in result.stdout, result.stdout
