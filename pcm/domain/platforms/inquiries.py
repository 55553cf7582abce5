"""Inquiries: questions that a caller has a worker put to a platform, and their answers."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal
from urllib.parse import urlsplit

from pcm.domain.json_types import JsonRecord
from pcm.domain.json_types.keys import (
    EMPTY_AS_NULL,
    Key,
)
from pcm.domain.platforms.abilities import Extra

Listing = Literal["images", "datasets", "algorithms"]


@dataclass(frozen=True, kw_only=True)
class Load(JsonRecord):
    """How busy one queue or centre is. A value that the platform does not report is None."""

    centre: str = ""
    queue: str = ""
    resource: str | None = None
    """What `capacity` and `used` count: `cpu`, a card's name, or the platform's own word."""
    capacity: float | None = None
    used: float | None = None
    running: int | None = None
    waiting: int | None = None

    _json_keys = (Key("centre", form=EMPTY_AS_NULL), Key("queue", form=EMPTY_AS_NULL))


@dataclass(frozen=True)
class Asset(JsonRecord):
    """An image, dataset or algorithm on a platform. A job document names it by `reference`."""

    reference: str
    name: str


@dataclass(frozen=True, kw_only=True)
class Inquiry:
    """One question for a platform. It is stored, so that the platform's worker can find it."""

    id: str
    platform: str
    topic: Extra
    attempt: str | None = None
    """For the topic `notebook_token`, the remote name of the notebook's attempt."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    """The answer to an inquiry. It has either the field for the inquiry's topic or `problem`."""

    token: str | None = field(default=None, repr=False)
    assets: tuple[Asset, ...] = ()
    load: tuple[Load, ...] = ()
    balance: Decimal | None = None
    problem: str | None = None


def with_token(endpoint: str, token: str | None) -> str:
    """Return the endpoint with `token`, a query string, added to any query that it has."""
    parts = urlsplit(endpoint)
    return parts._replace(query="&".join(filter(None, (parts.query, token)))).geturl()
