"""Gives jobs their folders, as host paths in `shared_folder`. CloudBrain has no call for files."""

import os
import secrets
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from pcm.platforms.cloudbrain.settings import CloudBrainSettings
from pcm.platforms.contract import Launch, Site
from pcm.platforms.errors import DISK_FULL, NoCapacity, Unreachable
from pcm.platforms.shared_folder.access import OPEN_TO_ALL, Access
from pcm.platforms.shared_folder.descriptors import NEW_FILE, open_folder, open_root, remove
from pcm.platforms.shared_folder.folder import SharedFolder
from pcm.platforms.shared_folder.names import OUTPUT, FolderNames, staged_inputs, staged_workdir

REMEDY = "set its shared_folder"
_SECRETS = "secrets"
SECRETS_FILE = f"/pcm/{_SECRETS}/exports"


class Mount(NamedTuple):
    host_path: str
    path: str
    read_only: bool = False
    variable: str | None = None
    """The argument of `Launch.environment` that names `path`."""


def shared_folder(settings: CloudBrainSettings, site: Site) -> SharedFolder | None:
    if (root := settings.shared_folder) is None:
        return None
    return SharedFolder(
        names=FolderNames(settings.shared_folder_on_hosts or str(root.absolute()), site.prefix),
        root=root,
        attempts=root,
        # Each image chooses its own user.
        account=None,
        remedy=f"mount it on the worker, or correct the setting shared_folder of {site.name}",
    )


def mounts(launch: Launch, folders: FolderNames) -> Iterator[Mount]:
    if workdir := staged_workdir(launch):
        yield Mount(workdir, "/code")
    if not launch.work.output:
        yield Mount(folders.path(launch.name, OUTPUT), "/model", variable="output")
    yield Mount(folders.checkpoint(launch), "/pcm/checkpoint", variable="checkpoint")
    for variable, path in staged_inputs(launch).items():
        yield Mount(path, f"/pcm/{variable}", read_only=True, variable=variable)
    if launch.secrets:
        yield Mount(folders.path(launch.name, _SECRETS), f"/pcm/{_SECRETS}", read_only=True)


def prepare(folder: SharedFolder, launch: Launch) -> None:
    """Make the folders that the attempt mounts and that were not staged. This may be repeated."""
    try:
        with open_root(folder.root) as root:
            OPEN_TO_ALL.make_folder(root, folder.names.checkpoint_name(launch))
            # The container mounts what is in this folder, so nobody else needs to enter it.
            Access().make_folder(root, launch.name, 0o700)
            with open_folder(root, launch.name) as own:
                OPEN_TO_ALL.make_folder(own, OUTPUT)
                if launch.secrets:
                    _write_secrets(own, launch.secrets)
    except OSError as error:
        refusal = NoCapacity if error.errno in DISK_FULL else Unreachable
        raise refusal(f"the worker cannot write to {folder.root}: {error.strerror}") from None


def remove_secrets(folder: SharedFolder, attempt: str) -> None:
    with suppress(OSError), open_root(folder.root) as root, open_folder(root, attempt) as own:
        remove(own, _SECRETS)


def _write_secrets(own: int, values: Mapping[str, str]) -> None:
    """Write the secrets for the job's shell to read, to keep them out of the job's record."""
    line = shlex.join(["export", *(f"{name}={value}" for name, value in values.items())])
    Access().make_folder(own, _SECRETS)
    with open_folder(own, _SECRETS) as folder:
        draft = secrets.token_hex(8)
        with os.fdopen(os.open(draft, NEW_FILE, 0o600, dir_fd=folder), "wb") as file:
            file.write(f"{line}\n".encode())
            os.fchmod(file.fileno(), 0o644)
        os.rename(draft, Path(SECRETS_FILE).name, src_dir_fd=folder, dst_dir_fd=folder)
