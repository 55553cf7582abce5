"""Calls about one job: stopping it, and asking by id for one that no list showed."""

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
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.platforms import BadCredentials, NoSuchJob, PlatformError, Throttled
from pcm.services.shared.changes import changing
from pcm.services.worker.claim_loop import ClaimLoop
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts
from pcm.store.database import Transaction


def check_due(handle: PlatformHandle) -> Counter[str]:
    return _Checker(handle).run(handle.width)


def note_news(lifecycle: Lifecycle, attempt: AttemptRecord, sighting: Sighting) -> None:
    """Record what a sighting brings that changes no state."""
    if sighting.state is None and sighting.word not in (None, attempt.remote_state):
        message = f"{attempt.platform} reports {sighting.word}, which changes nothing"
        lifecycle.note(EventType.REMOTE_STATE, message, attempt.platform)
    if sighting.endpoint and not attempt.endpoint and sighting.state is AttemptState.RUNNING:
        lifecycle.note(EventType.ENDPOINT, f"ready at {sighting.endpoint}", attempt.platform)


@dataclass(frozen=True)
class _Errand:
    attempt: AttemptRecord
    lease: str


@dataclass(frozen=True)
class _Finding:
    sighting: Sighting | None
    stop_sent: bool = False
    trouble: str | None = None
    absent: bool = False
    """The platform said that it has no such job."""


class _Checker(ClaimLoop[_Errand, _Finding]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Errand]:
        claimed = attempts.claim(
            tx, self.handle.name, created=True, lease=lease, until=until, limit=limit
        )
        return [_Errand(attempt, lease) for attempt in claimed]

    def renew(self, tx: Transaction, items: Sequence[_Errand], until: datetime) -> None:
        attempts.renew(tx, {item.attempt.remote_name: item.lease for item in items}, until)

    def call(self, item: _Errand) -> _Finding:
        attempt, adapter, remote = item.attempt, self.handle.adapter, item.attempt.by_id()
        if attempt.moving and not attempt.stop_sent:
            # Only a job that is seen to wait is taken back: any other may have run.
            try:
                latest = copy_with(adapter.status(remote), id=remote.id)
            except NoSuchJob:
                return _Finding(None, absent=True)
            if latest.state is not AttemptState.PENDING:
                return _Finding(latest)
        refusal = self.handle.call(lambda: adapter.stop(remote)) if attempt.stopping else None
        if isinstance(refusal, BadCredentials | Throttled):
            raise refusal
        # A refused stop is no reason not to look: the job may have ended by itself.
        stop_failed = refusal is not None and not isinstance(refusal, NoSuchJob)
        trouble = f"the stop failed: {refusal}" if stop_failed else None
        stop_sent = attempt.stopping and not stop_failed
        sighting = self.handle.call(lambda: copy_with(adapter.status(remote), id=remote.id))
        if isinstance(sighting, NoSuchJob):
            return _Finding(None, stop_sent, trouble, absent=True)
        if isinstance(sighting, PlatformError):
            if stop_sent and not attempt.stop_sent:
                # What the platform says next is read in the light of that stop, so it is kept.
                return _Finding(None, stop_sent, str(sighting))
            raise sighting
        running = sighting.state is AttemptState.RUNNING
        if running and attempt.kind.has_endpoint and not (attempt.endpoint or sighting.endpoint):
            endpoint = self.handle.call(lambda: adapter.endpoint(remote))
            if isinstance(endpoint, PlatformError):
                return _Finding(sighting, stop_sent, f"no endpoint yet: {endpoint}")
            sighting = copy_with(sighting, endpoint=endpoint)
        return _Finding(sighting, stop_sent, trouble)

    def write_back(self, results: Sequence[tuple[_Errand, _Finding | PlatformError]]) -> None:
        counts: Counter[str] = Counter()
        with changing(self.context) as changes:
            lifecycles = changes.open(errand.attempt.job_id for errand, _ in results)
            for errand, finding in results:
                lifecycle = lifecycles[errand.attempt.job_id]
                attempt = lifecycle.attempts[errand.attempt.remote_name]
                if attempt.lease == errand.lease:
                    attempt = self._after(
                        lifecycle, _released(attempt, errand, lifecycle.now), finding
                    )
                    lifecycle.update(attempt)
                    counts["flagged" if attempt.trouble else attempt.state] += 1
        self.counts += counts

    def _after(
        self, lifecycle: Lifecycle, attempt: AttemptRecord, finding: _Finding | PlatformError
    ) -> AttemptRecord:
        trouble = str(finding) if isinstance(finding, PlatformError) else finding.trouble
        if trouble and not attempt.trouble:
            lifecycle.note(EventType.CALL_FAILED, trouble, attempt.platform)
        attempt = copy_with(attempt, trouble=trouble)
        if isinstance(finding, PlatformError):
            return attempt
        attempt = copy_with(attempt, stop_sent=attempt.stop_sent or finding.stop_sent)
        if finding.absent:
            grace, abilities = self.handle.settings.lookup_grace, self.handle.adapter.abilities
            return status_updates.after_not_found(
                attempt, lifecycle.now, grace, abilities.forgets_after
            )
        if finding.sighting is None:
            return attempt
        note_news(lifecycle, attempt, finding.sighting)
        return status_updates.after_report(attempt, finding.sighting, lifecycle.now)


def _released(attempt: AttemptRecord, errand: _Errand, now: datetime) -> AttemptRecord:
    """A stop is repeated until the job ends. For all else, the polling pass says when."""
    if not errand.attempt.stopping:
        # A stop or a move may have been asked for during the call.
        return copy_with(attempt, lease=None, due_at=now if attempt.stopping else None, tries=0)
    tries = attempt.tries + 1
    return copy_with(attempt, lease=None, due_at=now + backoff(tries), tries=tries)
