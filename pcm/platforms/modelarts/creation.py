"""Says which fields each kind of job may use on ModelArts, and builds its create request."""

import math
import posixpath
from collections.abc import Mapping
from datetime import timedelta

from pcm.domain.jobs.work import Work
from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.platforms.abilities import Abilities, KindAbilities, Syntax
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.modelarts import commands, obs_paths, staged_files
from pcm.platforms.modelarts.obs_paths import boot_file, downloaded_to, obs_folder, obs_path
from pcm.platforms.modelarts.settings import ModelArtsSettings
from pcm.platforms.site_store.layout import Layout
from pcm.platforms.site_store.settings import REMEDY, THROUGH_THE_STORE

MAX_VARIABLES = 100
MAX_VARIABLE_LENGTH = 4096

# ModelArts's own timer is only a fallback, so it is set to go off this long after PCM's.
_AUTO_STOP_MARGIN = timedelta(minutes=5)
_SHORTEST_LEASE, _LONGEST_LEASE = timedelta(hours=1), timedelta(hours=72)
_V2_CODE_ROOT = "/home/ma-user/modelarts/user-job-dir"
# v1 writes the table of Ascend cards only if it is given this variable itself, as a parameter.
_RANK_TABLE = "RANK_TABLE_FILE"

_IMAGE = Syntax(pattern=r"\S+", description="an SWR image such as team/name:tag")
_OBS = Syntax(
    pattern=obs_paths.PATTERN,
    description="an OBS path (s3://bucket/key, obs://bucket/key or /bucket/key)",
)
_V1_JOB = KindAbilities(
    carries=frozenset(
        {"image", "code", "script", "command", "dataset", "output", "params", "env"}
        | {"shell", "resources.nodes", "setup", "secrets"}
    ),
    needs=(("image",), ("script", "command")),
    syntax={"image": _IMAGE, "code": _OBS, "dataset": _OBS, "output": _OBS},
)
_V2_JOB = KindAbilities(
    carries=_V1_JOB.carries | {"model"},
    needs=_V1_JOB.needs,
    several=frozenset({"dataset", "model"}),
    syntax={**_V1_JOB.syntax, "model": _OBS},
    unique_names=True,
)
_NOTEBOOK = KindAbilities(
    carries=frozenset({"image"}),
    needs=(("image",),),
    syntax={"image": Syntax(pattern=r"[A-Za-z0-9_-]+", description="a notebook image's id")},
)


def abilities(settings: ModelArtsSettings) -> Abilities:
    job, has_store = _V1_JOB if settings.api == "v1" else _V2_JOB, bool(settings.storage_url)
    if has_store:
        job = job.model_copy(update={"carries": job.carries.union(THROUGH_THE_STORE)})
    else:
        job = job.model_copy(update={"remedies": dict.fromkeys(THROUGH_THE_STORE, REMEDY)})
    return Abilities(
        kinds={**dict.fromkeys(BATCH_KINDS, job), Kind.NOTEBOOK: _NOTEBOOK},
        extras=frozenset({"notebook_token"}),
        collects=frozenset(Folder if has_store else ()),
        keeps_checkpoints=has_store,
        checkpoints_need_files=True,
    )


def v2_body(launch: Launch, settings: ModelArtsSettings, workspace: str) -> dict[str, object]:
    work, offer = launch.work, launch.offer
    algorithm: dict[str, object] = {"engine": {"image_url": work.image}}
    inputs = _numbered_variables("PCM_DATASET", work.datasets)
    inputs |= _numbered_variables("PCM_MODEL", work.models)
    outputs = {"PCM_OUTPUT": obs_folder(work.output)} if work.output else {}
    if layout := Layout.of(launch):
        inputs |= staged_files.v2_inputs(layout, work)
        outputs = staged_files.outputs(layout, work)
    code_folder = None
    if work.code:
        if script := boot_file(work):
            algorithm |= {"code_dir": obs_folder(work.code), "boot_file": script}
            code_folder = downloaded_to(work.code, settings.code_root or _V2_CODE_ROOT)
        else:
            # ModelArts accepts `code_dir` only with a boot file, so the code is sent as an input
            # instead.
            inputs["PCM_CODE"] = obs_folder(work.code)
    environment = launch.environment(code=code_folder)
    _check_variables(work, environment, reserved={*inputs, *outputs, "PCM_CODE"})
    algorithm |= {
        "command": commands.v2_command(launch),
        "environments": environment,
        "inputs": _channels(inputs),
        "outputs": _channels(outputs),
    }
    resource = {"flavor_id": offer.detail.get("flavor", offer.source_id), "pool_id": offer.queue}
    spec: dict[str, object] = {"resource": {**_without_empty(resource), "node_count": work.nodes}}
    if work.max_runtime:
        hours = math.ceil((work.max_runtime + _AUTO_STOP_MARGIN) / timedelta(hours=1))
        spec["auto_stop"] = {"time_unit": "HOURS", "duration": hours}
    metadata = {"name": launch.name, "workspace_id": workspace}
    return {"kind": "job", "metadata": metadata, "algorithm": algorithm, "spec": spec}


