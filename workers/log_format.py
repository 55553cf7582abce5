"""Formats the log of workers and beat: as text, or as JSON lines with `PCM_LOG_FORMAT=json`."""

import json
import logging
import os
import re
from datetime import UTC, datetime
from typing import Any

from celery import signals
from kombu.exceptions import OperationalError
from redis import RedisError

from pcm import InvalidInput, broker
from pcm.domain.events import format_time
from pcm.domain.parsing.field_errors import quoted
from pcm.services.dispatch.duty_table import DUTIES
from workers import celery_hooks

_FIELDS = ("job_id", "platform", "state", "reason")
_PLATFORM_ARGUMENT = re.compile(r"\['([\w.-]+)'\]")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def install() -> None:
    """Apply PCM's format and filter to the log when Celery sets it up.

    Celery still creates the handlers, so `--loglevel` and `--logfile` work as usual.
    """
    name = os.environ.get("PCM_LOG_FORMAT") or "text"
    if name not in ("text", "json"):
        raise InvalidInput(f"PCM_LOG_FORMAT: expected text or json, not {quoted(name)}")

    def configure(logger: logging.Logger, loglevel: int, **_: object) -> None:
        for handler in logger.handlers:
            handler.setFormatter(JsonFormat() if name == "json" else TextFormat())
            if loglevel > logging.DEBUG:
                handler.addFilter(_is_worth_logging)
                handler.addFilter(_shorten_broker_error)

    def drop_banner(sender: Any, **_: object) -> None:
        celery_hooks.hide_banner(sender)

    signals.after_setup_logger.connect(configure, weak=False)
    signals.after_setup_task_logger.connect(configure, weak=False)
    if name == "json":
        signals.worker_init.connect(drop_banner, weak=False)


class JsonFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **_fields(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


class TextFormat(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        message, fields = record.getMessage(), _fields(record)
        suffix = "".join(f" {k}={fields[k]}" for k in ("platform", "reason") if k in fields)
        first, *rest = message.split("\n")
        if record.exc_info:
            rest += self.formatException(record.exc_info).split("\n")
        # A message may quote a platform. Further lines are indented and control characters are
        # escaped, so that the quoted text cannot imitate a log line or control a terminal.
        text = "\n    ".join([f"{_time(record)} {record.levelname:7} {first}{suffix}", *rest])
        return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], text)


def _time(record: logging.LogRecord) -> str | None:
    return format_time(datetime.fromtimestamp(record.created, UTC))


def _fields(record: logging.LogRecord) -> dict[str, str]:
    """Return the structured fields that this record has a value for."""
    fields = {name: getattr(record, name, None) for name in _FIELDS}
    if task := celery_hooks.logged_task(record):
        fields |= {"task": task.get("name"), "task_id": task.get("id")}
        if task.get("name") in DUTIES.platform:
            named = _PLATFORM_ARGUMENT.fullmatch(str(task.get("args")))
            fields["platform"] = named and named[1]
    return {name: str(value) for name, value in fields.items() if value}


def _is_worth_logging(record: logging.LogRecord) -> bool:
    return not celery_hooks.is_routine_line(record)


def _shorten_broker_error(record: logging.LogRecord) -> bool:
    """Replace the traceback of an error from Redis, such as its being full, with the error's text.

    Celery logs one at each try, for as long as the cause lasts, and the traceback adds nothing.
    """
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, RedisError | OperationalError):
        record.msg, record.args = f"{record.getMessage()} ({broker.explain(error)})", ()
        record.exc_info = record.exc_text = None
    return True
