"""The reply that sends a file a piece at a time. A browser saves it, and never shows it."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from urllib.parse import quote

from fastapi import Response
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from pcm.domain.errors import PcmError
from pcm.server import replies
from pcm.server.callers import Caller

log = logging.getLogger(__name__)

MEDIA_TYPE = "application/octet-stream"

_CONFIRM_SECONDS = 2
_STALLED_SECONDS = 120

ReadNext = Callable[["asyncio.Future[None]"], Awaitable[bytes]]
"""Returns the next piece, or nothing at the end. Its argument is done once the caller has left."""


def in_thread(pieces: Iterator[bytes]) -> ReadNext:
    """Return a reader of pieces that may each block while they are made."""
    return lambda _caller_left: run_in_threadpool(next, pieces, b"")


def attachment_headers(name: str | None) -> dict[str, str]:
    headers = replies.HEADERS | {
        "Content-Disposition": "attachment",
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "X-Accel-Buffering": "no",
    }
    if name is not None:
        plain, exact = re.sub(r"[^A-Za-z0-9._-]", "_", name), quote(name, safe="")
        headers["Content-Disposition"] += f"; filename=\"{plain}\"; filename*=UTF-8''{exact}"
    return headers


class Download(Response):
    """Sends the pieces, and closes `held` afterwards.

    If it cannot go on, it hangs up. The caller can tell that from the length or, without one, from
    the missing last chunk.
    """

    def __init__(
        self,
        status: int,
        headers: dict[str, str],
        first: bytes,
        read_next: ReadNext,
        caller: Caller,
        held: ExitStack,
    ) -> None:
        self.status_code, self.media_type, self.background = status, MEDIA_TYPE, None
        self.init_headers(headers)
        self._piece, self._read_next, self._caller, self._held = first, read_next, caller, held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._held:
            gone = asyncio.create_task(self._caller.until_gone())
            self._held.callback(gone.cancel)
            start = {"status": self.status_code, "headers": self.raw_headers}
            await send({"type": "http.response.start", **start})
            try:
                await self._send_pieces(send, gone)
            except (PcmError, TimeoutError) as error:
                log.warning(
                    "a download was cut short: %s", str(error) or "the caller reads nothing"
                )

    async def _send_pieces(self, send: Send, gone: "asyncio.Task[None]") -> None:
        caller, confirmed_at = self._caller, time.monotonic()
        while self._piece:
            # `send` waits while the caller is not reading, so no more is read for them meanwhile.
            async with asyncio.timeout(_STALLED_SECONDS):
                await send({"type": "http.response.body", "body": self._piece, "more_body": True})
            if gone.done():
                return
            self._piece = await self._read_next(gone)
            if self._piece and time.monotonic() - confirmed_at > _CONFIRM_SECONDS:
                if caller.runtime.closing.is_set():
                    return
                await caller.confirm()
                confirmed_at = time.monotonic()
        await send({"type": "http.response.body"})
