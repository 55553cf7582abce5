"""The OpenI emulator, which has one account."""

import itertools
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any, Literal

from pcm.emulators.base import Emulator
from pcm.emulators.files import contents, write_tree
from pcm.emulators.jobs import Job, Phase
from pcm.emulators.messages import Request, Response
from pcm.emulators.openi.catalogue import Catalogue, Spec, default_images, default_specs
from pcm.emulators.openi.codes import Code, Refused
from pcm.emulators.openi.creation import Creation
from pcm.emulators.openi.forms import CLUSTER, KINDS, CreateForm
from pcm.emulators.openi.gateway import Gateway, KeyStyle, RequestFormat
from pcm.emulators.openi.git import FETCH, PUSH, Git
from pcm.emulators.openi.logs import Logs
from pcm.emulators.openi.native import NativeApi
from pcm.emulators.openi.outputs import Move, Outputs
from pcm.emulators.openi.records import Task
from pcm.emulators.openi.tasks import Tasks
from pcm.emulators.routing import Route
from pcm.emulators.signed_urls import SignedUrls

_JOB_TYPES = {kind: job_type for job_type, kind in KINDS.items()}


class OpenIEmulator(Emulator):
    """Emulates an OpenI site. `url` is its root, and one dialect is served under `/api/v1`.

    The last four options set the format of the gateway's requests. `token_param` is the token's
    query parameter. `keys` is the style of keys such as `UserName`, and `task_keys` is the style of
    a create's own fields. `task_object` is the key of the object that contains those fields, or
    None if they are beside `UserName`.
    """

    def __init__(
        self,
        port: int = 0,
        run_for: float | None = 0.2,
        pending_for: float | None = 0.0,
        *,
        dialect: Literal["native", "gateway"] = "native",
        limit: int = 1,
        token_param: str = "access_token",
        keys: KeyStyle = "go",
        task_keys: KeyStyle = "snake",
        task_object: str | None = None,
    ) -> None:
        if dialect not in ("native", "gateway"):
            raise ValueError(f"the dialect is native or gateway, not {dialect!r}")
        super().__init__(port, run_for, pending_for)
        self.dialect = dialect
        self.username = "alice"
        self.secret = "example0token" * 3 + "0"
        self.limit = limit
        self.notebook_limit = 5
        self.allowed_nodes = [1, 2, 4]
        self.pay_switch = True
        self.wechat_bound = True
        self.custom_endpoints = False
        self.preparing_for = 1.0
        self.stopping_for: float | None = 0.1
        self.refresh_every = 0.0
        self.specs = default_specs()
        self.images = default_images()
        self.repos = {"alice/demo": {"master": {"train.py", "app.py", "src/train.py"}}}
        self.datasets = {"5b1e0c"}
        self.models = {"m1"}
        self.forbidden: set[str] = set()
        self.bad_images: set[str] = set()
        self.saving_image: set[str] = set()
        self.loading: set[str] = set()
        self.moves: dict[str, Move] = {}
        self.moving_for = 0.0
        self.writes: Mapping[str, bytes] = {}
        self.max_listed = 1000
        self.public: set[str] = set()
        self.read_only: set[str] = set()
        self.unfetchable_logs: set[str] = set()
        self.logs = Logs(self)
        self.git = Git(self)
        self.outputs = Outputs(self)
        self.store = SignedUrls("/objects", self.outputs.read)
        self.catalogue = Catalogue(self)
        self.tasks = Tasks(self)
        self.creation = Creation(self)
        self._ids = itertools.count(4711)
        request_format = RequestFormat(token_param, keys, task_keys, task_object)
        self._api: Gateway | NativeApi = (
            Gateway(self, request_format) if dialect == "gateway" else NativeApi(self)
        )

    def settings(self) -> dict[str, Any]:
        entry = {"type": "openi", "url": self.url, "username": self.username, "token": self.secret}
        return {**entry, "dialect": "gateway"} if self.dialect == "gateway" else entry

    def add_job(
        self,
        name: str,
        phase: Phase = "running",
        *,
        repo: str = "alice/demo",
        user: str | None = None,
        **fields: Any,
    ) -> Job:
        owner, _, repo_name = repo.partition("/")
        with self.lock:
            try:
                repository = self.catalogue.repository(owner, repo_name)
            except Refused:
                raise ValueError(f"there is no readable repository {repo!r}") from None
            job = super().add_job(name, phase, **fields)
            spec: Spec = next((s for s in self.specs if str(s.get("id")) == job.spec_id), {})
            source = spec.get("compute_resource", "GPU")
            form = CreateForm(_JOB_TYPES[job.kind], CLUSTER, source, name, spec.get("id", 0))
            self.tasks.store(Task(job, form, repository, dict(spec), user or self.username))
            return job

    def hand_over(self, id: str) -> None:
        """Hand a job over to the cluster now, which ends its `PREPARING` status."""
        self.tasks.records[id].preparing_for = 0.0

    def fail_hand_over(self, id: str, reason: str) -> None:
        """End a job as `CREATED_FAILED`."""
        with self.lock:
            self.finish(id, "failed", message=reason)
            self.tasks.records[id].hand_over_failed = True

    def access_token(self, id: str) -> str:
        """Return the token in a notebook's URL."""
        return self.tasks.records[id].access_token

    def code(self, id: str) -> dict[str, bytes]:
        """Return the files that a job got from its branch, which are none while it is prepared."""
        with self.lock:
            return contents(self.git.code_of(self.tasks.records[id]))

    def copy_code(self, id: str, folder: Path) -> None:
        """Write the files that a job got into a real folder, with their run bits."""
        with self.lock:
            write_tree(self.git.code_of(self.tasks.records[id]), folder)

    def write_output(self, id: str, files: Mapping[str, bytes]) -> None:
        """Have an active job leave these files in its output folder."""
        with self.lock:
            if not self.job(id).active:
                raise ValueError(f"job {id} has already ended")
            self.outputs.write(id, files)

    def routes(self) -> list[Route]:
        if self.dialect == "gateway":
            return self._api.routes()
        return [*self._api.routes(), *self.store.routes(), *self.git.routes()]

    def takes_chunks(self, path: str) -> bool:
        return path.endswith((PUSH, FETCH))

    def error_response(self, code: int | str) -> Response:
        return self._api.refusal(Refused(Code(int(code))))

    def new_id(self) -> str:
        return str(next(self._ids))

    def subjects(self, request: Request) -> Collection[str]:
        return self._api.subjects(request)

    def in_flight(self, operation: str, request: Request) -> AbstractContextManager[None]:
        if operation == "create":
            with suppress(Refused):
                return self.creation.locking(self._api.create_form(request).job_type, request)
        return nullcontext()
