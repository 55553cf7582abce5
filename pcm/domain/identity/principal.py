"""The caller of a request: what they presented, and who that makes them."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum


class Role(StrEnum):
    """What a caller may do. docs/access.md has the table."""

    USER = "user"
    VIEWER = "viewer"
    SERVICE = "service"
    OPERATOR = "operator"


@dataclass(frozen=True, kw_only=True)
class Principal:
    """A caller whose identity has been established."""

    name: str
    role: Role
    manages: frozenset[str] = frozenset()
    """The organisations that the caller manages."""
    on_behalf_of: str | None = None
    """The user for whom the caller acts. The caller then has only that plain user's rights."""
    direct: bool = False
    """Whether the caller reaches the database or the broker, and so does not use the server."""
    token_id: str | None = None
    """The id of the token that the caller presented, if any."""

    @property
    def user(self) -> str:
        """The user whose jobs count as the caller's own."""
        return self.on_behalf_of or self.name

    @property
    def actor(self) -> str:
        """How events name the caller, such as `portal for alice`."""
        return f"{self.name} for {self.on_behalf_of}" if self.on_behalf_of else self.name


DIRECT = Principal(name="", role=Role.OPERATOR, direct=True)
"""Workers, and clients that have the database's password. They are trusted with everything."""


@dataclass(frozen=True, kw_only=True)
class Credential:
    """What a request presents as proof: a token, a session, or a name from a trusted proxy."""

    token_digest: str | None = field(default=None, repr=False)
    session_digest: str | None = field(default=None, repr=False)
    proxy_user: str | None = None
    on_behalf_of: str | None = None


def token_digest(token: str) -> str:
    """Return the form in which a token is stored.

    A token is long and random, so it needs neither a salt nor a slow hash.
    """
    return hashlib.sha256(token.encode()).hexdigest()
