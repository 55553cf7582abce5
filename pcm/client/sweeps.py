"""The client's methods for parameter sweeps.

`get_many`, `wait_many`, `stop_many` and `events`, which are in `jobs`, take a sweep's id too.
"""

from collections.abc import Mapping
from typing import Any

from pcm import arguments
from pcm.client.connection import current_folder, services
from pcm.client.operations import operation
from pcm.client.snapshots import Snapshots
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.ranking import BestJob
from pcm.domain.jobs.sweeps import SweepSpec
from pcm.domain.jobs.views import Sweep


class Sweeps(Snapshots):
    def submit_sweep(self, document: SweepSpec | Mapping[str, Any]) -> Sweep:
        """Accept a job for each point of the document's grid, or none, and return the `Sweep`.

        If the user has sent the same document under the same `key` before, the first sweep is
        returned, with `repeated` set. The sweep's `warnings` are those of all its jobs.

        Raises `InvalidInput` if the document is malformed, and `KeyConflict` if its key names a
        different sweep. Raises `Unplaceable` and `Refused` as `submit` does.
        """
        spec = document if isinstance(document, SweepSpec) else SweepSpec.from_mapping(document)
        (sweep,) = self._with_snapshots([spec.with_defaults(folder=current_folder())])
        return sweep.with_warnings(self._submit_sweep(sweep.document, sweep.document.folder))

    @operation("POST /v1/sweeps", Action.SUBMIT_JOBS, body="document", creates=True, once=True)
    def _submit_sweep(self, document: SweepSpec, folder: str | None = None) -> Sweep:
        """Accept a job for each point of the document's grid, or none.

        The status is 200 if the document's `key` returns an earlier sweep.
        `folder` is as for a job.
        """
        spec = document.with_defaults(folder=arguments.folder(folder))
        return services.sweeps.submit(self._context, spec)

    @operation("GET /v1/sweeps/{id}", Action.READ_JOBS)
    def get_sweep(self, sweep_id: str) -> Sweep:
        """Return a `Sweep`, with its jobs' ids and how many are in each state.

        Raises `NotFound` if there is no such sweep.
        """
        return services.sweeps.get(self._context, arguments.job_id(sweep_id))

    @operation("GET /v1/sweeps/{id}/best", Action.READ_OUTPUTS)
    def best_of_sweep(
        self, sweep_id: str, *, max: str | None = None, min: str | None = None, timeout: float = 10
    ) -> BestJob:
        """Return the `BestJob`: the one with the highest metric `max`, or the lowest metric `min`.

        Every job that has ended with that metric is compared, even if it failed or was stopped.
        The call asks for any outputs that have not been collected, and waits up to `timeout`
        seconds for them. The result says how many jobs could not be compared yet.

        Raises `NotFound` if there is no such sweep. If no job has the metric, raises `WaitTimeout`
        while outputs are being collected, and otherwise `Refused`, which names the metrics.
        """
        if (max is None) == (min is None):
            raise InvalidInput("give a metric's name as either max or min", field="max")
        finding = services.sweep_results.best(
            self._context,
            arguments.job_id(sweep_id),
            arguments.exact_label("max", max) if min is None else arguments.exact_label("min", min),
            highest=min is None,
            timeout=arguments.seconds("timeout", timeout),
        )
        return self._wait_for(finding)

    @operation("POST /v1/sweeps/{id}/resume", Action.RERUN_JOBS, once=True)
    def resume_sweep(self, sweep_id: str) -> Sweep:
        """End a sweep's pause, if it has one, and return the `Sweep`.

        Its count of failures in a row starts again from 0.

        Raises `NotFound` if there is no such sweep.
        """
        return services.sweeps.resume(self._context, arguments.job_id(sweep_id))

    @operation("POST /v1/sweeps/{id}/retry", Action.RERUN_JOBS, once=True)
    def retry_sweep(self, sweep_id: str) -> Sweep:
        """Queue a new job for each point whose job failed, end any pause, and return the `Sweep`.

        Raises `NotFound` if there is no such sweep, and `Refused` if a dependency of the jobs can
        no longer succeed. The new jobs are checked like any others, so `Unplaceable` and `Refused`
        also arise as in `submit`.
        """
        return services.sweeps.resume(self._context, arguments.job_id(sweep_id), retry=True)
