"""Keeps an error in one row or one step from failing the work around it.

An outage of the database is always raised to the caller, because every row would fail alike.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import TypeVar

from pcm.domain.errors import DatabaseUnavailable, InvalidInput, SchemaMismatch
from pcm.services.shared.context import Context
from pcm.store import jobs

log = logging.getLogger(__name__)

T = TypeVar("T")

_QUARANTINE_PERIOD = timedelta(minutes=1)


def write_bisecting(write: Callable[[Sequence[T]], object], items: Sequence[T]) -> list[T]:
    """Write a batch. If that fails, write each half in the same way.

    Return the items that fail even on their own. Each of those failures is logged.
    """
    try:
        if items:
            write(items)
        return []
    except (SchemaMismatch, InvalidInput) as error:
        # A newer release wrote the job, or the database's encoding cannot hold its text. The
        # message says which, and the worker must still stop and finish the other jobs.
        if len(items) == 1:
            log.warning("%s", error)
            return list(items)
    except DatabaseUnavailable:
        raise
    except Exception:
        if len(items) == 1:
            log.exception("could not store a change to one row")
            return list(items)
    half = len(items) // 2
    return write_bisecting(write, items[:half]) + write_bisecting(write, items[half:])


def change_or_quarantine(
    context: Context, change: Callable[[Sequence[str]], object], job_ids: Sequence[str]
) -> None:
    """Change jobs with `write_bisecting`, and quarantine those for which the change fails.

    Use this where a failing job would otherwise be picked again at once, ahead of the others.
    """
    quarantine(context, write_bisecting(change, job_ids))


def quarantine(context: Context, job_ids: Iterable[str]) -> None:
    """Take jobs out of the queue for a minute. A tick then gives them their old place back."""
    for job_id in job_ids:
        try:
            with context.db.write() as tx:
                jobs.quarantine(tx, job_id, tx.now + _QUARANTINE_PERIOD)
        except SchemaMismatch as error:
            # This worker is out of date, so the job is not to blame.
            log.warning("%s", error, extra={"job_id": job_id})
        else:
            log.error("the job %s is quarantined for a minute", job_id, extra={"job_id": job_id})


def log_errors(description: str, step: Callable[[], object]) -> None:
    """Run one step of several. If it raises, log the error and return, so that the others run."""
    try:
        step()
    except DatabaseUnavailable:
        raise
    except Exception:
        log.exception("could not %s, and will try again", description)
