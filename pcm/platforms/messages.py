"""HTTP requests and replies, as adapters see them."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Self, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, ValidationError

from pcm.domain.fast_records import copy_with
from pcm.platforms.errors import BadCredentials, OutcomeUnknown, PlatformError, Unreachable

MAX_REPLY_BYTES = 16 * 2**20

Shape = TypeVar("Shape", bound=BaseModel)

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
# An escaped backslash and a whole surrogate pair are matched only so that they are passed over.
_ESCAPES = re.compile(
    r"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>\\ud[89a-f][0-9a-f]{2})",
    re.IGNORECASE,
)


def decode_json(body: bytes) -> Any:
    """Return a JSON document, with fractions as exact `Decimal`s.

    A list may hold other people's text, which some servers pass on unchecked. So that it cannot
    spoil the whole reply, control characters are allowed in strings, and bytes that are not UTF-8
    and halves of surrogate pairs are read as U+FFFD.
    """
    text = body.decode("utf-8-sig", errors="replace")
    if _SURROGATE_ESCAPE.search(text):
        text = _ESCAPES.sub(lambda match: "\ufffd" if match["half"] else match[0], text)
    return json.loads(text, parse_float=Decimal, strict=False)


def path(template: str, *segments: str) -> str:
    """Return the path with each `{}` replaced by a value, quoted so that it stays one segment.

    This raises `PlatformError` for an empty value, `.` or `..`, which would name another route.
    """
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
    """An HTTP request for `HttpClient.send`."""

    method: str
    path: str
    """Relative to the site's root. Build it with `path` if a user or a platform supplies a part."""
    query: Mapping[str, str | int] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    json: object = field(default=None, repr=False)
    """The body. With None there is no body, and no `Content-Type`."""
    creating: bool = False
    """Set this on every request that may create a job.

    The worker then checks its lease before sending, the request is never sent twice, and a failure
    is `OutcomeUnknown` unless the request is proved unsent. Without it, a lost reply would be
    `Unreachable`, and PCM could run the job on a second platform.
    """
    part: Part | None = None
    """Return only this part of a successful reply, whether or not the server honours `Range`."""
    expected: frozenset[int] = frozenset()
    """Statuses of 3xx and 5xx that the adapter wants to read. They are returned, not raised."""
    max_bytes: int = MAX_REPLY_BYTES
    """A reply that is larger than this after decompression counts as no reply."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Values in this request that the client's redactor must remove from messages."""
    signed_target: str | None = field(default=None, repr=False)
    """The path and query of a signed URL, which are sent unchanged. `path` is then only a label."""

    def with_secret_header(self, name: str, secret: str, *, scheme: str = "") -> Self:
        """Return a copy with the secret in a header. Raise `BadCredentials` if it cannot be."""
        if not re.fullmatch(r"[!-~]+", secret):
            raise BadCredentials("the token has a space or a character that is not ASCII")
        headers = {**self.headers, name: f"{scheme} {secret}".lstrip()}
        return copy_with(self, headers=headers, secrets=(*self.secrets, secret))

    def with_bearer(self, token: str) -> Self:
        """Return a copy with the header `Authorization: Bearer <token>`."""
        return self.with_secret_header("Authorization", token, scheme="Bearer")

    def with_secret_query(self, name: str, secret: str) -> Self:
        """Return a copy with the secret as a query parameter."""
        return copy_with(self, query={**self.query, name: secret}, secrets=(*self.secrets, secret))


@dataclass(frozen=True, repr=False)
class Prepared:
    """A request exactly as it will be sent, `Host` header included."""

    method: str
    url: str
    headers: Mapping[str, str]
    body: bytes


Signer = Callable[[Prepared], Mapping[str, str]]
"""A function that returns the headers to add to a request."""


@dataclass(frozen=True)
class Reply:
    """A complete HTTP reply.

    For a body that they cannot read, `parse`, `json` and `check` raise the error from `garbled`.
    """

    request: Request
    status: int
    headers: Mapping[str, str] = field(repr=False)
    """Names match in any letter case."""
    body: bytes = field(repr=False)

    def parse(self, shape: type[Shape]) -> Shape:
        """Return the JSON body as this model."""
        return self.check(shape, self.json())

    def json(self) -> Any:
        """Return the body as JSON, read as `decode_json` reads it."""
        try:
            return decode_json(self.body)
        except (ValueError, ArithmeticError, RecursionError):
            pass
        # This is outside the `except`, so that the error's context does not contain the body.
        raise self.garbled(f"HTTP {self.status} with a body that is not JSON")

    def check(self, shape: type[Shape], data: object) -> Shape:
        """Return data from this reply, such as the payload of an envelope, as this model."""
        try:
            return shape.model_validate(data)
        except ValidationError as error:
            where = next(iter(error.errors()[0]["loc"]), "content")
        raise self.garbled(f"the reply has no valid {where}")

    def garbled(self, why: str) -> PlatformError:
        """Return the error to raise when this reply does not say what happened.

        That is `OutcomeUnknown` for a create, and `Unreachable` otherwise. If `why` quotes the
        platform, pass it through the client's `redactor.clean` first.
        """
        error = OutcomeUnknown if self.request.creating else Unreachable
        return error(f"{self.request.method} {self.request.path[:120]}: {why}")
