"""Defines the settings of `type: openi`."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from pcm.domain import cards
from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import Duration, Flag, Text, one_of, parsed_by
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.settings import SecretSetting

NAME_PATTERN = r"(?!\.\.?(?:[/:]|$))[A-Za-z0-9_.-]+"
"""The name of an account or of a repository."""

_GATEWAY_KEYS = ("repositories", "token_parameter", "key_style", "task_key", "page_key")


def _name(text: str) -> str:
    if not re.fullmatch(NAME_PATTERN, text.strip()):
        raise ValueError("expected a name of letters, digits, _ . and -")
    return text.strip()


def _repository(text: str) -> str:
    if not re.fullmatch(rf"({NAME_PATTERN}:)?{NAME_PATTERN}", text.strip()):
        raise ValueError("expected repository or owner:repository")
    return text.strip()


def _choice(*words: str) -> BeforeValidator:
    return one_of({word: word for word in words})


Name = Annotated[str, parsed_by(_name)]
ComputeSource = Annotated[str, _choice(*cards.ACCELERATORS)]


class OpenISettings(HttpSettings):
    username: Name
    """The default owner of repositories."""
    token: SecretSetting
    account: Name | None = None
    """The account that the token belongs to, if that is not `username`."""
    dialect: Annotated[Literal["native", "gateway"], _choice("native", "gateway")] = "native"
    compute_sources: Annotated[tuple[ComputeSource, ...], Field(min_length=1)] = cards.ACCELERATORS
    custom_ports: Flag = False
    """Whether the account has the right to choose a service's port."""
    workdir_repository: Annotated[str, parsed_by(_repository)] | None = None
    """A private repository, to which PCM pushes a branch for each snapshot of a `workdir`."""
    output_lag: Duration = timedelta(minutes=2)
    """How long PCM distrusts an ended job's empty list of outputs."""

    repositories: tuple[Name, ...] = ()
    """Repositories of `username` that the gateway's own list leaves out."""
    token_parameter: Text = "access_token"
    key_style: Annotated[Literal["both", "snake", "camel"], _choice("both", "snake", "camel")] = (
        "both"
    )
    task_key: Text | None = None
    """The key under which a new job's fields are nested. By default they are at the top level."""
    page_key: Text = "page"

    def connect(self, site: Site) -> Adapter:
        from pcm.platforms.openi.adapter import OpenIAdapter
        from pcm.platforms.openi.gateway import GatewayTransport
        from pcm.platforms.openi.native import NativeTransport
        from pcm.platforms.openi.transfers import Transfers

        if self.dialect == "gateway":
            return OpenIAdapter(self, site, GatewayTransport(self, site))
        transport = NativeTransport(self, site)
        return OpenIAdapter(self, site, transport, Transfers(self, site, transport))

    @model_validator(mode="after")
    def _check_gateway_keys(self) -> Self:
        for key in _GATEWAY_KEYS:
            if key in self.model_fields_set and self.dialect != "gateway":
                raise FieldError("is only for dialect: gateway", key)
        if self.workdir_repository and self.dialect != "native":
            raise FieldError("is only for dialect: native", "workdir_repository")
        return self
