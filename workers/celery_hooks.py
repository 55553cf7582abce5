"""Every hook that PCM has into private or undocumented parts of Celery.

Settings, signals and boot steps are public, and are used elsewhere.
`tests/workers/test_celery_hooks.py` has a test for each hook, and `pyproject.toml` allows only
the versions that have passed those tests.
"""

import logging
import time
from typing import TYPE_CHECKING, Any

from celery import Task
from celery.app.amqp import AMQP
from celery.app.trace import LOG_RECEIVED, LOG_SUCCESS
from celery.beat import ScheduleEntry, Scheduler
from celery.utils.saferepr import saferepr
from celery.worker.request import Request

from workers.kombu_hooks import BrokerConnection
from workers.redaction import safe_summary

_MAX_ARGUMENT_CHARACTERS = 256
_HEARTBEAT_SECONDS = 5


# The connection to the broker


class Messaging(AMQP):
    """Makes Celery use `BrokerConnection`. No setting names the class of a connection.

    This relies on the app building each connection from `amqp.Connection`.
    """

    Connection = BrokerConnection


# Task events, and what `celery inspect` shows


class RedactedRequest(Request):
    """Shows only a safe summary of a task's arguments, whoever sent the task.

    Celery's public way is for the sender to set `argsrepr`, and a worker cannot count on that.
    This relies on events and `info` reading `_argsrepr` and `_kwargsrepr`, and on the log reading
    the same values from `request_dict`.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        positional = [safe_summary(self.name, value) for value in self.args]
        named = {name: safe_summary(self.name, value) for name, value in self.kwargs.items()}
        self._argsrepr = saferepr(positional, _MAX_ARGUMENT_CHARACTERS)
        self._kwargsrepr = saferepr(named, _MAX_ARGUMENT_CHARACTERS)
        self.request_dict.update(argsrepr=self._argsrepr, kwargsrepr=self._kwargsrepr)

    @property
    def queue(self) -> str | None:
        return (self.delivery_info or {}).get("routing_key")

    def send_event(self, type: str, **fields: Any) -> None:
        """Add the queue, for Flower's column. No setting adds a field to a worker's events.

        This relies on Celery sending every event after `task-received` through this method.
        """
        super().send_event(type, routing_key=self.queue, **fields)

    def info(self, safe: bool = False) -> Any:
        """Return the summary even when the caller asks for the arguments themselves.

        This relies on `celery inspect` and Flower's worker page getting their answers from this
        method. It is the caller who chooses `safe`, and a worker has no setting for it.
        """
        return super().info(safe=True)


class RedactedTask(Task[Any, Any] if TYPE_CHECKING else Task):  # type: ignore[misc]
    """The base class of every task."""

    Request = RedactedRequest


class DutyRequest(RedactedRequest):
    """Delays a duty's events until its run ends, and drops them if the run was idle.

    Idle runs would otherwise fill Flower. Celery can turn a task's events on or off, but cannot
    decide by the result. This relies on `send_event` being called even for a task whose events
    are off, and on `_eventer`, the worker's event dispatcher.
    """

    _eventer: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._received_at = time.time()
        self._started_at: float | None = None

    def send_event(self, type: str, **fields: Any) -> None:
        if type == "task-started":
            self._started_at = time.time()
            return
        if type == "task-succeeded":
            if _is_idle(fields["result"]):
                return
            # Celery passes the `repr` of the summary, which is in quotes.
            fields["result"] = str(fields["result"]).strip("'\"")
        if not (self._eventer and self._eventer.enabled):
            return
        self._eventer.send(
            "task-received",
            uuid=self.id,
            timestamp=self._received_at,
            name=self.name,
            args=self.argsrepr,
            kwargs=self.kwargsrepr,
            retries=0,
            routing_key=self.queue,
        )
        if self._started_at:
            self._eventer.send("task-started", uuid=self.id, timestamp=self._started_at)
        self._eventer.send(type, uuid=self.id, **fields)


class DutyTask(RedactedTask):
    """The base class of the duties' tasks."""

    Request = DutyRequest
    # With this on, Celery would send `task-received` itself, before the run's result is known.
    send_events = False


