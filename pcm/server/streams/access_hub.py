"""Ends a stream or a wait when its caller may no longer have it, leaves, or the server closes."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from pcm.domain.errors import ServerUnavailable
from pcm.domain.identity.principal import Principal
from pcm.server.callers import AUTHENTICATION_SECONDS, RIGHTS_CHANGED
from pcm.server.streams.hub import Follower, Hub
from pcm.services.identity import authentication

T = TypeVar("T")


class AccessHub(Hub[Follower]):
    """Authenticates all followers again in each round."""

    async def supervise(self, follower: Follower, work: Coroutine[Any, Any, T]) -> T:
        """Return the result of the work. If it must end early, cancel it and raise the cause."""
        working = asyncio.create_task(work)
        gone = asyncio.create_task(follower.caller.until_gone())
        closing = asyncio.create_task(self._runtime.closing.wait())
        tasks: list[asyncio.Future[Any]] = [working, gone, closing]
        try:
            with self.serving(follower):
                await asyncio.wait([*tasks, follower.stopped], return_when=asyncio.FIRST_COMPLETED)
            if working.done():
                return working.result()
            if follower.stopped.done():
                # Many followers may share the error, which must not collect all their tracebacks.
                raise follower.stopped.result().with_traceback(None)
            raise ServerUnavailable("the server is shutting down; ask again")
        finally:
            for task in tasks:
                task.cancel()

    async def _round(self) -> float:
        followers = list(self.followers)
        presented = {each.caller.credential for each in followers}
        outcomes = await self._call(lambda x: authentication.authenticate_many(x, presented))
        for follower in followers:
            outcome = outcomes[follower.caller.credential]
            if not isinstance(outcome, Principal):
                follower.stop(outcome)
            elif outcome != follower.principal:
                follower.stop(ServerUnavailable(RIGHTS_CHANGED))
        return AUTHENTICATION_SECONDS
