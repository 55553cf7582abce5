"""Builds the batch script of a job, and the variables that it starts with.

The script runs the site's `setup`, enters the job's folder, and hands the command to
`scripts/supervise.sh` on one node or on each.

Some of a job's variables could break those steps, such as `PATH`, `BASH_ENV` or `SLURM_NTASKS`.
They are held: each travels as `PCM_HELD_<name>`, and gets its own name back for the command.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from importlib.resources import files
from shlex import join, quote

from pcm.domain.jobs.shell_outline import MAX_ARGUMENT_BYTES
from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.shared_folder.names import OUTPUT_PATH, FolderNames
from pcm.platforms.slurm.launchers import Layout, layout_of

_PLAIN_PATH = "/usr/local/bin:/usr/bin:/bin"
_HELD_PREFIX = "PCM_HELD_"
# SLURM_MPI_TYPE is not held, because it is how a job chooses the MPI plug-in of PCM's own srun.
_HELD = re.compile(
    r"PATH|LD_.*|BASH.*|SHELLOPTS|POSIXLY_CORRECT|FUNCNEST|EXECIGNORE|GLOBIGNORE|GREP_OPTIONS"
    r"|SRUN_.*|SLURM(?!_MPI_TYPE$).*"
)
# Jobs may share a node, so the port depends on the job's id. It is below Linux's ephemeral ports.
_MASTER_PORT = "$((15000 + ${SLURM_JOB_ID:-0} % 5000))"


def starting_environment(launch: Launch, username: str, paths: Mapping[str, str]) -> dict[str, str]:
    """Return the variables to submit. `paths` has the arguments of `Launch.environment`."""
    job = launch.environment(**paths, num_nodes=str(launch.work.nodes))
    # A job submitted through slurmrestd inherits no variables, so the basic ones are set here.
    environment = {
        "PATH": _PLAIN_PATH,
        "USER": username,
        "LOGNAME": username,
        "PYTHONUNBUFFERED": "1",
    }
    for name, value in job.items():
        if name in launch.secrets and _HELD.fullmatch(name):
            # A held variable gets its name back on a command line, which every user can read.
            raise Rejected(f"secrets: {name} is a name that Bash or Slurm reads; choose another")
        sent_as = _HELD_PREFIX + name if _HELD.fullmatch(name) else name
        check_argument(f"the variable {name!r}", f"{sent_as}={value}")
        environment[sent_as] = value
    return environment


def batch_script(
    launch: Launch, *, setup: str, folders: FolderNames, code: str | None, output: str, cpus: int
) -> str:
    """Return the script. Raise `Rejected` for a command that could not start."""
    layout, own_folder = layout_of(launch.work), folders.path(launch.name)
    lines = [
        "#!/bin/bash",
        "export HOME=${HOME:-$(echo ~)}",
        *_run_setup(launch, setup),
        f"command -p mkdir -p {quote(output)} {quote(folders.checkpoint(launch))} || exit",
        f"{_enter_folder(code, launch.folder, own_folder)} || exit",
        *_find_master(launch.work.nodes),
    ]
    if launch.work.output:
        lines.append(_mark_output(output, folders, launch.name))
    if launch.work.nodes > 1:
        lines += _prepare_for_srun(posixpath.join(own_folder, ".pcm"), layout)
    # Without --wait=0, a site's WaitTime would end the job soon after its first task has ended.
    # With --mem=0, the step may use all the job's memory, and so may the command's own steps.
    srun = f"srun --export=ALL --cpus-per-task={cpus} --kill-on-bad-exit --mem=0 --wait=0 "
    supervise = f"/bin/bash -c {quote(_script('supervise.sh'))} pcm {quote(launch.name)}"
    start = supervise if layout is Layout.FIRST_NODE else srun + supervise
    lines.append(f"exec {start} {_command(launch, layout)}")
    return "".join(f"{line}\n" for line in lines)


def check_argument(what: str, text: str) -> None:
    if "\0" in text or len(text.encode(errors="replace")) > MAX_ARGUMENT_BYTES:
        raise Rejected(f"{what} contains a NUL or is longer than {MAX_ARGUMENT_BYTES:,} bytes")


def _run_setup(launch: Launch, setup: str) -> Iterator[str]:
    """Run `setup` with the job's search paths, so that it can extend them, and hold the results."""
    libraries = [name for name, _ in launch.work.env if name.startswith("LD_")]
    own_path = "PATH" in dict(launch.work.env)
    if own_path:
        yield f"PATH=$PCM_HELD_PATH:{_PLAIN_PATH}"
    for name in libraries:
        yield f"export {name}=${_HELD_PREFIX}{name}"
    if setup:
        yield f"{{ :\n{setup}\n}} || exit"
    for name in libraries:
        yield f"{_HELD_PREFIX}{name}=${{{name}-}}; unset {name}"
    yield (
        f"export PCM_HELD_PATH=${{PATH%:{_PLAIN_PATH}}}"
        if own_path
        else "export PCM_HELD_PATH=$PATH"
    )


