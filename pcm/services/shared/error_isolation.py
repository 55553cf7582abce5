"""Keeping one bad row from failing its batch."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from pcm.domain.errors import DatabaseUnavailable
from pcm.services.shared.context import Context
from pcm.store import jobs

log = logging.getLogger(__name__)

T = TypeVar("T")

_ASIDE_FOR = timedelta(minutes=1)


def write_bisecting(write: Callable[[Sequence[T]], object], items: Sequence[T]) -> list[T]:
    """Write a batch; if that fails, write its halves. Returns the items that fail alone."""
    try:
        if items:
            write(items)
        return []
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
    """As `write_bisecting`, for jobs that would otherwise be first in line again at once."""
    quarantine(context, write_bisecting(change, job_ids))


def quarantine(context: Context, job_ids: Iterable[str]) -> None:
    for job_id in job_ids:
        log.error("the job %s is set aside for a minute", job_id, extra={"job_id": job_id})
        with context.db.write() as tx:
            jobs.quarantine(tx, job_id, tx.now + _ASIDE_FOR)


@contextmanager
def apart(step: str) -> Iterator[None]:
    """One of several steps. If it fails, that is logged and the others go ahead."""
    try:
        yield
    except DatabaseUnavailable:
        raise
    except Exception:
        log.exception("could not %s, and will try again", step)
