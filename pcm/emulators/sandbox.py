"""Runs a job's command on this host, in a temporary folder that stands for its container.

Nothing confines the command, so only a test may ask for this. No request to an emulator does.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pcm.emulators.jobs import Job

TIMEOUT_SECONDS = 120

Files = dict[str, bytes]
"""The content of files, by their paths."""


@dataclass(frozen=True)
class Container:
    """What a platform gives to a job. Every path is absolute, as the job would see it."""

    roots: Collection[str]
    """The top folders that the platform uses. Paths in them move to the temporary folder."""
    files: Files = field(default_factory=dict)
    folders: Collection[str] = ()
    mounts: Mapping[str, Path] = field(default_factory=dict)
    """The folders of this host that stand at some of `folders`. Writes to them are kept."""
    variables: Mapping[str, str] = field(default_factory=dict)
    working_folder: str = "/"


@dataclass(frozen=True)
class Result:
    exit_code: int
    log: bytes
    files: Files
    """Every regular file that was in the container when the command ended."""

    def end(self, job: Job) -> None:
        job.write_log(self.log)
        job.finish("failed" if self.exit_code else "succeeded", self.exit_code)


def run(container: Container, command: str, env: Mapping[str, str]) -> Result:
    """Run the command with `/bin/sh`, and wait for it. No file that it is given has a run bit."""
    with tempfile.TemporaryDirectory(prefix="pcm-emulated-") as temporary:
        root = Path(temporary).resolve()
        _fill(root, container)
        top = "|".join(map(re.escape, container.roots))
        paths = re.compile(rf"(?<![\w/.}}])(?:{top})(?![\w.-])")

        def moved(text: str) -> str:
            return paths.sub(lambda match: f"{root}{match[0]}", text)

        variables = {name: moved(value) for name, value in {**env, **container.variables}.items()}
        search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
        process = subprocess.run(
            ["/bin/sh", "-c", moved(command)],
            cwd=_inside(root, container.working_folder),
            env={"PATH": search_path, "HOME": str(root), **variables},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )
        left = (path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
        files = {f"/{path.relative_to(root)}": path.read_bytes() for path in left}
        return Result(process.returncode, process.stdout.replace(bytes(root), b""), files)


def below(folder: str, files: Mapping[str, bytes]) -> Files:
    """Return the files that are in `folder`, by their paths within it."""
    prefix = folder.rstrip("/") + "/"
    return {path[len(prefix) :]: data for path, data in files.items() if path.startswith(prefix)}


def placed(folder: str, files: Mapping[str, bytes]) -> Files:
    """Return the files by the paths that they have once they are put in `folder`."""
    return {f"{folder.rstrip('/')}/{path}": data for path, data in files.items()}


def _fill(root: Path, container: Container) -> None:
    for folder in (*container.roots, *container.folders, container.working_folder):
        _inside(root, folder).mkdir(parents=True, exist_ok=True)
    for folder, source in container.mounts.items():
        _inside(root, folder).rmdir()
        _inside(root, folder).symlink_to(source)
    for name, content in container.files.items():
        path = _inside(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _inside(root: Path, path: str) -> Path:
    # Above `/`, `..` leads nowhere, so the result cannot leave `root`.
    return root / os.path.normpath(f"/{path}").lstrip("/")