def _is_idle(result_repr: object) -> bool:
    """Return whether a task returned None, as a duty does after an idle run."""
    return result_repr == repr(None)


# The log


def hide_message_bodies() -> None:
    """Stop the pool from logging each message's body, which it does at the debug level.

    No setting turns that line off. This relies on the name of the logger that writes it.
    """
    logging.getLogger("celery.pool").setLevel(logging.INFO)


def logged_task(record: logging.LogRecord) -> dict[str, Any] | None:
    """Return the `name`, `id` and `args` of the task that one of Celery's lines is about.

    For any other line, return None. This relies on Celery attaching them to the record as `data`.
    Its public `TaskFormatter` knows only the task that is running, and none of its arguments.
    """
    task = getattr(record, "data", None)
    return task if isinstance(task, dict) else None


def is_routine_line(record: logging.LogRecord) -> bool:
    """Return whether this is Celery's line for a task received, or for an idle run.

    Their loggers write other lines too, so a log level cannot drop them. This relies on the two
    format strings of `celery.app.trace`, and on `return_value` in the record's `data`.
    """
    if record.msg == LOG_SUCCESS:
        return _is_idle(vars(record)["data"]["return_value"])
    return bool(record.msg == LOG_RECEIVED)


# A worker that is starting. Call these from `worker_init`, with the signal's sender.


def hide_banner(worker: Any) -> None:
    """Do what `celery --quiet` does, which has no setting.

    This relies on the worker reading its attribute `quiet` after `worker_init`.
    """
    worker.quiet = True


def reduce_worker_traffic(worker: Any) -> None:
    """Turn gossip and mingle off, and send heartbeats less often unless an option says otherwise.

    PCM revokes no tasks and holds no elections, and gossip would make each worker read every other
    worker's heartbeats. All three are command-line options with no setting. This relies on the
    worker passing its attribute `options` to its boot steps after `worker_init`.
    """
    options = worker.options
    options.update(without_gossip=True, without_mingle=True)
    options["heartbeat_interval"] = options.get("heartbeat_interval") or _HEARTBEAT_SECONDS


def is_one_process(worker: Any) -> bool:
    """Return whether `python -m workers` built this worker.

    This relies on the worker keeping in `options` an argument that it does not know, since the
    signal carries nothing else from whoever built the worker.
    """
    return bool(worker.options.get("one_process"))


def uses_threads(worker: Any) -> bool:
    """Return whether the worker's pool is the threads pool.

    The setting does not show `--pool`. This relies on `pool_cls`, which is a name or a class.
    """
    pool = worker.pool_cls if isinstance(worker.pool_cls, str) else worker.pool_cls.__module__
    return "thread" in pool


def consumed_queues(worker: Any) -> list[str]:
    """Return the names of the queues that the worker will serve.

    The settings do not show `-Q`. This relies on Celery having applied that option to
    `amqp.queues.consume_from` before `worker_init`.
    """
    return list(worker.app.amqp.queues.consume_from)


# Beat


class BeatScheduler(Scheduler):
    """Celery's in-memory scheduler, for a subclass that sends the messages itself."""

    def send_due(self, task_name: str, producer: Any) -> None:
        raise NotImplementedError

    def apply_entry(self, entry: ScheduleEntry, producer: Any = None) -> None:
        """Leave the sending to `send_due`. No signal or setting can make beat skip a message.

        This relies on `tick` calling this method for each entry that is due.
        """
        self.send_due(str(entry.task), producer)

    def adjust(self, n: float, drift: float = 0) -> float:
        """Sleep until an entry is due.

        Celery would wake 10 ms early and spin, which costs a hundredth of a core, and it has no
        setting for that. This relies on every wait being passed through this method.
        """
        return n

    def discard_connection(self, producer: Any) -> None:
        """Make the next tick wait for a new connection, with `BrokerConnection`'s short pauses.

        Beat has no method to reconnect. This relies on `producer` and `connection` being cached
        properties, which Celery builds again once they are deleted.
        """
        producer.connection.collect()
        del self.producer, self.connection
