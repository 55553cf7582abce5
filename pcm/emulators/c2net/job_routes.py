"""Handles the calls about train jobs, inference services and notebooks."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from time import time
from typing import TYPE_CHECKING, Any

from pcm.emulators.binding import from_json, from_query, parse_json
from pcm.emulators.c2net.api import Error, Page, endpoint, failure, require
from pcm.emulators.c2net.catalogue import Catalogue
from pcm.emulators.c2net.forms import JobForm, Task
from pcm.emulators.c2net.records import Record
from pcm.emulators.c2net.transfers import Transfers
from pcm.emulators.jobs import Kind
from pcm.emulators.like import like
from pcm.emulators.messages import Request, Response
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.c2net.emulator import C2NetEmulator

MAX_IDS = 20

_Reply = dict[str, object]
_REPLICA = "trainjob/{id}/task/0/replica/0"


@dataclass(frozen=True)
class _Search(Page):
    ids: str = ""
    search_key: str = ""


@dataclass(frozen=True)
class _Restart:
    auto_stop_duration: int = 0


class JobRoutes:
    def __init__(self, site: "C2NetEmulator", catalogue: Catalogue) -> None:
        self._site = site
        self._catalogue = catalogue
        self.records: dict[str, Record] = {}
        self._transfers = Transfers(site)

    def routes(self) -> list[Route]:
        return [
            self._route("create", "POST trainjob", partial(self._create, "train")),
            self._route("create", "POST notebook", partial(self._create, "notebook")),
            self._route("create", "POST inference", partial(self._create, "service")),
            self._route("list", "GET trainjob", self._list),
            self._job_route("get", "GET trainjob/{id}", self._get, "train"),
            self._job_route("get", "GET notebook/{id}", self._get, "notebook", "service"),
            self._job_route("get", "GET inference/{id}", self._get, "service"),
            self._job_route("stop", "POST trainjob/{id}/stop", self._stop, "train", "service"),
            self._job_route("stop", "POST notebook/{id}/stop", self._stop, "notebook", "service"),
            self._job_route(
                "restart", "POST notebook/{id}/start", self._restart, "notebook", "service"
            ),
            self._job_route("delete", "DELETE trainjob/{id}", _delete, "train", "service"),
            self._job_route("delete", "DELETE notebook/{id}", _delete, "notebook"),
            self._job_route("delete", "DELETE inference/{id}", _delete, "service"),
            self._job_route("events", "GET trainjob/{id}/events", _events, "train"),
            self._job_route("events", "GET notebook/{id}/events", _events, "notebook", "service"),
            self._job_route(
                "transfer", "GET trainjob/{id}/modelMigrateInfo", self._transfer, "train", "service"
            ),
            self._job_route(
                "move", "POST trainjob/{id}/modelMigrate", self._move, "train", "service"
            ),
            self._route("logs", f"GET {_REPLICA}/log", self._log),
            self._route("logs", f"GET {_REPLICA}/log/node/{{node}}", self._log),
            self._route("metrics", f"GET {_REPLICA}/metrics", _metrics),
            self._route("metrics", f"GET {_REPLICA}/metrics/node/{{node}}", _metrics),
        ]

    def _route(
        self, operation: str, call: str, handler: Callable[[Request], _Reply | Response]
    ) -> Route:
        return endpoint(operation, call, handler, self._site.tokens)

    def _job_route(
        self, operation: str, call: str, handler: Callable[[Record, Request], _Reply], *kinds: Kind
    ) -> Route:
        """Return a route about one job. It reports a job that is not of these kinds as unknown."""

        def respond(request: Request) -> _Reply:
            id = request.path_values["id"]
            job = self._site.find_job(id)
            require(job and job.kind in kinds, Error.JOB_NOT_FOUND)
            return handler(self.records[id], request)

        return self._route(operation, call, respond)

    def _create(self, kind: Kind, request: Request) -> _Reply:
        form = from_json(JobForm, request.body)
        form.validate(kind)
        return {
            "otJob": self._create_job(
                form.name, kind, form.tasks[0], parse_json(request.body)
            ).describe()
        }

    def _create_job(self, name: str, kind: Kind, task: Task, body: dict[str, Any]) -> Record:
        site, training = self._site, kind == "train"
        require(site.balance > 0, Error.QUOTA_EXCEEDED)
        placement = self._catalogue.place(task, kind)
        limited = not training and task.auto_stop_duration > 0
        job = (site.create_job if placement.has_image else site.create_stuck_job)(
            name,
            kind=kind,
            command=task.shell_line(kind),
            env=task.environment,
            params=dict(task.run_params) if training and not task.command else {},
            nodes=task.node_count if training else 1,
            spec_id=task.resource_spec_id,
            request=body,
            time_limit=task.auto_stop_duration / 1000 if limited else None,
        )
        self.records[job.id] = Record(job, task, placement, site.creating_for)
        site.mount(job)
        return self.records[job.id]

    def _list(self, request: Request) -> _Reply:
        site, form = self._site, from_query(_Search, request.query)
        if form.ids:
            found = map(site.find_job, sorted(set(form.ids.split(",")[:MAX_IDS])))
            jobs = page = site.listable(job for job in found if job and job.kind != "service")
        else:
            matches = like(form.search_key)
            jobs = [job for job in site.listing() if matches(job.name)]
            page = form.of(jobs)
        rows = [self.records[job.id].describe() for job in page]
        return {"totalSize": len(jobs), "otJobs": rows or None}

    def _get(self, record: Record, request: Request) -> _Reply:
        # A service's address is given only on its own route.
        with_address = record.job.kind == "notebook" or "/inference/" in request.path
        return {"otJob": record.describe(with_address), "exitDiagnostics": record.job.message or ""}

    def _stop(self, record: Record, request: Request) -> _Reply:
        job = record.job
        job.stop_requests += 1
        require(job.active, Error.JOB_HAS_ENDED)
        require(not record.creating, Error.STILL_BEING_CREATED)
        require(job.id not in self._site.saving_image, Error.SAVING_AN_IMAGE)
        job.stop(takes=self._site.stopping_for)
        return {"id": job.id, "status": record.status, "stoppedAt": int(time())}

    def _restart(self, record: Record, request: Request) -> _Reply:
        job, duration = record.job, from_query(_Restart, request.query).auto_stop_duration
        require(duration == -1 or duration > 0)
        require(not job.active, Error.CANNOT_RESTART)
        task = replace(record.task, auto_stop_duration=duration)
        copy = self._create_job(job.name, job.kind, task, job.request)
        return {"newId": copy.job.id, "status": copy.status}

    def _transfer(self, record: Record, request: Request) -> _Reply:
        return self._transfers.describe(record)

    def _move(self, record: Record, request: Request) -> _Reply:
        self._transfers.start(record)
        return {}

    def _log(self, request: Request) -> Response:
        job = self._site.find_job(request.path_values["id"])
        if job is None or job.kind != "train":
            return failure(Error.JOB_NOT_FOUND, 500)
        node = request.path_values.get("node")
        if node is None:
            exists = job.nodes == 1
        else:
            exists = (
                job.nodes > 1 and bool(re.fullmatch("[0-9]{1,9}", node)) and int(node) < job.nodes
            )
        if not exists or not job.log:
            return failure(Error.LOG_NOT_FOUND, 500)
        return Response(200, job.log, {"Content-Type": "text/plain"})


def _delete(record: Record, request: Request) -> _Reply:
    record.job.deleted = True
    return {"info": "ok"}


def _events(record: Record, request: Request) -> _Reply:
    events = record.events()
    key = "jobEvents" if record.job.kind == "train" else "notebookEvents"
    return {key: events, "totalSize": len(events)}


def _metrics(request: Request) -> Response:
    return failure(Error.NO_METRICS)
