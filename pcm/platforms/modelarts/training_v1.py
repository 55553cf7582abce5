"""Runs training jobs through the legacy v1 API.

A v1 job has versions, and each is a separate run. PCM's run is always the first version, so the
job's id is enough to identify it. A version that someone adds in the console is ignored.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import Field

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob, Sighting
from pcm.domain.states import AttemptState
from pcm.platforms import job_lists
from pcm.platforms.contract import Launch, LogPage
from pcm.platforms.errors import (
    BadCredentials,
    NoSuchJob,
    PlatformError,
    QueueRejected,
    Throttled,
    Unreachable,
)
from pcm.platforms.job_lists import ActiveJobTracker, Page, Row
from pcm.platforms.lenient import Identifier, Many, Maybe, Milliseconds, name_in, read
from pcm.platforms.messages import Reply, Request
from pcm.platforms.modelarts import creation, log_pages, specs, statuses
from pcm.platforms.modelarts.api import Api
from pcm.platforms.modelarts.error_codes import ABOUT_V1_JOB, NoLog
from pcm.platforms.modelarts.job_api import current_statuses
from pcm.platforms.modelarts.payloads import (
    Payload,
    StatusText,
    V1Reply,
    end_time,
    to_datetime,
    to_seconds,
)
from pcm.platforms.modelarts.settings import DEFAULT_WORKSPACE, ModelArtsSettings

PAGE_SIZE = 1000
_MAX_CACHED_VERSIONS = 100_000
_KILLING = "9"


class _Created(V1Reply):
    job_id: int


class _Run(Payload):
    job_name: str
    status: StatusText
    start_time: Milliseconds = None
    duration: Milliseconds = None


class _Flavor(Payload):
    code: Identifier


class _Config(Payload):
    flavor: Maybe[_Flavor] = None
    pool_id: Maybe[Identifier] = None


class _Listed(_Run):
    job_id: int
    version_id: Maybe[int] = None
    version_count: Maybe[int] = None


class _Jobs(V1Reply):
    job_total_count: int
    jobs: Many[Any] = Field(default_factory=list)


class _Version(Payload):
    version_id: int


class _Versions(V1Reply):
    versions: Many[_Version] = Field(default_factory=list)


class _LogFiles(V1Reply):
    log_file_list: Many[str] = Field(default_factory=list)


class _Specs(V1Reply):
    specs: Many[Any]


class V1Training:
    def __init__(self, api: Api, settings: ModelArtsSettings, prefix: str, workspace: str) -> None:
        self._api = api
        self._settings = settings
        self._prefix = prefix
        is_default = workspace == DEFAULT_WORKSPACE
        self._workspace = {} if is_default else {settings.v1_workspace_key: workspace}
        self._versions: dict[str, int] = {}
        self._tracker = ActiveJobTracker(
            prefix, self._pages_for_stray_check, partial(current_statuses, self.status)
        )
        self._seen_ids: set[str] = set()

    def specs(self) -> Feed:
        reply = self._api.send(Request("GET", self._api.path("v1", "/job/resource-specs")))
        entries = reply.parse(_Specs).specs
        return specs.v1_spec_list(entries, self._settings.pool, self._settings.pool_card)

    def create(self, launch: Launch) -> str:
        if not launch.offer.queue and "spec_id" not in launch.offer.detail:
            launch = self._with_spec_id(launch)
        body = creation.v1_body(launch, self._settings) | self._workspace
        request = Request("POST", self._api.path("v1", "/training-jobs"), json=body, creating=True)
        return str(self._api.send(request).parse(_Created).job_id)

    def named(self, name: str) -> Sequence[Sighting]:
        found = job_lists.jobs_named(name, list(self._pages(name)), newest_first=True)
        return [self.status(job.id) if job.over else job for job in found]

    def status(self, job_id: str) -> Sighting:
        return _sighting(job_id, self._call_on_first_version("GET", job_id).parse(_Run))

    def footprint(self, job_id: str) -> Footprint:
        config = self._call_on_first_version("GET", job_id).parse(_Config)
        code = config.flavor.code if config.flavor else None
        return Footprint(source_id=code, queue=config.pool_id)

    def find_listed(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        """Return the active jobs among these.

        The list has no times, so ended jobs are left out, and are then asked for by id.
        """
        unseen, seen = {job.id for job in jobs}, []
        for page in self._pages(self._prefix):
            shown = [row.sighting for row in page.rows if row.sighting.id in unseen]
            seen += [job for job in shown if not job.over]
            unseen -= {job.id for job in shown}
            if not unseen or not shown:
                break
        return seen

    def active(self) -> Sequence[Sighting]:
        return self._tracker.active()

    def history(self) -> Sequence[Sighting]:
        return self._tracker.history()

    def stop(self, job_id: str) -> None:
        try:
            self._call_on_first_version("POST", job_id, "/stop").parse(V1Reply)
        except (BadCredentials, Throttled, NoSuchJob):
            raise
        except PlatformError:
            # The code for stopping a job that has already ended is not documented. So the error is
            # ignored if the job turns out to have ended or to be stopping.
            job = self.status(job_id)
            if not job.over and job.word != _KILLING:
                raise

    def logs(self, job_id: str, cursor: str | None) -> LogPage:
        try:
            return self._read_log(job_id, cursor)
        except NoLog:
            return LogPage(b"", cursor)

    def _read_log(self, job_id: str, cursor: str | None) -> LogPage:
        def fetch(file: str, order: str, line: str) -> log_pages.Lines:
            query = {"log_file": file, "base_line": line, "order": order}
            reply = self._call_on_first_version(
                "GET", job_id, "/aom-log", lines=log_pages.LINES_PER_REQUEST, **query
            )
            return reply.parse(log_pages.Lines)

        forward = self._settings.v1_log_forward
        if cursor and (position := log_pages.LogCursor.model_validate_json(cursor)).line:
            return log_pages.read_forward(position, partial(fetch, position.source, forward))
        files = (
            self._call_on_first_version("GET", job_id, "/log/file-names")
            .parse(_LogFiles)
            .log_file_list
        )
        if not files:
            return LogPage(b"", cursor)
        backward = "asc" if forward == "desc" else "desc"
        return log_pages.read_first_page(min(files), partial(fetch, min(files), backward))

    def _with_spec_id(self, launch: Launch) -> Launch:
        """Add v1's `spec_id` to a spec that lacks it, because it was synced while `api` was v2."""
        for offer in self.specs().offers:
            if offer.source_id == launch.offer.source_id:
                return replace(launch, offer=replace(launch.offer, detail=offer.detail))
        raise QueueRejected(f"the v1 API does not offer {launch.offer.source_id}; sync the specs")

    def _call_on_first_version(
        self, method: str, job_id: str, route: str = "", **query: str | int
    ) -> Reply:
        template = "/training-jobs/{}/versions/{}" + route
        path = self._api.path("v1", template, job_id, str(self._first_version(job_id)))
        return self._api.send(Request(method, path, query), ABOUT_V1_JOB)

    def _first_version(self, job_id: str) -> int:
        if version := self._versions.get(job_id):
            return version
        path = self._api.path("v1", "/training-jobs/{}/versions", job_id)
        request = Request("GET", path, {"page": 1, "per_page": PAGE_SIZE})
        versions = self._api.send(request, ABOUT_V1_JOB).parse(_Versions).versions
        if not versions:
            raise Unreachable(f"job {job_id} is listed with no version")
        return self._cache_version(job_id, min(each.version_id for each in versions))

    def _cache_version(self, job_id: str, version: int) -> int:
        if len(self._versions) >= _MAX_CACHED_VERSIONS:
            self._versions.clear()
        self._versions[job_id] = version
        return version

    def _pages_for_stray_check(self, whole: bool) -> Iterator[Page]:
        """Yield the pages of this installation's jobs.

        The list has no times that show where the old jobs begin. So unless the whole list is
        wanted, reading stops at a page whose jobs have all ended and were all seen the last time.
        """
        seen_ids: set[str] = set()
        for page in self._pages(self._prefix):
            jobs = [row.sighting for row in page.rows]
            seen_ids.update(job.id for job in jobs)
            yield page
            if not whole and all(job.over and job.id in self._seen_ids for job in jobs):
                break
        self._seen_ids = seen_ids

    def _pages(self, name: str) -> Iterator[Page]:
        path = self._api.path("v1", "/training-jobs")
        search = {"search_content": name, "sortBy": "create_time", "order": "desc"}
        counts: list[int] = []

        def fetch(number: int, listed: int) -> Page:
            paging = {"page": number, "per_page": PAGE_SIZE}
            request = Request("GET", path, {**search, **self._workspace, **paging})
            reply = self._api.send(request).parse(_Jobs)
            counts.append(reply.job_total_count)
            if counts[-1] < counts[0]:
                raise Unreachable("the list of jobs shrank while it was being read")
            # The count may ignore the search, so the end of the list is recognised by a short page.
            is_last = len(reply.jobs) < PAGE_SIZE or listed + len(reply.jobs) >= counts[-1]
            total = listed + len(reply.jobs) if is_last else None
            names = [name_in(entry, "job_name") for entry in reply.jobs]
            return Page([self._row(entry) for entry in reply.jobs], total, names)

        return job_lists.walk(fetch)

    def _row(self, entry: object) -> Row | None:
        job = read(_Listed, entry)
        if job is None:
            return None
        # The list shows only a job's latest version, so if one of this installation's jobs has
        # several, its first is fetched by id.
        has_later_versions = (job.version_count or 1) > 1 and job.job_name.startswith(self._prefix)
        sighting = (
            self.status(str(job.job_id)) if has_later_versions else _sighting(str(job.job_id), job)
        )
        if job.version_count == 1 and job.version_id and not sighting.over:
            self._cache_version(sighting.id, job.version_id)
        return Row(sighting, created=None)


def _sighting(job_id: str, run: _Run) -> Sighting:
    state = statuses.V1.get(run.status)
    over = state is not None and state.final
    needs_message = state in (AttemptState.PENDING, AttemptState.FAILED)
    return Sighting(
        id=job_id,
        name=run.job_name,
        kind=Kind.TRAIN,
        state=state,
        word=run.status,
        message=statuses.V1_NAMES[run.status] if needs_message else None,
        started_at=to_datetime(run.start_time),
        ended_at=end_time(run.start_time, run.duration) if over else None,
        run_seconds=to_seconds(run.duration) if run.start_time else None,
    )
