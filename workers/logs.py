"""The log of workers and beat: readable text, or with `PCM_LOG_FORMAT=json` an object to a line."""

import json
import logging
import os
import re
from datetime import UTC, datetime
from typing import Any

from celery import signals
from celery.app.trace import LOG_RECEIVED, LOG_SUCCESS

from pcm import InvalidInput
from pcm.domain.events import format_time
from pcm.domain.parsing.field_errors import quoted
from pcm.services.dispatch.duty_table import DUTIES
from workers.event_filter import is_idle

_FIELDS = ("job_id", "platform", "state", "reason")
_FIRST_NAME = re.compile(r"\['([\w.-]+)'\]")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def install() -> None:
    """Celery still opens the log, so `--loglevel` and `--logfile` work as they do anywhere."""
    name = os.environ.get("PCM_LOG_FORMAT") or "text"
    if name not in ("text", "json"):
        raise InvalidInput(f"PCM_LOG_FORMAT: expected text or json, not {quoted(name)}")

    def fit(logger: logging.Logger, loglevel: int, **_: object) -> None:
        for handler in logger.handlers:
            handler.setFormatter(JsonFormat() if name == "json" else TextFormat())
            if loglevel > logging.DEBUG:
                handler.addFilter(_is_news)

    def drop_banner(sender: Any, **_: object) -> None:
        sender.quiet = True

    signals.after_setup_logger.connect(fit, weak=False)
    signals.after_setup_task_logger.connect(fit, weak=False)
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
        more = "".join(f" {k}={fields[k]}" for k in ("platform", "reason") if k in fields)
        first, *rest = message.split("\n")
        if record.exc_info:
            rest += self.formatException(record.exc_info).split("\n")
        # Indented and escaped, a platform's words cannot pass for a line of the log's own.
        text = "\n    ".join([f"{_time(record)} {record.levelname:7} {first}{more}", *rest])
        return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def _time(record: logging.LogRecord) -> str | None:
    return format_time(datetime.fromtimestamp(record.created, UTC))


def _fields(record: logging.LogRecord) -> dict[str, str]:
    fields = {name: getattr(record, name, None) for name in _FIELDS}
    # Celery attaches this to its lines about a task.
    if isinstance(task := getattr(record, "data", None), dict):
        fields |= {"task": task.get("name"), "task_id": task.get("id")}
        if task.get("name") in DUTIES.platform:
            named = _FIRST_NAME.fullmatch(str(task.get("args")))
            fields["platform"] = named and named[1]
    return {name: str(value) for name, value in fields.items() if value}


def _is_news(record: logging.LogRecord) -> bool:
    if record.msg == LOG_SUCCESS:
        return not is_idle(vars(record)["data"]["return_value"])
    return bool(record.msg != LOG_RECEIVED)
