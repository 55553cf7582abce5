"""Reads events in the order of their ids, without skipping one that has yet to commit.

An event gets its id before its transaction commits. A gap in the ids is therefore either a rollback
or an event that is still to come. The transaction that took the missing id was already writing to
the table when the later id became visible, so the gap is permanent once all the writers of that
moment have finished. Only readers do any work for this.
"""

from pcm.domain.errors import Refused
from pcm.domain.events import Event
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import poll_until
from pcm.store import events

_WRITER_WAIT_SECONDS = 0.5


def read(context: Context, after: int, job_id: str | None, limit: int | None) -> list[Event]:
    """Return the first `limit` events whose ids are greater than the cursor `after`.

    The result ends early at a gap that a slow writer may still fill. When reading the whole feed,
    raise `Refused` if events after a non-zero cursor have been pruned.
    """
    with context.db.read() as tx:
        if job_id is not None:
            lookups.expand(tx, [job_id])
        elif after < (pruned_to := events.pruned_to(tx)):
            if after:
                raise Refused(
                    f"events after {after} have been pruned; to go on without them,"
                    f" use the cursor {pruned_to}"
                )
            after = pruned_to
        page = events.between(tx, after, None, job_id, limit)
        contiguous = [event for number, event in enumerate(page, after + 1) if event.id == number]
        if len(contiguous) == len(page):
            return page
        writers = events.writers(tx)
    for _ in poll_until(_WRITER_WAIT_SECONDS):
        with context.db.read() as tx:
            writers &= events.writers(tx)
        if not writers:
            # Only a transaction that begins after the writers finished can see their events.
            with context.db.read() as tx:
                return events.between(tx, after, page[-1].id, job_id, limit)
    return contiguous
