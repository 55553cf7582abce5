"""Warns the user when a request has no worker to carry it out."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from pcm.cli.invocation import Invocation
from pcm.domain.duties import queue_name
from pcm.domain.errors import DatabaseUnavailable, Forbidden, Unauthorized
from pcm.domain.platforms.state import is_removal, removal_reason

if TYPE_CHECKING:
    from pcm.domain.jobs.pipelines import Pipeline
    from pcm.domain.jobs.views import Job, Sweep

# The user's request may be stored already, so the call behind a warning must not fail the command.
_IGNORED = (DatabaseUnavailable, Forbidden, Unauthorized)


def warn_if_unserved(invocation: Invocation, platforms: Collection[str] | None = None) -> None:
    """Warn if no platform has a worker, or if one of `platforms` (by default, any) has none."""
    with suppress(*_IGNORED):
        known = invocation.client.platforms()
        served = {each.name: each.served for each in known}
        wanted = served if platforms is None else platforms
        removed = [each.name for each in known if each.name in wanted and is_removal(each.reason)]
        for name in removed:
            invocation.output.note(removal_reason(name).message)
        unserved = [name for name in wanted if not served.get(name) and name not in removed]
        if not any(served.values()) and (unserved or not removed):
            invocation.output.note(f"no worker is running; {_advice(invocation)}")
        elif unserved:
            advice = _advice(invocation, unserved)
            invocation.output.note(f"no worker is running for {', '.join(unserved)}; {advice}")


def warn_if_jobs_unserved(invocation: Invocation, jobs: Iterable["Job"]) -> None:
    """Warn if an active job is on a platform with no worker, or has no candidate that has one."""
    active = [job for job in jobs if not job.state.final]
    if not active:
        return
    with suppress(*_IGNORED):
        served = {each.name for each in invocation.client.platforms() if each.served}
        needed = set()
        for job in active:
            live = {each.platform for each in job.attempts if not each.state.final}
            candidates = {each.platform for each in job.candidates}
            needed |= live or (set() if candidates & served else candidates)
        warn_if_unserved(invocation, sorted(needed))


def warn_if_work_unserved(invocation: Invocation, work: "Job | Sweep | Pipeline") -> None:
    """Warn if a job that was just submitted has no worker, or if a group's jobs have none."""
    from pcm.domain.jobs.views import Job

    if isinstance(work, Job):
        warn_if_jobs_unserved(invocation, [work])
    elif not work.ended:
        warn_if_unserved(invocation, [])


def _advice(invocation: Invocation, platforms: Collection[str] = ()) -> str:
    if invocation.server:
        # On the caller's host, `pcm up` would start the workers of another installation.
        return "an operator of the server must start one"
    queues = ",".join(map(queue_name, platforms))
    alternative = f" or `celery -A workers worker -Q {queues}`" if queues else ""
    return f"start one with `pcm up`{alternative}"
