"""An installation for tests of scheduling, whose clock stands still and whose jobs need no HTTP.

Jobs are submitted through the client and placed by the real duty on the real database. The test
then plays the platforms: a placed job starts at once, and runs until its time has come.
"""

import heapq
import random
import secrets
from datetime import UTC, datetime, timedelta
from itertools import cycle

import pytest

from pcm.domain.duties import Duty
from pcm.domain.jobs import status_updates
from pcm.domain.placement.consumption import Owner
from pcm.domain.platforms.remote import Sighting
from pcm.domain.states import AttemptState
from pcm.services.placement import placing
from pcm.services.shared.changes import changing
from pcm.store import attempts, platforms, reservations, usage
from pcm.store.database import Database
from tests.support.rig import JOB

HOUR = timedelta(hours=1)
_MOST_PASSES = 50


class Sites:
    def __init__(self, rig, monkeypatch):
        self.rig, self.client = rig, rig.client
        # Early in a month, so that budgets do not start again during a test.
        later = rig.now + timedelta(days=40)
        self.began = self.now = datetime(later.year, later.month, 2, tzinfo=UTC)
        for worker in rig.workers:
            worker.stop_timer()
        begin = Database._begin
        monkeypatch.setattr(Database, "_begin", lambda *args: begin(*args) and self.now)
        monkeypatch.setattr(type(rig.workers[0]), "heartbeat", lambda _: None)
        # Ids break some ties, so a seeded test needs the same ids each time.
        monkeypatch.setattr(secrets, "randbits", random.Random(0).getrandbits)
        self._workers = cycle(list(rig.workers))
        with rig.db.write() as tx:
            for name in rig.config.platforms:
                platforms.update(tx, name, served_until=self.now + timedelta(days=3650))
        self.started = {}
        """The hour at which each job first started."""
        self.after_each_pass = lambda: None
        self._hours, self._ends, self._users = {}, [], set()

    @property
    def hour(self):
        return (self.now - self.began) / HOUR

    def document(self, cards=1, limit=None, user="alice", card="A100", **fields):
        resources = {"card": card, "cards": cards} if cards else {}
        runtime = {"max_runtime": f"{round(limit * 3600)}s"} if limit else {}
        return JOB | {"user": user, "resources": resources} | runtime | fields

    def submit(self, cards=1, limit=None, user="alice", *, runs=None, **fields):
        """Submit a job that runs for `runs` hours, or else to its limit, or else for ever."""
        job = self.client.submit(self.document(cards, limit, user, **fields))
        self.track(job, runs or limit)
        self.settle()
        return job.id

    def track(self, job, hours):
        self._hours[job.id] = hours
        self._users.add(job.user)

    def settle(self):
        """Run passes, on each worker in turn, for as long as the tick would wake one."""
        for _ in range(_MOST_PASSES):
            with self.rig.db.read() as tx:
                if not placing.has_work(self.rig.context, tx):
                    return
            self.rig.run(Duty.PLACE, worker=next(self._workers))
            self._start_placed_jobs()
            self.after_each_pass()
        raise AssertionError("the passes keep making work for one another")

    def run_to(self, hour):
        """Move the clock to this hour, through each end of a job and each reserved start."""
        goal = self.began + hour * HOUR
        while self.now < goal:
            starts = [x.starts_at for x in self.reservations().values() if x.starts_at > self.now]
            self.now = min([goal, *starts, *(end for end, *_ in self._ends[:1])])
            while self._ends and self._ends[0][0] <= self.now:
                _, job_id, name = heapq.heappop(self._ends)
                self._report(job_id, name, AttemptState.SUCCEEDED)
            self.settle()

    def reservations(self):
        with self.rig.db.read() as tx:
            found = reservations.of_owners(tx, [Owner("user", user) for user in self._users])
        return {each.job_id: each for each in found}

    def has_overrunning_job(self):
        with self.rig.db.read() as tx:
            owners = [Owner("platform", name) for name in self.rig.config.platforms]
            live = [each for owner in owners for each in usage.occupants(tx, owner)]
        return any(x.max_runtime and x.started_at + x.max_runtime <= self.now for x in live)

    def expected_hour(self, job_id):
        start = self.client.why(job_id).expected_start
        return start and (start - self.began) / HOUR

    def _start_placed_jobs(self):
        with self.rig.db.read() as tx:
            job_ids = [
                x for name in self.rig.config.platforms for x in attempts.unsent_jobs(tx, name)
            ]
            placed = [x for own in attempts.of_jobs(tx, job_ids).values() for x in own if x.unsent]
        for attempt in placed:
            self._report(attempt.job_id, attempt.remote_name, AttemptState.RUNNING)
            self.started.setdefault(attempt.job_id, self.hour)
            if hours := self._hours.get(attempt.job_id):
                end = self.now + hours * HOUR
                heapq.heappush(self._ends, (end, attempt.job_id, attempt.remote_name))

    def _report(self, job_id, name, state):
        with changing(self.rig.context) as changes:
            lifecycle = changes.open([job_id])[job_id]
            attempt = lifecycle.attempts[name]
            started_at = attempt.started_at or self.now
            seen = Sighting(
                id=name,
                name=name,
                kind=attempt.kind,
                state=state,
                word=state,
                started_at=started_at,
                run_seconds=(self.now - started_at).total_seconds(),
            )
            if attempt.remote_id is None:
                attempt = status_updates.after_create(attempt, seen, self.now)
                lifecycle.update(attempt)
            lifecycle.update(status_updates.after_report(attempt, seen, self.now))


@pytest.fixture
def sites(build, east, monkeypatch):
    """`sites(east={"max_cards": 8})` has A100s and V100s on each platform, 1 to 8 to a node."""
    east.specs = [
        {"id": f"{card}-{n}", "price": n, "resourceQuantity": {"cpu": "8", card: str(n)}}
        for card in ("A100", "V100")
        for n in range(1, 9)
    ] + [{"id": "cpu", "price": 1, "resourceQuantity": {"cpu": "8"}}]

    def make(database_url=None, *, workers=1, **settings):
        rig = build(database_url, **{name: (east, each) for name, each in settings.items()})
        for _ in range(workers - 1):
            rig.add_worker()
        return Sites(rig, monkeypatch)

    return make
