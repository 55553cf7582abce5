"""The threads in which the server calls services, which block on the database."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class Threads:
    """Gives work to the thread that finished last. Only the event loop's thread may call `run`.

    Its memory is the likeliest to be in the processor's cache. An executor with several threads
    uses them in turn, which takes about 4% more CPU for a small request.
    """

    def __init__(self, count: int) -> None:
        self._all = [ThreadPoolExecutor(1, "pcm-server") for _ in range(count)]
        self._idle = list(self._all)
        self._turns = asyncio.Semaphore(count)

    async def run(self, work: Callable[[], T]) -> T:
        """Return the result of the work. Callers wait in order while all the threads are busy."""
        await self._turns.acquire()
        loop, thread = asyncio.get_running_loop(), self._idle.pop()
        result = None
        try:
            result = loop.run_in_executor(thread, work)
            return await result
        finally:
            if result and result.cancelled():
                # The work may still be running, so the thread reports back when it is free.
                thread.submit(loop.call_soon_threadsafe, self._give_back, thread)
            else:
                self._give_back(thread)

    def shutdown(self) -> None:
        """Wait for all work to end."""
        for thread in self._all:
            thread.shutdown()

    def _give_back(self, thread: ThreadPoolExecutor) -> None:
        self._idle.append(thread)
        self._turns.release()
