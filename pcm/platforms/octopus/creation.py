"""What each kind of job can carry to Octopus, and how it is asked for."""

import shlex
from datetime import timedelta

from pcm.domain.jobs.work import Work
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.abilities import KindAbilities, Syntax
from pcm.platforms.contract import Launch

# Octopus's own timer is the second guard, so it is set to go off after PCM's.
_AUTO_STOP_MARGIN = timedelta(minutes=5)

_IMAGE = Syntax(pattern=r"\S+", description="an image's id or URL")
_VERSIONED = Syntax(pattern=r"[^\s:/]+:[^\s:/]+", description="id:version")

_TRAIN_JOB = KindAbilities(
    carries=frozenset(
        {"image", "code", "script", "command", "dataset", "model", "params", "env"}
        | {"resources.nodes"}
    ),
    needs=(("image",), ("script", "command")),
    syntax={
        "image": _IMAGE,
        "code": Syntax(
            pattern=rf"{_VERSIONED.pattern}(/[^\x00]*)?",
            description="algorithm:version or algorithm:version/folder",
        ),
        "dataset": _VERSIONED,
        "model": _VERSIONED,
    },
    unique_names=True,
)
ABILITIES = {
    **dict.fromkeys(BATCH_KINDS, _TRAIN_JOB),
    Kind.SERVICE: KindAbilities(
        carries=frozenset({"model", "service.framework"}),
        needs=(("model",), ("service.framework",)),
        syntax={
            "model": _VERSIONED,
            "service.framework": Syntax(
                pattern="(?ai:pytorch|tensorflow)", description="pytorch or tensorflow"
            ),
        },
        unique_names=True,
    ),
    Kind.NOTEBOOK: KindAbilities(
        carries=frozenset({"image", "code", "command", "dataset", "env"}),
        needs=(("image",),),
        syntax={"image": _IMAGE, "code": _VERSIONED, "dataset": _VERSIONED},
        unique_names=True,
    ),
}


def create_body(launch: Launch, pool: str, site_url: str) -> dict[str, object]:
    """The request for work that `ABILITIES` has no objection to."""
    match launch.work.kind:
        case Kind.SERVICE:
            fields = _deployment(launch, site_url)
        case Kind.NOTEBOOK:
            fields = _notebook(launch)
        case _:
            fields = _train_job(launch)
    return {"name": launch.name, "resourcePool": pool, **fields}


def _train_job(launch: Launch) -> dict[str, object]:
    work = launch.work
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
        "taskNumber": work.nodes,
        "minFailedTaskCount": 1,
        "minSucceededTaskCount": work.nodes,
        "envs": environment,
    }
    return {
        **_image(work),
        **_versioned("algorithm", algorithm),
        **_versioned("dataSet", *work.datasets),
        **_versioned("preTrainModel", *work.models),
        "isDistributed": work.nodes > 1,
        "config": [role],
    }


def _notebook(launch: Launch) -> dict[str, object]:
    work = launch.work
    fields: dict[str, object] = {
        **_image(work),
        **_versioned("algorithm", work.code),
        **_versioned("dataset", *work.datasets),
        "resourceSpecId": launch.offer.source_id,
        "taskNumber": 1,
        "envs": launch.environment(dataset="/dataset" if work.datasets else None),
    }
    if work.command:
        fields["command"] = work.command
    if work.max_runtime:
        fields["autoStopDuration"] = int((work.max_runtime + _AUTO_STOP_MARGIN).total_seconds())
    return fields


def _deployment(launch: Launch, site_url: str) -> dict[str, object]:
    return {
        **_versioned("model", *launch.work.models),
        "modelFrame": (launch.work.framework or "").lower(),
        "resourceSpecId": launch.offer.source_id,
        "domain": site_url,
    }


def _image(work: Work) -> dict[str, str]:
    image = work.image or ""
    return {"imageUrl" if "/" in image or ":" in image else "imageId": image}


def _versioned(key: str, reference: str | None = None) -> dict[str, str]:
    name, _, version = (reference or "").partition(":")
    return {f"{key}Id": name, f"{key}Version": version} if reference else {}
