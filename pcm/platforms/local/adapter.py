"""Implements the adapter contract with processes on this host. A job's id is its name."""

import json
import os
import re
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import BATCH_KINDS
from pcm.domain.platforms.abilities import Abilities, KindAbilities, Syntax
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.transfers.files import File, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import LOG_PAGE_BYTES, Adapter, Inbound, Launch, LogPage, LogTail, Site
from pcm.platforms.errors import (
    DISK_FULL,
    NameTaken,
    NoCapacity,
    NoSuchJob,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Unreachable,
)
from pcm.platforms.local import process_table, supervisor
from pcm.platforms.local.files import shared_folder
from pcm.platforms.local.nvidia import NvidiaCards
from pcm.platforms.local.offers import candidate_cards, host_feed
from pcm.platforms.local.settings import LocalSettings
from pcm.platforms.local.start_request import build_start_request, inherited_variables
from pcm.platforms.local.state import JobFolder, active_names
from pcm.platforms.local.status import check_job, require_host
from pcm.platforms.log_files import tail_of
from pcm.platforms.shared_folder.folder import SharedFolder

_NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,99}")
_PATH_SYNTAX = Syntax(
    pattern=r"(?s)(?![A-Za-z0-9]+://).+", description="a path on the worker's host"
)
_BATCH_ABILITIES = KindAbilities(
    carries=frozenset(
        {"code", "script", "command", "shell", "params", "env"}
        | {"dataset", "model", "output", "resources.internet"}
        | {"workdir", "setup", "secrets", "inputs", "resume"}
    ),
    needs=(("script", "command"),),
    syntax={
        "code": _PATH_SYNTAX,
        "dataset": _PATH_SYNTAX,
        "model": _PATH_SYNTAX,
        "output": _PATH_SYNTAX,
    },
    unique_names=True,
)


