"""Train jobs: what one can carry, how it is asked for, and how it is reported."""

import shlex
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError

from pcm.domain.abilities import KindAbilities, Syntax
from pcm.domain.kinds import Kind
from pcm.domain.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.contract import Launch
from pcm.platforms.octopus.payloads import Id, Payload

_VERSIONED = r"[^\s:/]+:[^\s:/]+"

ABILITIES = KindAbilities(
    carries=frozenset({"image", "code", "script", "command", "dataset", "model", "params", "env"}),
    needs=(("image",), ("script", "command")),
    syntax={
        "image": Syntax(pattern=r"\S+", description="an image's id, or its URL"),
        "code": Syntax(
            pattern=rf"{_VERSIONED}(/[^\x00]*)?",
            description="algorithm:version, or algorithm:version/folder",
        ),
        "dataset": Syntax(pattern=_VERSIONED, description="id:version"),
        "model": Syntax(pattern=_VERSIONED, description="id:version"),
    },
    unique_names=True,
)

STATES = {
    "preparing": AttemptState.PENDING,
    "pending": AttemptState.PENDING,
    "running": AttemptState.RUNNING,
    "succeeded": AttemptState.SUCCEEDED,
    "failed": AttemptState.FAILED,
    "stopped": AttemptState.STOPPED,
}


def create_body(launch: Launch, pool: str) -> dict[str, object]:
    """The request for work that `ABILITIES` has no objection to."""
    work = launch.work
    image = work.image or ""
    algorithm, _, folder = (work.code or "").partition("/")
    # The server appends `parameters` unquoted, so they go into the command instead.
    command = work.shell_line()
    if folder:
        command = f"cd {shlex.quote(f'./{folder}')} || exit; {command}"
    environment = launch.environment(
        dataset="/dataset" if work.datasets else None,
        model="/pretrainmodel" if work.models else None,
        output="/model",
    )
    role = {
        "command": command,
        "resourceSpecId": launch.offer.source_id,
        "taskNumber": 1,
        "minFailedTaskCount": 1,
        "minSucceededTaskCount": 1,
        "envs": environment,
    }
    return {
        "name": launch.name,
        "resourcePool": pool,
        "imageUrl" if "/" in image or ":" in image else "imageId": image,
        **_versioned("algorithm", algorithm),
        **_versioned("dataSet", next(iter(work.datasets), "")),
        **_versioned("preTrainModel", next(iter(work.models), "")),
        "isDistributed": False,
        "config": [role],
    }


def _versioned(key: str, reference: str) -> dict[str, str]:
    name, _, version = reference.partition(":")
    return {f"{key}Id": name, f"{key}Version": version} if reference else {}


_YEAR_3000 = 32_503_680_000


def _seconds(value: object) -> int:
    """Zero is Octopus's "not set". A figure that makes no sense must not hide the job's status."""
    return value if type(value) is int and 0 < value < _YEAR_3000 else 0


_Seconds = Annotated[int, BeforeValidator(_seconds)]


class TrainJob(Payload):
    id: Id
    name: str
    status: str
    created_at: _Seconds = 0
    started_at: _Seconds = 0
    completed_at: _Seconds = 0
    run_sec: _Seconds = 0

    def sighting(self, kind: Kind) -> Sighting:
        """Octopus runs every batch kind as a train job, so the kind is the caller's to say."""
        state = STATES.get(self.status)
        return Sighting(
            id=self.id,
            name=self.name,
            kind=kind,
            state=state,
            word=self.status,
            started_at=_moment(self.started_at),
            ended_at=_moment(self.completed_at) if state and state.final else None,
            run_seconds=self.run_sec or None,
        )


def read_job(entry: Any) -> TrainJob | None:
    try:
        return TrainJob.model_validate(entry)
    except ValidationError:
        return None


def _moment(seconds: int) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds else None
