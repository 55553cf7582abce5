"""The emulated platforms and the clock with which stores are made and later reopened.

The clock stands still until it is moved, and starts at a recorded time. Months, budgets and time
limits therefore behave in the same way on whatever date a test runs.
"""

import sys
import time
from base64 import b64decode, b64encode
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from io import BytesIO
from types import SimpleNamespace
from unittest import mock

from pcm.emulators import base
from pcm.emulators.octopus import OctopusEmulator
from pcm.store.database import Database
from tests.support.receivers import Receiver
from tests.support.rig import Rig

PLATFORMS = {"east": {"cluster_id": "1001"}, "west": {"price_factor": 2, "max_cards": {"A100": 64}}}


class Stage:
    """A rig with no worker yet, its two platforms and a webhook's receiver."""

    def __init__(self, rig, sites, receiver, start):
        self.rig, self.client, self.sites, self.receiver = rig, rig.client, sites, receiver
        self._start = start

    @property
    def now(self):
        return self._start + self.rig.offset

    def start_worker(self, *, webhook=True):
        webhooks = {"upstream": self.receiver.settings()} if webhook else {}
        worker = self.rig.restart(timezone="Asia/Shanghai", webhooks=webhooks)
        # A timed heartbeat could store counts after a store's dump, and before its views are read.
        worker.stop_timer()

    def remote_jobs(self):
        """Return the platforms' jobs as JSON, in the form that `add_remote_jobs` takes."""
        fields = ("id", "name", "kind", "spec_id", "nodes", "command", "env", "params")
        return [
            {
                "platform": platform,
                "fields": {name: getattr(job, name) for name in fields},
                "history": [[change.at, change.phase] for change in job.history],
                "log": job.log.decode(),
            }
            for platform, site in self.sites.items()
            for job in site.jobs()
        ]

    def add_remote_jobs(self, remote_jobs):
        """Put jobs on the platforms, and take each through its recorded changes."""
        present = self.rig.offset
        for remote in remote_jobs:
            site, fields = self.sites[remote["platform"]], remote["fields"]
            for number, (at, phase) in enumerate(remote["history"]):
                self.rig.offset = timedelta(seconds=at - self._start.timestamp())
                if number == 0:
                    site.add_job(phase=phase, **fields)
                elif phase == "running":
                    site.start_job(fields["id"])
                else:
                    site.finish(fields["id"], phase)
            site.write_log(fields["id"], remote["log"].encode())
        self.rig.offset = present

    def stored_objects(self):
        """Return what storage has of snapshots and outputs, as `add_stored_objects` takes it."""
        storage, found = self.rig.context.storage, []
        for each in sorted([*storage.under("snapshots"), *storage.under("jobs")]):
            with storage.open(each.key) as data:
                found.append([each.key, b64encode(data.read(each.size)).decode()])
        return found

    def add_stored_objects(self, objects):
        for key, text in objects:
            self.rig.context.storage.put(key, BytesIO(b64decode(text)))

    def run_to_the_end(self):
        """Start a worker, and let every job that is not saved end and every delivery arrive."""
        self.start_worker()
        for _ in range(20):
            self.rig.run_for(60, pace=20)
            states = {job.state for job in self.client.list(limit=None)}
            active = any(not state.final and state != "saved" for state in states)
            if not active and not self.client.deliveries(state="pending"):
                return
            self._move_remote_jobs_on()
        jobs = [(job.name, job.state, job.reason) for job in self.client.list(limit=None)]
        raise AssertionError(f"some work has not finished: {jobs}")

    def _move_remote_jobs_on(self):
        for site in self.sites.values():
            for job in site.jobs():
                if job.phase == "pending":
                    site.start_job(job.id)
                elif job.active and job.kind == "train":
                    site.finish(job.id)
        for job in self.client.list(state="running"):
            if job.kind == "service":
                self.client.stop(job.id, by=job.user)


@contextmanager
def staged(folder, database_url, start):
    """Yield a `Stage` whose clock shows `start`, an ISO 8601 time."""
    with ExitStack() as stack:
        sites = {
            name: stack.enter_context(OctopusEmulator(run_for=None, pending_for=None))
            for name in PLATFORMS
        }
        receiver = stack.enter_context(Receiver())
        platforms = {name: (sites[name], settings) for name, settings in PLATFORMS.items()}
        rig = stack.enter_context(Rig(folder, database_url, platforms))
        stage = Stage(rig, sites, receiver, datetime.fromisoformat(start))
        for patch in _clock_patches(stage):
            stack.enter_context(patch)
        yield stage


def _clock_patches(stage):
    """Yield the patches that make the database and the emulators read the stage's clock."""
    begin, job_class = Database._begin, base.Job

    def begin_now(*arguments):
        begin(*arguments)
        return stage.now

    def timestamp():
        return stage.now.timestamp()

    yield mock.patch.object(Database, "_begin", begin_now)
    yield mock.patch.object(base, "Job", lambda **kw: job_class(created_at=timestamp(), **kw))
    stopped_time = SimpleNamespace(**vars(time) | {"time": timestamp})
    for name, module in list(sys.modules.items()):
        if name.startswith("pcm.emulators.") and getattr(module, "time", None) is time:
            yield mock.patch.object(module, "time", stopped_time)
