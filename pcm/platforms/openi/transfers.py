"""Sends a job's `workdir` to OpenI, and fetches a job's outputs from it."""

import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import urljoin
from weakref import WeakValueDictionary

from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.files import File, Files, Readable, Skipped, path_problem
from pcm.platforms.contract import Launch, Site
from pcm.platforms.errors import NotReady, PlatformError, Rejected
from pcm.platforms.openi import workdirs
from pcm.platforms.openi.native import NativeTransport
from pcm.platforms.openi.payloads import Move, OutputFile
from pcm.platforms.openi.settings import OpenISettings
from pcm.platforms.openi.transport import Repository
from pcm.platforms.patience import Patience
from pcm.platforms.signed_urls import SignedUrls

if TYPE_CHECKING:
    from pcm.platforms.openi.git_remote import GitRemote


class Transfers:
    def __init__(self, settings: OpenISettings, site: Site, transport: NativeTransport) -> None:
        self._settings = settings
        self._transport = transport
        self._urls = SignedUrls(settings, site)
        self._for_files = Patience(settings.output_lag)
        self._pushes: WeakValueDictionary[str, threading.RLock] = WeakValueDictionary()
        self._pushes_lock = threading.Lock()
        self._git: GitRemote | None = None
        if settings.workdir_repository:
            # dulwich is slow to import, and only a platform with this setting needs it.
            from pcm.platforms.openi import git_remote

            repository = Repository.parse(settings.workdir_repository, settings.username)
            self._git = git_remote.GitRemote(settings, site, repository)

    def push(self, launch: Launch, workdir: Files) -> dict[str, str]:
        """Push the snapshot's branch, unless the repository has it. Return where it is.

        PCM never deletes a branch, because it cannot know that no other job is about to use it.
        """
        if not (self._git and launch.work.snapshot):
            raise Rejected("it needs a workdir_repository, and the job a snapshot")
        # This refuses a job that is too long for OpenI, before any file is sent for it.
        workdirs.parameter(launch)
        repository, branch = self._git.repository, workdirs.branch_name(launch.work.snapshot)
        with self._pushes_lock:
            push_lock = self._pushes.setdefault(branch, threading.RLock())
        # The points of a sweep arrive together. One of them pushes, and the others wait for it.
        with push_lock:
            if not self._git.has_branch(branch):
                if self._transport.is_public(repository):
                    raise Rejected(
                        f"its workdir_repository {repository} is public; make it private"
                    )
                self._git.add_branch(branch, workdirs.branch_files(workdir))
        return {"repository": f"{repository.owner}:{repository.name}", "branch": branch}

    def outputs(self, job_id: str) -> Iterator[File | Skipped]:
        for entry in self._moved_files(job_id):
            if problem := path_problem(entry.path):
                yield Skipped(entry.path, problem)
            elif entry.size == 0:
                yield File(entry.path, size=0)
            else:
                url = self._transport.output_url(job_id, entry.path)
                if url.startswith("/"):
                    url = urljoin(self._settings.url, url)
                with self._urls.download(url) as reply:
                    yield File(entry.path, _OfListedSize(reply, entry), entry.size)

    def close(self) -> None:
        self._urls.close()
        if self._git:
            self._git.close()

    def _moved_files(self, job_id: str) -> list[OutputFile]:
        """Return the job's files, once OpenI has moved them from the job's centre."""
        output = self._transport.output(job_id)
        if output.status == Move.FAILED:
            self._transport.move_again(job_id)
            # This uses up a try, so that a move that always fails is given up.
            raise PlatformError("OpenI failed to move the job's files, and was asked to try again")
        if output.status != Move.DONE:
            raise NotReady("OpenI is moving the job's files from its centre")
        files = [each for each in self._transport.output_files(job_id) if not each.is_folder]
        # Until OpenI has recorded a move, it reports a finished one with no files.
        if not files and self._for_files.lasts(job_id):
            raise NotReady("OpenI lists no files yet")
        if not files and not output.can_reschedule:
            raise Rejected("OpenI has cleared the job's files")
        return files


class _OfListedSize:
    """A download that fails unless it is as long as the list said. OpenI gives no checksum."""

    def __init__(self, data: Readable, entry: OutputFile) -> None:
        self._data = data
        self._entry = entry
        self._left = entry.size

    def read(self, size: int, /) -> bytes:
        chunk = self._data.read(size)
        self._left -= len(chunk)
        if self._left < 0 or (self._left and not chunk):
            path, listed = quoted(self._entry.path), self._entry.size
            raise PlatformError(f"OpenI listed {path} with {listed:,} bytes, and sent another size")
        return chunk
