"""Keeps each job's state in files, so that any process on the host can read it.

A job may fill the disk. So every file that is needed to stop it or to record its end is made before
it starts, as `NAME.reserved`. Later that file is overwritten and renamed, which takes no more room.

The supervisor loads this module, so it may import only the standard library.
"""

import errno
import fcntl
import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from .processes import Session

T = TypeVar("T")

_RESERVED_BYTES = 2048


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
        self.output_path = self.path / "output-path"
        self.home = home
        self._active_marker = home / "active" / name

    def claim(self, record: StartRecord) -> bool:
        """Create the folder and become the job's supervisor. Return False if the name is taken.

        The folder appears in one rename, complete and already locked. This process owns the lock
        until it exits. If this raises `OSError`, no job was created.
        """
        for folder in (self.home, self.path.parent, self._active_marker.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=self.path.parent))
        try:
            fcntl.flock(os.open(draft / "lock", os.O_CREAT | os.O_RDWR, 0o600), fcntl.LOCK_EX)
            _write_json(draft / "record.json", record._asdict())
            self._fill(draft)
            draft.rename(self.path)
        except OSError as error:
            shutil.rmtree(draft, ignore_errors=True)
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                return False
            raise
        # The job exists from here on, and can be followed by its name even if these steps fail.
        with suppress(OSError):
            _reserved(self.path / "active").rename(self._active_marker)
        with suppress(OSError):
            _sync_folder(self.path.parent)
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

    def is_deleted(self) -> bool:
        """Return whether the folder is certainly gone. A disk that fails to answer is not that."""
        try:
            self.path.stat()
        except OSError as error:
            return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ESTALE)
        return False

    def record(self) -> StartRecord | None:
        return _read_json(self.path / "record.json", StartRecord)

    def session(self) -> Session | None:
        return _read_json(self.path / "session.json", Session)

    def save_session(self, session: Session) -> None:
        _write_json(self.path / "session.json", session._asdict())

    def outcome(self) -> Outcome | None:
        return _read_json(self.path / "outcome.json", Outcome)

    def save_pending_outcome(self, outcome: Outcome) -> None:
        """Note how the command ended, in case the supervisor dies before the job has ended."""
        _overwrite(_reserved(self.path / "outcome.json"), outcome._asdict())

    def pending_outcome(self) -> Outcome | None:
        with suppress(FileNotFoundError, ValueError):
            return Outcome(**json.loads(_reserved(self.path / "outcome.json").read_bytes()))
        return None

    def end(self, outcome: Outcome) -> None:
        _write_json(self.path / "outcome.json", outcome._asdict())
        self.remove_from_active()

    def remove_from_active(self) -> None:
        self._active_marker.unlink(missing_ok=True)

    def request_stop(self) -> None:
        _create_marker(self.path / "stop")

    def stop_requested(self) -> bool:
        return os.access(self.path / "stop", os.F_OK)

    def mark_terminated(self) -> None:
        _create_marker(self.path / "terminated")

    def terminated_at(self) -> float | None:
        """Return when a worker sent SIGTERM in place of a dead supervisor, or None if none has."""
        try:
            return (self.path / "terminated").stat().st_mtime
        except FileNotFoundError:
            return None

    def _fill(self, draft: Path) -> None:
        """Make everything that the job will need in the draft of its folder."""
        for folder in (self.scratch, self.output, self.bin_folder):
            (draft / folder.name).mkdir()
        # This is `python` for hosts that have none on `PATH`. It is a script and not a link,
        # because Python started through a link would lose its virtual environment.
        python = draft / self.bin_folder.name / "python"
        python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
        python.chmod(0o700)
        (draft / self.log.name).touch()
        for name in ("active", "stop", "terminated"):
            _reserved(draft / name).touch()
        for name in ("session.json", "outcome.json"):
            _reserved(draft / name).write_bytes(b" " * _RESERVED_BYTES)


def _reserved(path: Path) -> Path:
    return path.with_name(f"{path.name}.reserved")


def _create_marker(path: Path) -> None:
    """Create an empty file that has the current time."""
    try:
        os.utime(_reserved(path))
        _reserved(path).rename(path)
    except FileNotFoundError:
        # The marker exists already, or the job's supervisor is of a release that reserved none.
        path.touch()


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
    _overwrite(_reserved(path), fields)
    try:
        _reserved(path).replace(path)
    except FileNotFoundError:
        # Two workers may record the end of an unsupervised job at the same time.
        if not path.exists():
            raise


def _overwrite(path: Path, fields: dict[str, Any]) -> None:
    """Write JSON over the file's content without truncating it, which would give up its room."""
    with os.fdopen(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600), "w") as file:
        file.write(json.dumps(fields).ljust(os.fstat(file.fileno()).st_size))
        file.flush()
        os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
