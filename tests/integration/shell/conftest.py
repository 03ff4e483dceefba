import json
import re

import pytest

from harness.server import run

ENVIRONMENT = {"TZ": "UTC", "LC_ALL": "C.UTF-8"}


class Shell:
    """Runs scripts with `rowgate shell` on one server."""

    def __init__(self, server):
        self.server = server

    def run(self, *arguments, **options):
        return run("shell", "--server", self.server.address, *arguments, env=ENVIRONMENT, **options)

    def __call__(self, script):
        """The lines that a script prints, without its times. It must succeed."""
        result = self.run("-n", "/dev/stdin", input=script)
        assert result.returncode == 0, result.stderr
        return re.sub(r"Took [\d.]+ seconds\n", "", result.stdout).splitlines()

    def failure(self, script):
        """What a script that must fail says."""
        result = self.run("-n", "/dev/stdin", input=script)
        assert result.returncode == 1, result.stdout
        return result.stderr

    def result(self, script):
        """The JSON result of the last command."""
        result = self.run("--json", "-c", script)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()][-1]["result"]

    def rows(self, script):
        return [row["row"] for row in self.result(script)]


@pytest.fixture
def shell(server):
    return Shell(server)


@pytest.fixture
def own_shell(start_server):
    """On a new server, for scripts whose names are fixed or that look at all tables."""
    return Shell(start_server())
