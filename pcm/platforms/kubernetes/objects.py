"""The parts of Kubernetes' objects that the adapter reads, and the marks that it puts on them."""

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


def _moment(value: object, parse: ValidatorFunctionWrapHandler) -> datetime | None:
    """A container that never ran started in 1970. A bad time must not hide a job's status."""
    try:
        moment: datetime = parse(value)
    except ValidationError:
        return None
    return moment if moment and moment.year > 1970 else None


Moment = Annotated[AwareDatetime | None, WrapValidator(_moment)]


class Shape(BaseModel):
    model_config = ConfigDict(frozen=True, alias_generator=to_camel, hide_input_in_errors=True)


class StatusDetails(Shape):
    kind: str = ""


class Status(Shape):
    """The API server's own refusal, as opposed to a proxy's."""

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
    started_at: Moment = Field(None, alias=STARTED_ANNOTATION)


class Metadata(Shape):
    name: str
    uid: str
    labels: dict[str, str] = {}
    annotations: Annotations = Annotations.model_validate({})
    deletion_timestamp: Moment = None


class Condition(Shape):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    last_transition_time: Moment = None


class JobSpec(Shape):
    suspend: bool = False


class JobStatus(Shape):
    conditions: list[Condition] = []


class Job(Shape):
    metadata: Metadata
    spec: JobSpec
    status: JobStatus = JobStatus()

    def condition(self, *types: str) -> Condition | None:
        """The first of these that holds."""
        holding = {each.type: each for each in self.status.conditions if each.status == "True"}
        return next((holding[each] for each in types if each in holding), None)

    @property
    def ending(self) -> Condition | None:
        return self.condition("Complete", "Failed")

    @property
    def told_to_stop(self) -> bool:
        return self.metadata.annotations.stopped is not None


class Activity(Shape):
    """A container's waiting, running or ending."""

    reason: str = ""
    message: str = ""
    started_at: Moment = None
    finished_at: Moment = None
    exit_code: int | None = None


class ContainerState(Shape):
    waiting: Activity | None = None
    running: Activity | None = None
    terminated: Activity | None = None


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
        """From a label, which outlasts the owner reference when the Job alone is deleted."""
        labels = self.metadata.labels
        return labels.get("batch.kubernetes.io/controller-uid") or labels.get("controller-uid", "")

    @property
    def container(self) -> ContainerState:
        """The job's own container. A site may inject others."""
        states = (each.state for each in self.status.container_statuses if each.name == CONTAINER)
        return next(states, ContainerState())

    @property
    def started_at(self) -> datetime | None:
        activity = self.container.running or self.container.terminated
        return activity.started_at if activity else None

    @property
    def at_rest(self) -> bool:
        """It ended and stays as a record. One that is being deleted counts until it is gone."""
        return self.status.phase in ("Succeeded", "Failed") and not self.metadata.deletion_timestamp


class Reference(Shape):
    uid: str = ""


class Event(Shape):
    involved_object: Reference
    message: str = ""
    last_timestamp: Moment = None


class Taint(Shape):
    key: str
    effect: str


class NodeSpec(Shape):
    taints: list[Taint] = []


class NodeStatus(Shape):
    allocatable: dict[str, str] = {}


class Node(Shape):
    metadata: Metadata
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()
