"""All that a command prints: results on standard output, messages on standard error.

A result takes one of three forms: JSON, a table on a terminal, or tab-separated lines in a pipe.
Rich is imported only for a terminal.
"""

import io
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TextIO, TypeVar

from pcm.cli.cells import Column, cell, inert
from pcm.cli.errors import OutputFailed
from pcm.domain.errors import PcmError

_ERASE_LINE = "\r\x1b[2K"


class Record(Protocol):
    def to_json(self) -> dict[str, Any]: ...


Row = TypeVar("Row", bound=Record)


class OutputClosed(Exception):
    """Whoever was reading standard output has gone."""


class Output:
    def __init__(self) -> None:
        self.json = False
        self._answered = False
        self._bar_shown = False
        self._stdout, self._stderr = _lenient(sys.stdout), _lenient(sys.stderr)

    @property
    def screen(self) -> TextIO | None:
        """Standard output, if a person is reading it."""
        return self._stdout if self._stdout.isatty() and not self.json else None

    def result(self, value: object, line: str | None = None) -> None:
        """`value` as JSON, or else the line, if there is one."""
        if self.json:
            self._answered = True
            indent = 2 if self._stdout.isatty() else None
            self._print(json.dumps(value, indent=indent) + "\n")
        elif line is not None:
            self._print(inert(line) + "\n")

    def table(
        self, rows: Sequence[Row], columns: Sequence[Column[Row]], *, empty: str = ""
    ) -> None:
        """Records, as a JSON list or one to a row. On a terminal, `empty` stands in for none."""
        if self.json:
            self.result([row.to_json() for row in rows])
        elif not self._stdout.isatty():
            self._print_lines([[column.read(row) for column in columns] for row in rows])
        elif rows:
            from pcm.cli import terminal

            self._print(terminal.table(rows, columns, self._stdout))
        elif empty:
            self.note(empty)

    def stream(self, rows: Sequence[Row], columns: Sequence[Column[Row]]) -> None:
        """More of a list that has no known end: a line for each record, in JSON too."""
        if self.json:
            self._print("".join(json.dumps(row.to_json()) + "\n" for row in rows))
        else:
            self._print_lines([[column.read(row) for column in columns] for row in rows])

    def row(self, record: Row, columns: Sequence[Column[Row]]) -> None:
        """A table of one record, which in JSON is not a list."""
        if self.json:
            self.result(record.to_json())
        else:
            self.table([record], columns)

    def details(self, record: Record, fields: Sequence[tuple[str, object]]) -> None:
        """One record, a field to a line. A terminal leaves out the fields that have no value."""
        if self.json:
            self.result(record.to_json())
        elif self._stdout.isatty():
            from pcm.cli import terminal

            self._print(terminal.details(fields, self._stdout))
        else:
            self._print_lines(fields)

    def section(self, name: str, rows: Sequence[Row], columns: Sequence[Column[Row]]) -> None:
        """A table after `details`, whose JSON holds it. In a pipe, lines start with `name`."""
        if self.json or not rows:
            return
        if self._stdout.isatty():
            self._print("\n")
            self.table(rows, columns)
        else:
            self._print_lines([[name, *(column.read(row) for column in columns)] for row in rows])

    def log(self, text: str, *, aside: bool = False) -> None:
        """A job's output as it is, in UTF-8 whatever the locale. `aside` is standard error."""
        if aside:
            with suppress(OSError):
                _write(self._stderr, text.encode())
        else:
            self._print(text.encode())

    def note(self, message: str) -> None:
        """A message for whoever is watching. It cannot fail."""
        line = f"{_ERASE_LINE if self._bar_shown else ''}pcm: {inert(message)}\n"
        with suppress(OSError):
            _write(self._stderr, line)

    def error(self, error: PcmError) -> None:
        self.note(str(error))
        if not self._answered:
            with suppress(OutputClosed, OutputFailed):
                self.result(error.to_json())

    @contextmanager
    def progress(self, text: str) -> Iterator[Callable[[str], None]]:
        """A spinner, if standard error is a terminal. Yields a function that changes its text."""
        if self._stderr.isatty():
            from pcm.cli import terminal

            with terminal.spinner(text, self._stderr) as update:
                yield update
        else:
            yield lambda _: None

    @contextmanager
    def bar(self) -> Iterator[Callable[[int, int, str], None]]:
        """As `progress`, with a bar. The function takes the number done, the total and a text."""
        if self._stderr.isatty():
            from pcm.cli import terminal

            self._bar_shown = True
            try:
                with terminal.bar(self._stderr) as update:
                    yield update
            finally:
                self._bar_shown = False
        else:
            yield lambda *_: None

    def close(self) -> None:
        for stream in (self._stdout, self._stderr):
            with suppress(OSError):
                _write(stream, "")

    def _print_lines(self, lines: Sequence[Sequence[object]]) -> None:
        self._print("".join("\t".join(map(cell, line)) + "\n" for line in lines))

    def _print(self, data: str | bytes) -> None:
        try:
            _write(self._stdout, data)
        except BrokenPipeError:
            raise OutputClosed from None
        except OSError as error:
            raise OutputFailed(f"cannot write to standard output: {error.strerror}") from None


def _lenient(stream: TextIO | None) -> TextIO:
    """The stream, writing escapes for what its encoding lacks. None is one that was closed."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return stream or io.TextIOWrapper(io.BytesIO(), errors="backslashreplace")


def _write(stream: TextIO, data: str | bytes) -> None:
    rest = memoryview(
        data.encode(stream.encoding, "backslashreplace") if isinstance(data, str) else data
    )
    try:
        # Under PYTHONUNBUFFERED a write may be partial.
        while rest:
            rest = rest[stream.buffer.write(rest) :]
        stream.flush()
    except OSError:
        # Python would try the buffer again at exit, and complain.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, stream.fileno())
        os.close(nowhere)
        raise
