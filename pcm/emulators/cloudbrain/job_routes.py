"""Handles the calls about jobs and the queues that they wait in."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pcm.emulators import kubelet
from pcm.emulators.binding import from_json, from_query, parse_json, to_json
from pcm.emulators.cloudbrain.api import Error, endpoint, require
from pcm.emulators.cloudbrain.forms import JobForm
from pcm.emulators.cloudbrain.records import Record
from pcm.emulators.messages import Request, json_response
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.cloudbrain.emulator import CloudBrainEmulator

_JOBS = "/rest-server/api/v1/jobs"
_JUPYTER_LAB = re.compile(r"\bjupyter[ -]lab\b")
_CLUSTER_VARIABLES = {"KUBERNETES_SERVICE_HOST": "192.0.2.1"}


@dataclass(frozen=True)
class _Search:
    size: int = 20
    offset: int = 0
    job_name: str = ""


class JobRoutes:
    def __init__(self, site: "CloudBrainEmulator") -> None:
        self._site = site

    def routes(self) -> list[Route]:
        tokens = self._site.tokens
        return [
            endpoint("create", f"POST {_JOBS}/", self._create, tokens),
            endpoint("get", f"GET {_JOBS}/{{id}}", self._get, tokens),
            endpoint("list", f"GET {_JOBS}", self._list, tokens),
            endpoint("stop", f"DELETE {_JOBS}/{{id}}", self._stop, tokens),
            endpoint("queues", "GET /rest-server/api/v2/queuesdetail", self._queues, tokens),
        ]

    def _create(self, request: Request) -> object:
        site, form = self._site, from_json(JobForm, request.body)
        form.validate()
        if over := self._exceeded_limits(form):
            return json_response({"code": Error.INVALID_PARAMETER.value, "msg": ",".join(over)})
        require(form.gpu_type in site.queues and site.balance > 0)
        require(site.volumes_allowed or not form.volumes, Error.FORBIDDEN)
        require(not site.overloaded, Error.RESOURCES_OVERLOAD)
        command = kubelet.expand(form.task_roles[0].command, _CLUSTER_VARIABLES)
        job = site.create_job(
            form.job_name,
            kind="notebook" if _JUPYTER_LAB.search(command) else "train",
            command=command,
            nodes=sum(role.task_number for role in form.task_roles),
            spec_id=form.gpu_type,
            request=parse_json(request.body),
        )
        site.records[job.id] = Record(job, form, site.username)
        if site.cluster_refuses:
            job.stop(takes=site.stopping_for)
        require(not site.cluster_refuses, Error.OPERATION_FAILED)
        return {} if site.omits_job_id else {"jobId": job.id}

    def _exceeded_limits(self, form: JobForm) -> list[str]:
        """Return the keys of the limits that this one job is over. Other jobs do not count."""
        return [
            key
            for key, most in self._site.job_limits.items()
            if sum(to_json(role)[key] * role.task_number for role in form.task_roles) > most
        ]

    def _get(self, request: Request) -> object:
        job = self._site.find_job(request.path_values["id"])
        return self._site.records[job.id].detail() if job else None

    def _list(self, request: Request) -> object:
        site, form = self._site, from_query(_Search, request.query)
        require(form.size >= 1 and form.offset >= 0)
        prefix = "" if site.ignores_name_filter else form.job_name
        jobs = [job for job in reversed(site.listing()) if job.name.startswith(prefix)]
        page = jobs[form.offset : form.offset + min(form.size, site.max_page_size)]
        rows = [site.records[job.id].summary() for job in page]
        return {site.count_key: len(jobs), "jobs": rows or None}

    def _stop(self, request: Request) -> object:
        site = self._site
        if job := site.find_job(request.path_values["id"]):
            job.stop_requests += 1
            if not job.stop(takes=site.stopping_for) and site.reports_late_stop:
                return json_response({"code": "S410", "msg": "The job has already stopped"})
        return json_response({"code": "S000", "msg": "success"})

    def _queues(self, request: Request) -> object:
        jobs = Counter((job.spec_id, job.phase) for job in self._site.jobs())
        return {
            queue: {
                "JobScheduleInfo": {
                    "Pending": jobs[queue, "pending"],
                    "Running": jobs[queue, "running"],
                    "MedianPendingJobDurationSec": median_wait,
                }
            }
            for queue, median_wait in self._site.queues.items()
        }
