"""Follows the event stream as a browser would: it reconnects with `Last-Event-ID`."""

import json
import threading
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import requests

from benchmarks.chaos.evidence import FollowedFeed

_PAUSE_SECONDS = 0.25
# A quiet stream has a heartbeat more often than this.
_SILENCE_SECONDS = 30


class Follower:
    def __init__(self, token: str) -> None:
        self.received = FollowedFeed()
        self.last_id = 0
        self._headers = {"Authorization": f"Bearer {token}", "Accept": "text/event-stream"}
        self._ending = threading.Event()
        self._thread = ThreadPoolExecutor(1)
        self._following: Future[None] | None = None

    def start(self, url: str) -> None:
        self._following = self._thread.submit(self._follow, f"{url}/v1/events")

    def close(self) -> None:
        """Wait for the stream to end, and raise the error that stopped the follower, if any."""
        self._ending.set()
        self._thread.shutdown()
        if self._following:
            self._following.result()

    def _follow(self, url: str) -> None:
        with requests.Session() as session:
            session.trust_env = False
            while not self._ending.wait(_PAUSE_SECONDS):
                headers = self._headers | {"Last-Event-ID": str(self.last_id)}
                with (
                    suppress(requests.RequestException),
                    session.get(
                        url, headers=headers, stream=True, timeout=_SILENCE_SECONDS
                    ) as reply,
                ):
                    self.received.statuses.append(reply.status_code)
                    if reply.ok:
                        self.read(reply.iter_lines(chunk_size=None))

    def read(self, lines: Iterable[bytes]) -> None:
        """Record each message at the blank line that ends it, so one that is cut short is lost."""
        fields: dict[bytes, bytes] = {}
        for line in lines:
            if line:
                name, _, value = line.partition(b": ")
                fields[name] = value
                continue
            if fields.get(b"event") == b"error":
                self.received.error_codes.append(json.loads(fields[b"data"])["error"]["code"])
            elif b"data" in fields:
                self.received.event_ids.append(json.loads(fields[b"data"])["id"])
                self.last_id = int(fields[b"id"])
            fields = {}
