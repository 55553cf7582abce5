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
from pcm.domain.jobs import doubt, sightings
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import UNREADABLE, AttemptRecord
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import Sighting
from pcm.domain.reasons import Code, Reason
from pcm.domain.values import replace
from pcm.platforms import Launch, NoCapacity, OutcomeUnknown, PlatformError, Rejected, Unavailable
from pcm.services.billing import metering
from pcm.services.changes import Changes, changing
from pcm.services.placement import placing
from pcm.services.remote import sweeping
from pcm.services.worker import health, passes
from pcm.services.worker.link import Link
from pcm.services.worker.relay import Relay
from pcm.services.worker.timing import Withheld
from pcm.store import attempts, duties, jobs, platforms, queue
from pcm.store.database import Transaction

# A create that starts this soon after its claim cannot have lost its lease, which is 1 s at least.
_PROMPT = timedelta(seconds=0.5)


def submit_due(link: Link) -> Counter[str]:
    """Send the attempts that are due, and look up those whose outcome is unknown."""
    if not link.adapter.abilities.serial_creates:
        return _Submitter(link).run(link.width)
    with link.context.db.write() as tx:
        duties.hasten(tx, link.work(Duty.SUBMIT), tx.now)
    with passes.leased(link.context, link.work(Duty.SUBMIT), every=None) as held:
        return _Submitter(link, held).run(1) if held else Counter()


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


