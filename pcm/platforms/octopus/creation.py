"""Says which fields each kind of job may use on Octopus, and builds the request to create it."""

from datetime import timedelta

from pcm.domain.jobs.work import Field, Work
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.abilities import KindAbilities, Syntax
from pcm.platforms.contract import Launch
from pcm.platforms.gateways import NO_FILES_THROUGH_GATEWAY
from pcm.platforms.octopus import layout
from pcm.platforms.octopus.containers import container_for

# Octopus's own timer is only a fallback, so it is set to go off this long after PCM's.
_AUTO_STOP_MARGIN = timedelta(minutes=5)

_IMAGE = Syntax(pattern=r"\S+", description="an image's id or URL")
_VERSIONED = Syntax(pattern=r"[^\s:/]+:[^\s:/]+", description="id:version")
_SENT_FILES: frozenset[Field] = frozenset({"workdir", "inputs"})

_TRAIN_JOB = KindAbilities(
    carries=frozenset(
        {"image", "code", "script", "command", "dataset", "model", "params", "env"}
        | {"shell", "resources.nodes", "setup", "secrets", *_SENT_FILES}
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
_TRAIN_JOB_THROUGH_GATEWAY = _TRAIN_JOB.model_copy(
    update={
        "carries": _TRAIN_JOB.carries - _SENT_FILES,
        "remedies": dict.fromkeys(_SENT_FILES, NO_FILES_THROUGH_GATEWAY),
    }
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
        carries=frozenset({"image", "code", "command", "shell", "dataset", "env", "secrets"}),
        needs=(("image",),),
        syntax={"image": _IMAGE, "code": _VERSIONED, "dataset": _VERSIONED},
        unique_names=True,
    ),
}
GATEWAY_ABILITIES = {**ABILITIES, **dict.fromkeys(BATCH_KINDS, _TRAIN_JOB_THROUGH_GATEWAY)}


def create_body(launch: Launch, pool: str, site_url: str) -> dict[str, object]:
    """Return the request for a launch that has already been checked against `ABILITIES`."""
    match launch.work.kind:
        case Kind.SERVICE:
            fields = _deployment_fields(launch, site_url)
        case Kind.NOTEBOOK:
            fields = _notebook_fields(launch)
        case _:
            fields = _train_job_fields(launch)
    return {"name": launch.name, "resourcePool": pool, **fields}


def _train_job_fields(launch: Launch) -> dict[str, object]:
    work = launch.work
    places = layout.of_job(launch)
    paths = {
        "dataset": "/dataset" if work.datasets else None,
        "model": "/pretrainmodel" if work.models else None,
        **places.paths,
    }
    container = container_for(launch, paths, places.working_folder, places.preparations)
    # Octopus appends its `parameters` field to the command without quoting. So that field is not
    # used, and the parameters are in the command, quoted.
    role = {
        "command": container.command,
        "resourceSpecId": launch.offer.source_id,
        "taskNumber": work.nodes,
        "minFailedTaskCount": 1,
        "minSucceededTaskCount": work.nodes,
        "envs": container.variables,
        # Without this, Octopus answers a failed pod by running the whole job again.
        "isMainRole": True,
    }
    return {
        **_image_fields(work),
        **_versioned_fields("algorithm", places.algorithm),
        **_versioned_fields("dataSet", places.dataset),
        **_versioned_fields("preTrainModel", *work.models),
        "isDistributed": work.nodes > 1,
        "config": [role],
    }


def _notebook_fields(launch: Launch) -> dict[str, object]:
    work = launch.work
    container = container_for(launch, {"dataset": "/dataset" if work.datasets else None})
    fields: dict[str, object] = {
        **_image_fields(work),
        **_versioned_fields("algorithm", work.code),
        **_versioned_fields("dataset", *work.datasets),
        "resourceSpecId": launch.offer.source_id,
        "taskNumber": 1,
        "envs": container.variables,
    }
    if container.command:
        fields["command"] = container.command
    if work.max_runtime:
        fields["autoStopDuration"] = int((work.max_runtime + _AUTO_STOP_MARGIN).total_seconds())
    return fields


def _deployment_fields(launch: Launch, site_url: str) -> dict[str, object]:
    return {
        **_versioned_fields("model", *launch.work.models),
        "modelFrame": (launch.work.framework or "").lower(),
        "resourceSpecId": launch.offer.source_id,
        "domain": site_url,
    }


def _image_fields(work: Work) -> dict[str, str]:
    image = work.image or ""
    return {"imageUrl" if "/" in image or ":" in image else "imageId": image}


def _versioned_fields(key: str, reference: str | None = None) -> dict[str, str]:
    """Split `id:version` into the fields `<key>Id` and `<key>Version`. No reference gives none."""
    name, _, version = (reference or "").partition(":")
    return {f"{key}Id": name, f"{key}Version": version} if reference else {}
