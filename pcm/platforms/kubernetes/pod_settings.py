"""Defines the settings of `type: kubernetes` that shape each pod."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from pcm.domain.parsing.fields import Flag, Form, one_of
from pcm.platforms.kubernetes.names import ObjectName
from pcm.platforms.kubernetes.pod_patch import parse_patch


class PodSettings(Form):
    image_pull_secrets: tuple[ObjectName, ...] = ()
    runtime_class: ObjectName | None = None
    limits: Flag = False
    """Whether cores and memory get limits that equal their requests."""
    security: Annotated[Literal["restricted"], one_of({"restricted": "restricted"})] | None = None
    """The Pod Security level that pods must meet."""
    pod_patch: Annotated[dict[str, Any], BeforeValidator(parse_patch)] = Field(
        default_factory=dict, repr=False
    )
    """Part of a pod, with `metadata` and `spec`, that is merged into every pod."""
