"""Reads a line of a program's output as a terminal would show it, keeping only basic colours."""

import re
from typing import NamedTuple

# The alternatives are a control sequence, a command such as a title or a link, any other escape,
# and a lone control character. None of them includes a tab or a line break.
_CONTROLS = re.compile(
    rb"\x1b\[(?P<arguments>[0-?]{0,64})[ -/]{0,4}(?P<command>[@-~])"
    rb"|\x1b\][^\x07\x1b\r\n]{0,2048}(?:\x07|\x1b\\)"
    rb"|\x1b[ -/]{0,4}[0-~]"
    rb"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]"
)

_CONTROL_BYTES = bytes([*range(9), 11, 12, *range(14, 32), 127])
# Black and white are left to the page, on which either may be the background.
_COLOURS = (None, "red", "green", "yellow", "blue", "magenta", "cyan", None)
_FOREGROUNDS = {base + n: colour for base in (30, 90) for n, colour in enumerate(_COLOURS)}
_RESET, _BOLD, _NOT_BOLD, _DEFAULT_COLOUR = 0, 1, 22, 39
_EXTENDED_FOREGROUND, _EXTENDED_BACKGROUND, _FROM_PALETTE = 38, 48, 5


class Run(NamedTuple):
    """Some text in one style."""

    text: str
    colour: str | None = None
    bold: bool = False


def plain(data: bytes) -> bytes:
    """Return the bytes without escape codes and control characters. Line breaks stay."""
    # This test is many times faster than the expression, and most logs have nothing to remove.
    has_controls = len(data.translate(None, _CONTROL_BYTES)) < len(data)
    return _CONTROLS.sub(b"", data) if has_controls else data


def last_drawn(line: bytes) -> range:
    """Return where the text is that a line was last drawn with, if it has carriage returns."""
    stop = len(line := line.rstrip(b"\r"))
    start = line.rfind(b"\r") + 1
    # A progress bar often ends by returning and sending only a code, such as one to move up.
    if start and not plain(line[start:]):
        stop = len(line[:start].rstrip(b"\r"))
        start = line.rfind(b"\r", 0, stop) + 1
    return range(start, stop)


def runs(data: bytes) -> list[Run]:
    """Return text that has no line break, divided by style. Every line starts without a style."""
    found, style, position = [], Run(""), 0
    for control in _CONTROLS.finditer(data):
        found.append((data[position : control.start()], style))
        position = control.end()
        if control["command"] == b"m":
            style = _restyled(style, control["arguments"])
    found.append((data[position:], style))
    return [Run(text.decode(errors="replace"), x.colour, x.bold) for text, x in found if text]


def _restyled(style: Run, arguments: bytes) -> Run:
    colour, bold = style.colour, style.bold
    codes = (int(each or 0) if each.isdigit() or not each else -1 for each in arguments.split(b";"))
    for code in codes:
        if code == _RESET:
            colour, bold = None, False
        elif code in (_BOLD, _NOT_BOLD):
            bold = code == _BOLD
        elif code in _FOREGROUNDS or code == _DEFAULT_COLOUR:
            colour = _FOREGROUNDS.get(code)
        elif code in (_EXTENDED_FOREGROUND, _EXTENDED_BACKGROUND):
            # Such a colour is not shown, but its own arguments must not be taken for codes.
            for _ in range(1 if next(codes, 0) == _FROM_PALETTE else 3):
                next(codes, 0)
            colour = None if code == _EXTENDED_FOREGROUND else colour
    return Run("", colour, bold)
