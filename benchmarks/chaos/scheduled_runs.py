"""Keeps a PCM schedule that is due every minute. Its runs are saved, so they reach no platform."""

import time
from pathlib import Path

from benchmarks.chaos.evidence import ScheduledRuns
from benchmarks.chaos.load import PlannedJob
from benchmarks.chaos.projects import write_projects
from pcm import Client

_NAME = "every-minute"
_JOB = PlannedJob(number=0, project=_NAME, platform="octopus", release_after=0)


class EveryMinute:
    def __init__(self, client: Client, projects: Path) -> None:
        self._client = client
        write_projects(projects, [_NAME])
        document = _JOB.document(projects)
        del document["key"], document["params"]
        client.add_schedule(_NAME, document, cron="* * * * *", overlap="allow")
        self._added_at = time.time()

    def finish(self) -> ScheduledRuns:
        """Remove the schedule, stop its runs, and return when they were submitted."""
        removed_at = time.time()
        self._client.remove_schedule(_NAME, user=_JOB.user)
        runs = self._client.list(label={"schedule": _NAME}, limit=None)
        for job in runs:
            self._client.stop(job.id)
        times = tuple(job.created_at.timestamp() for job in runs)
        return ScheduledRuns(self._added_at, removed_at, times)
