"""Defines the settings of `type: octopus`."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import Duration, Text, Url, one_of, parsed_by
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.settings import SecretSetting

DEFAULT_WORKSPACE = "default-workspace"

_DIALECTS = {"native": "native", "gateway": "gateway"}
_GATEWAY_FIELDS = (
    *("name", "resourcePool", "isDistributed", "config", "imageId", "imageUrl"),
    *("algorithmId", "algorithmVersion", "dataSetId", "dataSetVersion"),
)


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
    """The only resource pool to use. By default each pool that may be used is a queue."""
    workspace: Annotated[str, parsed_by(_workspace)] = DEFAULT_WORKSPACE
    base_path: Annotated[str, parsed_by(_base_path)] = "/openaiserver"
    cards: dict[Name, Name] = Field(default_factory=dict)
    """The card behind each of the site's own resource keys, or `none` where it is not a card."""
    log_lag: Duration = timedelta(seconds=15)
    """How long after a job's end its log may still grow.

    Octopus's chart keeps the defaults of Filebeat, which looks for new lines every 10 seconds, and
    of Logstash, which writes them out every 2.
    """
    output_lag: Duration = timedelta(minutes=1)
    """How long PCM looks for an ended job's model before it concludes that there is none."""

    dialect: Annotated[Literal["native", "gateway"], one_of(_DIALECTS)] = "native"
    addr: Url | None = None
    """The URL of Octopus itself, when `url` is that of a gateway."""
    gateway_fields: tuple[Name, ...] = _GATEWAY_FIELDS
    """The fields of a new job that the gateway passes on."""
    gateway_keys: dict[Name, Name] = Field(default_factory=dict)
    """The gateway's spelling of each JSON key that it does not spell as Octopus does."""

    @property
    def site_url(self) -> str:
        return self.addr or self.url

    def connect(self, site: Site) -> Adapter:
        from pcm.platforms.octopus.adapter import OctopusAdapter
        from pcm.platforms.octopus.gateway import GatewayTransport
        from pcm.platforms.octopus.native import NativeTransport

        transport = GatewayTransport if self.dialect == "gateway" else NativeTransport
        return OctopusAdapter(self, site, transport(self, site))

    @model_validator(mode="after")
    def _check_gateway_keys(self) -> Self:
        if self.dialect == "gateway" and self.addr is None:
            raise FieldError(
                "gateway needs addr, the root of the Octopus site behind it", "dialect"
            )
        for key in ("addr", "gateway_fields", "gateway_keys"):
            if key in self.model_fields_set and self.dialect != "gateway":
                raise FieldError("is only for dialect: gateway", key)
        return self
