"""Keeping one bad row from failing its batch."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from pcm.domain.errors import DatabaseUnavailable

log = logging.getLogger(__name__)

T = TypeVar("T")


def write_apart(write: Callable[[Sequence[T]], None], items: Sequence[T]) -> None:
    """Write a batch; if that fails, write its halves. An item that fails alone is logged."""
    try:
        if items:
            write(items)
    except DatabaseUnavailable:
        raise
    except Exception:
        if len(items) == 1:
            log.exception("could not store a result; its row will be claimed again")
            return
        write_apart(write, items[: len(items) // 2])
        write_apart(write, items[len(items) // 2 :])


@contextmanager
def apart(step: str) -> Iterator[None]:
    """One of several steps. If it fails, that is logged and the others go ahead."""
    try:
        yield
    except DatabaseUnavailable:
        raise
    except Exception:
        log.exception("could not %s, and will try again", step)
