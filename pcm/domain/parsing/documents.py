"""Parses a YAML or JSON file into a tree in which every scalar is the text that was typed."""

import codecs
import json
import re

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.confusables import describe_confusable
from pcm.domain.parsing.tree import (
    MAX_BYTES,
    TOO_DEEP,
    ListWithLines,
    MalformedFile,
    Null,
    Table,
    TreeBuilder,
)

# UTF-32's little-endian mark starts with UTF-16's, so it must be tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_JSON_START = re.compile(r'\s*\{\s*"')
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s\[\]{},:"]+')


def read_tree(data: bytes, source: str, max_bytes: int = MAX_BYTES) -> object:
    """Parse YAML or JSON, or raise `InvalidInput`. An empty file gives None.

    `source` names the file in errors, and its extension helps to tell JSON from YAML.
    """
    try:
        if len(data) > max_bytes:
            raise MalformedFile(f"the document is larger than {max_bytes // 2**20} MiB")
        return _parse(_decode(data), source.lower())
    except MalformedFile as error:
        place = f"{source}:{error.line}" if error.line else source
        raise InvalidInput(f"{place}: {error}") from None


def _decode(data: bytes) -> str:
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding).count("\n") + 1
        guess = " (it may be GBK or another Windows encoding)" if encoding == "utf-8" else ""
        message = f"this is not {encoding.upper()} text{guess}; save the file as UTF-8"
        raise MalformedFile(message, line) from None
    # The `copy` command of Windows ends a text file with Ctrl-Z.
    text = re.sub(r"\r\r?\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a"))
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise MalformedFile(f"the control character U+{ord(control[0]):04X} is not allowed", line)
    return text


def encoding_of(data: bytes) -> str:
    """Return the encoding that the first bytes indicate. The default is UTF-8."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    # Without a byte-order mark, UTF-16 shows as a zero byte beside an ASCII first character.
    if len(data) % 2 == 0 and data[:2].count(0) == 1:
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return "utf-8"


def _parse(text: str, name: str) -> object:
    if text.lstrip().startswith("```"):
        line = text.count("\n", 0, text.index("```")) + 1
        raise MalformedFile("remove the Markdown fence (```) around the document", line)
    try:
        json.loads(text, parse_int=str, parse_float=str)
    except RecursionError:
        raise MalformedFile(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        # Broken JSON is often valid YAML with another meaning: YAML reads `1 // note` as one value.
        # So a file that was meant as JSON is not tried as YAML.
        meant_json = name.endswith(".json") or _JSON_START.match(text)
        if meant_json and not name.endswith((".yaml", ".yml")) and text.strip():
            raise MalformedFile(
                f"not valid JSON: {_describe_json_error(error)}", error.lineno
            ) from None
        # This is imported late to save start-up time, because most clients never read a file.
        from pcm.domain.parsing.yaml_parser import read_yaml

        return read_yaml(text)
    return _read_json(text)


def _read_json(text: str) -> object:
    """Build the tree of valid JSON, with the line numbers and spellings that `json` drops."""
    builder = TreeBuilder()
    line = 1
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in ("{", "["):
            builder.open(Table() if token == "{" else ListWithLines(), line)
        elif token in ("}", "]"):
            builder.close()
        elif token.startswith('"'):
            builder.scalar(json.loads(token) if "\\" in token else token[1:-1], line)
        else:
            builder.scalar(Null(token) if token == "null" else token, line)
    return builder.root


def _describe_json_error(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not rest.strip():
        return "the file ends too soon"
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if (before.endswith(",") and rest[0] in "}]") or "trailing comma" in error.msg:
        return "remove the comma after the last entry"
    if "escape" in error.msg:
        return "write each backslash twice"
    if error.msg == "Extra data":
        return "there is more after the document's end; a file may contain only one document"
    words = error.msg.removesuffix(" at").removesuffix(" starting")
    return describe_confusable(rest[0]) or f"{words[0].lower()}{words[1:]} at column {error.colno}"
