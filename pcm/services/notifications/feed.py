"""Reading events in the order of their ids, without ever passing one that has yet to commit.

An id is drawn before its transaction commits, so a gap is either a rollback or an event still to
come. Whoever drew it was writing to the table before the later id was visible; once all of those
writers have finished, the gap is final. Writers pay nothing for this.
"""

from pcm.domain.errors import Refused
from pcm.domain.events import Event
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import poll_until
from pcm.store import events

_PATIENCE_SECONDS = 0.5


def read(context: Context, after: int, job_id: str | None, limit: int | None) -> list[Event]:
    """The first events past a cursor. It stops short of a gap that a slow writer may yet fill."""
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
        unbroken = [event for number, event in enumerate(page, after + 1) if event.id == number]
        if len(unbroken) == len(page):
            return page
        writers = events.writers(tx)
    for _ in poll_until(_PATIENCE_SECONDS):
        with context.db.read() as tx:
            writers &= events.writers(tx)
        if not writers:
            # Only a snapshot taken after they finished shows what they wrote.
            with context.db.read() as tx:
                return events.between(tx, after, page[-1].id, job_id, limit)
    return unbroken
