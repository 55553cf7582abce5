"""How long to wait before trying again."""

from datetime import timedelta

MAX_BACKOFF = timedelta(seconds=15)


def backoff(failures: int, jitter: float = 1.0) -> timedelta:
    """Return the pause after this many failures in a row.

    It starts at half a second and doubles up to `MAX_BACKOFF`. `jitter` is from 0 to 1: at 1 the
    pause is whole, and at 0 it is halved.
    """
    full: timedelta = min(timedelta(seconds=0.5) * 2 ** min(max(failures - 1, 0), 8), MAX_BACKOFF)
    return full * (0.5 + jitter / 2)
