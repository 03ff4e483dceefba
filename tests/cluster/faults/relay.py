"""A region server that misbehaves on request: it passes HBase's RPC on to a `rowgate serve`, frame by frame."""

import contextlib
import socket
import struct
import threading
from dataclasses import dataclass

from harness.rpc_client import META, decode, delimited, encode, sized, take_delimited
from harness.server import free_port

HBASE = "org.apache.hadoop.hbase."
REFUSAL_ID = 2**32 - 1  # of the reply that tells why a server is about to hang up


def reply_frame(call_id, message, block=b""):
    header = {1: call_id, 3: {1: len(block)} if block else None}
    return sized(delimited(encode(header)) + delimited(encode(message)) + block)


def failure_frame(call_id, name, text="as the test asks", final=False):
    name = name if name.startswith("java.") else HBASE + name
    trace = f"{name}: {text}\n\tat org.example.Server.call(Server.java:1)\n"
    return sized(delimited(encode({1: call_id, 2: {1: name, 2: trace, 5: int(final)}})))


def read_frame(stream):
    """With its length."""
    length = stream.read(4)
    if len(length) < 4:
        raise ConnectionError("the peer has hung up")
    return length + stream.read(struct.unpack(">I", length)[0])


@dataclass
class Call:
    id: int
    method: str
    request: dict
    frame: bytes
    client: socket.socket
    upstream: socket.socket

    def run(self):
        """Has the real server carry it out, and returns the reply's frame."""
        self.upstream.sendall(self.frame)
        with self.upstream.makefile("rb") as stream:
            return read_frame(stream)


# ---- What a relay can do with a call. Each returns the bytes of the reply. ----


def pass_on(call):
    return call.run()


def lose_reply(call):
    call.run()
    raise ConnectionError("as the test asks")


def stall(_call):
    return b""


def fail_with(name, **options):
    return lambda call: failure_frame(call.id, name, **options)


def answer_with(message, block=b""):
    return lambda call: reply_frame(call.id, message, block)


class Relay:
    """`calls` lists what it has had, apart from lookups in hbase:meta, which `lookups` counts."""

    def __init__(self, target_port, port=None):
        self.target_port = target_port
        self.port = port or free_port()
        self.address = f"127.0.0.1:{self.port}"
        self.calls = []
        self.lookups = 0
        self.moved = {}  # table name -> the relay that hbase:meta is to name for it
        self.refusal = None  # bytes to answer a new connection with, before hanging up
        self._plans = {}
        self._sockets = []
        self._lock = threading.Lock()
        self._listener = None

    def __enter__(self):
        self._listener = socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.crash()

    def plan(self, method, actions):
        """The next calls of `method` meet these actions, one each. Later ones are passed on.

        The method "lookup" stands for all calls to hbase:meta.
        """
        self._plans[method] = iter(actions)

    def count(self, method):
        return sum(call.method == method for call in self.calls)

    def hang_up(self):
        with self._lock:
            while self._sockets:
                with contextlib.suppress(OSError):
                    self._sockets.pop().shutdown(socket.SHUT_RDWR)

    def crash(self):
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.hang_up()

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with self._lock:
                    self._sockets.append(client)
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client, client.makefile("rb") as stream:
            preamble = stream.read(6)
            if self.refusal is not None:
                client.sendall(self.refusal)
                return
            with socket.create_connection(("127.0.0.1", self.target_port)) as upstream:
                upstream.sendall(preamble + read_frame(stream))
                while True:
                    client.sendall(self._answer(read_frame(stream), client, upstream))

    def _answer(self, frame, client, upstream):
        header, at = take_delimited(frame, 4)
        header = decode(header)
        call = Call(header[1][0], header[3][0].decode(), decode(take_delimited(frame, at)[0]), frame, client, upstream)
        if META in frame:
            return self._look_up(call)
        with self._lock:
            self.calls.append(call)
            action = next(self._plans.get(call.method, iter([])), pass_on)
        return action(call)

    def _look_up(self, call):
        with self._lock:
            self.lookups += 1
            action = next(self._plans.get("lookup", iter([])), pass_on)
        reply = action(call)
        for table, relay in list(self.moved.items()):
            if f"{table},".encode() in call.frame:
                return reply.replace(self.address.encode(), relay.address.encode())  # ports are equally long
        return reply
