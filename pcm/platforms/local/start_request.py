"""Turns a launch into the request for its supervisor: a shell line, a folder and variables."""

import os
import re
import shutil
from pathlib import Path

from pcm.domain.jobs.shell_outline import MAX_ARGUMENT_BYTES
from pcm.domain.jobs.work import Work
from pcm.platforms.contract import Launch
from pcm.platforms.errors import DISK_FULL, NoCapacity, Rejected
from pcm.platforms.local.processes import NAME_VARIABLE
from pcm.platforms.local.settings import LocalSettings
from pcm.platforms.local.state import JobFolder
from pcm.platforms.local.supervisor import StartRequest
from pcm.platforms.shared_folder.names import (
    FolderNames,
    path_in_workdir,
    staged_inputs,
    staged_workdir,
)

# The supervisor adds `PCM_MASTER_PORT`, because it keeps other jobs off that port.
_NODE_VARIABLES = {"PCM_NUM_NODES": "1", "PCM_NODE_RANK": "0", "PCM_MASTER_ADDR": "127.0.0.1"}
_INHERITED_NAMES = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TZ|TMPDIR|LANG|LANGUAGE"
    r"|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)"
    r"|VIRTUAL_ENV|CONDA_PREFIX|(DY)?LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)"
    r"|CUDA_(HOME|PATH|VISIBLE_DEVICES|DEVICE_ORDER)|(OMP|MKL|OPENBLAS)_NUM_THREADS"
)


def build_start_request(
    launch: Launch, job: JobFolder, host: str, settings: LocalSettings, folders: FolderNames
) -> StartRequest:
    """Return the request that starts this launch, after making its output folder.

    Raises `Rejected` if the job cannot run on this host, and `NoCapacity` if the disk is full.
    """
    work = launch.work
    line = work.shell_text()
    if line is None:
        raise Rejected("the job needs a script or a command")
    _check_argument("the command", line)
    shell = _find_shell(work)
    for name, value in (*work.env, *launch.secrets.items()):
        if not name or "=" in name:
            raise Rejected("a name in env is empty or contains an equals sign")
        _check_argument(f"the variable {name!r}", f"{name}={value}")

    try:
        folder = _working_folder(launch) or job.scratch
        if work.script and not work.has_shell_code and not (folder / work.script).is_file():
            where = _describe_missing_folder(launch) if folder == job.scratch else folder
            where = "the workdir that was sent" if work.workdir else where
            raise Rejected(f"there is no script {work.script} in {where}")
        paths = {
            "dataset": _input_path("dataset", work.datasets, launch),
            "model": _input_path("model", work.models, launch),
            "output": str(_make_output_folder(work.output, launch) if work.output else job.output),
            "checkpoint": folders.checkpoint(launch),
            **staged_inputs(launch),
        }
    except OSError as error:
        refusal = NoCapacity if error.errno in DISK_FULL else Rejected
        raise refusal(f"cannot use {error.filename}: {error.strerror}") from None

    environment = (
        inherited_variables()
        | {name: os.environ[name] for name in settings.pass_env if name in os.environ}
        | {"PYTHONUNBUFFERED": "1"}
        | _NODE_VARIABLES
        | launch.environment(**paths)
        | {NAME_VARIABLE: job.name}
    )
    environment["PATH"] = f"{environment.get('PATH') or os.defpath}{os.pathsep}{job.bin_folder}"
    return StartRequest(
        home=str(job.home),
        name=job.name,
        kind=work.kind,
        host=host,
        shell=shell,
        line=line,
        folder=str(folder),
        environment=environment,
        stop_grace=settings.stop_grace.total_seconds(),
        checkpoint=folders.checkpoint(launch),
        named_output=(work.output and paths["output"]) or "",
        marks=folders.path(folders.marks_name),
    )


def inherited_variables() -> dict[str, str]:
    """Return those of the worker's variables that programs need and that contain no secret."""
    return {name: value for name, value in os.environ.items() if _INHERITED_NAMES.fullmatch(name)}


def _find_shell(work: Work) -> str:
    """Return the shell's path. The job's own `PATH` is not searched, since it may be anything."""
    if not work.has_shell_code or work.shell is None or work.shell == "sh":
        return "/bin/sh"
    found = shutil.which(work.shell) or shutil.which(work.shell, path=os.defpath)
    if found is None:
        raise Rejected(f"shell: {work.shell} is not installed on the worker's host")
    return str(Path(found).absolute())


def _job_folder(launch: Launch) -> Path | None:
    """Return the folder that the job was submitted from, or None if it is not on this host."""
    if not launch.folder:
        return None
    folder = Path(launch.folder).absolute()
    # A path from another machine may be somebody's private folder here, or not a valid path at all.
    if launch.over_http and not os.access(folder, os.X_OK):
        return None
    return folder if folder.is_dir() else None


def _working_folder(launch: Launch) -> Path | None:
    """Return the staged `workdir`, or `code`, or else the folder that the job came from."""
    if workdir := staged_workdir(launch):
        if not Path(workdir).is_dir():
            raise Rejected("the job's staged workdir is no longer on the worker's host")
        return Path(workdir)
    if not launch.work.code:
        return _job_folder(launch)
    folder = _resolve_path("code", launch.work.code, launch)
    if not folder.is_dir():
        raise Rejected(f"code: there is no folder {folder} on the worker's host")
    return folder


def _describe_missing_folder(launch: Launch) -> str:
    cause = " (the server receives the job's document, and no files)" if launch.over_http else ""
    return (
        f"the job's folder, which is not on the worker's host{cause}; give code as an absolute path"
    )


def _input_path(field: str, references: tuple[str, ...], launch: Launch) -> str | None:
    """Return the path of a dataset or model, which must exist, or None if the job has none."""
    if not references:
        return None
    path = _resolve_path(field, references[0], launch)
    if not path.exists():
        if (workdir := staged_workdir(launch)) and path.is_relative_to(workdir):
            raise Rejected(
                f"{field}: there is no {references[0]} in the workdir that was sent; give an "
                "absolute path for data that stays on the worker's host"
            )
        raise Rejected(f"{field}: there is no {path} on the worker's host")
    return str(path)


def _make_output_folder(reference: str, launch: Launch) -> Path:
    path = _resolve_path("output", reference, launch)
    path.mkdir(parents=True, exist_ok=True)
    return path


def _resolve_path(field: str, reference: str, launch: Launch) -> Path:
    """Return an absolute path, with `~` expanded.

    A relative one starts from the staged `workdir`, or else from the job's folder.
    """
    _check_argument(field, reference)
    try:
        path = Path(reference).expanduser()
    except RuntimeError:
        raise Rejected(f"{field}: {reference} names an unknown user's home") from None
    if path.is_absolute():
        return path
    if workdir := staged_workdir(launch):
        return Path(path_in_workdir(field, reference, workdir))
    if (job_folder := _job_folder(launch)) is None:
        raise Rejected(
            f"{field}: {reference} is relative to the job's folder, which is not on the "
            "worker's host; give an absolute path"
        )
    return job_folder / path


def _check_argument(what: str, text: str) -> None:
    """Raise `Rejected` unless the text can be passed to a program as an argument or variable."""
    try:
        data = os.fsencode(text)
    except UnicodeError:
        raise Rejected(f"{what} has characters that this host cannot encode") from None
    if b"\0" in data:
        raise Rejected(f"{what} contains a NUL character")
    if len(data) > MAX_ARGUMENT_BYTES:
        raise Rejected(f"{what} is longer than {MAX_ARGUMENT_BYTES:,} bytes")
