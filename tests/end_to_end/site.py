"""A cluster on PostgreSQL and Redis with emulated platforms, which a module's tests share."""

import os
import signal
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import redis

from pcm.emulators.octopus import OctopusEmulator
from tests.end_to_end.manual import RawSender
from tests.support.cluster import Cluster
from tests.support.servers import Redis
from tests.support.waiting import eventually


def document(**fields):
    job = {"user": "alice", "image": "img1", "script": "train.py", "platforms": ["east"]}
    return job | {"key": str(uuid.uuid4())} | fields


@dataclass
class Site:
    cluster: Cluster
    database_url: str
    broker: Redis
    redis: redis.Redis
    east: OctopusEmulator
    west: OctopusEmulator

    def __post_init__(self):
        self.client = self.cluster.client
        self.raw = RawSender(self.redis)

    def remote_jobs(self, job_id):
        """The platforms' own records of all that was created for a job."""
        return [each for each in self.east.jobs() + self.west.jobs() if job_id in each.name]

    def reaches(self, job_id, state):
        eventually(lambda: self.client.get(job_id).state == state)

    def assert_ran_once(self, *job_ids):
        for job in self.client.wait_many(job_ids, timeout=90):
            (remote,) = self.remote_jobs(job.id)
            assert (job.state, remote.phase) == ("succeeded", "succeeded")
            assert [each.remote_id for each in job.attempts if each.remote_id] == [remote.id]

    @contextmanager
    def frozen(self, process):
        process.send_signal(signal.SIGSTOP)
        try:
            # Until a signal has been taken, the process's other threads run on.
            eventually(lambda: _is_stopped(process.pid))
            yield
        finally:
            process.send_signal(signal.SIGCONT)

    @contextmanager
    def borrowed(self):
        """For one test: its faults end with it, and pytest shows the logs if it fails."""
        for emulator in (self.east, self.west):
            emulator.calls.clear()
            emulator.run_for = 0.2
        try:
            yield self
        finally:
            self.east.faults.clear()
            self.west.faults.clear()
            for process in self.cluster.processes:
                print(process.args[3:], process.poll(), self.cluster.log(process)[-3000:])


def _is_stopped(pid):
    threads = Path(f"/proc/{pid}/task").glob("*/stat")
    return all(each.read_text().rpartition(") ")[2].startswith("T") for each in threads)


@contextmanager
def open_site(folder, postgres, lease="4s", request_timeout="60s", **more_platforms):
    """No process is started yet."""
    with ExitStack() as stack:
        # A module's fixtures are made before each test's own isolation.
        with pytest.MonkeyPatch.context() as patch:
            ours = {name: "" for name in os.environ if name.startswith("PCM_")}
            env = ours | {"PCM_HOME": str(folder / "home")}
            for name, value in env.items():
                patch.setenv(name, value)
            broker = stack.enter_context(Redis())
            east, west = (stack.enter_context(OctopusEmulator()) for _ in range(2))
            patience = {"request_timeout": request_timeout}
            platforms = {"east": east.settings() | patience, "west": west.settings() | patience}
            platforms |= more_platforms
            url = stack.enter_context(postgres.database())
            cluster = stack.enter_context(Cluster(folder, url, broker.url, platforms, lease, env))
        connection = stack.enter_context(redis.Redis.from_url(broker.url, socket_timeout=60))
        yield Site(cluster, url, broker, connection, east, west)
