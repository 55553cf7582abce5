"""Formats the logs of PCM's processes: as text, or as JSON lines with `PCM_LOG_FORMAT=json`."""

import json
import logging
import os
import re
from datetime import UTC, datetime

from pcm.domain.errors import InvalidInput
from pcm.domain.events import format_time
from pcm.domain.identity.token_text import without_tokens
from pcm.domain.parsing.field_errors import quoted

_FIELDS = ("job_id", "platform", "state", "reason")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def wants_json() -> bool:
    """Return whether `PCM_LOG_FORMAT` asks for JSON lines, or raise `InvalidInput`."""
    name = os.environ.get("PCM_LOG_FORMAT") or "text"
    if name not in ("text", "json"):
        raise InvalidInput(f"PCM_LOG_FORMAT: expected text or json, not {quoted(name)}")
    return name == "json"


class Format(logging.Formatter):
    def fields(self, record: logging.LogRecord) -> dict[str, str]:
        """Return the structured fields that this record has a value for."""
        return {name: str(value) for name in _FIELDS if (value := getattr(record, name, None))}


class JsonFormat(Format):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **self.fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return without_tokens(json.dumps(line))


class TextFormat(Format):
    def format(self, record: logging.LogRecord) -> str:
        message, fields = record.getMessage(), self.fields(record)
        suffix = "".join(f" {k}={fields[k]}" for k in ("platform", "reason") if k in fields)
        first, *rest = message.split("\n")
        if record.exc_info:
            rest += self.formatException(record.exc_info).split("\n")
        # A message may quote a platform or a caller. Further lines are indented and control
        # characters are escaped, so that the text cannot imitate a log line or control a terminal.
        text = "\n    ".join([f"{_time(record)} {record.levelname:7} {first}{suffix}", *rest])
        return without_tokens(_CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text))


def _time(record: logging.LogRecord) -> str | None:
    return format_time(datetime.fromtimestamp(record.created, UTC))
