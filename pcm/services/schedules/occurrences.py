"""The duty that submits a run of each schedule that is due.

One transaction locks the schedule, submits the run, and moves the schedule on to its next time. So
whenever a worker dies, either all of that has happened or none of it has.
"""

import logging
import threading
from collections import Counter
from datetime import datetime

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import DatabaseUnavailable, KeyConflict, PcmError, SchemaMismatch
from pcm.domain.events import format_time
from pcm.domain.reasons import Code, Reason
from pcm.domain.schedules import documents
from pcm.domain.schedules.records import OccurrenceOutcome, Overlap, ScheduleRecord
from pcm.domain.schedules.timetable import Timetable
from pcm.services.schedules import runs
from pcm.services.shared.changes import Changes, changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import log_errors
from pcm.store import recovery, schedules, schema
from pcm.store.database import Transaction
from pcm.store.schedules import ScheduleKey

log = logging.getLogger(__name__)

# The next tick wakes the duty again for the rest.
_SCHEDULES_AT_ONCE = 500


def run_due(context: Context, closing: threading.Event) -> Counter[str]:
    """Deal with each schedule that is due, and count the outcomes."""
    with context.db.read() as tx:
        keys = [] if recovery.underway(tx) else schedules.with_work(tx, _SCHEDULES_AT_ONCE)
    counts = Counter[str]()
    for key in keys:
        if not closing.is_set():
            log_errors(f"run the schedule {key.name}", _Occurrence(context, key, counts).run)
    return counts


class _Occurrence:
    """One try at a schedule that was seen to have work."""

    def __init__(self, context: Context, key: ScheduleKey, counts: Counter[str]) -> None:
        self._context, self._key, self._counts = context, key, counts
        self._record: ScheduleRecord | None = None

    def run(self) -> None:
        try:
            with changing(self._context) as changes:
                outcome = self._advance(changes)
        except (DatabaseUnavailable, SchemaMismatch):
            raise
        except KeyConflict:
            # The clock was set back, and this occurrence has run with an earlier document.
            outcome = self._move_on(None)
        except PcmError as error:
            outcome = self._move_on(str(error))
        except Exception:
            log.exception("could not submit a run of the schedule %s", self._key.name)
            outcome = self._move_on("PCM failed on it; the control worker's log has the cause")
        if outcome:
            self._counts[outcome] += 1

    def _advance(self, changes: Changes) -> OccurrenceOutcome | None:
        """Do what is due, and return the outcome. Return None if there was nothing to do."""
        tx = changes.tx
        record = self._record = schedules.lock(tx, self._key, wait=False)
        if record is None or record.next_at is None:
            return None
        if record.next_at > tx.now:
            if record.planned_at > schedules.far_ahead(tx):
                self._plan(tx, record)
            return None
        due_at = self._plan(tx, record)
        active = [
            x for x, state in runs.latest_jobs(tx, record.last_run).items() if not state.final
        ]
        if why := _reason_to_skip(tx, record, due_at, bool(active)):
            return self._note(tx, due_at, OccurrenceOutcome.SKIPPED, why)

        replaced = changes.open(active if record.overlap is Overlap.REPLACE else ())
        stored = documents.type_of(record.document).from_stored(record.document)
        document = documents.for_occurrence(stored, record.name, due_at)
        owner = runs.as_owner(self._context, tx, record.user, record.rights)
        run = runs.submit(owner, document.with_defaults(folder=record.folder))
        if run.repeated:
            return None
        for lifecycle in replaced.values():
            message = f"stopped by the schedule {record.name}, whose next run was due"
            lifecycle.request_end(Reason(Code.STOPPED_BY_USER, message))
        changes.wake_ups.add(WakeUp(Duty.PLACE))
        schedules.update(tx, self._key, last_run=run.id)
        missed = f"earlier occurrences since {format_time(record.next_at)} were missed"
        note = missed if due_at > record.next_at else None
        return self._note(tx, due_at, OccurrenceOutcome.SUBMITTED, note)

    def _move_on(self, refusal: str | None) -> OccurrenceOutcome | None:
        """After a rollback, pass over the occurrence, unless somebody has dealt with it since."""
        # If a newer release wrote the schedule, a newer worker must get it.
        schema.require_current(self._context.db)
        with self._context.db.write() as tx:
            record = schedules.lock(tx, self._key)
            if record is None or record != self._record:
                return None
            try:
                due_at = self._plan(tx, record)
            except Exception:
                # Otherwise it would stay due, and be tried at every tick.
                schedules.update(tx, self._key, next_at=None)
                due_at, refusal = tx.now, "it is paused, because its cron or timezone is damaged"
            if refusal is None:
                return None
            log.warning("the schedule %s of %s is refused: %s", record.name, record.user, refusal)
            return self._note(tx, due_at, OccurrenceOutcome.REFUSED, refusal)

    def _plan(self, tx: Transaction, record: ScheduleRecord) -> datetime:
        """Store when the schedule is next due, and return its latest occurrence that has passed."""
        timetable = Timetable(record.cron, record.timezone)
        schedules.update(tx, self._key, next_at=timetable.after(tx.now), planned_at=tx.now)
        return timetable.latest(record.next_at or tx.now, tx.now)

    def _note(
        self, tx: Transaction, due_at: datetime, outcome: OccurrenceOutcome, message: str | None
    ) -> OccurrenceOutcome:
        schedules.update(tx, self._key, last_at=due_at, last_outcome=outcome, last_message=message)
        return outcome


def _reason_to_skip(
    tx: Transaction, record: ScheduleRecord, due_at: datetime, last_run_is_active: bool
) -> str | None:
    if record.restored_at and due_at <= record.restored_at:
        return "it may have run after the backup from which the database was restored"
    if runs.is_disabled(tx, record.user):
        return "its user is disabled"
    if last_run_is_active and record.overlap is Overlap.SKIP:
        return f"its last run, {record.last_run}, had not ended"
    return None
