"""Defines the fields of a Kubernetes node that PCM reads."""

import re
from typing import Any, Self

from pydantic import Field, ModelWrapValidatorHandler, ValidationError, model_validator

from pcm.platforms.kubernetes.objects import Shape

# Kubernetes, autoscalers and network plug-ins put these taints on a node that is starting,
# cordoned, unhealthy or about to be replaced.
_PASSING_TAINT = re.compile(
    r"node\.(cloudprovider\.)?kubernetes\.io/.+"
    r"|ToBeDeletedByClusterAutoscaler|[a-z-]+\.cluster-autoscaler\.kubernetes\.io/.+"
    r"|karpenter\.sh/(disrupted|disruption|unregistered)"
    r"|cloud\.google\.com/impending-node-termination"
    r"|.+/agent-not-ready"
)


class Taint(Shape):
    key: str
    effect: str

    @property
    def repels(self) -> bool:
        return self.effect != "PreferNoSchedule"

    @property
    def passing(self) -> bool:
        """Whether it goes away by itself, so that a job can wait for the node."""
        return bool(_PASSING_TAINT.fullmatch(self.key))


class NodeMetadata(Shape):
    name: str
    labels: dict[str, str] = Field(default_factory=dict)


class NodeSpec(Shape):
    taints: list[Taint] = Field(default_factory=list)


class NodeStatus(Shape):
    allocatable: dict[str, str] = Field(default_factory=dict)
    capacity: dict[str, str] = Field(default_factory=dict)
    """Unlike `allocatable`, this also counts the cards that are unhealthy."""


class Node(Shape):
    metadata: NodeMetadata
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()
    flaw: str | None = None
    """Why the node could not be read. It then has only a name."""

    @model_validator(mode="wrap")
    @classmethod
    def _keep_if_unreadable(cls, data: Any, parse: ModelWrapValidatorHandler[Self]) -> Self:
        """Raise no error, because one node's would make the whole list unreadable."""
        try:
            return parse(data)
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"])) or "content"
        try:
            name = str(data["metadata"]["name"])
        except (KeyError, TypeError):
            name = "with no name"
        return parse({"metadata": {"name": name}, "flaw": f"it has no valid {where}"})
