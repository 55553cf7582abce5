"""Gives a training job the files that PCM staged for it in OBS.

On v2, ModelArts copies a job's inputs and outputs itself. On v1 it copies only the code, so
`v1_launcher.py` does the rest from inside the job.
"""

import json
from importlib.resources import files

from pcm.domain.jobs.work import Work
from pcm.platforms.modelarts.obs_paths import obs_folder
from pcm.platforms.modelarts.settings import ModelArtsSettings
from pcm.platforms.pod_supervisor import SUPERVISOR, supervisor_arguments
from pcm.platforms.site_store import container
from pcm.platforms.site_store.layout import ARCHIVE, Layout
from pcm.platforms.site_store.store import SiteRules

V1_LAUNCHER = "pcm_launcher.py"
_V1_SUPERVISOR = "pcm_supervisor.sh"


def site_rules(settings: ModelArtsSettings) -> SiteRules:
    if settings.api == "v2":
        # The working folder travels as an input, to which the limits on code do not apply.
        return SiteRules(writes_folders=True)
    launcher = files("pcm.platforms.modelarts").joinpath("v1_launcher.py").read_bytes()
    return SiteRules(
        writes_folders=True,
        beside_archive={V1_LAUNCHER: launcher, _V1_SUPERVISOR: SUPERVISOR.encode()},
        max_code_bytes=settings.v1_max_code_size,
        limit_setting="v1_max_code_size",
    )


def outputs(layout: Layout, work: Work) -> dict[str, str]:
    """Return the OBS path that each of the job's folders is sent to, by its variable."""
    return {
        "PCM_OUTPUT": obs_folder(work.output or layout.url(layout.output)),
        "PCM_CHECKPOINT": obs_folder(layout.url(layout.checkpoint)),
    }


def v2_inputs(layout: Layout, work: Work) -> dict[str, str]:
    inputs = _filled_inputs(layout)
    if work.workdir:
        inputs["PCM_PACKED_WORKDIR"] = obs_folder(layout.url(layout.code))
    if layout.has_checkpoint:
        inputs["PCM_LAST_CHECKPOINT"] = obs_folder(layout.url(layout.checkpoint))
    return inputs


def v2_preparations(layout: Layout, work: Work) -> list[str]:
    """Return the commands that must run before the job's own."""
    scratch, steps = f"/tmp/{layout.run_name}", []
    for name in work.inputs:
        if name not in layout.filled_inputs:
            steps.append(_new_folder(_variable(name), f"{scratch}/input-{name}"))
    if work.nodes > 1:
        # Every node's outputs are uploaded, so another node's copy of the checkpoint would
        # overwrite the first node's newer files.
        not_uploaded = _new_folder("PCM_CHECKPOINT", f"{scratch}/checkpoint")
        steps.append(f'if [ "${{VC_TASK_INDEX:-0}}" != 0 ]; then {not_uploaded}; fi')
    if layout.has_checkpoint:
        steps.append(container.copy_contents('"$PCM_LAST_CHECKPOINT"', '"$PCM_CHECKPOINT"'))
    if work.workdir:
        steps.append(_new_folder("PCM_CODE", f"{scratch}/work"))
        steps.append(container.unpack(f'"$PCM_PACKED_WORKDIR"/{ARCHIVE}', '"$PCM_CODE"'))
    return container.or_exit(steps)


def v1_plan(layout: Layout, work: Work, text: str) -> str:
    """Return the JSON that tells `v1_launcher.py` what to do. A folder's name is its variable."""
    fetch, send = _filled_inputs(layout), outputs(layout, work)
    if layout.has_checkpoint:
        fetch["PCM_CHECKPOINT"] = send["PCM_CHECKPOINT"]
    if work.code:
        fetch["PCM_CODE"] = obs_folder(work.code)
    code = ["PCM_CODE"] if work.workdir or work.code else []
    plan = {
        "name": layout.run_name,
        "roots": ["/cache", "/tmp"],
        "folders": [*code, *send, *map(_variable, work.inputs)],
        "archive": ARCHIVE if work.workdir else None,
        "fetch": {name: f"s3:/{path}" for name, path in fetch.items()},
        "send": {name: f"s3:/{path}" for name, path in send.items()},
        "supervisor": _V1_SUPERVISOR,
        "arguments": supervisor_arguments(work.shell or "bash", text),
    }
    return json.dumps(plan, ensure_ascii=False)


def _filled_inputs(layout: Layout) -> dict[str, str]:
    return {
        _variable(name): obs_folder(layout.url(layout.input(name)))
        for name in sorted(layout.filled_inputs)
    }


def _variable(input_name: str) -> str:
    return f"PCM_INPUT_{input_name.upper()}"


def _new_folder(variable: str, path: str) -> str:
    return f"export {variable}={path} && mkdir -p {path}"
