"""Turns a launch into a supervisor's order: a shell line, a folder and an environment."""

import os
import re
from pathlib import Path

from pcm.platforms.contract import Launch
from pcm.platforms.errors import Rejected
from pcm.platforms.local.processes import MARK
from pcm.platforms.local.settings import LocalSettings
from pcm.platforms.local.state import JobFolder
from pcm.platforms.local.supervisor import Order

# Linux's limit on one argument or variable, less the NUL that ends it.
MAX_ARGUMENT_BYTES = 128 * 1024 - 1

_HARMLESS = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TZ|TMPDIR|LANG|LANGUAGE"
    r"|LC_(ALL|COLLATE|CTYPE|MESSAGES|MONETARY|NUMERIC|TIME)"
    r"|VIRTUAL_ENV|CONDA_PREFIX|(DY)?LD_LIBRARY_PATH|SSL_CERT_(FILE|DIR)"
    r"|CUDA_(HOME|PATH|VISIBLE_DEVICES|DEVICE_ORDER)|(OMP|MKL|OPENBLAS)_NUM_THREADS"
)


def order_for(launch: Launch, job: JobFolder, host: str, settings: LocalSettings) -> Order:
    """Check the launch against this host, and make its output folder. Raises `Rejected`."""
    work = launch.work
    line = work.shell_line()
    if line is None:
        raise Rejected("the job needs a script or a command")
    _check_argument("the command", line)
    for name, value in work.env:
        if not name or "=" in name:
            raise Rejected("a name in env is empty or contains an equals sign")
        _check_argument(f"the variable {name!r}", f"{name}={value}")

    try:
        base = Path(launch.folder).absolute() if launch.folder else None
        base = base if base and base.is_dir() else None
        folder = _working_folder(launch, base) or job.scratch
        if work.script and not work.command and not (folder / work.script).is_file():
            raise Rejected(f"there is no script {work.script} in {_describe(folder, job)}")
        paths = {
            "dataset": _input("dataset", work.datasets, base),
            "model": _input("model", work.models, base),
            "output": str(_output(work.output, base) if work.output else job.output),
        }
    except OSError as error:
        raise Rejected(f"cannot use {error.filename}: {error.strerror}") from None

    environment = (
        harmless_variables()
        | {name: os.environ[name] for name in settings.pass_env if name in os.environ}
        | {"PYTHONUNBUFFERED": "1"}
        | launch.environment(**paths)
        | {MARK: job.name}
    )
    environment["PATH"] = f"{environment.get('PATH') or os.defpath}{os.pathsep}{job.programs}"
    return Order(
        home=str(job.home),
        name=job.name,
        kind=work.kind,
        host=host,
        line=line,
        folder=str(folder),
        environment=environment,
        stop_grace=settings.stop_grace.total_seconds(),
    )


def harmless_variables() -> dict[str, str]:
    """The part of the worker's environment that programs need and that holds no secret."""
    return {name: value for name, value in os.environ.items() if _HARMLESS.fullmatch(name)}


def _working_folder(launch: Launch, base: Path | None) -> Path | None:
    if not launch.work.code:
        return base
    folder = _locate("code", launch.work.code, base)
    if not folder.is_dir():
        raise Rejected(f"code: there is no folder {folder} on the worker's host")
    return folder


def _describe(folder: Path, job: JobFolder) -> str:
    if folder == job.scratch:
        return "the job's folder, which is not on the worker's host; give code as an absolute path"
    return str(folder)


def _input(field: str, references: tuple[str, ...], base: Path | None) -> str | None:
    if not references:
        return None
    path = _locate(field, references[0], base)
    if not path.exists():
        raise Rejected(f"{field}: there is no {path} on the worker's host")
    return str(path)


def _output(reference: str, base: Path | None) -> Path:
    path = _locate("output", reference, base)
    path.mkdir(parents=True, exist_ok=True)
    return path


def _locate(field: str, reference: str, base: Path | None) -> Path:
    _check_argument(field, reference)
    try:
        path = Path(reference).expanduser()
    except RuntimeError:
        raise Rejected(f"{field}: {reference} names an unknown user's home") from None
    if path.is_absolute():
        return path
    if base is None:
        raise Rejected(
            f"{field}: {reference} is relative to the job's folder, which is not on the "
            "worker's host; give an absolute path"
        )
    return base / path


def _check_argument(what: str, text: str) -> None:
    try:
        data = os.fsencode(text)
    except UnicodeError:
        raise Rejected(f"{what} has characters that this host cannot encode") from None
    if b"\0" in data:
        raise Rejected(f"{what} contains a NUL character")
    if len(data) > MAX_ARGUMENT_BYTES:
        raise Rejected(f"{what} is longer than {MAX_ARGUMENT_BYTES:,} bytes")
