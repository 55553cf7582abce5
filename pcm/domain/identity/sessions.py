"""A browser's session, which stands in for the token that its user signed in with."""

from dataclasses import dataclass, field
from datetime import timedelta

from pcm.domain.errors import Forbidden
from pcm.domain.identity.principal import Role
from pcm.domain.parsing.field_errors import quoted

MAX_SESSIONS_PER_TOKEN = 20
"""A further sign-in with the same token ends its oldest session."""
SESSIONS_KEPT_FOR = timedelta(hours=1)
"""How long the row of an expired session stays before it is pruned."""


@dataclass(frozen=True)
class NewSession:
    """A session that has just begun. Only its secret's digest is stored."""

    secret: str = field(repr=False)
    lifetime: timedelta


def is_person(role: Role) -> bool:
    """Return whether somebody with this role may sign in, and so have a session."""
    return role is not Role.SERVICE


def require_person(name: str, role: Role) -> None:
    if not is_person(role):
        raise Forbidden(f"{quoted(name)} is a service, and only people sign in")
