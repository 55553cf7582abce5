"""Handles the v2 calls about training jobs."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pcm.emulators.binding import SnakeCase, from_query, parse_json
from pcm.emulators.jobs import Job
from pcm.emulators.like import like
from pcm.emulators.messages import Request, Response
from pcm.emulators.modelarts.errors import Error, reply, require
from pcm.emulators.modelarts.forms import JobForm, Resource
from pcm.emulators.modelarts.gateway import Gateway, read_body
from pcm.emulators.modelarts.logs import LogPage
from pcm.emulators.routing import Route
from pcm.emulators.times import milliseconds, run_time

if TYPE_CHECKING:
    from pcm.emulators.modelarts.emulator import ModelArtsEmulator

PREVIEW_BYTES = 5 * 1024 * 1024
POOL_NODES = 64

_JOBS = "/v2/{p}/training-jobs"
_PHASES = {"succeeded": "Completed", "stopped": "Terminated"}
_POOL_FLAVORS = {f"modelarts.pool.visual.{cards}xlarge" for cards in ("", 2, 4, 8)}
_OPERATORS = {
    "name": "like",
    "algorithm_name": "like",
    "phase": "in",
    "kind": "in",
    "user_id": "in",
    "create_time": "between",
}


@dataclass(frozen=True)
class _Filter:
    key: str = ""
    operator: str = ""
    value: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Search(SnakeCase):
    offset: int = 0
    limit: int = 10
    sort_by: str = "create_time"
    order: str = "desc"
    workspace_id: str = "0"
    filters: list[_Filter] = field(default_factory=list)


@dataclass(frozen=True)
class _Action(SnakeCase):
    action_type: str = ""


class Training:
    def __init__(self, site: "ModelArtsEmulator") -> None:
        self._site = site
        self._by_name: dict[tuple[str, str], list[Job]] = {}

    def routes(self, gateway: Gateway) -> list[Route]:
        job, route = _JOBS + "/{id}", gateway.route
        return [
            route("create", f"POST {_JOBS}", self._create),
            route("get", f"GET {job}", lambda request: self._describe(self._find(request))),
            route("list", "POST /v2/{p}/training-job-searches", self._search),
            route("stop", f"POST {job}/actions", self._terminate),
            route("delete", f"DELETE {job}", self._delete),
            route("names", "GET /v2/{p}/training-job-names", self._check_name),
            route("logs", f"GET {job}/tasks/{{task}}/logs/preview", self._preview),
            route("logs", f"GET {job}/logs/{{task}}", self._log_page),
            route("specs", "GET /v2/{p}/training-job-flavors", self._flavors),
        ]

    def reserve_name(self, job: Job) -> None:
        self._by_name.setdefault((_workspace(job), job.name), []).append(job)

    def _create(self, request: Request) -> Response:
        site, form = self._site, read_body(JobForm, request)
        form.validate()
        algorithm, resource, metadata = form.algorithm, form.spec.resource, form.metadata
        site.require_workspace_and_balance(metadata.workspace_id)
        self._check_resource(resource)
        require(algorithm.engine.image_url not in site.missing_images, Error.IMAGE_LOOKUP_FAILED)
        require(
            not self._name_taken(metadata.workspace_id, metadata.name), Error.DUPLICATE_TRAINING_JOB
        )
        site.job_files.check(algorithm.layout())
        job = site.create_job(
            metadata.name,
            command=algorithm.shell_line(),
            env=algorithm.environments | algorithm.directories("env"),
            params={each.name: each.value for each in algorithm.parameters},
            nodes=resource.node_count,
            spec_id=resource.flavor_id,
            request=parse_json(request.body),
            time_limit=form.spec.auto_stop.duration * 3600 or None,
        )
        self.reserve_name(job)
        site.job_files.add(job, algorithm.layout())
        return reply(self._describe(job), 201)

    def _check_resource(self, resource: Resource) -> None:
        site = self._site
        if resource.pool_id:
            require(resource.pool_id in site.pools, Error.POOL_NOT_FOUND)
            require(resource.node_count <= POOL_NODES)
            allowed = {""} if site.pools[resource.pool_id] == "CPU" else _POOL_FLAVORS
            require(resource.flavor_id in allowed, Error.FLAVOR_INVALID)
        else:
            most_nodes = {flavor["flavor_id"]: flavor["max_num"] for flavor in site.specs}
            require(resource.flavor_id in most_nodes, Error.FLAVOR_INVALID)
            require(resource.node_count <= most_nodes[resource.flavor_id])

    def _name_taken(self, workspace: str, name: str) -> bool:
        cutoff = time.time() - self._site.name_race
        same_name = self._by_name.get((workspace, name), [])
        return any(not job.deleted and job.created_at <= cutoff for job in same_name)

    def _search(self, request: Request) -> object:
        form = read_body(_Search, request)
        require(form.offset >= 0 and 1 <= form.limit <= 50)
        require(form.sort_by == "create_time" and form.order in ("asc", "desc"))
        require(form.workspace_id in self._site.workspaces, Error.NOT_FOUND)
        everything = [job for job in self._site.listing() if job.kind == "train"]
        jobs = [job for job in everything if _workspace(job) == form.workspace_id]
        for each in form.filters:
            jobs = list(filter(self._predicate(each), jobs))
        if form.order == "desc":
            jobs.reverse()
        page = jobs[form.offset * form.limit : (form.offset + 1) * form.limit]
        return {
            "total": len(everything),
            "count": len(jobs),
            "limit": form.limit,
            "offset": form.offset,
            "items": [self._describe(job) for job in page] or None,
        }

    def _predicate(self, wanted: _Filter) -> Callable[[Job], object]:
        require(wanted.key in _OPERATORS, Error.UNSUPPORTED_SEARCH_KEY)
        require(wanted.operator == _OPERATORS[wanted.key], Error.UNSUPPORTED_SEARCH_OPERATOR)
        require(wanted.value and wanted.key != "create_time", Error.UNSUPPORTED_SEARCH_VALUE)
        if wanted.key == "name":
            matches = like(wanted.value[0])
            return lambda job: matches(job.name)
        if wanted.key == "phase":
            return lambda job: self._phase(job) in wanted.value
        same_for_all = {"kind": "job", "user_id": self._site.username}.get(wanted.key)
        return lambda job: same_for_all in wanted.value

    def _terminate(self, request: Request) -> Response:
        require(read_body(_Action, request).action_type == "terminate")
        job = self._find(request)
        job.stop_requests += 1
        require(job.active and not job.stopping, Error.CANNOT_TERMINATE)
        job.stop(takes=self._site.stopping_for)
        return reply(self._describe(job), 202)

    def _delete(self, request: Request) -> Response:
        self._site.forget(self._find(request).id)
        return Response(202)

    def _check_name(self, request: Request) -> object:
        query = request.query
        require(not self._site.older_site, Error.NO_SUCH_API)
        require(query.get("job_name"))
        return {"is_duplicate": self._name_taken(query.get("workspace_id", "0"), query["job_name"])}

    def _preview(self, request: Request) -> object:
        log = self._job_with_log(request).log
        tail = log[-PREVIEW_BYTES:]
        key = "context" if self._site.older_site else "content"
        return {
            key: tail.decode(errors="replace"),
            "current_size": len(tail),
            "full_size": len(log),
        }

    def _log_page(self, request: Request) -> object:
        require(not self._site.older_site, Error.NO_SUCH_API)
        page = from_query(LogPage, request.query)
        ascending = page.order == "asc"
        forwards = ascending and bool(page.base_line or not self._site.logs_open_at_end)
        return page.of(self._job_with_log(request).log_lines, forwards, newest_first=not ascending)

    def _flavors(self, request: Request) -> object:
        kind = request.query.get("flavor_type", "")
        require(kind in ("", "CPU", "GPU", "Ascend"))
        flavors = [flavor for flavor in self._site.specs if kind in ("", flavor["flavor_type"])]
        return {"total_count": len(flavors), "flavors": flavors or None}

    def _find(self, request: Request) -> Job:
        return self._site.require_job(request, "train", Error.NO_SUCH_TRAINING_JOB)

    def _job_with_log(self, request: Request) -> Job:
        job = self._find(request)
        require(request.path_values["task"] in _tasks(job))
        require(job.id not in self._site.cleared_logs, Error.LOG_CLEARED)
        require(job.log, Error.LOG_NOT_WRITTEN if job.started_at else Error.LOG_NOT_READY)
        return job

    def _phase(self, job: Job) -> str:
        if job.raw_status is not None:
            return job.raw_status
        if job.stopping:
            return "Terminating"
        if job.phase == "pending" and job.being_created(self._site.creating_for):
            return "Creating"
        return _PHASES.get(job.phase, job.phase.title())

    def _describe(self, job: Job) -> dict[str, Any]:
        phase = self._phase(job)
        ending = {"exit_code": job.exit_code, "message": job.message or ""}
        statuses = [{"task": task, **ending} for task in _tasks(job) if job.exit_code is not None]
        return {
            "kind": "job",
            "metadata": {
                "id": job.id,
                "name": job.name,
                "create_time": milliseconds(job.created_at),
                "workspace_id": _workspace(job),
                "user_name": self._site.username,
            },
            "status": {
                "phase": phase,
                "secondary_phase": "Queuing" if phase == "Pending" else phase,
                "start_time": milliseconds(job.started_at),
                "duration": milliseconds(run_time(job)),
                "tasks": _tasks(job),
                "task_statuses": statuses or None,
            },
            "algorithm": job.request.get("algorithm", {"command": job.command}),
            "spec": {"resource": {"flavor_id": job.spec_id, "node_count": job.nodes}},
        }


def _workspace(job: Job) -> str:
    return str(job.request.get("metadata", {}).get("workspace_id", "0"))


def _tasks(job: Job) -> list[str]:
    return [f"worker-{node}" for node in range(job.nodes)]
