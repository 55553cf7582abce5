"""Implements `stage`, `collect` and `discard` for an adapter, in one shared folder."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pcm.domain.transfers.files import File, Skipped
from pcm.domain.transfers.metrics import METRICS_FILE
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import Inbound, Launch
from pcm.platforms.errors import NotSetUp, PlatformError, Rejected
from pcm.platforms.shared_folder import named_outputs, staging
from pcm.platforms.shared_folder.collecting import Collector
from pcm.platforms.shared_folder.descriptors import (
    NOT_A_FOLDER,
    has_entry,
    is_empty,
    open_folder,
    open_root,
    remove,
)
from pcm.platforms.shared_folder.names import (
    FILES,
    OUTPUT,
    ROOT_NOTE,
    WORKDIR,
    FolderNames,
    replaced_name,
)


@dataclass(frozen=True, kw_only=True)
class SharedFolder:
    """A folder that both the worker and a platform's jobs can reach. Making one touches no disk."""

    names: FolderNames
    root: Path
    """Where the worker sees `names.root`."""
    attempts: Path
    """Where the worker sees each attempt's own folder. It is usually `root`."""
    account: int | None
    """The user id that jobs run as, or None if it is not known."""
    private: tuple[Path, ...] = ()
    """The worker's own files and folders, from which nothing is ever collected."""
    mounts: Mapping[str, Path] = field(default_factory=dict)
    """Where the worker sees the platform's folders, by their paths on the platform."""
    remedy: str = "mount it there"
    """What to do if the worker does not see a folder."""

    def require_mounted(self) -> None:
        with _reporting(f"reach {self.root}"):
            if not self.root.is_dir():
                raise NotSetUp(f"the worker has no folder {self.root}; {self.remedy}")

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        self.require_mounted()
        checkpoint = self.names.checkpoint_name(launch)
        try:
            with _reporting(f"write to {self.root}"), open_root(self.root) as root:
                staging.stage_run(root, launch.run_name, files, self.account)
                staging.install_checkpoint(root, launch.run_name, checkpoint, replaced_name(launch))
        except staging.SourceError as carrier:
            raise carrier.error from None
        return {ROOT_NOTE: self.names.root}

    def collect(self, attempt: str, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        self.require_mounted()
        with _reporting(f"read the job's {folder}"):
            with open_root(self.attempts) as attempts:
                if is_empty(attempts):
                    # Otherwise a mount that is down would pass for a job that wrote nothing.
                    raise PlatformError(f"{self.attempts} is empty, so it may not be mounted")
            if folder is Folder.CHECKPOINT:
                yield from self._collect_own(self.root, self.names.checkpoint_name(launch))
            elif not launch.work.output:
                yield from self._collect_own(self.attempts, attempt, OUTPUT)
            else:
                try:
                    yield from self._collect_named(attempt, launch)
                except Rejected as why:
                    why.args = (f"output {launch.work.output} is not collected: {why}",)
                    raise

    def discard(self, launch: Launch) -> None:
        """Remove the run's staged files, except for an `output` that lies among them."""
        if launch.staged:
            self.require_mounted()
        keep, output = None, posixpath.normpath(launch.work.output or "/")
        if launch.work.workdir and not output.startswith(("/", "~", "../")):
            keep = (FILES, WORKDIR, *PurePosixPath(output).parts)
        with (
            _reporting(f"remove files in {self.root}"),
            suppress(FileNotFoundError),
            open_root(self.root) as root,
        ):
            remove(root, launch.run_name, keep)
            remove(root, replaced_name(launch))

    def has_outputs(self, attempt: str) -> bool:
        """Return whether an ended attempt's output is to be collected unasked. This never raises.

        A folder that the job named may be huge, and its user knows where it is. So that is copied
        only if PCM needs the metrics in it.
        """
        with suppress(OSError), _open_below(self.attempts, attempt) as own, ExitStack() as opened:
            if path := named_outputs.recorded_path(own):
                mount, names = self._locate(path)
                return has_entry(opened.enter_context(_open_below(mount, *names)), METRICS_FILE)
            return not is_empty(opened.enter_context(open_folder(own, OUTPUT)))
        return False

    def _collect_own(self, parent: Path, *names: str) -> Iterator[File | Skipped]:
        with _existing_folder(parent, *names) as folder:
            if folder is None:
                return
            collector = Collector(self.account)
            if not collector.may_enter(os.fstat(folder)):
                raise Rejected("the job's folder belongs to another account than jobs run as")
            yield from collector.walk(folder)

    def _collect_named(self, attempt: str, launch: Launch) -> Iterator[File | Skipped]:
        with _existing_folder(self.attempts, attempt) as own:
            path = None if own is None else named_outputs.recorded_path(own)
        if path is None:
            raise Rejected("the job left no record of when it began to write there")
        if self.account is None:
            raise Rejected("the worker does not know the user id that jobs run as")
        mount, names = self._locate(path)
        on_worker = mount.resolve().joinpath(*names)
        if not (is_own := self._is_jobs_own(on_worker, attempt, launch)):
            named_outputs.refuse_pcms_folders(on_worker, self.root.resolve(), self.private)
        try:
            with _open_below(self.root, self.names.marks_name) as marks:
                start, end = named_outputs.run_times(
                    marks, path, attempt, launch.job_id, is_jobs_own=is_own
                )
        except FileNotFoundError:
            raise Rejected("the job could not write there when it started") from None
        with _existing_folder(mount, *names) as folder:
            if folder is None or not self._is_shared(path, folder):
                raise NotSetUp(f"it is gone, or is not mounted on the worker; {self.remedy}")
            yield from named_outputs.NamedOutput(self.account, start, end).files(folder)

    def _is_jobs_own(self, path: Path, attempt: str, launch: Launch) -> bool:
        """Compare by name, because the job could replace one of its folders with a link."""
        in_root = filter(None, (launch.run_name, self.names.checkpoint_name(launch)))
        own = (self.attempts.resolve() / attempt, *(self.root.resolve() / x for x in in_root))
        return any(path.is_relative_to(each) for each in own)

    def _locate(self, path: PurePosixPath) -> tuple[Path, tuple[str, ...]]:
        return locate(path, {**self.mounts, self.names.root: self.root})

    def _is_shared(self, path: PurePosixPath, folder: int) -> bool:
        """Return whether this is the job's folder, and not one of the same name on the worker."""
        if any(path.is_relative_to(each) for each in (self.names.root, *self.mounts)):
            return True
        has_same_paths = self.root == Path(self.names.root)
        return has_same_paths and os.fstat(folder).st_dev == self.root.stat().st_dev


def locate(path: str | PurePosixPath, mounts: Mapping[str, Path]) -> tuple[Path, tuple[str, ...]]:
    """Return the worker's folder for the mount that has this path, and the names below that."""
    path, mounts = PurePosixPath(path), {"/": Path("/"), **mounts}
    nearest = max((each for each in mounts if path.is_relative_to(each)), key=len)
    return mounts[nearest], path.relative_to(nearest).parts


@contextmanager
def _open_below(parent: Path, *names: str) -> Iterator[int]:
    with open_root(parent) as top, open_folder(top, *names) as folder:
        yield folder


@contextmanager
def _existing_folder(parent: Path, *names: str) -> Iterator[int | None]:
    """Open a job's folder, or yield None if there is none. Raise `Rejected` if it was replaced."""
    with ExitStack() as opened:
        try:
            folder = opened.enter_context(_open_below(parent, *names))
        except FileNotFoundError:
            folder = None
        except OSError as error:
            if error.errno not in NOT_A_FOLDER:
                raise
            raise Rejected("the job's folder was replaced by a link or a file") from None
        yield folder


@contextmanager
def _reporting(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlatformError(f"the worker cannot {action}: {error.strerror or error}") from None
