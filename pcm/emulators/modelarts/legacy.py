"""Handles the legacy v1 calls about training jobs. Each job has one version."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from pcm.emulators.binding import SnakeCase, from_query, parse_json
from pcm.emulators.jobs import Job
from pcm.emulators.like import like
from pcm.emulators.messages import Request
from pcm.emulators.modelarts import run_train
from pcm.emulators.modelarts.errors import Error, require
from pcm.emulators.modelarts.forms import JOB_NAME, require_code, require_obs_paths, shell_line
from pcm.emulators.modelarts.gateway import Gateway, read_body
from pcm.emulators.modelarts.logs import LogPage
from pcm.emulators.modelarts.obs import Folder, Layout
from pcm.emulators.routing import Route
from pcm.emulators.times import milliseconds, run_time

if TYPE_CHECKING:
    from pcm.emulators.modelarts.emulator import ModelArtsEmulator

_Reply = dict[str, Any]
_JOBS = "/v1/{p}/training-jobs"
_INIT, _KILLING = 1, 9
_STATUSES = {"pending": 7, "running": 8, "succeeded": 10, "failed": 11, "stopped": 12}


@dataclass(frozen=True)
class _Parameter:
    label: str = ""
    value: str = ""


@dataclass(frozen=True)
class _Flavor:
    code: str = ""


@dataclass(frozen=True)
class _Config(SnakeCase):
    worker_server_num: int = 0
    app_url: str = ""
    boot_file_url: str = ""
    data_url: str = ""
    train_url: str = ""
    log_url: str = ""
    engine_id: int = 0
    user_image_url: str = ""
    user_command: str = ""
    parameter: list[_Parameter] = field(default_factory=list)
    flavor: _Flavor = _Flavor()
    pool_id: str = ""
    spec_id: int = 0

    def validate(self) -> None:
        if self.engine_id:
            require(self.boot_file_url and not self.user_image_url)
        else:
            require(self.user_image_url and self.user_command, Error.COMMAND_OR_IMAGE_MISSING)
        require(self.app_url and self.boot_file_url and self.data_url)
        require_code(self.app_url, self.boot_file_url)
        require_obs_paths(self.data_url, self.train_url, self.log_url)
        require(all(each.label for each in self.parameter))
        require(bool(self.pool_id) != bool(self.spec_id))

    def layout(self, ascend: bool) -> Layout:
        return Layout(
            code=self.app_url,
            boot_file=self.boot_file_url,
            inputs=[Folder(self.data_url)],
            outputs={"train_url": Folder(self.train_url)} if self.train_url else {},
            legacy=True,
            ascend=ascend,
        )


@dataclass(frozen=True)
class _JobForm(SnakeCase):
    job_name: str = ""
    job_desc: str = ""
    workspace_id: str = "0"
    config: _Config = field(default_factory=_Config)


@dataclass(frozen=True)
class _Search(SnakeCase):
    page: int = 1
    per_page: int = 10
    search_content: str = ""
    sort_by: str = field(default="job_name", metadata={"key": "sortBy"})
    order: str = "asc"
    workspace_id: str = "0"


class LegacyTraining:
    def __init__(self, site: "ModelArtsEmulator") -> None:
        self._site = site

    def routes(self, gateway: Gateway) -> list[Route]:
        def route(operation: str, call: str, handler: Callable[[Request], _Reply]) -> Route:
            return gateway.route(
                operation,
                call,
                lambda request: {"is_success": True, **handler(request)},
                legacy=True,
            )

        job = _JOBS + "/{id}"
        version = job + "/versions/{version}"
        return [
            route("create", f"POST {_JOBS}", self._create),
            route("get", f"GET {version}", self._get),
            route("list", f"GET {_JOBS}", self._list),
            route("versions", f"GET {job}/versions", self._versions),
            route("stop", f"POST {version}/stop", self._stop),
            route("delete", f"DELETE {job}", self._delete),
            route("delete", f"DELETE {version}", self._delete),
            route("logs", f"GET {version}/log/file-names", self._file_names),
            route("logs", f"GET {version}/aom-log", self._log_page),
            route("specs", "GET /v1/{p}/job/resource-specs", self._specs),
        ]

    def _create(self, request: Request) -> _Reply:
        site, form = self._site, read_body(_JobForm, request)
        config = form.config
        require(JOB_NAME.fullmatch(form.job_name) and len(form.job_desc) <= 256)
        config.validate()
        site.require_workspace_and_balance(form.workspace_id)
        spec = self._spec(config)
        require(1 <= config.worker_server_num <= spec["max_num"])
        require(config.user_image_url not in site.missing_images, Error.IMAGE_LOOKUP_FAILED)
        if site.refuses_legacy_duplicates:
            names = {job.name for job in site.jobs() if job.kind == "train" and not job.deleted}
            require(form.job_name not in names, Error.JOB_NAME_IS_EXISTED)
        layout = config.layout(ascend="ascend" in spec["gpu_type"].lower())
        site.job_files.check(layout)
        # A custom image gets the parameters as variables, and a preset engine as arguments.
        given = {each.label: each.value for each in config.parameter}
        variables, params = (given, {}) if config.user_image_url else ({}, given)
        job = site.create_job(
            form.job_name,
            id=site.new_number(),
            command=shell_line(config.user_command, config.boot_file_url, list(params.items())),
            env=variables,
            params=params,
            nodes=config.worker_server_num,
            spec_id=spec["spec_code"],
            request=parse_json(request.body),
        )
        site.job_files.add(job, layout)
        if (
            job.active
            and layout.ascend
            and run_train.fails_on_ascend(config.user_command, config.app_url)
        ):
            site.finish(job.id, "failed", message="run_train.sh could not download the code")
        return self._identity_fields(job)

    def _spec(self, config: _Config) -> dict[str, Any]:
        require(not config.pool_id or config.pool_id in self._site.pools)
        key, value = (
            ("spec_code", config.flavor.code) if config.pool_id else ("spec_id", config.spec_id)
        )
        specs: list[dict[str, Any]] = [spec for spec in self._site.specs if spec[key] == value]
        require(specs, Error.FLAVOR_INVALID)
        return specs[0]

    def _get(self, request: Request) -> _Reply:
        job = self._find(request)
        return {
            **job.request.get("config", {}),
            **self._identity_fields(job),
            "flavor": {"code": job.spec_id},
            "start_time": milliseconds(job.started_at),
            "duration": milliseconds(run_time(job)),
        }

    def _list(self, request: Request) -> _Reply:
        form = from_query(_Search, request.query)
        require(form.page >= 1 and 1 <= form.per_page <= 1000)
        require(form.sort_by in ("job_name", "create_time") and form.order in ("asc", "desc"))
        matches = like(form.search_content)
        everything = [
            job
            for job in self._site.listing()
            if job.kind == "train" and job.request.get("workspace_id", "0") == form.workspace_id
        ]
        jobs = [job for job in everything if matches(job.name)]
        if form.sort_by == "job_name":
            jobs.sort(key=lambda job: job.name)
        if form.order == "desc":
            jobs.reverse()
        rows = [
            {
                "job_id": int(job.id),
                "job_name": job.name,
                "job_desc": job.request.get("job_desc", ""),
                "version_id": version_id(job.id),
                "version_count": 1,
                "status": self._status(job),
                "create_time": milliseconds(job.created_at),
                "duration": milliseconds(run_time(job)),
            }
            for job in jobs[(form.page - 1) * form.per_page : form.page * form.per_page]
        ]
        counted = everything if self._site.counts_all_jobs else jobs
        return {"job_total_count": len(counted), "jobs": rows or None}

    def _versions(self, request: Request) -> _Reply:
        return {"version_count": 1, "versions": [self._version(self._find(request))]}

    def _stop(self, request: Request) -> _Reply:
        job = self._find(request)
        job.stop_requests += 1
        if job.stop(takes=self._site.stopping_for):
            return {}
        code = Error.CANNOT_TERMINATE.value[0]
        return {"is_success": False, "error_code": code, "error_message": "The job has ended"}

    def _delete(self, request: Request) -> _Reply:
        self._site.forget(self._find(request).id)
        return {}

    def _file_names(self, request: Request) -> _Reply:
        return {"log_file_list": _log_files(self._find(request)) or None}

    def _log_page(self, request: Request) -> _Reply:
        job, page = self._find(request), from_query(LogPage, request.query)
        require(page.log_file in _log_files(job))
        forwards = bool(page.base_line) and page.order == "desc"
        return page.of(job.log_lines, forwards, newest_first=False)

    def _specs(self, request: Request) -> _Reply:
        return {"spec_total_count": len(self._site.specs), "specs": self._site.specs or None}

    def _find(self, request: Request) -> Job:
        job = self._site.require_job(request, "train", Error.NOT_FOUND)
        version = request.path_values.get("version")
        require(version in (None, str(version_id(job.id))), Error.NOT_FOUND)
        return job

    def _identity_fields(self, job: Job) -> _Reply:
        return {
            "job_id": int(job.id),
            "job_name": job.name,
            "resource_id": f"job{job.id}",
            "create_time": milliseconds(job.created_at),
            **self._version(job),
        }

    def _version(self, job: Job) -> _Reply:
        return {
            "version_id": version_id(job.id),
            "version_name": "V0001",
            "status": self._status(job),
        }

    def _status(self, job: Job) -> int | str:
        if job.raw_status is not None:
            word = str(job.raw_status)
            return int(word) if re.fullmatch(r"-?[0-9]+", word) else word
        if job.stopping:
            return _KILLING
        return _INIT if job.being_created(self._site.creating_for) else _STATUSES[job.phase]


def version_id(job_id: str) -> int:
    return int(job_id) + 1_000_000


def _log_files(job: Job) -> list[str]:
    return [f"job{job.id}-worker-{node}.log" for node in range(job.nodes)] if job.log else []
