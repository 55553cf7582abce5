"""Checks the settings when a worker or beat starts, and opens and closes the `WorkerRuntime`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from celery import signals

from pcm import DatabaseUnavailable, InvalidInput, PcmError, broker
from pcm.domain.duties import CONTROL_QUEUE, queue_name
from pcm.services.dispatch.worker_runtime import WorkerRuntime
from pcm.services.shared.context import Context
from workers import celery_hooks
from workers.app import config

_runtime: WorkerRuntime | None = None


def runtime() -> WorkerRuntime:
    """Return the runtime that all of this worker's tasks share."""
    if _runtime is None:
        raise RuntimeError("PCM's tasks can run only in a worker that uses the threads pool")
    return _runtime


@signals.worker_init.connect
def _open(sender: Any, **_: object) -> None:
    global _runtime
    celery_hooks.reduce_worker_traffic(sender)
    queues = celery_hooks.consumed_queues(sender)
    if CONTROL_QUEUE not in queues:
        # Only the message of a public task needs to be restored promptly when its worker dies, and
        # the control workers see to that.
        sender.app.conf.broker_transport_options |= {"unacked_restore_interval": 30}
    with _exiting_on_error():
        served = _served_platforms(queues)
        _check_setup(sender)
        _check_broker(subscribes=True)
        context = Context.open(config, config.broker_url or broker.EMBEDDED_URL, create_schema=True)
        _runtime = WorkerRuntime(context, served, control=CONTROL_QUEUE in queues)
        _runtime.open()


@signals.beat_init.connect
def _check_for_beat(**_: object) -> None:
    with _exiting_on_error():
        _check_broker(subscribes=False)


@signals.worker_shutting_down.connect
def _stop_claiming(**_: object) -> None:
    if _runtime:
        _runtime.closing.set()


@signals.worker_shutdown.connect
def _close(**_: object) -> None:
    if _runtime:
        _runtime.close()


@contextmanager
def _exiting_on_error() -> Iterator[None]:
    try:
        yield
    except PcmError as error:
        # Beat has turned `sys.stderr` into warnings in its log, which a log level could hide.
        print(f"pcm: {error}", file=sys.__stderr__)
        # Raising would not stop the process: Celery logs a signal handler's error and carries on.
        sys.exit(3 if isinstance(error, DatabaseUnavailable) else 2)


def _check_broker(*, subscribes: bool) -> None:
    """Raise if a setting is wrong, because Celery would wait for the broker for ever."""
    if config.broker_url:
        broker.require_usable_settings(config.broker_url, subscribes=subscribes)


def _served_platforms(queues: list[str]) -> list[str]:
    """Return the platforms that these queues belong to. An unknown queue is `InvalidInput`."""
    known = [CONTROL_QUEUE, *map(queue_name, config.platforms)]
    for queue in queues:
        if queue not in known:
            source = f"in {config.path}" if config.path else "without a configuration file"
            raise InvalidInput(
                f"the queue {queue} is not one of those {source}: {', '.join(known)}"
            )
    return [name for name in config.platforms if queue_name(name) in queues]


def _check_setup(worker: Any) -> None:
    if config.broker_url is None and not celery_hooks.is_one_process(worker):
        raise InvalidInput("separate workers need a broker_url; without one, run `pcm up`")
    if not celery_hooks.uses_threads(worker):
        raise InvalidInput("PCM's workers need the threads pool; leave out --pool")