class _Submitter(Relay[_Errand, Sequence[Sighting]]):
    def __init__(self, link: Link, turn: passes.Pass | None = None) -> None:
        super().__init__(link)
        self._turn = turn

    def may_claim(self) -> bool:
        return super().may_claim() and not (self._turn and self._turn.over.is_set())

    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Errand]:
        claimed = attempts.lock_due(tx, self.link.name, created=False, limit=limit)
        sending = [attempt for attempt in claimed if _is_to_be_sent(attempt)]
        names, scope = [attempt.remote_name for attempt in sending], self.link.adapter.scope()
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
        attempt, adapter = item.attempt, self.link.adapter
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
        with self.link.permitted_by(lambda: self._may_send(item)):
            return [adapter.create(launch)]

    def write_back(
        self, results: Sequence[tuple[_Errand, Sequence[Sighting] | PlatformError]]
    ) -> None:
        tally: Counter[str] = Counter()
        accepted: Counter[Kind] = Counter()
        refusals: dict[Kind, Reason] = {}
        with changing(self.context) as changes:
            lives = changes.open(errand.attempt.job_id for errand, _ in results)
            for errand, answer in results:
                life, kind = lives[errand.attempt.job_id], errand.attempt.kind
                attempt = life.attempts.get(errand.attempt.remote_name)
                if answer and not isinstance(answer, PlatformError):
                    tally[self._record(changes, life, errand, answer)] += 1
                    accepted[kind] += 1
                elif attempt is None or attempt.lease != errand.lease:
                    tally["overtaken"] += 1
                    if isinstance(answer, OutcomeUnknown):
                        # It may have made a job that nobody is looking for any more.
                        duties.hasten(changes.tx, self.link.work(Duty.SWEEP), changes.tx.now)
                elif isinstance(answer, PlatformError):
                    tally[self._fail(life, errand, answer, refusals)] += 1
                else:
                    evidence = self._evidence(kind)
                    attempt = replace(attempt, lease=None)
                    life.update(doubt.not_found(attempt, errand.claimed_at, life.now, evidence))
                    tally["not found yet"] += 1
            self._pace(changes.tx, accepted, refusals)
            # Placing waits until the backlog is short, so that it admits many jobs in one pass.
            if accepted and not queue.is_empty(changes.tx) and self._running_short(changes.tx):
                changes.wake_ups.add(WakeUp(Duty.PLACE))
        self.tally += tally
        for kind, reason in refusals.items():
            placing.withdraw_unsent(self.context, self.link.name, reason, kind)

    def _running_short(self, tx: Transaction) -> bool:
        return attempts.count_unsent(tx, self.link.name) <= 2 * self.link.width

    def _deadline(self, tx: Transaction) -> datetime:
        return tx.now + _PROMPT + self.link.settings.request_timeout

    def _may_send(self, errand: _Errand) -> bool:
        if time.monotonic() < errand.prompt_until:
            return True
        with self.context.db.write() as tx:
            name = errand.attempt.remote_name
            return attempts.confirm_sending(tx, name, errand.lease, self._deadline(tx))

    def _evidence(self, kind: Kind) -> doubt.Evidence:
        abilities = self.link.adapter.abilities
        unique = kind in abilities.kinds and abilities.kinds[kind].unique_names
        return doubt.Evidence(self.link.settings.lookup_grace, unique, abilities.forgets_after)

    def _record(
        self, changes: Changes, life: Lifecycle, errand: _Errand, found: Sequence[Sighting]
    ) -> str:
        """Keep one remote job and have the others stopped. An id is never dropped, lease or not."""
        attempt = life.attempts.get(errand.attempt.remote_name)
        outcome, kept = "overtaken", attempt.remote_id if attempt else None
        if attempt and attempt.active and kept is None:
            best = min(found, key=sightings.least_wasteful)
            kept = best.id
            attempt = replace(attempt, lease=None, due_at=None, tries=0, trouble=None)
            if _is_to_be_sent(errand.attempt):
                outcome = "submitted"
                life.update(sightings.created(attempt, best, life.now))
            else:
                outcome = "adopted"
                life.note(EventType.ADOPTED, f"found by name as {kept}", self.link.name)
                life.update(sightings.sighted(attempt, best, life.now))
        for twin in found:
            if twin.id != kept and not twin.over:
                sweeping.record_stray(changes.tx, self.link.name, twin, life.job.id)
                changes.wake_ups.add(self.link.work(Duty.SWEEP))
            elif twin.id != kept and attempt:
                metering.charge_twin(changes.tx, life.job, attempt, twin, life.now)
        return outcome

    def _fail(
        self, life: Lifecycle, errand: _Errand, error: PlatformError, refusals: dict[Kind, Reason]
    ) -> str:
        attempt = replace(life.attempts[errand.attempt.remote_name], lease=None)
        nothing_made = isinstance(error, Rejected | NoCapacity | Unavailable)
        if errand.was_in_doubt or not nothing_made:
            if nothing_made:
                attempt = replace(attempt, doubt_until=errand.attempt.doubt_until)
            if attempt.reason is None:
                life.note(EventType.IN_DOUBT, f"no clear answer: {error}", self.link.name)
            life.update(doubt.in_doubt(attempt, str(error), life.now))
            return "in doubt"
        if isinstance(error, Withheld):
            life.update(replace(attempt, doubt_until=None, sent_at=None, due_at=life.now))
            return "withheld"
        if isinstance(error, Rejected):
            life.reject(attempt, str(error))
            return "rejected"
        full = Reason(Code.NO_CAPACITY, f"{self.link.name} has no capacity: {error}")
        reason = full if isinstance(error, NoCapacity) else health.reason_for(self.link, error)
        life.refuse(attempt, reason)
        refusals[attempt.kind] = reason
        return "queued again"

    def _pace(self, tx: Transaction, accepted: Counter[Kind], refusals: dict[Kind, Reason]) -> None:
        for kind in sorted(accepted.keys() | refusals.keys()):
            gate = platforms.gate(tx, self.link.name, kind)
            if kind in refusals:
                paced = gate.closed(refusals[kind], tx.now, random.random())
            else:
                paced = gate if gate.obstacle(tx.now) else gate.widened(accepted[kind])
            if paced != gate:
                platforms.save_gate(tx, paced)


def _is_to_be_sent(attempt: AttemptRecord) -> bool:
    return attempt.unsent or attempt.resend
