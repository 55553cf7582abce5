"""Handles the calls about train jobs and their logs."""

import re
import time
from typing import TYPE_CHECKING

from pcm.emulators import kubelet
from pcm.emulators.binding import parse_json
from pcm.emulators.jobs import Job
from pcm.emulators.messages import Request, Response, error_page, file_response
from pcm.emulators.octopus.api import BASE_PATH, NoFields, endpoint, workspace_of
from pcm.emulators.octopus.envelope import Error, require
from pcm.emulators.octopus.forms import DeleteForm, EventsForm, ListForm, Role, TrainJobForm
from pcm.emulators.octopus.job_index import JobIndex
from pcm.emulators.octopus.records import TrainJob
from pcm.emulators.octopus.uploads import Status
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

_JOBS = "/v1/trainmanage/trainjob"


class Training:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site
        self.index: JobIndex[TrainJob] = JobIndex(site)

    def routes(self) -> list[Route]:
        tokens = self._site.tokens
        return [
            endpoint("create", f"POST {_JOBS}", TrainJobForm, self.create, tokens),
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

    def store_added_job(self, job: Job, workspace: str, user_id: str) -> None:
        """Store a job that no request created."""
        role = Role("", job.command, job.spec_id, job.nodes, 1, 1, job.env)
        form = TrainJobForm(name=job.name, is_distributed=job.nodes > 1, config=[role])
        self.index.store(TrainJob(job, form, [{}], 0.0, workspace, user_id))

    def log(self, id: str, role: int, replica: int) -> bytes:
        """Return a replica's log, which is empty if there is no log file."""
        record = self.index.find(id)
        return record.log(role, replica) if record else b""

    def create(self, form: TrainJobForm, request: Request) -> object:
        site, workspace = self._site, workspace_of(request)
        form.validate()
        form = form.as_stored()
        require(not self.index.name_taken(workspace, form.name), Error.NAME_TAKEN)
        require(site.account.balance_in(workspace) > 0, Error.BALANCE_NOT_ENOUGH)
        require(form.resource_pool in site.account.pools_in(workspace), Error.POOL_NOT_ALLOWED)
        self._check_inputs(form)
        specs = [site.account.spec(role.resource_spec_id) for role in form.config]
        role = form.main_role
        variables = kubelet.expand_variables(role.envs)
        job = site.create_job(
            form.name,
            command=kubelet.expand(
                role.shell_line(has_algorithm=bool(form.algorithm_id)), variables
            ),
            env=variables,
            params={each.key: each.value for each in role.kept_parameters},
            nodes=sum(each.task_number for each in form.config),
            spec_id=role.resource_spec_id,
            request=parse_json(request.body),
        )
        record = TrainJob(job, form, specs, site.preparing_for, workspace)
        self.index.store(record)
        site.outputs.write(record, site.writes)
        return {"jobId": job.id}

    def _get(self, form: NoFields, request: Request) -> object:
        return {"trainJob": self.index.require_own(request.path_values["id"]).detail()}

    def _list(self, form: ListForm, request: Request) -> object:
        return self.index.page(form, workspace_of(request), "trainJobs")

    def _stop(self, form: NoFields, request: Request) -> object:
        job = self.index.require_own(request.path_values["id"]).job
        job.stop_requests += 1
        require(job.stop(), Error.JOB_ALREADY_FINISHED)
        return {"stoppedAt": int(time.time())}

    def _delete(self, form: DeleteForm, request: Request) -> object:
        require(form.job_ids)
        jobs = [self.index.require_own(id).job for id in form.job_ids]
        require(not any(job.active for job in jobs), Error.JOB_NOT_FINISHED)
        for job in jobs:
            job.deleted = True
        return {"deletedAt": int(time.time())}

    def _events(self, form: EventsForm, request: Request) -> object:
        form.validate()
        require(form.id)
        events = self.index.require_own(form.id).events(form.task_index, form.replica_index)
        return {"totalSize": len(events), "jobEvents": form.of(events) or None}

    def _log(self, request: Request) -> Response:
        values = request.path_values
        log = self.log(
            values["id"], _folder_number(values["role"]), _folder_number(values["replica"])
        )
        return file_response(request, log) if log else error_page(404)

    def _check_inputs(self, form: TrainJobForm) -> None:
        library = self._site.library
        library.require_image(form.image_id)
        library.require_dataset(form.data_set_id, form.data_set_version)
        library.require_algorithm(form.algorithm_id, form.algorithm_version)
        library.require_model(form.pre_train_model_id, form.pre_train_model_version)
        library.require_usable(form.image_id, Error.NO_RIGHT_TO_IMAGE, Error.IMAGE_NOT_READY)
        # A dataset that is not ready is reported with the image's code.
        library.require_usable(form.data_set_id, Error.NO_RIGHT_TO_DATASET, Error.IMAGE_NOT_READY)
        library.require_usable(
            form.algorithm_id, Error.NO_RIGHT_TO_ALGORITHM, Error.ALGORITHM_NOT_READY
        )
        site = self._site
        dataset = site.uploaded_datasets.status(form.data_set_id, form.data_set_version)
        require(dataset is Status.READY, Error.IMAGE_NOT_READY)
        algorithm = site.uploaded_algorithms.status(form.algorithm_id, form.algorithm_version)
        require(algorithm is Status.READY, Error.ALGORITHM_NOT_READY)
        uses_nfs = any(mount.uses_nfs for mount in form.mounts)
        require(site.nfs_allowed or not uses_nfs, Error.NFS_NOT_ALLOWED)


def _folder_number(text: str) -> int:
    """Return the number in a folder's name, or -1 if no folder could have that name."""
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,8}", text) else -1
