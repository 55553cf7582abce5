"""Defines the fields of Kubernetes objects that PCM reads, and its own labels and annotations."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    Json,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
)
from pydantic.alias_generators import to_camel

CONTAINER = "main"
CHECK_CONTAINER = "check-folders"
NODES_SERVICE = "pcm-nodes"
"""The headless Service that gives the pods of a job with several nodes their DNS names."""

INSTALLATION_LABEL = "pcm/installation"
NAME_LABEL = "pcm/name"
KIND_LABEL = "pcm/kind"
SERVICE_LABEL = "pcm/service"
HELPER_LABEL = "pcm/helper"
STOP_ANNOTATION = "pcm/stopped"
STARTED_ANNOTATION = "pcm/started-at"
OUTCOME_ANNOTATION = "pcm/outcome"
RANK_ANNOTATION = "batch.kubernetes.io/job-completion-index"
SECRET_ANNOTATION = "pcm/secret"
SECRET_AWAITED, SECRET_CREATED = "awaited", "created"
HAS_OUTPUTS = "[pcm: has outputs]"
"""The end of the termination message of a container that left files in its default output."""

_NO_RECORD = "ContainerStatusUnknown"
"""The kubelet's reason for ending a container that never ran, or whose record it has lost."""


def _timestamp_or_none(value: object, parse: ValidatorFunctionWrapHandler) -> datetime | None:
    """Parse a time, or return None if it is invalid, so that it cannot hide a job's status.

    Kubernetes gives 1970 as the start of a container that never ran, so that is None too.
    """
    try:
        timestamp: datetime = parse(value)
    except ValidationError:
        return None
    return timestamp if timestamp and timestamp.year > 1970 else None


def _none_if_invalid(value: object, parse: ValidatorFunctionWrapHandler) -> object:
    """Parse an annotation, or return None if someone has edited it into something else."""
    try:
        return parse(value)
    except ValidationError:
        return None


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


class Outcome(BaseModel):
    """How a job's work ended. PCM stores it on a Job whose pods it then has deleted."""

    model_config = ConfigDict(frozen=True)

    succeeded: bool
    message: str | None = None
    exit_code: int | None = None
    started_at: Timestamp = None
    ended_at: Timestamp = None
    has_outputs: bool = False


class Annotations(Shape):
    stopped: str | None = Field(None, alias=STOP_ANNOTATION)
    secret: str | None = Field(None, alias=SECRET_ANNOTATION)
    started_at: Timestamp = Field(None, alias=STARTED_ANNOTATION)
    outcome: Annotated[Json[Outcome] | None, WrapValidator(_none_if_invalid)] = Field(
        None, alias=OUTCOME_ANNOTATION
    )
    rank: Annotated[int | None, WrapValidator(_none_if_invalid)] = Field(
        None, alias=RANK_ANNOTATION
    )


class Metadata(Shape):
    name: str
    uid: str
    labels: dict[str, str] = {}
    annotations: Annotations = Annotations.model_validate({})
    creation_timestamp: Timestamp = None
    deletion_timestamp: Timestamp = None


class Condition(Shape):
    type: str
    status: str
    reason: str = ""
    message: str = ""
    last_transition_time: Timestamp = None


class JobSpec(Shape):
    suspend: bool = False
    completions: int | None = None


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
        """Whether PCM has asked the controller to delete the pods and end the Job."""
        return self.metadata.annotations.stopped is not None

    @property
    def awaits_secret(self) -> bool:
        """Whether PCM made it suspended, and has neither started nor ended it since."""
        awaited = self.metadata.annotations.secret == SECRET_AWAITED
        return awaited and self.spec.suspend and not self.stop_requested

    @property
    def nodes(self) -> int:
        return self.spec.completions or 1

    @property
    def is_pcms(self) -> bool:
        """Whether PCM made it. A copy that someone made has PCM's labels, but another name."""
        return self.metadata.labels.get(NAME_LABEL) == self.metadata.name


class StateDetails(Shape):
    """The details of a container's state, whether it is waiting, running or terminated."""

    reason: str = ""
    message: str = ""
    started_at: Timestamp = None
    finished_at: Timestamp = None
    exit_code: int | None = None

    @field_validator("exit_code")
    @classmethod
    def _ignore_placeholder(cls, code: int | None, fields: ValidationInfo) -> int | None:
        """Without a record the kubelet writes 137, whatever the program's exit code was."""
        return None if fields.data.get("reason") == _NO_RECORD else code


class ContainerState(Shape):
    waiting: StateDetails | None = None
    running: StateDetails | None = None
    terminated: StateDetails | None = None

    @property
    def has_run(self) -> bool:
        """Whether the kubelet has a record of the container running or ending."""
        details = self.running or self.terminated
        return details is not None and details.reason != _NO_RECORD


class ContainerStatus(Shape):
    name: str
    state: ContainerState = ContainerState()
    last_state: ContainerState = ContainerState()

    @property
    def is_lost(self) -> bool:
        """Whether the container was running when the kubelet lost its record of it.

        That often happens at an eviction. The state then looks as if the container had never run.
        """
        earlier = self.last_state.terminated
        return earlier is not None and earlier.reason == _NO_RECORD and not self.state.has_run


class PodStatus(Shape):
    phase: str = "Pending"
    reason: str = ""
    message: str = ""
    conditions: list[Condition] = []
    start_time: Timestamp = None
    init_container_statuses: list[ContainerStatus] = []
    container_statuses: list[ContainerStatus] = []


class PodSpec(Shape):
    active_deadline_seconds: int | None = None


class Pod(Shape):
    metadata: Metadata
    spec: PodSpec = PodSpec()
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
    def is_pcms(self) -> bool:
        """Whether it belongs to a Job that PCM made, and is not a copy that has PCM's labels."""
        labels = self.metadata.labels
        job_name = labels.get("batch.kubernetes.io/job-name") or labels.get("job-name", "")
        return bool(self.job_id) and job_name == labels.get(NAME_LABEL)

    @property
    def rank(self) -> int:
        """Which of its job's nodes the pod is, from 0."""
        return self.metadata.annotations.rank or 0

    def condition(self, type: str) -> Condition | None:
        return next((each for each in self.status.conditions if each.type == type), None)

    @property
    def container(self) -> ContainerState:
        """The state of the job's own container. A site may inject other containers."""
        states = (each.state for each in self.status.container_statuses if each.name == CONTAINER)
        return next(states, ContainerState())

    @property
    def container_is_lost(self) -> bool:
        """Whether the job's own container ran, but its start, end and exit code are unknown."""
        statuses = self.status.container_statuses
        return any(each.is_lost for each in statuses if each.name == CONTAINER)

    @property
    def started_at(self) -> datetime | None:
        details = self.container.running or self.container.terminated
        return details.started_at if details else None

    @property
    def held_open(self) -> bool:
        """Whether the job's own container has ended, but an injected one keeps the pod alive.

        The kubelet ends a native sidecar itself, and those are listed with the init containers.
        """
        states = (each.state for each in self.status.container_statuses)
        return bool(self.container.terminated) and not all(each.terminated for each in states)

    @property
    def failed_init_container(self) -> ContainerStatus | None:
        """The init container whose failure kept the job's own container from starting.

        Init containers start in order, so it is the last one that ran. Any before it that have an
        exit code are native sidecars, which the kubelet killed.
        """
        if self.container.has_run or self.container_is_lost:
            return None
        ran = [
            each
            for each in self.status.init_container_statuses
            if (end := each.state.terminated) and end.exit_code
        ]
        return ran[-1] if ran else None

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
    reason: str = ""
    message: str = ""
    last_timestamp: Timestamp = None
