"""Platforms under the control of the adapter contract's tests."""

import json
import os
import shlex
import subprocess
import sys
from abc import ABC, abstractmethod
from dataclasses import replace

from pcm.domain import names
from tests.support.waiting import eventually

_REPORT = """
import json, os, sys
with open(sys.argv[1] + ".new", "w") as file:
    json.dump([sys.argv[2:], dict(os.environ)], file)
os.rename(sys.argv[1] + ".new", sys.argv[1])
"""


class Stage(ABC):
    """A running platform. `job` is always a `RemoteJob`."""

    faults = None
    """With the feature `faults`: an emulator's `Faults`, or a proxy's that work the same way."""

    def __init__(self, folder):
        self.folder = folder
        self._report = folder / "report.json"

    @abstractmethod
    def settings(self):
        """The platform's entry in the configuration."""

    def long_running(self, work):
        """The work, changed if need be so that it runs until `finish`."""
        return work

    @abstractmethod
    def start(self, job):
        """Let a waiting job run."""

    def run(self, job):
        """With the feature `workdir`: have the job's command really run. It may return early."""
        self.start(job)

    @abstractmethod
    def finish(self, job, ending):
        """End a running job as `succeeded` or `failed`."""

    @abstractmethod
    def write_log(self, job, data): ...

    def reporting(self, work):
        """The work, changed so that `received` can tell what reached it."""
        command = shlex.join([sys.executable, "-c", _REPORT, str(self._report)])
        return replace(work, script=None, command=command)

    def received(self, job):
        """The arguments and variables that reached a job made with `reporting`."""
        eventually(self._report.exists)
        return json.loads(self._report.read_text())


class EmulatedStage(Stage):
    def __init__(self, folder, emulator):
        super().__init__(folder)
        self.emulator = emulator
        self.faults = emulator.faults

    def settings(self):
        return self.emulator.settings()

    def start(self, job):
        self.emulator.start_job(job.id)

    def run(self, job):
        self.emulator.run(job.id)

    def finish(self, job, ending):
        self.emulator.finish(job.id, ending)

    def write_log(self, job, data):
        self.emulator.write_log(job.id, data)

    def received(self, job):
        record = self.emulator.job(job.id)
        if not record.command:
            arguments = [f"--{name}={value}" for name, value in dict(record.params).items()]
            return arguments, record.env
        environment = {"PATH": os.environ["PATH"], **record.env}
        subprocess.run(["sh", "-c", record.command], env=environment, cwd=self.folder, check=True)
        return super().received(job)


class ShellStage(Stage):
    """For a platform that really runs commands on this host. Files steer its jobs."""

    def long_running(self, work):
        # The loop is bounded, so that no job outlives a test run that was killed.
        command = f"""
            at={shlex.quote(str(self.folder))}/$PCM_JOB_ID; turn=0
            while [ $((turn += 1)) -lt 3000 ]; do
                [ -e "$at.log" ] && cat "$at.log" && rm "$at.log"
                [ -e "$at.succeeded" ] && exit 0
                [ -e "$at.failed" ] && exit 3
                sleep 0.03
            done"""
        return replace(work, script=None, command=command, params=())

    def start(self, job):
        """The platform does this by itself."""

    def finish(self, job, ending):
        self._signal(job, ending).touch()

    def write_log(self, job, data):
        self._signal(job, "new").write_bytes(data)
        self._signal(job, "new").rename(self._signal(job, "log"))
        eventually(lambda: not self._signal(job, "log").exists())

    def _signal(self, job, suffix):
        start = len(names.remote_prefix("")) + names.INSTALLATION_ID_LENGTH
        job_id = job.name[start : start + names.JOB_ID_LENGTH]
        return self.folder / f"{job_id}.{suffix}"
