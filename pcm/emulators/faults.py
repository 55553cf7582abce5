"""What can go wrong between a client and a platform, as switches and as single faults."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TypeVar

from pcm.emulators.messages import Response, error_page

Work = Callable[[], Response]
"""Handles the request as the platform would, and gives the reply that it would send."""

ErrorWording = Callable[[int | str], Response]
"""Gives the platform's reply for one of its own error codes."""


class Fault(ABC):
    @abstractmethod
    def apply(self, work: Work, error: ErrorWording) -> Response | None:
        """Give the reply to send, or None to close the connection without one."""


@dataclass(frozen=True)
class DropReply(Fault):
    """Does the work, then closes the connection."""

    def apply(self, work: Work, error: ErrorWording) -> None:
        work()


@dataclass(frozen=True)
class HttpError(Fault):
    """A proxy's HTML page, instead of the work or after it."""

    status: int
    after: bool = False

    def apply(self, work: Work, error: ErrorWording) -> Response:
        if self.after:
            work()
        return error_page(self.status)


@dataclass(frozen=True)
class ErrorReply(Fault):
    """One of the platform's own error codes, instead of the work or after it."""

    code: int | str
    after: bool = False

    def apply(self, work: Work, error: ErrorWording) -> Response:
        if self.after:
            work()
        return error(self.code)


@dataclass(frozen=True)
class Throttle(Fault):
    """429 instead of the work. `retry_after` is seconds, the header's text, or None for none."""

    retry_after: float | str | None

    def apply(self, work: Work, error: ErrorWording) -> Response:
        if self.retry_after is None:
            return error_page(429)
        return error_page(429).with_headers(
            {"Retry-After": str(self.retry_after).removesuffix(".0")}
        )


@dataclass(frozen=True)
class Garbage(Fault):
    """Does the work, then answers 200 with nonsense."""

    body: bytes = b"\x00\xff\xfe<<not what was asked for>>"

    def apply(self, work: Work, error: ErrorWording) -> Response:
        work()
        return Response(200, self.body, {"Content-Type": "application/json"})


@dataclass(frozen=True)
class Truncated(Fault):
    """Does the work, then answers 200 with the first half of the reply."""

    def apply(self, work: Work, error: ErrorWording) -> Response:
        response = work()
        return replace(response, status=200, body=response.body[: len(response.body) // 2])


class Stall(Fault):
    """Holds a request, before or after the work, until `release`. `reached` is set on holding."""

    def __init__(self, after: bool = True) -> None:
        self.after = after
        self.reached = threading.Event()
        self._released = threading.Event()

    def release(self) -> None:
        self._released.set()

    def apply(self, work: Work, error: ErrorWording) -> Response:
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
    """An emulator's switches, and the faults that wait for a request."""

    def __init__(
        self,
        operations: Callable[[], Collection[str]],
        error: ErrorWording,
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
        """Have `fault` meet the next matching requests. Of several, the earliest goes first."""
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
        """Wake every waiting request, for good."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._drop_injections()

    def apply(self, operation: str, jobs: Collection[str], work: Work) -> Response | None:
        """Take a request about `jobs` through the switches and the first fault that matches."""
        with self._changed:
            self._changed.wait_for(lambda: self._closed, self.latency)
            self._changed.wait_for(lambda: self._closed or not self._hang)
            if self._closed:
                return None
            fault = self._take(operation, jobs)
        return work() if fault is None else fault.apply(work, self._error)

    def _take(self, operation: str, jobs: Collection[str]) -> Fault | None:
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
