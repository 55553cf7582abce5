"""Defines what the adapter needs from ModelArts's APIs: v2 training, v1 training, notebooks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed
from pcm.domain.platforms.remote import RemoteJob, Sighting
from pcm.platforms.contract import Launch, LogPage
from pcm.platforms.errors import NoSuchJob


class JobApi(Protocol):
    """The jobs of one API in one workspace. Training jobs are all reported as `train`."""

    def create(self, launch: Launch) -> str:
        """Create the job and return its id."""

    def named(self, name: str) -> Sequence[Sighting]: ...

    def status(self, job_id: str) -> Sighting: ...

    def footprint(self, job_id: str) -> Footprint: ...

    def find_listed(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        """Return what a few list calls show, which may omit some of these jobs or add others."""

    def active(self) -> Sequence[Sighting]: ...

    def history(self) -> Sequence[Sighting]: ...

    def stop(self, job_id: str) -> None: ...

    def logs(self, job_id: str, cursor: str | None) -> LogPage: ...


class TrainingApi(JobApi, Protocol):
    def specs(self) -> Feed: ...


def current_statuses(
    status: Callable[[str], Sighting], jobs: Sequence[Sighting]
) -> Iterator[Sighting]:
    """Yield the current status of each of these jobs that still exists."""
    for job in jobs:
        with suppress(NoSuchJob):
            yield status(job.id)
