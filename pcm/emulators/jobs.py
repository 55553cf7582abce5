"""An emulated job. No thread runs it: reading its state brings it up to date with the clock."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, get_args

Kind = Literal["train", "notebook", "service"]
Ending = Literal["succeeded", "failed", "stopped"]
Phase = Literal["pending", "running", Ending]

ENDINGS: tuple[Ending, ...] = get_args(Ending)
PHASES: tuple[Phase, ...] = get_args(Phase)


@dataclass(frozen=True)
class Change:
    at: float
    phase: Phase


@dataclass(frozen=True)
class Script:
    """How a job behaves when left alone. A duration of None lasts until something ends it."""

    pending_for: float | None
    run_for: float | None
    outcome: Callable[["Job"], Ending]


@dataclass(eq=False, kw_only=True)
class Job:
    """A job on an emulated platform. Its properties always reflect the current time."""

    id: str
    name: str
    kind: Kind = "train"
    command: str = ""
    env: dict[str, str] = field(default_factory=dict)
    params: dict[str, str] = field(default_factory=dict)
    nodes: int = 1
    spec_id: str = ""
    request: dict[str, Any] = field(default_factory=dict, repr=False)
    created_at: float = field(default_factory=time.time)
    stop_requests: int = 0
    raw_status: str | None = None
    message: str | None = None
    deleted: bool = False
    time_limit: float | None = None
    script: Script = field(repr=False)
    lock: threading.RLock = field(repr=False)

    last_edit: ClassVar[object] = object()
    """Replaced whenever any job is changed, so that a saved search knows when it is out of date."""

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        Job.last_edit = object()

    def __post_init__(self) -> None:
        self._history = [Change(self.created_at, "pending")]
        self._log = bytearray()
        self._exit_code: int | None = None
        self._next_change_at = _after(self.created_at, self.script.pending_for)
        self._stopping = False

    @property
    def history(self) -> tuple[Change, ...]:
        with self.lock:
            self.catch_up()
            return tuple(self._history)

    @property
    def phase(self) -> Phase:
        # A list reads the phase of every job in the account. Most have ended and cannot change, so
        # they skip the lock and the catching up.
        last = self._history[-1].phase
        return last if last in ENDINGS else self.history[-1].phase

    @property
    def next_change_at(self) -> float | None:
        """When the job changes its phase if it is left alone, or None if it never does."""
        return self._next_change_at

    @property
    def active(self) -> bool:
        return self.phase not in ENDINGS

    @property
    def stopping(self) -> bool:
        """Whether a stop was accepted and has yet to take effect."""
        return self._stopping and self.active

    @property
    def started_at(self) -> float | None:
        """The time at which the job last began to run, or None if it has never run."""
        return next((c.at for c in reversed(self.history) if c.phase == "running"), None)

    @property
    def ended_at(self) -> float | None:
        last = self.history[-1]
        return last.at if last.phase in ENDINGS else None

    @property
    def exit_code(self) -> int | None:
        phase = self.phase
        if self._exit_code is not None:
            return self._exit_code
        return {"succeeded": 0, "failed": 1}.get(phase)

    @property
    def log(self) -> bytes:
        with self.lock:
            self.catch_up()
            return bytes(self._log)

    @property
    def log_lines(self) -> list[bytes]:
        """The log's lines. As with a log collector, an unfinished line waits for the job's end."""
        with self.lock:
            ended = not self.active
            *lines, unfinished = self.log.split(b"\n")
        return [*lines, unfinished] if unfinished and ended else lines

    def being_created(self, takes: float) -> bool:
        """Return whether the job has never left `pending` and is under `takes` seconds old."""
        return len(self.history) == 1 and time.time() < self.created_at + takes

    def write_log(self, data: bytes) -> None:
        with self.lock:
            self.catch_up()
            self._log += data

    def start(self) -> None:
        """Run the job if it is pending."""
        with self.lock:
            if self._require_active() == "pending":
                self._enter("running", time.time())

    def requeue(self) -> None:
        """Send the job back to the queue, where it waits until `start`."""
        with self.lock:
            self._require_active()
            self._enter("pending", time.time())

    def finish(
        self, ending: Ending, exit_code: int | None = None, message: str | None = None
    ) -> None:
        with self.lock:
            self._require_active()
            ending = _valid_ending(ending)
            self._exit_code, self.message = exit_code, message
            self._enter(ending, time.time())

    def stop(self, takes: float | None = 0.0) -> bool:
        """Begin to stop the job. Return False if it had already ended.

        The job is `stopping` for `takes` seconds or, if that is None, until `finish` is called.
        """
        with self.lock:
            if not self.active:
                return False
            if not self._stopping:
                self._stopping = True
                self._next_change_at = _after(time.time(), takes)
            return True

    def catch_up(self) -> None:
        """Make the phase changes that are due, and date each at the time when it became due."""
        with self.lock:
            while self._next_change_at is not None and self._next_change_at <= time.time():
                # Clear the due time first, because `outcome` may read this job and so come back
                # here.
                at, self._next_change_at = self._next_change_at, None
                if self._stopping:
                    self._enter("stopped", at)
                elif self._history[-1].phase == "pending":
                    self._enter("running", at)
                elif self._run_time() != self.script.run_for:
                    self._enter("stopped", at)
                else:
                    self._enter(_valid_ending(self.script.outcome(self)), at)

    def _enter(self, phase: Phase, at: float) -> None:
        if self.script.run_for is not None:
            if phase == "running":
                self._log += f"starting {self.name}\nworking\n".encode(errors="replace")
            elif phase in ENDINGS and self._log:
                self._log += f"{phase}\n".encode()
        self._history = [*self._history, Change(at, phase)]
        if phase in ENDINGS:
            self._next_change_at = None
        elif not self._stopping:
            self._next_change_at = _after(at, self._run_time()) if phase == "running" else None

    def _run_time(self) -> float | None:
        """Return the shorter of `run_for` and `time_limit`, or None if neither is set."""
        durations = (self.script.run_for, self.time_limit)
        return min((seconds for seconds in durations if seconds is not None), default=None)

    def _require_active(self) -> Phase:
        phase = self.phase
        if phase in ENDINGS:
            raise ValueError(f"job {self.id} has already ended as {phase}")
        return phase


def _after(moment: float, seconds: float | None) -> float | None:
    return None if seconds is None else moment + seconds


def _valid_ending(ending: Ending) -> Ending:
    if ending not in ENDINGS:
        raise ValueError(f"a job ends as one of {ENDINGS}, not {ending!r}")
    return ending
