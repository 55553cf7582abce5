"""Handles the calls about notebooks."""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from pcm.emulators import kubelet
from pcm.emulators.binding import parse_json, to_json
from pcm.emulators.jobs import Job
from pcm.emulators.messages import Request
from pcm.emulators.octopus.account import USER_ID
from pcm.emulators.octopus.api import NoFields, endpoint, workspace_of
from pcm.emulators.octopus.envelope import Error, require
from pcm.emulators.octopus.forms import ListForm, Mount
from pcm.emulators.octopus.job_index import JobIndex
from pcm.emulators.octopus.records import MAX_REPLICA_STATES, status_of
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

DEFAULT_AUTO_STOP = 7200

_NOTEBOOKS = "/v1/developmanage/notebook"
_QUANTITY = re.compile(r"[+-]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?")


@dataclass(frozen=True)
class NotebookForm:
    name: str = ""
    desc: str = ""
    resource_pool: str = ""
    resource_spec_id: str = ""
    task_number: int = 0
    image_id: str = ""
    image_url: str = ""
    command: str = ""
    envs: dict[str, str] = field(default_factory=dict)
    algorithm_id: str = ""
    algorithm_version: str = ""
    dataset_id: str = ""
    dataset_version: str = ""
    mounts: list[Mount] = field(default_factory=list)
    auto_stop_duration: int = 0

    def validate(self) -> None:
        require(1 <= len(self.name) <= 30 and len(self.desc) <= 300 and self.task_number >= 1)
        require(self.resource_pool and self.resource_spec_id and (self.image_id or self.image_url))


@dataclass(frozen=True)
class StartForm:
    auto_stop_duration: int = 0


@dataclass(eq=False)
class Notebook:
    job: Job
    """The first run, whose id the notebook keeps."""
    run: Job
    """The latest run."""
    form: NotebookForm
    preparing_for: float
    workspace: str
    user_id: str = USER_ID

    @property
    def status(self) -> str:
        return status_of(self.run, self.preparing_for)

    def summary(self) -> dict[str, Any]:
        id, run, status = self.job.id, self.run, self.status
        return {
            **to_json(self.form),
            "id": id,
            "userId": self.user_id,
            "workspaceId": self.workspace,
            "status": status,
            "exitMsg": run.message or "",
            "notebookJobId": "n" + run.id[1:],
            "createdAt": int(self.job.created_at),
            "startedAt": int(run.started_at or 0),
            "stoppedAt": int(run.ended_at or 0),
            "tasks": [
                {"name": f"task{n}", "url": f"/notebook_{id}_task{n}"}
                for n in range(min(run.nodes, MAX_REPLICA_STATES))
            ],
        }


class Notebooks:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site
        self._index: JobIndex[Notebook] = JobIndex(site)

    def routes(self) -> list[Route]:
        tokens, one = self._site.tokens, _NOTEBOOKS + "/{id}"
        return [
            endpoint("create", f"POST {_NOTEBOOKS}", NotebookForm, self._create, tokens),
            endpoint("get", f"GET {one}", NoFields, self._get, tokens),
            endpoint("list", f"GET {_NOTEBOOKS}", ListForm, self._list, tokens),
            endpoint("stop", f"POST {one}/stop", NoFields, self._stop, tokens),
            endpoint("restart", f"POST {one}/start", StartForm, self._restart, tokens),
            endpoint("delete", f"DELETE {one}", NoFields, self._delete, tokens),
        ]

    def store_added_job(self, job: Job, workspace: str, user_id: str) -> None:
        form = NotebookForm(job.name, resource_spec_id=job.spec_id, task_number=job.nodes)
        self._index.store(Notebook(job, job, form, 0.0, workspace, user_id))

    def _create(self, form: NotebookForm, request: Request) -> object:
        workspace = workspace_of(request)
        form.validate()
        require(not self._index.name_taken(workspace, form.name), Error.NOTEBOOK_NAME_TAKEN)
        job = self._start_run(form, workspace, parse_json(request.body))
        self._index.store(Notebook(job, job, form, self._site.preparing_for, workspace))
        return {"id": job.id}

    def _get(self, form: NoFields, request: Request) -> object:
        return {"notebook": self._require_own(request).summary()}

    def _list(self, form: ListForm, request: Request) -> object:
        return self._index.page(form, workspace_of(request), "notebooks")

    def _stop(self, form: NoFields, request: Request) -> object:
        notebook = self._require_own(request)
        notebook.run.stop_requests += 1
        require(notebook.run.stop(), Error.NOTEBOOK_IN_WRONG_STATE)
        return {"id": notebook.job.id}

    def _restart(self, form: StartForm, request: Request) -> object:
        notebook = self._require_own(request)
        require(not notebook.run.active, Error.NOTEBOOK_IN_WRONG_STATE)
        again = replace(notebook.form, auto_stop_duration=form.auto_stop_duration)
        notebook.run = self._start_run(again, notebook.workspace, notebook.job.request)
        notebook.form = again
        return {"id": notebook.job.id}

    def _delete(self, form: NoFields, request: Request) -> object:
        notebook = self._require_own(request)
        require(not notebook.run.active, Error.NOTEBOOK_IN_WRONG_STATE)
        notebook.job.deleted = notebook.run.deleted = True
        return {"id": notebook.job.id}

    def _require_own(self, request: Request) -> Notebook:
        return self._index.require_own(request.path_values["id"])

    def _start_run(self, form: NotebookForm, workspace: str, body: dict[str, Any]) -> Job:
        self._check(form, workspace)
        variables = kubelet.expand_variables(form.envs)
        seconds = form.auto_stop_duration or DEFAULT_AUTO_STOP
        return self._site.create_job(
            form.name,
            endless=True,
            kind="notebook",
            command=kubelet.expand(form.command, variables),
            env=variables,
            nodes=form.task_number,
            spec_id=form.resource_spec_id,
            request=body,
            time_limit=seconds if seconds > 0 else None,
        )

    def _check(self, form: NotebookForm, workspace: str) -> None:
        site, library = self._site, self._site.library
        require(
            form.resource_pool in site.account.pools_in(workspace), Error.NOTEBOOK_POOL_NOT_ALLOWED
        )
        library.require_image(form.image_id)
        library.require_usable(
            form.image_id, Error.NOTEBOOK_NO_RIGHT_TO_IMAGE, Error.NOTEBOOK_IMAGE_NOT_READY
        )
        library.require_algorithm(form.algorithm_id, form.algorithm_version)
        library.require_usable(
            form.algorithm_id,
            Error.NOTEBOOK_NO_RIGHT_TO_ALGORITHM,
            Error.NOTEBOOK_ALGORITHM_NOT_READY,
        )
        library.require_dataset(form.dataset_id, form.dataset_version)
        library.require_usable(
            form.dataset_id, Error.NOTEBOOK_NO_RIGHT_TO_DATASET, Error.NOTEBOOK_DATASET_NOT_READY
        )
        spec = site.account.spec(form.resource_spec_id)
        can_pay = not spec.get("price") or site.account.balance_in(workspace) > 0
        require(can_pay, Error.NOTEBOOK_BALANCE_NOT_ENOUGH)
        amounts = spec.get("resourceQuantity", {}).values()
        require(
            all(_QUANTITY.fullmatch(str(each)) for each in amounts), Error.NOTEBOOK_SPEC_MALFORMED
        )
        uses_nfs = any(mount.uses_nfs for mount in form.mounts)
        require(site.nfs_allowed or not uses_nfs, Error.NOTEBOOK_NFS_NOT_ALLOWED)
