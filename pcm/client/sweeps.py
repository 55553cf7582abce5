"""Sweeps. `get_many`, `wait_many`, `stop_many` and `events` take a sweep's id too."""

from collections.abc import Mapping
from typing import Any

from pcm import arguments
from pcm.client.connection import Connection, current_folder
from pcm.domain.jobs.sweeps import SweepSpec
from pcm.domain.jobs.views import Sweep
from pcm.services.jobs import sweeps


class Sweeps(Connection):
    def submit_sweep(self, document: SweepSpec | Mapping[str, Any]) -> Sweep:
        """Accept a job for each point of the document's grid, or none."""
        spec = document if isinstance(document, SweepSpec) else SweepSpec.from_mapping(document)
        return sweeps.submit(self._context, spec.with_defaults(folder=current_folder()))

    def get_sweep(self, sweep_id: str) -> Sweep:
        return sweeps.get(self._context, arguments.job_id(sweep_id))

    def resume_sweep(self, sweep_id: str) -> Sweep:
        return sweeps.resume(self._context, arguments.job_id(sweep_id))

    def retry_sweep(self, sweep_id: str) -> Sweep:
        """Queue a new job for each point whose job failed, and resume."""
        return sweeps.resume(self._context, arguments.job_id(sweep_id), retry=True)
