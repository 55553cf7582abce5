"""Runs inside a v1 job that brings files: it fetches them, runs the job, and sends what it wrote.

PCM stages this file as the job's boot file. It may import only the standard library of Python 3.7
and `moxing`, which Huawei's base images have. Its argument is `--plan=FILE`, which names the JSON
that `staged_files.v1_plan` builds. An Ascend image starts it once for each card, so the copies on
one node share their folders and take turns.
"""

from __future__ import annotations

import fcntl
import json
import os
import signal
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def main() -> int:
    # This comes first, so that an image without it fails before any time is spent on training.
    import moxing

    plan = json.loads(Path(sys.argv[1].partition("=")[2]).read_text(encoding="utf-8"))
    root = Path(next(each for each in plan["roots"] if os.access(each, os.W_OK)), plan["name"])
    root.mkdir(exist_ok=True)
    with _locked(root):
        if not (root / "ready").exists():
            _fetch(plan, root, moxing.file.copy_parallel)
            (root / "ready").touch()
    status = _run(plan, root)
    with _locked(root):
        _send(plan, root, moxing.file.copy)
    return status


def _fetch(plan: dict[str, Any], root: Path, copy: Callable[[str, str], None]) -> None:
    for name in plan["folders"]:
        (root / name).mkdir(exist_ok=True)
    for name, url in plan["fetch"].items():
        copy(url, str(root / name))
    if plan["archive"]:
        with zipfile.ZipFile(Path(__file__).with_name(plan["archive"])) as archive:
            for entry in archive.infolist():
                path = archive.extract(entry, root / "PCM_CODE")
                Path(path).chmod(entry.external_attr >> 16 & 0o777)


def _run(plan: dict[str, Any], root: Path) -> int:
    job = subprocess.Popen(
        [plan["shell"], "-c", plan["text"]],
        cwd=root / "PCM_CODE" if "PCM_CODE" in plan["folders"] else None,
        env={**{name: str(root / name) for name in plan["folders"]}, **os.environ},
    )
    signal.signal(signal.SIGTERM, lambda *_: job.terminate())
    status = job.wait()
    return 128 - status if status < 0 else status


def _send(plan: dict[str, Any], root: Path, copy: Callable[[str, str], None]) -> None:
    for name, url in plan["send"].items():
        # Another node's copy of the checkpoint would overwrite the first node's newer files.
        if name == "PCM_CHECKPOINT" and os.environ.get("DLS_TASK_INDEX", "0") != "0":
            continue
        try:
            for path in _regular_files(root / name):
                copy(str(path), f"{url}{path.relative_to(root / name)}")
        except Exception as error:
            # The exit status still says how the job itself ran.
            print(f"pcm: could not send {name} to {url}: {error}", file=sys.stderr)


def _regular_files(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder. A link may lead to a whole dataset, so none is followed."""
    for parent, _, names in os.walk(folder):
        paths = (Path(parent, name) for name in names)
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    with (root / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


if __name__ == "__main__":
    sys.exit(main())
