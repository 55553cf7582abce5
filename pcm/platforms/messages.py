"""HTTP requests and replies, as adapters see them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, Self, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from pcm.platforms.errors import BadCredentials, OutcomeUnknown, PlatformError, Unreachable

MAX_REPLY_BYTES = 16 * 2**20

Shape = TypeVar("Shape", bound=BaseModel)


def path(template: str, *segments: str) -> str:
    """Fill each `{}` of a path with a value, which stays one segment whatever it holds."""
    if any(segment in ("", ".", "..") for segment in segments):
        raise PlatformError("an id in a path cannot be empty, . or ..")
    return template.format(*(quote(each, safe="", errors="replace") for each in segments))


@dataclass(frozen=True)
class Part:
    """At most `size` bytes of a file, from `offset`."""

    offset: int
    size: int


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    """From the site's root. Build it with `path` if any of it comes from a user or a platform."""
    query: Mapping[str, str | int] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    json: object = field(default=None, repr=False)
    """The body. With None there is no body, and no `Content-Type`."""
    creating: bool = False
    """It may create a job, so it is never sent twice, and a failure may be `OutcomeUnknown`."""
    part: Part | None = None
    """Return only this part of a successful reply, whether or not the server honours `Range`."""
    expected: frozenset[int] = frozenset()
    """Statuses of 3xx and 5xx that mean something here, and are returned rather than raised."""
    max_bytes: int = MAX_REPLY_BYTES
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Values in this request that no message may hold."""

    def with_secret_header(self, name: str, secret: str, *, scheme: str = "") -> Self:
        if not re.fullmatch(r"[!-~]+", secret):
            raise BadCredentials("the token has a space or a character that is not ASCII")
        headers = {**self.headers, name: f"{scheme} {secret}".lstrip()}
        return replace(self, headers=headers, secrets=(*self.secrets, secret))

    def with_bearer(self, token: str) -> Self:
        return self.with_secret_header("Authorization", token, scheme="Bearer")

    def with_secret_query(self, name: str, secret: str) -> Self:
        return replace(self, query={**self.query, name: secret}, secrets=(*self.secrets, secret))


@dataclass(frozen=True, repr=False)
class Prepared:
    """A request exactly as it will be sent, `Host` header included."""

    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes


Signer = Callable[[Prepared], Mapping[str, str]]
"""Gives the headers to add to a request."""


@dataclass(frozen=True)
class Reply:
    request: Request
    status: int
    headers: Mapping[str, str] = field(repr=False)
    """Names match in any letter case."""
    body: bytes = field(repr=False)

    def parse(self, shape: type[Shape]) -> Shape:
        return self.check(shape, self.json())

    def json(self) -> Any:
        """The body, with fractions as exact `Decimal`s."""
        try:
            return json.loads(self.body, parse_float=Decimal)
        except (ValueError, ArithmeticError, RecursionError):
            pass
        # Raised out here so that the error does not carry the body along as its context.
        raise self.garbled(f"HTTP {self.status} with a body that is not JSON")

    def check(self, shape: type[Shape], data: object) -> Shape:
        """Read something out of this reply, such as the payload of an envelope."""
        try:
            return shape.model_validate(data)
        except ValidationError as error:
            where = next(iter(error.errors()[0]["loc"]), "content")
        raise self.garbled(f"the reply has no valid {where}")

    def garbled(self, why: str) -> PlatformError:
        """The error for a reply that settles nothing. Clean any of the platform's words first."""
        error = OutcomeUnknown if self.request.creating else Unreachable
        return error(f"{self.request.method} {self.request.path[:120]}: {why}")
