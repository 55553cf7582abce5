"""Formats the log of workers and beat: as text, or as JSON lines with `PCM_LOG_FORMAT=json`."""

import logging
import re
from typing import Any

from billiard.exceptions import RestartFreqExceeded
from celery import signals
from kombu.exceptions import OperationalError
from redis import RedisError

from pcm import broker, log_format
from pcm.services.dispatch.duty_table import DUTIES
from workers import celery_hooks

_PLATFORM_ARGUMENT = re.compile(r"\['([\w.-]+)'\]")


def install() -> None:
    """Apply PCM's format and filter to the log when Celery sets it up.

    Celery still creates the handlers, so `--loglevel` and `--logfile` work as usual.
    """
    as_json = log_format.wants_json()

    def configure(logger: logging.Logger, loglevel: int, **_: object) -> None:
        for handler in logger.handlers:
            handler.setFormatter(JsonFormat() if as_json else TextFormat())
            if loglevel > logging.DEBUG:
                handler.addFilter(_is_worth_logging)
                handler.addFilter(_shorten_broker_error)

    def drop_banner(sender: Any, **_: object) -> None:
        celery_hooks.hide_banner(sender)

    signals.after_setup_logger.connect(configure, weak=False)
    signals.after_setup_task_logger.connect(configure, weak=False)
    if as_json:
        signals.worker_init.connect(drop_banner, weak=False)


class _WithTask(log_format.Format):
    def fields(self, record: logging.LogRecord) -> dict[str, str]:
        """Add the task that one of Celery's lines is about, and that task's platform."""
        fields: dict[str, object] = {**super().fields(record)}
        if task := celery_hooks.logged_task(record):
            fields |= {"task": task.get("name"), "task_id": task.get("id")}
            if task.get("name") in DUTIES.platform:
                named = _PLATFORM_ARGUMENT.fullmatch(str(task.get("args")))
                fields["platform"] = named and named[1]
        return {name: str(value) for name, value in fields.items() if value}


class JsonFormat(_WithTask, log_format.JsonFormat):
    pass


class TextFormat(_WithTask, log_format.TextFormat):
    pass


def _is_worth_logging(record: logging.LogRecord) -> bool:
    return not celery_hooks.is_routine_line(record)


def _shorten_broker_error(record: logging.LogRecord) -> bool:
    """Replace the traceback of an error from Redis, such as its being full, with the error's text.

    Celery logs one at each try, for as long as the cause lasts, and the traceback adds nothing.
    Nor does that of its remark that those tries come too often.
    """
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, RedisError | OperationalError):
        record.msg, record.args = f"{record.getMessage()} ({broker.explain(error)})", ()
    if isinstance(error, RedisError | OperationalError | RestartFreqExceeded):
        record.exc_info = record.exc_text = None
    return True
