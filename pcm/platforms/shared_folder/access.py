"""Lets the account that jobs run as use the files that the worker writes for them."""

import errno
import os
import stat
from contextlib import suppress
from dataclasses import dataclass

from pcm.platforms.shared_folder.descriptors import is_empty, open_folder

# The second comes from an id that the worker's user namespace or an NFS server does not know.
_MAY_NOT_CHOWN = (errno.EPERM, errno.EINVAL)


@dataclass(frozen=True)
class Access:
    """The owner, group and further permission bits of staged files. -1 leaves an id as it is."""

    user: int = -1
    group: int = -1
    shared_bits: int = 0

    @classmethod
    def choose(cls, account: int | None, root: int, trial: int) -> "Access":
        """Return the narrowest access that works, by trying it on the worker's own folder `trial`.

        `account` is the user id of jobs, or None if they may run as anybody.
        """
        if account is None:
            return OPEN_TO_ALL
        owner, shared = os.fstat(trial).st_uid, os.fstat(root)
        if owner == account:
            return cls()
        if _try_chown(trial, account, -1):
            os.fchown(trial, owner, -1)
            return cls(user=account)
        # The worker may not give files away, so they are opened to those who can write the root.
        group = shared.st_gid if _try_chown(trial, -1, shared.st_gid) else -1
        return cls(group=group, shared_bits=0o077 if shared.st_mode & stat.S_IWOTH else 0o070)

    def grant(self, descriptor: int, mode: int) -> None:
        """Apply this access to a file or folder that the worker has just made."""
        found = os.fstat(descriptor)
        may_run = 0o777 if mode & stat.S_IXUSR else 0o666
        # A folder keeps the bit that passes its group on to what the job creates in it.
        os.fchmod(descriptor, mode | (self.shared_bits & may_run) | (found.st_mode & stat.S_ISGID))
        if (self.user, self.group) != (-1, -1):
            os.fchown(descriptor, self.user, self.group)

    def make_folder(self, parent: int, name: str, mode: int = 0o755) -> None:
        """Make a folder with this access, unless there is an entry of that name."""
        with suppress(FileExistsError):
            os.mkdir(name, 0o700, dir_fd=parent)
            with open_folder(parent, name) as folder:
                # A job may have put somebody else's folder in its place, to be given that.
                if is_empty(folder):
                    self.grant(folder, mode)


OPEN_TO_ALL = Access(shared_bits=0o077)


def _try_chown(descriptor: int, user: int, group: int) -> bool:
    try:
        os.fchown(descriptor, user, group)
    except OSError as error:
        if error.errno not in _MAY_NOT_CHOWN:
            raise
        return False
    return True
