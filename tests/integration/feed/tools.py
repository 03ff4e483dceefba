"""What the tests of the change feed's readers share."""

import contextlib
import json
import random
import signal
import socket
import subprocess
import threading

from harness.server import ENVIRONMENT, ROWGATE, SANITIZER_REPORT, TIMEOUT_S, run
from integration.transfer import tables
from integration.transfer.test_connections import listening


def succeed(*args, **options):
    result = run(*args, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def complaint(*args, status=1, **options):
    result = run(*args, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stderr


def shell(server, script):
    return succeed("shell", "--server", server.address, "-c", script)


def changes(server, *args):
    return [json.loads(line) for line in succeed("changes", "--server", server.address, *args).splitlines()]


def followers(server):
    """The line of each follower, by its name."""
    return {line.split()[0]: line for line in succeed("changes", "--server", server.address, "--list").splitlines()}


def back_up(server, archive, *flags):
    """Returns the time up to which the archive is complete."""
    return succeed("backup", "--server", server.address, "--archive", archive, *flags).split()[-1].rstrip(".")


def put(server, *rows, size=8):
    """Writes a value that does not compress to both families of each row of the table t."""
    with server.client(2) as client:
        for row in rows:
            cells = [
                {"family": family, "qualifier": "q", "value": random.Random(row).randbytes(size)} for family in "fg"
            ]
            client.put("t", {"row": str(row), "columnValues": cells})


def rows(server):
    with server.client(2) as client:
        return set(tables.rows(client, "t"))


def contents(server):
    """The namespaces, the snapshots, and each table's settings and cells. A disabled table has None for its cells."""
    with server.client(2) as client, server.client("Admin") as admin:
        found = {"namespaces": client.listNamespaceDescriptors(), "snapshots": admin.listSnapshots()}
        for name in client.getTableNamesByPattern(".*", False):
            table = f"{name['ns'].decode()}:{name['qualifier'].decode()}".removeprefix("default:")
            cells = tables.cells(client, table) if client.isTableEnabled(name) else None
            chosen_splits = [region["startKey"] for region in admin.listRegions(table) if not region["automatic"]]
            found[table] = tables.layout(client, table)[:2], chosen_splits, cells
        return found


def outrun_followers(server):
    """Writes until a server with a small --max-feed-size has dropped the log that its followers need."""
    with server.client("Admin") as admin:
        for _ in range(100):
            put(server, *["large"] * 8, size=500_000)
            admin.flushRegions("t", None)
            if all(line.endswith("expired") for line in followers(server).values()):
                return
    raise AssertionError(followers(server))


class Background:
    """A command that runs until it is stopped. Its outputs are appended to files in `directory`."""

    def __init__(self, directory, *args, env=None):
        self._out, self._err = directory / f"{args[0]}.out", directory / f"{args[0]}.err"
        with self._out.open("a") as out, self._err.open("a") as err:
            command, env = [ROWGATE, *map(str, args)], ENVIRONMENT | (env or {})
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        assert not SANITIZER_REPORT.search(self.stderr), self.stderr

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(TIMEOUT_S) == 0, self.stderr

    def kill(self):
        self.process.kill()
        self.process.wait()


@contextlib.contextmanager
def cutting(server, after_bytes):
    """The address of a relay to `server` that cuts each connection once it has passed on so many bytes of replies."""
    cuts = []

    def pass_calls(connection, upstream):
        with contextlib.suppress(OSError):
            while call := connection.recv(1 << 16):
                upstream.sendall(call)
            upstream.shutdown(socket.SHUT_RDWR)

    def handle(connection):
        with socket.create_connection(("127.0.0.1", server.port)) as upstream:
            threading.Thread(target=pass_calls, args=[connection, upstream], daemon=True).start()
            left = after_bytes
            while left > 0 and (reply := upstream.recv(min(left, 1 << 16))):
                connection.sendall(reply)
                left -= len(reply)
            cuts.append(left == 0)
            connection.shutdown(socket.SHUT_RDWR)

    with listening(handle) as address:
        yield address
    assert any(cuts)
