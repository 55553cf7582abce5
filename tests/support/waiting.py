"""Waiting for something that another process or thread does."""

import inspect
import time


def eventually(fn, timeout=60):
    """Call `fn` until it returns a truthy value, and return that. Its exceptions pass through."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := fn()):
        if time.monotonic() >= deadline:
            raise AssertionError(f"still {value!r} after {timeout} s: {_describe(fn)}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def _describe(fn):
    try:
        return inspect.getsource(fn).strip()
    except (OSError, TypeError):
        return repr(fn)
