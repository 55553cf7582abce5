"""The contract between PCM and an adapter.

An adapter only translates calls. It uses neither the database nor Celery, and it never waits for
a job: PCM does the retrying, polling and recording.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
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
from pcm.domain.transfers.files import File, Files, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.errors import Rejected

LOG_PAGE_BYTES = 2**20
MAX_CLOCK_SKEW = timedelta(days=1)
"""How far a platform's clock may be from PCM's, as it is when a time zone is set wrongly."""


@dataclass(frozen=True, kw_only=True)
class Site:
    """What the worker gives an adapter besides its settings."""

    name: str
    """The platform's name in `pcm.yaml`."""
    prefix: str
    """The start of the name of every remote job that this installation creates."""
    home: Path
    """A folder for this platform's own files. It may not exist yet."""
    private: tuple[Path, ...] = ()
    """PCM's own files and folders on this host, which `Adapter.collect` must never hand over."""
    before_request: Callable[[bool], None] = lambda creating: None
    """Call this immediately before each request, with True if the request may create a job.

    `HttpClient.send` does so. An adapter that reaches its platform another way must do it itself.

    The call waits for the platform's rate limit. For a create, it is then where the worker checks,
    for the last time, that it still owns the attempt's lease (see `PlatformHandle.create`). If the
    worker does not, another worker may have taken the attempt over, so the call raises
    `Unreachable` and the request must not be sent. It also raises that if it needs the database
    and cannot reach it.

    Call it from the thread that PCM called `Adapter.create` in, after anything slow such as a
    login. A delay between this check and the send is what can produce a duplicate job.
    """
    report_clock: Callable[[datetime], None] = lambda platform_time: None
    """Call this with the platform's current time whenever a reply gives it, as `HttpClient` does.

    `pcm doctor` then reports a clock that is wrong.
    """


