"""A train job as Octopus stores and reports it."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from pcm.emulators.binding import to_json
from pcm.emulators.jobs import Job, Phase
from pcm.emulators.octopus.account import USER_ID
from pcm.emulators.octopus.api import DEFAULT_WORKSPACE
from pcm.emulators.octopus.forms import TrainJobForm

MAX_REPLICA_STATES = 1000

_NOT_REPORTED = ("mounts", "disableMountUserHome", "disableMountModel")
_EVENTS: dict[Phase, tuple[str, str]] = {
    "pending": ("Pending", "Waiting for resources"),
    "running": ("Started", "Started container"),
    "succeeded": ("Completed", "Container finished"),
    "failed": ("Failed", "Container failed"),
    "stopped": ("Killing", "Stopping container"),
}


@dataclass(eq=False)
class TrainJob:
    job: Job
    form: TrainJobForm
    specs: list[dict[str, Any]]
    """The spec of each role, as it was when the job was created."""
    preparing_for: float
    workspace: str = DEFAULT_WORKSPACE
    user_id: str = USER_ID
    skipped_pending: bool = False
    replica_logs: dict[tuple[int, int], bytes] = field(default_factory=dict)

    @property
    def run(self) -> Job:
        return self.job

    @property
    def status(self) -> str:
        return status_of(self.job, self.preparing_for)

    @property
    def algorithm(self) -> tuple[str, str]:
        return self.form.algorithm_id, self.form.algorithm_version

    def has_replica(self, role: int, replica: int) -> bool:
        config = self.form.config
        return 0 <= role < len(config) and 0 <= replica < config[role].task_number

    def log(self, role: int, replica: int) -> bytes:
        if not self.has_replica(role, replica):
            return b""
        return self.replica_logs.get((role, replica), self.job.log)

    def summary(self) -> dict[str, Any]:
        """Return the job as a list shows it."""
        # Read the status before the history. If the job changes in between, the history still has
        # the times that the status implies.
        status, history = self.status, self.job.history
        starts = [int(change.at) for change in history if change.phase == "running"]
        if self.skipped_pending:
            del starts[:1]
        started = starts[-1] if starts else 0
        updated = int(history[-1].at)
        completed = updated if started and history[-1].phase not in ("pending", "running") else 0
        return {
            **self._fixed_fields,
            "status": status,
            "updatedAt": updated,
            "startedAt": started,
            "completedAt": completed,
            "runSec": (completed or int(time.time())) - started if started else 0,
        }

    def detail(self) -> dict[str, Any]:
        """Return the job as the `get` call shows it, with the state of each replica."""
        document = self.summary()
        state = document["status"]
        document["config"] = [
            {
                **role,
                "subTaskState": state,
                "replicaStates": [
                    {"key": f"task{index}-{replica}", "state": state}
                    for replica in range(min(role["taskNumber"], MAX_REPLICA_STATES))
                ],
            }
            for index, role in enumerate(document["config"])
        ]
        return document

    def events(self, role: int, replica: int) -> list[dict[str, str]]:
        if not self.has_replica(role, replica):
            return []
        events = [
            {
                "timestamp": datetime.fromtimestamp(change.at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
                "name": f"{self.job.id}-task{role}-{replica}",
                "reason": _EVENTS[change.phase][0],
                "message": _EVENTS[change.phase][1],
            }
            for change in self.job.history
        ]
        if self.job.message:
            events[-1]["message"] = self.job.message
        return events

    @cached_property
    def _fixed_fields(self) -> dict[str, Any]:
        form = self.form
        document = {key: value for key, value in to_json(form).items() if key not in _NOT_REPORTED}
        for role, spec in zip(document["config"], self.specs, strict=True):
            role["resourceSpecName"] = spec.get("name", "")
            role["resourceSpecPrice"] = spec.get("price", 0)
            role["subTaskState"], role["replicaStates"] = "", None
        return {
            "id": self.job.id,
            **document,
            "userId": self.user_id,
            "workspaceId": self.workspace,
            "imageName": form.image_id,
            "imageVersion": "latest" if form.image_id else "",
            "algorithmName": form.algorithm_id,
            "dataSetName": form.data_set_id,
            "preTrainModelName": form.pre_train_model_id,
            "tensorboardEndpoint": "",
            "createdAt": int(self.job.created_at),
        }


def status_of(job: Job, preparing_for: float) -> str:
    if job.raw_status is not None:
        return job.raw_status
    phase = job.phase
    first_wait = phase == "pending" and len(job.history) == 1
    if first_wait and time.time() < job.created_at + preparing_for:
        return "preparing"
    return phase
