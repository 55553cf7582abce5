"""Registered users, their tokens, and the answer to "who am I?"."""

import unicodedata
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from pcm.domain.identity.principal import Role
from pcm.domain.json_types import JsonRecord

TOKENS_KEPT_FOR = timedelta(days=7)
"""How long an expired or revoked token stays listed, and is refused with that reason."""


@dataclass(frozen=True, kw_only=True)
class User(JsonRecord):
    """A person or a program that may call the server."""

    name: str
    role: Role = Role.USER
    disabled: bool = False
    """Whether the server refuses the user's tokens and sign-ins, and whoever acts for the user."""
    manages: frozenset[str] = frozenset()
    """The organisations that the user manages."""
    oidc_subject: str | None = None
    """The OpenID Connect identity that signs in under this name, as `ISSUER#SUBJECT`."""
    created_at: datetime

    @property
    def administers(self) -> bool:
        return self.role is Role.OPERATOR and not self.disabled


class UserFilter(NamedTuple):
    """Selects users. None matches anything."""

    search: str = ""
    """A part of the name, in any letter case."""
    role: Role | None = None
    disabled: bool | None = None


class TokenState(StrEnum):
    """Whether a token still works. An active one is refused too while its user is disabled."""

    ACTIVE = "active"
    EXPIRED = "expired"
    REVOKED = "revoked"


@dataclass(frozen=True, kw_only=True)
class Token(JsonRecord):
    """What is known about a bearer token. The token itself is not stored."""

    id: str
    """Names the token in lists and in the audit trail. It is not a secret."""
    user: str
    state: TokenState
    description: str | None = None
    from_sign_in: bool = False
    """Whether the user got the token by signing in, and not from an operator."""
    created_at: datetime
    expires_at: datetime
    revoked_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class NewToken(Token):
    """A token that has just been made. This is the only time that it is shown."""

    token: str = field(repr=False)
    """The secret to send as `Authorization: Bearer TOKEN`."""


@dataclass(frozen=True, kw_only=True)
class Identity(JsonRecord):
    """Who the caller is."""

    name: str
    role: Role
    on_behalf_of: str | None = None
    """The user for whom the caller acts, with only a plain user's rights."""
    orgs: frozenset[str] = frozenset()
    """The organisations of which the caller, or the user acted for, is a member."""
    manages: frozenset[str] = frozenset()
    """The organisations that the caller manages."""
    direct: bool = False
    """Whether the caller uses the database itself, and so may do everything."""
    credential: Token | None = None
    """The token that the caller presented, if any."""


def folded(name: str) -> str:
    """Return what is the same for names that differ only in letter case or in Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
