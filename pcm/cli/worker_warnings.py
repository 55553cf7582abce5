"""Telling the user when a request has no worker to carry it out."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from pcm.cli.invocation import Invocation
from pcm.domain.duties import queue_name
from pcm.domain.errors import DatabaseUnavailable

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job


def warn_if_unserved(invocation: Invocation, platforms: Collection[str] | None = None) -> None:
    """Say so if any of these platforms (by default, of all) has no worker."""
    # The request may be stored already, so advice must not make it look as if it failed.
    with suppress(DatabaseUnavailable):
        served = _served(invocation)
        idle = [
            name for name in (served if platforms is None else platforms) if not served.get(name)
        ]
        if not any(served.values()):
            invocation.output.note("no worker is running; start one with `pcm up`")
        elif idle:
            queues = ",".join(map(queue_name, idle))
            invocation.output.note(
                f"no worker is running for {', '.join(idle)}; start one with `pcm up`"
                f" or `celery -A workers worker -Q {queues}`"
            )


def warn_if_stranded(invocation: Invocation, jobs: Iterable["Job"]) -> None:
    """Say so if an active job is where no worker serves, or can go nowhere that one does."""
    active = [job for job in jobs if not job.state.final]
    if not active:
        return
    with suppress(DatabaseUnavailable):
        served = {name for name, has_worker in _served(invocation).items() if has_worker}
        needed = set()
        for job in active:
            live = {each.platform for each in job.attempts if not each.state.final}
            candidates = {each.platform for each in job.candidates}
            needed |= live or (set() if candidates & served else candidates)
        warn_if_unserved(invocation, sorted(needed))


def _served(invocation: Invocation) -> dict[str, bool]:
    return {platform.name: platform.served for platform in invocation.client.platforms()}
