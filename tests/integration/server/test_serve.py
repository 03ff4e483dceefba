"""`rowgate serve`: its flags, its start and its end."""

import contextlib
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import raw
from harness.server import ENVIRONMENT, ROWGATE, free_port, paused, run, wait_until
from harness.threads import in_parallel
from harness.thrift_client import Client, RemoteError


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_help_and_version():
    assert re.fullmatch(r"rowgate \d+\.\d+\.\d+\n", run("serve", "--version").stdout)
    result = run("serve", "--help")
    assert result.returncode == 0
    assert {"--data", "--port", "--memory", "--sync", "--region-max-size"} <= set(
        re.findall(r"--[\w-]+", result.stdout)
    )


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--colour", "Unknown option --colour"),
        ("folder", "unexpected argument 'folder'"),
        ("--port", "--port"),
        ("--port http", "--port takes a number"),
        ("--port 65536", "--port takes a number"),
        ("--port=-1", "--port takes a number"),
        ("--port 9 --thrift2-port 9", "port 9 is given twice"),
        ("--memory lots", "--memory takes a size"),
        ("--memory 4XB", "--memory takes a size"),
        ("--memory 1.2.3GiB", "--memory takes a size"),
        ("--memory 99999999999999999999GiB", "--memory takes a size"),
        ("--memory 512", "at least 16MiB"),
        ("--region-max-size 0", "at least 1KiB"),
        ("--region-max-size 1MiB --region-min-size 2MiB", "must be less than"),
        ("--sync never", "'second' or 'always'"),
        ("--scanner-timeout 0", "takes a time"),
        ("--slow-call 5weeks", "takes a time"),
        ("--max-scanners 0", "takes a number"),
        ("--allow-origin example.com", "such as https://example.com"),
        ("--allow-host example.com:80", "without a port"),
        ("--follow localhost:none", "HOST or HOST:PORT"),
        ("--data=", "needs the name of a folder"),
    ],
)
def test_a_bad_flag_is_named_and_nothing_is_made(tmp_path, flags, reason):
    result = run("serve", *flags.split(), cwd=tmp_path)
    assert result.returncode == 2
    assert reason in result.stderr
    assert contents(tmp_path) == {}


@pytest.mark.parametrize(("size", "mib"), [("64MiB", 64), ("1.5g", 1536), ("65536KB", 64), ("67108864", 64)])
def test_sizes_have_units(start_server, size, mib):
    assert raw.metrics(start_server("--memory", size))["rowgate_buffer_budget_bytes"] == mib * raw.MIB / 4


def test_the_default_folder_and_several_ports_on_loopback_only(tmp_path):
    command = [ROWGATE, "serve", "--port", "0", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        try:
            log = "".join(process.stderr.readline() for _ in range(4))
            ports = [int(port) for port in re.findall(r"Listening on 127.0.0.1:(\d+)", log)]
            assert len(ports) == 2, log
            sockets = Path("/proc/net/tcp").read_text()
            for port in ports:
                assert re.findall(rf"(\w+):{port:04X} 0+:0+ 0A", sockets) == ["0100007F"]
                with Client(1, port) as client:
                    assert client.getTableNames() == []
            assert (tmp_path / "rowgate-data/FORMAT").exists()
        finally:
            process.stderr.close()  # a log that nobody reads must not end the server
            process.terminate()
    assert process.returncode == 0


def test_a_port_in_use_is_refused_before_a_folder_is_made(server, tmp_path):
    result = run("serve", "--data", tmp_path / "data", "--port", server.port)
    assert result.returncode == 1
    assert f"port {server.port} of 127.0.0.1: Address already in use" in result.stderr
    assert contents(tmp_path) == {}


def assert_refused_untouched(folder, reason):
    before = contents(folder.parent)
    result = run("serve", "--data", folder, "--port", free_port())
    assert result.returncode == 1
    assert str(folder) in result.stderr
    assert re.search(reason, result.stderr), result.stderr
    assert contents(folder.parent) == before


def test_a_folder_that_is_not_ours_is_refused(tmp_path):
    (tmp_path / "photos").mkdir()
    (tmp_path / "photos/cat.jpg").write_text("purr")
    assert_refused_untouched(tmp_path / "photos", "not a rowgate data folder")
    assert_refused_untouched(tmp_path / "photos/cat.jpg", "(?i)not a (folder|directory)")


def test_a_folder_in_use_or_of_an_unknown_format_is_refused(start_server):
    server = start_server()
    server.client().createTable("t", [{"name": "f"}])
    with paused(server.process):  # so that its own background work changes nothing
        assert_refused_untouched(server.data, "in use")
    assert server.client().getTableNames() == [b"t"]
    server.stop()
    marker = server.data / "FORMAT"
    marker.write_text(re.sub(r"\d+", "999", marker.read_text()))
    assert_refused_untouched(server.data, "999")


@pytest.mark.concurrent
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_answers_every_call_that_it_lets_run_and_exits_0(start_server, how):
    server = start_server()
    watcher = server.client()
    watcher.createTable("t", [{"name": "f"}])

    def count():
        answered = 0
        with Client(1, server.port) as client, contextlib.suppress(Exception):
            while client.atomicIncrement("t", "r", "f:n", 1):
                answered += 1
        return answered

    def stop():
        wait_until(lambda: watcher.atomicIncrement("t", "r", "f:n", 0) > 300)
        server.stop(how)
        return 0

    answered = sum(in_parallel(count, count, count, stop))
    assert "Stopped" in server.log
    assert server.start().client().atomicIncrement("t", "r", "f:n", 0) == answered


def test_a_reply_in_flight_is_sent_in_full_before_the_end(start_server):
    server = start_server()
    server.client().createTable("t", [{"name": "f"}])
    raw.exchange(server, raw.mutate_row("t", "r", {"f:q": bytes(9 * raw.MIB)}))
    reply = raw.exchange(server, raw.get_row("t", "r"))
    with raw.connect(server, raw.get_row("t", "r")) as connection:
        start = connection.recv(100)
        server.process.terminate()
        assert start + raw.read_to_close(connection) == reply
    server.stop()


def test_scanners_expire_by_time_and_by_count(start_server):
    server = start_server("--scanner-timeout", "500ms", "--max-scanners", "2")
    client = server.client()
    client.createTable("t", [{"name": "f"}])
    scanners = [client.scannerOpen("t", "", []) for _ in range(3)]
    assert raw.metrics(server)["rowgate_scanners"] <= 2
    wait_until(lambda: raw.metrics(server)["rowgate_scanners"] == 0)
    with pytest.raises(RemoteError, match="(?i)scanner"):
        client.scannerGetList(scanners[-1], 1)
