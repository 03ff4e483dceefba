"""What the server takes from the machine, and what becomes of a command that gets no threads."""

import http.client
import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from harness.rpc_client import Connection
from harness.server import ROWGATE, wait_until
from harness.thrift_client import RemoteError

pytestmark = pytest.mark.unsanitized


def context_switches(server):
    """Of the threads that serve clients, which leaves out the store's."""
    counts = {}
    for thread in Path(f"/proc/{server.pid}/task").iterdir():
        status = (thread / "status").read_text()
        if thread.name == str(server.pid) or re.match(r"Name:\s+rg-(worker|acceptor|watchdog)", status):
            counts[thread.name] = re.findall(r"ctxt_switches:\s+(\d+)", status)
    return counts


def test_no_thread_wakes_for_idle_connections(start_server):
    server = start_server()
    server.client().getTableNames()

    def stays_asleep():
        before = context_switches(server)
        time.sleep(1.2)  # longer than any of the intervals of a busy server
        return context_switches(server) == before

    with Connection(server.port) as rpc:
        rpc.call("IsMasterRunning", {})
        wait_until(stays_asleep, 20)


def test_a_scanner_from_before_a_restart_is_unknown(start_server):
    def rest(method, path, body=None):
        connection = http.client.HTTPConnection(server.address)
        connection.request(method, path, body, {"Content-Type": "text/xml", "Accept": "text/xml"})
        reply = connection.getresponse()
        connection.close()
        return reply

    def open_scanners():
        url = rest("PUT", "/t/scanner", "<Scanner/>").headers["Location"].removeprefix(server.url)
        return server.client(1).scannerOpen("t", b"", [], {}), server.client(2).openScanner("t", {}), url

    server = start_server()
    server.client().createTable("t", [{"name": "f"}])
    thrift1, thrift2, url = open_scanners()
    server.restart()
    open_scanners()
    with pytest.raises(RemoteError):
        server.client(1).scannerGet(thrift1)
    with pytest.raises(RemoteError):
        server.client(2).getScannerRows(thrift2, 1)
    assert rest("GET", url).status == 404


@pytest.mark.parametrize("command", ["import", "bench"])
def test_a_command_that_gets_no_thread_fails_with_the_cause(server, table, tmp_path, command):
    (tmp_path / "rows.csv").write_text("key,f:q\nr,v\n")
    arguments = [table, tmp_path / "rows.csv"] if command == "import" else ["--table", f"{table}b", "--rows", "10"]
    no_room_for_a_stack = ["prlimit", f"--stack={8 << 30}", f"--as={4 << 30}"]
    result = subprocess.run(
        [*no_room_for_a_stack, ROWGATE, command, "--server", f"localhost:{server.port}", *map(os.fspath, arguments)],
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert result.returncode == 1, result.stderr
    assert "thread" in result.stderr
