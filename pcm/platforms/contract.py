"""The adapter contract. An adapter translates: no database, no Celery, no waiting."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from pathlib import Path

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.jobs.work import Work
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.inquiries import Asset as Asset
from pcm.domain.platforms.inquiries import Listing as Listing
from pcm.domain.platforms.inquiries import Load as Load
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting

LOG_PAGE_BYTES = 2**20


@dataclass(frozen=True, kw_only=True)
class Site:
    """What the worker gives an adapter besides its settings."""

    name: str
    prefix: str
    """How every remote name of this installation starts."""
    home: Path
    """A folder for this platform's own files. It may not exist yet."""
    before_request: Callable[[bool], None] = lambda creating: None
    """Call this last thing before each request, with True if the request may create a job.

    It keeps the rate limit, and raises `Unreachable` if the worker may no longer send the create.
    """


@dataclass(frozen=True, kw_only=True)
class Launch:
    """One attempt, ready to be created."""

    name: str
    job_id: str
    replica: int
    work: Work
    offer: Offer
    folder: str | None = None
    """Where the job was submitted from, for platforms that read relative paths."""
    scope: Mapping[str, str] = field(default_factory=dict)

    def environment(self, **paths: str | None) -> dict[str, str]:
        """The job's variables and PCM's own. `dataset="/data"` adds `PCM_DATASET=/data`."""
        own = {"job_id": self.job_id, "replica": str(self.replica), **paths}
        added = {f"PCM_{name.upper()}": value for name, value in own.items() if value is not None}
        return added | dict(self.work.env)


@dataclass(frozen=True)
class LogPage:
    """The next bytes of a log, undecoded. An empty page means that there are no more for now."""

    data: bytes
    cursor: str | None
    """Where the next page starts. It is stored, and handed back unchanged."""


class Adapter(ABC):
    """One configured platform. Its methods are called from many threads at once.

    Building one makes no call and reads no secret. Methods raise the errors of
    `pcm.platforms.errors`, whose messages are stored and shown, and so never hold a secret.
    """

    abilities: Abilities

    @abstractmethod
    def probe(self) -> None:
        """Make one cheap call that works only if the platform is up and accepts the secret."""

    @abstractmethod
    def specs(self) -> Feed:
        """Every size on offer."""

    @abstractmethod
    def create(self, launch: Launch) -> Sighting:
        """Create the job, sending it once. Raise `OutcomeUnknown` unless sure that none exists."""

    @abstractmethod
    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        """Every job of exactly this name, ended ones too, the oldest first."""

    @abstractmethod
    def status(self, job: RemoteJob) -> Sighting:
        """One job, by id."""

    @abstractmethod
    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        """As many of these jobs as a few list calls show; the rest are asked for by id.

        The cost must follow the number of active jobs, and not the account's history.
        """

    @abstractmethod
    def active(self) -> Sequence[Sighting]:
        """Every job under the site's prefix that has not ended, whether PCM knows it or not."""

    @abstractmethod
    def stop(self, job: RemoteJob) -> None:
        """Ask for a stop. It is repeated until the job ends, and is harmless after that."""

    @abstractmethod
    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        """About `LOG_PAGE_BYTES` at most, from the cursor or else from the start."""

    def history(self, since: datetime) -> Sequence[Sighting] | None:
        """Every job under the site's prefix made since then, ended ones too. Older ones may come.

        It is called only after a restore, so it may be slow, but it must raise rather than leave
        a job out. With None, PCM instead calls `find` for each job's next few names.
        """
        return None

    def scope(self) -> Mapping[str, str]:
        """Settings that say where jobs live, such as a namespace.

        They are stored with each attempt, so that editing them later strands no job.
        """
        return {}

    def endpoint(self, job: RemoteJob) -> str | None:
        """Where a running service or notebook answers, if its status does not say."""
        return None

    def notebook_token(self, job: RemoteJob) -> str | None:
        """The query string that opens a notebook, such as `token=abc`."""
        return None

    def footprint(self, job: RemoteJob) -> Footprint | None:
        """The flavour or size that a job ran on. An earlier system may have created it."""
        return None

    def balance(self) -> Decimal | None:
        """What the account has left, in the platform's own unit."""
        return None

    def load(self) -> Sequence[Load]:
        return ()

    def assets(self, listing: Listing) -> Sequence[Asset]:
        return ()

    def close(self) -> None:  # noqa: B027
        """Release connections."""
