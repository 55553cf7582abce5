"""A `local` platform in a temporary folder, and ways to look at its jobs' processes."""

import itertools
import subprocess
from datetime import UTC, datetime

from pcm.platforms import Kind, Launch, RemoteJob, Site, Work
from pcm.platforms.local.settings import LocalSettings
from tests.support.waiting import eventually

PREFIX = "pcmtests"


class LocalHost:
    def __init__(self, root):
        self.home = root / "state"
        self.folder = root / "project"
        self.folder.mkdir(exist_ok=True)
        self.adapter = self.connect()
        self._numbers = itertools.count()

    def connect(self, **settings):
        settings = LocalSettings(**{"type": "local", "stop_grace": "200ms", **settings})
        return settings.connect(Site(name="local", prefix=PREFIX, home=self.home))

    def launch(self, command=None, **work):
        return Launch(
            name=f"{PREFIX}{next(self._numbers):04}",
            job_id="k3f1c0de5a7b",
            replica=0,
            work=Work(command=command, **work),
            offer=self.adapter.specs().offers[0],
            folder=str(self.folder),
            scope=self.adapter.scope(),
        )

    def job(self, name):
        now, scope = datetime.now(UTC), self.adapter.scope()
        return RemoteJob(id=name, name=name, kind=Kind.TRAIN, sent_at=now, scope=scope)

    def send(self, launch):
        return self.job(self.adapter.create(launch).id)

    def start(self, command=None, **work):
        return self.send(self.launch(command, **work))

    def end(self, job):
        eventually(lambda: self.adapter.status(job).over)
        return self.adapter.status(job)

    def log(self, job):
        return self.adapter.logs(job, None).data.decode()

    def output(self, job):
        """The log of a job that must succeed."""
        assert self.end(job).state == "succeeded", self.log(job)
        return self.log(job)

    def pids(self, job):
        """The numbers that the job prints on its first line."""
        eventually(lambda: "\n" in self.log(job))
        return [int(word) for word in self.log(job).splitlines()[0].split()]

    def stop_all(self):
        adapter = self.connect()
        for sighting in adapter.active():
            adapter.stop(self.job(sighting.id))
        eventually(lambda: not adapter.active())


def ps(pid, column):
    command = ["ps", "-ww", "-p", str(pid), "-o", f"{column}="]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()


def alive(pid):
    return ps(pid, "stat")[:1] not in ("", "Z")
