"""What the requests of one server process share: the database, the threads and the limits.

None of it is state that another server would need.
"""

import asyncio
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pcm.config import Config
from pcm.domain.errors import ServerUnavailable
from pcm.server.limits import THREADS, Limits
from pcm.server.paced_placing import with_paced_placing
from pcm.server.threads import Threads
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting

T = TypeVar("T")


@dataclass(frozen=True)
class _Ended(Generic[T]):
    result: T


class Runtime:
    def __init__(
        self, config: Config, context: Context | None = None, *, is_demo: bool = False
    ) -> None:
        """Without a `context`, the database is opened on first use, so it may be down at first."""
        self.config = config
        self.is_demo = is_demo
        """Whether the console must say that what it shows is sample data."""
        self.flower_url = config.api.flower_url
        """Where the console links to Flower. `pcm up` sets it when it has started one."""
        self.limits = Limits(config.api)
        self.closing = asyncio.Event()
        """Set when the server begins to shut down. Streams and waits end then."""
        self._context = context
        self._opening = threading.Lock()
        self._threads = Threads(THREADS)

    async def run(self, work: Callable[[Context], T]) -> T:
        """Call a service in a thread. The context is the server's own, which may do anything."""
        return await self._threads.run(lambda: work(self._open()))

    async def wait_for(self, waiting: Waiting[T], caller_left: "asyncio.Future[None]") -> T:
        """Return the result of a waiting service, which has a thread only between its pauses."""
        while not isinstance(step := await self._threads.run(lambda: _step(waiting)), _Ended):
            await asyncio.wait([caller_left], timeout=step)
            if caller_left.done() or self.closing.is_set():
                await self._threads.run(waiting.close)
                raise ServerUnavailable("the server is shutting down; ask again")
        return step.result

    def close(self) -> None:
        self._threads.shutdown()
        if self._context:
            self._context.close()

    def _open(self) -> Context:
        if self._context is None:
            # Connecting may take long, so threads do not queue up for it. Only one result is kept.
            opened = with_paced_placing(Context.open(self.config, self.config.broker_url))
            with self._opening:
                self._context = self._context or opened
            if self._context is not opened:
                opened.close()
        return self._context


def _step(waiting: Waiting[T]) -> float | _Ended[T]:
    """Run a service up to its next pause, and return that, or else up to its end."""
    try:
        while not (pause := next(waiting)):
            pass
    except StopIteration as end:
        return _Ended(end.value)
    return pause
