"""Verifies `SDK-HMAC-SHA256` signatures."""

import hashlib
import hmac
import re
from datetime import datetime
from urllib.parse import parse_qsl, quote, unquote

from pcm.emulators.messages import Request

MAX_SKEW = 300

_ALGORITHM = "SDK-HMAC-SHA256"
_AUTHORIZATION = re.compile(
    _ALGORITHM + r" Access=([^,]+), SignedHeaders=([a-z0-9;-]+), Signature=([0-9a-f]{64})"
)
_MUST_BE_SIGNED = {"host", "x-project-id", "x-sdk-date"}


def verify(request: Request, access_key: str, secret_key: str, now: float) -> bool:
    match = _AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
    if match is None or match[1] != access_key:
        return False
    names = match[2].split(";")
    if names != sorted(set(names)) or not _MUST_BE_SIGNED.issubset(names):
        return False
    if not all(name in request.headers for name in names):
        return False
    date = request.headers.get("X-Sdk-Date", "")
    digest = _sha256(_canonical(request, names).encode(errors="replace"))
    text = f"{_ALGORITHM}\n{date}\n{digest}".encode(errors="replace")
    expected = hmac.digest(secret_key.encode(), text, "sha256").hex()
    return hmac.compare_digest(expected, match[3]) and _is_recent(date, now)


def _canonical(request: Request, names: list[str]) -> str:
    path = "/".join(quote(unquote(segment), safe="") for segment in request.path.split("/"))
    pairs = sorted(parse_qsl(request.query_string, keep_blank_values=True))
    return "\n".join(
        (
            request.method,
            path.removesuffix("/") + "/",
            "&".join(f"{quote(key, safe='')}={quote(value, safe='')}" for key, value in pairs),
            "".join(f"{name}:{request.headers.get(name, '').strip()}\n" for name in names),
            ";".join(names),
            _sha256(request.body),
        )
    )


def _is_recent(date: str, now: float) -> bool:
    if not re.fullmatch(r"[0-9]{8}T[0-9]{6}Z", date):
        return False
    try:
        return abs(datetime.fromisoformat(date).timestamp() - now) <= MAX_SKEW
    except ValueError:
        return False


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
