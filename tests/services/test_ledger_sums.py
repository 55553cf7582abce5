"""Compares the ledger with independently computed sums, after random sequences of events."""

import random
from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction

import pytest

from pcm.domain.duties import Duty
from pcm.domain.jobs import status_updates
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.services.shared.changes import changing
from tests.support.metering import assert_books_balance, spec

USERS = ("alice", "bob")
PRICES = ("0", "0.000001", "0.333333", "7", "1234.567891")
STATES = ("pending", "running", "running", "succeeded", "failed", "failed", "stopped", None)


class Crash(Exception):
    pass


class Simulation:
    """Changes jobs through the same code as workers do, but in a random order."""

    def __init__(self, rig, seed):
        self.rig, self.random = rig, random.Random(seed)
        self.spec = spec(rig.client, "a100-1").id
        self.nodes, self.corrections = {}, Decimal(0)
        self.submit()

    def random_step(self):
        events = {self.submit: 2, self.place: 3, self.report: 10, self.wait: 4}
        events |= dict.fromkeys(
            (self.reprice, self.stop, self.abandon, self.correct, self.crash), 1
        )
        self.random.choices(list(events), list(events.values()))[0]()

    def submit(self):
        pick = self.random.choice
        nodes = pick((1, 3))
        resources = {"spec": self.spec, "nodes": nodes}
        fields = {"user": pick(USERS), "replicas": pick((1, 2)), "retries": pick((0, 2))}
        self.nodes[self.rig.submit(resources=resources, **fields)] = nodes

    def place(self):
        self.rig.run(Duty.PLACE)

    def wait(self):
        self.rig.advance(self.random.choice((0.001, 1, 4000, 86400 * 20)))

    def reprice(self):
        self.rig.client.price_spec(self.spec, self.random.choice(PRICES))

    def stop(self):
        self.rig.client.stop(self._any_job())

    def abandon(self):
        if not self.rig.state(job_id := self._any_job()).final:
            self.rig.client.abandon(job_id)

    def correct(self):
        if self.rig.client.ledger(job_id := self._any_job()):
            self.corrections += self.rig.client.correct_charge(
                job_id, "0.07", reason="storage"
            ).amount

    def report(self):
        with changing(self.rig.context) as changes:
            self._apply_random_reports(changes)

    def crash(self):
        """A worker dies after writing the charges, and before its commit."""
        with suppress(Crash), changing(self.rig.context) as changes:
            self._apply_random_reports(changes)
            changes.save()
            raise Crash

    def _any_job(self):
        return self.random.choice(list(self.nodes))

    def _apply_random_reports(self, changes):
        lifecycles, pick = changes.open(self.nodes), self.random.choice
        live = [(lifecycles[job_id], x) for job_id in self.nodes for x in lifecycles[job_id].live()]
        for lifecycle, attempt in self.random.sample(live, min(len(live), 2)):
            state = pick(STATES)
            status_report = Sighting(
                id=attempt.remote_name,
                name=attempt.remote_name,
                kind=attempt.kind,
                state=state and AttemptState(state),
                word=state,
                started_at=pick((None, attempt.created_at)),
                ended_at=pick((None, lifecycle.now)),
                run_seconds=pick((None, (lifecycle.now - attempt.created_at).total_seconds() / 3)),
            )
            lifecycle.update(status_updates.after_report(attempt, status_report, lifecycle.now))


@pytest.mark.parametrize("seed", range(3))
def test_the_ledgers_total_is_the_sum_over_ended_attempts(rig, seed):
    simulation = Simulation(rig, seed)
    for _ in range(100):
        simulation.random_step()

    expected, time, lines = Fraction(simulation.corrections), timedelta(0), []
    for job_id, nodes in simulation.nodes.items():
        lines += rig.client.ledger(job_id)
        for attempt in (each for each in rig.attempts(job_id) if not each.active):
            hours = Fraction(attempt.run_time // timedelta(microseconds=1), 3600 * 10**6)
            expected += round(Fraction(attempt.spec.unit_price) * nodes * hours, 6)
            time += attempt.run_time
    assert sum(line.amount for line in lines) == expected > 0
    for by in ("user", "org", "platform", "job"):
        totals = [
            x for month in {x.month for x in lines} for x in rig.client.usage(month, group_by=by)
        ]
        assert sum(total.cost for total in totals) == expected
        assert sum((total.time for total in totals), timedelta(0)) == time
    assert_books_balance(rig.client, USERS)
