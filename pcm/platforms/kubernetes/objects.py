"""Defines the fields of Kubernetes objects that PCM reads, and its own labels and annotations."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)
from pydantic.alias_generators import to_camel

CONTAINER = "main"

INSTALLATION_LABEL = "pcm/installation"
NAME_LABEL = "pcm/name"
KIND_LABEL = "pcm/kind"
STOP_ANNOTATION = "pcm/stopped"
STARTED_ANNOTATION = "pcm/started-at"


def _timestamp_or_none(value: object, parse: ValidatorFunctionWrapHandler) -> datetime | None:
    """Parse a time, or return None if it is invalid, so that it cannot hide a job's status.

    Kubernetes gives 1970 as the start of a container that never ran, so that is None too.
    """
    try:
        timestamp: datetime = parse(value)
    except ValidationError:
        return None
    return timestamp if timestamp and timestamp.year > 1970 else None


Timestamp = Annotated[AwareDatetime | None, WrapValidator(_timestamp_or_none)]


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, hide_input_in_errors=True)


class StatusDetails(Shape):
    kind: str = ""


class Status(Shape):
    """An error reply from the API server itself, as opposed to one from a proxy."""

    kind: Literal["Status"]
    reason: str = ""
    message: str = ""
    details: StatusDetails = StatusDetails()


class PageMetadata(Shape):
    next_page: str = Field("", alias="continue")


class Page(Shape):
    metadata: PageMetadata
    items: list[Any] | None


class Annotations(Shape):
    stopped: str | None = Field(None, alias=STOP_ANNOTATION)
    started_at: Timestamp = Field(None, alias=STARTED_ANNOTATION)


class Metadata(Shape):
    name: str
    uid: str
    labels: dict[str, str] = {}
    annotations: Annotations = Annotations.model_validate({})
    deletion_timestamp: Timestamp = None


class Condition(Shape):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    last_transition_time: Timestamp = None


class JobSpec(Shape):
    suspend: bool = False


class JobStatus(Shape):
    conditions: list[Condition] = []


class Job(Shape):
    metadata: Metadata
    spec: JobSpec
    status: JobStatus = JobStatus()

    def condition(self, *types: str) -> Condition | None:
        """Return the first of these conditions that is true, or None."""
        true_conditions = {
            each.type: each for each in self.status.conditions if each.status == "True"
        }
        return next((true_conditions[each] for each in types if each in true_conditions), None)

    @property
    def final_condition(self) -> Condition | None:
        return self.condition("Complete", "Failed")

    @property
    def stop_requested(self) -> bool:
        return self.metadata.annotations.stopped is not None


class StateDetails(Shape):
    """The details of a container's state, whether it is waiting, running or terminated."""

    reason: str = ""
    message: str = ""
    started_at: Timestamp = None
    finished_at: Timestamp = None
    exit_code: int | None = None


class ContainerState(Shape):
    waiting: StateDetails | None = None
    running: StateDetails | None = None
    terminated: StateDetails | None = None


class ContainerStatus(Shape):
    name: str
    state: ContainerState = ContainerState()


class PodStatus(Shape):
    phase: str = "Pending"
    reason: str = ""
    message: str = ""
    conditions: list[Condition] = []
    container_statuses: list[ContainerStatus] = []


class Pod(Shape):
    metadata: Metadata
    status: PodStatus = PodStatus()

    @property
    def job_id(self) -> str:
        """The uid of the pod's Job.

        It is read from a label, because the owner reference is removed when the Job alone is
        deleted.
        """
        labels = self.metadata.labels
        return labels.get("batch.kubernetes.io/controller-uid") or labels.get("controller-uid", "")

    @property
    def container(self) -> ContainerState:
        """The state of the job's own container. A site may inject other containers."""
        states = (each.state for each in self.status.container_statuses if each.name == CONTAINER)
        return next(states, ContainerState())

    @property
    def started_at(self) -> datetime | None:
        details = self.container.running or self.container.terminated
        return details.started_at if details else None

    @property
    def finished(self) -> bool:
        """Whether the pod has ended and remains only as a record.

        A pod that is being deleted counts as unfinished until it is gone.
        """
        return self.status.phase in ("Succeeded", "Failed") and not self.metadata.deletion_timestamp


class Reference(Shape):
    uid: str = ""


class Event(Shape):
    involved_object: Reference
    message: str = ""
    last_timestamp: Timestamp = None
