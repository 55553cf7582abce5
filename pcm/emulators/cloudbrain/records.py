"""Describes a job in the form of CloudBrain One's replies."""

import json
import time
from dataclasses import dataclass
from typing import Any

from pcm.emulators.binding import to_json
from pcm.emulators.cloudbrain.forms import JobForm, Role
from pcm.emulators.jobs import Job
from pcm.emulators.times import milliseconds, rfc3339


@dataclass(frozen=True)
class Record:
    job: Job
    form: JobForm
    user: str

    @property
    def state(self) -> str:
        if self.job.raw_status is not None:
            return self.job.raw_status
        phase = self.job.phase
        return "WAITING" if phase == "pending" else phase.upper()

    @property
    def pods(self) -> list[str]:
        roles = self.form.task_roles
        return [self._pod(role, index) for role in roles for index in range(role.task_number)]

    def summary(self) -> dict[str, Any]:
        job = self.job
        return {
            "id": job.id,
            "name": job.name,
            "platform": "k8s",
            "userId": self.user,
            **self._status(),
            "retries": "0",
            "appExitCode": job.exit_code or "0",
        }

    def detail(self) -> dict[str, Any]:
        job, roles = self.job, self.form.task_roles
        status = self._status()
        never_ran = not job.active and job.started_at is None
        return {
            "id": job.id,
            "name": job.name,
            "platform": "k8s",
            "jobStatus": {
                **status,
                "username": self.user,
                "appLaunchedTime": status["createdTime"],
                "appCompletedTime": "" if never_ran else status["completedTime"],
                "retries": 0,
                "appExitCode": job.exit_code or 0,
                "appExitDiagnostics": self._diagnostics(),
            },
            "taskRoles": {role.name: self._role(role) for role in roles if job.started_at},
            "resource": {
                "cpu": roles[0].cpu_number,
                "memory": f"{roles[0].memory_mb}Mi",
                "nvidia.com/gpu": roles[0].gpu_number,
            },
            "config": {**to_json(self.form), "jobId": job.id, "jobType": ""},
            "userinfo": {"user": self.user, "org_id": ""},
        }

    def _status(self) -> dict[str, Any]:
        return {
            "state": self.state,
            "subState": None,
            "executionType": None,
            "virtualCluster": None,
            "createdTime": milliseconds(self.job.created_at),
            "completedTime": milliseconds(self.job.ended_at or time.time()),
        }

    def _diagnostics(self) -> str:
        if self.job.phase != "pending":
            return self.job.message or ""
        event = {"uid": self.job.id, "reason": "FailedScheduling", "message": "No node is free"}
        pod = f"{self.form.task_roles[0].name}-0"
        return json.dumps({"podEvents": {pod: [event]}, "extras": None})

    def _role(self, role: Role) -> dict[str, Any]:
        job = self.job
        statuses = [
            {
                "taskIndex": index,
                "podName": self._pod(role, index),
                "state": "RUNNING" if job.active else "TERMINATED",
                "exitCode": job.exit_code or 0,
                "exitDiagnostics": job.message or "",
                "retriedCount": 0,
                "startAt": rfc3339(job.started_at),
                "finishedAt": rfc3339(job.ended_at),
            }
            for index in range(role.task_number)
        ]
        return {"taskRoleStatus": {"name": role.name}, "taskStatuses": statuses}

    def _pod(self, role: Role, index: int) -> str:
        return f"{self.job.id}-{role.name}-{index}"
