"""Users files, and clients that log in or come from an address of their own."""

import base64
import functools
import http.client
import signal
import socket
import tempfile
from pathlib import Path

from thrift.protocol import TBinaryProtocol
from thrift.transport import TSocket, TTransport

from harness import rpc_client as rpc
from harness.idl import wire_table
from harness.server import TIMEOUT_S, run, wait_until
from harness.thrift_client import WIRE, Client

PASSWORD = "correct horse: bättery"
DENIED = "AccessDeniedException"


@functools.cache
def hashed(password=PASSWORD):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "users"
        assert run("user", "add", "any", "--auth", path, input=password).returncode == 0
        return next(line for line in path.read_text().splitlines() if line.startswith("password="))


def write_users(path, groups):
    """`groups` maps a heading to its keys. A user has PASSWORD unless its keys give another."""
    text = ""
    for heading, keys in groups.items():
        needs_password = heading.startswith("user ") and "password=" not in keys
        text += f"[{heading}]\n{keys}\n{hashed() if needs_password else ''}\n"
    path.write_text(text)
    path.chmod(0o600)
    return path


def reload(server, outcome="Read the users file"):
    before = server.log.count(outcome)
    server.process.send_signal(signal.SIGHUP)
    wait_until(lambda: server.log.count(outcome) > before)


def connect(server, source="127.0.0.1"):
    return socket.create_connection(("127.0.0.1", server.port), TIMEOUT_S, (source, 0))


class SaslClient(Client):
    """Logs in with Apache Thrift's own transport."""

    def __init__(self, server, api, user, password=PASSWORD):
        self.wire = WIRE.get(api) or wire_table(api)
        plain = TSocket.TSocket("127.0.0.1", server.port)
        plain.setTimeout(TIMEOUT_S * 1000)
        self.transport = TTransport.TSaslClientTransport(plain, "", "", "PLAIN", username=user, password=password)
        self.protocol = TBinaryProtocol.TBinaryProtocol(self.transport)
        self.sequence = 0
        try:
            self.transport.open()
        except TTransport.TTransportException:
            plain.close()
            raise


class RpcClient(rpc.Connection):
    def __init__(self, server, source):
        self.socket = connect(server, source)
        self.input = self.socket.makefile("rb")
        self.socket.sendall(rpc.greeting())


def basic(user, password=PASSWORD):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class HttpClient(http.client.HTTPConnection):
    """One connection that is kept alive. Calling it gives the response, with its body as `text`."""

    def __init__(self, server, user=None, source="127.0.0.1"):
        super().__init__("127.0.0.1", server.port, TIMEOUT_S, (source, 0))
        self.login = {"Authorization": basic(user)} if user else {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def __call__(self, method, path, body=None, **headers):
        usual = {"Accept": "application/json, */*"} | ({"Content-Type": "application/json"} if body else {})
        self.request(method, path, body, usual | self.login | headers)
        response = self.getresponse()
        response.text = response.read().decode(errors="replace")
        return response

    def make_slow_call(self, table):
        """One that takes over a millisecond."""
        assert (
            self("PUT", f"/{table}/r/f:q", bytes(8 << 20), **{"Content-Type": "application/octet-stream"}).status == 200
        )