class LocalAdapter(Adapter):
    abilities = Abilities(
        kinds=dict.fromkeys(BATCH_KINDS, _BATCH_ABILITIES),
        log_lag=timedelta(0),
        collects=frozenset(Folder),
        keeps_checkpoints=True,
        enters_folder=True,
    )

    def __init__(self, settings: LocalSettings, site: Site) -> None:
        self._settings = settings
        self._site = site
        self._home = site.home.absolute()
        self._host = socket.gethostname()
        self._cards = NvidiaCards(settings.request_timeout.total_seconds())

    def scope(self) -> Mapping[str, str]:
        return {"host": self._host, "home": str(self._home)}

    def probe(self) -> None:
        with self._operation(Unreachable):
            process_table.require_own_ids()
            self._make_home()

    def specs(self) -> Feed:
        return host_feed(self._cards.ask(), self._settings.price)

    def create(self, launch: Launch) -> Sighting:
        job = self._folder(launch.name, launch.scope)
        inventory = self._cards.latest() if launch.offer.cards else None
        # This check comes first. If a later one rejected the job, that would wrongly say that no
        # earlier create had made it.
        if job.path.exists():
            raise NameTaken(f"a job named {job.name} exists")
        if (host := launch.scope.get("host", self._host)) != self._host:
            raise OutcomeUnknown(f"only a worker on the host {host} may send this job")
        folders = shared_folder(job.home, self._site).names
        request = build_start_request(launch, job, self._host, self._settings, folders)
        if inventory and (candidates := candidate_cards(launch.offer, inventory)):
            request = request._replace(cards=launch.offer.cards, candidate_cards=candidates)
        with self._operation(Unreachable, creating=True):
            process_table.require_own_ids()
            self._make_home()
            process = _spawn_supervisor(job.name)
        # From here on the job may exist, so only the supervisor may say that nothing was created.
        self._send_to_supervisor(process, request)
        with suppress(OSError):
            if sighting := self._check_job(job):
                return sighting
        raise OutcomeUnknown(f"the job was started, but {job.path} cannot be read")

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        with self._operation():
            sighting = self._status_or_none(wanted.name, wanted.scope)
        return [sighting] if sighting else []

    def status(self, job: RemoteJob) -> Sighting:
        with self._operation():
            return self._require_status(job)

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        sightings = []
        with self._operation():
            for job in jobs:
                # A job that is left out here is then asked for by id, so its error affects no other
                # job.
                with suppress(PlatformError, OSError):
                    sightings.append(self._require_status(job))
        return sightings

    def active(self) -> Sequence[Sighting]:
        sightings = []
        with self._operation(Unreachable):
            names = [
                name for name in active_names(self._home) if name.startswith(self._site.prefix)
            ]
        for name in names:
            with suppress(PlatformError, OSError):
                job = self._folder(name, {})
                sighting = self._check_job(job)
                if sighting and not sighting.over:
                    sightings.append(sighting)
                else:
                    job.remove_from_active()
        return sightings

    def history(self, since: datetime) -> Sequence[Sighting]:
        with self._operation(Unreachable):
            folders = sorted((self._home / "jobs").glob(f"{self._site.prefix}*"))
            found = [
                self._status_or_none(each.name, {})
                for each in folders
                if _NAME_PATTERN.fullmatch(each.name)
            ]
        return [sighting for sighting in found if sighting]

    def stop(self, job: RemoteJob) -> None:
        folder = self._folder(job.id, job.scope)
        with self._operation():
            with suppress(FileNotFoundError):
                folder.request_stop()
            # A supervisor notices the request by itself. If it has died, checking the job sends the
            # signal in its place.
            self._status_or_none(job.id, job.scope)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        offset = int(cursor or 0)
        with self._operation():
            try:
                with self._folder(job.id, job.scope).log.open("rb") as log:
                    log.seek(offset)
                    data = log.read(LOG_PAGE_BYTES)
            except FileNotFoundError:
                self._require_status(job)
                data = b""
        return LogPage(data, str(offset + len(data)))

    def log_tail(self, job: RemoteJob, size: int) -> LogTail | None:
        with self._operation(), suppress(FileNotFoundError):
            file = self._folder(job.id, job.scope).log
            with file.open("rb") as log:
                return tail_of(log.fileno(), size)
        return None

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        shared = self._files_on_this_host(launch.scope)
        with self._operation():
            self._make_home()
            shared.root.mkdir(exist_ok=True)
        return shared.stage(launch, files)

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        shared = self._files_on_this_host(job.scope)
        with self._operation():
            if not self._folder(job.id, job.scope).path.exists() and folder is Folder.OUTPUT:
                raise Rejected(f"the job's folder on {self._host} has been deleted")
            # A job of an earlier release did not make this folder.
            shared.root.mkdir(exist_ok=True)
        return shared.collect(job.id, launch, folder)

    def discard(self, launch: Launch) -> None:
        self._files_on_this_host(launch.scope).discard(launch)

    def _files_on_this_host(self, scope: Mapping[str, str]) -> SharedFolder:
        require_host(scope.get("host", self._host), self._host)
        return shared_folder(Path(scope.get("home", self._home)), self._site)

    def _send_to_supervisor(
        self, process: subprocess.Popen[bytes], request: supervisor.StartRequest
    ) -> None:
        """Send the request, and wait until the supervisor has claimed the job's name."""
        timeout = self._settings.request_timeout.total_seconds()
        with process:
            try:
                answer, stderr = process.communicate(
                    json.dumps(request._asdict()).encode(), timeout
                )
            except subprocess.TimeoutExpired:
                raise OutcomeUnknown("the job's supervisor did not answer in time") from None
            except OSError as error:
                raise OutcomeUnknown(f"cannot talk to the job's supervisor: {error}") from None
            finally:
                # This is the process that forks the supervisor. Normally it has exited already.
                process.kill()
        if answer == supervisor.TAKEN:
            raise NameTaken(f"a job named {request.name} exists")
        if answer.startswith(supervisor.BUSY):
            free, suitable = int(answer.removeprefix(supervisor.BUSY)), len(request.candidate_cards)
            raise NoCapacity(
                f"too few cards are free: {free} of {suitable}, and the job needs {request.cards}"
            )
        if answer.startswith(supervisor.FAILED):
            number = int(answer.removeprefix(supervisor.FAILED))
            refusal = NoCapacity if number in DISK_FULL else Unreachable
            raise refusal(f"cannot write to {request.home}: {os.strerror(number)}")
        if answer != supervisor.CLAIMED:
            last_line = stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise OutcomeUnknown(f"the job's supervisor died: {last_line or 'it gave no reason'}")

    def _require_status(self, job: RemoteJob) -> Sighting:
        """Return the job's status, or raise `NoSuchJob` if it has no state on this host."""
        if sighting := self._status_or_none(job.id, job.scope):
            return sighting
        raise NoSuchJob(f"there is no state for {job.id} on {self._host}")

    def _status_or_none(self, name: str, scope: Mapping[str, str]) -> Sighting | None:
        """Return the job's status, or None if it has no state.

        If the job was sent from another host, missing state proves nothing, so this raises instead.
        """
        sighting = self._check_job(self._folder(name, scope))
        if sighting is None:
            require_host(scope.get("host", self._host), self._host)
        return sighting

    def _check_job(self, job: JobFolder) -> Sighting | None:
        sighting = check_job(job, self._host, self._settings.stop_grace)
        if sighting and sighting.over and shared_folder(job.home, self._site).has_outputs(job.name):
            return replace(sighting, has_outputs=True)
        return sighting

    def _folder(self, name: str, scope: Mapping[str, str]) -> JobFolder:
        if not _NAME_PATTERN.fullmatch(name):
            raise PlatformError(f"{name!r} is not the name of a local job")
        return JobFolder(Path(scope.get("home", self._home)), name)

    def _make_home(self) -> None:
        self._home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._home.chmod(0o700)
        if not os.access(self._home, os.W_OK):
            raise Unreachable(f"cannot write to {self._home}")

    @contextmanager
    def _operation(
        self, error_type: type[PlatformError] = PlatformError, *, creating: bool = False
    ) -> Iterator[None]:
        """Wrap file and process work as one request to the platform.

        The site's `before_request` is called first, and an `OSError` is raised as `error_type`.
        """
        self._site.before_request(creating)
        try:
            yield
        except OSError as error:
            raise error_type(f"on {self._host}: {error}") from None


def _spawn_supervisor(name: str) -> subprocess.Popen[bytes]:
    """Start a supervisor, which creates nothing until it has read its request."""
    return subprocess.Popen(
        supervisor.command_line(name),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd="/",
        env=inherited_variables(),
        start_new_session=True,
    )
