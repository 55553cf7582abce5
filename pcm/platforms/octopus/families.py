"""Train jobs, notebooks and deployments, which Octopus keeps apart but handles alike."""

from collections.abc import Mapping
from dataclasses import dataclass

from pcm.domain.kinds import BATCH_KINDS, Kind
from pcm.domain.states import AttemptState
from pcm.platforms.octopus.transport import Route


@dataclass(frozen=True, eq=False)
class Family:
    path: str
    kinds: tuple[Kind, ...]
    spec_list: str
    states: Mapping[str, AttemptState | None]
    """In the order of a job's life, so that one which moves on between two lists is still seen."""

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
_DEPLOYMENT_STATES = {
    "Preparing": AttemptState.PENDING,
    "Creating": AttemptState.PENDING,
    "Available": AttemptState.RUNNING,
    "Failed": AttemptState.FAILED,
    "Stopped": AttemptState.STOPPED,
}

TRAIN_JOBS = Family("/v1/trainmanage/trainjob", BATCH_KINDS, "train", _JOB_STATES)
NOTEBOOKS = Family("/v1/developmanage/notebook", (Kind.NOTEBOOK,), "debug", _JOB_STATES)
DEPLOYMENTS = Family("/v1/deploymanage/modeldeploy", (Kind.SERVICE,), "deploy", _DEPLOYMENT_STATES)

FAMILIES = (TRAIN_JOBS, NOTEBOOKS, DEPLOYMENTS)
FAMILY_OF = {kind: family for family in FAMILIES for kind in family.kinds}
