"""The C2Net emulator, which has one account and two centres."""

import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from pcm.emulators import sandbox
from pcm.emulators.base import Emulator
from pcm.emulators.binding import from_json
from pcm.emulators.c2net import catalogue, container, mounts
from pcm.emulators.c2net.api import Error, endpoint, failure, require
from pcm.emulators.c2net.forms import Task
from pcm.emulators.c2net.job_routes import JobRoutes
from pcm.emulators.c2net.records import Record
from pcm.emulators.c2net.transfers import Mishap
from pcm.emulators.jobs import Job, Phase
from pcm.emulators.messages import Request, Response
from pcm.emulators.object_store import SiteStore
from pcm.emulators.routing import Route
from pcm.emulators.sandbox import Container, Files


@dataclass(frozen=True)
class _Login:
    username: str = ""
    password: str = ""


class C2NetEmulator(Emulator):
    """Emulates C2Net. `url` is the host, and the API is under `/openapi/v1`."""

    def __init__(
        self,
        port: int = 0,
        run_for: float | None = 0.2,
        pending_for: float | None = 0.0,
        *,
        store: SiteStore | None = None,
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
        self.store = store
        self.copies_data = False
        self.unpacks_code = False
        self.writes: Callable[[Job], Files] = lambda job: {}
        self.transfer_bucket = "transfers"
        self.transfers_start_themselves = False
        self.transfer_mishaps: list[Mishap] = []
        self.empty_transfer: Mishap = "not_found"
        self.uses_data_service = False
        self._received: dict[str, Files] = {}
        self._written: dict[str, Files] = {}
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
            "storage_endpoint": self.store.url if self.store else "s3.example.test",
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
        return container.prepared_inputs(record.task, self._root(record.job), copied)

    def received(self, id: str) -> Files:
        """Return the code and the inputs that a job was given, by their paths in its container."""
        return self._received[id]

    def write_output(self, id: str, files: Files) -> None:
        """Put files in the job's output folder, which stays at the centre until its transfer."""
        with self.lock:
            self._written.setdefault(self.job(id).id, {}).update(files)

    def written(self, id: str) -> Files:
        """Return the files in the job's output folder."""
        return self._written[id] if id in self._written else self.writes(self.job(id))

    def run(self, id: str) -> Job:
        """Run a job's command on this host, and end the job with its exit code."""
        if self.store is None:
            raise RuntimeError("the emulator was given no store")
        job = self.job(id)
        job.start()
        if filled := self.mount(job):
            arguments = [f"--{name}={value}" for name, value in job.params.items()]
            result = sandbox.run(filled, f"{job.command} {shlex.join(arguments)}".rstrip(), job.env)
            # Where data is copied, only the `c2net` package would send the files.
            left = sandbox.below(filled.variables["LOCAL_OUTPUT_PATH"], result.files)
            self.write_output(id, {} if self.copies_data else left)
            result.end(job)
        return job

    def mount(self, job: Job) -> Container | None:
        """Fetch what a job names from the store, if there is one. The job fails if that does."""
        if self.store is None:
            return None
        task, root = self._job_routes.records[job.id].task, self._root(job)
        try:
            filled = mounts.container(task, root, self.store, self.copies_data, self.unpacks_code)
        except mounts.MountFailed as error:
            if job.active:
                job.finish("failed", message=str(error))
            return None
        self._received[job.id] = filled.files
        return filled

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

    def _root(self, job: Job) -> str:
        """Return the folder in which the job's container has its code, inputs and output."""
        spec = next(each for each in self.specs if each["id"] == job.spec_id)
        return (
            "/cache" if spec["processorType"] == catalogue.NPU and job.kind == "train" else "/tmp"
        )

    def _log_in(self, request: Request) -> dict[str, object]:
        given = from_json(_Login, request.body)
        require(given == _Login(self.username, self.secret), Error.LOGIN_FAILED)
        if self.single_session:
            self.tokens.expire()
        return {"token": self.tokens.issue(user=self.username), "expiration": self.tokens.lifetime}
