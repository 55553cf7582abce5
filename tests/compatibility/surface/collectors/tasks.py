"""Collects the tasks of `celery -A workers`, with their arguments and queues."""

import inspect
from types import FunctionType

from celery.app.utils import find_app

from tests.compatibility.surface.introspection import signature_lines


def collect():
    app = find_app("workers")
    app.loader.import_default_modules()
    yield from (f"celery -A workers: has the queue {name}" for name in app.amqp.queues)
    for name, task in app.tasks.items():
        if not name.startswith("pcm."):
            continue
        yield f"{name}: is a task"
        if not task.ignore_result:
            yield f"{name}: gives an answer"
        yield from signature_lines(name, _handler(task.run))
        queue = app.amqp.router.route({}, name, ["local"], {})["queue"].name
        yield f"{name}: goes to the queue {queue}"


def _handler(run):
    """Return the function whose parameters a sender has to match.

    A task that answers wrong arguments with an error takes anything, and passes it on to the one
    function that it closes over.
    """
    kinds = {each.kind for each in inspect.signature(run).parameters.values()}
    if inspect.Parameter.VAR_POSITIONAL not in kinds:
        return run
    enclosed = inspect.getclosurevars(run).nonlocals.values()
    (handler,) = (each for each in enclosed if isinstance(each, FunctionType))
    return handler
