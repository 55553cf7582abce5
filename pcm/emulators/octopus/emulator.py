"""The Octopus emulator, which has one account."""

import secrets
import threading
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from pcm.emulators import kubelet
from pcm.emulators.base import Emulator
from pcm.emulators.binding import BindingError, from_json
from pcm.emulators.files import contents, write_tree
from pcm.emulators.jobs import Job, Kind, Phase
from pcm.emulators.messages import Request, Response
from pcm.emulators.octopus import pods
from pcm.emulators.octopus.account import USER_ID, Account, default_specs
from pcm.emulators.octopus.algorithms import Algorithms
from pcm.emulators.octopus.api import DEFAULT_WORKSPACE
from pcm.emulators.octopus.datasets import Datasets
from pcm.emulators.octopus.deployments import Deployments
from pcm.emulators.octopus.envelope import Error, failure
from pcm.emulators.octopus.forms import DeleteForm
from pcm.emulators.octopus.gateway import PREFIX, Gateway, is_for_gateway
from pcm.emulators.octopus.library import Library
from pcm.emulators.octopus.models import Models
from pcm.emulators.octopus.notebooks import Notebooks
from pcm.emulators.octopus.outputs import Outputs
from pcm.emulators.octopus.training import Training
from pcm.emulators.routing import Route
from pcm.emulators.signed_urls import SignedUrls

POOL = "common-pool"


