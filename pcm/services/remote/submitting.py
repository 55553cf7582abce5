"""Creates remote jobs, at most one for each attempt.

The claim records that the create is about to be sent. From then on the attempt's outcome is
unknown, until the platform clearly answers the create or a look-up by name settles it.
"""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from pcm.domain.catalogue.specs import UNKNOWN_SPEC
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.events import EventType
from pcm.domain.fast_records import copy_with
from pcm.domain.jobs import status_updates, unknown_outcome
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import UNREADABLE_DOCUMENT, AttemptRecord, Stage
from pcm.domain.platforms.remote import Sighting
from pcm.domain.reasons import Code, Reason
from pcm.domain.transfers.staging import Staging
from pcm.platforms import Launch, errors
from pcm.platforms.errors import PlatformError, Rejected
from pcm.services.placement import placing
from pcm.services.remote import strays
from pcm.services.remote.pacing import Pacer, must_pass
from pcm.services.shared import metering
from pcm.services.shared.changes import Changes, changing
from pcm.services.transfers.transfer_loop import launch_of
from pcm.services.worker import job_secrets, platform_health, task_leases
from pcm.services.worker.claim_loop import ClaimLoop
from pcm.services.worker.lease_check import Withheld
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, duties, jobs, queue, stagings
from pcm.store.database import Transaction
from pcm.store.secrets import SealedSecret

# A lease lasts at least 1 s. So a create that leaves this soon after its claim still has its
# lease, and the check need not ask the database.
_FRESH_CLAIM = timedelta(seconds=0.5)
_NOTHING_CREATED = (Rejected, errors.NoCapacity, errors.Unavailable)


def submit_due(handle: PlatformHandle) -> Counter[str]:
    """Send the attempts that are due, and look up those whose outcome is unknown."""
    if not handle.adapter.abilities.serial_creates:
        return _Submitter(handle).run(handle.concurrency)
    # This platform's creates must not overlap, even between workers, so the whole duty is leased.
    wake_up = handle.wake_up(Duty.SUBMIT)
    with handle.context.db.write() as tx:
        duties.schedule_by(tx, wake_up, tx.now)
    with task_leases.acquire(handle.context, wake_up, every=None) as task_lease:
        return _Submitter(handle, task_lease).run(1) if task_lease else Counter()


@dataclass(frozen=True)
class _Claim:
    attempt: AttemptRecord
    """The attempt as it was before the claim."""
    document: JobSpec | None
    """None if the attempt is only to be looked up, or if the document cannot be read."""
    staging: Staging | None
    """The record of the attempt's files, if it needs any."""
    lease: str
    claimed_at: datetime
    fresh_until: float
    """Until this time, by `time.monotonic`, the lease is sure to be valid."""
    secrets: Sequence[SealedSecret] = ()

    @property
    def had_unknown_outcome(self) -> bool:
        """Whether an earlier create for this attempt may have got through."""
        return self.attempt.doubt_until is not None


class _UnclearRefusal(errors.OutcomeUnknown):
    """A create got an unclear answer in good time, from a platform that then passed a probe."""


class _NotStaged(Withheld):
    """The platform's settings have changed since the files were sent, or a restore lost them."""


