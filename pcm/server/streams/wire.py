"""Writes server-sent events, and the reply that carries them."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import ExitStack, aclosing, suppress

from fastapi import Response
from starlette.types import Message, Receive, Scope, Send

from pcm.server import replies
from pcm.server.streams.access_hub import AccessHub
from pcm.server.streams.hub import Follower

MEDIA_TYPE = "text/event-stream"
HEARTBEAT_SECONDS = 15
END = b"event: end\ndata: {}\n\n"

_HEARTBEAT = b": heartbeat\n\n"
# A caller who has stopped reading is not waited for any longer than this when the stream ends.
_LAST_WORDS_SECONDS = 1
# JSON allows these inside a string, but some libraries split a stream into lines at them.
_LINE_BREAKS = {each.encode(): b"\\u%04x" % ord(each) for each in "\x85\u2028\u2029"}


def message(position: int, value: object) -> bytes:
    """Return a message of the default type. A stream that resumes at `position` follows on."""
    return b"id: %d\ndata: %b\n\n" % (position, _one_line(value))


class EventStream(Response):
    """Sends the messages of a generator. It closes `held` when the stream is over."""

    def __init__(
        self,
        messages: AsyncGenerator[bytes, None],
        follower: Follower,
        access: AccessHub,
        held: ExitStack,
    ) -> None:
        self.status_code, self.media_type, self.background = 200, MEDIA_TYPE, None
        self.init_headers(replies.HEADERS | {"X-Accel-Buffering": "no"})
        self._messages, self._follower, self._access, self._held = messages, follower, access, held

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._held:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            heartbeats, last_words = asyncio.create_task(_send_heartbeats(send)), b""
            try:
                await self._access.supervise(self._follower, self._send_messages(send))
            except Exception as error:
                shown = replies.for_caller(error).to_json()
                last_words = b"event: error\ndata: %b\n\n" % _one_line(shown)
            finally:
                heartbeats.cancel()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_WORDS_SECONDS):
                    await send(_body(last_words, more=False))

    async def _send_messages(self, send: Send) -> None:
        # `send` waits while the caller is not reading, so nothing more is read for them meanwhile.
        async with aclosing(self._messages):
            async for data in self._messages:
                await send(_body(data))


async def _send_heartbeats(send: Send) -> None:
    """Keep proxies from closing a quiet stream. The first makes them pass the headers on."""
    while True:
        await send(_body(_HEARTBEAT))
        await asyncio.sleep(HEARTBEAT_SECONDS)


def _body(data: bytes, *, more: bool = True) -> Message:
    return {"type": "http.response.body", "body": data, "more_body": more}


def _one_line(value: object) -> bytes:
    text = replies.to_bytes(value)
    if not text.isascii():
        for character, escaped in _LINE_BREAKS.items():
            text = text.replace(character, escaped)
    return text
