"""From a file's bytes to a tree whose scalars are the text that was typed."""

import codecs
import json
import re

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.confusables import describe_confusable
from pcm.domain.parsing.tree import (
    MAX_BYTES,
    TOO_DEEP,
    TOO_LARGE,
    Items,
    Null,
    Table,
    TreeBuilder,
    Unreadable,
)

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_JSON_START = re.compile(r'\s*\{\s*"')
_JSON_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}\n]|[^\s\[\]{},:"]+')


def read_tree(data: bytes, source: str) -> object:
    """Read YAML or JSON, or raise `InvalidInput`. A file with nothing in it gives None."""
    try:
        if len(data) > MAX_BYTES:
            raise Unreadable(TOO_LARGE)
        return _parse(_decode(data), source.lower())
    except Unreadable as error:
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
        raise Unreadable(message, line) from None
    # Ctrl-Z is how Windows' `copy` ends a text file.
    text = re.sub(r"\r\r?\n|\r", "\n", text.lstrip("\ufeff").removesuffix("\x1a"))
    if control := _CONTROL.search(text):
        line = text.count("\n", 0, control.start()) + 1
        raise Unreadable(f"the control character U+{ord(control[0]):04X} is not allowed", line)
    return text


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows in the zero half of a first character that is ASCII.
    if len(data) % 2 == 0 and data[:2].count(0) == 1:
        return "utf-16-be" if data[0] == 0 else "utf-16-le"
    return "utf-8"


def _parse(text: str, name: str) -> object:
    if text.lstrip().startswith("```"):
        line = text.count("\n", 0, text.index("```")) + 1
        raise Unreadable("remove the Markdown fence (```) around the document", line)
    try:
        json.loads(text, parse_int=str, parse_float=str)
    except RecursionError:
        raise Unreadable(TOO_DEEP) from None
    except json.JSONDecodeError as error:
        # Broken JSON is often valid YAML with another meaning: `1 // note` is one value there.
        meant_json = name.endswith(".json") or _JSON_START.match(text)
        if meant_json and not name.endswith((".yaml", ".yml")) and text.strip():
            raise Unreadable(f"not valid JSON: {_json_cause(error)}", error.lineno) from None
        # Imported here because most producers never read a file.
        from pcm.domain.parsing.yaml_parser import read_yaml

        return read_yaml(text)
    return _read_json(text)


def _read_json(text: str) -> object:
    """Walk JSON that is known to be valid, for the lines and spellings that `json` drops."""
    builder = TreeBuilder()
    line = 1
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in ("{", "["):
            builder.open(Table() if token == "{" else Items(), line)
        elif token in ("}", "]"):
            builder.close()
        elif token.startswith('"'):
            builder.scalar(json.loads(token), line)
        else:
            builder.scalar(Null(token) if token == "null" else token, line)
    return builder.root


def _json_cause(error: json.JSONDecodeError) -> str:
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
