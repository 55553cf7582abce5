"""Reads job documents and other files that people write, up to a limit on their size."""

import sys
from collections.abc import Mapping
from pathlib import Path

from pcm.domain.declaration.document import MAX_DECLARATION_BYTES, Declaration
from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.release import Release
from pcm.domain.jobs.sweeps import SweepSpec
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.tree import MAX_BYTES
from pcm.domain.parsing.validation import InputSource

STANDARD_INPUT = "-"
_FIELD_THAT_RUNS = {".py": "script:", ".sh": "command: bash"}


def read_job(path: str | Path) -> JobSpec:
    """Return the job document in a file, or on standard input if `path` is `-`.

    Raises `InvalidInput` if the file cannot be read or the document is malformed.
    """
    data, source, folder = _read_document(path)
    return JobSpec.from_bytes(data, source=source, folder=folder)


def read_sweep(path: str | Path) -> SweepSpec:
    """Return the sweep document in a file. It reads and raises as `read_job` does."""
    data, source, folder = _read_document(path)
    return SweepSpec.from_bytes(data, source=source, folder=folder)


def read_pipeline(path: str | Path) -> PipelineSpec:
    """Return the pipeline document in a file. It reads and raises as `read_job` does."""
    data, source, folder = _read_document(path)
    return PipelineSpec.from_bytes(data, source=source, folder=folder)


def read_runnable(path: str | Path, *, sweeps: bool = True) -> JobSpec | PipelineSpec:
    """Return the job, the sweep or the pipeline in a file, whichever it has.

    It reads and raises as `read_job` does. With `sweeps=False`, a sweep is refused as it is there.
    """
    data, source, folder = _read_document(path)
    try:
        tree = read_tree(data, source)
        keys = tree if isinstance(tree, Mapping) else {}
        job_type = SweepSpec if sweeps and "sweep" in keys else JobSpec
        document_type = PipelineSpec if "steps" in keys else job_type
        return document_type.from_tree(tree, InputSource(source, tree)).with_defaults(folder=folder)
    except InvalidInput:
        if not (field := _FIELD_THAT_RUNS.get(Path(path).suffix)):
            raise
        raise InvalidInput(
            f"{source} is a program, not a job file; write a job.yaml beside it"
            f" with `workdir: .` and `{field} {Path(path).name}`"
        ) from None


def read_release(path: str | Path) -> Release:
    """Return the data service's report in a file. It reads and raises as `read_job` does."""
    data, source, _ = _read_document(path)
    return Release.from_bytes(data, source=source)


def read_declaration(path: str | Path) -> Declaration:
    """Return the declaration in a file. It reads and raises as `read_job` does."""
    data, source = read_source(path, MAX_DECLARATION_BYTES)
    return Declaration.from_bytes(data, source=source)


def read_source(path: str | Path, limit: int = MAX_BYTES) -> tuple[bytes, str]:
    """Return the bytes of a file, or of standard input for `-`, and a name for it in messages."""
    if str(path) == STANDARD_INPUT:
        return _read_standard_input(limit), "<stdin>"
    return read_bounded(path, limit), str(path)


def read_bounded(path: str | Path, limit: int = MAX_BYTES) -> bytes:
    """Return a file's bytes, up to one past the limit so that the caller can tell it is over."""
    try:
        with Path(path).open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise InvalidInput(f"{str(path)!r} is not a valid file name") from None


def _read_document(path: str | Path) -> tuple[bytes, str, str]:
    """Return a document's bytes, a name for it in messages, and its folder."""
    # The folder of `-` is the current one.
    return *read_source(path), str(Path(path).parent.resolve())


def _read_standard_input(limit: int) -> bytes:
    if sys.stdin is None:
        raise InvalidInput("cannot read standard input: it is closed")
    try:
        return sys.stdin.buffer.read(limit + 1)
    except OSError as error:
        raise InvalidInput(f"cannot read standard input: {error.strerror}") from None
