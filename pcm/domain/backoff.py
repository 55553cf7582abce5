"""How long to wait before trying again."""

from datetime import timedelta

LONGEST = timedelta(seconds=15)


def backoff(failures: int, jitter: float = 1.0) -> timedelta:
    """Doubles from half a second up to `LONGEST`. A `jitter` below 1 takes off up to half."""
    full: timedelta = min(timedelta(seconds=0.5) * 2 ** min(max(failures - 1, 0), 8), LONGEST)
    return full * (0.5 + jitter / 2)
