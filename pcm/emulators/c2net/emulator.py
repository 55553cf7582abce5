"""The C2Net emulator, which has one account and two centres."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pcm.emulators.base import Emulator
from pcm.emulators.binding import from_json
from pcm.emulators.c2net import catalogue, container
from pcm.emulators.c2net.api import Error, endpoint, failure, require
from pcm.emulators.c2net.forms import Task
from pcm.emulators.c2net.job_routes import JobRoutes
from pcm.emulators.c2net.records import Record
from pcm.emulators.jobs import Job, Phase
from pcm.emulators.messages import Request, Response
from pcm.emulators.routing import Route


@dataclass(frozen=True)
class _Login:
    username: str = ""
    password: str = ""


class C2NetEmulator(Emulator):
    """Emulates C2Net. `url` is the host, and the API is under `/openapi/v1`."""

    def __init__(
        self, port: int = 0, run_for: float | None = 0.2, pending_for: float | None = 0.0
    ) -> None:
        super().__init__(port, run_for, pending_for)
        self.username = "pcm"
        self.single_session = True
        self.creating_for = 1.0
        self.stopping_for: float | None = 0.1
        self.specs = catalogue.default_specs()
        self.pools = catalogue.default_pools()
        self.centres = catalogue.default_centres()
        self.images = catalogue.default_images()
        self.user_images: list[dict[str, Any]] = []
        self.lists_user_images = True
        self.without_output: set[str] = set()
        self.moving_for = 0.1
        self.unpullable: set[str] = set()
        self.saving_image: set[str] = set()
        self._catalogue = catalogue.Catalogue(self)
        self._job_routes = JobRoutes(self, self._catalogue)

    def settings(self) -> dict[str, Any]:
        return {
            "type": "c2net",
            "url": self.url,
            "username": self.username,
            "password": self.secret,
            "storage_endpoint": "s3.example.test",
        }

    def add_job(self, name: str, phase: Phase = "running", **fields: Any) -> Job:
        with self.lock:
            job = super().add_job(name, phase, **fields)
            task = Task(name, job.spec_id, command=job.command, node_count=job.nodes)
            placement = catalogue.Placement("east", "East", "18")
            self._job_routes.records[job.id] = Record(job, task, placement, creating_for=0.0)
            return job

    def placement(self, id: str) -> catalogue.Placement:
        """Return the centre and pool that a job was given."""
        return self._job_routes.records[id].placement

    def access_token(self, id: str) -> str:
        """Return the token that opens a notebook."""
        return self._job_routes.records[id].token

    def prepared_inputs(self, id: str, copied: bool = False) -> dict[str, str]:
        """Return the object key at each path, once the job has called the `c2net` package.

        `copied` describes a centre that copies inputs instead of mounting them. This raises
        `OSError` if the package would fail.
        """
        record = self._job_routes.records[id]
        spec = next(each for each in self.specs if each["id"] == record.job.spec_id)
        trains_on_npu = spec["processorType"] == catalogue.NPU and record.job.kind == "train"
        return container.prepared_inputs(record.task, "/cache" if trains_on_npu else "/tmp", copied)

    def create_stuck_job(self, name: str, **fields: Any) -> Job:
        """Record a job as `create_job` does, but keep it pending until `start_job` is called."""
        return self._add(name, None, self.run_for, fields)

    def routes(self) -> list[Route]:
        login = endpoint("login", "POST token", self._log_in, None)
        return [login, *self._job_routes.routes(), *self._catalogue.routes()]

    def error_response(self, code: int | str) -> Response:
        return failure(Error(int(code)))

    def subjects(self, request: Request) -> Collection[str]:
        ids = request.query.get("ids")
        return ids.split(",") if ids else super().subjects(request)

    def _log_in(self, request: Request) -> dict[str, object]:
        given = from_json(_Login, request.body)
        require(given == _Login(self.username, self.secret), Error.LOGIN_FAILED)
        if self.single_session:
            self.tokens.expire()
        return {"token": self.tokens.issue(user=self.username), "expiration": self.tokens.lifetime}
