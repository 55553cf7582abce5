"""Stores and finds the jobs of one kind. Each kind has its own ids, names and list."""

import bisect
import math
from collections import defaultdict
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

    @property
    def status(self) -> str: ...

    def summary(self) -> dict[str, Any]: ...


_Record = TypeVar("_Record", bound=Record)


class JobIndex(Generic[_Record]):
    def __init__(self, site: Emulator) -> None:
        self._site = site
        self.records: dict[str, _Record] = {}
        self._by_age: defaultdict[tuple[str, str], list[Job]] = defaultdict(list)
        self._by_name: dict[tuple[str, str, str], list[Job]] = {}

    def store(self, record: _Record) -> None:
        job, scope = record.job, (record.user_id, record.workspace)
        self.records[job.id] = record
        bisect.insort(self._by_age[scope], job, key=_created_at)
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
        jobs = self._by_age.get((USER_ID, workspace), [])
        since, until = float(form.created_at_gte), form.created_at_lt or math.inf
        first, last = (bisect.bisect_left(jobs, at, key=_created_at) for at in (since, until))
        jobs = self._site.listable(reversed(jobs[first:last]))
        if form.search_key:
            matches = like(form.search_key)
            jobs = [job for job in jobs if matches(job.name)]
        if form.status:
            jobs = [job for job in jobs if self.records[job.id].status == form.status]
        rows = [self.records[job.id].summary() for job in form.of(jobs)]
        return {"totalSize": len(jobs), key: rows or None}


def _created_at(job: Job) -> float:
    return job.created_at
