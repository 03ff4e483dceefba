"""Clients on sockets that a test has opened itself."""

import contextlib
import socket

from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport import TSocket, TTransport

from harness.server import TIMEOUT_S
from harness.thrift_client import WIRE, Client

PASSWORD = "correct horse"


class SocketClient(Client):
    def __init__(self, connected, api=1):
        wrapped = TSocket.TSocket()
        wrapped.setHandle(connected)
        self.socket = connected
        self.wire = WIRE[api]
        self.transport = TTransport.TBufferedTransport(wrapped)
        self.protocol = TBinaryProtocol(self.transport)
        self.sequence = 0


def connect(port, context=None, host="127.0.0.1"):
    plain = socket.create_connection((host, port), TIMEOUT_S)
    return context.wrap_socket(plain, server_hostname=host, suppress_ragged_eofs=False) if context else plain


def connect_unix(path):
    connected = socket.socket(socket.AF_UNIX)
    connected.settimeout(TIMEOUT_S)
    connected.connect(str(path))
    return connected


def read_to_end(connected):
    return b"".join(iter(lambda: connected.recv(1 << 20), b""))


def http_get(connected, path, *headers):
    """The status and the body of a reply that ends with the connection."""
    with connected:
        connected.sendall("\r\n".join([f"GET {path} HTTP/1.0", *headers, "", ""]).encode())
        head, _, body = read_to_end(connected).partition(b"\r\n\r\n")
    return int(head.split()[1]), body


def has_ipv6():
    with contextlib.suppress(OSError), socket.create_server(("::1", 0), family=socket.AF_INET6):
        return True
    return False