class OctopusEmulator(Emulator):
    """Emulates an Octopus site.

    `url` is the site's root: the API is under `/openaiserver`, logs are under `/log`, and signed
    URLs are under `/oss`. The gateway dialect adds a gateway under `/gateway`.
    """

    def __init__(
        self,
        port: int = 0,
        run_for: float | None = 0.2,
        pending_for: float | None = 0.0,
        *,
        dialect: Literal["native", "gateway"] = "native",
        gateway_subcodes: bool = True,
    ) -> None:
        if dialect not in ("native", "gateway"):
            raise ValueError(f"the dialect is native or gateway, not {dialect!r}")
        super().__init__(port, run_for, pending_for)
        self.dialect = dialect
        self.gateway_subcodes = gateway_subcodes
        self.calls_by_dialect: dict[str, Counter[str]] = {"native": Counter(), "gateway": Counter()}
        self.username = "pcm@example.test"
        self.account_active = True
        self.nfs_allowed = False
        self.preparing_for = 1.0
        self.pools = [POOL]
        self.workspace_pools: dict[str, str] = {}
        self.workspace_balances: dict[str, float] = {}
        self.specs = default_specs()
        self.images = {"img1"}
        self.datasets = {"ds-19c2": ["V3"]}
        self.algorithms = {"algo-7f3a": ["V1"]}
        self.models = {"m1": ["V1"]}
        self.forbidden: set[str] = set()
        self.not_ready: set[str] = set()
        self.preset: set[str] = set()
        self.shared: set[str] = set()
        self.unpacking_for = 0.1
        self.unpacking_fails = False
        self.writes: Mapping[str, bytes] = {}
        self.filing_delay = 0.0
        self.copying_for = 0.1
        self.copying_fails = False
        self.zipping_for = 0.2
        self.version_gap = 3.0
        self.account = Account(self)
        self.uploaded_algorithms = Algorithms(self)
        self.uploaded_datasets = Datasets(self)
        self.library = Library(self)
        self.outputs = Outputs(self)
        self._models = Models(self)
        self.store = SignedUrls("/oss/octopus", self._models.archive)
        self.training = Training(self)
        self._kinds: dict[Kind, Training | Notebooks | Deployments] = {
            "train": self.training,
            "notebook": Notebooks(self),
            "service": Deployments(self),
        }
        self._gateway = Gateway(self)
        self._this_thread = threading.local()

    def settings(self) -> dict[str, Any]:
        entry = {
            "type": "octopus",
            "url": self.url,
            "username": self.username,
            "password": self.secret,
            "pool": POOL,
            # The emulator has no log collector to wait for.
            "log_lag": "2s",
        }
        if self.dialect == "gateway":
            entry.update(dialect="gateway", url=self.url + PREFIX, addr=self.url)
        return entry

    def add_job(
        self,
        name: str,
        phase: Phase = "running",
        *,
        workspace: str = DEFAULT_WORKSPACE,
        user_id: str = USER_ID,
        **fields: Any,
    ) -> Job:
        with self.lock:
            job = super().add_job(name, phase, **fields)
            self._kinds[job.kind].store_added_job(job, workspace, user_id)
            return job

    def skip_pending(self, id: str) -> None:
        """Run a waiting job straight from `preparing`, which leaves its `startedAt` unset."""
        with self.lock:
            if len(self.job(id).history) > 1:
                raise ValueError(f"job {id} has already left its first wait")
            self.training.index.records[id].skipped_pending = True
            self.start_job(id)

    def write_replica_log(self, id: str, data: bytes, role: int = 0, replica: int = 0) -> None:
        """Append to one replica's own log. From then on the replica serves that, not the job's."""
        with self.lock:
            record = self.training.index.records[id]
            if not record.has_replica(role, replica):
                raise ValueError(f"job {id} has no replica {replica} of role {role}")
            logs = record.replica_logs
            logs[role, replica] = logs.get((role, replica), b"") + data

    def replica_environment(self, id: str, role: int = 0, replica: int = 0) -> dict[str, str]:
        """Return the variables of one replica of a train job, including those that Volcano adds."""
        roles = self.training.index.records[id].form.config
        counts = [each.task_number for each in roles]
        added = pods.volcano_variables(id, role, replica, counts)
        return kubelet.expand_variables(roles[role].envs) | added

    def fail_pod(self, id: str, role: int = 0) -> None:
        """Fail a pod of a running train job, which then fails or goes back to the queue."""
        with self.lock:
            record = self.training.index.records[id]
            pods.fail_pod(record.job, of_main_role=record.form.config[role].is_main_role)

    def code(self, id: str) -> dict[str, bytes]:
        """Return the files that a train job finds in `/code`, by path."""
        with self.lock:
            return contents(self.uploaded_algorithms.code_of(self.training.index.records[id]))

    def copy_code(self, id: str, folder: Path) -> None:
        """Write a train job's `/code` into a real folder, with its run bits."""
        with self.lock:
            write_tree(self.uploaded_algorithms.code_of(self.training.index.records[id]), folder)

    def dataset(self, id: str) -> dict[str, bytes]:
        """Return the files that a train job finds in `/dataset`, by path."""
        with self.lock:
            return contents(self.uploaded_datasets.mounted_in(self.training.index.records[id]))

    def write_output(self, id: str, files: Mapping[str, bytes] | None = None) -> None:
        """Have an active train job leave these files in `/model`, or else one file."""
        with self.lock:
            if not self.job(id).active:
                raise ValueError(f"job {id} has already ended")
            written = {"model.bin": b"weights"} if files is None else files
            self.outputs.write(self.training.index.records[id], written)

    def filed_as(self, id: str) -> str | None:
        """Return the `model:version` that an ended job's output became, or None if none."""
        with self.lock:
            return self.outputs.filed_as(id)

    def routes(self) -> list[Route]:
        routes = [*self.account.routes(), *self.library.routes()]
        for kind in self._kinds.values():
            routes += kind.routes()
        for files in (self.uploaded_algorithms, self.uploaded_datasets, self._models, self.store):
            routes += files.routes()
        return routes + self._gateway.routes() if self.dialect == "gateway" else routes

    def error_response(self, code: int | str) -> Response:
        error = Error.with_subcode(code)
        at_gateway = getattr(self._this_thread, "at_gateway", False)
        return self._gateway.failure(error) if at_gateway else failure(error)

    @contextmanager
    def in_flight(self, operation: str, request: Request) -> Iterator[None]:
        # `error_response` runs on this request's thread, and must reply in this request's dialect.
        self._this_thread.at_gateway = at_gateway = is_for_gateway(request)
        with self.lock:
            self.calls_by_dialect["gateway" if at_gateway else "native"][operation] += 1
        yield

    def new_id(self) -> str:
        return "k" + secrets.token_hex(16)[1:]

    def subjects(self, request: Request) -> Collection[str]:
        if is_for_gateway(request):
            return self._gateway.subjects(request)
        if request.method == "DELETE" and not request.path_values:
            with suppress(BindingError):
                return from_json(DeleteForm, request.body).job_ids
        query = request.query
        return [query["id"]] if "id" in query else super().subjects(request)
