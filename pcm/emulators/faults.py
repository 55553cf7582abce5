"""Failures between a client and a platform: switches that stay on, and faults to inject."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TypeVar

from pcm.emulators.messages import Response, error_page

Work = Callable[[], Response]
"""A function that handles the request as the platform would, and returns the reply."""

ErrorResponder = Callable[[int | str], Response]
"""A function that returns the platform's reply for one of its own error codes."""


class Fault(ABC):
    @abstractmethod
    def apply(self, work: Work, error: ErrorResponder) -> Response | None:
        """Return the reply to send, or None to close the connection without one."""


@dataclass(frozen=True)
class DropReply(Fault):
    """Handles the request, then closes the connection without replying."""

    def apply(self, work: Work, error: ErrorResponder) -> None:
        work()


@dataclass(frozen=True)
class HttpError(Fault):
    """Replies with a proxy's HTML error page. The request is handled first only if `after`."""

    status: int
    after: bool = False

    def apply(self, work: Work, error: ErrorResponder) -> Response:
        if self.after:
            work()
        return error_page(self.status)


@dataclass(frozen=True)
class ErrorReply(Fault):
    """Replies with one of the platform's error codes. The request is handled first if `after`."""

    code: int | str
    after: bool = False

    def apply(self, work: Work, error: ErrorResponder) -> Response:
        if self.after:
            work()
        return error(self.code)


@dataclass(frozen=True)
class Throttle(Fault):
    """Replies 429 without handling the request.

    `retry_after` is a number of seconds or the text of the `Retry-After` header. None leaves the
    header out.
    """

    retry_after: float | str | None

    def apply(self, work: Work, error: ErrorResponder) -> Response:
        if self.retry_after is None:
            return error_page(429)
        return error_page(429).with_headers(
            {"Retry-After": str(self.retry_after).removesuffix(".0")}
        )


@dataclass(frozen=True)
class Garbage(Fault):
    """Handles the request, then replies 200 with a body that cannot be parsed."""

    body: bytes = b"\x00\xff\xfe<<not what was asked for>>"

    def apply(self, work: Work, error: ErrorResponder) -> Response:
        work()
        return Response(200, self.body, {"Content-Type": "application/json"})


@dataclass(frozen=True)
class Truncated(Fault):
    """Handles the request, then replies 200 with the first half of the real body."""

    def apply(self, work: Work, error: ErrorResponder) -> Response:
        response = work()
        return replace(response, status=200, body=response.body[: len(response.body) // 2])


class Stall(Fault):
    """Makes a request wait until `release` is called.

    The request is handled before the wait if `after` is true, and after the wait otherwise. The
    event `reached` is set when the wait begins.
    """

    def __init__(self, after: bool = True) -> None:
        self.after = after
        self.reached = threading.Event()
        self._released = threading.Event()

    def release(self) -> None:
        self._released.set()

    def apply(self, work: Work, error: ErrorResponder) -> Response:
        response = work() if self.after else None
        self.reached.set()
        self._released.wait()
        return response or work()


@dataclass(eq=False)
class _Injection:
    fault: Fault
    operation: str | None
    times: int | None
    job: str | None


_AnyFault = TypeVar("_AnyFault", bound=Fault)


class Faults:
    """An emulator's fault switches, and the injected faults that wait for a matching request."""

    def __init__(
        self,
        operations: Callable[[], Collection[str]],
        error: ErrorResponder,
        on_outage: Callable[[], None],
    ) -> None:
        self.latency = 0.0
        self.listing_delay = 0.0
        self._operations = operations
        self._error = error
        self._on_outage = on_outage
        self._outage = False
        self._hang = False
        self._closed = False
        self._changed = threading.Condition()
        self._injections: list[_Injection] = []
        self._stalls: list[Stall] = []

    @property
    def outage(self) -> bool:
        """While true, nothing listens on the port."""
        return self._outage

    @outage.setter
    def outage(self, outage: bool) -> None:
        self._outage = outage
        self._on_outage()

    @property
    def hang(self) -> bool:
        """While true, requests wait. They are then handled, even if their client has left."""
        return self._hang

    @hang.setter
    def hang(self, hang: bool) -> None:
        with self._changed:
            self._hang = hang
            self._changed.notify_all()

    def inject(
        self,
        fault: _AnyFault,
        on: str | None = "create",
        times: int | None = 1,
        job: str | None = None,
    ) -> _AnyFault:
        """Apply `fault` to the next `times` matching requests, and return it.

        If several faults match a request, the one that was injected first is applied.
        """
        if on is not None and on not in self._operations():
            raise ValueError(f"no operation {on!r}; there are {sorted(self._operations())}")
        if times is not None and times < 1:
            raise ValueError("times must be at least 1, or None for every request")
        if isinstance(fault, ErrorReply):
            self._error(fault.code)  # An unknown code should fail here, not on a server thread.
        with self._changed:
            self._injections.append(_Injection(fault, on, times, job))
            if isinstance(fault, Stall):
                self._stalls.append(fault)
        return fault

    def clear(self) -> None:
        """Drop the injected faults, release stalled requests and turn every switch off."""
        self._drop_injections()
        self.latency = self.listing_delay = 0.0
        self.hang = self.outage = False

    def close(self) -> None:
        """Wake every waiting request, and make no later request wait."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._drop_injections()

    def apply(self, operation: str, jobs: Collection[str], work: Work) -> Response | None:
        """Apply the switches and the first matching fault to a request about `jobs`.

        Return the reply to send, or None to close the connection without one.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._closed, self.latency)
            self._changed.wait_for(lambda: self._closed or not self._hang)
            if self._closed:
                return None
            fault = self._take_matching_fault(operation, jobs)
        return work() if fault is None else fault.apply(work, self._error)

    def _take_matching_fault(self, operation: str, jobs: Collection[str]) -> Fault | None:
        for injection in self._injections:
            if injection.operation in (None, operation) and injection.job in (None, *jobs):
                if injection.times is not None:
                    injection.times -= 1
                if injection.times == 0:
                    self._injections.remove(injection)
                return injection.fault
        return None

    def _drop_injections(self) -> None:
        with self._changed:
            self._injections.clear()
            while self._stalls:
                self._stalls.pop().release()
