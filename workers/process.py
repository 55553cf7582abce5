"""Opens this process's station when its worker starts, and closes it at the end."""

import sys
from typing import Any

from celery import signals

from pcm import DatabaseUnavailable, InvalidInput, PcmError
from pcm.domain.duties import CONTROL_QUEUE, queue_name
from pcm.services.dispatch.worker_runtime import WorkerRuntime
from pcm.services.shared.context import Context
from workers.app import app, config

_runtime: WorkerRuntime | None = None


def runtime() -> WorkerRuntime:
    if _runtime is None:
        raise RuntimeError("tasks run in a worker with the threads pool")
    return _runtime


@signals.worker_init.connect
def _open(sender: Any, **_: object) -> None:
    global _runtime
    # These have no setting. PCM revokes no tasks and elects nobody, and gossip would have each
    # worker read every other's heartbeats.
    sender.options.update(without_gossip=True, without_mingle=True)
    sender.options["heartbeat_interval"] = sender.options.get("heartbeat_interval") or 5
    queues = list(app.amqp.queues.consume_from)
    try:
        served = _platforms(queues)
        _check_setup(sender)
        context = Context.open(config, app.conf.broker_url, create_schema=True)
        _runtime = WorkerRuntime(context, served, control=CONTROL_QUEUE in queues)
        _runtime.open()
    except PcmError as error:
        print(f"pcm: {error}", file=sys.stderr)
        # Celery logs a signal handler's ordinary errors and carries on.
        sys.exit(3 if isinstance(error, DatabaseUnavailable) else 2)


@signals.worker_shutting_down.connect
def _stop_claiming(**_: object) -> None:
    if _runtime:
        _runtime.closing.set()


@signals.worker_shutdown.connect
def _close(**_: object) -> None:
    if _runtime:
        _runtime.close()


def _platforms(queues: list[str]) -> list[str]:
    known = [CONTROL_QUEUE, *map(queue_name, config.platforms)]
    for queue in queues:
        if queue not in known:
            source = f"in {config.path}" if config.path else "without a configuration file"
            raise InvalidInput(
                f"the queue {queue} is not one of those {source}: {', '.join(known)}"
            )
    return [name for name in config.platforms if queue_name(name) in queues]


def _check_setup(worker: Any) -> None:
    if config.broker_url is None and not worker.options.get("one_process"):
        raise InvalidInput("separate workers need a broker_url; without one, run `pcm up`")
    pool = worker.pool_cls if isinstance(worker.pool_cls, str) else worker.pool_cls.__module__
    if "thread" not in pool:
        raise InvalidInput("PCM's workers need the threads pool; leave out --pool")
