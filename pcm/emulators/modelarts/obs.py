"""Moves a training job's files between OBS and its container, as ModelArts would."""

import posixpath
from dataclasses import dataclass, field

from pcm.emulators.modelarts import run_train
from pcm.emulators.modelarts.errors import Error, require
from pcm.emulators.object_store import SiteStore, as_prefix
from pcm.emulators.sandbox import Container, Files, placed

V2_CODE_ROOT = "/home/ma-user/modelarts/user-job-dir"


@dataclass(frozen=True)
class Folder:
    """An input or an output of a job."""

    obs_path: str
    local_path: str = ""
    """Where it is in the container. On v1 it is nowhere, because the job must use OBS itself."""


@dataclass(frozen=True)
class Layout:
    """The places in OBS that a create request names."""

    code: str = ""
    boot_file: str = ""
    code_root: str = V2_CODE_ROOT
    working_folder: str = ""
    inputs: list[Folder] = field(default_factory=list)
    outputs: dict[str, Folder] = field(default_factory=dict)
    legacy: bool = False
    ascend: bool = False


class Obs:
    def __init__(self, store: SiteStore) -> None:
        self._store = store

    def require_sources(self, layout: Layout) -> None:
        """Refuse a create whose boot file or inputs are not in OBS."""
        if layout.boot_file:
            require(self._store.read(*_split(layout.boot_file)) is not None, Error.BAD_OBS_PATH)
        for each in layout.inputs:
            bucket, key = _split(each.obs_path)
            found = self._store.sizes(bucket, key)
            exists = key in found or any(name.startswith(as_prefix(key)) for name in found)
            require(exists, Error.BAD_OBS_PATH)

    def code_exceeds(self, layout: Layout, max_files: int, max_bytes: int) -> bool:
        if not layout.code:
            return False
        bucket, key = _split(layout.code)
        sizes = self._store.sizes(bucket, as_prefix(key))
        return len(sizes) > max_files or sum(sizes.values()) > max_bytes

    def container(self, layout: Layout) -> Container:
        code: Files = {}
        if layout.code:
            last = posixpath.basename(layout.code.rstrip("/"))
            code = placed(last, self._store.read_folder(*_split(layout.code)))
        if layout.legacy:
            return run_train.container(code, layout.ascend)
        files = placed(layout.code_root, code)
        for each in layout.inputs:
            files |= placed(each.local_path, self._read(each.obs_path))
        return Container(
            roots=("/home", "/tmp", "/cache"),
            files=files,
            folders=[each.local_path for each in (*layout.inputs, *layout.outputs.values())],
            variables={
                "MA_JOB_DIR": layout.code_root,
                "VC_TASK_INDEX": "0",
                "VC_WORKER_HOSTS": "localhost",
            },
            working_folder=layout.working_folder or "/home/ma-user",
        )

    def upload(self, folder: Folder, files: Files) -> None:
        self._store.write_folder(*_split(folder.obs_path), files)

    def _read(self, obs_path: str) -> Files:
        """Return the files of a folder, or the one file that the path names."""
        bucket, key = _split(obs_path)
        content = self._store.read(bucket, key)
        if content is None:
            return self._store.read_folder(bucket, key)
        return {posixpath.basename(key): content}


def _split(obs_path: str) -> tuple[str, str]:
    bucket, _, key = obs_path.removeprefix("/").partition("/")
    return bucket, key
