"""--temporary, --port 0, --init, and the word to systemd."""

import signal
import socket
import uuid

import pytest

from harness.server import TIMEOUT_S, free_port, run
from harness.thrift_client import Client, RemoteError
from integration.install.launch import launched, serving

SCRIPT = "create 't', 'f' unless list.include?('t')\nput 't', 'r', 'f:q', 'seed'\nscan 't'\n"


def seed_at(port):
    with Client(1, port) as client:
        return [cell["value"] for cell in client.get("t", "r", "f:q")]


@pytest.fixture
def script(tmp_path):
    (tmp_path / "init.rb").write_text(SCRIPT)
    return tmp_path / "init.rb"


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_temporary_data_vanishes_and_only_picked_ports_are_printed(scratch, script, how):
    flags = "--temporary", "--init", script, "--thrift2-port", 0, "--port", free_port(), "--port", 0
    with serving(*flags, env={"TMPDIR": scratch}, cwd=scratch) as server:
        assert seed_at(server.port) == [b"seed"]
        with Client(2, int(server.stdout.readline())) as client:
            assert client.getThriftServerType() == "TWO"
        [folder] = scratch.iterdir()
        assert folder.stat().st_mode & 0o777 == 0o700
        server.send_signal(how)
        server.wait(TIMEOUT_S)
    assert server.rest == ""
    assert list(scratch.iterdir()) == []


def test_the_next_server_deletes_what_a_killed_one_left_and_nothing_else(scratch, script, tmp_path):
    flags, env = ("--temporary", "--port", 0, "--init", script), {"TMPDIR": scratch}
    (tmp_path / "FORMAT").write_text("precious")
    (scratch / "rowgate-temporary-linked").symlink_to(tmp_path)
    (scratch / "rowgate-temporary-unborn").mkdir(0o700)
    with serving(*flags, env=env) as living:
        kept = set(scratch.iterdir())
        with serving(*flags, env=env, status=-signal.SIGKILL) as killed:
            killed.kill()
        [left] = set(scratch.iterdir()) - kept
        (left / "link").symlink_to(tmp_path)
        with serving(*flags, env=env):
            assert not left.exists()
        assert set(scratch.iterdir()) == kept
        assert len(kept) == 3
        assert seed_at(living.port) == [b"seed"]
    assert (tmp_path / "FORMAT").exists()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("create 't', 'f'\nput 'missing', 'r', 'f:q', 'v'\nputs 'went on'", "init.rb, line 2"),
        ("create 't', 'f'\n\ncreate 'u", "init.rb, line 3"),
        ("exit 3", "init.rb failed"),
        (None, "init.rb: No such file"),
    ],
)
def test_a_failing_script_stops_the_start_and_leaves_nothing(scratch, tmp_path, text, reason):
    if text:
        (tmp_path / "init.rb").write_text(text)
    result = run("serve", "--temporary", "--port", 0, "--init", "init.rb", env={"TMPDIR": str(scratch)}, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (1, "")
    assert reason in result.stderr
    assert "went on" not in result.stderr
    assert list(scratch.iterdir()) == []


def test_an_unusable_temporary_place_is_named(tmp_path):
    result = run("serve", "--temporary", "--port", 0, env={"TMPDIR": str(tmp_path / "missing")})
    assert result.returncode == 1
    assert f"{tmp_path}/missing: No such file" in result.stderr


def test_the_port_opens_and_systemd_hears_only_after_the_script(tmp_path):
    port, name = free_port(), str(uuid.uuid4())
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + name)
        with launched(
            "--temporary", "--port", port, "--init", "/dev/stdin", env={"NOTIFY_SOCKET": "@" + name}
        ) as server:
            print(SCRIPT + "puts 'waiting'", file=server.stdin, flush=True)
            assert "waiting\n" in server.stderr
            with pytest.raises(ConnectionRefusedError):
                socket.create_connection(("127.0.0.1", port))
            with pytest.raises(BlockingIOError):
                systemd.recv(100, socket.MSG_DONTWAIT)
            server.stdin.close()
            systemd.settimeout(TIMEOUT_S)
            assert systemd.recv(100) == b"READY=1"
            assert seed_at(port) == [b"seed"]
        assert systemd.recv(100) == b"STOPPING=1"


@pytest.mark.parametrize("endless", ["while true do end", "sleep 1000"])
def test_a_signal_ends_a_script_that_would_not_end(scratch, script, endless):
    script.write_text(f"puts 'begun'\n{endless}\n")
    with launched("--temporary", "--port", 0, "--init", script, env={"TMPDIR": scratch}, status=1) as server:
        assert "begun\n" in server.stderr
    assert server.rest == ""
    assert list(scratch.iterdir()) == []


def test_a_script_runs_at_each_start_and_may_end_with_exit(start_server, script):
    script.write_text(SCRIPT + "incr 't', 'r', 'f:starts'\nexit\n")
    assert start_server("--init", script).restart().client().atomicIncrement("t", "r", "f:starts", 0) == 2


@pytest.mark.parametrize("guard", ["--read-only", "--auth=users"])
def test_a_script_may_write_where_clients_may_only_read(script, tmp_path, guard):
    added = run("user", "add", "--range", "127.0.0.1", "--read", "*", "--auth", tmp_path / "users")
    assert added.returncode == 0, added.stderr
    with serving("--temporary", "--port", 0, "--init", script, guard, cwd=tmp_path) as server:
        assert seed_at(server.port) == [b"seed"]
        with Client(1, server.port) as client, pytest.raises(RemoteError, match="AccessDenied"):
            client.deleteAllRow("t", "r")
