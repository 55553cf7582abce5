"""What must hold for any mix of jobs, on seeded random installations and loads."""

import random
from collections import Counter
from decimal import Decimal

import pytest
import sqlalchemy as sa

from pcm import Unplaceable
from pcm.services.placement import agenda
from pcm.store import queue_changes

ORGS = {"vision": ["ann", "al"], "speech": ["bo", "bea"]}
USERS = ["ann", "al", "bo", "bea", "cy"]


@pytest.fixture(autouse=True)
def as_in_a_long_queue(monkeypatch):
    """Lanes are examined only when a change concerns them, and not also for their reasons."""
    monkeypatch.setattr(agenda, "_LANES_GIVEN_NEW_REASONS", 0)
    monkeypatch.setattr(agenda, "_is_review_due", lambda *_: False)


class World:
    """Random limits of every kind, and a check of them that shares no code with the scheduler."""

    def __init__(self, sites, rng, database_url=None):
        self.rng = rng
        self.platforms = {
            "east": {"max_cards": rng.choice([8, 12]), "max_active": rng.choice([3, 5, 50])},
            "west": {"max_cards": {"A100": rng.choice([4, 8]), "V100": 8}},
        }
        self.site = site = sites(database_url, workers=2, **self.platforms)
        self.client, self.quotas, self.max_parallel = site.client, {}, {}
        for org, members in ORGS.items():
            self.client.add_org(org, members)
            self.set_quota("org", org, cards=rng.choice([8, 12, 40]), jobs=rng.choice([4, 40]))
        for user in USERS:
            self.set_quota("user", user, cards=rng.choice([8, 10, 40]), jobs=rng.choice([2, 4, 40]))
        site.after_each_pass = self.assert_within_limits

    def set_quota(self, scope, name, **figures):
        self.client.set_quota(**{scope: name}, **figures)
        self.quotas[scope, name] = self.quotas.get((scope, name), {}) | figures

    def submit_any(self, *, unlimited=0.0, sweeps=0.0, late=0.0):
        rng = self.rng
        limit = None if rng.random() < unlimited else rng.choice([0.5, 1, 2, 3, 5, 8])
        runs = (limit or 6) * rng.choice([0.25, 0.5, 1 + late])
        document = self.site.document(
            rng.choice([0, 1, 1, 1, 2, 2, 4, 8]),
            limit,
            rng.choice(USERS),
            rng.choice(["A100", "A100", "V100"]),
            **rng.choice([{}, {}, {"platforms": ["east"]}, {"replicas": 2}]),
        )
        try:
            if rng.random() < sweeps:
                settings = {"grid": {"seed": [1, 2, 3, 4]}, "max_parallel": 2}
                sweep = self.client.submit_sweep(document | {"sweep": settings})
                self.max_parallel[sweep.id], jobs = 2, self.client.get_many([sweep.id])
            else:
                jobs = [self.client.submit(document)]
        except Unplaceable:
            return
        for job in jobs:
            self.site.track(job, runs)
        self.site.settle()

    def rows(self, query):
        with self.site.rig.db.read() as tx:
            return tx.run(sa.text(query)).all()

    def assert_within_limits(self):
        jobs, cards, in_sweeps = Counter(), Counter(), set()
        for user, org, platform, card, count, sweep, job_id in self.rows(
            'SELECT "user", org, platform, card, cards, sweep_id, job_id FROM attempts'
            " WHERE ended_at IS NULL"
        ):
            for key in (("user", user), ("org", org), platform, (platform, card)):
                jobs[key] += 1
                cards[key] += count
            in_sweeps.add((sweep, job_id))
        for key, figures in self.quotas.items():
            assert jobs[key] <= figures["jobs"], key
            assert cards[key] <= figures["cards"], key
        assert jobs["east"] <= self.platforms["east"]["max_active"]
        assert cards["east"] <= self.platforms["east"]["max_cards"]
        for card, most in self.platforms["west"]["max_cards"].items():
            assert cards["west", card] <= most
        for sweep, most in self.max_parallel.items():
            assert sum(each == sweep for each, _ in in_sweeps) <= most

    def assert_nothing_was_overlooked(self):
        """Examining every lane must start nothing that the changes alone did not start."""
        if self.site.has_overrunning_job():
            # Its room is counted on from its limit, but is announced only when it has ended.
            return
        before = self.rows("SELECT count(*) FROM attempts")
        with self.site.rig.db.write() as tx:
            queue_changes.note_new_rules(tx)
        self.site.settle()
        assert self.rows("SELECT count(*) FROM attempts") == before

    def assert_all_jobs_end(self):
        self.site.run_to(self.site.hour + 400)
        assert self.rows("SELECT id FROM jobs WHERE ended_at IS NULL") == []
        assert self.rows("SELECT id FROM lanes WHERE jobs > 0") == []
        assert self.rows("SELECT reason FROM waits") == []
        assert self.site.reservations() == {}


