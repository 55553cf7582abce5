"""Reads the controller's and slurmdbd's records of a job."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, AliasPath, Field, ValidationError

from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.errors import PlatformError
from pcm.platforms.lenient import moment
from pcm.platforms.slurm.payloads import Number, Payload, Text, Words

MARK = "pcm:"
"""Starts a job's comment, before its remote name. The mark outlasts a renaming of the job."""

STATES = {
    "PENDING": AttemptState.PENDING,
    "RUNNING": AttemptState.RUNNING,
    "COMPLETED": AttemptState.SUCCEEDED,
    "CANCELLED": AttemptState.STOPPED,
    **dict.fromkeys(
        ("FAILED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL", "BOOT_FAIL", "DEADLINE", "PREEMPTED"),
        AttemptState.FAILED,
    ),
}
# These outrank the state beside them: the job still holds its nodes, or will run again.
FLAGS = {
    "COMPLETING": None,
    "STAGE_OUT": None,
    "RESIZING": None,
    **dict.fromkeys(
        ("CONFIGURING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "SPECIAL_EXIT"),
        AttemptState.PENDING,
    ),
}
_NO_NODES = ("", "None assigned")
_UNINFORMATIVE = ("", "None", "NonZeroExitCode")


def _either(controller: str, *accounting: str) -> Any:
    return Field(validation_alias=AliasChoices(controller, AliasPath(*accounting)), default=None)


class _Exit(Payload):
    status: Words = Field(default_factory=list)
    return_code: Number = None
    signal: Number = Field(
        None,
        validation_alias=AliasChoices(AliasPath("signal", "id"), AliasPath("signal", "signal_id")),
    )


class Job(Payload):
    job_id: int
    name: str
    nodes: Text = ""
    words: Words = Field(validation_alias=AliasChoices("job_state", AliasPath("state", "current")))
    reason: str | None = _either("state_reason", "state", "reason")
    start: Number = _either("start_time", "time", "start")
    end: Number = _either("end_time", "time", "end")
    exit_code: _Exit | int | None = None

    @property
    def state(self) -> AttemptState | None:
        for flag, state in FLAGS.items():
            if flag in self.words:
                return state
        return next((STATES[word] for word in self.words if word in STATES), None)

    @property
    def refused(self) -> bool:
        """Slurm keeps a failed record of some submits that it refuses. It never had a node."""
        return self.words == ["FAILED"] and self.nodes in _NO_NODES

    def sighting(self, kind: Kind) -> Sighting:
        state = self.state
        # Times are filled in even for a job that never ran, and forecast for one yet to end.
        ran = state is not AttemptState.PENDING and self.nodes not in _NO_NODES
        over = state is not None and state.final
        code, signal = self._ending() if ran and over else (None, None)
        return Sighting(
            id=str(self.job_id),
            name=self.name,
            kind=kind,
            state=state,
            word=",".join(self.words) or None,
            message=self._message(signal),
            started_at=moment(self.start) if ran else None,
            ended_at=moment(self.end) if over else None,
            # A cancelled job may read 0, and so does every job in v0.0.38 of slurmdbd's API.
            exit_code=code if state is AttemptState.SUCCEEDED else code or None,
        )

    def _ending(self) -> tuple[int | None, int | None]:
        """The exit code, or else the signal."""
        match self.exit_code:
            case _Exit(signal=signal) if signal:
                return None, signal
            case _Exit(status=["SUCCESS" | "ERROR"], return_code=code):
                return code, None
            # A wait status. Slurm's own error numbers, such as 4021, have both bytes set.
            case int(status) if 0 <= status < 2**16 and status % 256 == 0:
                return status // 256, None
            case int(status) if 0 < status < 256:
                return None, status % 128
        return None, None

    def _message(self, signal: int | None) -> str | None:
        reason = None if self.reason in _UNINFORMATIVE else self.reason
        if self.state is AttemptState.PENDING:
            return reason
        if self.state is not AttemptState.FAILED:
            return None
        if "FAILED" not in self.words:
            return self.words[0]
        return f"killed by signal {signal}" if signal else reason


def remote_name(record: Mapping[str, Any]) -> str:
    """The name that PCM gave this job. A site's plug-in may have added to the comment."""
    mark = re.match(rf"{MARK}([a-z0-9]+)", str(record.get("comment")))
    return mark[1] if mark else str(record.get("name") or "")


def other_owner(record: Mapping[str, Any], username: str) -> str | None:
    """Whose job this is, unless it is this user's."""
    owner = record.get("user_name") or record.get("user") or username
    return None if owner == username else str(owner)


def read_job(record: Mapping[str, Any], name: str) -> Job:
    try:
        return Job.model_validate({**record, "name": name})
    except ValidationError as error:
        where = error.errors()[0]["loc"][0]
        raise PlatformError(f"Slurm's record of {name!r:.60} has no valid {where}") from None
