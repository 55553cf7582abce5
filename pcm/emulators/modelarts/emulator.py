"""The ModelArts emulator, which has one project and its own login service (IAM)."""

import itertools
import uuid
from collections.abc import Callable
from typing import Any, Literal

from pcm.emulators.base import Emulator
from pcm.emulators.jobs import Ending, Job, Kind, Phase
from pcm.emulators.messages import Request, Response
from pcm.emulators.modelarts.errors import Error, Refused, require
from pcm.emulators.modelarts.flavors import (
    default_flavors,
    default_legacy_specs,
    default_notebook_flavors,
)
from pcm.emulators.modelarts.gateway import IAM_PATH, Gateway
from pcm.emulators.modelarts.job_files import JobFiles
from pcm.emulators.modelarts.legacy import LegacyTraining, version_id
from pcm.emulators.modelarts.notebooks import Notebooks
from pcm.emulators.modelarts.training import Training
from pcm.emulators.object_store import SiteStore
from pcm.emulators.routing import Route
from pcm.emulators.sandbox import Files


class ModelArtsEmulator(Emulator):
    """Serves only the chosen training API, and accepts only the chosen way to authenticate."""

    def __init__(
        self,
        port: int = 0,
        run_for: float | None = 0.2,
        pending_for: float | None = 0.0,
        *,
        api: Literal["v2", "v1"] = "v2",
        auth: Literal["token", "aksk"] = "token",
        store: SiteStore | None = None,
    ) -> None:
        if api not in ("v2", "v1") or auth not in ("token", "aksk"):
            raise ValueError(f"api is v2 or v1 and auth is token or aksk, not {api!r} and {auth!r}")
        super().__init__(port, run_for, pending_for)
        self.api = api
        self.auth = auth
        self.project_id = "p1"
        self.project_name = "cn-example-1"
        self.domain = "acct"
        self.username = "pcm"
        self.access_key = "EXAMPLEAK"
        self.expired_token_code = "APIGW.0307"
        self.older_site = False
        self.logs_open_at_end = True
        self.counts_all_jobs = True
        self.refuses_legacy_duplicates = True
        self.name_race = 0.0
        self.creating_for = 1.0
        self.stopping_for: float | None = 0.1
        self.specs = default_flavors() if api == "v2" else default_legacy_specs()
        self.workspaces = {"0"}
        self.pools = {"pool0001": "Ascend", "pool-cpu": "CPU"}
        self.notebook_flavors = default_notebook_flavors()
        self.sold_out: set[str] = set()
        self.notebook_images = {"img1", "7c1d0000-1111-4222-8333-444455556666"}
        self.missing_images: set[str] = set()
        self.cleared_logs: set[str] = set()
        self.store = store
        self.max_code_files = 4096
        self.max_code_bytes = 128 * 1000**2
        self.uploads_at_end = True
        self.writes: Callable[[Job], Files] = lambda job: {}
        self.job_files = JobFiles(self)
        # These ids are odd and above 2**53, so a client that reads them as floats gets them wrong.
        self._numbers = itertools.count(2**53 + 1, 2)
        self._training = Training(self)
        self._notebooks = Notebooks(self)

    def settings(self) -> dict[str, Any]:
        site = {
            "type": "modelarts",
            "url": self.url,
            "project_id": self.project_id,
            "api": self.api,
        }
        if self.api == "v1":
            site["v1_placeholder"] = "/pcm/placeholder/empty.py"
        if self.auth == "aksk":
            return site | {"access_key": self.access_key, "secret_key": self.secret}
        return site | {
            "iam_url": self.url + IAM_PATH,
            "username": self.username,
            "password": self.secret,
            "domain": self.domain,
            "project_name": self.project_name,
        }

    def add_job(self, name: str, phase: Phase = "running", **fields: Any) -> Job:
        training = fields.get("kind", "train") == "train"
        with self.lock:
            if training and self.api == "v1":
                fields.setdefault("id", self.new_number())
            job = super().add_job(name, phase, **fields)
            if training:
                self._training.reserve_name(job)
            return job

    def finish(
        self,
        id: str,
        ending: Ending = "succeeded",
        exit_code: int | None = None,
        message: str | None = None,
    ) -> None:
        with self.lock:
            super().finish(id, ending, exit_code, message)
            self.job_files.upload_for_ended_jobs()

    def received(self, id: str) -> Files:
        """Return the code and the inputs that a job was given, by their paths in its container."""
        return self.job_files.received(id)

    def write_output(self, id: str, files: Files, output: str | None = None) -> None:
        """Put files in the job's output of this name, or else in its first."""
        with self.lock:
            self.job_files.write(id, files, output)
            self.job_files.upload_for_ended_jobs()

    def upload_outputs(self, id: str) -> None:
        """Send what the job has written so far to OBS."""
        with self.lock:
            self.job_files.upload(id)

    def run(self, id: str) -> Job:
        """Run a job's command on this host, and end the job with its exit code."""
        job = self.job(id)
        job.start()
        result = self.job_files.run(id)
        with self.lock:
            result.end(job)
            self.job_files.upload_for_ended_jobs()
        return job

    def version_id(self, id: str) -> int:
        """Return the id of a v1 job's only version."""
        return version_id(self.job(id).id)

    def access_token(self, id: str) -> str:
        """Return the token that opens a notebook."""
        return self._notebooks.token(self.job(id).id)

    def routes(self) -> list[Route]:
        gateway = Gateway(self)
        training = self._training if self.api == "v2" else LegacyTraining(self)
        return [gateway.login_route(), *training.routes(gateway), *self._notebooks.routes(gateway)]

    def error_response(self, code: int | str) -> Response:
        return Error.with_code(code).response(legacy=self.api == "v1")

    def new_id(self) -> str:
        return str(uuid.uuid4())

    def new_number(self) -> str:
        """Return a new id for a v1 training job."""
        return str(next(self._numbers))

    def require_job(self, request: Request, kind: Kind, missing: Error) -> Job:
        job = self.find_job(request.path_values["id"])
        if job is None or job.kind != kind:
            raise Refused(missing)
        return job

    def require_workspace_and_balance(self, workspace: str) -> None:
        require(workspace in self.workspaces, Error.NOT_FOUND)
        require(self.balance > 0, Error.QUOTA_EXCEEDED)
