"""The base class of the emulators: it has the server, the jobs and the controls that tests use."""

import threading
import time
import uuid
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any, Self

from pcm.emulators.faults import Faults
from pcm.emulators.jobs import PHASES, Ending, Job, Phase, Script
from pcm.emulators.messages import Refusal, Request, Response, error_page
from pcm.emulators.routing import Route, resolve
from pcm.emulators.server import HOST, Server
from pcm.emulators.tokens import Tokens


class Emulator(ABC):
    """An HTTP server on loopback that imitates one platform.

    A subclass implements `settings`, `routes` and `error_response`. Its handlers run one at a time
    under `lock`. They create jobs with `create_job`, and refuse a request by raising `Refusal`.
    """

    def __init__(
        self, port: int = 0, run_for: float | None = 0.2, pending_for: float | None = 0.0
    ) -> None:
        self.run_for = run_for
        self.pending_for = pending_for
        self.specs: list[Any] = []
        self.balance: float = 1000
        self.secret = "example-pw"
        self.tokens = Tokens()
        self.calls: Counter[str] = Counter()
        self.faults = Faults(self._operations, self.error_response, self._apply_outage)
        self.lock = threading.RLock()
        self._outcome: Callable[[Job], Ending] = lambda job: "succeeded"
        self._jobs: dict[str, Job] = {}
        self._port = port
        self._server: Server | None = None
        self._closed = False

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def start(self) -> Self:
        if self._closed:
            raise RuntimeError("a closed emulator cannot start again; use faults.outage to pause")
        if self._server is None:
            self._server = Server(self._port, self._respond, self.takes_chunks)
            self._apply_outage()
        return self

    def close(self) -> None:
        """Free the port and end every connection and thread. The jobs stay readable."""
        self._closed = True
        if self._server is not None:
            # Cut the connections before waking the waiting requests, so that none is answered.
            self._server.refuse()
            self.faults.close()
            self._server.close()

    @property
    def url(self) -> str:
        if self._server is None:
            raise RuntimeError("the emulator has not been started")
        return f"http://{HOST}:{self._server.port}"

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """Return the platform's entry for `pcm.yaml`."""

    # Controls for tests

    @property
    def outcome(self) -> Callable[[Job], Ending]:
        """The function that decides how a job ends when its `run_for` is over."""
        return self._outcome

    @outcome.setter
    def outcome(self, outcome: Callable[[Job], Ending]) -> None:
        with self.lock:
            # End the jobs whose time is already up first, so that they get the previous outcome
            # even if nothing has read them yet.
            for job in self._jobs.values():
                job.catch_up()
            self._outcome = outcome

    def jobs(self) -> list[Job]:
        """Return every job ever created, oldest first, including deleted ones."""
        with self.lock:
            return list(self._jobs.values())

    def job(self, id: str) -> Job:
        return self._jobs[id]

    def add_job(self, name: str, phase: Phase = "running", **fields: Any) -> Job:
        """Add a job that PCM did not send, without checking any of the platform's rules.

        The job stays in its phase until it is told to change.
        """
        if phase not in PHASES:
            raise ValueError(f"a job's phase is one of {PHASES}, not {phase!r}")
        with self.lock:
            job = self._add(name, None if phase == "pending" else 0.0, None, fields)
            if phase != "pending" and phase != "running":
                job.finish(phase)
            return job

    def start_job(self, id: str) -> None:
        self.job(id).start()

    def finish(
        self,
        id: str,
        ending: Ending = "succeeded",
        exit_code: int | None = None,
        message: str | None = None,
    ) -> None:
        self.job(id).finish(ending, exit_code, message)

    def requeue(self, id: str) -> None:
        self.job(id).requeue()

    def set_status(self, id: str, status: str | None) -> None:
        """Report this status for the job, whatever its phase. None restores the real status."""
        self.job(id).raw_status = status

    def forget(self, id: str) -> None:
        """Make the platform say that there is no such job. An active job ends as stopped."""
        with self.lock:
            job = self.job(id)
            if job.active:
                job.finish("stopped")
            job.deleted = True

    def write_log(self, id: str, data: bytes) -> None:
        self.job(id).write_log(data)

    def expire_tokens(self) -> None:
        self.tokens.expire()

    def change_secret(self, secret: str) -> None:
        """Change the password, key or static token. Tokens from earlier logins stay valid."""
        self.secret = secret

    # Methods for subclasses to use or override

    @abstractmethod
    def routes(self) -> Iterable[Route]: ...

    @abstractmethod
    def error_response(self, code: int | str) -> Response:
        """Return the reply for one of the platform's error codes.

        Raise ValueError if the platform has no such code.
        """

    def new_id(self) -> str:
        return uuid.uuid4().hex

    def takes_chunks(self, path: str) -> bool:
        """Return whether a request to this path may have a chunked body."""
        return False

    def subjects(self, request: Request) -> Collection[str]:
        """Return the ids of the jobs that a request is about, for `faults.inject(job=...)`."""
        return [request.path_values["id"]] if "id" in request.path_values else []

    def in_flight(self, operation: str, request: Request) -> AbstractContextManager[None]:
        """Return a context manager that spans the handling of a request.

        It is entered when the request arrives, before any fault, and left when the reply is ready.
        """
        return nullcontext()

    def create_job(
        self, name: str, *, held: bool = False, endless: bool = False, **fields: Any
    ) -> Job:
        """Record a job that a client asked for. `fields` are those of `Job`.

        With `held`, the job ignores `pending_for` and stays pending until it is told to start. With
        `endless`, it ignores `run_for` and runs until it is stopped or finished.
        """
        pending_for = None if held else self.pending_for
        return self._add(name, pending_for, None if endless else self.run_for, fields)

    def find_job(self, id: str) -> Job | None:
        """Return the job with this id, or None if there is none or it was deleted."""
        job = self._jobs.get(id)
        return None if job is None or job.deleted else job

    def listable(self, jobs: Iterable[Job]) -> list[Job]:
        """Return those of `jobs` that are neither deleted nor hidden by `faults.listing_delay`."""
        cutoff = time.time() - self.faults.listing_delay
        return [job for job in jobs if job.created_at <= cutoff and not job.deleted]

    def listing(self) -> list[Job]:
        """Return all the jobs that a list may show, oldest first."""
        return sorted(self.listable(self._jobs.values()), key=lambda job: job.created_at)

    def _add(
        self, name: str, pending_for: float | None, run_for: float | None, fields: dict[str, Any]
    ) -> Job:
        script = Script(pending_for, run_for, lambda job: self._outcome(job))
        with self.lock:
            fields = {"id": self.new_id(), **fields}
            job = Job(name=name, script=script, lock=self.lock, **fields)
            self._jobs[job.id] = job
            return job

    @cached_property
    def _routes(self) -> Sequence[Route]:
        return tuple(self.routes())

    def _operations(self) -> set[str]:
        return {route.operation for route in self._routes}

    def _apply_outage(self) -> None:
        if self._server is None or self._closed:
            return
        if self.faults.outage:
            self._server.refuse()
        else:
            self._server.listen()

    def _respond(self, request: Request) -> Response | None:
        try:
            route, request = resolve(self._routes, request)
        except Refusal as refusal:
            return refusal.response
        with self.lock:
            self.calls[route.operation] += 1
        with self.in_flight(route.operation, request):
            return self.faults.apply(
                route.operation, self.subjects(request), lambda: self._handle(route, request)
            )

    def _handle(self, route: Route, request: Request) -> Response:
        with self.lock:
            if self._closed:
                return error_page(503)
            try:
                return route.handler(request)
            except Refusal as refusal:
                return refusal.response
