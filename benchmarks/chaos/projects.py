"""Defines the projects that jobs bring, and the outputs that their runs make of them."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

Tree = Mapping[str, bytes]
"""The contents of files, by their paths."""
Checksums = dict[str, str]
"""The SHA-256 of files, by their paths."""

# One job in this many writes a file that is streamed, and whose download can be resumed.
_LARGE_EVERY = 7
_LARGE_BYTES = 2**20 + 4096


def project_files(project: str) -> Tree:
    """Return a project's files. No two projects have a file in common."""
    return {
        "train.py": f"print({project!r})\n".encode(),
        ".settings": f"name = {project}\n".encode(),
        "data/samples.bin": _noise(project, 20_000),
    }


def write_projects(folder: Path, projects: Iterable[str]) -> None:
    for project in projects:
        write_files(folder / project, project_files(project))


def outputs_of(attempt: str, job_number: int, code: Checksums, inputs: Checksums) -> Tree:
    """Return what a run writes. It depends on what the run was given, and on its name."""
    given = json.dumps([attempt, job_number, code, inputs], sort_keys=True)
    return {
        "metrics.json": json.dumps({"order": job_number}).encode(),
        "model/weights.bin": _noise(given, 30_000 if job_number % _LARGE_EVERY else _LARGE_BYTES),
        "given.json": given.encode(),
    }


def checkpoint_of(attempt: str) -> Tree:
    """Return what a run that fails leaves in `PCM_CHECKPOINT`."""
    return {"saved-by": attempt.encode(), "state/optimiser.bin": _noise(attempt, 10_000)}


def checksums(files: Tree) -> Checksums:
    return {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}


def read_files(folder: Path) -> Tree:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_files(folder: Path, files: Tree) -> None:
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)


def _noise(seed: str, size: int) -> bytes:
    return hashlib.shake_128(seed.encode()).digest(size)
