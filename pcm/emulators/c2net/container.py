"""Works out what a job finds in its container after it has called the `c2net` package.

The package's `prepare()` looks in three fixed folders. A centre either mounts the inputs there, or
has the package copy them from the object store.
"""

from posixpath import split

from pcm.emulators.c2net.forms import Mount, Task


def prepared_inputs(task: Task, root: str, copied: bool) -> dict[str, str]:
    """Return the object key whose content is at each path in the container.

    This raises `OSError`, as the package does, if one of its three folders is read-only. The
    package writes a marker file in each of them.
    """
    found = {}
    if task.code.used:
        found[_code_path(task.code, f"{root}/code", copied)] = task.code.object_key
    for folder, mounts in (("dataset", task.datasets), ("pretrainmodel", task.models)):
        # One variable says whether to unpack a whole list. If so, the package copies only archives.
        skips_folders = copied and any(mount.is_need_unzip for mount in mounts)
        for mount in mounts:
            if mount.is_need_unzip or not skips_folders:
                found[_data_path(mount, f"{root}/{folder}", copied)] = mount.object_key
    return found


def _code_path(mount: Mount, folder: str, copied: bool) -> str:
    if copied:
        return folder
    _write_marker(mount, folder)
    parent, file = split(mount.container_path)
    is_unpacked = mount.is_need_unzip and parent == folder and file.endswith("master.zip")
    return folder if is_unpacked else mount.container_path


def _data_path(mount: Mount, folder: str, copied: bool) -> str:
    if not copied:
        _write_marker(mount, folder)
    path = f"{folder}/{mount.name}" if copied else mount.container_path
    # Version 0.2.0 of the package fails to unpack a mounted model.
    can_unpack = copied or folder.endswith("/dataset")
    is_unpacked = can_unpack and mount.is_need_unzip and split(path)[0] == folder
    return path.removesuffix(".zip") if is_unpacked else path


def _write_marker(mount: Mount, folder: str) -> None:
    if mount.read_only and mount.container_path.rstrip("/") == folder:
        raise OSError(f"Read-only file system: {folder}")
