"""Describes a job in the form of C2Net's replies."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from pcm.emulators.binding import to_json
from pcm.emulators.c2net.catalogue import Placement
from pcm.emulators.c2net.forms import Task
from pcm.emulators.jobs import Job
from pcm.emulators.times import rfc3339, run_time


@dataclass(frozen=True)
class Record:
    job: Job
    task: Task
    placement: Placement
    creating_for: float
    token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)
    ptoken: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)

    @property
    def creating(self) -> bool:
        return self.job.being_created(self.creating_for)

    @property
    def status(self) -> str:
        job = self.job
        if job.raw_status is not None:
            return job.raw_status
        word = "stopping" if job.stopping else job.phase
        return word if word == "pending" else word.upper()

    def describe(self, with_address: bool = False) -> dict[str, Any]:
        job = self.job
        started, ended = job.started_at, job.ended_at
        return {
            "id": job.id,
            "name": job.name,
            "desc": "",
            "userId": "u1",
            "status": self.status,
            "detailedStatus": self._detailed_status(),
            "createdAt": int(job.created_at),
            "updatedAt": int(job.history[-1].at),
            "startedAt": int(started or 0),
            "completedAt": int(ended or 0),
            "runSec": int(run_time(job)),
            "tasks": [self._task() | (self._address() if with_address else {})],
        }

    def events(self) -> list[dict[str, str]]:
        job = self.job
        events = [(c.at, c.phase.title(), f"The job is {c.phase}") for c in job.history]
        if not self.placement.has_image:
            events.insert(1, (job.created_at, "Failed", "Failed to pull image: ErrImagePull"))
        return [
            {"name": job.name, "reason": reason, "message": message, "timestamp": rfc3339(at)}
            for at, reason, message in events
        ]

    def _detailed_status(self) -> str:
        if self.status != "pending":
            return ""
        if self.creating:
            return "dataMigrating"
        return "centerPending" if self.placement.has_image else "ImagePulling"

    def _task(self) -> dict[str, Any]:
        place = self.placement if self.job.started_at else Placement()
        task: dict[str, Any] = to_json(self.task)
        return task | {
            "centerID": [place.centre] if place.centre else None,
            "centerName": [place.centre_name] if place.centre else None,
            "poolId": place.pool,
        }

    def _address(self) -> dict[str, Any]:
        if self.job.phase != "running":
            return {"url": "", "token": "", "ptoken": "", "selfDomains": None}
        domains = [f"https://{each.end_point}.example.test" for each in self.task.endpoints]
        return {
            "url": f"https://nb.example.test/{self.job.id}",
            "token": self.token,
            "ptoken": self.ptoken,
            "selfDomains": domains or None,
        }