def v1_body(launch: Launch, settings: ModelArtsSettings) -> dict[str, object]:
    work, offer = launch.work, launch.offer
    if layout := Layout.of(launch):
        code = obs_folder(layout.url(layout.code))
        script = code + staged_files.V1_LAUNCHER
        output: str | None = staged_files.outputs(layout, work)["PCM_OUTPUT"]
        command = commands.v1_staged_command(launch, layout, settings)
    else:
        code, script = _v1_code_and_boot_file(work, settings)
        output = work.output and obs_folder(work.output)
        command = commands.v1_command(launch, settings)
    rank_table = dict(work.env).get(_RANK_TABLE)
    config: dict[str, object] = {
        "worker_server_num": work.nodes,
        "user_image_url": work.image,
        "user_command": command,
        "app_url": code,
        "boot_file_url": script,
        # v1 requires a data source but does not download it, so any folder that exists will do.
        "data_url": obs_path(work.datasets[0]) if work.datasets else code,
        "train_url": output,
        "parameter": rank_table and [{"label": _RANK_TABLE, "value": rank_table}],
        "create_version": True,
    }
    if offer.queue:
        config |= {"pool_id": offer.queue, "flavor": {"code": offer.source_id}}
    else:
        config["spec_id"] = int(offer.detail["spec_id"])
    return {"job_name": launch.name, "job_desc": "", "config": _without_empty(config)}


def notebook_body(launch: Launch, settings: ModelArtsSettings, workspace: str) -> dict[str, object]:
    volume: dict[str, object] = {"category": settings.notebook_volume, "ownership": "MANAGED"}
    if settings.notebook_volume == "EVS":
        volume["capacity"] = settings.notebook_volume_gb
    # ModelArts stops a notebook when its duration, which it calls a lease, runs out. The default is
    # one hour, so a duration is always sent.
    lease = (launch.work.max_runtime or _LONGEST_LEASE) + _AUTO_STOP_MARGIN
    lease = min(max(lease, _SHORTEST_LEASE), _LONGEST_LEASE)
    return _without_empty(
        {
            "name": launch.name,
            "feature": "NOTEBOOK",
            "flavor": launch.offer.source_id,
            "pool_id": launch.offer.queue,
            "image_id": launch.work.image,
            "workspace_id": workspace,
            "duration": lease // timedelta(milliseconds=1),
            "volume": volume,
        }
    )


def _v1_code_and_boot_file(work: Work, settings: ModelArtsSettings) -> tuple[str, str]:
    """Return the OBS paths of the code and the boot file, which v1 requires of every job."""
    if work.code:
        if script := boot_file(work):
            return obs_folder(work.code), script
        raise Rejected("the v1 API accepts code only with a script that is inside that code")
    if not settings.v1_placeholder:
        raise Rejected(
            "the v1 API requires code; give the job code and a script,"
            " or set the platform's v1_placeholder"
        )
    placeholder = obs_path(settings.v1_placeholder)
    return obs_folder(posixpath.dirname(placeholder)), placeholder


def _check_variables(work: Work, environment: dict[str, str], reserved: set[str]) -> None:
    if taken := sorted(reserved & {*dict(work.env), *work.secrets}):
        field = "secrets" if taken[0] in work.secrets else "env"
        raise Rejected(f"{field} cannot set {taken[0]}, which PCM sets to the path of a folder")
    if len(environment) > MAX_VARIABLES:
        raise Rejected(f"a job may have at most {MAX_VARIABLES} variables, including PCM's own")
    for name, value in environment.items():
        if len(value) > MAX_VARIABLE_LENGTH:
            raise Rejected(f"the value of {name} is over {MAX_VARIABLE_LENGTH} characters")


def _numbered_variables(variable: str, references: tuple[str, ...]) -> dict[str, str]:
    """Return each reference's OBS path, under `VARIABLE`, `VARIABLE_2` and so on."""
    return {
        variable if number == 1 else f"{variable}_{number}": obs_path(reference)
        for number, reference in enumerate(references, 1)
    }


def _channels(paths: dict[str, str]) -> list[dict[str, object]]:
    """Return the inputs or outputs of a v2 job.

    With the access method `env`, each local path reaches the job in a variable and not as an extra
    argument.
    """
    return [
        {"name": name, "access_method": "env", "remote": {"obs": {"obs_url": path}}}
        for name, path in paths.items()
    ]


def _without_empty(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value}
