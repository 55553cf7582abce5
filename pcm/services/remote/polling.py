"""The polling pass: many statuses from a few list calls, and only the changes written."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from pcm.domain.duties import Duty
from pcm.domain.jobs import sightings
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.domain.values import replace
from pcm.platforms import BadCredentials, PlatformError, Throttled
from pcm.services.changes import changing
from pcm.services.remote import checking
from pcm.services.worker import health, passes
from pcm.services.worker.batches import write_apart
from pcm.services.worker.link import Link
from pcm.store import attempts, platforms, recovery
from pcm.store.attempts import Watched

_BATCH = 500


def poll_due(link: Link) -> Counter[str]:
    every = link.settings.poll_interval
    with passes.leased(link.context, link.work(Duty.POLL), every=every) as held:
        if held is None:
            return Counter()
        with link.context.db.read() as tx:
            on_hold = platforms.is_held(tx, link.name) or recovery.underway(tx)
            watched = [] if on_hold else attempts.watched(tx, link.name)
        listing = _list(link, watched) if watched else None
        if listing is None:
            return Counter()

        seen = {sighting.id: sighting for sighting in listing}
        changed = [
            (each, seen[each.remote.id])
            for each in watched
            if each.remote.id in seen and _differs(each, seen[each.remote.id])
        ]
        batches = iter(changed)
        while batch := list(islice(batches, _BATCH)):
            write_apart(lambda part: _write_changes(link, held, part), batch)
        missing = _close_pass(link, held, watched, seen)
        return Counter({"polled": len(watched), "changed": len(changed), "to ask by id": missing})


def _list(link: Link, watched: Sequence[Watched]) -> Sequence[Sighting] | None:
    """None if the platform had to be held."""

    def statuses() -> Sequence[Sighting]:
        return link.adapter.statuses([each.remote for each in watched])

    answer = link.call(statuses)
    if not isinstance(answer, PlatformError):
        return answer
    certain = isinstance(answer, BadCredentials | Throttled)
    if error := answer if certain else link.call(link.adapter.probe):
        health.hold(link, error)
        return None
    # The platform is up. If only its list is broken, each job can still be asked for by id.
    answer = link.call(statuses)
    return () if isinstance(answer, PlatformError) else answer


def _differs(known: Watched, sighting: Sighting) -> bool:
    waits_why = sighting.message if sighting.state is AttemptState.PENDING else None
    return (
        known.flagged
        or sighting.word != known.remote_state
        or sighting.state not in (None, known.state)
        or bool(waits_why and not (known.reason and known.reason.message.endswith(waits_why)))
        or bool(sighting.endpoint and not known.endpoint and known.state is AttemptState.RUNNING)
    )


def _write_changes(
    link: Link, held: passes.Pass, changed: Sequence[tuple[Watched, Sighting]]
) -> None:
    with changing(link.context) as changes:
        lives = changes.open(known.job_id for known, _ in changed)
        if not held.still_held(changes.tx):
            return
        for known, sighting in changed:
            life = lives[known.job_id]
            attempt = life.attempts[known.remote.name]
            if attempt.active:
                trouble = attempt.trouble if attempt.stopping else None
                attempt = replace(attempt, listed=True, trouble=trouble)
                checking.note_news(life, attempt, sighting)
                life.update(sightings.sighted(attempt, sighting, life.now))


def _close_pass(
    link: Link, held: passes.Pass, watched: Sequence[Watched], seen: dict[str, Sighting]
) -> int:
    """Stamp the pass's time once for all that it saw, and hand the rest to `checking`."""
    joined, missing = [], []
    for each in watched:
        sighting = seen.get(each.remote.id)
        if sighting is None or _lacks_endpoint(each, sighting):
            missing.append(each.remote.name)
        elif not each.listed and not _differs(each, sighting):
            joined.append(each.remote.name)
    with link.context.db.write() as tx:
        platform = platforms.get(tx, link.name, lock=True)
        if not held.still_held(tx):
            return 0
        attempts.mark_missing(tx, missing, platform.polled_at)
        attempts.mark_listed(tx, joined)
        platforms.update(tx, link.name, polled_at=held.began_at)
    link.context.wake([link.work(Duty.CHECK)] if missing else [])
    return len(missing)


def _lacks_endpoint(known: Watched, sighting: Sighting) -> bool:
    running = sighting.state is AttemptState.RUNNING
    return running and known.remote.kind.has_endpoint and not (known.endpoint or sighting.endpoint)
