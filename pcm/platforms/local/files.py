"""Says where `local` keeps the files that go to and from its jobs."""

import os
from pathlib import Path

from pcm.platforms.contract import Site
from pcm.platforms.shared_folder.folder import SharedFolder
from pcm.platforms.shared_folder.names import FolderNames


def shared_folder(home: Path, site: Site) -> SharedFolder:
    """Return the folder of a platform whose own files are in `home`. Jobs run as the worker."""
    return SharedFolder(
        names=FolderNames(str(home / "files"), site.prefix),
        root=home / "files",
        attempts=home / "jobs",
        account=os.geteuid(),
        private=(home, *site.private),
        mounts={"/": Path("/")},
        remedy="leave output out to have the files kept",
    )