class _Submitter(ClaimLoop[_Claim, Sequence[Sighting]]):
    """A call's result is the remote jobs that have the attempt's name: created, or found."""

    def __init__(
        self, handle: PlatformHandle, task_lease: task_leases.TaskLease | None = None
    ) -> None:
        super().__init__(handle)
        self._task_lease = task_lease

    def may_claim(self) -> bool:
        return super().may_claim() and not (self._task_lease and self._task_lease.ended.is_set())

    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Claim]:
        grace = self.handle.settings.lookup_grace
        claimed = [
            unknown_outcome.without_expired_resend(attempt, tx.now, grace)
            for attempt in attempts.lock_due(tx, self.handle.name, created=False, limit=limit)
        ]
        to_send = [attempt for attempt in claimed if _needs_sending(attempt)]
        names, scope = [attempt.remote_name for attempt in to_send], self.handle.adapter.scope()
        attempts.lease_for_sending(tx, names, lease, until, self._send_deadline(tx), scope)
        to_look_up = [attempt.remote_name for attempt in claimed if not _needs_sending(attempt)]
        attempts.set_lease(tx, to_look_up, lease, until)
        documents = jobs.documents(tx, [attempt.job_id for attempt in to_send])
        secrets = job_secrets.claim(tx, documents)
        staged = stagings.get(tx, [attempt.staging_id for attempt in to_send if attempt.stage])
        fresh_until = tx.began + _FRESH_CLAIM.total_seconds()
        return [
            _Claim(
                attempt,
                documents.get(attempt.job_id),
                staged.get(attempt.staging_id) if attempt.stage else None,
                lease,
                tx.now,
                fresh_until,
                secrets=secrets.get(attempt.job_id, ()),
            )
            for attempt in claimed
        ]

    def renew(self, tx: Transaction, claims: Sequence[_Claim], until: datetime) -> None:
        attempts.renew(tx, {claim.attempt.remote_name: claim.lease for claim in claims}, until)

    def call(self, claim: _Claim) -> Sequence[Sighting]:
        if not _needs_sending(claim.attempt):
            return self.handle.adapter.find(claim.attempt.by_name())
        handle, launch, began = self.handle, self._build_launch(claim), time.monotonic()
        launch = job_secrets.revealed(self.context, launch, claim.secrets)
        answer = handle.call(lambda: handle.create(launch, lambda: self._owns_lease(claim)))
        if not isinstance(answer, PlatformError):
            return [answer]
        # An outage must not use up the job's tries, so a time-out or a failed probe excuses it.
        unclear = not isinstance(answer, (*_NOTHING_CREATED, errors.NameTaken))
        in_time = time.monotonic() - began < handle.settings.request_timeout.total_seconds()
        if unclear and in_time and handle.call(handle.adapter.probe) is None:
            raise _UnclearRefusal(str(answer))
        raise answer

    def write_back(
        self, results: Sequence[tuple[_Claim, Sequence[Sighting] | PlatformError]]
    ) -> None:
        counts: Counter[str] = Counter()
        with changing(self.context) as changes:
            tx, pacer = changes.tx, Pacer(changes.tx, self.handle.name)
            lifecycles = changes.open(claim.attempt.job_id for claim, _ in results)
            for claim, result in results:
                lifecycle = lifecycles[claim.attempt.job_id]
                attempt = lifecycle.attempts.get(claim.attempt.remote_name)
                if result and not isinstance(result, PlatformError):
                    counts[self._record_remote_jobs(changes, lifecycle, claim, result)] += 1
                    pacer.accepted.append(claim.attempt)
                elif attempt is None or attempt.lease != claim.lease:
                    counts["overtaken"] += 1
                    if isinstance(result, errors.OutcomeUnknown):
                        # The create may have made a job that no attempt is looking for any more.
                        duties.schedule_by(tx, self.handle.wake_up(Duty.STRAYS), tx.now)
                elif isinstance(result, PlatformError):
                    counts[self._record_error(lifecycle, claim, result, pacer)] += 1
                else:
                    counts[self._record_empty_lookup(lifecycle, claim)] += 1
            to_withdraw = pacer.update_gates()
            # Placing is woken only once few attempts are left to send, so that each of its passes
            # admits many jobs.
            if pacer.accepted and not queue.is_empty(tx) and self._few_left_to_send(tx):
                changes.wake_ups.add(WakeUp(Duty.PLACE))
        self.counts += counts
        for gate in to_withdraw:
            if gate.reason:
                concerns = partial(must_pass, gate)
                placing.withdraw_unsent(self.context, self.handle.name, gate.reason, concerns)

    def _build_launch(self, claim: _Claim) -> Launch:
        """Return what the adapter needs for the create. Raise `Rejected` if it cannot be sent."""
        attempt, adapter = claim.attempt, self.handle.adapter
        if claim.document is None:
            raise Rejected(UNREADABLE_DOCUMENT)
        if attempt.spec == UNKNOWN_SPEC:
            raise Rejected("its stored spec cannot be read")
        # A resend goes where the first send went, even if the settings have changed since.
        scope = attempt.scope if claim.had_unknown_outcome else adapter.scope()
        is_staged = attempt.stage is Stage.DONE and claim.staging and claim.staging.scope == scope
        if attempt.stage and not is_staged:
            raise _NotStaged("its files are not where the job would go")
        launch = launch_of(self.handle, attempt, claim.document, claim.staging)
        self.handle.check_launch(launch, claim.document)
        return copy_with(launch, scope=scope)

    def _owns_lease(self, claim: _Claim) -> bool:
        """Whether the create may leave now. If it is late, this also stores its new deadline."""
        if time.monotonic() < claim.fresh_until:
            return True
        with self.context.db.write() as tx:
            name = claim.attempt.remote_name
            return attempts.confirm_sending(tx, name, claim.lease, self._send_deadline(tx))

    def _send_deadline(self, tx: Transaction) -> datetime:
        """Return the time by which a create that leaves now has been answered or has timed out."""
        return tx.now + _FRESH_CLAIM + self.handle.settings.request_timeout

    def _few_left_to_send(self, tx: Transaction) -> bool:
        return attempts.count_unsent(tx, self.handle.name) <= 2 * self.handle.concurrency

    def _record_remote_jobs(
        self, changes: Changes, lifecycle: Lifecycle, claim: _Claim, found: Sequence[Sighting]
    ) -> str:
        """Give the attempt one of these jobs, have the others stopped, and return what to count.

        This runs even if the lease is lost, because a remote job's id must never be dropped.
        """
        attempt = lifecycle.attempts.get(claim.attempt.remote_name)
        outcome, kept_id = "overtaken", attempt.remote_id if attempt else None
        if attempt and attempt.active and kept_id is None:
            kept = min(found, key=status_updates.duplicate_rank)
            kept = job_secrets.hide_in_report(self.context, changes.tx, lifecycle.job, kept)
            kept_id = kept.id
            attempt = copy_with(attempt, lease=None, due_at=None, tries=0, trouble=None)
            if _needs_sending(claim.attempt):
                outcome = "submitted"
                lifecycle.update(status_updates.after_create(attempt, kept, lifecycle.now))
            else:
                outcome = "adopted"
                lifecycle.note(EventType.ADOPTED, f"found by name as {kept_id}", self.handle.name)
                lifecycle.update(status_updates.after_report(attempt, kept, lifecycle.now))
        for duplicate in (sighting for sighting in found if sighting.id != kept_id):
            if not duplicate.over:
                strays.record_stray(changes.tx, self.handle.name, duplicate, lifecycle.job.id)
                changes.wake_ups.add(self.handle.wake_up(Duty.STRAYS))
            elif attempt:
                metering.charge_twin(changes.tx, lifecycle.job, attempt, duplicate, lifecycle.now)
        return outcome

    def _record_error(
        self, lifecycle: Lifecycle, claim: _Claim, error: PlatformError, pacer: Pacer
    ) -> str:
        """Apply a failed create or look-up, and return what to count."""
        attempt = copy_with(lifecycle.attempts[claim.attempt.remote_name], lease=None)
        # An error on a resend or a look-up says nothing about what the first send did.
        if claim.had_unknown_outcome or not isinstance(error, _NOTHING_CREATED):
            if attempt.reason is None:
                lifecycle.note(EventType.IN_DOUBT, f"no clear answer: {error}", self.handle.name)
            lifecycle.update(_with_unknown_outcome(attempt, claim, error, lifecycle.now))
            return "outcome unknown"
        if isinstance(error, Withheld):
            unsent = copy_with(attempt, doubt_until=None, sent_at=None, due_at=lifecycle.now)
            is_staged = not isinstance(error, _NotStaged)
            lifecycle.update(unsent if is_staged else copy_with(unsent, stage=Stage.DUE))
            return "withheld"
        if isinstance(error, Rejected):
            lifecycle.reject(
                attempt, str(error), queue_only=isinstance(error, errors.QueueRejected)
            )
            return "rejected"
        if isinstance(error, errors.NoCapacity):
            reason = Reason(Code.NO_CAPACITY, f"{self.handle.name} has no capacity: {error}")
        else:
            reason = platform_health.reason_for(self.handle, error)
        if isinstance(error, errors.QueueFull):
            pacer.refuse_for_queue(lifecycle, attempt, reason)
        else:
            pacer.refuse_for_platform(lifecycle, attempt, reason)
        return "queued again"

    def _record_empty_lookup(self, lifecycle: Lifecycle, claim: _Claim) -> str:
        """Apply a look-up that found nothing, and return what to count."""
        attempt = copy_with(lifecycle.attempts[claim.attempt.remote_name], lease=None)
        abilities = self.handle.adapter.abilities
        unique_names = (
            attempt.kind in abilities.kinds and abilities.kinds[attempt.kind].unique_names
        )
        lookups = unknown_outcome.LookupReliability(
            self.handle.settings.lookup_grace, unique_names, abilities.forgets_after
        )
        after = unknown_outcome.after_empty_lookup(
            attempt, claim.claimed_at, lifecycle.now, lookups
        )
        if after.unsent and (message := unknown_outcome.rejection(attempt)):
            lifecycle.reject(after, message)
            return "rejected"
        lifecycle.update(after)
        return "not found yet"


def _with_unknown_outcome(
    attempt: AttemptRecord, claim: _Claim, error: PlatformError, now: datetime
) -> AttemptRecord:
    """Return the attempt after an error that leaves it unknown whether its remote job exists."""
    if isinstance(error, _UnclearRefusal):
        return unknown_outcome.after_fruitless_create(attempt, str(error), now)
    if isinstance(error, errors.NameTaken):
        # An earlier create did make a job, so the job must not be given to another platform.
        attempt = copy_with(attempt, fruitless_creates=0)
    elif isinstance(error, _NOTHING_CREATED):
        attempt = copy_with(attempt, doubt_until=claim.attempt.doubt_until)
    return unknown_outcome.after_unclear_answer(attempt, str(error), now)


def _needs_sending(attempt: AttemptRecord) -> bool:
    """Whether the attempt's next call is a create. Otherwise it is a look-up by name."""
    return attempt.unsent or attempt.resend
