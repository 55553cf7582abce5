"""Simulates the users who download each job's outputs as soon as PCM says that they are ready."""

import shutil
import threading
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import requests

from benchmarks.chaos.evidence import Download
from benchmarks.chaos.load import THROUGH_SERVERS, PlannedJob
from benchmarks.chaos.projects import checksums, read_files
from benchmarks.chaos.senders import Sender
from benchmarks.chaos.server_sender import Servers, session_of
from pcm import Client, DatabaseUnavailable
from pcm.domain.errors import PcmError, StorageUnavailable
from pcm.domain.transfers.outputs import OutputState
from pcm.storage import MissingObject

_PAUSE_SECONDS = 1


class Downloader:
    """It never asks for outputs that are not ready, because that would start their collection."""

    def __init__(
        self, senders: Iterable[Sender], direct: Client, servers: Servers, folder: Path
    ) -> None:
        self.downloads: dict[int, Download] = {}
        """By job number."""
        self._direct, self._servers, self._folder = direct, servers, folder
        self._senders = list(senders)
        self._finished: dict[int, str] = {}
        self._statuses: dict[int, list[int]] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="downloader")
        self._thread.start()

    @property
    def is_finished(self) -> bool:
        """Whether every accepted job with files has been downloaded, or has nothing to download."""
        if not self._thread.is_alive():
            raise RuntimeError("the downloader has crashed")
        return not self._awaited()

    @property
    def job_ids(self) -> list[str]:
        """The ids of the jobs that it has finished with."""
        return list(self._finished.values())

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _awaited(self) -> Mapping[PlannedJob, str]:
        return {
            planned: receipt.job_id
            for sender in self._senders
            for number, receipt in sender.receipts.copy().items()
            if number not in self._finished and (planned := sender.planned_jobs[number]).project
        }

    def _run(self) -> None:
        while not self._closing.wait(_PAUSE_SECONDS):
            for planned, job_id in self._awaited().items():
                with suppress(DatabaseUnavailable, StorageUnavailable):
                    self._download_if_ready(planned, job_id)

    def _download_if_ready(self, planned: PlannedJob, job_id: str) -> None:
        job = self._direct.get(job_id)
        state = job.outputs and job.outputs.state
        if not job.state.final or state is OutputState.COLLECTING:
            return
        if state is OutputState.READY:
            self.downloads[planned.number] = self._download(planned, job_id, job.metrics)
        self._finished[planned.number] = job_id

    def _download(self, planned: PlannedJob, job_id: str, metrics: dict[str, float]) -> Download:
        target, error = self._folder / job_id, None
        statuses = self._statuses.setdefault(planned.number, [])
        with ExitStack() as stack:
            client = self._direct
            if planned.channel in THROUGH_SERVERS:
                client = stack.enter_context(self._servers.client_for(planned))
                _record_statuses(session_of(client), statuses)
            try:
                client.download(job_id, to=target, timeout=0)
            except PcmError as raised:
                is_outage = isinstance(raised, DatabaseUnavailable | StorageUnavailable)
                if is_outage and not isinstance(raised, MissingObject):
                    raise
                error = str(raised)
        files = checksums(read_files(target))
        shutil.rmtree(target, ignore_errors=True)
        return Download(files, metrics, error, tuple(statuses))


def _record_statuses(session: requests.Session, statuses: list[int]) -> None:
    send = session.send

    def send_and_record(request: requests.PreparedRequest, **options: Any) -> requests.Response:
        reply = send(request, **options)
        statuses.append(reply.status_code)
        return reply

    session.send = send_and_record  # type: ignore[method-assign]
