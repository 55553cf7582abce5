"""What each kind of job can carry, and how it is asked for."""

import shlex
from collections.abc import Sequence
from datetime import timedelta
from posixpath import basename

from pcm.domain import cards
from pcm.domain.jobs.work import Field, Work
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.abilities import Abilities, KindAbilities, Syntax
from pcm.platforms.c2net.settings import C2NetSettings
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected

_STORED = Syntax(pattern=r"s3://[A-Za-z0-9][\w.-]*/[^\x00-\x1f]+", description="s3://bucket/key")
_SYNTAX: dict[Field, Syntax] = {
    "image": Syntax(pattern=r"\S+", description="an image's id or URL"),
    "code": _STORED,
    "dataset": _STORED,
    "model": _STORED,
    "output": _STORED,
}


def _kind(*more: Field, runs_program: bool = True) -> KindAbilities:
    program: tuple[Field, ...] = ("script", "command", "params") if runs_program else ()
    return KindAbilities(
        carries=frozenset({*_SYNTAX, "env", "resources.internet", *program, *more}),
        needs=(("image",), ("script", "command")) if runs_program else (("image",),),
        several=frozenset({"dataset", "model"}),
        syntax=_SYNTAX,
        unique_names=False,
    )


ABILITIES = Abilities(
    kinds={
        **dict.fromkeys(BATCH_KINDS, _kind("resources.nodes")),
        Kind.SERVICE: _kind("service.port"),
        Kind.NOTEBOOK: _kind(runs_program=False),
    },
    extras=frozenset({"load", "images", "notebook_token"}),
)

# The `c2net` package reads these inside the container.
RESERVED_VARIABLES = frozenset(
    {
        *(f"{each}_URL" for each in ("CODE", "DATASET", "PRETRAIN_MODEL", "OUTPUT")),
        *(f"LOCAL_{each}_PATH" for each in ("CODE", "DATASET", "PRETRAIN_MODEL", "OUTPUT")),
        *(f"{each}_NEED_UNZIP" for each in ("CODE", "DATASET", "PRETRAIN_MODEL")),
        "LOCAL_TENSORBOARD_PATH",
        "DATA_DOWNLOAD_METHOD",
    }
)
# PCM's own stop should come first, so that the job ends with the true reason.
AUTO_STOP_MARGIN = timedelta(minutes=10)
_NEVER = -1
_MILLISECOND = timedelta(milliseconds=1)


def create_body(launch: Launch, settings: C2NetSettings) -> dict[str, object]:
    """The request, or `Rejected` if something in the job would not be honoured."""
    _check(launch)
    work, offer = launch.work, launch.offer
    root = "/cache" if offer.accelerator == cards.NPU and work.kind in BATCH_KINDS else "/tmp"
    code, dataset, model, output = (
        f"{root}/{folder}" for folder in ("code", "dataset", "pretrainmodel", "output")
    )
    store = settings.storage_endpoint or ""
    by_id = is_image_id(work.image or "")
    task: dict[str, object] = {
        "name": launch.name,
        "resourceSpecId": offer.source_id,
        "centerID": [f"{offer.centre}+{offer.queue}" if offer.queue else offer.centre],
        "imageId": work.image if by_id else "",
        "imageUrl": "" if by_id else work.image,
        "envVariables": launch.environment(
            dataset=dataset if work.datasets else None,
            model=model if work.models else None,
            output=output,
        ),
        "code": _input(work.code, code, store) | {"readOnly": False} if work.code else None,
        "datasets": _inputs(work.datasets, dataset, store),
        "models": _inputs(work.models, model, store),
        "output": {
            **(_location(work.output, store) if work.output else {}),
            "containerPath": output,
            "getBackEndpoint": store,
        },
        **_program(work, code, settings),
        **_lifetime(launch, settings),
    }
    return {"name": launch.name, "tasks": [task]}


def is_image_id(image: str) -> bool:
    return "/" not in image and ":" not in image


def _check(launch: Launch) -> None:
    work = launch.work
    if objection := ABILITIES.objection(work):
        raise Rejected(objection)
    if not launch.offer.centre:
        raise Rejected("the spec names no centre")
    if work.internet and not launch.offer.internet:
        raise Rejected("the spec's pool is not known to reach the internet")
    if taken := sorted(RESERVED_VARIABLES.intersection(dict(work.env))):
        raise Rejected(f"C2Net sets {', '.join(taken)} itself, so it cannot be given in env")


def _program(work: Work, folder: str, settings: C2NetSettings) -> dict[str, object]:
    """A boot file or a command. How C2Net combines the two is not known, so never both."""
    if work.kind is Kind.NOTEBOOK:
        return {"command": ""}
    is_batch = work.kind in BATCH_KINDS
    boots = settings.script_as == "boot_file" and work.code and not work.command
    # A service has no `runParams`.
    if boots and (is_batch or not work.params):
        params = {"runParams": dict(work.params)} if is_batch else {}
        return {"command": "", "bootFile": work.script, **params}
    enter = f"cd {shlex.quote(folder)} || exit; " if work.code else ""
    return {"command": f"{enter}{work.shell_line()}", "bootFile": ""}


def _lifetime(launch: Launch, settings: C2NetSettings) -> dict[str, object]:
    work = launch.work
    if work.kind in BATCH_KINDS:
        return {"replicaNum": 1, "nodeCount": work.nodes}
    limit = (work.max_runtime + AUTO_STOP_MARGIN) // _MILLISECOND if work.max_runtime else _NEVER
    shared = {"autoStopDuration": limit, "capacity": settings.disk_capacity, "autoSave": False}
    if work.kind is Kind.SERVICE:
        ports = [{"port": work.port, "endPoint": launch.name}] if work.port else []
        return {**shared, "endpoints": ports}
    idle = settings.notebook_idle_limit or timedelta(0)
    return {**shared, "noActAutoShutDownTimeout": idle // _MILLISECOND}


def _inputs(references: Sequence[str], folder: str, store: str) -> list[dict[str, object]]:
    if len(references) == 1:
        return [_input(references[0], folder, store)]
    return [_input(each, f"{folder}/{index}", store) for index, each in enumerate(references)]


def _input(reference: str, folder: str, store: str) -> dict[str, object]:
    archive = reference.lower().endswith(".zip")
    return {
        **_location(reference, store),
        "containerPath": f"{folder}/{basename(reference)}" if archive else folder,
        "isNeedUnzip": archive,
        "readOnly": True,
    }


def _location(reference: str, store: str) -> dict[str, object]:
    bucket, _, key = reference.removeprefix("s3://").partition("/")
    name = basename(key.rstrip("/")) or bucket
    return {"name": name, "bucket": bucket, "endPoint": store, "objectKey": key}
