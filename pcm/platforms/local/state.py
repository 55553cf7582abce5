"""What is known of jobs, kept in files so that any process on the host can follow them.

The supervisor loads this module, so it imports the standard library only.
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


class Record(NamedTuple):
    kind: str
    host: str
    started_at: float


class Outcome(NamedTuple):
    state: Literal["succeeded", "failed", "stopped"]
    message: str | None = None
    exit_code: int | None = None
    ended_at: float | None = None


def active_names(home: Path) -> list[str]:
    """Every job that has not ended, and perhaps a few that have."""
    try:
        return sorted(entry.name for entry in (home / "active").iterdir())
    except FileNotFoundError:
        return []


class JobFolder:
    """`jobs/NAME`, with an empty `active/NAME` beside it until the job ends."""

    def __init__(self, home: Path, name: str) -> None:
        self.name = name
        self.path = home / "jobs" / name
        self.log = self.path / "log"
        self.programs = self.path / "bin"
        self.scratch = self.path / "scratch"
        self.output = self.path / "output"
        self.home = home
        self._listing = home / "active" / name

    def claim(self, record: Record) -> bool:
        """Become the job's supervisor until this process dies, unless the name is taken.

        The folder appears in one rename, complete and already locked.
        """
        for folder in (self.home, self.path.parent, self._listing.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=".draft-", dir=self.path.parent))
        try:
            fcntl.flock(os.open(draft / "lock", os.O_CREAT | os.O_RDWR, 0o600), fcntl.LOCK_EX)
            _write(draft / "record.json", record._asdict())
            draft.rename(self.path)
        except OSError as error:
            shutil.rmtree(draft, ignore_errors=True)
            if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                return False
            raise
        _sync(self.path.parent)
        self._listing.touch()
        return True

    def supervised(self) -> bool:
        try:
            with (self.path / "lock").open("rb") as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def record(self) -> Record | None:
        return _read(self.path / "record.json", Record)

    def session(self) -> Session | None:
        return _read(self.path / "session.json", Session)

    def note_session(self, session: Session) -> None:
        _write(self.path / "session.json", session._asdict())

    def outcome(self) -> Outcome | None:
        return _read(self.path / "outcome.json", Outcome)

    def end(self, outcome: Outcome) -> None:
        _write(self.path / "outcome.json", outcome._asdict())
        self.unlist()

    def unlist(self) -> None:
        self._listing.unlink(missing_ok=True)

    def request_stop(self) -> None:
        (self.path / "stop").touch()

    def stop_requested(self) -> bool:
        return (self.path / "stop").exists()

    def note_terminated(self) -> None:
        (self.path / "terminated").touch()

    def terminated_at(self) -> float | None:
        """When a worker sent SIGTERM in place of a dead supervisor."""
        try:
            return (self.path / "terminated").stat().st_mtime
        except FileNotFoundError:
            return None


def _read(path: Path, form: Callable[..., T]) -> T | None:
    try:
        return form(**json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        raise OSError(f"{path} is damaged") from None


def _write(path: Path, fields: dict[str, Any]) -> None:
    descriptor, draft = tempfile.mkstemp(prefix=".draft-", dir=path.parent)
    with os.fdopen(descriptor, "w") as file:
        json.dump(fields, file)
        file.flush()
        os.fsync(descriptor)
    Path(draft).replace(path)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
