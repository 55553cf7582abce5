"""The calls about train jobs and their logs."""

import bisect
import math
import re
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pcm.emulators.binding import parse_json
from pcm.emulators.jobs import Job
from pcm.emulators.like import like
from pcm.emulators.messages import Request, Response, error_page, file_response
from pcm.emulators.octopus.account import USER_ID
from pcm.emulators.octopus.api import BASE_PATH, NoFields, endpoint, workspace_of
from pcm.emulators.octopus.envelope import Error, Refused, require
from pcm.emulators.octopus.forms import (
    DeleteForm,
    EventsForm,
    ListForm,
    NfsSource,
    Role,
    TrainJobForm,
)
from pcm.emulators.octopus.records import TrainJob
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

_JOBS = "/v1/trainmanage/trainjob"


class Training:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site
        self.records: dict[str, TrainJob] = {}
        self._by_age: defaultdict[tuple[str, str], list[Job]] = defaultdict(list)
        self._by_name: dict[tuple[str, str, str], list[Job]] = {}

    def routes(self) -> list[Route]:
        tokens = self._site.tokens
        return [
            endpoint("create", f"POST {_JOBS}", TrainJobForm, self._create, tokens),
            endpoint("get", f"GET {_JOBS}/{{id}}", NoFields, self._get, tokens),
            endpoint("list", f"GET {_JOBS}", ListForm, self._list, tokens),
            endpoint("stop", f"POST {_JOBS}/{{id}}/stop", NoFields, self._stop, tokens),
            endpoint("delete", f"DELETE {_JOBS}", DeleteForm, self._delete, tokens),
            endpoint("events", f"GET {_JOBS}event", EventsForm, self._events, tokens),
            Route(
                "logs", "GET", "/log/user/trainjob/{id}/task{role}/{replica}/index.log", self._log
            ),
            Route(
                "logs",
                "GET",
                BASE_PATH + _JOBS + "/{id}/task/task{role}/replica/{replica}/log",
                self._log,
            ),
        ]

    def adopt(self, job: Job, workspace: str, user_id: str) -> None:
        """Store a job that no request created."""
        role = Role("", job.command, job.spec_id, job.nodes, 1, 1, job.env)
        form = TrainJobForm(name=job.name, is_distributed=job.nodes > 1, config=[role])
        self._store(TrainJob(job, form, [{}], 0.0, workspace, user_id))

    def _create(self, form: TrainJobForm, request: Request) -> object:
        site, workspace = self._site, workspace_of(request)
        form.validate()
        form = form.as_stored()
        require(site.balance > 0, Error.BALANCE_NOT_ENOUGH)
        require(form.resource_pool in site.pools, Error.POOL_NOT_ALLOWED)
        self._check_inputs(form)
        specs = [self._spec(role.resource_spec_id) for role in form.config]
        namesakes = self._by_name.get((USER_ID, workspace, form.name.lower()), [])
        require(all(job.deleted for job in namesakes), Error.NAME_TAKEN)
        role = form.main_role
        job = site.create_job(
            form.name,
            command=role.shell_line(has_algorithm=bool(form.algorithm_id)),
            env=dict(role.envs),
            params={each.key: each.value for each in role.kept_parameters},
            nodes=sum(each.task_number for each in form.config),
            spec_id=role.resource_spec_id,
            request=parse_json(request.body),
        )
        self._store(TrainJob(job, form, specs, site.preparing_for, workspace))
        return {"jobId": job.id}

    def _get(self, form: NoFields, request: Request) -> object:
        return {"trainJob": self._own(request.path_values["id"]).detail()}

    def _list(self, form: ListForm, request: Request) -> object:
        form.validate()
        require(not form.order_by, Error.DATABASE_READ_FAILED)
        jobs = self._by_age.get((USER_ID, workspace_of(request)), [])
        since, until = float(form.created_at_gte), form.created_at_lt or math.inf
        first, last = (bisect.bisect_left(jobs, at, key=_creation) for at in (since, until))
        jobs = self._site.listable(reversed(jobs[first:last]))
        if form.search_key:
            matches = like(form.search_key)
            jobs = [job for job in jobs if matches(job.name)]
        if form.status:
            jobs = [job for job in jobs if self.records[job.id].status == form.status]
        page = [self.records[job.id].summary() for job in form.of(jobs)]
        return {"totalSize": len(jobs), "trainJobs": page or None}

    def _stop(self, form: NoFields, request: Request) -> object:
        job = self._own(request.path_values["id"]).job
        job.stop_requests += 1
        require(job.stop(), Error.JOB_ALREADY_FINISHED)
        return {"stoppedAt": int(time.time())}

    def _delete(self, form: DeleteForm, request: Request) -> object:
        require(form.job_ids)
        jobs = [self._own(id).job for id in form.job_ids]
        require(not any(job.active for job in jobs), Error.JOB_NOT_FINISHED)
        for job in jobs:
            job.deleted = True
        return {"deletedAt": int(time.time())}

    def _events(self, form: EventsForm, request: Request) -> object:
        form.validate()
        require(form.id)
        events = self._own(form.id).events(form.task_index, form.replica_index)
        return {"totalSize": len(events), "jobEvents": form.of(events) or None}

    def _log(self, request: Request) -> Response:
        values = request.path_values
        job = self._site.find_job(values["id"])
        place = [_index(values["role"]), _index(values["replica"])]
        log = job.log if job and self.records[job.id].has_replica(*place) else b""
        return file_response(request, log) if log else error_page(404)

    def _store(self, record: TrainJob) -> None:
        job, scope = record.job, (record.user_id, record.workspace)
        self.records[job.id] = record
        bisect.insort(self._by_age[scope], job, key=_creation)
        self._by_name.setdefault((*scope, job.name.lower()), []).append(job)

    def _own(self, id: str) -> TrainJob:
        require(self._site.find_job(id), Error.RECORD_NOT_FOUND)
        record = self.records[id]
        require(record.user_id == USER_ID, Error.NOT_AUTHORIZED)
        return record

    def _spec(self, id: str) -> dict[str, Any]:
        for spec in self._site.specs:
            if spec.get("id") == id:
                return dict(spec)
        raise Refused(Error.SPEC_LOOKUP_FAILED)

    def _check_inputs(self, form: TrainJobForm) -> None:
        site = self._site
        require(not form.image_id or form.image_id in site.images, Error.IMAGE_NOT_FOUND)
        _require_stored(site.datasets, form.data_set_id, form.data_set_version)
        _require_stored(site.algorithms, form.algorithm_id, form.algorithm_version)
        _require_stored(site.models, form.pre_train_model_id, form.pre_train_model_version)
        for id, forbidden, not_ready in (
            (form.image_id, Error.NO_RIGHT_TO_IMAGE, Error.IMAGE_NOT_READY),
            # A dataset that is not ready is reported with the image's code.
            (form.data_set_id, Error.NO_RIGHT_TO_DATASET, Error.IMAGE_NOT_READY),
            (form.algorithm_id, Error.NO_RIGHT_TO_ALGORITHM, Error.ALGORITHM_NOT_READY),
        ):
            require(id not in site.forbidden, forbidden)
            require(id not in site.not_ready, not_ready)
        uses_nfs = any(mount.nfs != NfsSource() for mount in form.mounts)
        require(site.nfs_allowed or not uses_nfs, Error.NFS_NOT_ALLOWED)


def _require_stored(versions: Mapping[str, list[str]], id: str, version: str) -> None:
    require(not id or version in versions.get(id, ()), Error.RECORD_NOT_FOUND)


def _creation(job: Job) -> float:
    return job.created_at


def _index(text: str) -> int:
    """The number in a folder's name, or -1 where no folder could have that name."""
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,8}", text) else -1