@pytest.mark.parametrize("seed", range(3))
def test_no_limit_is_exceeded_no_room_is_overlooked_and_every_job_ends(sites, database_url, seed):
    rng = random.Random(f"{seed} {database_url[:6]}")
    world = World(sites, rng, database_url)
    site, client, waited = world.site, world.client, 0

    for _ in range(40):
        world.submit_any(unlimited=0.3, sweeps=0.1, late=0.01)
        queued = [job.id for job in client.list(state="queued")]
        waited += len(queued)
        match rng.randrange(12):
            case 0 if queued:
                client.stop(rng.choice(queued))
            case 1 if queued:
                client.prioritize([rng.choice(queued)], reason="urgent")
            case 2:
                client.cordon(rng.choice(list(world.platforms)), duration="1h")
            case 3:
                user = rng.choice(USERS)
                world.set_quota("user", user, jobs=world.quotas["user", user]["jobs"] + 1)
        site.settle()
        site.run_to(site.hour + rng.choice([0, 0, 0.25, 1]))
        world.assert_nothing_was_overlooked()

    site.run_to(site.hour + 1)
    world.assert_all_jobs_end()
    assert waited > 40


@pytest.mark.parametrize("seed", range(2))
def test_no_budget_is_overspent(sites, seed):
    world = World(sites, random.Random(seed))
    world.set_quota("user", "ann", budget=20)
    world.set_quota("org", "speech", budget=50)

    for _ in range(40):
        world.submit_any()
        world.site.run_to(world.site.hour + 0.5)
        world.assert_nothing_was_overlooked()
    world.site.run_to(200)

    ended = world.client.list(state="succeeded", limit=None)
    assert 0 < sum((job.cost for job in ended if job.user == "ann"), Decimal(0)) <= 20
    assert 0 < sum((job.cost for job in ended if job.org == "speech"), Decimal(0)) <= 50
    assert "budget" in {job.reason.code for job in world.client.list(state="queued")}


@pytest.mark.parametrize("seed", range(4))
def test_backfill_never_delays_a_reserved_start(sites, seed):
    world = World(sites, random.Random(seed))
    site, promised, kept, backfilled = world.site, {}, 0, set()

    def check():
        nonlocal kept
        world.assert_within_limits()
        current = site.reservations()
        placed = dict(world.rows("SELECT job_id, count(*) FROM attempts GROUP BY job_id"))
        for job_id, (old, had_placed) in list(promised.items()):
            new = current.get(job_id)
            if placed.get(job_id, 0) > had_placed:
                assert site.now <= old.starts_at or old.bottleneck.owner.level != "platform"
                kept += 1
                del promised[job_id]
            elif old.starts_at > site.now:
                assert new, "a reservation ended before its start"
                assert new.starts_at <= old.starts_at or new.claims != old.claims
                backfilled.update(k for k, hour in site.started.items() if hour == site.hour)
            else:
                # Its time has come. Only a limit that it had not reserved may still hold it.
                reason = world.client.why(job_id).reason.message
                assert old.bottleneck.owner.level != "platform", reason
                waits_for_wider = new and (len(new.claims) > len(old.claims) or not new.promised_at)
                if old.promised_at == site.now and not waits_for_wider:
                    assert f"{' '.join(old.bottleneck.owner)}'s" not in reason
                del promised[job_id]
        promised.update({k: (v, placed.get(k, 0)) for k, v in current.items()})

    site.after_each_pass = check
    for _ in range(50):
        world.submit_any()
        site.run_to(site.hour + world.rng.choice([0, 0, 0.25, 1]))

    world.assert_all_jobs_end()
    assert kept > 5
    assert len(backfilled) > 5
