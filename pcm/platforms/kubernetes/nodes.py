"""Defines the fields of a Kubernetes node that PCM reads."""

from pydantic import Field

from pcm.platforms.kubernetes.objects import Metadata, Shape


class Taint(Shape):
    key: str
    effect: str


class NodeSpec(Shape):
    taints: list[Taint] = Field(default_factory=list)


class NodeStatus(Shape):
    allocatable: dict[str, str] = Field(default_factory=dict)


class Node(Shape):
    metadata: Metadata
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()
