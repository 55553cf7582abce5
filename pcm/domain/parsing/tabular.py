"""Parses a CSV or JSON Lines file into rows of text, each with its line number."""

import codecs
import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pcm.domain.parsing.documents import encoding_of
from pcm.domain.parsing.tree import MalformedFile

MAX_BYTES = 32 * 2**20
MAX_ROWS = 50_000
MAX_COLUMNS = 200
MAX_LINE_LENGTH = 65_536

_DELIMITERS = ",;\t|"
_LINES_SEARCHED_FOR_HEADER = 20
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Row(NamedTuple):
    line: int
    cells: list[tuple[str, object]]
    """Pairs of heading and value.

    A JSON number arrives as the text that was written. Other JSON values may not be text.
    """


def read_rows(
    data: bytes, encoding: str | None, is_header: Callable[[Sequence[str]], bool]
) -> Iterator[Row]:
    """Yield the file's rows, or raise `MalformedFile`. The content decides the format.

    `encoding` is used only if the first bytes do not show one. `is_header` recognises a CSV file's
    header row.
    """
    if len(data) > MAX_BYTES:
        raise MalformedFile(f"the file is larger than {MAX_BYTES // 2**20} MiB; split it")
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise MalformedFile("this is a workbook or an archive; save the sheet as CSV")
    lines = _split_lines(_decode(data, encoding))
    first = next((line.strip() for line in lines if line.strip()), "")
    if not first:
        raise MalformedFile("the file is empty")
    is_json = re.match(r"\{|\[\s*(\{|\]|$)", first)
    for count, row in enumerate(_json_rows(lines) if is_json else _csv_rows(lines, is_header), 1):
        if count > MAX_ROWS:
            raise MalformedFile(f"the file has more than {MAX_ROWS:,} rows; split it", row.line)
        if len(row.cells) > MAX_COLUMNS:
            raise MalformedFile(f"there are more than {MAX_COLUMNS} columns", row.line)
        yield row


def _decode(data: bytes, chosen: str | None) -> str:
    encoding = encoding_of(data)
    if chosen and encoding == "utf-8" and not data.startswith(codecs.BOM_UTF8):
        encoding = chosen
    try:
        # The `copy` command of Windows ends a text file with Ctrl-Z.
        return data.decode(encoding).removesuffix("\x1a")
    except UnicodeDecodeError as error:
        remedy = "save it as UTF-8, or give its encoding, such as --encoding gbk or cp1252"
        line = data.count(b"\n", 0, error.start) + 1
        raise MalformedFile(f"this is not {encoding.upper()} text; {remedy}", line) from None
    except (LookupError, ValueError):
        raise MalformedFile(f"{encoding!r:.40} is not a text encoding") from None


def _split_lines(text: str) -> list[str]:
    stream = io.StringIO(text.replace("\r\r\n", "\n"), newline=None)
    lines: list[str] = []
    while line := stream.readline(MAX_LINE_LENGTH + 1):
        if len(line) > MAX_LINE_LENGTH:
            raise MalformedFile(f"the line has over {MAX_LINE_LENGTH:,} characters", len(lines) + 1)
        if len(lines) >= 10 * MAX_ROWS:
            raise MalformedFile(f"the file has more than {10 * MAX_ROWS:,} lines; split it")
        # Files that were concatenated have a byte-order mark at the start of each part.
        lines.append(line.lstrip("\ufeff"))
    return lines


class _JsonObject(list[tuple[str, object]]):
    """A JSON object as a list of pairs, so that a repeated key can be detected."""


def _parse_constant(word: str) -> str | None:
    """Read NaN as no value, because Python writes it for an empty cell of a data frame."""
    return None if word == "NaN" else word


def _json_rows(lines: Sequence[str]) -> Iterator[Row]:
    decoder = json.JSONDecoder(
        parse_int=str,
        parse_float=str,
        parse_constant=_parse_constant,
        object_pairs_hook=_JsonObject,
    )
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if line.lstrip().startswith("[") or line.strip() == "{":
            raise MalformedFile("expected JSON Lines: one whole object on each line", number)
        try:
            value = decoder.decode(line.rstrip())
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting").lower()
            raise MalformedFile(
                f"not valid JSON: {cause} at column {error.colno}", number
            ) from None
        except RecursionError:
            raise MalformedFile("the line is nested too deeply", number) from None
        if not isinstance(value, _JsonObject):
            raise MalformedFile("expected JSON Lines: one whole object on each line", number)
        yield Row(number, value)


def _csv_rows(lines: Sequence[str], is_header: Callable[[Sequence[str]], bool]) -> Iterator[Row]:
    header_index, delimiter, header = _find_header(lines, is_header)
    reader = csv.reader(
        lines[header_index:], delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = header_index + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)) and cells != header:
                if any(map(str.strip, cells[len(header) :])):
                    cause = f"column {len(header) + 1} has no heading"
                    raise MalformedFile(f"{cause}; quote a value that contains {delimiter!r}", line)
                yield Row(line, list(zip(header, cells, strict=False)))
            line = header_index + reader.line_num + 1
    except csv.Error as error:
        raise MalformedFile(
            f"a quotation mark is misplaced or not closed ({error})", line
        ) from None


def _find_header(
    lines: Sequence[str], is_header: Callable[[Sequence[str]], bool]
) -> tuple[int, str, list[str]]:
    """Return the header's line index, delimiter and cells.

    The header need not be first: a title or Excel's `sep=;` may come before it.
    """
    for index, line in enumerate(lines[:_LINES_SEARCHED_FOR_HEADER]):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if is_header(cells):
                return index, delimiter, cells
    header = "a CSV header with user, platform and state in it"
    raise MalformedFile(f"expected {header}, or else nothing but a JSON object on each line", 1)
