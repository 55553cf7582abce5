"""Replaces the values of secrets with `***`, in a message or in a log that arrives in pages."""

import base64
import html
import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import quote, quote_plus

HIDDEN = b"***"

# A shorter part of a value, such as the line `{`, is in many texts by chance.
_SHORTEST_PART = 4
_ELLIPSIS = "…"


class HeldBack(NamedTuple):
    """The end of a page, which may be the start of a secret that the next page completes."""

    data: bytes = b""
    hidden: int = 0
    """How many of its first bytes belong to a secret whose `***` has been written already."""


_NOTHING = HeldBack()


class Mask:
    """Hides some values. The result does not depend on where a log is divided into pages."""

    def __init__(self, values: Iterable[str]) -> None:
        self._patterns = {form.encode() for value in values for form in _forms(value) if form}

    def page(
        self, data: bytes, held: HeldBack = _NOTHING, *, last: bool = False
    ) -> tuple[bytes, HeldBack]:
        """Return what may be stored of a page, and what to pass in with the next one."""
        data = held.data + data
        end = len(data) if last else self._start_of_unfinished(data)
        pieces, position = [], held.hidden
        for start, stop in sorted(self._occurrences(data)):
            if start >= end:
                break
            # Values that overlap become one `***`, so that no part of either is left.
            if start >= position:
                pieces += [data[position:start], HIDDEN]
            position = max(position, stop)
        pieces.append(data[position:end])
        return b"".join(pieces), HeldBack(data[end:], max(position - end, 0))

    def tail(self, data: bytes, *, last: bool) -> bytes:
        """Return what may be stored of a log's last bytes, which may start within a value."""
        return self.page(data, HeldBack(hidden=self._end_of_begun(data)), last=last)[0]

    def message(self, text: str) -> str:
        """Return a whole message without the values, even one that it was cut short within."""
        whole = text.removesuffix(_ELLIPSIS)
        masked, held = self.page(whole.encode(errors="replace"))
        if len(held.data) >= _SHORTEST_PART:
            masked += b"" if held.hidden else HIDDEN
        else:
            masked += self.page(b"", held, last=True)[0]
        return masked.decode(errors="replace") + text[len(whole) :]

    def _occurrences(self, data: bytes) -> Iterator[tuple[int, int]]:
        for pattern in self._patterns:
            start = -1
            while (start := data.find(pattern, start + 1)) >= 0:
                yield start, start + len(pattern)

    def _end_of_begun(self, data: bytes) -> int:
        """Return how many of the data's first bytes may be the rest of a value."""
        longest = 0
        for pattern in self._patterns:
            start = 0
            while (start := pattern.find(data[:1], start + 1)) > 0:
                if data.startswith(rest := pattern[start : start + len(data)]):
                    longest = max(longest, len(rest))
                    break
        return longest

    def _start_of_unfinished(self, data: bytes) -> int:
        """Return the first offset from which the data may be the start of a value, or its end."""
        first = len(data)
        for pattern in self._patterns:
            start = max(len(data) - len(pattern), -1)
            while (start := data.find(pattern[:1], start + 1, first)) >= 0:
                if pattern.startswith(data[start:]):
                    first = start
        return first


def _forms(value: str) -> set[str]:
    """Return the ways in which a program or a platform commonly prints a value."""
    escaped = {
        quote(value),
        quote(value, safe=""),
        quote_plus(value),
        html.escape(value),
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
        # This is how `set -x` and a quoted shell line show a quote.
        value.replace("'", "'\\''"),
        value.replace("'", "'\"'\"'"),
        " ".join(value.split()),
    }
    # A platform may put a time before each line, or end the lines in its own way.
    lines = [line.strip() for line in value.splitlines()]
    # The last characters of base64 depend on what follows the value, such as `echo`'s line break.
    data = value.encode()
    endings = (data, data + b"\n", data[: len(data) // 3 * 3])
    encoded = [base64.b64encode(each).decode() for each in endings]
    return {value, *escaped, *(x for x in (*lines, *encoded) if len(x) >= _SHORTEST_PART)}
