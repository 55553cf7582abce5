"""Stores the site's jobs, and handles the calls about jobs that already exist."""

import bisect
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pcm.emulators.like import like
from pcm.emulators.openi.catalogue import Repository
from pcm.emulators.openi.codes import Code, require
from pcm.emulators.openi.records import ACTIVE, FINAL, NOT_HANDED_OVER, Task

if TYPE_CHECKING:
    from pcm.emulators.openi.emulator import OpenIEmulator

DEFAULT_PAGE_SIZE = 10
MAX_PAGE_SIZE = 100


class Tasks:
    def __init__(self, site: "OpenIEmulator") -> None:
        self._site = site
        self.records: dict[str, Task] = {}
        self._by_age: list[Task] = []
        self._by_name: dict[tuple[str, str, str, str], list[Task]] = {}
        self._by_type: defaultdict[str, list[Task]] = defaultdict(list)
        self._unended: defaultdict[str, list[Task]] = defaultdict(list)

    def store(self, task: Task) -> None:
        job_type = task.form.job_type
        self.records[task.job.id] = task
        bisect.insort(self._by_age, task, key=lambda each: each.job.created_at)
        key = (task.repo.owner, task.repo.name, job_type, task.job.name)
        self._by_name.setdefault(key, []).append(task)
        if task.user == self._site.username:
            self._by_type[job_type].append(task)
            self._unended[job_type].append(task)

    def require_own(self, id: str) -> Task:
        """Return the user's job with this id. Refuse a foreign, deleted or unknown one with 403."""
        require(self._site.find_job(id), Code.FORBIDDEN)
        task = self.records[id]
        require(task.user == self._site.username, Code.FORBIDDEN)
        return task

    def active(self, job_type: str) -> list[Task]:
        """Return the user's jobs of this type that count towards the limit."""
        unended = self._unended[job_type]
        unended[:] = [task for task in unended if task.job.active]
        return [task for task in unended if task.status in ACTIVE]

    def has_room(self, job_type: str) -> bool:
        limit = self._site.limit
        # The first test is cheap, and under a high limit it saves reading every job's status.
        return len(self._unended[job_type]) < limit or len(self.active(job_type)) < limit

    def notebook_count(self) -> int:
        return sum(not task.job.deleted for task in self._by_type["DEBUG"])

    def name_taken(self, repo: Repository, job_type: str, name: str) -> bool:
        same_name = self._by_name.get((repo.owner, repo.name, job_type, name), [])
        return any(not task.job.deleted for task in same_name)

    def endpoint_taken(self, end_point: str) -> bool:
        return any(task.form.end_point == end_point for task in self.active("ONLINEINFERENCE"))

    def my_list(self, query: Mapping[str, str]) -> dict[str, Any]:
        site = self._site
        tasks = [task for task in self._listable() if task.user == site.username]
        tasks = self._with_status(self._matching(tasks, query), query)
        page, size = max(int_or_zero(query.get("page")), 1), int_or_zero(query.get("pageSize"))
        if not 1 <= size <= MAX_PAGE_SIZE:
            size = DEFAULT_PAGE_SIZE
        rows = [task.row(site.refresh_every) for task in tasks[(page - 1) * size : page * size]]
        return {"tasks": rows or None, "total": len(tasks), "page": page, "page_size": size}

    def repository_list(self, repo: Repository) -> dict[str, Any]:
        rows = [
            task.row(self._site.refresh_every)
            for task in self._listable()
            if (task.repo.owner, task.repo.name) == (repo.owner, repo.name)
        ]
        return {"tasks": rows or None, "total": len(rows)}

    def stop(self, task: Task) -> dict[str, Any]:
        task.job.stop_requests += 1
        if task.status not in NOT_HANDED_OVER | FINAL:
            require(task.job.id not in self._site.saving_image, Code.SAVING_AN_IMAGE)
            task.job.stop(takes=self._site.stopping_for)
        return task.brief()

    def delete(self, task: Task) -> None:
        require(task.status in FINAL, Code.FAILED)
        self._site.forget(task.job.id)

    def service_url(self, task: Task) -> str:
        """Return a service's URL, which the site gives out even while the job is still waiting."""
        require(task.job.kind == "service" and task.on_cluster, Code.SYSTEM_ERROR)
        require(task.job.active and task.job.id not in self._site.loading, Code.FAILED)
        return f"https://svc.example.test/{task.form.end_point or task.job.id}"

    def debug_address(self, task: Task) -> dict[str, str]:
        """Return a notebook's URL, which has one token in it, and the other token beside it."""
        ready = task.status == "RUNNING" and task.job.id not in self._site.loading
        if task.job.kind != "notebook" or not ready:
            return {"url": ""}
        token = task.access_token
        url = f"https://nb.example.test/{task.job.id}/lab?token={token}"
        return {"url": url, "ptoken": token[::-1]}

    def _listable(self) -> list[Task]:
        """Return the jobs that a list may show, newest first."""
        jobs = self._site.listable(task.job for task in reversed(self._by_age))
        return [self.records[job.id] for job in jobs]

    def _matching(self, tasks: list[Task], query: Mapping[str, str]) -> list[Task]:
        if query.get("cluster") == "resource_cluster_openi":
            return []
        if query.get("ai_center", "") not in ("", "east"):
            return []
        for key in ("job_type", "compute_source", "app_name"):
            if wanted := query.get(key):
                tasks = [task for task in tasks if getattr(task.form, key) == wanted]
        matches = like(query.get("q", ""))
        if matches(self._site.username):
            return tasks
        return [task for task in tasks if matches(task.job.name)]

    def _with_status(self, tasks: list[Task], query: Mapping[str, str]) -> list[Task]:
        wanted, max_age = query.get("job_status") or "all", self._site.refresh_every
        if wanted == "all":
            return tasks
        if wanted == "other":
            excluded = query.get("exclude_status", "").split(",")
            return [task for task in tasks if task.stored_status(max_age) not in excluded]
        included = ACTIVE if wanted == "nostop" else {wanted}
        return [task for task in tasks if task.stored_status(max_age) in included]


def int_or_zero(text: str | None) -> int:
    """Return a query value as an integer, or 0 if it is missing or not a number."""
    return int(text) if text and re.fullmatch(r"-?[0-9]{1,18}", text) else 0
