"""--bind and --socket. Whatever a server listens on, the tests reach it over loopback."""

import contextlib
import signal
import socket
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.server import ENVIRONMENT, ROWGATE, run
from integration.tls.sockets import SocketClient, connect, connect_unix, has_ipv6, http_get


@pytest.fixture
def socket_path():
    """Short enough for a socket, as pytest's own paths may not be."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder) / "s"


def refusal(tmp_path, *flags):
    result = run("serve", "--data", tmp_path / "refused", "--port", 0, *flags)
    assert result.returncode != 0
    assert not (tmp_path / "refused").exists()
    return result.stderr


def region_host(connected, table):
    with SocketClient(connected) as client:
        return client.getTableRegions(table)[0]["serverName"].decode()


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1", "[2001:db8::1]"])
def test_an_address_beyond_loopback_needs_a_choice(tmp_path, address):
    message = refusal(tmp_path, "--bind", "127.0.0.1", "--bind", address)
    assert f"--bind {address} " in message
    assert "--auth FILE" in message
    assert "--anonymous" in message


@pytest.mark.parametrize("address", ["127.0.0.1:9090", "9090", "127.example.org", "[", "[]"])
def test_a_malformed_address_is_named(tmp_path, address):
    assert f"not '{address}'" in refusal(tmp_path, "--bind", address, "--anonymous")


@pytest.mark.parametrize("choice", ["--anonymous", "--auth"])
def test_either_choice_allows_every_address(start_server, users, choice):
    flags = [choice, users] if choice == "--auth" else [choice, "--read-only"]
    server = start_server("--bind", "127.0.0.1", "--bind", "0.0.0.0", "--bind", "0.0.0.0", *flags)
    assert http_get(connect(server.port, host="127.0.0.2"), "/")[0] == (401 if choice == "--auth" else 200)
    server.stop()
    assert server.log.count(f"Listening on 0.0.0.0:{server.port} ") == 1
    assert f"http://127.0.0.1:{server.port}/-/" in server.log


def test_each_address_is_served_and_tells_clients_of_itself(start_server):
    hosts = ["127.0.0.1", "127.0.0.2", *["::1"] * has_ipv6()]
    server = start_server(*(f"--bind={host}" for host in hosts))
    server.client().createTable("t", [{"name": "f"}])
    assert [region_host(connect(server.port, host=host), "t") for host in hosts] == hosts
    with pytest.raises(ConnectionRefusedError):
        connect(server.port, host="127.0.0.3")
    server.stop()
    assert (f"Listening on [::1]:{server.port} " in server.log) == has_ipv6()


def test_every_ipv6_address_takes_in_ipv4_or_says_that_there_is_none(start_server, tmp_path, ca, identity):
    if not has_ipv6():
        assert "Cannot listen on port 0 of ::1" in refusal(tmp_path, "--bind", "::1")
        return
    server = start_server("--bind", "::", "--anonymous", *identity.flags())
    server.client().createTable("t", [{"name": "f"}])
    assert region_host(connect(server.port), "t") == "127.0.0.1"
    result = run("shell", "--server", f"[::1]:{server.port}", "--tls-ca", ca.cert, "-c", "exists 't'")
    assert "does exist" in result.stdout, result.stderr


def test_the_socket_serves_every_api_and_is_removed(start_server, socket_path):
    server = start_server("--socket", socket_path)
    assert stat.S_IMODE(socket_path.stat().st_mode) == 0o660
    result = run("shell", "--server", f"unix:{socket_path}", "-c", "create 't', 'f'")
    assert result.returncode == 0, result.stderr
    assert region_host(connect_unix(socket_path), "t") == "127.0.0.1"
    assert http_get(connect_unix(socket_path), "/", "Host: any.name", "Accept: text/plain") == (200, b"t\n")
    server.stop()
    assert not socket_path.exists()
    assert "nothing listens there" in run("shell", "--server", f"unix:{socket_path}").stderr


def test_a_socket_alone_opens_no_port(tmp_path, socket_path):
    command = [ROWGATE, "serve", "--data", tmp_path / "data", "--socket", socket_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT) as process:
        try:
            doors = []
            while (line := process.stderr.readline()) and "Ready" not in line:
                doors += line.partition("Listening on ")[2].split()[:1]
            assert doors == [f"unix:{socket_path}"]
            assert http_get(connect_unix(socket_path), "/")[0] == 200
        finally:
            process.send_signal(signal.SIGINT)
        assert "Stopped" in process.stderr.read()
    assert process.returncode == 0


def test_a_stale_socket_is_replaced_and_a_live_one_is_not(start_server, tmp_path, socket_path):
    server = start_server("--socket", socket_path)
    server.kill()
    assert socket_path.is_socket()
    server.start()
    assert "it is in use" in refusal(tmp_path, "--socket", socket_path)
    assert http_get(connect_unix(socket_path), "/")[0] == 200


def test_other_files_are_left_alone(start_server, tmp_path, socket_path):
    server = start_server("--socket", socket_path)
    socket_path.unlink()
    with contextlib.closing(socket.socket(socket.AF_UNIX)) as successor:
        successor.bind(str(socket_path))
        server.stop()
        assert "it is in use" in refusal(tmp_path, "--socket", socket_path)
    socket_path.unlink()
    socket_path.write_text("precious")
    assert "is not a socket" in refusal(tmp_path, "--socket", socket_path)
    assert socket_path.read_text() == "precious"
    assert "1 to 107 bytes" in refusal(tmp_path, "--socket", socket_path.with_name("s" * 108))


def test_the_socket_needs_no_tls_and_may_have_it(start_server, socket_path, ca, identity):
    start_server("--socket", socket_path, "--require-tls", *identity.flags())
    for flags in ([], ["--tls-ca", ca.cert]):
        result = run("shell", "--server", f"unix:{socket_path}", *flags, "-c", "list")
        assert result.returncode == 0, result.stderr
