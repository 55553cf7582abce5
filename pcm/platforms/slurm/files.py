"""Finds `work_dir` on the worker, for logs and for the files that go to and from jobs."""

import pwd
from dataclasses import replace
from pathlib import Path

from pcm.platforms.contract import Site
from pcm.platforms.errors import NotSetUp
from pcm.platforms.shared_folder.folder import SharedFolder, locate
from pcm.platforms.shared_folder.names import FolderNames
from pcm.platforms.slurm.settings import SlurmSettings


def path_on_worker(path: str, settings: SlurmSettings) -> Path:
    mount, names = locate(path, settings.mounts)
    return mount.joinpath(*names)


def shared_folder(work_dir: str, settings: SlurmSettings, site: Site) -> SharedFolder:
    """Return the folder without its `account`, which only `with_account` looks up."""
    root = path_on_worker(work_dir, settings)
    return SharedFolder(
        names=FolderNames(work_dir, site.prefix),
        root=root,
        attempts=root,
        account=None,
        private=site.private,
        mounts=settings.mounts,
        remedy=f"mount it on the worker, and list it in the setting mounts of {site.name}",
    )


def with_account(folder: SharedFolder, username: str, settings: SlurmSettings) -> SharedFolder:
    """Return the folder with the user id that jobs run as. Raise `NotSetUp` if it is unknown."""
    if settings.uid is not None:
        return replace(folder, account=settings.uid)
    try:
        return replace(folder, account=pwd.getpwnam(username).pw_uid)
    except KeyError:
        folder.require_mounted()
        raise NotSetUp(
            f"the worker's host has no user {username}, so it cannot tell which files are a job's; "
            f"give the platform the setting uid, from `id -u {username}` on the cluster"
        ) from None
