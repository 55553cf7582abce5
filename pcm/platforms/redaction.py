"""Removes secrets from a platform's messages, so that they can be stored and shown."""

import html
import json
import re
import threading
from urllib.parse import quote, quote_plus

from pcm.domain.parsing.fields import split_url

MAX_MESSAGE_CHARACTERS = 300
_MAX_SECRETS = 64
_HIDDEN = "***"
# These match tokens that are not known exactly: one that was cut short, or someone else's.
_SECRET_PATTERNS = re.compile(r"(?<=\?)[^\s=?]+=\S*|(?<=Bearer )\S{8,}|\beyJ[\w.-]+")


class Redactor:
    """Remembers the secrets used most recently, since a server may echo one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spellings: dict[str, set[str]] = {}

    def clean(self, text: str) -> str:
        """Return the text as one short, printable line with no secret and no query string."""
        with self._lock:
            spellings = set().union(*self._spellings.values())
        for spelling in sorted(spellings, key=len, reverse=True):
            text = text.replace(spelling, _HIDDEN)
        text = _SECRET_PATTERNS.sub(_HIDDEN, text[: 4 * MAX_MESSAGE_CHARACTERS])
        line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
        if len(line) > MAX_MESSAGE_CHARACTERS:
            return line[: MAX_MESSAGE_CHARACTERS - 1] + "…"
        return line

    def conceal(self, secret: str) -> None:
        """Have `clean` hide this secret from now on."""
        if not secret:
            return
        with self._lock:
            self._spellings[secret] = self._spellings.pop(secret, set()) or _spellings(secret)
            if len(self._spellings) > _MAX_SECRETS:
                del self._spellings[next(iter(self._spellings))]


def public_address(url: str) -> str | None:
    """Return the URL without its user, query or fragment, or None if it is not an HTTP URL."""
    try:
        parts = split_url(url)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname or not url.isprintable():
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _spellings(secret: str) -> set[str]:
    """Return the forms in which a server may echo the secret: plain, or escaped in some way."""
    data = secret.encode(errors="replace")
    return {
        secret,
        quote(data),
        quote(data, safe=""),
        quote_plus(data),
        html.escape(secret),
        json.dumps(secret)[1:-1],
        json.dumps(secret, ensure_ascii=False)[1:-1],
    }
