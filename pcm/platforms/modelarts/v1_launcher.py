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

UPLOAD_TRIES = 3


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
    """Run the job under the supervisor, which passes a stop on to its programs and awaits them."""
    supervisor = Path(__file__).resolve().with_name(plan["supervisor"])
    job = subprocess.Popen(
        ["/bin/sh", str(supervisor), *plan["arguments"]],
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
        for path in _regular_files(root / name):
            relative = path.relative_to(root / name)
            for tries in range(1, UPLOAD_TRIES + 1):
                try:
                    copy(str(path), f"{url}{relative}")
                    break
                except Exception as error:
                    # The other files are still sent, and the exit status says how the job ran.
                    if tries == UPLOAD_TRIES:
                        print(f"pcm: could not send {relative} of {name}: {error}", file=sys.stderr)


def _regular_files(folder: Path) -> Iterator[Path]:
    """Yield the files below a folder. A link may lead to a whole dataset, so none is followed."""
    for parent, _, names in os.walk(folder):
        paths = (Path(parent, name) for name in sorted(names))
        # Unlike `Path.is_file`, these two do not raise for an entry that cannot be read.
        yield from (x for x in paths if os.path.isfile(x) and not os.path.islink(x))  # noqa: PTH113, PTH114


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    with (root / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


if __name__ == "__main__":
    sys.exit(main())
