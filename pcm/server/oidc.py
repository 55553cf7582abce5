"""Talks to the OpenID Connect provider through Authlib. Every function here blocks.

Nothing is kept from one call to the next, so any server can finish what another began, and a
change to the provider's keys or to the client's secret needs no restart.
"""

import hashlib
import logging
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Self
from urllib.parse import quote, unquote

from authlib.integrations.base_client import (
    BaseApp,
    FrameworkIntegration,
    InvalidIDTokenError,
    OAuth2Mixin,
    OAuthError,
    OpenIDMixin,
)
from authlib.integrations.requests_client import OAuth2Session
from requests import Response

from pcm.api_settings import OidcSettings
from pcm.domain.errors import Forbidden, ServerUnavailable, Unauthorized
from pcm.domain.parsing.fields import as_exact_label
from pcm.services.identity.sign_in import Person

log = logging.getLogger(__name__)

CONSOLE_STATE = "console-"
"""Begins the state of a sign-in to the console, to tell it apart once its cookie has expired."""

_CALL_SECONDS = 5
# Percent-encoding can triple a page's address, which must then fit in a cookie of 4,096 bytes.
_MAX_PAGE_LENGTH = 1300


class _Provider(OAuth2Mixin[Response], OpenIDMixin, BaseApp[Response]):
    """Authlib's client, without any web framework's session."""

    client_cls = OAuth2Session


@dataclass(frozen=True)
class Flow:
    """The secrets of one sign-in, which only the person's browser keeps.

    The state and the nonce appear in URLs. They are digests of the PKCE verifier, so somebody who
    sees those URLs cannot make the cookie that belongs to them.
    """

    verifier: str = field(repr=False)
    page: str = ""
    """The console's page that the person asked for. It is empty if they came for a token."""

    @classmethod
    def new(cls, page: str = "") -> Self:
        return cls(secrets.token_hex(32), page if len(page) <= _MAX_PAGE_LENGTH else "/")

    @classmethod
    def from_cookie(cls, value: str) -> Self | None:
        match = re.fullmatch(r"([0-9a-f]{64})(%2F.*|)", value)
        return cls(match[1], unquote(match[2])) if match else None

    @property
    def cookie(self) -> str:
        return self.verifier + quote(self.page, safe="")

    @property
    def state(self) -> str:
        return (CONSOLE_STATE if self.page else "") + self._derive("state")

    @property
    def nonce(self) -> str:
        return self._derive("nonce")

    def _derive(self, purpose: str) -> str:
        return hashlib.sha256(f"{purpose} {self.verifier}".encode()).hexdigest()


def authorization_url(settings: OidcSettings, callback: str, flow: Flow) -> str:
    """Return the provider's address at which the person signs in."""
    with _translating_errors():
        request = _provider(settings, None).create_authorization_url(
            callback, state=flow.state, nonce=flow.nonce, code_verifier=flow.verifier
        )
        return str(request["url"])


def identify(settings: OidcSettings, callback: str, flow: Flow, code: str) -> Person:
    """Exchange the code for an ID token, which Authlib verifies, and return who has signed in."""
    with _translating_errors():
        secret = settings.client_secret
        provider = _provider(settings, secret.reveal() if secret else None)
        token = provider.fetch_access_token(callback, code=code, code_verifier=flow.verifier)
        if (verified := provider.parse_id_token(token, flow.nonce)) is None:
            raise ValueError("the provider sent no ID token")
        claims = dict(verified)
        needed = {settings.username_claim} | ({settings.groups_claim} if settings.groups else set())
        # Some providers put little in the ID token, and give the rest only when they are asked.
        if needed - claims.keys() and "userinfo_endpoint" in provider.server_metadata:
            claims = dict(provider.userinfo(token={**token, "userinfo": verified})) | claims
    return _person(settings, claims)


def _provider(settings: OidcSettings, client_secret: str | None) -> _Provider:
    return _Provider(
        FrameworkIntegration("oidc"),
        client_id=settings.client_id,
        client_secret=client_secret,
        server_metadata_url=f"{settings.issuer}/.well-known/openid-configuration",
        client_kwargs={
            "scope": " ".join(dict.fromkeys(["openid", *settings.scopes])),
            "code_challenge_method": "S256",
            "default_timeout": _CALL_SECONDS,
        },
    )


@contextmanager
def _translating_errors() -> Iterator[None]:
    """Log whatever goes wrong with the provider, and raise an error that a stranger may read."""
    try:
        yield
    except Exception as error:
        log.warning("sign-in failed at the provider: %s: %r", type(error).__name__, str(error))
        if isinstance(error, InvalidIDTokenError):
            raise Unauthorized("the provider's ID token is not valid for this sign-in") from None
        if isinstance(error, OAuthError) and error.error == "invalid_grant":
            raise Unauthorized("this sign-in has expired or was used already") from None
        raise ServerUnavailable(
            "the sign-in provider cannot be used now; the server's log has the cause"
        ) from None


def _person(settings: OidcSettings, claims: Mapping[str, Any]) -> Person:
    if settings.username_claim == "email" and claims.get("email_verified") in (False, "false"):
        raise Forbidden("the provider has not verified your email address")
    groups = claims.get(settings.groups_claim)
    listed = groups if isinstance(groups, list) else [groups]
    return Person(
        subject=f"{claims['iss']}#{_label(claims, 'sub')}",
        name=_label(claims, settings.username_claim),
        groups=frozenset(each for each in listed if isinstance(each, str)),
    )


def _label(claims: Mapping[str, Any], claim: str) -> str:
    if (value := claims.get(claim)) is None:
        raise Forbidden(f"the provider sent no claim {claim}; see api.oidc's scopes and claims")
    try:
        return as_exact_label(value)
    except ValueError as error:
        raise Forbidden(f"the provider's claim {claim} is unusable: {error}") from None
