"""Follows many streams, in a process of its own, and notes when each message arrives."""

import json
import selectors
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from benchmarks.speed.api_server import HOST


class Stream(NamedTuple):
    token: str
    path: str


class Message(NamedTuple):
    arrived_at: float
    data: dict[str, Any]


@contextmanager
def following(port: int, streams: Sequence[Stream]) -> Iterator[list[list[Message]]]:
    """Keep the streams open during the block. The list then has the messages of each of them."""
    context, received = get_context("spawn"), list[list[Message]]()
    ours, theirs = context.Pipe()
    process = context.Process(target=_follow, args=(port, streams, theirs))
    process.start()
    theirs.close()
    try:
        ours.recv()
        yield received
        ours.send("stop")
        received.extend(list(_messages(pieces)) for pieces in ours.recv())
    finally:
        process.kill()
        process.join()


def _follow(port: int, streams: Sequence[Stream], parent: Connection) -> None:
    """Only collect the bytes, so as to take little of the CPU that the server needs."""
    selector, received = selectors.DefaultSelector(), []
    for token, path in streams:
        connection = socket.create_connection((HOST, port))
        headers = f"Host: {HOST}\r\nAuthorization: Bearer {token}\r\nAccept: text/event-stream"
        connection.sendall(f"GET {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        if not (first := connection.recv(2**16)).startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{path} was answered with {first!r}")
        received.append([(time.time(), first)])
        selector.register(connection, selectors.EVENT_READ, (connection, received[-1]))
    selector.register(parent, selectors.EVENT_READ)
    parent.send("ready")
    while True:
        for key, _ in selector.select():
            if key.fileobj is parent:
                parent.send(received)
                return
            connection, pieces = key.data
            if not (data := connection.recv(2**16)):
                raise RuntimeError("the server closed a stream")
            pieces.append((time.time(), data))


def _messages(pieces: Sequence[tuple[float, bytes]]) -> Iterator[Message]:
    """Yield a stream's messages. HTTP's chunks end only between messages, so they are ignored."""
    unfinished = b""
    for arrived_at, data in pieces:
        *lines, unfinished = (unfinished + data).split(b"\n")
        for line in lines:
            if line.startswith(b"data: "):
                yield Message(arrived_at, json.loads(line.removeprefix(b"data: ")))
