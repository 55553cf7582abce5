"""Opens this process's `WorkerRuntime` when the worker starts, and closes it at shutdown."""

import sys
from typing import Any

from celery import signals

from pcm import DatabaseUnavailable, InvalidInput, PcmError
from pcm.domain.duties import CONTROL_QUEUE, queue_name
from pcm.services.dispatch.worker_runtime import WorkerRuntime
from pcm.services.shared.context import Context
from workers import celery_hooks
from workers.app import app, config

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
    try:
        served = _served_platforms(queues)
        _check_setup(sender)
        context = Context.open(config, app.conf.broker_url, create_schema=True)
        _runtime = WorkerRuntime(context, served, control=CONTROL_QUEUE in queues)
        _runtime.open()
    except PcmError as error:
        print(f"pcm: {error}", file=sys.stderr)
        # Raising would not stop the worker: Celery logs a signal handler's error and carries on.
        sys.exit(3 if isinstance(error, DatabaseUnavailable) else 2)


@signals.worker_shutting_down.connect
def _stop_claiming(**_: object) -> None:
    if _runtime:
        _runtime.closing.set()


@signals.worker_shutdown.connect
def _close(**_: object) -> None:
    if _runtime:
        _runtime.close()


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
