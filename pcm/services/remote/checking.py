"""Checks single remote jobs by id: those that are being stopped, and those that no list showed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pcm.domain.backoff import backoff
from pcm.domain.events import EventType
from pcm.domain.fast_records import copy_with
from pcm.domain.jobs import status_updates
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.platforms.remote import RemoteJob, Sighting
from pcm.domain.states import AttemptState
from pcm.platforms import NoSuchJob, PlatformError
from pcm.services.remote.stopping import StopResult, send_stop
from pcm.services.shared.changes import changing
from pcm.services.worker import job_secrets
from pcm.services.worker.claim_loop import ClaimLoop
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts
from pcm.store.database import Transaction


def check_due(handle: PlatformHandle) -> Counter[str]:
    """Send the stops that are due, and ask for the status of each attempt that is due."""
    return _Checker(handle).run(handle.concurrency)


def add_status_events(lifecycle: Lifecycle, attempt: AttemptRecord, sighting: Sighting) -> None:
    """Add events for what a report says besides the state: an unknown word, or an endpoint."""
    if sighting.state is None and sighting.word not in (None, attempt.remote_state):
        message = (
            f"{attempt.platform} reports the status {sighting.word},"
            " which leaves the job's state as it is"
        )
        lifecycle.note(EventType.REMOTE_STATE, message, attempt.platform)
    if sighting.endpoint and not attempt.endpoint and sighting.state is AttemptState.RUNNING:
        lifecycle.note(EventType.ENDPOINT, f"ready at {sighting.endpoint}", attempt.platform)


@dataclass(frozen=True)
class _Claim:
    attempt: AttemptRecord
    """The attempt as it was before the claim."""
    lease: str


@dataclass(frozen=True)
class _Result:
    sighting: Sighting | None
    stop_sent: bool = False
    trouble: str | None = None
    """Why one of the calls failed."""
    absent: bool = False
    """The platform said that it has no such job."""


class _Checker(ClaimLoop[_Claim, _Result]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Claim]:
        claimed = attempts.claim(
            tx, self.handle.name, created=True, lease=lease, until=until, limit=limit
        )
        return [_Claim(attempt, lease) for attempt in claimed]

    def renew(self, tx: Transaction, claims: Sequence[_Claim], until: datetime) -> None:
        attempts.renew(tx, {claim.attempt.remote_name: claim.lease for claim in claims}, until)

    def call(self, claim: _Claim) -> _Result:
        attempt, remote = claim.attempt, claim.attempt.by_id()
        if attempt.moving and not attempt.stop_sent:
            # A move stops only a job that is seen to be waiting. Any other job may have run.
            try:
                latest = self._status(remote)
            except NoSuchJob:
                return _Result(None, absent=True)
            if latest.state is not AttemptState.PENDING:
                return _Result(latest)
        stop = send_stop(self.handle, remote) if attempt.stopping else StopResult(sent=False)
        # The status is read even after a failed stop, because the job may have ended by itself.
        sighting = self.handle.call(lambda: self._status(remote))
        if isinstance(sighting, NoSuchJob):
            return _Result(None, stop.sent, stop.trouble, absent=True)
        if isinstance(sighting, PlatformError):
            if stop.sent and not attempt.stop_sent:
                # The first stop must be stored, since it explains why the job later ends.
                return _Result(None, stop.sent, str(sighting))
            raise sighting
        running = sighting.state is AttemptState.RUNNING
        if running and attempt.kind.has_endpoint and not (attempt.endpoint or sighting.endpoint):
            endpoint = self.handle.call(lambda: self.handle.adapter.endpoint(remote))
            if isinstance(endpoint, PlatformError):
                return _Result(sighting, stop.sent, f"no endpoint yet: {endpoint}")
            sighting = copy_with(sighting, endpoint=endpoint)
        return _Result(sighting, stop.sent, stop.trouble)

    def write_back(self, results: Sequence[tuple[_Claim, _Result | PlatformError]]) -> None:
        counts: Counter[str] = Counter()
        with changing(self.context) as changes:
            lifecycles = changes.open(claim.attempt.job_id for claim, _ in results)
            for claim, result in results:
                lifecycle = lifecycles[claim.attempt.job_id]
                attempt = lifecycle.attempts[claim.attempt.remote_name]
                if attempt.lease == claim.lease:
                    attempt = _release(attempt, claim, lifecycle.now)
                    attempt = self._apply_result(changes.tx, lifecycle, attempt, result)
                    lifecycle.update(attempt)
                    counts["flagged" if attempt.trouble else attempt.state] += 1
        self.counts += counts

    def _status(self, remote: RemoteJob) -> Sighting:
        return copy_with(self.handle.adapter.status(remote), id=remote.id)

    def _apply_result(
        self,
        tx: Transaction,
        lifecycle: Lifecycle,
        attempt: AttemptRecord,
        result: _Result | PlatformError,
    ) -> AttemptRecord:
        """Return the attempt as the result leaves it, and add any events to the lifecycle."""
        trouble = str(result) if isinstance(result, PlatformError) else result.trouble
        trouble = job_secrets.hide_in_text(self.context, tx, lifecycle.job, trouble)
        if trouble and not attempt.trouble:
            lifecycle.note(EventType.CALL_FAILED, trouble, attempt.platform)
        attempt = copy_with(attempt, trouble=trouble)
        if isinstance(result, PlatformError):
            return attempt
        attempt = copy_with(attempt, stop_sent=attempt.stop_sent or result.stop_sent)
        if result.absent:
            grace = self.handle.settings.lookup_grace
            forgets_after = self.handle.adapter.abilities.forgets_after
            return status_updates.after_not_found(attempt, lifecycle.now, grace, forgets_after)
        if result.sighting is None:
            return attempt
        report = job_secrets.hide_in_report(self.context, tx, lifecycle.job, result.sighting)
        add_status_events(lifecycle, attempt, report)
        return status_updates.after_report(attempt, report, lifecycle.now)


def _release(attempt: AttemptRecord, claim: _Claim, now: datetime) -> AttemptRecord:
    """Return the attempt without its lease, and with the time of its next check.

    A stop is repeated with backoff until the job ends. Any other attempt is checked again only
    when a polling pass makes it due.
    """
    if not claim.attempt.stopping:
        # A stop or a move may have been requested during the call.
        return copy_with(attempt, lease=None, due_at=now if attempt.stopping else None, tries=0)
    tries = attempt.tries + 1
    return copy_with(attempt, lease=None, due_at=now + backoff(tries), tries=tries)
