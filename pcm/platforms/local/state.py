"""Keeps each job's state in files, so that any process on the host can read it.

The supervisor loads this module, so it may import only the standard library.
"""

import errno
import fcntl
import json
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from .processes import Session

T = TypeVar("T")


class StartRecord(NamedTuple):
    """The content of `record.json`, which is written when the job is created."""

    kind: str
    host: str
    started_at: float


class Outcome(NamedTuple):
    """The content of `outcome.json`, which is written when the job ends."""

    state: Literal["succeeded", "failed", "stopped"]
    message: str | None = None
    exit_code: int | None = None
    ended_at: float | None = None


def active_names(home: Path) -> list[str]:
    """Return the name of every job that has not ended, and perhaps of a few that have."""
    try:
        return sorted(entry.name for entry in (home / "active").iterdir())
    except FileNotFoundError:
        return []


class JobFolder:
    """The files of one job, under `jobs/NAME`.

    An empty marker file, `active/NAME`, exists until the job ends, so that active jobs can be
    listed without reading every folder.
    """

    def __init__(self, home: Path, name: str) -> None:
        self.name = name
        self.path = home / "jobs" / name
        self.log = self.path / "log"
        self.bin_folder = self.path / "bin"
        self.scratch = self.path / "scratch"
        self.output = self.path / "output"
        self.home = home
        self._active_marker = home / "active" / name

    def claim(self, record: StartRecord) -> bool:
        """Create the folder and become the job's supervisor. Return False if the name is taken.

        The folder appears in one rename, complete and already locked. This process owns the lock
        until it exits.
        """
        for folder in (self.home, self.path.parent, self._active_marker.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=self.path.parent))
        try:
            fcntl.flock(os.open(draft / "lock", os.O_CREAT | os.O_RDWR, 0o600), fcntl.LOCK_EX)
            _write_json(draft / "record.json", record._asdict())
            draft.rename(self.path)
        except OSError as error:
            shutil.rmtree(draft, ignore_errors=True)
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                return False
            raise
        _sync_folder(self.path.parent)
        self._active_marker.touch()
        return True

    def is_supervised(self) -> bool:
        """Return whether the supervisor is alive, which is the case while the lock is taken."""
        try:
            with (self.path / "lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def record(self) -> StartRecord | None:
        return _read_json(self.path / "record.json", StartRecord)

    def session(self) -> Session | None:
        return _read_json(self.path / "session.json", Session)

    def save_session(self, session: Session) -> None:
        _write_json(self.path / "session.json", session._asdict())

    def outcome(self) -> Outcome | None:
        return _read_json(self.path / "outcome.json", Outcome)

    def end(self, outcome: Outcome) -> None:
        _write_json(self.path / "outcome.json", outcome._asdict())
        self.remove_from_active()

    def remove_from_active(self) -> None:
        self._active_marker.unlink(missing_ok=True)

    def request_stop(self) -> None:
        (self.path / "stop").touch()

    def stop_requested(self) -> bool:
        return (self.path / "stop").exists()

    def mark_terminated(self) -> None:
        (self.path / "terminated").touch()

    def terminated_at(self) -> float | None:
        """Return when a worker sent SIGTERM in place of a dead supervisor, or None if none has."""
        try:
            return (self.path / "terminated").stat().st_mtime
        except FileNotFoundError:
            return None


def _read_json(path: Path, record_type: Callable[..., T]) -> T | None:
    """Return the file's content, or None if it is missing. A damaged file raises `OSError`."""
    try:
        return record_type(**json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        raise OSError(f"{path} is damaged") from None


def _write_json(path: Path, fields: dict[str, Any]) -> None:
    """Replace the file in one step, so that no reader sees it half written."""
    descriptor, draft = tempfile.mkstemp(prefix=".draft-", dir=path.parent)
    with os.fdopen(descriptor, "w") as file:
        json.dump(fields, file)
        file.flush()
        os.fsync(descriptor)
    Path(draft).replace(path)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
