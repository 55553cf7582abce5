"""Says which fields each kind of job may use on C2Net, and builds the request that creates it."""

from datetime import timedelta

from pcm.domain import cards
from pcm.domain.jobs.work import Field, Work
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.abilities import Abilities, KindAbilities, Syntax
from pcm.domain.transfers.outputs import Folder
from pcm.platforms import node_variables
from pcm.platforms.c2net import mounts
from pcm.platforms.c2net.settings import C2NetSettings
from pcm.platforms.c2net.staged_files import StagedFiles, enter_code
from pcm.platforms.contract import Launch
from pcm.platforms.errors import QueueRejected, Rejected
from pcm.platforms.site_store.layout import Layout
from pcm.platforms.site_store.settings import REMEDY, THROUGH_THE_STORE

_S3_SYNTAX = Syntax(pattern=r"s3://[A-Za-z0-9][\w.-]*/[^\x00-\x1f]+", description="s3://bucket/key")
_SYNTAX: dict[Field, Syntax] = {
    "image": Syntax(pattern=r"\S+", description="an image's id or URL"),
    "code": _S3_SYNTAX,
    "dataset": _S3_SYNTAX,
    "model": _S3_SYNTAX,
    "output": _S3_SYNTAX,
}


def abilities(*, has_store: bool) -> Abilities:
    def of_kind(*extra_fields: Field, runs_program: bool = True) -> KindAbilities:
        program: tuple[Field, ...] = ("script", "command", "shell", "params", "setup")
        carries = {*_SYNTAX, "env", "secrets", "resources.internet", *extra_fields}
        if runs_program:
            carries.update(program, THROUGH_THE_STORE if has_store else ())
        lacks_store = runs_program and not has_store
        return KindAbilities(
            carries=frozenset(carries),
            needs=(("image",), ("script", "command")) if runs_program else (("image",),),
            several=frozenset({"dataset", "model"}),
            syntax=_SYNTAX,
            unique_names=False,
            remedies=dict.fromkeys(THROUGH_THE_STORE if lacks_store else (), REMEDY),
        )

    return Abilities(
        kinds={
            **dict.fromkeys(BATCH_KINDS, of_kind("resources.nodes")),
            Kind.SERVICE: of_kind("service.port"),
            Kind.NOTEBOOK: of_kind(runs_program=False),
        },
        extras=frozenset({"load", "images", "notebook_token"}),
        collects=frozenset({Folder.OUTPUT} if has_store else ()),
    )


# C2Net sets these for the `c2net` package inside the container, so a job may not set them.
RESERVED_VARIABLES = frozenset(
    {
        *(f"{each}_URL" for each in ("CODE", "DATASET", "PRETRAIN_MODEL", "OUTPUT")),
        *(f"LOCAL_{each}_PATH" for each in ("CODE", "DATASET", "PRETRAIN_MODEL", "OUTPUT")),
        *(f"{each}_NEED_UNZIP" for each in ("CODE", "DATASET", "PRETRAIN_MODEL")),
        "LOCAL_TENSORBOARD_PATH",
        "DATA_DOWNLOAD_METHOD",
    }
)
# C2Net's timer is set to go off this long after PCM's, so that PCM stops the job first and records
# the true reason.
AUTO_STOP_MARGIN = timedelta(minutes=10)
_NEVER = -1
_MILLISECOND = timedelta(milliseconds=1)


def create_body(launch: Launch, settings: C2NetSettings) -> dict[str, object]:
    """Return the request. Raises `Rejected` if C2Net would not honour something in the job."""
    _check_launch(launch)
    work, offer = launch.work, launch.offer
    root = "/cache" if offer.accelerator == cards.NPU and work.kind in BATCH_KINDS else "/tmp"
    code, dataset, model, output = (
        f"{root}/{folder}" for folder in ("code", "dataset", "pretrainmodel", "output")
    )
    endpoint = settings.storage_endpoint or ""
    layout = Layout.of(launch)
    staged = StagedFiles(layout, work, root, endpoint) if layout else None
    code_source = staged.code if staged else work.code
    by_id = is_image_id(work.image or "")
    task: dict[str, object] = {
        "name": launch.name,
        "resourceSpecId": offer.source_id,
        "centerID": [f"{offer.centre}+{offer.queue}" if offer.queue else offer.centre],
        "imageId": work.image if by_id else "",
        "imageUrl": "" if by_id else work.image,
        "envVariables": launch.environment(
            dataset=mounts.path_of_inputs(work.datasets, dataset),
            model=mounts.path_of_inputs(work.models, model),
            output=output,
            **(staged.paths() if staged else {}),
            **node_variables.known_in_advance(launch),
        ),
        "code": mounts.code(code_source, code, endpoint) if code_source else None,
        "datasets": mounts.inputs(work.datasets, dataset, endpoint),
        "models": [
            *mounts.inputs(work.models, model, endpoint),
            *(staged.model_mounts() if staged else ()),
        ],
        "output": mounts.output(staged.output if staged else work.output, output, endpoint),
        **_program_fields(work, code, settings, staged),
        **_kind_fields(launch, settings),
    }
    return {"name": launch.name, "tasks": [task]}


def is_image_id(image: str) -> bool:
    return "/" not in image and ":" not in image


def _check_launch(launch: Launch) -> None:
    work = launch.work
    if taken := sorted(RESERVED_VARIABLES.intersection([*dict(work.env), *work.secrets])):
        raise Rejected(
            f"C2Net sets {', '.join(taken)} itself, so it cannot be given in env or secrets"
        )
    if not launch.offer.centre:
        raise QueueRejected("the spec names no centre")
    if work.internet and not launch.offer.internet:
        raise QueueRejected("the spec's pool is not known to reach the internet")


def _program_fields(
    work: Work, folder: str, settings: C2NetSettings, staged: StagedFiles | None
) -> dict[str, object]:
    """Return either a boot file or a command. How C2Net would combine the two is not known."""
    if work.kind is Kind.NOTEBOOK:
        return {"command": ""}
    if staged:
        return {"command": staged.command(), "bootFile": ""}
    is_batch = work.kind in BATCH_KINDS
    uses_boot_file = settings.script_as == "boot_file" and work.code and not work.has_shell_code
    # A service has no `runParams` field, so one with parameters is sent as a command.
    if uses_boot_file and (is_batch or not work.params):
        params = {"runParams": dict(work.params)} if is_batch else {}
        return {"command": "", "bootFile": work.script, **params}
    change_folder = f"cd {folder} || exit; " if work.code else ""
    if work.code and work.setup:
        # `setup` runs before the job could call the `c2net` package to unpack its code.
        change_folder = f"{enter_code(work.code, folder, folder)} || exit; "
    return {"command": f"{change_folder}{work.shell_line()}", "bootFile": ""}


def _kind_fields(launch: Launch, settings: C2NetSettings) -> dict[str, object]:
    """Return the fields that depend on the kind: the nodes, or the time limits, disk and port."""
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
