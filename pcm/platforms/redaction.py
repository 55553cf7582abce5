"""Makes a platform's words fit to store and show."""

import html
import json
import re
import threading
from urllib.parse import quote, quote_plus

MAX_MESSAGE_CHARACTERS = 300
_REMEMBERED = 64
_HIDDEN = "***"
# These catch what no exact match can: a token that was cut short, or that is someone else's.
_SECRET_SHAPES = re.compile(r"(?<=\?)[^\s=?]+=\S*|(?<=Bearer )\S{8,}|\beyJ[\w.-]+")


class Redactor:
    """Remembers the secrets used most recently, since a server may echo one."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spellings: dict[str, set[str]] = {}

    def clean(self, text: str) -> str:
        """One short, printable line with no secret and no query string."""
        with self._lock:
            spellings = set().union(*self._spellings.values())
        for spelling in sorted(spellings, key=len, reverse=True):
            text = text.replace(spelling, _HIDDEN)
        text = _SECRET_SHAPES.sub(_HIDDEN, text[: 4 * MAX_MESSAGE_CHARACTERS])
        line = " ".join("".join(each if each.isprintable() else " " for each in text).split())
        if len(line) > MAX_MESSAGE_CHARACTERS:
            return line[: MAX_MESSAGE_CHARACTERS - 1] + "…"
        return line

    def conceal(self, secret: str) -> None:
        if not secret:
            return
        with self._lock:
            self._spellings[secret] = self._spellings.pop(secret, set()) or _spellings(secret)
            if len(self._spellings) > _REMEMBERED:
                del self._spellings[next(iter(self._spellings))]


def _spellings(secret: str) -> set[str]:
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
