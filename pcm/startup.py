"""Starting PCM's own processes quickly. A program that imports `pcm` is left alone."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting() -> Iterator[None]:
    """For imports. What they make lasts for good, so the garbage collector need never visit it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        if was_enabled:
            gc.enable()
