"""What the commands say when the other end is not what they need, or goes away."""

import contextlib
import socket
import struct
import threading

import pytest

from harness.server import free_port, run
from integration.transfer import tables


@contextlib.contextmanager
def listening(handle):
    """Gives the address of a server that calls handle(connection) for each, and then closes it."""

    def serve(connection):
        with connection, contextlib.suppress(OSError):
            handle(connection)

    def accept():
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


def relay(server, passes):
    """Hands small calls on to `server`, and their replies back, for as long as passes(call)."""

    def handle(connection):
        with socket.create_connection(("127.0.0.1", server.port)) as upstream:
            while (call := connection.recv(65536)) and passes(call):
                upstream.sendall(call)
                connection.sendall(upstream.recv(65536))

    return handle


def export_error(address, status=1):
    result = run("export", "--server", address, "t")
    assert (result.returncode, result.stdout) == (status, "")
    return result.stderr


def test_nothing_listens():
    assert "nothing listens there" in export_error(f"127.0.0.1:{free_port()}")


@pytest.mark.parametrize("address", ["127.0.0.1:", "127.0.0.1:0", "127.0.0.1:65536", ":1", "a b:1", "http://a:1"])
def test_a_malformed_address(address):
    assert "write HOST:PORT" in export_error(address, status=2)


def test_thrift_1_only(server):
    assert "only Thrift 1" in export_error(f"127.0.0.1:{server.thrift1_port}")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(b"", "hangs up"), (b"HTTP/1.1 400 Bad\r\n\r\n", "answers in HTTP"), (b"SSH-2.0\r\n", "other than Thrift")],
)
def test_another_protocol(answer, cause):
    with listening(lambda connection: connection.recv(1000) and connection.sendall(answer)) as address:
        assert cause in export_error(address)


def test_a_framed_compact_gateway_is_recognised(server, thrift2, table):
    def is_framed_and_compact(call):
        return call[:5] == struct.pack(">iB", len(call) - 4, 0x82)

    with listening(relay(server, is_framed_and_compact)) as address:
        assert run("import", "--server", address, table, "-", input="k,f:v\na,1\nb,2\n").returncode == 0
        assert run("export", "--server", address, "--format", "csv", table).stdout == "HBASE_ROW_KEY,f:v\na,1\nb,2\n"


def test_a_lost_write_is_reported_and_not_sent_again(server, thrift2, table):
    writes = []

    def is_no_write(call):
        return b"precious" not in call or writes.append(call)

    with listening(relay(server, is_no_write)) as address:
        result = run("import", "--server", address, table, "-", input="k,f:v\na,precious\n")
    assert (result.returncode, result.stdout, len(writes)) == (1, "", 1)
    assert "Lost the connection" in result.stderr and "may or may not" in result.stderr
    assert tables.rows(thrift2, table) == {}


def test_an_export_that_loses_its_server_has_no_end_mark(server, table):
    with listening(relay(server, lambda call: b"getRawRows" not in call)) as address:
        result = run("export", "--server", address, table)
    assert result.returncode == 1
    assert '"end"' not in result.stdout


def test_the_shell_says_that_a_lost_increment_has_an_unknown_outcome(server, table):
    with listening(relay(server, lambda call: b"increment" not in call)) as address:
        result = run("shell", "-n", "--server", address, input=f"incr '{table}', 'r', 'f:n'")
    assert result.returncode == 1
    assert "may or may not have taken effect" in result.stdout + result.stderr
