"""For tests of quotas and charges: one clock for PCM and the emulators, and independent sums."""

import time
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest

from pcm.emulators import base, jobs
from pcm.emulators.octopus import records

ONE_CARD = {"card": "A100", "cards": 1}
TWO_CARDS = {"card": "A100", "cards": 2}
# In the future, because the rig's clock only goes forward.
YEAR = datetime.now(UTC).year + 2


class Clock:
    """The emulators' jobs stand still between calls, so that their times are exact."""

    def __init__(self, monkeypatch):
        self._monkeypatch = monkeypatch

    def attach(self, rig):
        self._rig = rig
        self.set(f"{YEAR}-01-10T00:00Z")
        standing = SimpleNamespace(**vars(time) | {"time": lambda: self._now})
        for module in (base, jobs, records):
            self._monkeypatch.setattr(module, "time", standing)
        self._monkeypatch.setattr(base, "Job", lambda **kw: jobs.Job(created_at=self._now, **kw))
        rig.step()
        return rig

    def set(self, moment):
        self._now = datetime.fromisoformat(moment).timestamp()
        self._rig.advance(self._now - self._rig.now.timestamp())

    def pass_hours(self, hours):
        self._now += hours * 3600
        self._rig.advance(hours * 3600)


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


def spec(client, source_id):
    return next(each for each in client.specs() if each.source_id == source_id)


def run_job(rig, clock, site, hours, **fields):
    """A job on one card at 2 an hour, which succeeds after that long."""
    site.pending_for = None
    job_id = rig.submit(**{"resources": ONE_CARD} | fields)
    remote_id = rig.reach(job_id, "pending").attempts[0].remote_id
    site.start_job(remote_id)
    clock.pass_hours(hours)
    site.finish(remote_id)
    return rig.reach(job_id, "succeeded")


def assert_books_balance(client, users):
    """What PCM counts is what the jobs' own attempts add up to."""
    for user in users:
        own, account = client.list(user=user, limit=None), client.account(user=user)
        live = [x for job in own for x in job.attempts if not x.state.final]
        assert (account.jobs, account.cards) == (len(live), sum(x.spec.cards for x in live))
        for job in (job for job in own if job.state.final):
            lines = [line for line in client.ledger(job.id) if line.type != "twin"]
            assert job.cost == sum((line.amount for line in lines), Decimal(0))
