"""Defines the settings of `type: kubernetes` that shape each pod."""

from pcm.domain.parsing.fields import Form
from pcm.platforms.kubernetes.names import ObjectName


class PodSettings(Form):
    image_pull_secrets: tuple[ObjectName, ...] = ()
    runtime_class: ObjectName | None = None
