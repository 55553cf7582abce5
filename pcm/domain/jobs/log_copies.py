"""How far PCM's copy of an attempt's log has got, and what to fetch for somebody who browses it.

The answers depend only on what is stored, so any number of readers cause the same fetches as one.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

FOLLOWING_INTERVAL = timedelta(seconds=1)
"""However many callers follow a running job's log, its platform is asked for it only this often."""
LONG_LOG_BYTES = 8 * 2**20
"""If more than this is still to be copied, and the end can be shown, the rest waits for demand."""

_TAIL_INTERVAL = timedelta(seconds=3)
_CURRENT_FOR = timedelta(seconds=5)
# Copying stops this long after the last reader has left.
_COPY_FOR = timedelta(seconds=6)


class Request(NamedTuple):
    """What to ask of a worker: a fetch, that it begin with the tail, and how long to go on."""

    fetch: bool = False
    tail: bool = False
    copy_until: datetime | None = None


class LogCopy(NamedTuple):
    """One attempt's log. The comments on the table `logs` explain most of these fields."""

    attempt: str
    platform: str
    attempt_ended: bool
    size: int
    complete: bool
    requested: bool
    """Whether a fetch is due or under way."""
    fetched_at: datetime | None
    problem: str | None
    caught_up_at: datetime | None
    copy_until: datetime | None
    tail_wanted: bool
    tail_at: datetime | None
    has_tail: bool
    tail_is_final: bool
    remote_size: int | None
    seen_at: datetime | None
    """When the platform last reported on the attempt."""

    @property
    def is_behind(self) -> bool:
        """Whether the platform is known to have more than has been copied."""
        fell_short = self.size > 0 and not self.problem and self.caught_up_at != self.fetched_at
        return not self.complete and (self.has_tail or fell_short)

    @property
    def is_long(self) -> bool:
        return (self.remote_size or 0) - self.size > LONG_LOG_BYTES

    def is_being_copied(self, now: datetime) -> bool:
        return self.copy_until is not None and self.copy_until > now

    def is_current(self, now: datetime) -> bool:
        """Return whether the copy has all that the job had written until a moment ago."""
        if self.complete or self.caught_up_at is None:
            return self.complete
        if self.attempt_ended and self.seen_at:
            return self.caught_up_at >= self.seen_at
        return _is_within(self.caught_up_at, _CURRENT_FOR, now)

    def is_whole(self, now: datetime) -> bool:
        """Return whether a search or a download may end where the copy does.

        An attempt's last lines can reach its log after its end, and they often say why it failed.
        """
        return self.complete if self.attempt_ended else self.is_current(now)

    def is_ready_to_show(self, now: datetime) -> bool:
        """Return whether a new reader should be answered now, without waiting for a worker."""
        if self.is_current(now) or self.tail_is_final:
            return True
        return self.has_just_failed(now) or _is_within(self.tail_at, _CURRENT_FOR, now)

    def has_just_failed(self, now: datetime) -> bool:
        """An old problem may have passed, so it counts only once the fetch has been tried again."""
        return bool(self.problem) and _is_within(self.fetched_at, _CURRENT_FOR, now)

    def request_for(self, now: datetime, *, end: bool, rest: bool) -> Request:
        """Return what to ask of a worker, for a reader of the log's `end`, its `rest`, or both."""
        if self.complete or not (end or rest):
            return Request()
        may_fetch = not _is_within(self.fetched_at, FOLLOWING_INTERVAL, now)
        if self.problem:
            return Request(fetch=may_fetch and not self.requested)
        tail = end and self._needs_tail(now)
        # Until the end has been asked for, the log is not known to be short.
        copies = rest or not (tail or self.is_long)
        page = copies and (may_fetch or self.attempt_ended or self.is_behind)
        runs_out = self.copy_until is None or self.copy_until < now + _COPY_FOR / 2
        return Request(
            fetch=(tail or page) and not self.requested,
            tail=tail and not self.tail_wanted,
            copy_until=now + _COPY_FOR if copies and runs_out else None,
        )

    def _needs_tail(self, now: datetime) -> bool:
        return not (
            self.tail_is_final
            or self.is_current(now)
            or _is_within(self.caught_up_at, _CURRENT_FOR, now)
            or _is_within(self.tail_at, _TAIL_INTERVAL, now)
        )


def _is_within(moment: datetime | None, age: timedelta, now: datetime) -> bool:
    return moment is not None and moment >= now - age
