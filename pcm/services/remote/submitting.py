"""Creating remote jobs, at most one for each attempt."""

import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain.catalogue.specs import UNKNOWN_SPEC
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.events import EventType
from pcm.domain.fast_records import copy_with
from pcm.domain.jobs import status_updates, unknown_outcome
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import UNREADABLE, AttemptRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.reasons import Code, Reason
from pcm.platforms import Launch, NoCapacity, OutcomeUnknown, PlatformError, Rejected, Unavailable
from pcm.services.placement import placing
from pcm.services.remote import strays
from pcm.services.shared import metering
from pcm.services.shared.changes import Changes, changing
from pcm.services.worker import platform_health, task_leases
from pcm.services.worker.call_metrics import Withheld
from pcm.services.worker.claim_loop import ClaimLoop
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, duties, jobs, platforms, queue
from pcm.store.database import Transaction

# A create that starts this soon after its claim cannot have lost its lease, which is 1 s at least.
_PROMPT = timedelta(seconds=0.5)


def submit_due(handle: PlatformHandle) -> Counter[str]:
    """Send the attempts that are due, and look up those whose outcome is unknown."""
    if not handle.adapter.abilities.serial_creates:
        return _Submitter(handle).run(handle.width)
    with handle.context.db.write() as tx:
        duties.schedule_by(tx, handle.wake_up(Duty.SUBMIT), tx.now)
    with task_leases.acquire(handle.context, handle.wake_up(Duty.SUBMIT), every=None) as held:
        return _Submitter(handle, held).run(1) if held else Counter()


@dataclass(frozen=True)
class _Errand:
    attempt: AttemptRecord
    """As it was before the claim."""
    document: JobSpec | None
    lease: str
    claimed_at: datetime
    prompt_until: float

    @property
    def was_in_doubt(self) -> bool:
        return self.attempt.doubt_until is not None


