"""Calls about one job: stopping it, and asking by id for one that no list showed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pcm.domain.backoff import backoff
from pcm.domain.events import EventType
from pcm.domain.jobs import sightings
from pcm.domain.jobs.lifecycle import Lifecycle
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.domain.values import replace
from pcm.platforms import BadCredentials, NoSuchJob, PlatformError, Throttled
from pcm.services.changes import changing
from pcm.services.worker.link import Link
from pcm.services.worker.relay import Relay
from pcm.store import attempts
from pcm.store.database import Transaction


def check_due(link: Link) -> Counter[str]:
    return _Checker(link).run(link.width)


def note_news(life: Lifecycle, attempt: AttemptRecord, sighting: Sighting) -> None:
    """Record what a sighting brings that changes no state."""
    if sighting.state is None and sighting.word not in (None, attempt.remote_state):
        message = f"{attempt.platform} reports {sighting.word}, which changes nothing"
        life.note(EventType.REMOTE_STATE, message, attempt.platform)
    if sighting.endpoint and not attempt.endpoint and sighting.state is AttemptState.RUNNING:
        life.note(EventType.ENDPOINT, f"ready at {sighting.endpoint}", attempt.platform)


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


class _Checker(Relay[_Errand, _Finding]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Errand]:
        claimed = attempts.claim(
            tx, self.link.name, created=True, lease=lease, until=until, limit=limit
        )
        return [_Errand(attempt, lease) for attempt in claimed]

    def renew(self, tx: Transaction, items: Sequence[_Errand], until: datetime) -> None:
        attempts.renew(tx, {item.attempt.remote_name: item.lease for item in items}, until)

    def call(self, item: _Errand) -> _Finding:
        attempt, adapter, remote = item.attempt, self.link.adapter, item.attempt.by_id()
        if attempt.moving and not attempt.stop_sent:
            # Only a job that is seen to wait is taken back: any other may have run.
            try:
                latest = replace(adapter.status(remote), id=remote.id)
            except NoSuchJob:
                return _Finding(None, absent=True)
            if latest.state is not AttemptState.PENDING:
                return _Finding(latest)
        refusal = self.link.call(lambda: adapter.stop(remote)) if attempt.stopping else None
        if isinstance(refusal, BadCredentials | Throttled):
            raise refusal
        # A refused stop is no reason not to look: the job may have ended by itself.
        stop_failed = refusal is not None and not isinstance(refusal, NoSuchJob)
        trouble = f"the stop failed: {refusal}" if stop_failed else None
        stop_sent = attempt.stopping and not stop_failed
        sighting = self.link.call(lambda: replace(adapter.status(remote), id=remote.id))
        if isinstance(sighting, NoSuchJob):
            return _Finding(None, stop_sent, trouble, absent=True)
        if isinstance(sighting, PlatformError):
            if stop_sent and not attempt.stop_sent:
                # What the platform says next is read in the light of that stop, so it is kept.
                return _Finding(None, stop_sent, str(sighting))
            raise sighting
        running = sighting.state is AttemptState.RUNNING
        if running and attempt.kind.has_endpoint and not (attempt.endpoint or sighting.endpoint):
            endpoint = self.link.call(lambda: adapter.endpoint(remote))
            if isinstance(endpoint, PlatformError):
                return _Finding(sighting, stop_sent, f"no endpoint yet: {endpoint}")
            sighting = replace(sighting, endpoint=endpoint)
        return _Finding(sighting, stop_sent, trouble)

    def write_back(self, results: Sequence[tuple[_Errand, _Finding | PlatformError]]) -> None:
        tally: Counter[str] = Counter()
        with changing(self.context) as changes:
            lives = changes.open(errand.attempt.job_id for errand, _ in results)
            for errand, finding in results:
                life = lives[errand.attempt.job_id]
                attempt = life.attempts[errand.attempt.remote_name]
                if attempt.lease == errand.lease:
                    attempt = self._after(life, _released(attempt, errand, life.now), finding)
                    life.update(attempt)
                    tally["flagged" if attempt.trouble else attempt.state] += 1
        self.tally += tally

    def _after(
        self, life: Lifecycle, attempt: AttemptRecord, finding: _Finding | PlatformError
    ) -> AttemptRecord:
        trouble = str(finding) if isinstance(finding, PlatformError) else finding.trouble
        if trouble and not attempt.trouble:
            life.note(EventType.CALL_FAILED, trouble, attempt.platform)
        attempt = replace(attempt, trouble=trouble)
        if isinstance(finding, PlatformError):
            return attempt
        attempt = replace(attempt, stop_sent=attempt.stop_sent or finding.stop_sent)
        if finding.absent:
            grace, abilities = self.link.settings.lookup_grace, self.link.adapter.abilities
            return sightings.missed(attempt, life.now, grace, abilities.forgets_after)
        if finding.sighting is None:
            return attempt
        note_news(life, attempt, finding.sighting)
        return sightings.sighted(attempt, finding.sighting, life.now)


def _released(attempt: AttemptRecord, errand: _Errand, now: datetime) -> AttemptRecord:
    """A stop is repeated until the job ends. For all else, the polling pass says when."""
    if not errand.attempt.stopping:
        # A stop or a move may have been asked for during the call.
        return replace(attempt, lease=None, due_at=now if attempt.stopping else None, tries=0)
    tries = attempt.tries + 1
    return replace(attempt, lease=None, due_at=now + backoff(tries), tries=tries)
