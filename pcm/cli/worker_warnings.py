"""Warns the user when a request has no worker to carry it out."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from pcm.cli.invocation import Invocation
from pcm.domain.duties import queue_name
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.platforms.state import is_removal, removal_reason

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job


def warn_if_unserved(invocation: Invocation, platforms: Collection[str] | None = None) -> None:
    """Warn if no platform has a worker, or if one of `platforms` (by default, any) has none."""
    # The user's request may be stored already, so a database error here must not fail the command.
    with suppress(DatabaseUnavailable):
        known = invocation.client.platforms()
        served = {each.name: each.served for each in known}
        wanted = served if platforms is None else platforms
        removed = [each.name for each in known if each.name in wanted and is_removal(each.reason)]
        for name in removed:
            invocation.output.note(removal_reason(name).message)
        unserved = [name for name in wanted if not served.get(name) and name not in removed]
        if not any(served.values()) and (unserved or not removed):
            invocation.output.note("no worker is running; start one with `pcm up`")
        elif unserved:
            queues = ",".join(map(queue_name, unserved))
            invocation.output.note(
                f"no worker is running for {', '.join(unserved)}; start one with `pcm up`"
                f" or `celery -A workers worker -Q {queues}`"
            )


def warn_if_jobs_unserved(invocation: Invocation, jobs: Iterable["Job"]) -> None:
    """Warn if an active job is on a platform with no worker, or has no candidate that has one."""
    active = [job for job in jobs if not job.state.final]
    if not active:
        return
    with suppress(DatabaseUnavailable):
        served = {each.name for each in invocation.client.platforms() if each.served}
        needed = set()
        for job in active:
            live = {each.platform for each in job.attempts if not each.state.final}
            candidates = {each.platform for each in job.candidates}
            needed |= live or (set() if candidates & served else candidates)
        warn_if_unserved(invocation, sorted(needed))