def _enter_folder(code: str | None, job_folder: str | None, own_folder: str) -> str:
    if code:
        return f"cd {quote(code)}"
    enter_own = f"command -p mkdir -p {quote(own_folder)} && cd {quote(own_folder)}"
    return f"cd {quote(job_folder)} 2>/dev/null || {{ {enter_own}; }}" if job_folder else enter_own


def _mark_output(output: str, folders: FolderNames, name: str) -> str:
    """Return a line that cannot fail: without its marks a job runs, but is not collected."""
    arguments = (output, folders.path(name, OUTPUT_PATH), folders.path(folders.marks_name), name)
    words = join(["/bin/bash", "-c", _script("mark_output.sh"), "pcm", *arguments])
    return f'export PCM_SEEN_MARK="$({words} 2>/dev/null)"'


def _find_master(nodes: int) -> Iterator[str]:
    if nodes == 1:
        yield "pcm_master=127.0.0.1"
    else:
        # A node's name need not be a host name, so its address is used where Slurm discloses it.
        yield "pcm_master=$(scontrol show hostnames | command -p sed -n 1p)"
        yield '[[ $(scontrol show node "$pcm_master" 2>&1) =~ NodeAddr=([^[:space:]]+) ]] &&'
        yield "    pcm_master=${BASH_REMATCH[1]}"
    yield "export PCM_MASTER_ADDR=${PCM_MASTER_ADDR:-$pcm_master}"
    yield f"export PCM_MASTER_PORT=${{PCM_MASTER_PORT:-{_MASTER_PORT}}}"


def _prepare_for_srun(folder: str, layout: Layout) -> Iterator[str]:
    """Write the prologs of the command's own `srun` to a folder that every node sees."""
    yield _default("SLURM_KILL_BAD_EXIT", "1")
    yield f"pcm_helpers={quote(folder)}"
    yield 'command -p mkdir -p "$pcm_helpers" || exit'
    yield from _write_helper("node_rank")
    yield from _write_helper("one_launcher")
    # The folder may be on a file system that lets nothing run.
    yield "if [[ -x $pcm_helpers/one_launcher ]]; then"
    yield _default("SLURM_TASK_PROLOG", "$pcm_helpers/node_rank")
    if layout is not Layout.FIRST_NODE:
        # Without SLURM_OVERLAP, that srun would wait for ever for the nodes that PCM's occupies.
        yield _default("SLURM_OVERLAP", "1")
        yield _default("SLURM_PROLOG", "$pcm_helpers/one_launcher")
    yield "fi"


def _write_helper(name: str) -> Iterator[str]:
    yield f'printf %s {quote(_script(f"{name}.sh"))} >|"$pcm_helpers/{name}" || exit'
    yield f'command -p chmod +x "$pcm_helpers/{name}"'


def _default(name: str, value: str) -> str:
    """Return a line that gives the command this variable, unless the job's `env` has it."""
    return f"export {_HELD_PREFIX}{name}=${{{_HELD_PREFIX}{name}-{value}}}"


def _command(launch: Launch, layout: Layout) -> str:
    text = launch.work.shell_text()
    if text is None:
        raise Rejected("the job needs a script or a command")
    definitions = 'command -v python >/dev/null || python() { python3 "$@"; }'
    if layout is Layout.EACH_NODE_WITHOUT_SRUN:
        definitions += '; srun() { "$@"; }'
    text = f"{definitions}\n{text}"
    check_argument("the command", text)
    return f"/bin/{launch.work.shell or 'bash'} -c {quote(text)}"


def _script(name: str) -> str:
    return files(__package__).joinpath("scripts", name).read_text(encoding="utf-8")
