"""Handles the calls about deployments, which serve a stored model with no image or command."""

import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pcm.emulators.binding import parse_json
from pcm.emulators.jobs import Job
from pcm.emulators.messages import Request
from pcm.emulators.octopus.account import USER_ID
from pcm.emulators.octopus.api import NoFields, endpoint, workspace_of
from pcm.emulators.octopus.envelope import Error, require
from pcm.emulators.octopus.forms import DeleteForm, ListForm
from pcm.emulators.octopus.job_index import JobIndex
from pcm.emulators.octopus.records import status_of
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

_DEPLOYMENTS = "/v1/deploymanage/modeldeploy"
_STATUSES = {
    "preparing": "Preparing",
    "pending": "Creating",
    "running": "Available",
    "failed": "Failed",
    "succeeded": "Stopped",
    "stopped": "Stopped",
}


@dataclass(frozen=True)
class DeploymentForm:
    name: str = ""
    desc: str = ""
    model_id: str = ""
    model_version: str = ""
    model_frame: str = ""
    resource_spec_id: str = ""
    resource_pool: str = ""
    domain: str = ""
    service_type: str = ""
    resource_type: str = ""

    def validate(self) -> None:
        require(1 <= len(self.name) <= 30 and len(self.desc) <= 300)
        require(self.model_id and self.model_version and self.resource_spec_id)
        require(self.resource_pool and re.match(r"https?://\S+", self.domain))


@dataclass(eq=False)
class Deployment:
    job: Job
    form: DeploymentForm
    preparing_for: float
    workspace: str
    user_id: str = USER_ID
    removed: bool = False
    """Whether a stop has removed it from the cluster. A failure alone leaves it there."""

    @property
    def run(self) -> Job:
        return self.job

    @property
    def status(self) -> str:
        if self.removed and self.job.raw_status is None:
            return "Stopped"
        status = status_of(self.job, self.preparing_for)
        return _STATUSES[status] if self.job.raw_status is None else status

    @property
    def url(self) -> str:
        return f"https://svc.example.test/seldon/{self.user_id}/{self.job.id}/"

    def summary(self) -> dict[str, Any]:
        job, form, status = self.job, self.form, self.status
        started, completed = int(job.started_at or 0), int(job.ended_at or 0)
        return {
            "id": job.id,
            "name": job.name,
            "desc": form.desc,
            "status": status,
            "serviceUrl": self.url,
            "modelId": form.model_id,
            "modelVersion": form.model_version,
            "modelName": form.model_id,
            "modelFrame": form.model_frame,
            "createdAt": int(job.created_at),
            "startedAt": started,
            "completedAt": completed,
            "runSec": (completed or int(time.time())) - started if started else 0,
        }


class Deployments:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site
        self._index: JobIndex[Deployment] = JobIndex(site)

    def routes(self) -> list[Route]:
        tokens = self._site.tokens
        return [
            endpoint("create", f"POST {_DEPLOYMENTS}", DeploymentForm, self._create, tokens),
            endpoint("get", f"GET {_DEPLOYMENTS}/{{id}}", NoFields, self._get, tokens),
            endpoint("list", f"GET {_DEPLOYMENTS}", ListForm, self._list, tokens),
            endpoint("stop", f"POST {_DEPLOYMENTS}/{{id}}/stop", NoFields, self._stop, tokens),
            endpoint("delete", f"DELETE {_DEPLOYMENTS}", DeleteForm, self._delete, tokens),
        ]

    def store_added_job(self, job: Job, workspace: str, user_id: str) -> None:
        self._index.store(Deployment(job, DeploymentForm(job.name), 0.0, workspace, user_id))

    def _create(self, form: DeploymentForm, request: Request) -> object:
        site, workspace = self._site, workspace_of(request)
        form.validate()
        require(not self._index.name_taken(workspace, form.name), Error.NAME_TAKEN)
        require(site.account.balance_in(workspace) > 0, Error.BALANCE_NOT_ENOUGH)
        pools = site.account.pools_in(workspace)
        require(form.resource_pool in pools, Error.DEPLOYMENT_POOL_NOT_ALLOWED)
        require(form.model_frame in ("pytorch", "tensorflow"), Error.MODEL_FRAME_NOT_SERVED)
        site.library.require_servable(form.model_id, form.model_version)
        site.account.spec(form.resource_spec_id)
        require(form.model_id not in site.not_ready, Error.MODEL_NOT_READY)
        job = site.create_job(
            form.name,
            endless=True,
            kind="service",
            spec_id=form.resource_spec_id,
            request=parse_json(request.body),
        )
        deployment = Deployment(job, form, site.preparing_for, workspace)
        self._index.store(deployment)
        return {"serviceId": job.id, "serviceUrl": deployment.url, "message": ""}

    def _get(self, form: NoFields, request: Request) -> object:
        return {"depInfo": self._index.require_own(request.path_values["id"]).summary()}

    def _list(self, form: ListForm, request: Request) -> object:
        return self._index.page(form, workspace_of(request), "depInfos")

    def _stop(self, form: NoFields, request: Request) -> object:
        deployment = self._index.require_own(request.path_values["id"])
        deployment.job.stop_requests += 1
        deployment.job.stop()
        deployment.removed = True
        return {"stoppedAt": int(time.time())}

    def _delete(self, form: DeleteForm, request: Request) -> object:
        require(form.job_ids)
        deployments = [self._index.require_own(id) for id in form.job_ids]
        for deployment in deployments:
            self._site.forget(deployment.job.id)
        return {"deletedAt": int(time.time())}
