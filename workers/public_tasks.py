"""The public tasks, for senders that can reach only the broker.

Each task returns a JSON answer, and is safe to repeat.
"""

import inspect
import logging
import threading
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from pcm import InvalidInput, JobSpec, PcmError, PipelineSpec, SweepSpec, arguments
from pcm.domain.jobs.release import Release
from pcm.domain.names import noun_of
from pcm.services.jobs import control, intake, log_reading, pipelines, releasing, sweeps
from pcm.services.shared import queries
from pcm.services.shared.waiting import block_on
from workers import messages
from workers.app import app
from workers.lifecycle import runtime

log = logging.getLogger(__name__)

Document = TypeVar("Document", bound=JobSpec | PipelineSpec)

# Flower and the log show this much of an answer: a job's id and name, or an error's code.
_SHOWN_ANSWER_CHARACTERS = 60
_LOG_WAIT_SECONDS = 5
# Only this many `pcm.logs` tasks wait for a fetch at once. Any others return what is already
# stored, so that readers cannot take all the threads and starve the tick.
_log_readers = threading.Semaphore(8)


class Answer(Protocol):
    def to_json(self) -> dict[str, Any]: ...


def public(name: str, **options: Any) -> Callable[[Callable[..., Answer]], Any]:
    """Register a public task. A `PcmError` or wrong arguments become its answer, not a failure."""
    options.setdefault("resultrepr_maxsize", _SHOWN_ANSWER_CHARACTERS)

    def register(handler: Callable[..., Answer]) -> Any:
        signature = inspect.signature(handler)

        def task(*args: object, **kwargs: object) -> dict[str, Any]:
            try:
                signature.bind(*args, **kwargs)
            except TypeError as error:
                return InvalidInput(f"{name}: {error}").to_json()
            try:
                return handler(*args, **kwargs).to_json()
            except PcmError as error:
                return error.to_json()

        return app.task(name=name, acks_late=True, ignore_result=False, typing=False, **options)(
            task
        )

    return register


@public("pcm.schedule")
def schedule(document: Any) -> Answer:
    return intake.accept(runtime().context, [_require_key(JobSpec.from_mapping(document))])[0]


@public("pcm.schedule_sweep")
def schedule_sweep(document: Any) -> Answer:
    return sweeps.submit(runtime().context, _require_key(SweepSpec.from_mapping(document)))


@public("pcm.schedule_pipeline")
def schedule_pipeline(document: Any) -> Answer:
    return pipelines.submit(runtime().context, _require_key(PipelineSpec.from_mapping(document)))


@public("pcm.release")
def release(job_id: object, data: object = None) -> Answer:
    releasing.release(runtime().context, arguments.job_id(job_id), Release.read(data))
    return _job_or_group(arguments.job_id(job_id))


@public("pcm.status")
def status(job_id: object) -> Answer:
    return _job_or_group(arguments.job_id(job_id))


@public("pcm.stop")
def stop(job_id: object, by: object = None) -> Answer:
    actor = arguments.optional_label("by", by) or "a service"
    control.stop_all(runtime().context, [arguments.job_id(job_id)], actor)
    return _job_or_group(arguments.job_id(job_id))


# A job may print its variables, so its log is cut from the result that events and logs show.
@public("pcm.logs", resultrepr_maxsize=1)
def logs(job_id: object, offset: object = None, replica: object = None) -> Answer:
    wanted = (
        arguments.job_id(job_id),
        arguments.count("replica", 0 if replica is None else replica),
        arguments.count("offset", 0 if offset is None else offset),
    )
    if not _log_readers.acquire(blocking=False):
        return block_on(log_reading.read(runtime().context, *wanted, timeout=0))
    try:
        return block_on(log_reading.read(runtime().context, *wanted, timeout=_LOG_WAIT_SECONDS))
    finally:
        _log_readers.release()


@public(messages.REFUSAL)
def refuse(why: object) -> Answer:
    error = InvalidInput(why if isinstance(why, str) else "the message is malformed")
    log.warning("refused a message: %s", error)
    return error


def _require_key(spec: Document) -> Document:
    if spec.key is None:
        raise InvalidInput("key: is required here, because a message may arrive more than once")
    return spec


def _job_or_group(identifier: str) -> Answer:
    match noun_of(identifier):
        case "sweep":
            return sweeps.get(runtime().context, identifier)
        case "pipeline":
            return pipelines.get(runtime().context, identifier)
    return queries.get_jobs(runtime().context, [identifier])[0]
