"""Reads a log in pages of lines, between cursors."""

import re
from dataclasses import dataclass

from pcm.emulators.binding import SnakeCase
from pcm.emulators.modelarts.errors import require

_FIRST_CURSOR = 1_700_000_000_000_000_000


@dataclass(frozen=True)
class LogPage(SnakeCase):
    base_line: str = ""
    lines: int = 50
    order: str = "desc"
    log_file: str = ""

    def of(self, log: list[bytes], forwards: bool, newest_first: bool) -> dict[str, object]:
        """Return one page: the lines after `base_line` if `forwards`, or else those before it."""
        require(1 <= self.lines <= 500 and self.order in ("asc", "desc"))
        numbers = range(len(log))
        if self.base_line:
            require(re.fullmatch(r"[0-9]{19}", self.base_line))
            base = int(self.base_line) - _FIRST_CURSOR
            require(base in numbers)
            numbers = numbers[base + 1 :] if forwards else numbers[:base]
        numbers = numbers[: self.lines] if forwards else numbers[-self.lines :]
        if newest_first:
            numbers = numbers[::-1]
        return {
            "content": b"".join(log[n] + b"\n" for n in numbers).decode(errors="replace"),
            "lines": len(numbers),
            "start_line": str(_FIRST_CURSOR + numbers[0]) if numbers else "",
            "end_line": str(_FIRST_CURSOR + numbers[-1]) if numbers else "",
        }
