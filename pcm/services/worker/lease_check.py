"""The last check, just before a create leaves, that this worker still owns the attempt.

Between the claim and the create, an adapter may log in, make other calls and wait for the rate
limit, and the whole process may be frozen. If the lease runs out meanwhile, another worker may
send the same attempt. So the check has to run inside `Adapter.create`, after all of that:

1. `remote/submitting.py` passes the check for one attempt to `PlatformHandle.create`.
2. That calls the adapter inside `LeaseCheck.applying`.
3. The adapter, or `HttpClient.send` on its behalf, calls `Site.before_request(True)`.
4. That is `PlatformHandle._before_request`, which calls `LeaseCheck.require`.

The check cannot be an argument all the way, because one adapter serves many creates at once and
the adapter contract gives `before_request` nothing that identifies the attempt. A context
variable carries it from step 2 to step 4.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from pcm.platforms import Unreachable


class Withheld(Unreachable):
    """PCM itself kept a request from leaving. This says nothing about the platform's health."""


class LeaseCheck:
    def __init__(self) -> None:
        self._owns_lease: ContextVar[Callable[[], bool]] = ContextVar("owns_lease")

    @contextmanager
    def applying(self, owns_lease: Callable[[], bool]) -> Iterator[None]:
        """Make `require` ask this function, for the calling thread and until the block ends."""
        token = self._owns_lease.set(owns_lease)
        try:
            yield
        finally:
            self._owns_lease.reset(token)

    def require(self) -> None:
        """Raise `Withheld` unless the create that this thread is making may still be sent."""
        owns_lease = self._owns_lease.get(None)
        if owns_lease is None:
            raise RuntimeError("a creating request must be sent by the thread that runs `create`")
        if not owns_lease():
            raise Withheld("the worker may no longer send this job")
