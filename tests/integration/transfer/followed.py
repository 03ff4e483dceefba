"""Runs `rowgate copy --follow`, and makes random changes for it to follow."""

import re
import signal
import subprocess

from harness.server import ENVIRONMENT, ROWGATE, SANITIZER_REPORT, run, wait_until
from integration.transfer import tables

DELETE_COLUMN, DELETE_COLUMNS, DELETE_FAMILY, DELETE_FAMILY_VERSION = range(4)
FAMILIES = [{"name": "one", "maxVersions": 1}, {"name": "three", "maxVersions": 3}]


class FollowedCopy:
    """`sides` are the flags that name the source and the destination."""

    def __init__(self, log, source, sides, *words):
        self.log_path, self.source, self.sides, self.words = log, source, sides, words

    def __enter__(self):
        with self.log_path.open("a") as log:
            command = [ROWGATE, "copy", "--follow", *self.sides, *self.words]
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=ENVIRONMENT)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        assert not SANITIZER_REPORT.search(self.log), self.log

    @property
    def log(self):
        return self.log_path.read_text()

    def kill_and_start(self):
        self.__exit__()
        self.__enter__()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(60) == 0, self.log

    def wait_for(self, pattern, start=0):
        wait_until(lambda: re.search(pattern, self.log[start:]) or self.process.poll() is not None, 120)
        assert re.search(pattern, self.log[start:]), self.log

    def wait_until_applied(self):
        """The source learns a position only after the changes before it have been applied."""
        with self.source.client("Admin") as admin:
            goal = admin.getChanges({"since": "now", "sync": True})["position"]

        def has_arrived():
            assert self.process.poll() is None, self.log
            listing = run("changes", "--server", self.source.address, "--list").stdout.split()
            return listing and listing[1] >= goal

        wait_until(has_arrived, 120)

    def verify(self, *names):
        result = run("copy", "--verify-only", *self.sides, *names)
        assert result.returncode == 0, result.stderr + self.log


def change_randomly(client, table, rng, count, stamps=()):
    """Puts, increments, appends and every kind of delete on a few rows, at the server's time or one of `stamps`."""
    for _ in range(count):
        row, family, qualifier = f"r{rng.randrange(20)}", rng.choice(FAMILIES)["name"], rng.choice("ab")
        column, stamp, kind = {"family": family, "qualifier": qualifier}, rng.choice([None, *stamps]), rng.random()
        if kind < 0.5:
            ttl_ms = rng.choice([None, None, 2**50])
            tables.put(client, table, row, f"{family}:{qualifier}", rng.randbytes(4), stamp, ttl_ms)
        elif kind < 0.65:
            client.increment(table, {"row": row, "columns": [column | {"qualifier": "n", "amount": 1}]})
        elif kind < 0.7:
            client.append(table, {"row": row, "columns": [column | {"qualifier": "s", "value": "x"}]})
        elif kind < 0.73:
            client.deleteSingle(table, {"row": row, "timestamp": stamp})
        else:
            how = rng.choice([DELETE_COLUMN, DELETE_COLUMN, DELETE_COLUMNS, DELETE_FAMILY, DELETE_FAMILY_VERSION])
            if how == DELETE_FAMILY_VERSION and stamp is None:
                stamp = max((cell["timestamp"] for cell in client.get(table, {"row": row})["columnValues"]), default=1)
            column |= {"qualifier": None if how >= DELETE_FAMILY else rng.choice("abn"), "timestamp": stamp}
            client.deleteSingle(table, {"row": row, "columns": [column], "deleteType": how})
