"""What callers are told of a job's outputs, and of a download."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pcm.domain.errors import NotFound, PcmError, Refused, WaitTimeout
from pcm.domain.json_types import JsonRecord
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.outputs import OutputState

MAX_FILES_AT_ONCE = 100
"""The most files whose bytes one request may ask for."""

_NAMES_SHOWN = 5


@dataclass(frozen=True, kw_only=True)
class OutputFile(JsonRecord):
    """One file among a job's outputs."""

    path: str
    """Relative to `PCM_OUTPUT`, with `/` between its parts."""
    size: int
    sha256: str
    executable: bool


@dataclass(frozen=True, kw_only=True)
class Outputs(JsonRecord):
    """The files that one replica of a job left in `PCM_OUTPUT`, or why they cannot be had."""

    job_id: str
    replica: int
    state: OutputState
    message: str | None = None
    """Why the files are not ready or, if they are, what was left out."""
    files: int = 0
    """How many files there are, on all pages."""
    bytes: int = 0
    items: tuple[OutputFile, ...] = ()
    """The files in the order of their paths. There are none unless the state is `ready`."""
    next: str | None = None
    """The `cursor` that gives the next page of files, or None if this is the last."""


@dataclass(frozen=True, kw_only=True)
class Download(JsonRecord):
    """The files that a folder now has, each with the right checksum."""

    job_id: str
    replica: int
    folder: str
    """An absolute path."""
    items: tuple[OutputFile, ...]
    skipped: int
    """How many of the files were complete already."""
    transferred: int
    """How many bytes had to be fetched."""
    message: str | None = None
    """What was left out when the outputs were collected."""


def why_not_ready(job_id: str, state: OutputState, message: str | None) -> PcmError:
    """Return the error for somebody who needs the files of outputs that are not ready."""
    outputs, why = f"the outputs of {job_id}", f": {message}" if message else ""
    match state:
        case OutputState.COLLECTING:
            return WaitTimeout(f"{outputs} are still being collected{why}")
        case OutputState.FAILED:
            retry = f"`pcm outputs {job_id} --retry` tries again"
            return Refused(f"{outputs} could not be collected{why}; {retry}")
        case OutputState.EXPIRED:
            return Refused(f"{outputs} have expired{why}")
        case OutputState.NOT_COLLECTED:
            return Refused(f"{job_id} has no outputs yet{why}")
    return Refused(f"{outputs} are not available{why}")


def select(outputs: Outputs, paths: Iterable[str]) -> Sequence[OutputFile]:
    """Return the files at or below any of the paths, or all if no path is given.

    Raise `NotFound` if a path names nothing.
    """
    wanted = {path.removeprefix("./").rstrip("/") or "." for path in paths} or {"."}
    chosen, found = [], {"."}
    for file in outputs.items:
        parts = file.path.split("/")
        if names := wanted & {".", *("/".join(parts[: n + 1]) for n in range(len(parts)))}:
            chosen.append(file)
            found |= names
    if missing := wanted - found:
        top = list(dict.fromkeys(file.path.partition("/")[0] for file in outputs.items))
        there = ", ".join(map(quoted, top[:_NAMES_SHOWN])) or "no files"
        more = f" and {len(top) - _NAMES_SHOWN:,} more" if len(top) > _NAMES_SHOWN else ""
        problem = f"the outputs of {outputs.job_id} have no {quoted(min(missing))}"
        raise NotFound(f"{problem}; they have {there}{more}")
    return chosen
