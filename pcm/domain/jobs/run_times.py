"""Works out when a remote job started and ended by PCM's clock, and for how long it ran.

A platform's clock may be hours off. So a run time is measured on one clock alone, and a platform's
time is stored only if it falls in the period in which PCM itself saw the change happen. Every
other rule can then treat an attempt's times as PCM's own.
"""

from datetime import datetime, timedelta
from typing import NamedTuple

from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.platforms.remote import Sighting
from pcm.domain.quantities import MAX_DURATION

TOLERANCE = timedelta(seconds=15)
"""How far two clocks may differ and still agree. It allows for rounding and for slow replies."""


class Start(NamedTuple):
    at: datetime | None
    """None if the job is not known to have started."""
    estimated: bool
    """Whether the time is PCM's own, because the platform gave none that agrees with it."""


class EndedRun(NamedTuple):
    started_at: datetime | None
    ended_at: datetime
    run_time: timedelta
    estimated: bool
    """Whether PCM measured `run_time` itself."""


def confirmed(reported: datetime | None, earliest: datetime, latest: datetime) -> datetime | None:
    """Return a platform's time if it lies between these two of PCM's, and otherwise None."""
    agrees = reported is not None and earliest - TOLERANCE <= reported <= latest + TOLERANCE
    return reported if agrees else None


def start_of(attempt: AttemptRecord, report: Sighting, now: datetime, *, running: bool) -> Start:
    """Return the attempt's start as it is known after this report.

    That is the platform's time if it is confirmed. Otherwise it is counted back from the seconds
    that the platform says the job has run, or else it is when PCM first learnt of the start.
    """
    known = attempt.started_at
    if (known and not attempt.estimated) or not (known or running or report.started_at):
        return Start(known, attempt.estimated)
    earliest, latest = (known, known) if known else (_last_seen(attempt), now)
    if report.run_seconds and not report.over:
        counted = max(now - duration(report.run_seconds), attempt.by_name().sent_at)
        earliest = latest = min(counted, latest)
    reported = confirmed(report.started_at, earliest, latest)
    return Start(reported or latest, estimated=reported is None)


def ended_run(attempt: AttemptRecord, report: Sighting, now: datetime) -> EndedRun:
    """Return the times of an attempt whose end this report announces.

    The run time is the platform's, if it gives one. Otherwise it is what PCM observed.
    """
    last_seen, sent_at = _last_seen(attempt), attempt.by_name().sent_at
    # A stored start that is not an estimate came from the platform, whose last report may lack it.
    stored_start = None if attempt.estimated else attempt.started_at
    platform_start = stored_start or report.started_at
    # A platform may show a job as running while it cleans up. So if its start has shown that its
    # clock is right, any end after that start is believed.
    earliest_end = confirmed(stored_start, sent_at, now) or last_seen
    reported_end = confirmed(report.ended_at, earliest_end, now)
    run_time = reported_run_time(report, platform_start, at_most=now - sent_at)
    if run_time is None:
        start = start_of(attempt, report, now, running=False).at
        run_time = _time_between(attempt, start, reported_end or attempt.seen_at)
        return EndedRun(start, reported_end or now, run_time, estimated=start is not None)
    if reported_end and confirmed(reported_end - run_time, sent_at, now):
        start = confirmed(platform_start, sent_at, now) or reported_end - run_time
        return EndedRun(start, reported_end, run_time, estimated=False)
    seen_start = min(attempt.started_at or now, now)
    end = min(max(seen_start + run_time, last_seen), now)
    return EndedRun(end - run_time, end, run_time, estimated=False)


def reported_run_time(
    report: Sighting, platform_start: datetime | None, *, at_most: timedelta
) -> timedelta | None:
    """Return the platform's count of seconds, or else the time from its start to its end.

    Return None if it gives neither. `at_most` is how long the job has existed. A start and an end
    that are further apart, or in the wrong order, are ignored: they come from two machines, or from
    a clock that was reset.
    """
    if report.run_seconds:
        return duration(report.run_seconds)
    if platform_start is None or report.ended_at is None:
        return None
    between = report.ended_at - platform_start
    plausible = -TOLERANCE <= between <= at_most + TOLERANCE
    return duration(between.total_seconds()) if plausible else None


def observed_run_time(attempt: AttemptRecord) -> timedelta:
    """Return the time from the attempt's start to its last status report."""
    return _time_between(attempt, attempt.started_at, attempt.seen_at)


def duration(seconds: float) -> timedelta:
    """Return the seconds as a duration that is neither negative nor too long to store."""
    return timedelta(seconds=min(max(0, seconds), MAX_DURATION.total_seconds()))


def _time_between(
    attempt: AttemptRecord, start: datetime | None, end: datetime | None
) -> timedelta:
    if start is None or end is None:
        return timedelta(0)
    # An earlier release stored the platform's start unchecked, so it may precede the send.
    return duration((end - max(start, attempt.by_name().sent_at)).total_seconds())


def _last_seen(attempt: AttemptRecord) -> datetime:
    """Return the latest time at which the attempt is known to have been in its stored state."""
    return attempt.seen_at or attempt.by_name().sent_at
