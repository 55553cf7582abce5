"""Defines the `api` section of the configuration, which only the HTTP server reads."""

import ipaddress
import re
from datetime import timedelta
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pcm.domain.parsing.field_errors import FieldError, quoted
from pcm.domain.parsing.fields import Count, Duration, Form, Label, Rate, Text, Url, as_mapping
from pcm.platforms.settings import FormWithSecrets, SecretSetting


def _check_header(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise ValueError("expected a header's name, such as X-Forwarded-User")
    return name


def _check_network(text: str) -> str:
    try:
        network = ipaddress.ip_network(text)
    except ValueError:
        raise ValueError(
            f"{quoted(text)} is neither an address nor a network such as 10.0.5.0/24"
        ) from None
    if network.prefixlen == 0:
        raise ValueError(f"{text} would let anybody claim any name; give the proxy's own address")
    return text


def _check_not_empty(networks: tuple[str, ...]) -> tuple[str, ...]:
    if not networks:
        raise ValueError("must name at least one address")
    return networks


class OidcSettings(FormWithSecrets):
    """Sign-in through an OpenID Connect provider."""

    issuer: Url
    client_id: Text
    client_secret: SecretSetting | None = None
    scopes: tuple[Text, ...] = ("profile", "email")
    """What to ask the provider for, besides `openid`."""
    username_claim: Text = "preferred_username"
    groups_claim: Text = "groups"
    groups: Annotated[dict[Text, Label], BeforeValidator(as_mapping)] = Field(default_factory=dict)
    """The organisation for each of the provider's groups."""
    token_lifetime: Duration = timedelta(days=1)
    rate_limit: Rate = 10.0
    """How many sign-in requests one address may make in a second, on average, to each server."""


class TrustedProxySettings(Form):
    """A reverse proxy that authenticates people itself, and names them in a header."""

    header: Annotated[Text, AfterValidator(_check_header)]
    addresses: Annotated[
        tuple[Annotated[Text, AfterValidator(_check_network)], ...],
        AfterValidator(_check_not_empty),
    ]

    def trusts(self, peer: str) -> bool:
        address = ipaddress.ip_address(peer)
        return any(address in ipaddress.ip_network(each) for each in self.addresses)


class ApiSettings(Form):
    rate_limit: Rate = 200.0
    """How many requests one token may make in a second, on average, to each server."""
    max_streams: Annotated[Count, Field(ge=1)] = 4000
    """How many streams and waiting requests each server keeps open."""
    max_streams_per_token: Annotated[Count, Field(ge=1)] = 1000
    public_url: Url | None = None
    """The address at which browsers reach the server. It may have a path."""
    flower_url: Url | None = None
    """The address at which operators' browsers reach Flower. The console links to it."""
    session_lifetime: Duration = timedelta(days=7)
    """How long a browser stays signed in to the console, unless its token expires sooner."""
    oidc: OidcSettings | None = None
    trusted_proxy: TrustedProxySettings | None = None

    @model_validator(mode="after")
    def _require_public_url(self) -> Self:
        if self.oidc and not self.public_url:
            raise FieldError(
                "is required with oidc, because the provider sends people back there", "public_url"
            )
        return self
