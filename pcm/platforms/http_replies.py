"""Reads the body and the headers of a platform's reply, within the request's limits."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

from pcm.platforms.messages import Part, Reply, Request
from pcm.platforms.urllib3_hooks import Incoming

MAX_RETRY_AFTER_SECONDS = 3600


class BadReply(Exception):
    """A reply came, but its body cannot be used."""


def is_failure(request: Request, status: int) -> bool:
    return (status == 429 or status // 100 not in (2, 4)) and status not in request.expected


def read_body(request: Request, response: Incoming) -> bytes:
    if is_failure(request, response.status):
        return b""
    if request.part and response.status in (200, 206):
        return _read_part(request.part, response)
    body = bytearray()
    for chunk in response.chunks():
        body += chunk
        if len(body) > request.max_bytes:
            raise BadReply(f"the reply is larger than {request.max_bytes:,} bytes")
    return bytes(body)


def _read_part(part: Part, response: Incoming) -> bytes:
    """Return the part, whether the server sent that range, a wider one or the whole file."""
    skip = part.offset
    if response.status == 206:
        start = re.match(r"bytes ([0-9]{1,19})-", response.headers.get("Content-Range", ""))
        if not start or int(start[1]) > part.offset:
            raise BadReply("the reply is not the range that was asked for")
        skip -= int(start[1])
    body = bytearray()
    for chunk in response.chunks():
        body += chunk[skip:]
        skip = max(0, skip - len(chunk))
        if len(body) > part.size:
            break
    return bytes(body[: part.size])


def read_retry_after(reply: Reply) -> float | None:
    """Return the seconds that `Retry-After` asks for, or None if it is absent or malformed."""
    value = reply.headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        seconds = float(value)
    elif until := parse_date(value):
        # Both dates are by the server's clock, which may be minutes off ours.
        now = parse_date(reply.headers.get("Date", "")) or datetime.now(UTC)
        seconds = (until - now).total_seconds()
    else:
        return None
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)


@lru_cache(maxsize=16)
def parse_date(text: str) -> datetime | None:
    try:
        parsed = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
