"""Defines `Hub`, a task that polls the database on behalf of many followers."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, TypeVar

from pcm.domain.errors import DatabaseUnavailable, PcmError
from pcm.server import replies
from pcm.server.callers import Caller
from pcm.server.runtime import Runtime
from pcm.services.shared.context import Context

log = logging.getLogger(__name__)

T = TypeVar("T")

# A hub rests this many times as long as it has worked, and so uses about a tenth of a core.
_REST_PER_WORK = 9
_OUTAGE_PAUSE_SECONDS = 1
# Followers are woken a few at a time, so that other requests get their turns in between.
_WOKEN_AT_ONCE = 8
_LONGEST_REST_BETWEEN_WAKES = 0.02
_FOLLOWERS_READING_AT_ONCE = 2


class Follower:
    """One open stream or wait."""

    def __init__(self, caller: Caller) -> None:
        assert caller.principal is not None, "only an authenticated caller may follow"
        self.caller = caller
        self.principal = caller.principal
        self.news = asyncio.Event()
        """The hub sets this when it has something for the follower."""
        self.stopped: asyncio.Future[PcmError] = asyncio.get_running_loop().create_future()
        """Gets the error with which the stream must end, if it must."""

    def stop(self, error: PcmError) -> None:
        if not self.stopped.done():
            self.stopped.set_result(error)

    async def wait_for_news(self) -> None:
        await self.news.wait()
        self.news.clear()


F = TypeVar("F", bound=Follower)


class Hub(ABC, Generic[F]):
    """Runs rounds for as long as it has followers. Only the event loop's thread may use it."""

    def __init__(self, runtime: Runtime) -> None:
        self.followers: set[F] = set()
        self._runtime = runtime
        self._task: asyncio.Task[None] | None = None
        self._seconds_worked = 0.0
        self._round_succeeded = asyncio.Event()
        self._reading = asyncio.Semaphore(_FOLLOWERS_READING_AT_ONCE)

    @contextmanager
    def serving(self, follower: F) -> Iterator[None]:
        self.followers.add(follower)
        self._task = self._task or asyncio.create_task(self._run_rounds())
        try:
            yield
        finally:
            self.followers.discard(follower)

    async def read_as(self, follower: F, work: Callable[[Context], T]) -> T:
        """Call a service as one follower. In an outage, try again once a round has succeeded."""
        while True:
            try:
                async with self._reading:
                    return await follower.caller.run(work)
            except DatabaseUnavailable:
                await self._round_succeeded.wait()

    @abstractmethod
    async def _round(self) -> float:
        """Poll once for all followers, and return the least number of seconds to pause for."""

    def _forget(self) -> None:
        """Drop whatever was kept from round to round, because the last follower has left."""

    async def _call(self, work: Callable[[Context], T]) -> T:
        """Call a service with the server's own rights, and count the processor time it takes."""

        def timed(context: Context) -> tuple[T, float]:
            began = time.thread_time()
            return work(context), time.thread_time() - began

        result, seconds = await self._runtime.run(timed)
        self._seconds_worked += seconds
        return result

    async def _wake(self, followers: Sequence[F]) -> None:
        for first in range(0, len(followers), _WOKEN_AT_ONCE):
            began = time.thread_time()
            for follower in followers[first : first + _WOKEN_AT_ONCE]:
                follower.news.set()
            # The followers that were just woken run before this task does again.
            await asyncio.sleep(0)
            rest = (time.thread_time() - began) * _REST_PER_WORK
            await asyncio.sleep(min(rest, _LONGEST_REST_BETWEEN_WAKES))

    async def _run_rounds(self) -> None:
        in_outage = False
        while self.followers:
            self._seconds_worked, pause = 0, float(_OUTAGE_PAUSE_SECONDS)
            try:
                pause = await self._round()
            except DatabaseUnavailable as error:
                if not in_outage:
                    log.warning("streams are waiting for the database: %s", error)
                in_outage = True
            except Exception as error:
                shown = replies.for_caller(error)
                for follower in self.followers:
                    follower.stop(shown)
            else:
                in_outage = False
                self._round_succeeded.set()
                self._round_succeeded.clear()
            await asyncio.sleep(max(pause, self._seconds_worked * _REST_PER_WORK))
        self._task = None
        self._forget()
