"""Works out what a job finds in its container: the host paths that it mounts."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from pcm.emulators.cloudbrain.forms import JobForm
from pcm.emulators.sandbox import Container


def container_of(form: JobForm, host_folders: Mapping[str, Path]) -> Container:
    """Return the container. A volume outside `host_folders` is an empty folder."""
    volumes = [volume.host_path for volume in form.volumes]
    return Container(
        roots={"/".join(each.mount_path.split("/")[:2]) for each in volumes} or {"/userhome"},
        folders=[each.mount_path for each in volumes],
        mounts={
            each.mount_path: folder / PurePosixPath(each.path).relative_to(host_path)
            for each in volumes
            for host_path, folder in host_folders.items()
            if PurePosixPath(each.path).is_relative_to(host_path)
        },
    )
