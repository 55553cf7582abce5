"""Prints everything for a command: results on standard output, messages on standard error.

A result takes one of three forms: JSON, a table on a terminal, or tab-separated lines in a pipe.
Rich is imported only for a terminal.
"""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, Protocol, TextIO, TypeVar

from pcm.cli.errors import OutputFailed
from pcm.cli.formatting import Column, escape_controls, format_value
from pcm.domain.errors import PcmError

if TYPE_CHECKING:
    from pcm.domain.jobs.warnings import JobWarning

_ERASE_LINE = "\r\x1b[2K"


class Record(Protocol):
    def to_json(self) -> dict[str, Any]: ...


Row = TypeVar("Row", bound=Record)


class OutputClosed(Exception):
    """The program that was reading standard output has closed the pipe."""


class Output:
    def __init__(self) -> None:
        self.json = False
        self._result_printed = False
        self._bar_shown = False
        self._stdout, self._stderr = _with_escapes(sys.stdout), _with_escapes(sys.stderr)

    @property
    def screen(self) -> TextIO | None:
        """Standard output if it is a terminal and --json is off, and otherwise None."""
        return self._stdout if self._stdout.isatty() and not self.json else None

    def result(self, value: object, line: str | None = None) -> None:
        """With --json, print `value`. Otherwise print `line`, if there is one."""
        if self.json:
            self._result_printed = True
            indent = 2 if self._stdout.isatty() else None
            self._print(json.dumps(value, indent=indent) + "\n")
        elif line is not None:
            self._print(escape_controls(line) + "\n")

    def table(
        self, rows: Sequence[Row], columns: Sequence[Column[Row]], *, empty: str = ""
    ) -> None:
        """Print records as a JSON list, or one to a row.

        If there are none, a terminal gets the message `empty`.
        """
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
        """Print the next records of an open-ended list, one to a line even with --json."""
        if self.json:
            self._print("".join(json.dumps(row.to_json()) + "\n" for row in rows))
        else:
            self._print_lines([[column.read(row) for column in columns] for row in rows])

    def row(self, record: Row, columns: Sequence[Column[Row]]) -> None:
        """Print one record as a table, or with --json as an object."""
        if self.json:
            self.result(record.to_json())
        else:
            self.table([record], columns)

    def details(self, record: Record, fields: Sequence[tuple[str, object]]) -> None:
        """Print one record, a field to a line. On a terminal, empty fields are left out."""
        if self.json:
            self.result(record.to_json())
        elif self._stdout.isatty():
            from pcm.cli import terminal

            self._print(terminal.details(fields, self._stdout))
        else:
            self._print_lines(fields)

    def section(self, name: str, rows: Sequence[Row], columns: Sequence[Column[Row]]) -> None:
        """Print a table below `details`. In a pipe, each line starts with `name`.

        With --json nothing is printed, because the record's JSON already contains the rows.
        """
        if self.json or not rows:
            return
        if self._stdout.isatty():
            self._print("\n")
            self.table(rows, columns)
        else:
            self._print_lines([[name, *(column.read(row) for column in columns)] for row in rows])

    def log(self, text: str, *, to_stderr: bool = False) -> None:
        """Print text, such as a job's log, without escapes and in UTF-8 whatever the locale."""
        if to_stderr:
            with suppress(OSError):
                _write(self._stderr, text.encode())
        else:
            self._print(text.encode())

    def note(self, message: str) -> None:
        """Print a one-line message on standard error. A failure to write it is ignored."""
        line = f"{_ERASE_LINE if self._bar_shown else ''}pcm: {escape_controls(message)}\n"
        with suppress(OSError):
            _write(self._stderr, line)

    def warn(self, warnings: "Iterable[JobWarning]") -> None:
        """Print each warning on standard error, with --json too."""
        for warning in warnings:
            self.note(f"warning: {warning.message} ({warning.code})")

    def error(self, error: PcmError) -> None:
        """Print the error's message. With --json it is also the result, unless one was printed."""
        self.note(str(error))
        if not self._result_printed:
            with suppress(OutputClosed, OutputFailed):
                self.result(error.to_json())

    @contextmanager
    def progress(self, text: str) -> Iterator[Callable[[str], None]]:
        """Show a spinner if standard error is a terminal. Yield a function that sets its text."""
        if self._stderr.isatty():
            from pcm.cli import terminal

            with terminal.spinner(text, self._stderr) as update:
                yield update
        else:
            yield lambda _: None

    @contextmanager
    def bar(self, amount: Callable[[int], str] = str) -> Iterator[Callable[[int, int, str], None]]:
        """Show a progress bar if standard error is a terminal.

        Yield a function that takes the number done, the total and a text. `amount` writes those
        two numbers.
        """
        if self._stderr.isatty():
            from pcm.cli import terminal

            self._bar_shown = True
            try:
                with terminal.bar(self._stderr, amount) as update:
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
        self._print("".join("\t".join(map(format_value, line)) + "\n" for line in lines))

    def _print(self, data: str | bytes) -> None:
        try:
            _write(self._stdout, data)
        except BrokenPipeError:
            raise OutputClosed from None
        except OSError as error:
            raise OutputFailed(f"cannot write to standard output: {error.strerror}") from None


def _with_escapes(stream: TextIO | None) -> TextIO:
    """Return the stream, set to write escapes for characters that its encoding lacks.

    Python gives None for a stream that was closed at start-up, and a dummy then takes its place.
    """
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
        # At exit Python would flush the buffer again and print an error, so send it to /dev/null.
        devnull = os.open(os.devnull, os.O_WRONLY)
        os.dup2(devnull, stream.fileno())
        os.close(devnull)
        raise
