"""Reads a job's status, from an entry in CloudBrain's list or from its full record."""

from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AliasChoices, AwareDatetime, BeforeValidator, Field, ValidationError

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.quantities import parse_bytes
from pcm.domain.states import AttemptState
from pcm.platforms.job_lists import Row
from pcm.platforms.lenient import Identifier, Many, Maybe, Milliseconds, Record

STATES = {
    "WAITING": AttemptState.PENDING,
    "RUNNING": AttemptState.RUNNING,
    "SUCCEEDED": AttemptState.SUCCEEDED,
    "FAILED": AttemptState.FAILED,
    "STOPPED": AttemptState.STOPPED,
}

_ExitCode = Maybe[Annotated[int, Field(gt=-(2**31), lt=2**31)]]
# CloudBrain gives the year 1 as the time of something that has not happened, so early times are
# read as None.
_Timestamp = Maybe[Annotated[AwareDatetime, Field(gt=datetime(2000, 1, 1, tzinfo=UTC))]]


class CreateReply(Record):
    job_id: Maybe[Identifier] = None


class ListReply(Record):
    jobs: Many[Any]
    total: Maybe[int] = Field(None, validation_alias=AliasChoices("totalSize", "total_size"))


class ListedJob(Record):
    id: Identifier
    name: str
    state: Maybe[str] = None
    created_time: Milliseconds = None

    def row(self, kind: Kind) -> Row:
        state = STATES.get(self.state or "")
        word = self.state or None
        sighting = Sighting(id=self.id, name=self.name, kind=kind, state=state, word=word)
        return Row(sighting, self.created_time / 1000 if self.created_time else None)


class _Status(Record):
    state: Maybe[str] = None
    completed_time: Milliseconds = None
    app_exit_code: _ExitCode = None
    app_exit_diagnostics: Maybe[str] = None


class _Task(Record):
    start_at: _Timestamp = None
    finished_at: _Timestamp = None
    exit_code: _ExitCode = None
    exit_diagnostics: Maybe[str] = None


class _Role(Record):
    task_statuses: Maybe[list[_Task]] = None


class _RequestedRole(Record):
    command: str = Field(repr=False)
    shm_mb: Maybe[Annotated[int, Field(gt=0)]] = Field(None, alias="shmMB")


class _Request(Record):
    task_roles: list[_RequestedRole]
    gpu_type: Maybe[str] = None
    """The queue's code, despite its name."""


class _Resource(Record):
    cpu: Maybe[Annotated[int, Field(gt=0)]] = None
    memory: Maybe[Annotated[int, BeforeValidator(lambda text: parse_bytes(str(text)))]] = None
    cards: Maybe[Annotated[int, Field(ge=0)]] = Field(None, alias="nvidia.com/gpu")


class _Event(Record):
    reason: Maybe[str] = None
    message: Maybe[str] = None


class _Diagnostics(Record):
    pod_events: Maybe[dict[str, Many[_Event]]] = None
    extras: Maybe[list[_Event]] = None


class Job(Record):
    id: Identifier
    name: str
    job_status: _Status
    task_roles: Maybe[dict[str, _Role]] = None
    config: Maybe[_Request] = None
    resource: Maybe[_Resource] = None

    @property
    def command(self) -> str:
        return self.config.task_roles[0].command if self.config and self.config.task_roles else ""

    def footprint(self) -> Footprint:
        resource, config = self.resource or _Resource(), self.config
        shm_mb = config.task_roles[0].shm_mb if config and config.task_roles else None
        return Footprint(
            queue=(config.gpu_type or None) if config else None,
            cards=resource.cards,
            cpu=resource.cpu,
            memory_bytes=resource.memory or None,
            shared_memory_bytes=shm_mb and shm_mb * 2**20,
        )

    def sighting(self, kind: Kind) -> Sighting:
        """Return the status. The caller must still remove secrets from its message."""
        status = self.job_status
        roles = (self.task_roles or {}).values()
        task = next((task for role in roles for task in role.task_statuses or ()), _Task())
        state = STATES.get(status.state or "")
        # While a job is active, CloudBrain gives the current time as `completedTime`. So it is used
        # only once the job has ended.
        over = state is not None and state.final
        completed = status.completed_time and datetime.fromtimestamp(
            status.completed_time / 1000, UTC
        )
        # The task's times come from its node, whose clock or zone may differ from the server's.
        if completed and task.start_at and completed < task.start_at:
            completed = None
        message = task.exit_diagnostics or _latest_event(status.app_exit_diagnostics or "")
        exit_codes: dict[AttemptState | None, int | None] = {
            AttemptState.SUCCEEDED: status.app_exit_code,
            AttemptState.FAILED: task.exit_code or status.app_exit_code or None,
        }
        return Sighting(
            id=self.id,
            name=self.name,
            kind=kind,
            state=state,
            word=status.state or None,
            message=message or None,
            started_at=None if state is AttemptState.PENDING else task.start_at,
            ended_at=(task.finished_at or completed or None) if over else None,
            exit_code=exit_codes.get(state),
        )


def _latest_event(diagnostics: str) -> str:
    """Return the last event in the diagnostics if they are JSON, or else their plain text."""
    with suppress(ValidationError):
        parsed = _Diagnostics.model_validate_json(diagnostics)
        events = [event for pod in (parsed.pod_events or {}).values() for event in pod]
        events += parsed.extras or ()
        return ": ".join(filter(None, (events[-1].reason, events[-1].message))) if events else ""
    return diagnostics
