"""Fills a job's container from the site's object store, as a centre would."""

import zipfile
from io import BytesIO

from pcm.emulators.c2net.forms import Mount, Task
from pcm.emulators.object_store import SiteStore
from pcm.emulators.sandbox import Container, Files, placed


class MountFailed(Exception):
    """The centre could not fetch something that the job names, so the job fails."""


def container(task: Task, root: str, store: SiteStore, copied: bool, unpacks: bool) -> Container:
    """Return the container as the job's command finds it, before any call of the `c2net` package.

    With `copied`, the centre mounts nothing and leaves the fetching to that package. With
    `unpacks`, it unpacks `master.zip` for a command too, and not only for a boot file.
    """
    code_folder = f"{root}/code"
    files: Files = {}
    for mount in (*task.datasets, *task.models):
        files |= _fetch(mount, store)
    code = _fetch(task.code, store) if task.code.used else {}
    archive = code.get(f"{code_folder}/master.zip")
    if archive is not None and task.code.is_need_unzip and (unpacks or not task.command):
        code |= placed(code_folder, _unzip(archive))
    if copied:
        files, code = {}, {} if task.command else code
    variables = {
        "DATA_DOWNLOAD_METHOD": "MOXING" if copied else "MOUNT",
        "CODE_NEED_UNZIP": str(task.code.is_need_unzip).lower(),
        "LOCAL_CODE_PATH": code_folder,
        "LOCAL_DATASET_PATH": f"{root}/dataset",
        "LOCAL_PRETRAIN_MODEL_PATH": f"{root}/pretrainmodel",
        "LOCAL_OUTPUT_PATH": task.output.container_path or f"{root}/output",
    }
    return Container(
        roots=("/tmp", "/cache"),
        files=files | code,
        folders=[task.output.container_path] if task.output.used and not copied else [],
        variables=variables,
        working_folder="/" if task.command else code_folder,
    )


def _fetch(mount: Mount, store: SiteStore) -> Files:
    if not store.is_at(mount.end_point):
        raise MountFailed(f"data migration failed: cannot reach {mount.end_point}")
    content = store.read(mount.bucket, mount.object_key)
    if content is not None:
        return {mount.container_path: content}
    if not store.sizes(mount.bucket, mount.object_key.rstrip("/") + "/"):
        raise MountFailed(f"data migration failed: no {mount.object_key} in {mount.bucket}")
    return placed(mount.container_path, store.read_folder(mount.bucket, mount.object_key))


def _unzip(archive: bytes) -> Files:
    try:
        with zipfile.ZipFile(BytesIO(archive)) as opened:
            return {
                each.filename: opened.read(each) for each in opened.infolist() if not each.is_dir()
            }
    except zipfile.BadZipFile:
        raise MountFailed("master.zip is not a zip archive") from None
