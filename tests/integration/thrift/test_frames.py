"""Frames and HTTP are only wrappings, and a request's elements are limited."""

import contextlib
import http.client
import random
import socket
import struct

import pytest


def call(name, sequence=0, arguments=b""):
    return struct.pack(">II", 0x80010001, len(name)) + name + struct.pack(">I", sequence) + arguments + b"\0"


def framed(*pieces):
    return b"".join(struct.pack(">I", len(piece)) + piece for piece in pieces)


def exchange(server, request, count=1):
    with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
        connection.sendall(request)
        with connection.makefile("rb") as replies:
            return [replies.read(struct.unpack(">I", replies.read(4))[0]) for _ in range(count)]


@pytest.mark.parametrize("seed", range(5))
def test_messages_and_frames_need_not_line_up(server, seed):
    calls = [call(b"getThriftServerType", sequence) for sequence in range(30)]
    stream = b"".join(calls)
    cuts = [0, *sorted(random.Random(seed).choices(range(1, len(stream)), k=4**seed)), len(stream)]
    pieces = [stream[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]
    assert exchange(server, framed(*pieces), 30) == exchange(server, framed(*calls), 30)


def test_a_request_of_too_many_elements_is_refused_and_the_next_is_served(server):
    count = 2_000_001
    empty_structs = struct.pack(">BHBI", 15, 2, 12, count) + bytes(count)
    refusal, answer = exchange(server, framed(call(b"mutateRows", 1, empty_structs), call(b"getClusterId")), 2)
    assert b"more than 2,000,000 elements" in refusal
    assert answer.startswith(b"\x80\x01\x00\x02")


def test_http_needs_no_content_type_and_remembers_the_api(server):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as web:

        def send(method, body):
            web.request(method, "/any/path", body)
            reply = web.getresponse()
            return reply.status, reply.read()

        assert send("POST", call(b"getThriftServerType"))[1].endswith(b"\0\0\0\1\0")
        assert send("GET", call(b"listNamespaces"))[0] == 200
        assert send("POST", call(b"getThriftServerType"))[1].endswith(b"\0\0\0\2\0")
        assert send("PUT", call(b"listNamespaces"))[0] == 405
        status, text = send("POST", call(b"listNamespaces")[:-1])
        assert (status, b"ends too soon" in text) == (500, True)