class _Submitter(ClaimLoop[_Errand, Sequence[Sighting]]):
    def __init__(self, handle: PlatformHandle, turn: task_leases.TaskLease | None = None) -> None:
        super().__init__(handle)
        self._turn = turn

    def may_claim(self) -> bool:
        return super().may_claim() and not (self._turn and self._turn.over.is_set())

    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Errand]:
        claimed = attempts.lock_due(tx, self.handle.name, created=False, limit=limit)
        sending = [attempt for attempt in claimed if _is_to_be_sent(attempt)]
        names, scope = [attempt.remote_name for attempt in sending], self.handle.adapter.scope()
        attempts.lease_for_sending(tx, names, lease, until, self._deadline(tx), scope)
        sought = [attempt.remote_name for attempt in claimed if not _is_to_be_sent(attempt)]
        attempts.lease_out(tx, sought, lease, until)
        documents = jobs.documents(tx, [attempt.job_id for attempt in sending])
        prompt_until = tx.began + _PROMPT.total_seconds()
        return [
            _Errand(attempt, documents.get(attempt.job_id), lease, tx.now, prompt_until)
            for attempt in claimed
        ]

    def renew(self, tx: Transaction, items: Sequence[_Errand], until: datetime) -> None:
        attempts.renew(tx, {item.attempt.remote_name: item.lease for item in items}, until)

    def call(self, item: _Errand) -> Sequence[Sighting]:
        attempt, adapter = item.attempt, self.handle.adapter
        if not _is_to_be_sent(attempt):
            return adapter.find(attempt.by_name())
        if item.document is None:
            raise Rejected(UNREADABLE)
        if attempt.spec == UNKNOWN_SPEC:
            raise Rejected("its stored spec cannot be read")
        launch = Launch(
            name=attempt.remote_name,
            job_id=attempt.job_id,
            replica=attempt.replica,
            work=item.document.work_on(attempt.platform, attempt.copies),
            offer=attempt.spec,
            folder=item.document.folder,
            scope=attempt.scope if item.was_in_doubt else adapter.scope(),
        )
        if objection := adapter.abilities.objection(launch.work):
            raise Rejected(objection)
        with self.handle.permitted_by(lambda: self._may_send(item)):
            return [adapter.create(launch)]

    def write_back(
        self, results: Sequence[tuple[_Errand, Sequence[Sighting] | PlatformError]]
    ) -> None:
        counts: Counter[str] = Counter()
        accepted: Counter[Kind] = Counter()
        refusals: dict[Kind, Reason] = {}
        with changing(self.context) as changes:
            lifecycles = changes.open(errand.attempt.job_id for errand, _ in results)
            for errand, answer in results:
                lifecycle, kind = lifecycles[errand.attempt.job_id], errand.attempt.kind
                attempt = lifecycle.attempts.get(errand.attempt.remote_name)
                if answer and not isinstance(answer, PlatformError):
                    counts[self._record(changes, lifecycle, errand, answer)] += 1
                    accepted[kind] += 1
                elif attempt is None or attempt.lease != errand.lease:
                    counts["overtaken"] += 1
                    if isinstance(answer, OutcomeUnknown):
                        # It may have made a job that nobody is looking for any more.
                        duties.schedule_by(
                            changes.tx, self.handle.wake_up(Duty.STRAYS), changes.tx.now
                        )
                elif isinstance(answer, PlatformError):
                    counts[self._fail(lifecycle, errand, answer, refusals)] += 1
                else:
                    evidence = self._evidence(kind)
                    attempt = copy_with(attempt, lease=None)
                    lifecycle.update(
                        unknown_outcome.after_empty_lookup(
                            attempt, errand.claimed_at, lifecycle.now, evidence
                        )
                    )
                    counts["not found yet"] += 1
            self._pace(changes.tx, accepted, refusals)
            # Placing waits until the backlog is short, so that it admits many jobs in one pass.
            if accepted and not queue.is_empty(changes.tx) and self._running_short(changes.tx):
                changes.wake_ups.add(WakeUp(Duty.PLACE))
        self.counts += counts
        for kind, reason in refusals.items():
            placing.withdraw_unsent(self.context, self.handle.name, reason, kind)

    def _running_short(self, tx: Transaction) -> bool:
        return attempts.count_unsent(tx, self.handle.name) <= 2 * self.handle.width

    def _deadline(self, tx: Transaction) -> datetime:
        return tx.now + _PROMPT + self.handle.settings.request_timeout

    def _may_send(self, errand: _Errand) -> bool:
        if time.monotonic() < errand.prompt_until:
            return True
        with self.context.db.write() as tx:
            name = errand.attempt.remote_name
            return attempts.confirm_sending(tx, name, errand.lease, self._deadline(tx))

    def _evidence(self, kind: Kind) -> unknown_outcome.LookupReliability:
        abilities = self.handle.adapter.abilities
        unique = kind in abilities.kinds and abilities.kinds[kind].unique_names
        return unknown_outcome.LookupReliability(
            self.handle.settings.lookup_grace, unique, abilities.forgets_after
        )

    def _record(
        self, changes: Changes, lifecycle: Lifecycle, errand: _Errand, found: Sequence[Sighting]
    ) -> str:
        """Keep one remote job and have the others stopped. An id is never dropped, lease or not."""
        attempt = lifecycle.attempts.get(errand.attempt.remote_name)
        outcome, kept = "overtaken", attempt.remote_id if attempt else None
        if attempt and attempt.active and kept is None:
            best = min(found, key=status_updates.keep_first)
            kept = best.id
            attempt = copy_with(attempt, lease=None, due_at=None, tries=0, trouble=None)
            if _is_to_be_sent(errand.attempt):
                outcome = "submitted"
                lifecycle.update(status_updates.after_create(attempt, best, lifecycle.now))
            else:
                outcome = "adopted"
                lifecycle.note(EventType.ADOPTED, f"found by name as {kept}", self.handle.name)
                lifecycle.update(status_updates.after_report(attempt, best, lifecycle.now))
        for twin in found:
            if twin.id != kept and not twin.over:
                strays.record_stray(changes.tx, self.handle.name, twin, lifecycle.job.id)
                changes.wake_ups.add(self.handle.wake_up(Duty.STRAYS))
            elif twin.id != kept and attempt:
                metering.charge_twin(changes.tx, lifecycle.job, attempt, twin, lifecycle.now)
        return outcome

    def _fail(
        self,
        lifecycle: Lifecycle,
        errand: _Errand,
        error: PlatformError,
        refusals: dict[Kind, Reason],
    ) -> str:
        attempt = copy_with(lifecycle.attempts[errand.attempt.remote_name], lease=None)
        nothing_made = isinstance(error, Rejected | NoCapacity | Unavailable)
        if errand.was_in_doubt or not nothing_made:
            if nothing_made:
                attempt = copy_with(attempt, doubt_until=errand.attempt.doubt_until)
            if attempt.reason is None:
                lifecycle.note(EventType.IN_DOUBT, f"no clear answer: {error}", self.handle.name)
            lifecycle.update(
                unknown_outcome.after_unclear_answer(attempt, str(error), lifecycle.now)
            )
            return "in doubt"
        if isinstance(error, Withheld):
            lifecycle.update(
                copy_with(attempt, doubt_until=None, sent_at=None, due_at=lifecycle.now)
            )
            return "withheld"
        if isinstance(error, Rejected):
            lifecycle.reject(attempt, str(error))
            return "rejected"
        full = Reason(Code.NO_CAPACITY, f"{self.handle.name} has no capacity: {error}")
        reason = (
            full
            if isinstance(error, NoCapacity)
            else platform_health.reason_for(self.handle, error)
        )
        lifecycle.refuse(attempt, reason)
        refusals[attempt.kind] = reason
        return "queued again"

    def _pace(self, tx: Transaction, accepted: Counter[Kind], refusals: dict[Kind, Reason]) -> None:
        for kind in sorted(accepted.keys() | refusals.keys()):
            gate = platforms.gate(tx, self.handle.name, kind)
            if kind in refusals:
                paced = gate.closed(refusals[kind], tx.now, random.random())
            else:
                paced = gate if gate.obstacle(tx.now) else gate.widened(accepted[kind])
            if paced != gate:
                platforms.save_gate(tx, paced)


def _is_to_be_sent(attempt: AttemptRecord) -> bool:
    return attempt.unsent or attempt.resend