@dataclass(frozen=True, kw_only=True)
class Launch:
    """One attempt, ready to be created."""

    name: str
    """The name to give the remote job. It is the same each time that this attempt is sent."""
    job_id: str
    replica: int
    work: Work
    offer: Offer
    folder: str | None = None
    """Where the job was submitted from, for platforms that read relative paths."""
    scope: Mapping[str, str] = field(default_factory=dict)
    """Where to create the job: what `Adapter.scope` returned for this attempt."""
    over_http: bool = False
    """Whether the job came through the server, so that `folder` may be another machine's."""
    run: int | None = None
    """How many times this replica has run and failed before. It is the job's `PCM_ATTEMPT`."""
    run_name: str = ""
    """The name for this run's files: 26 lower-case letters and digits that start with the prefix.

    Unlike `name`, it stays the same when the platform refuses an attempt and PCM makes another.
    """
    staged: Mapping[str, str] | None = None
    """What `Adapter.stage` returned for this run, or None if nothing had to be staged."""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The values of `work.secrets`. Only `create` is given them."""

    def environment(self, **paths: str | None) -> dict[str, str]:
        """Return the variables to set in the job: PCM's own, then its `env` and its secrets.

        Each argument that is not None adds one: `dataset="/data"` adds `PCM_DATASET=/data`, and
        `input_weights="/in"` adds `PCM_INPUT_WEIGHTS=/in`.
        """
        attempt = None if self.run is None else str(self.run)
        own = {"job_id": self.job_id, "replica": str(self.replica), "attempt": attempt, **paths}
        added = {f"PCM_{name.upper()}": value for name, value in own.items() if value is not None}
        return added | dict(self.work.env) | dict(self.secrets)


@dataclass(frozen=True, kw_only=True)
class Inbound:
    """The files that a run needs on its platform before it is created."""

    workdir: Files | None = None
    """The contents of its working folder."""
    inputs: Mapping[str, Files] = field(default_factory=dict)
    """The contents of each folder `PCM_INPUT_NAME`, by the names in `Work.inputs`."""
    checkpoint: Files | None = None
    """What `PCM_CHECKPOINT` must hold, in place of anything that is there.

    It is given only to an adapter that supports `resume`. With None, the folder stays as it is.
    """


@dataclass(frozen=True)
class LogPage:
    """The next bytes of a log, undecoded. An empty page means that there are no more for now."""

    data: bytes
    cursor: str | None
    """Where the next page starts. PCM stores it, and passes it back unchanged."""
    more: bool = field(default=False, compare=False)
    """Set this if more may be waiting although the page has under half of `LOG_PAGE_BYTES`."""


@dataclass(frozen=True)
class LogTail:
    """The last bytes of a log, undecoded. They may start in the middle of a line."""

    data: bytes
    size: int | None = None
    """The size of the whole log in bytes, if the platform says."""


class Adapter(ABC):
    """Translates between PCM and one configured platform.

    Its methods are called from many threads at once. Building an adapter must make no call and
    read no secret.

    Methods raise the errors of `pcm.platforms.errors`. Their messages are stored and shown to
    users, so they must never contain a secret. Any method that calls the platform may raise
    `Unreachable`, `Throttled` or `BadCredentials` when the platform cannot be used. Each method's
    docstring names its other errors.
    """

    abilities: Abilities
    """The kinds of job and the job fields that the adapter supports. Placement reads this."""

    lists_by_name: bool = False
    """Whether `statuses` asks the platform for only the given names, or for their common start.

    If so, PCM divides very many jobs into parts whose names start alike, and several threads and
    workers each poll a part. Leave it False if a call for a few jobs lists the others too.
    """

    @abstractmethod
    def probe(self) -> None:
        """Make one cheap call, and return only if the platform is up and accepts the secret."""

    @abstractmethod
    def specs(self) -> Feed:
        """Return the platform's spec list: every size that it offers.

        Raise instead of returning a partial list, because PCM withdraws a spec that is missing.
        """

    @abstractmethod
    def create(self, launch: Launch) -> Sighting:
        """Create a job named `launch.name`, and return its first status report.

        Send the job once. A second send is allowed only if the platform certainly did nothing
        with the first, as when it refuses an expired token.

        After `Rejected`, `NoCapacity` or any `Unavailable`, PCM may run the job elsewhere, so raise
        those only with proof that no job was created. In particular, do not let the `Unreachable`
        of a request that follows the create escape from this method.

        Raises:
            Rejected: The job cannot run on this platform as it is written.
            QueueRejected: It cannot run in the queue of `launch.offer`, but may in another.
            NoCapacity: A limit is full or the balance is empty.
            QueueFull: The queue of `launch.offer` is full or closed, and others may not be.
            Unavailable: The platform cannot be used, and the create was not sent or was refused.
            NameTaken: A job of this name exists. PCM then adopts it through `find`.
            OutcomeUnknown: A job may have been created. Any other exception counts as this one.
        """

    @abstractmethod
    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        """Return every job of exactly this name, including ended ones, the oldest first.

        PCM takes an empty result as evidence that a create did not get through, and may send the
        job again. If the search may have missed a job, raise `Unreachable` instead.

        A search that stops at older jobs must go back `MAX_CLOCK_SKEW` before `wanted.sent_at`.
        """

    @abstractmethod
    def status(self, job: RemoteJob) -> Sighting:
        """Return the status report of one job, by its id.

        Raises:
            NoSuchJob: The platform itself says that it has no such job. A proxy's 404 is not that.
            PlatformError: The call failed for another reason that concerns only this job.
        """

    @abstractmethod
    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        """Return the status reports of as many of these jobs as a few list calls show.

        PCM calls `status` for each job that is left out. The cost must depend on the number of
        active jobs, and not on how many jobs the account has ever run.
        """

    @abstractmethod
    def active(self) -> Sequence[Sighting]:
        """Return every job under `Site.prefix` that has not ended, whether or not PCM knows it."""

    @abstractmethod
    def stop(self, job: RemoteJob) -> None:
        """Ask the platform to stop a job, without waiting for the job to end.

        PCM repeats the call until it sees the job end, so it must be harmless for an ended job.

        Raises:
            NoSuchJob: The platform itself says that it has no such job.
            PlatformError: The call failed for another reason that concerns only this job.
        """

    @abstractmethod
    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        """Return the next page of a job's log, of at most about `LOG_PAGE_BYTES`.

        `cursor` comes from the previous page, and is None for the start of the log.

        Raises:
            NoSuchJob: The platform itself says that it has no such job.
            PlatformError: The call failed for another reason that concerns only this job.
        """

    def log_tail(self, job: RemoteJob, size: int) -> LogTail | None:
        """Return at most the last `size` bytes of what `logs` would give, without reading the rest.

        Return None if the platform cannot give the end of this log. It raises as `logs` does.
        """
        return None

    def history(self, since: datetime) -> Sequence[Sighting] | None:
        """Return every job under `Site.prefix` created since that time, including ended ones.

        The result may include older jobs too. PCM calls this only after a restore, so it may be
        slow, but it must raise rather than leave a job out.

        The default returns None, and PCM then calls `find` for each job's next few names.
        """
        return None

    def scope(self) -> Mapping[str, str]:
        """Return the settings that say where new jobs go, such as a namespace. Make no call.

        PCM stores them with each attempt and passes them back as the job's `scope`, so that the
        job can still be found after an operator edits the settings.
        """
        return {}

    def endpoint(self, job: RemoteJob) -> str | None:
        """Return the address of a running service or notebook, or None if it has none yet.

        This is needed only if status reports lack the address. It must not contain a token.
        """
        return None

    def notebook_token(self, job: RemoteJob) -> str | None:
        """Return the query string that opens a notebook, such as `token=abc`, or None if none."""
        return None

    def footprint(self, job: RemoteJob) -> Footprint | None:
        """Return the flavour or size that a job ran on, or None if the platform does not say.

        The job may be an imported one, which an earlier system created.
        """
        return None

    def balance(self) -> Decimal | None:
        """Return what the account has left, in the platform's own unit, or None if unknown."""
        return None

    def load(self) -> Sequence[Load]:
        """Return how busy each of the platform's queues or centres is."""
        return ()

    def assets(self, listing: Listing) -> Sequence[Asset]:
        """Return the images, datasets or algorithms that the account can use."""
        return ()

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        """Put a run's files on the platform, and return notes on where they are.

        PCM calls this before `create` if the job has `workdir`, `inputs` or a checkpoint to bring,
        and stores the notes, which must hold no secret. Later calls get them as `launch.staged`.

        Name what you make after `launch.run_name`. The call may be repeated after a crash at any
        point, and may overlap an earlier call, even once the job runs. So it must finish what an
        earlier call began, and must leave alone what an earlier call completed.

        Let errors that come from reading `files` pass.

        Raises:
            NotReady: The platform is still working on the files. PCM calls again soon.
            Rejected: The platform will never take these files, so PCM tries another.
            PlatformError: This try failed. PCM tries again, a limited number of times.
        """
        raise Rejected("it cannot be sent files")

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        """Yield the files that an ended job left in one of `Abilities.collects`.

        PCM reads each file to its end before it asks for the next, and shows none of them unless
        the whole call succeeds. It sets the limits on their number and size. Follow no link, and
        yield no file that is not the job's. A job that wrote nothing has no files, and no error.

        Raises:
            NotReady: The platform is still moving the files. PCM calls again soon.
            Rejected: These files can never be had. The message tells the user why.
            NotSetUp: They can be had only once an operator has done what the message says.
            PlatformError: This try failed. PCM tries again, a limited number of times.
        """
        raise Rejected("it cannot hand over files")

    def discard(self, launch: Launch) -> None:  # noqa: B027
        """Remove what `stage` made for this run alone. Leave the job's log and its outputs.

        PCM calls this some time after the job has ended, and may repeat it. `launch.staged` is
        None if staging never finished. `launch.name` is empty, since the files are no attempt's.
        """

    def close(self) -> None:  # noqa: B027
        """Close the adapter's connections. PCM calls this when the worker shuts down."""
