"""Runs training jobs through the v2 API."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic import Field

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob, Sighting
from pcm.domain.states import AttemptState
from pcm.platforms import job_lists
from pcm.platforms.contract import Launch, LogPage, LogTail
from pcm.platforms.job_lists import Page, Row
from pcm.platforms.lenient import Identifier, Many, Maybe, Milliseconds, name_in, read
from pcm.platforms.messages import Reply, Request
from pcm.platforms.modelarts import creation, log_pages, specs, statuses
from pcm.platforms.modelarts.api import Api
from pcm.platforms.modelarts.error_codes import (
    ABOUT_V2_JOB,
    ABOUT_V2_LOG,
    NoLog,
    NoRoute,
    WrongState,
)
from pcm.platforms.modelarts.payloads import Payload, StatusText, end_time, to_datetime, to_seconds
from pcm.platforms.modelarts.settings import ModelArtsSettings

PAGE_SIZE = 50
# A log's tail is up to 5 MB, and JSON's escapes can turn one byte into six.
_MAX_REPLY_BYTES = 32 * 2**20
_ACTIVE_PHASES = [word for word, state in statuses.V2.items() if not (state and state.final)]


class _Metadata(Payload):
    id: Identifier
    name: str = ""
    create_time: Milliseconds = None


class _TaskStatus(Payload):
    exit_code: Maybe[int] = None
    message: Maybe[str] = None


class _Status(Payload):
    phase: StatusText
    secondary_phase: Maybe[str] = None
    start_time: Milliseconds = None
    duration: Milliseconds = None
    tasks: Maybe[list[Identifier]] = None
    task_statuses: Maybe[list[_TaskStatus]] = None


class _Created(Payload):
    metadata: _Metadata


class _Resource(Payload):
    flavor_id: Maybe[Identifier] = None
    pool_id: Maybe[Identifier] = None


class _Spec(Payload):
    resource: _Resource


class _Job(_Created):
    status: _Status
    spec: Maybe[_Spec] = None


class _Search(Payload):
    total: int
    items: Many[Any] = Field(default_factory=list)


class _Flavors(Payload):
    flavors: Many[Any]


class V2Training:
    def __init__(self, api: Api, settings: ModelArtsSettings, prefix: str, workspace: str) -> None:
        self._api = api
        self._settings = settings
        self._prefix = prefix
        self._workspace = workspace

    def specs(self) -> Feed:
        # The flavours are fetched even when a pool is set, because this call is also the probe.
        reply = self._api.send(Request("GET", self._api.path("v2", "/training-job-flavors")))
        flavors = reply.parse(_Flavors).flavors
        if self._settings.pool:
            return specs.v2_pool_spec_list(self._settings.pool, self._settings.pool_card)
        return specs.v2_spec_list(flavors)

    def create(self, launch: Launch) -> str:
        body = creation.v2_body(launch, self._settings, self._workspace)
        request = Request("POST", self._api.path("v2", "/training-jobs"), json=body, creating=True)
        return self._api.send(request).parse(_Created).metadata.id

    def named(self, name: str) -> Sequence[Sighting]:
        return job_lists.jobs_named(name, list(self._search(name)), newest_first=True)

    def status(self, job_id: str) -> Sighting:
        return self._sighting(self._get(job_id))

    def footprint(self, job_id: str) -> Footprint:
        spec = self._get(job_id).spec
        resource = spec.resource if spec else _Resource()
        return Footprint(source_id=resource.flavor_id, queue=resource.pool_id)

    def find_listed(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        return self.active()

    def active(self) -> Sequence[Sighting]:
        pages = self._search(self._prefix, _ACTIVE_PHASES)
        return [row.sighting for page in pages for row in page.rows]

    def history(self) -> Sequence[Sighting]:
        return job_lists.jobs_with_prefix(self._prefix, list(self._search(self._prefix)))

    def stop(self, job_id: str) -> None:
        path = self._api.path("v2", "/training-jobs/{}/actions", job_id)
        with suppress(WrongState):
            request = Request("POST", path, json={"action_type": "terminate"})
            self._api.send(request, ABOUT_V2_JOB).json()

    def logs(self, job_id: str, cursor: str | None) -> LogPage:
        if cursor:
            position = log_pages.LogCursor.model_validate_json(cursor)
        elif tasks := self._get(job_id).status.tasks:
            position = log_pages.LogCursor(source=tasks[0])
        else:
            return LogPage(b"", None)
        try:
            return self._read_log(job_id, position)
        except NoLog:
            return position.page(b"")

    def log_tail(self, job_id: str, size: int) -> LogTail | None:
        if tasks := self._get(job_id).status.tasks:
            with suppress(NoLog):
                tail = self._preview(job_id, tasks[0])
                return LogTail(tail.data[-size:], tail.full_size)
        return None

    def _read_log(self, job_id: str, position: log_pages.LogCursor) -> LogPage:
        def fetch(order: str, line: str) -> log_pages.Lines:
            query: dict[str, str | int] = {"lines": log_pages.LINES_PER_REQUEST, "order": order}
            query |= {"base_line": line} if line else {}
            return self._log("/logs/{}", job_id, position.source, query).parse(log_pages.Lines)

        def fetch_older(line: str) -> log_pages.Lines:
            # Without a base line, a site may give either the first lines or the latest. Paging
            # back from them reaches the start in both cases.
            return fetch("desc", line).reversed() if line else fetch("asc", line)

        if position.line:
            return log_pages.read_forward(position, partial(fetch, "asc"))
        if not position.offset:
            # Older sites lack this route and serve only the log's tail, which is read below.
            with suppress(NoRoute):
                return log_pages.read_first_page(position.source, fetch_older)
        return log_pages.from_tail(position, self._preview(job_id, position.source))

    def _preview(self, job_id: str, task: str) -> log_pages.Tail:
        return self._log("/tasks/{}/logs/preview", job_id, task, {}).parse(log_pages.Tail)

    def _log(self, route: str, job_id: str, task: str, query: dict[str, str | int]) -> Reply:
        path = self._api.path("v2", "/training-jobs/{}" + route, job_id, task)
        request = Request("GET", path, query, max_bytes=_MAX_REPLY_BYTES)
        reply = self._api.send(request, ABOUT_V2_LOG)
        if reply.status == 204:
            raise NoLog("the log is not ready")
        return reply

    def _get(self, job_id: str) -> _Job:
        request = Request("GET", self._api.path("v2", "/training-jobs/{}", job_id))
        return self._api.send(request, ABOUT_V2_JOB).parse(_Job)

    def _search(self, name: str, phases: Sequence[str] = ()) -> Iterator[Page]:
        filters = [{"key": "name", "operator": "like", "value": [name]}]
        if phases:
            filters.append({"key": "phase", "operator": "in", "value": phases})
        path = self._api.path("v2", "/training-job-searches")

        def fetch(number: int, listed: int) -> Page:
            # `offset` counts pages and not jobs. The reply's `total` ignores the filters, so the
            # end of the list is recognised by a short page.
            paging = {"offset": number - 1, "limit": PAGE_SIZE}
            body = {**paging, "workspace_id": self._workspace, "filters": filters}
            items = self._api.send(Request("POST", path, json=body)).parse(_Search).items
            total = listed + len(items) if len(items) < PAGE_SIZE else None
            names = [name_in(item, "metadata", "name") for item in items]
            return Page([self._row(item) for item in items], total, names)

        return job_lists.walk(fetch)

    def _row(self, entry: object) -> Row | None:
        job = read(_Job, entry)
        if job is None or not job.metadata.name:
            return None
        return Row(self._sighting(job), to_seconds(job.metadata.create_time))

    def _sighting(self, job: _Job) -> Sighting:
        status, state = job.status, statuses.V2.get(job.status.phase)
        over = state is not None and state.final
        tasks = status.task_statuses or [_TaskStatus()]
        task = next((each for each in tasks if each.exit_code), tasks[0])
        stage = status.secondary_phase if status.secondary_phase != status.phase else None
        has_exit_code = state in (AttemptState.SUCCEEDED, AttemptState.FAILED)
        return Sighting(
            id=job.metadata.id,
            name=job.metadata.name,
            kind=Kind.TRAIN,
            state=state,
            word=status.phase,
            message=self._api.clean(task.message or stage),
            started_at=to_datetime(status.start_time),
            ended_at=end_time(status.start_time, status.duration) if over else None,
            run_seconds=to_seconds(status.duration) if status.start_time else None,
            exit_code=task.exit_code if has_exit_code else None,
        )
