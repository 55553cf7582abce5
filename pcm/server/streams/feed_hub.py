"""Follows events. One round reads the new ones into a buffer, from which followers take theirs."""

import asyncio
from bisect import bisect_right
from collections import deque
from collections.abc import AsyncGenerator, Iterable
from operator import attrgetter
from typing import NamedTuple

from pcm.domain.events import Event
from pcm.domain.identity.principal import Principal
from pcm.server.callers import Caller
from pcm.server.runtime import Runtime
from pcm.server.streams import wire
from pcm.server.streams.hub import Follower, Hub
from pcm.services.notifications import feed_following
from pcm.services.notifications.feed_following import Backlog, Batch, Tail, Topic
from pcm.services.shared.context import Context

BUFFERED_EVENTS = 10_000
_BATCH_EVENTS = 2000
# This many events make about 64 KiB.
_PIECE_EVENTS = 250
_INTERVAL_SECONDS = 0.1

_ID = attrgetter("id")


class FeedFollower(Follower):
    def __init__(
        self, caller: Caller, job_id: str | None, topics: frozenset[Topic], cursor: int
    ) -> None:
        super().__init__(caller)
        self.job_id, self.topics = job_id, topics
        self.cursor = cursor
        """The follower has had all of its events up to this id."""
        self.ends_at: int | None = None
        """Once the job or the sweep has ended, the cursor at which its stream ends."""

    def advance(self, cursor: int) -> None:
        self.cursor = max(self.cursor, cursor)


class _Entry(NamedTuple):
    id: int
    event: Event
    message: bytes | None
    """The encoded event, unless part of it is concealed from some readers."""


class _EncodedBatch:
    """A batch whose events are listed by topic, and are encoded once for all followers."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.by_topic: dict[Topic, list[_Entry]] = {}
        self._variants: dict[tuple[int, str], bytes] = {}
        for event in batch.events:
            message = _encoded(event) if batch.is_the_same_for_all(event) else None
            entry = _Entry(event.id, event, message)
            for topic in batch.topics_of(event):
                self.by_topic.setdefault(topic, []).append(entry)

    def take_piece(self, follower: FeedFollower) -> bytes:
        """Return the follower's next messages from this batch, and move its cursor past them."""
        lists = [self.by_topic[topic] for topic in follower.topics if topic in self.by_topic]
        entries = lists[0] if len(lists) == 1 else _merged(lists)
        first = bisect_right(entries, follower.cursor, key=_ID)
        piece = entries[first : first + _PIECE_EVENTS]
        follower.advance(piece[-1].id if len(piece) == _PIECE_EVENTS else self.batch.upto)
        return b"".join([x.message or self._variant(follower.principal, x.event) for x in piece])

    def _variant(self, reader: Principal, event: Event) -> bytes:
        seen = self.batch.as_seen_by(reader, event)
        if (key := (seen.id, seen.message)) not in self._variants:
            self._variants[key] = _encoded(seen)
        return self._variants[key]


class FeedHub(Hub[FeedFollower]):
    def __init__(self, runtime: Runtime) -> None:
        super().__init__(runtime)
        self._forget()

    async def messages(self, follower: FeedFollower) -> AsyncGenerator[bytes, None]:
        with self.serving(follower):
            while not self._buffer:
                await follower.wait_for_news()
            # The job may have ended before the follower joined, which only the database can tell.
            piece = await self._catch_up(follower)
            while True:
                if piece:
                    yield piece
                if follower.ends_at is not None and follower.cursor >= follower.ends_at:
                    yield wire.END
                    return
                piece = await self._next_piece(follower)

    async def _next_piece(self, follower: FeedFollower) -> bytes:
        if follower.cursor >= self._buffer[-1].batch.upto:
            await follower.wait_for_news()
        else:
            # A follower with much to take must not keep the event loop to itself.
            await asyncio.sleep(0)
        if follower.cursor < self._buffer[0].batch.after:
            return await self._catch_up(follower)
        index = bisect_right(self._buffer, follower.cursor, key=lambda each: each.batch.upto)
        return self._buffer[index].take_piece(follower) if index < len(self._buffer) else b""

    async def _catch_up(self, follower: FeedFollower) -> bytes:
        after, upto = follower.cursor, self._buffer[-1].batch.upto

        def read(context: Context) -> tuple[Backlog, bytes]:
            backlog = feed_following.catch_up(context, follower.job_id, after, upto, _PIECE_EVENTS)
            return backlog, b"".join(map(_encoded, backlog.events))

        backlog, piece = await self.read_as(follower, read)
        follower.advance(backlog.upto)
        if backlog.ends_at is not None:
            follower.ends_at = backlog.ends_at
        return piece

    def _forget(self) -> None:
        self._tail = Tail()
        # Each batch begins where the one before it ends.
        self._buffer: deque[_EncodedBatch] = deque()
        self._buffered_events = 0

    async def _round(self) -> float:
        def read(context: Context) -> _EncodedBatch | None:
            batch = self._tail.read(context, _BATCH_EVENTS)
            return _EncodedBatch(batch) if batch else None

        if (new := await self._call(read)) is None:
            return _INTERVAL_SECONDS
        follows_on = bool(self._buffer) and self._buffer[-1].batch.upto == new.batch.after
        if not follows_on:
            self._buffer.clear()
            self._buffered_events = 0
        self._add(new)
        await self._wake(self._concerned(new) if follows_on else list(self.followers))
        return 0 if new.batch.more else _INTERVAL_SECONDS

    def _add(self, new: _EncodedBatch) -> None:
        self._buffer.append(new)
        self._buffered_events += len(new.batch.events)
        while self._buffered_events > BUFFERED_EVENTS and len(self._buffer) > 1:
            self._buffered_events -= len(self._buffer.popleft().batch.events)

    def _concerned(self, new: _EncodedBatch) -> list[FeedFollower]:
        """Return the followers to wake. Move the others past the batch, so they never lag."""
        batch, topics, concerned = new.batch, new.by_topic.keys(), []
        for follower in self.followers:
            follower.ends_at = batch.ended.get(follower.job_id or "", follower.ends_at)
            if follower.ends_at is not None or not topics.isdisjoint(follower.topics):
                concerned.append(follower)
            elif follower.cursor >= batch.after:
                follower.advance(batch.upto)
        return concerned


def _encoded(event: Event) -> bytes:
    return wire.message(event.id, event.to_json())


def _merged(lists: Iterable[list[_Entry]]) -> list[_Entry]:
    return sorted({entry.id: entry for entries in lists for entry in entries}.values(), key=_ID)
