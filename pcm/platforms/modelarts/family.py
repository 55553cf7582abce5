"""ModelArts is three APIs in one project: v2 training, v1 training and notebooks."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Protocol

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed
from pcm.domain.platforms.remote import RemoteJob, Sighting
from pcm.platforms.contract import Launch, LogPage
from pcm.platforms.errors import NoSuchJob


class Family(Protocol):
    """The jobs of one API in one workspace. Training jobs are all reported as `train`."""

    def create(self, launch: Launch) -> str:
        """The new job's id."""

    def named(self, name: str) -> Sequence[Sighting]: ...

    def status(self, job_id: str) -> Sighting: ...

    def footprint(self, job_id: str) -> Footprint: ...

    def among(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        """What a few list calls show, which may be more or less than these jobs."""

    def active(self) -> Sequence[Sighting]: ...

    def history(self) -> Sequence[Sighting]: ...

    def stop(self, job_id: str) -> None: ...

    def logs(self, job_id: str, cursor: str | None) -> LogPage: ...


class Training(Family, Protocol):
    def specs(self) -> Feed: ...


def still_there(status: Callable[[str], Sighting], jobs: Sequence[Sighting]) -> Iterator[Sighting]:
    for job in jobs:
        with suppress(NoSuchJob):
            yield status(job.id)
