"""An Octopus site with one account."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from pcm.emulators.base import Emulator
from pcm.emulators.binding import BindingError, from_json
from pcm.emulators.jobs import Job, Phase
from pcm.emulators.messages import Request, Response
from pcm.emulators.octopus.account import USER_ID, Account, default_specs
from pcm.emulators.octopus.api import DEFAULT_WORKSPACE
from pcm.emulators.octopus.envelope import Error, failure
from pcm.emulators.octopus.forms import DeleteForm
from pcm.emulators.octopus.training import Training
from pcm.emulators.routing import Route

POOL = "common-pool"


class OctopusEmulator(Emulator):
    """`url` is the site's root: the API is under `/openaiserver`, and logs under `/log`."""

    def __init__(
        self, port: int = 0, run_for: float | None = 0.2, pending_for: float | None = 0.0
    ) -> None:
        super().__init__(port, run_for, pending_for)
        self.username = "pcm@example.test"
        self.account_active = True
        self.nfs_allowed = False
        self.preparing_for = 1.0
        self.pools = [POOL]
        self.specs = default_specs()
        self.images = {"img1"}
        self.datasets = {"ds-19c2": ["V3"]}
        self.algorithms = {"algo-7f3a": ["V1"]}
        self.models = {"m1": ["V1"]}
        self.forbidden: set[str] = set()
        self.not_ready: set[str] = set()
        self._account = Account(self)
        self._training = Training(self)

    def settings(self) -> dict[str, Any]:
        return {
            "type": "octopus",
            "url": self.url,
            "username": self.username,
            "password": self.secret,
            "pool": POOL,
        }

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
            self._training.adopt(job, workspace, user_id)
            return job

    def skip_pending(self, id: str) -> None:
        """Run a waiting job straight from `preparing`, which leaves its `startedAt` unset."""
        with self.lock:
            if len(self.job(id).history) > 1:
                raise ValueError(f"job {id} has already left its first wait")
            self._training.records[id].skipped_pending = True
            self.start_job(id)

    def routes(self) -> list[Route]:
        return [*self._account.routes(), *self._training.routes()]

    def error_response(self, code: int | str) -> Response:
        return failure(Error.with_subcode(code))

    def new_id(self) -> str:
        return "k" + secrets.token_hex(16)[1:]

    def subjects(self, request: Request) -> Collection[str]:
        if request.method == "DELETE":
            with suppress(BindingError):
                return from_json(DeleteForm, request.body).job_ids
        query = request.query
        return [query["id"]] if "id" in query else super().subjects(request)
