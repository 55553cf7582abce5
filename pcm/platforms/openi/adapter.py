"""The OpenI adapter. It is the same for every dialect, which is only a `Transport`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from decimal import Decimal

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import Kind
from pcm.domain.parsing.fields import split_url
from pcm.domain.platforms.abilities import Abilities, Extra
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.platforms.contract import (
    LOG_PAGE_BYTES,
    Adapter,
    Asset,
    Launch,
    Listing,
    Load,
    LogPage,
    Site,
)
from pcm.platforms.errors import NoSuchJob, PlatformError, Rejected
from pcm.platforms.lenient import read
from pcm.platforms.messages import Part
from pcm.platforms.openi import creation
from pcm.platforms.openi.listing import TaskList
from pcm.platforms.openi.payloads import Image
from pcm.platforms.openi.refusals import Denied, NotOffered, NotReady
from pcm.platforms.openi.settings import OpenISettings
from pcm.platforms.openi.specs import Section, read_feed, read_footprint
from pcm.platforms.openi.tasks import JOB_TYPES, Task
from pcm.platforms.openi.transport import Transport
from pcm.platforms.redaction import public_address


class OpenIAdapter(Adapter):
    def __init__(self, settings: OpenISettings, site: Site, transport: Transport) -> None:
        self._settings = settings
        self._transport = transport
        self._tasks = TaskList(transport, site.prefix)
        kinds = {kind: each for kind, each in creation.ABILITIES.items() if kind in transport.kinds}
        extras: set[Extra] = {"balance", "load", "images"}
        if Kind.NOTEBOOK in kinds:
            extras.add("notebook_token")
        # While a create runs, OpenI refuses any other of the same account and type.
        self.abilities = Abilities(kinds=kinds, extras=frozenset(extras), serial_creates=True)

    def scope(self) -> Mapping[str, str]:
        return {"account": self._settings.account or self._settings.username}

    def probe(self) -> None:
        self._transport.identify()

    def specs(self) -> Feed:
        return read_feed(self._sections())

    def balance(self) -> Decimal | None:
        account = next((each.terms.point_account for each in self._sections()), None)
        return account.balance if account else None

    def load(self) -> Sequence[Load]:
        """The account's own running jobs, and then everyone's waiting ones."""
        running = sum(task.status == "RUNNING" for task in self._tasks.active(ours=False))
        queues = [
            Load(queue=f"{each.job_type} {each.compute_source}", waiting=each.terms.wait_count)
            for each in self._sections()
            if each.terms.specs and each.terms.specs.get("all")
        ]
        return [Load(running=running), *queues]

    def assets(self, listing: Listing) -> Sequence[Asset]:
        if listing != "images":
            return ()
        images = (read(Image, entry) for each in self._sections() for entry in each.terms.images)
        # OpenI has been seen to refuse an id from its own list, and to accept the URL.
        names = {each.image_url or each.image_id: each.image_name for each in images if each}
        return [Asset(reference, name) for reference, name in names.items() if reference]

    def create(self, launch: Launch) -> Sighting:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        order = creation.order_for(launch, self._settings)
        try:
            job_id = self._transport.create(order.repository, order.fields)
        except Denied as error:
            self._transport.identify()
            raise Rejected(
                f"the repository {order.repository} is missing or cannot be read ({error})"
            ) from None
        kind, state = launch.work.kind, AttemptState.PENDING
        return Sighting(id=str(job_id), name=launch.name, kind=kind, state=state, word=None)

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        return [self._sighting(task, wanted.kind) for task in self._tasks.named(wanted)]

    def status(self, job: RemoteJob) -> Sighting:
        with self._about(job):
            task = read(Task, self._transport.detail(job.id).task)
        if task is None or str(task.id) != job.id:
            raise PlatformError(f"the record of job {job.id} is malformed")
        return self._sighting(task, job.kind)

    def footprint(self, job: RemoteJob) -> Footprint | None:
        # A refusal needs no explaining here: whatever its cause, the size stays unknown.
        try:
            return read_footprint(self._transport.detail(job.id).task)
        except Denied as error:
            raise PlatformError(f"OpenI denies access to job {job.id} ({error})") from None

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        kinds = {job.id: job.kind for job in jobs}
        return [self._sighting(task, kinds[str(task.id)]) for task in self._tasks.among(jobs)]

    def active(self) -> Sequence[Sighting]:
        return [self._sighting(task, task.kind) for task in self._tasks.active()]

    def history(self, since: datetime) -> Sequence[Sighting]:
        return [self._sighting(task, task.kind) for task in self._tasks.since(since)]

    def stop(self, job: RemoteJob) -> None:
        """OpenI acknowledges and ignores this while it prepares the job, so it must be repeated."""
        with self._about(job):
            self._transport.stop(job.id)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        if job.kind is Kind.NOTEBOOK:
            # Jupyter prints its token, and a log is stored.
            return LogPage(b"", cursor)
        offset = int(cursor or 0)
        # Until a service ends, a placeholder stands in for its log.
        if job.kind is Kind.SERVICE and not self.status(job).over:
            return LogPage(b"", str(offset))
        with self._about(job):
            part = Part(offset, LOG_PAGE_BYTES)
            data = self._transport.log(job.id, part, lambda: self.status(job).over)
        return LogPage(data, str(offset + len(data)))

    def endpoint(self, job: RemoteJob) -> str | None:
        return public_address(self._url(job))

    def notebook_token(self, job: RemoteJob) -> str | None:
        url = self._url(job) if job.kind is Kind.NOTEBOOK else ""
        return split_url(url).query or None

    def close(self) -> None:
        self._transport.close()

    def _sections(self) -> Iterator[Section]:
        for job_type in dict.fromkeys(JOB_TYPES[kind] for kind in self.abilities.kinds):
            for source in dict.fromkeys(self._settings.compute_sources):
                with suppress(NotOffered):
                    yield Section(job_type, source, self._transport.terms(job_type, source))

    def _sighting(self, task: Task, kind: Kind) -> Sighting:
        return task.sighting(kind, self._transport.redactor.clean)

    def _url(self, job: RemoteJob) -> str:
        """With any token. It is empty while there is none."""
        url = ""
        if job.kind.has_endpoint:
            with suppress(NotReady), self._about(job):
                url = self._transport.url(job.id, job.kind)
        if url and not public_address(url):
            raise PlatformError(f"the address of job {job.id} is not a URL")
        return url

    @contextmanager
    def _about(self, job: RemoteJob) -> Iterator[None]:
        """OpenI answers 403 for a deleted job, but also for one that this token may not see."""
        try:
            yield
        except Denied as error:
            login = self._transport.identify() or self.scope()["account"]
            sender = (job.scope or self.scope())["account"]
            if login.lower() != sender.lower():
                whose = self._transport.redactor.clean(login)
                cause = f"the token belongs to {whose} and the job was sent as {sender}"
            elif any(str(task.id) == job.id for task in self._tasks.named(job)):
                cause = "the job is still listed"
            else:
                raise NoSuchJob(f"OpenI has no job {job.id}") from None
            raise PlatformError(f"OpenI denies access to job {job.id} ({error}); {cause}") from None
