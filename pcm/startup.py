"""Speeds up the start of PCM's own processes. A program that only imports `pcm` is not affected."""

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
