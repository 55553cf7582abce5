"""Stands in for the two calls of Huawei's OBS library that jobs make."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

from pcm.emulators.object_store import SiteStore

_store = SiteStore(*json.loads(os.environ["STAND_IN_STORE"]))
_failures = [True] * int(os.environ.get("STAND_IN_UPLOADS_FAIL", "0"))
# PCM's launcher imports this first, so a job can find out which process to stop.
os.environ.setdefault("LAUNCHER", str(os.getpid()))


def _split(url):
    return url.removeprefix("s3://").split("/", 1)


def _copy(source, target):
    if source.startswith("s3://"):
        Path(target).write_bytes(_store.read(*_split(source)))
    elif _failures and _failures.pop():
        raise OSError("OBS is down")
    else:
        bucket, key = _split(target)
        _store.write_folder(bucket, "", {key: Path(source).read_bytes()})


def _copy_parallel(source, target):
    if target.startswith("s3://"):
        paths = (path for path in Path(source).rglob("*") if path.is_file())
        files = {str(path.relative_to(source)): path.read_bytes() for path in paths}
        _store.write_folder(*_split(target), files)
        return
    for name, content in _store.read_folder(*_split(source)).items():
        Path(target, name).parent.mkdir(parents=True, exist_ok=True)
        Path(target, name).write_bytes(content)


file = SimpleNamespace(copy=_copy, copy_parallel=_copy_parallel)
