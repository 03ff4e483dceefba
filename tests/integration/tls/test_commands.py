"""rowgate's own commands as clients: TLS, the checks on the server, and logins."""

import contextlib
import json
import os
import pty
import random
import socket
import ssl
import subprocess
import threading

import pytest

from harness import server as harness
from harness.server import ENVIRONMENT, ROWGATE, TIMEOUT_S
from integration.tls.sockets import PASSWORD

LOGIN = {"ROWGATE_PASSWORD": PASSWORD}


def run(*args, **options):
    """Away from any terminal at which a command might ask for a password."""
    result = harness.run(*args, start_new_session=True, **options)
    assert PASSWORD not in result.stdout + result.stderr
    return result


def succeed(*args, **options):
    result = run(*args, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def complaint(*args, status=1, **options):
    result = run(*args, **options)
    assert result.returncode == status, result.stderr
    return result.stderr


@pytest.fixture
def as_ada(guarded, ca):
    return ["--server", guarded.address, "--tls-ca", ca.cert, "--user", "ada"]


def test_every_command_works_over_tls_with_a_login(as_ada, table_name, tmp_path):
    chance = random.Random(2)
    lines = [f"r{n:03},{chance.randbytes(5000).hex()}" for n in range(200)]
    succeed("import", *as_ada, "--create", table_name, "-", input="\n".join(["key,text", *lines]), env=LOGIN)
    assert succeed("export", *as_ada, "--format", "csv", "--raw", table_name, env=LOGIN).splitlines()[1:] == lines
    assert "200 row(s)" in succeed("shell", *as_ada, "-c", f"count '{table_name}'", env=LOGIN)
    assert "is complete" in succeed("backup", *as_ada, tmp_path / "backup", env=LOGIN)
    assert "200 row(s)" in succeed("shell", "--data", tmp_path / "backup", "-c", f"count '{table_name}'")
    figures = succeed("bench", *as_ada, "--rows", 50, "--connections", 2, "--json", "load", env=LOGIN)
    assert json.loads(figures)["workloads"][0]["count"] == 50


def test_the_ends_of_a_copy_have_their_own_trust_and_logins(guarded, guarded_table, as_ada, start_server, ca, other_ca):
    succeed("shell", *as_ada, "-c", f"put '{guarded_table}', 'r', 'f:q', 'v'", env=LOGIN)
    other = start_server(*other_ca.issue("server").flags(), "--tls-client-ca", other_ca.cert, "--require-tls")
    source = ["--from", guarded.address, "--from-tls-ca", ca.cert, "--from-user", "ada"]
    destination = ["--to", other.address, "--to-tls-ca", other_ca.cert]
    copy, login = ["copy", "--verify", guarded_table, *source, *destination], {"ROWGATE_FROM_PASSWORD": PASSWORD}
    assert "set ROWGATE_FROM_PASSWORD, or give --from-password-file" in complaint(*copy, env=LOGIN)
    assert "wants a client certificate" in (message := complaint(*copy, env=login))
    assert "--to-tls-cert and --to-tls-key" in message
    assert "1 table copied" in succeed(*copy, *other_ca.issue("bob").flags("to-"), env=login)


def test_commands_address_a_cluster(start_server, table_name):
    """A server's own RPC front end stands in for the cluster."""
    first, second = start_server(), start_server()
    succeed("import", "--cluster", first.address, "--create", table_name, "-", input="key,city\nada,London\n")
    succeed("copy", "--from-cluster", first.address, "--to-cluster", second.address, "--verify", table_name)
    assert "value=London" in succeed("shell", "--cluster", second.address, "-c", f"get '{table_name}', 'ada'")
    assert "ada,London" in succeed("export", "--cluster", second.address, "--format", "csv", table_name)


# ---- Logins ----


def test_a_certificate_logs_in(guarded, guarded_table, ca, ada):
    assert guarded_table in succeed(
        "shell", "--server", guarded.address, "--tls-ca", ca.cert, *ada.flags(), "-c", "list"
    )


def test_a_user_with_one_table_can_work_on_it(start_server, tmp_path):
    succeed("user", "add", "bob", "--auth", tmp_path / "users", "--admin", "t", input=PASSWORD)
    as_bob = ["--server", start_server("--auth", tmp_path / "users").address, "--user", "bob"]
    assert "bob (auth:PLAIN)" in succeed("shell", *as_bob, "-c", "whoami", env=LOGIN)
    succeed("import", *as_bob, "--create", "t", "-", input="key,city\nada,London\n", env=LOGIN)
    assert "ada,London" in succeed("export", *as_bob, "--format", "csv", "t", env=LOGIN)
    assert "holds only the tables" in succeed("backup", "--partial", *as_bob, tmp_path / "b", env=LOGIN)
    unasked = run("backup", *as_bob, tmp_path / "unasked", env=LOGIN)
    assert unasked.returncode == 1 and "say --partial" in unasked.stderr


def test_a_password_file_comes_before_the_variable(as_ada, tmp_path):
    (tmp_path / "password").write_bytes(f"{PASSWORD}\r\nanother line\n".encode())
    succeed("shell", *as_ada, "--password-file", tmp_path / "password", "-c", "list", env={"ROWGATE_PASSWORD": "no"})
    assert "Cannot read the password file" in complaint("shell", *as_ada, "--password-file", tmp_path)
    assert "1 to 1024 bytes" in complaint("shell", *as_ada, "--password-file", "/dev/null", status=2)


def test_a_password_is_asked_for_at_the_terminal_without_echo(as_ada, guarded_table):
    ours, theirs = pty.openpty()
    command = ["setsid", "--ctty", "--wait", ROWGATE, "shell", *as_ada, "-c", "list"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=ENVIRONMENT) as process:
        os.close(theirs)
        screen = b""
        with open(ours, "r+b", buffering=0) as terminal, contextlib.suppress(OSError):  # EIO is a terminal's end
            while more := terminal.read(4096):
                screen += more
                if screen.startswith(b"Password of ada at ") and screen.endswith(b": ") and b"\n" not in screen:
                    terminal.write(f"{PASSWORD}\n".encode())
            process.wait(TIMEOUT_S)
    assert guarded_table in screen.decode()
    assert PASSWORD not in screen.decode()


def test_a_missing_or_wrong_login_is_explained(guarded, ca, as_ada):
    assert "--user NAME logs in" in complaint("shell", "--server", guarded.address, "--tls-ca", ca.cert)
    assert "set ROWGATE_PASSWORD, or give --password-file" in complaint("shell", *as_ada, status=2)
    message = complaint("shell", *as_ada, env={"ROWGATE_PASSWORD": "not quite"})
    assert "refuses the login" in message
    assert "not quite" not in message + guarded.log
    assert PASSWORD not in guarded.log


@pytest.mark.parametrize("login", [[], ["--user", "ada"]])
def test_plain_text_under_require_tls_is_explained(guarded, login):
    message = complaint("shell", "--server", guarded.address, *login, env=LOGIN)
    assert "requires TLS" in message
    assert "Add --tls" in message


# ---- Checking the server ----


def test_the_systems_cas_are_trusted_by_default(offering, ca, other_ca):
    shell = ["shell", "--server", offering.address, "-c", "list"]
    succeed(*shell, "--tls", env={"SSL_CERT_FILE": str(ca.cert)})
    assert "No trusted CA" in complaint(*shell, "--tls")
    assert "No trusted CA" in complaint(*shell, "--tls-ca", other_ca.cert, env={"SSL_CERT_FILE": str(ca.cert)})


@pytest.mark.parametrize(("certified", "asked"), [("127.0.0.1", "localhost"), ("localhost", "127.0.0.1")])
def test_a_certificate_for_another_host_is_refused(start_server, ca, certified, asked):
    server = start_server(*ca.issue("server", hosts=[certified]).flags())
    shell = ["shell", "--tls-ca", ca.cert, "-c", "list", "--server"]
    succeed(*shell, f"{certified}:{server.port}")
    assert f"is not for the host {asked}" in complaint(*shell, f"{asked}:{server.port}")


def test_an_expired_certificate_is_refused(ca):
    """rowgate would not start with it, so another server presents it."""
    expired = ca.issue("server", days=(-9, -1))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(expired.cert, expired.key)

    def shake_hands():
        with contextlib.suppress(OSError):
            context.wrap_socket(listener.accept()[0], server_side=True).close()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=shake_hands, daemon=True).start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        assert "certificate has expired" in complaint("shell", "--server", address, "--tls-ca", ca.cert)


def test_a_server_without_tls_is_named(server, ca):
    assert "does not speak TLS" in complaint("shell", "--server", server.address, "--tls-ca", ca.cert)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("shell --server 127.0.0.1:1 --cluster 127.0.0.1:1", "--cluster cannot go with --server"),
        ("shell --data unused --tls", "--data cannot go with"),
        ("shell --server unix:", "must have 1 to 107 bytes"),
        ("export t --cluster 127.0.0.1:1 --user ada", "--cluster takes no password"),
        ("export t --server 127.0.0.1:1 --tls-cert c", "--tls-cert needs --tls-key"),
        ("import t - --server 127.0.0.1:1 --password-file p", "--password-file needs --user"),
        ("copy --from 127.0.0.1:1", "it needs --to HOST:PORT, or --to-cluster"),
        ("copy --from 127.0.0.1:1 --to 127.0.0.1:2 --to-tls-key k", "--to-tls-key needs --to-tls-cert"),
        ("shell --server ada:secret@127.0.0.1:1", "holds no login"),
    ],
)
def test_flags_that_make_no_sense_are_refused(words, reason):
    message = complaint(*words.split(), status=2)
    assert reason in message
    assert "secret" not in message
