"""Reads a job's status from a record of the controller or of slurmdbd."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import AliasChoices, AliasPath, Field, ValidationError

from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.errors import PlatformError
from pcm.platforms.lenient import to_datetime
from pcm.platforms.slurm.payloads import Number, Payload, StringList, Text, found_at
from pcm.platforms.slurm.waiting_reasons import explain, is_permanent

COMMENT_PREFIX = "pcm:"
"""A job's comment is this prefix and its remote name. The comment survives a renaming of the job.
"""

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
# A flag overrides the state beside it, because the job still occupies its nodes or will run again.
# None leaves the attempt's state as it is.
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
_UNINFORMATIVE_REASONS = ("", "None", "NonZeroExitCode")


class _ExitCode(Payload):
    status: StringList = Field(default_factory=list)
    return_code: Number = None
    signal: Number = Field(
        None,
        validation_alias=AliasChoices(AliasPath("signal", "id"), AliasPath("signal", "signal_id")),
    )


class Job(Payload):
    """Where a field has two places, the first is the controller's and the second slurmdbd's."""

    job_id: int
    name: str
    nodes: Text = ""
    state_words: StringList = Field(
        validation_alias=AliasChoices("job_state", AliasPath("state", "current"))
    )
    reason: str | None = found_at("state_reason", "state.reason")
    start: Number = found_at("start_time", "time.start")
    end: Number = found_at("end_time", "time.end")
    minutes_allowed: Number = found_at("time_limit", "time.limit")
    description: str | None = found_at("state_description")
    exit_code: _ExitCode | int | None = None

    @property
    def state(self) -> AttemptState | None:
        for flag, state in FLAGS.items():
            if flag in self.state_words:
                return state
        return next((STATES[word] for word in self.state_words if word in STATES), None)

    @property
    def is_refused_submit(self) -> bool:
        """Whether this is only the record of a submit that Slurm refused.

        Slurm keeps some of those as failed jobs that never had a node. It queues others that it
        will never start, and PCM cancels them.
        """
        is_withdrawn = self.state_words == ["CANCELLED"] and is_permanent(self.reason or "")
        return self.never_ran and (self.state_words == ["FAILED"] or is_withdrawn)

    @property
    def never_ran(self) -> bool:
        return self.nodes in _NO_NODES

    def sighting(self, kind: Kind) -> Sighting:
        state = self.state
        # Slurm fills in times even for a job that never ran, and forecasts them for one that has
        # not ended. So each time is used only once it has really passed.
        ran = state is not AttemptState.PENDING and not self.never_ran
        over = state is not None and state.final
        code, signal = self._exit_code_and_signal() if ran and over else (None, None)
        return Sighting(
            id=str(self.job_id),
            name=self.name,
            kind=kind,
            state=state,
            word=",".join(self.state_words) or None,
            message=self._message(signal),
            started_at=to_datetime(self.start) if ran else None,
            ended_at=to_datetime(self.end) if over else None,
            # Slurm may give 0 for a cancelled job, and v0.0.38 of slurmdbd's API gives it for every
            # job. So 0 is believed only of a job that succeeded.
            exit_code=code if state is AttemptState.SUCCEEDED else code or None,
        )

    def _exit_code_and_signal(self) -> tuple[int | None, int | None]:
        """Return the exit code and the signal that ended the job. At most one of them is set."""
        match self.exit_code:
            case _ExitCode(signal=signal) if signal:
                return None, signal
            case _ExitCode(status=["SUCCESS" | "ERROR"], return_code=code):
                return code, None
            # A plain number is a wait(2) status, with the exit code in the high byte or the signal
            # in the low one. Slurm's own error numbers, such as 4021, have both bytes set.
            case int(status) if 0 <= status < 2**16 and status % 256 == 0:
                return status // 256, None
            case int(status) if 0 < status < 256:
                return None, status % 128
        return None, None

    def _message(self, signal: int | None) -> str | None:
        reason = None if self.reason in _UNINFORMATIVE_REASONS else self.reason
        if self.state is AttemptState.PENDING:
            # After a failed launch, only the description says that the job is held.
            if "requeued held" in (self.description or ""):
                reason = self.description
            if reason and is_permanent(reason):
                return f"{explain(reason, self.job_id)}. Stop this job first"
            return reason and explain(reason, self.job_id)
        if self.state is not AttemptState.FAILED:
            return None
        if "TIMEOUT" in self.state_words and self.minutes_allowed:
            return (
                f"TIMEOUT: Slurm allowed it {self.minutes_allowed} min. A job gets its max_runtime "
                "up to the partition's limit, or else the partition's default"
            )
        if "FAILED" not in self.state_words:
            return self.state_words[0]
        return f"killed by signal {signal}" if signal else reason


def remote_name(record: Mapping[str, Any]) -> str:
    """Return the name that PCM gave this job, from its comment or else from its name.

    A site's plug-in may have appended text to the comment.
    """
    match = re.match(rf"{COMMENT_PREFIX}([a-z0-9]+)", str(record.get("comment")))
    return match[1] if match else str(record.get("name") or "")


def other_owner(record: Mapping[str, Any], username: str) -> str | None:
    """Return the job's owner, or None if that is `username` or the record names no owner."""
    owner = record.get("user_name") or record.get("user") or username
    return None if owner == username else str(owner)


def read_job(record: Mapping[str, Any], name: str) -> Job:
    try:
        return Job.model_validate({**record, "name": name})
    except ValidationError as error:
        field = error.errors()[0]["loc"][0]
        raise PlatformError(f"Slurm's record of {name!r:.60} has no valid {field}") from None
