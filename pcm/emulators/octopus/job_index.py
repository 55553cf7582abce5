"""Stores and finds the jobs of one kind. Each kind has its own ids, names and list."""

import bisect
import math
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Generic, Protocol, TypeVar

from pcm.emulators.base import Emulator
from pcm.emulators.jobs import Job
from pcm.emulators.like import like
from pcm.emulators.octopus.account import USER_ID
from pcm.emulators.octopus.envelope import Error, Refused, require
from pcm.emulators.octopus.forms import ListForm


class Record(Protocol):
    job: Job
    workspace: str
    user_id: str
    preparing_for: float

    @property
    def run(self) -> Job:
        """The job whose phase decides the status."""

    @property
    def status(self) -> str: ...

    def summary(self) -> dict[str, Any]: ...


_Record = TypeVar("_Record", bound=Record)


_SAVED_SEARCHES = 128


@dataclass
class _Search:
    """The jobs whose names match one key. Without this, every page would read every job."""

    jobs: list[Job] = field(default_factory=list)
    """Oldest first."""
    tested: int = 0
    """How many of the workspace's jobs have been compared with the key."""
    filters: object = None
    """The other filters of the latest list, and the last edit of any job before that list."""
    listed: list[Job] = field(default_factory=list)
    listed_until: float = 0
    """When the passing of time may next change which jobs that list shows."""


class JobIndex(Generic[_Record]):
    def __init__(self, site: Emulator) -> None:
        self._site = site
        self.records: dict[str, _Record] = {}
        self._in_workspace: defaultdict[tuple[str, str], list[Job]] = defaultdict(list)
        self._by_name: dict[tuple[str, str, str], list[Job]] = {}
        self._search = lru_cache(_SAVED_SEARCHES)(lambda _workspace, _key: _Search())

    def store(self, record: _Record) -> None:
        job, scope = record.job, (record.user_id, record.workspace)
        self.records[job.id] = record
        self._in_workspace[scope].append(job)
        self._by_name.setdefault((*scope, job.name.lower()), []).append(job)

    def find(self, id: str) -> _Record | None:
        return self.records.get(id) if self._site.find_job(id) else None

    def require_own(self, id: str) -> _Record:
        """Return the record with this id. Refuse the call if it is missing or another user's."""
        record = self.find(id)
        if record is None:
            raise Refused(Error.RECORD_NOT_FOUND)
        require(record.user_id == USER_ID, Error.NOT_AUTHORIZED)
        return record

    def name_taken(self, workspace: str, name: str) -> bool:
        same_name = self._by_name.get((USER_ID, workspace, name.lower()), [])
        return any(not job.deleted for job in same_name)

    def page(self, form: ListForm, workspace: str, key: str) -> dict[str, Any]:
        """Return the payload of a list call, with its rows under `key`."""
        form.validate()
        require(not form.order_by, Error.DATABASE_READ_FAILED)
        search = self._named(workspace, form.search_key)
        period = float(form.created_at_gte), form.created_at_lt or math.inf
        filters = (period, form.status, self._site.faults.listing_delay, Job.last_edit)
        if search.filters != filters or time.time() >= search.listed_until:
            search.filters = filters
            self._apply_filters(search, period, form.status)
        rows = [self.records[job.id].summary() for job in form.of(search.listed)]
        return {"totalSize": len(search.listed), key: rows or None}

    def _named(self, workspace: str, key: str) -> _Search:
        """Return the search for this key, brought up to date with the jobs added since."""
        search: _Search = self._search(workspace, key)
        jobs, matches = self._in_workspace.get((USER_ID, workspace), []), like(key)
        for job in jobs[search.tested :]:
            if matches(job.name):
                bisect.insort(search.jobs, job, key=_created_at)
        search.tested = len(jobs)
        return search

    def _apply_filters(self, search: _Search, period: tuple[float, float], status: str) -> None:
        began, delay = time.time(), self._site.faults.listing_delay
        first, last = (bisect.bisect_left(search.jobs, at, key=_created_at) for at in period)
        jobs = search.jobs[first:last]
        search.listed = self._site.listable(reversed(jobs))
        changes_at = [job.created_at + delay for job in jobs if job.created_at + delay > began]
        if status:
            records = [self.records[job.id] for job in search.listed]
            search.listed = [record.job for record in records if record.status == status]
            for record in records:
                run = record.run
                if (prepared_at := run.created_at + record.preparing_for) > began:
                    changes_at.append(prepared_at)
                changes_at.append(run.next_change_at or math.inf)
        search.listed_until = min(changes_at, default=math.inf)


def _created_at(job: Job) -> float:
    return job.created_at
