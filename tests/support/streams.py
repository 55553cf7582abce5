"""Reads server-sent events over real HTTP, as a browser's `EventSource` parses them."""

import json
import queue
import socket
import threading
from contextlib import ExitStack, suppress
from typing import NamedTuple

import pytest

CLOSED = "closed"


class Message(NamedTuple):
    event: str
    id: int | None = None
    data: object = None


class Stream:
    """An open stream. A thread reads it, and a last message of type `CLOSED` marks its end."""

    def __init__(self, session, path, headers=None):
        headers = {"Accept": "text/event-stream"} | (headers or {})
        self.response = session.get(path, headers=headers, stream=True)
        assert self.response.status_code == 200, self.response.text
        self.comments = 0
        self._socket = self.response.raw.connection.sock
        self._messages = queue.Queue()
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def next(self, rig=None):
        """Return the next message. With a rig, be its worker in the meantime."""
        for _ in range(1200):
            with suppress(queue.Empty):
                return self._messages.get(timeout=0.05)
            if rig:
                rig.step()
        raise AssertionError("no message came")

    def take(self, count, rig=None):
        return [self.next(rig) for _ in range(count)]

    def rest(self, rig=None):
        """Return every message until the server closes the stream."""
        return list(iter(lambda: self.next(rig), Message(CLOSED)))

    def close(self):
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join()
        self.response.close()

    def _read(self):
        unread = b""
        with suppress(OSError):
            for chunk in self.response.iter_content(None):
                *blocks, unread = (unread + chunk).split(b"\n\n")
                for block in blocks:
                    self._parse(block.decode())
            self._messages.put(Message(CLOSED))

    def _parse(self, block):
        fields = dict(line.split(": ", 1) for line in block.splitlines())
        if "data" not in fields:
            self.comments += 1
            return
        position = int(fields["id"]) if "id" in fields else None
        event = fields.get("event", "message")
        self._messages.put(Message(event, position, json.loads(fields["data"])))


END = Message("end", None, {})


@pytest.fixture
def follow(serve):
    """`follow(session, path)` gives a `Stream`, which is closed before its server is."""
    with ExitStack() as stack:

        def follow(*arguments):
            stream = Stream(*arguments)
            stack.callback(stream.close)
            return stream

        yield follow
