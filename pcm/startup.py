"""Speeds up PCM's own processes. A program that only imports `pcm` is not affected."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting() -> Iterator[None]:
    """Pause the garbage collector during a block of imports.

    The objects that imports create live as long as the process, so they are then frozen, which
    keeps later collections from scanning them.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()


def collect_garbage_less_often() -> None:
    """Tune the collector for a worker or a server.

    A batch or a page of jobs builds thousands of records, and reference counting frees them all.
    With CPython's default threshold of 700, the collector would scan each record twice.
    """
    gc.set_threshold(20_000)
