"""Implements the adapter contract for OpenI. Only the `Transport` differs between dialects."""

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
from pcm.domain.secrets.masking import Mask
from pcm.domain.states import AttemptState
from pcm.domain.transfers.files import File, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import Adapter, Asset, Inbound, Launch, Listing, Load, LogPage, Site
from pcm.platforms.errors import NoSuchJob, PlatformError, Rejected
from pcm.platforms.gateways import NO_FILES_THROUGH_GATEWAY
from pcm.platforms.lenient import read
from pcm.platforms.openi import creation, logs, workdirs
from pcm.platforms.openi.error_codes import AccessDenied, NotOffered, NotReady
from pcm.platforms.openi.listing import TaskList
from pcm.platforms.openi.payloads import Address, Image
from pcm.platforms.openi.settings import OpenISettings
from pcm.platforms.openi.specs import SpecGroup, read_footprint, read_spec_list
from pcm.platforms.openi.tasks import JOB_TYPES, Task
from pcm.platforms.openi.transfers import Transfers
from pcm.platforms.openi.transport import Transport
from pcm.platforms.redaction import public_address


class OpenIAdapter(Adapter):
    def __init__(
        self,
        settings: OpenISettings,
        site: Site,
        transport: Transport,
        transfers: Transfers | None = None,
    ) -> None:
        """Build the adapter. Only the native dialect has `transfers`."""
        self._settings = settings
        self._transport = transport
        self._transfers = transfers
        self._tasks = TaskList(transport, site.prefix)
        able = creation.abilities(settings)
        kinds = {kind: each for kind, each in able.items() if kind in transport.kinds}
        extras: set[Extra] = {"balance", "load", "images"}
        if Kind.NOTEBOOK in kinds:
            extras.add("notebook_token")
        # While one create is in progress, OpenI refuses any other of the same account and job type.
        # So creates are sent one at a time.
        self.abilities = Abilities(
            kinds=kinds,
            extras=frozenset(extras),
            serial_creates=True,
            collects=frozenset({Folder.OUTPUT} if transfers else ()),
        )

    def scope(self) -> Mapping[str, str]:
        return {"account": self._settings.account or self._settings.username}

    def probe(self) -> None:
        self._transport.identify()

    def specs(self) -> Feed:
        return read_spec_list(self._spec_groups())

    def balance(self) -> Decimal | None:
        account = next((each.creation_options.point_account for each in self._spec_groups()), None)
        return account.balance if account else None

    def load(self) -> Sequence[Load]:
        """Return the number of this account's running jobs, then each queue's waiting jobs.

        The waiting jobs are those of all accounts.
        """
        running = sum(task.status == "RUNNING" for task in self._tasks.active(ours=False))
        queues = [
            Load(
                queue=f"{each.job_type} {each.compute_source}",
                waiting=each.creation_options.wait_count,
            )
            for each in self._spec_groups()
            if each.creation_options.specs and each.creation_options.specs.get("all")
        ]
        return [Load(running=running), *queues]

    def assets(self, listing: Listing) -> Sequence[Asset]:
        if listing != "images":
            return ()
        images = (
            read(Image, entry)
            for each in self._spec_groups()
            for entry in each.creation_options.images
        )
        # OpenI has been seen to refuse an image id from its own list while accepting that image's
        # URL, so the URL is preferred.
        names = {each.image_url or each.image_id: each.image_name for each in images if each}
        return [Asset(reference, name) for reference, name in names.items() if reference]

    def create(self, launch: Launch) -> Sighting:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        request = creation.build_create_request(launch, self._settings)
        try:
            job_id = self._transport.create(request.repository, request.fields)
        except AccessDenied as error:
            # OpenI refused the create, so no job exists. A bad token gets the same refusal as a
            # missing repository, so the token is checked before the job is blamed.
            self._transport.identify()
            raise Rejected(
                f"the repository {request.repository} is missing or cannot be read ({error})"
            ) from None
        except PlatformError as error:
            if launch.work.workdir:
                # OpenI may quote the launcher's parameter, from which anyone can unpack `env`.
                _, packed = workdirs.parameter(launch)
                error.args = (Mask([packed]).message(str(error)),)
            raise
        kind, state = launch.work.kind, AttemptState.PENDING
        return Sighting(id=str(job_id), name=launch.name, kind=kind, state=state, word=None)

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        return [self._sighting(task, wanted.kind) for task in self._tasks.named(wanted)]

    def status(self, job: RemoteJob) -> Sighting:
        with self._explain_denial(job):
            task = read(Task, self._transport.detail(job.id).task)
        if task is None or str(task.id) != job.id:
            raise PlatformError(f"the record of job {job.id} is malformed")
        return self._sighting(task, job.kind)

    def footprint(self, job: RemoteJob) -> Footprint | None:
        # The cause of a denial is not looked into here, because the size stays unknown whatever it
        # is.
        try:
            return read_footprint(self._transport.detail(job.id).task)
        except AccessDenied as error:
            raise PlatformError(f"OpenI denies access to job {job.id} ({error})") from None

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        kinds = {job.id: job.kind for job in jobs}
        return [self._sighting(task, kinds[str(task.id)]) for task in self._tasks.find_active(jobs)]

    def active(self) -> Sequence[Sighting]:
        return [self._sighting(task, task.kind) for task in self._tasks.active()]

    def history(self, since: datetime) -> Sequence[Sighting]:
        return [self._sighting(task, task.kind) for task in self._tasks.since(since)]

    def stop(self, job: RemoteJob) -> None:
        """Ask for a stop.

        While OpenI is preparing a job, it acknowledges a stop and ignores it. The worker repeats
        the stop until the job ends.
        """
        with self._explain_denial(job):
            self._transport.stop(job.id)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        if job.kind is Kind.NOTEBOOK:
            # Jupyter prints its token in the log, and PCM stores logs, so a notebook's log is not
            # read.
            return LogPage(b"", cursor)
        read_page = logs.service_page if job.kind is Kind.SERVICE else logs.train_page
        ended = self.status(job).over
        with self._explain_denial(job):
            return read_page(self._transport, job.id, cursor, ended=ended)

    def endpoint(self, job: RemoteJob) -> str | None:
        return public_address(self._address(job).url)

    def notebook_token(self, job: RemoteJob) -> str | None:
        if job.kind is not Kind.NOTEBOOK:
            return None
        # OpenI leaves `token` in the URL, but cuts `ptoken` out and sends it as a field.
        address = self._address(job)
        ptoken = f"ptoken={address.ptoken}" if address.url and address.ptoken else ""
        return "&".join(filter(None, (split_url(address.url).query, ptoken))) or None

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        if not (self._transfers and files.workdir):
            raise Rejected("it can be sent only a workdir")
        return self._transfers.push(launch, files.workdir)

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        if not self._transfers:
            raise Rejected(f"it cannot hand over files ({NO_FILES_THROUGH_GATEWAY})")
        try:
            with self._explain_denial(job):
                yield from self._transfers.outputs(job.id)
        except NoSuchJob:
            raise Rejected(f"job {job.id} has been deleted there, and its files with it") from None

    def close(self) -> None:
        if self._transfers:
            self._transfers.close()
        self._transport.close()

    def _spec_groups(self) -> Iterator[SpecGroup]:
        """Yield what OpenI offers for each job type on each compute source that the account has."""
        for job_type in dict.fromkeys(JOB_TYPES[kind] for kind in self.abilities.kinds):
            for source in dict.fromkeys(self._settings.compute_sources):
                with suppress(NotOffered):
                    yield SpecGroup(
                        job_type, source, self._transport.creation_options(job_type, source)
                    )

    def _sighting(self, task: Task, kind: Kind) -> Sighting:
        return task.sighting(kind, self._transport.redactor.clean)

    def _address(self, job: RemoteJob) -> Address:
        """Return the job's address, including any tokens. Its URL is empty if it has none yet."""
        address = Address(url="")
        if job.kind.has_endpoint:
            with suppress(NotReady), self._explain_denial(job):
                address = self._transport.address(job.id, job.kind)
        if address.url and not public_address(address.url):
            raise PlatformError(f"the address of job {job.id} is not a URL")
        return address

    @contextmanager
    def _explain_denial(self, job: RemoteJob) -> Iterator[None]:
        """Turn `AccessDenied` into `NoSuchJob`, but only if the job is really gone.

        OpenI answers 403 for a deleted job, and also for one that this token may not see. So the
        job counts as gone only if the token belongs to the account that sent it and no list shows
        it.
        """
        try:
            yield
        except AccessDenied as error:
            login = self._transport.identify() or self.scope()["account"]
            sender = (job.scope or self.scope())["account"]
            if login.lower() != sender.lower():
                token_owner = self._transport.redactor.clean(login)
                cause = f"the token belongs to {token_owner} and the job was sent as {sender}"
            elif any(str(task.id) == job.id for task in self._tasks.named(job)):
                cause = "the job is still listed"
            else:
                raise NoSuchJob(f"OpenI has no job {job.id}") from None
            raise PlatformError(f"OpenI denies access to job {job.id} ({error}); {cause}") from None
