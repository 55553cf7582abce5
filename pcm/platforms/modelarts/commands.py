"""Builds the shell line of a training job.

ModelArts does not document how it joins its own list of parameters to the command. So the
parameters go into the command, quoted.
"""

import posixpath
import shlex
from collections.abc import Mapping

from pcm.domain import cards
from pcm.domain.jobs.work import Work
from pcm.platforms import node_variables
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.modelarts import staged_files
from pcm.platforms.modelarts.obs_paths import downloaded_to, obs_folder, obs_path
from pcm.platforms.modelarts.settings import ModelArtsSettings
from pcm.platforms.site_store.layout import Layout

_V1_CODE_ROOT = "/home/work/user-job-dir"
_RUN_TRAIN = "/bin/bash /home/work/run_train.sh"
_RUN_TRAIN_LOG = "/tmp/log/train.log"

# These are shell words, which take their values from what ModelArts sets on each node.
_V2_NODES = {"node_rank": '"$VC_TASK_INDEX"', "master_addr": '"${VC_WORKER_HOSTS%%,*}"'}
_V1_NODES = {"node_rank": '"$DLS_TASK_INDEX"', "master_addr": '"${BATCH_CUSTOM0_HOSTS%%:*}"'}


def v2_command(launch: Launch) -> str:
    """Return the line. It sets the node variables, so that they use none of the 100 allowed."""
    work = launch.work
    layout = Layout.of(launch)
    preparations = staged_files.v2_preparations(layout, work) if layout else []
    change_folder = ['cd "$PCM_CODE" || exit'] if work.code or work.workdir else []
    exports = _node_exports(launch, _V2_NODES)
    return "; ".join([*preparations, *change_folder, *exports, work.shell_line() or ""])


def v1_command(launch: Launch, settings: ModelArtsSettings) -> str:
    """Return the line, which must also fetch the code and set every variable."""
    work = launch.work
    if not work.code:
        return _in_its_shell(work, _v1_exports(launch, None))
    folder = downloaded_to(work.code, settings.code_root or _V1_CODE_ROOT)
    exports = _v1_exports(launch, folder)
    change_folder = f"cd {shlex.quote(folder)} || exit"
    if settings.v1_code_fetch:
        fetch = f"eval {shlex.quote(settings.v1_code_fetch)} && {change_folder}"
        return f"{fetch}; {_in_its_shell(work, exports)}"
    if _takes_boot_file(launch, settings):
        return "; ".join([*exports, _run_boot_file(launch, work.code)])
    # The program must run under `run_train.sh`, which gives it the keys for OBS. It is not known
    # whether that script keeps its arguments quoted, so the program is passed in a file.
    program = "; ".join([change_folder, *exports, work.shell_text() or ""])
    file = shlex.quote(f"/tmp/{launch.name}.sh")
    write = f"printf '%s\\n' {shlex.quote(program)} > {file}"
    return f"{write} && {_RUN_TRAIN} {work.shell or 'bash'} {file}"


def v1_staged_command(launch: Launch, layout: Layout, settings: ModelArtsSettings) -> str:
    """Return the line of a job that brings files. It starts PCM's launcher, which runs the job."""
    work, code = launch.work, layout.folder_url(layout.code)
    exports = _v1_exports(launch, None, names_output=False)
    plan_file = f"/tmp/{launch.name}.json"
    argument, before = f"--plan={plan_file}", []
    root = settings.code_root or _V1_CODE_ROOT
    start = ["python", f"{downloaded_to(code, root)}/{staged_files.V1_LAUNCHER}", argument]
    if settings.v1_code_fetch:
        run = f"eval {shlex.quote(settings.v1_code_fetch)} && {shlex.join(start)}"
    elif _takes_boot_file(launch, settings):
        boot_file = f"{downloaded_to(code, '')}/{staged_files.V1_LAUNCHER}"
        run = f"{_RUN_TRAIN} {shlex.join([code, boot_file, _RUN_TRAIN_LOG, argument])}"
        # This `run_train.sh` reads variables itself, such as RANK_TABLE_FILE.
        before, exports = exports, []
    else:
        run = f"{_RUN_TRAIN} {shlex.join(start)}"
    plan = staged_files.v1_plan(layout, work, "; ".join([*exports, work.shell_text() or ""]))
    return "; ".join([*before, f"printf '%s' {shlex.quote(plan)} > {plan_file} && {run}"])


def _takes_boot_file(launch: Launch, settings: ModelArtsSettings) -> bool:
    usual_form = "boot_file" if launch.offer.accelerator == cards.NPU else "command"
    return (settings.v1_run_train or usual_form) == "boot_file"


def _in_its_shell(work: Work, exports: list[str]) -> str:
    """Return the line with the exports inside the named shell, so that PATH cannot hide it."""
    text = "; ".join([*exports, work.shell_text() or ""])
    return f"{work.shell} -c {shlex.quote(text)}" if "shell" in work.fields() else text


def _run_boot_file(launch: Launch, code: str) -> str:
    """Return the call of an Ascend image's `run_train.sh`, which starts the script itself."""
    work = launch.work
    if work.has_shell_code:
        raise Rejected(
            "run_train.sh in an Ascend image runs a script, and no command or setup; give only"
            " script, or workdir in place of code,"
            " or set the platform's v1_run_train or v1_code_fetch if its images differ"
        )
    script = posixpath.normpath(posixpath.join(downloaded_to(code, ""), work.script or ""))
    params = (f"--{name}={value}" for name, value in work.params)
    arguments = [f"s3:/{obs_folder(code)}", script, _RUN_TRAIN_LOG, *params]
    return f"{_RUN_TRAIN} {shlex.join(arguments)}"


def _v1_exports(launch: Launch, code_folder: str | None, *, names_output: bool = True) -> list[str]:
    work = launch.work
    environment = launch.environment(
        code=code_folder,
        dataset=f"s3:/{obs_path(work.datasets[0])}" if work.datasets else None,
        output=f"s3:/{obs_folder(work.output)}" if work.output and names_output else None,
    )
    exports = (f"export {name}={shlex.quote(value)}" for name, value in environment.items())
    return [*_node_exports(launch, _V1_NODES), *exports]


def _node_exports(launch: Launch, from_platform: Mapping[str, str]) -> list[str]:
    known = node_variables.known_in_advance(launch)
    return node_variables.exports(launch, {**from_platform, **known})
