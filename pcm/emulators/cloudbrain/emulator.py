"""The CloudBrain One emulator, which has one account."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pcm.emulators import sandbox
from pcm.emulators.base import Emulator
from pcm.emulators.binding import from_json, from_query, parse_json
from pcm.emulators.cloudbrain.api import Error, endpoint, failure, require
from pcm.emulators.cloudbrain.container import container_of
from pcm.emulators.cloudbrain.forms import JobForm, Role
from pcm.emulators.cloudbrain.job_routes import JobRoutes
from pcm.emulators.cloudbrain.logs import Logs
from pcm.emulators.cloudbrain.records import Record
from pcm.emulators.jobs import Job, Phase
from pcm.emulators.messages import Request, Response
from pcm.emulators.routing import Route

_API = "/rest-server/api/v1"
_SPEC_KEYS = ("queue", "card", "cards", "cpu", "memory", "shared_memory", "price")
_SPECS = (
    ("a100", "A100", 1, 8, "64Gi", "8Gi", "3"),
    ("a100", "A100", 2, 16, "128Gi", "16Gi", "6"),
    ("openidgx", "V100", 1, 4, "32Gi", "8Gi", "2"),
    ("openidebug", "T4", 1, 4, "16Gi", "4Gi", "1"),
)


@dataclass(frozen=True)
class _Login:
    username: str = ""
    password: str = ""


@dataclass(frozen=True)
class _ImageSearch:
    page_index: int = 0
    page_size: int = 0
    name: str = ""


class CloudBrainEmulator(Emulator):
    """Emulates CloudBrain One. `url` is the host, with the API at `/rest-server`, logs at `/es`."""

    def __init__(
        self,
        port: int = 0,
        run_for: float | None = 0.2,
        pending_for: float | None = 0.0,
        *,
        ignores_name_filter: bool = False,
        count_key: Literal["totalSize", "total_size"] = "totalSize",
    ) -> None:
        super().__init__(port, run_for, pending_for)
        self.username = "pcm"
        self.ignores_name_filter = ignores_name_filter
        self.count_key = count_key
        self.max_page_size = 20
        self.omits_job_id = False
        self.overloaded = False
        self.job_limits: dict[str, int] = {}
        self.cluster_refuses = False
        self.reports_late_stop = True
        self.volumes_allowed = True
        self.logs_allowed = True
        self.failed_shards = 0
        self.ships_lines_twice = False
        self.stopping_for: float | None = 0.1
        self.queues = {"a100": 0, "openidgx": 0, "openidebug": 0}
        self.specs = [dict(zip(_SPEC_KEYS, spec, strict=True)) for spec in _SPECS]
        self.images = [_image(7, "torch", "2.1", public=True), _image(8, "own", "1", public=False)]
        self.host_folders: dict[str, Path] = {}
        self.records: dict[str, Record] = {}
        self._logs = Logs(self)

    def settings(self) -> dict[str, Any]:
        return {
            "type": "cloudbrain",
            "url": self.url,
            "username": self.username,
            "password": self.secret,
            "specs": [dict(spec) for spec in self.specs],
        }

    @property
    def open_scrolls(self) -> int:
        """How many log searches have been neither released nor timed out."""
        with self.lock:
            return self._logs.open_scrolls()

    def add_job(self, name: str, phase: Phase = "running", **fields: Any) -> Job:
        with self.lock:
            job = super().add_job(name, phase, **fields)
            role = Role("task1", job.command, job.nodes)
            form = JobForm(name, gpu_type=job.spec_id, task_roles=[role])
            self.records[job.id] = Record(job, form, self.username)
            return job

    def run(self, id: str) -> None:
        """Run an active job's command on this host, with its volumes, and end the job by that."""
        job = self.job(id)
        job.start()
        container = container_of(self.records[id].form, self.host_folders)
        sandbox.run(container, job.command, job.env).end(job)

    def create_job(self, name: str, **fields: Any) -> Job:
        return self._add(
            name, None if self.cluster_refuses else self.pending_for, self.run_for, fields
        )

    def routes(self) -> list[Route]:
        return [
            endpoint("login", f"POST {_API}/token", self._log_in, None),
            endpoint("images", f"GET {_API}/image/public/list/", self._images, self.tokens),
            endpoint("images", f"GET {_API}/image/list/", self._images, self.tokens),
            *JobRoutes(self).routes(),
            *self._logs.routes(),
        ]

    def error_response(self, code: int | str) -> Response:
        return failure(Error(str(code)))

    def _log_in(self, request: Request) -> object:
        form = from_json(_Login, request.body)
        require(form.username and form.password, Error.MISSING_PARAMETER)
        seconds = str(parse_json(request.body).get("expiration", 7200))
        require(re.fullmatch(r"[0-9]{1,6}", seconds) and 60 <= int(seconds) <= 604800)
        require(len(form.password) >= 6)
        require(form.username == self.username, Error.NOT_FOUND)
        require(form.password == self.secret, Error.WRONG_PASSWORD)
        token = self.tokens.issue(at_most=int(seconds), username=self.username)
        return {"username": self.username, "token": token, "admin": False}

    def _images(self, request: Request) -> object:
        form = from_query(_ImageSearch, request.query)
        require(form.page_index >= 1 and form.page_size >= 1)
        public = "/public/" in request.path
        found = [i for i in self.images if i["isPublic"] == public and form.name in i["name"]]
        size = min(form.page_size, self.max_page_size)
        page = found[(form.page_index - 1) * size : form.page_index * size]
        return {"count": len(found), "rows": page or None}


def _image(id: int, name: str, tag: str, public: bool) -> dict[str, Any]:
    return {
        "id": id,
        "name": name,
        "place": f"images.example.test/ml/{name}:{tag}",
        "description": "",
        "provider": "pcm",
        "createtime": "2026-01-01T00:00:00Z",
        "isPublic": int(public),
    }
