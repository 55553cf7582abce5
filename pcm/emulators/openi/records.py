"""A job as OpenI stores and reports it."""

import re
import secrets
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pcm.emulators.jobs import Job
from pcm.emulators.openi.catalogue import Repository, Spec
from pcm.emulators.openi.forms import CreateForm

NOT_HANDED_OVER = frozenset({"PREPARING", "CONNECTING"})
ACTIVE = NOT_HANDED_OVER | {
    *("WAITING", "RUNNING", "pending", "CREATE_QUEUING", "CREATING", "STARTING", "READY_TO_START"),
    *("START_QUEUING", "RESTARTING", "INIT", "IMAGE_CREATING", "SUBMIT_TRYING", "SCALING"),
    *("CHECK_INIT", "CHECK_RUNNING", "CHECK_RUNNING_COMPLETED"),
}
FINAL = frozenset({"SUCCEEDED", "FAILED", "STOPPED", "CREATED_FAILED"}) | {
    *("COMPLETED", "KILLED", "CREATE_FAILED", "START_FAILED")
}

_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;"})


@dataclass(eq=False)
class Task:
    job: Job
    form: CreateForm
    repo: Repository
    spec: Spec
    user: str
    preparing_for: float = 0.0
    hand_over_failed: bool = False
    access_token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)

    def __post_init__(self) -> None:
        self._stored = (self.job.created_at, "PREPARING")

    @property
    def status(self) -> str:
        job = self.job
        if job.raw_status is not None:
            return job.raw_status
        if self.hand_over_failed:
            return "CREATED_FAILED"
        phase = job.phase
        if job.stopping:
            return "STOPPING"
        if phase != "pending":
            return phase.upper()
        preparing = time.time() < job.created_at + self.preparing_for and len(job.history) == 1
        return "PREPARING" if preparing else "WAITING"

    @property
    def on_cluster(self) -> bool:
        return not self.hand_over_failed and self.status not in NOT_HANDED_OVER

    def stored_status(self, max_age: float = 0.0) -> str:
        """Return the status in the site's database, refreshing it if it is older than `max_age`."""
        now = time.time()
        if now - self._stored[0] >= max_age:
            self._stored = (now, self.status)
        return self._stored[1]

    def brief(self, max_age: float = 0.0) -> dict[str, Any]:
        return {
            **self._common_fields(self.stored_status(max_age)),
            "acc_card_type": self.spec.get("acc_card_type", ""),
            "ai_center_code": "east",
            "label_name": self.form.label_names,
            "job_name": "",
            "is_fine_tune_task": False,
        }

    def row(self, max_age: float) -> dict[str, Any]:
        """Return the job as a list shows it."""
        brief, repo = self.brief(max_age), self.repo
        where = {"repo_id": repo.id, "repo_name": repo.name, "owner_name": repo.owner}
        return {"task": brief, **where, "can_modify": True, "can_delete": brief["status"] in FINAL}

    def detail(self, commit_id: str = "") -> dict[str, Any]:
        form, repo, status = self.form, self.repo, self.stored_status()
        parameters = [
            {"label": _escaped(each.label), "value": _escaped(each.value)}
            for each in form.parameters
        ]
        task = {
            **self._common_fields(status),
            "spec": self.spec or None,
            "parameters": {"parameter": parameters} if parameters else None,
            "dataset_list": [{"uuid": id} for id in form.datasets] or None,
            "pretrain_model_list": [{"id": id} for id in form.models] or None,
            "failed_reason": _escaped(self.job.message or ""),
            "description": _escaped(re.sub(r"<[^<>]*>", "", form.description)),
            "boot_file": form.boot_file,
            "branch_name": form.branch_name,
            "commit_id": commit_id,
            "image_url": _escaped(form.image_url),
            "repo_id": repo.id,
            "repo_name": repo.name,
            "repo_owner_name": repo.owner,
            "creator_name": self.user,
            "pretrain_model_name": form.pretrain_model_name,
            "pretrain_model_id": form.pretrain_model_id_str,
            "code_path": "/tmp/code",
            "dataset_path": "/tmp/dataset",
            "pretrain_model_path": "/tmp/pretrainmodel",
            "output_path": "/tmp/output",
            "work_server_number": self.job.nodes,
            "has_internet": form.has_internet,
            "time_limit": 4 if self.job.kind == "notebook" else 0,
        }
        flags = {"can_modify": True, "can_delete": status in FINAL}
        return {"task": task, "early_version_list": None, **flags}

    def _common_fields(self, status: str) -> dict[str, Any]:
        job = self.job
        handed_over = status not in NOT_HANDED_OVER and not self.hand_over_failed
        started = int(job.started_at or 0) if handed_over else 0
        ended = int(job.ended_at or 0) if status in FINAL else 0
        minutes, seconds = divmod((ended or int(time.time())) - started if started else 0, 60)
        return {
            **self._fixed_fields,
            "job_id": f"c2n{int(job.id):x}" if handed_over else "",
            "ai_center": "East Centre" if handed_over else "",
            "status": status,
            "detailed_status": "centerPending" if status == "WAITING" else "-",
            "start_time": started,
            "end_time": ended,
            "formatted_duration": f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}",
        }

    @cached_property
    def _fixed_fields(self) -> dict[str, Any]:
        form = self.form
        return {
            "id": int(self.job.id),
            "display_job_name": self.job.name,
            "created_unix": int(self.job.created_at),
            "job_type": form.job_type,
            "cluster": form.cluster,
            "compute_source": form.compute_source,
            "app_name": form.app_name,
            "end_point": form.end_point,
            "port": form.port,
            "image_id": _escaped(form.image_id),
            "image_name": _escaped(form.image_name),
            "is_file_notebook": False,
        }


def _escaped(text: str) -> str:
    return text.translate(_ENTITIES)
