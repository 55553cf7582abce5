"""The settings of `type: octopus`."""

import re
from typing import Annotated

from pydantic import Field

from pcm.domain.fields import Text, parsed_by
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.settings import SecretSetting

DEFAULT_WORKSPACE = "default-workspace"


def _base_path(text: str) -> str:
    segments = [segment for segment in text.strip().split("/") if segment]
    if not all(re.fullmatch(r"[\w~-][\w.~-]*", segment, re.ASCII) for segment in segments):
        raise ValueError("expected a path such as /openaiserver")
    return "".join(f"/{segment}" for segment in segments)


def _workspace(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text.strip()):
        raise ValueError("expected a workspace's id, which is ASCII with no spaces")
    return text.strip()


Name = Annotated[Text, Field(min_length=1)]


class OctopusSettings(HttpSettings):
    username: Name
    password: SecretSetting
    pool: Name | None = None
    """The one resource pool to use. By default each of the user's pools is a queue."""
    workspace: Annotated[str, parsed_by(_workspace)] = DEFAULT_WORKSPACE
    base_path: Annotated[str, parsed_by(_base_path)] = "/openaiserver"
    cards: dict[Name, Name] = Field(default_factory=dict)
    """The card behind each of the site's own resource keys, or `none` where it is not a card."""

    def connect(self, site: Site) -> Adapter:
        from pcm.platforms.octopus.adapter import OctopusAdapter
        from pcm.platforms.octopus.native import NativeTransport

        return OctopusAdapter(self, site, NativeTransport(self, site))
