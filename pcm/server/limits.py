"""Limits what one token can ask of a server. Only the event loop's thread may use these objects."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pcm.api_settings import ApiSettings
from pcm.domain.errors import RateLimited

THREADS = 12
# One token gets only some of the threads, so that its slow requests do not delay everybody's.
_THREADS_PER_TOKEN = 6
# Each upload takes room on the server's disk until it is stored. Further ones wait their turn.
_UPLOADS_PER_TOKEN = 4
# A token that has been quiet may make this many seconds' worth of requests at once.
_BURST_SECONDS = 10
# Each download holds a few MiB, and so has lower limits than other streams.
_DOWNLOADS, _DOWNLOADS_PER_TOKEN = 64, 16
_MAX_TOKENS_REMEMBERED = 10_000


@dataclass
class Allowance:
    """What one token has left."""

    requests: float
    counted_at: float
    streams: int = 0
    downloads: int = 0
    threads: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(_THREADS_PER_TOKEN)
    )
    uploads: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(_UPLOADS_PER_TOKEN)
    )


class Limits:
    def __init__(self, settings: ApiSettings) -> None:
        self._settings = settings
        self._burst = max(settings.rate_limit * _BURST_SECONDS, 1)
        self._allowances: dict[str, Allowance] = {}
        self._streams = self._downloads = 0

    def admit(self, token: str) -> Allowance:
        """Count one request, or raise `RateLimited`."""
        now, rate = time.monotonic(), self._settings.rate_limit
        # Inserting it again keeps the dictionary in the order of last use.
        allowance = self._allowances.pop(token, None) or Allowance(self._burst, now)
        self._allowances[token] = allowance
        if len(self._allowances) > _MAX_TOKENS_REMEMBERED:
            del self._allowances[next(k for k, v in self._allowances.items() if not v.streams)]
        earned = (now - allowance.counted_at) * rate
        allowance.requests, allowance.counted_at = (
            min(allowance.requests + earned, self._burst),
            now,
        )
        if allowance.requests < 1:
            raise RateLimited(f"too many requests: the limit is {rate:g} a second for each token")
        allowance.requests -= 1
        return allowance

    @contextmanager
    def stream(self, allowance: Allowance) -> Iterator[None]:
        """Count a stream or a waiting request for as long as it is open, or raise `RateLimited`."""
        if allowance.streams >= (most := self._settings.max_streams_per_token):
            raise RateLimited(
                f"too many open streams and waits: the limit is {most} for each token"
            )
        if self._streams >= (most := self._settings.max_streams):
            raise RateLimited(
                f"too many open streams and waits: the limit is {most} for the server"
            )
        allowance.streams += 1
        self._streams += 1
        try:
            yield
        finally:
            allowance.streams -= 1
            self._streams -= 1

    @contextmanager
    def download(self, allowance: Allowance) -> Iterator[None]:
        """Count a download, which is also a stream, while it lasts, or raise `RateLimited`."""
        if allowance.downloads >= _DOWNLOADS_PER_TOKEN or self._downloads >= _DOWNLOADS:
            raise RateLimited(
                f"too many downloads at once: the limit is {_DOWNLOADS_PER_TOKEN} for each token,"
                f" and {_DOWNLOADS} for the server"
            )
        with self.stream(allowance):
            allowance.downloads += 1
            self._downloads += 1
            try:
                yield
            finally:
                allowance.downloads -= 1
                self._downloads -= 1
