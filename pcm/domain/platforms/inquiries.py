"""What can be asked of a platform on request, and what it answers."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal
from urllib.parse import urlsplit

from pcm.domain.platforms.abilities import Extra

Listing = Literal["images", "datasets", "algorithms"]


@dataclass(frozen=True, kw_only=True)
class Load:
    """How busy one queue or centre is. What the platform does not say is None."""

    centre: str = ""
    queue: str = ""
    resource: str | None = None
    """What `capacity` and `used` count: `cpu`, a card's name, or the platform's own word."""
    capacity: float | None = None
    used: float | None = None
    running: int | None = None
    waiting: int | None = None

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"centre": self.centre or None, "queue": self.queue or None}


@dataclass(frozen=True)
class Asset:
    """An image, dataset or algorithm. `reference` is what a job document would say."""

    reference: str
    name: str

    def to_json(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True, kw_only=True)
class Inquiry:
    id: str
    platform: str
    topic: Extra
    attempt: str | None = None
    """The notebook whose token is wanted."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """It has the field for its inquiry's topic, or else the problem."""

    token: str | None = field(default=None, repr=False)
    assets: tuple[Asset, ...] = ()
    load: tuple[Load, ...] = ()
    balance: Decimal | None = None
    problem: str | None = None


def with_token(endpoint: str, token: str | None) -> str:
    """`token` is a query string, which joins any that the endpoint has."""
    parts = urlsplit(endpoint)
    return parts._replace(query="&".join(filter(None, (parts.query, token)))).geturl()
