"""Describes Octopus's three types of job: train jobs, notebooks and deployments.

Each type has its own routes, statuses and list of specs, but they all work in the same way.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.states import AttemptState
from pcm.platforms.octopus.transport import Route


@dataclass(frozen=True, eq=False)
class JobType:
    path: str
    kinds: tuple[Kind, ...]
    spec_list_name: str
    states: Mapping[str, AttemptState | None]
    """The statuses, in the order that a job passes through them.

    Lists are read in this order, so a job that moves on between two lists is still seen.
    """

    @property
    def create(self) -> Route:
        return Route("POST", self.path, creating=True)

    @property
    def list(self) -> Route:
        return Route("GET", self.path)

    @property
    def get(self) -> Route:
        return Route("GET", f"{self.path}/{{}}")

    @property
    def stop(self) -> Route:
        return Route("POST", f"{self.path}/{{}}/stop")

    def is_final(self, status: str) -> bool:
        state = self.states.get(status)
        return state is not None and state.final


_JOB_STATES = {
    "preparing": AttemptState.PENDING,
    "pending": AttemptState.PENDING,
    "running": AttemptState.RUNNING,
    "suspended": None,
    "unknown": None,
    "succeeded": AttemptState.SUCCEEDED,
    "failed": AttemptState.FAILED,
    "stopped": AttemptState.STOPPED,
}
FAILED_DEPLOYMENT = "Failed"
_DEPLOYMENT_STATES = {
    "Preparing": AttemptState.PENDING,
    "Creating": AttemptState.PENDING,
    "Available": AttemptState.RUNNING,
    FAILED_DEPLOYMENT: AttemptState.FAILED,
    "Stopped": AttemptState.STOPPED,
}

TRAIN_JOBS = JobType("/v1/trainmanage/trainjob", BATCH_KINDS, "train", _JOB_STATES)
NOTEBOOKS = JobType("/v1/developmanage/notebook", (Kind.NOTEBOOK,), "debug", _JOB_STATES)
DEPLOYMENTS = JobType("/v1/deploymanage/modeldeploy", (Kind.SERVICE,), "deploy", _DEPLOYMENT_STATES)

JOB_TYPES = (TRAIN_JOBS, NOTEBOOKS, DEPLOYMENTS)
JOB_TYPE_OF = {kind: job_type for job_type in JOB_TYPES for kind in job_type.kinds}
