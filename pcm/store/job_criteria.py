"""Splits a query for jobs into criteria, and gives the parts of indexes that list each one's jobs.

A criterion can be used in two ways. Its *index list* yields the `seq` of the jobs that meet it,
and its *check* tests one job. `job_browsing` reads one list, and checks the other criteria.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from pcm.domain.identity.policy import Owners
from pcm.domain.jobs.browsing import JobQuery, SearchText
from pcm.domain.jobs.filters import JobFilter, time_of
from pcm.domain.states import JobState
from pcm.store.job_search import Scope, scopes_of, terms_of
from pcm.store.tables.jobs import group_column, jobs
from pcm.store.tables.search import job_entries, job_terms

Condition = sa.ColumnElement[bool]

STATES = "states"
"""The parameter that has the states to read, so that one statement can count each in turn."""
JOB = jobs.alias("job")
"""The row on which checks are made."""

_LAST_BEFORE_SURROGATES = 0xD7FF


@dataclass(frozen=True)
class IndexPart:
    """The entries of one index that have given values in its leading columns."""

    table: sa.Table
    fixed: Mapping[str, Sequence[str] | None] = field(default_factory=dict)
    """The values, in the index's order. None stands for the parameter `STATES`."""
    conditions: Sequence[Condition] = ()
    ranged: str | None = None
    """The next column, unless that is `seq`. To find the newest, all entries must then be read."""

    @property
    def in_order(self) -> bool:
        return self.ranged is None


@dataclass(frozen=True)
class IndexList:
    """Parts of indexes that together list the caller's jobs that meet some criteria."""

    parts: Sequence[IndexPart]
    meets: frozenset[str]
    """The names of those criteria."""

    @property
    def in_order(self) -> bool:
        return all(part.in_order for part in self.parts)


class Criteria:
    """The criteria of one query by one caller."""

    def __init__(self, query: JobQuery, owners: Owners | None, now: datetime) -> None:
        self._scopes = _distinct_scopes(query.wanted, owners)
        self._on_job: dict[str, Condition] = {}
        self._terms = dict.fromkeys(term for group in terms_of(query.wanted) for term in group)
        self.lists: list[IndexList] = []
        """Any one of these has all the jobs that match. With none, no job can match."""
        if self._scopes:
            self._add_owner_and_states(query.wanted.states)
            for term in self._terms:
                self._add_list(term, self._of_owners(job_terms, {"term": [term]}))
            self._add_sweep(query.wanted.sweep)
            self._add_period(query.wanted, now)
            self._add_search(query.search)

    @property
    def by_state(self) -> IndexList:
        """The list of the jobs that are in the states of the parameter `STATES`."""
        return self.lists[0]

    def checks(self, source: IndexList, seq: sa.ColumnElement[int]) -> list[Condition]:
        """Return the conditions that a job from this list has yet to meet."""
        checks = [_has_term(term, seq) for term in self._terms if term not in source.meets]
        if on_job := [check for name, check in self._on_job.items() if name not in source.meets]:
            checks.append(_exists(sa.select(JOB.c.seq).where(JOB.c.seq == seq, *on_job)))
        return checks

    def _add_owner_and_states(self, states: Sequence[JobState]) -> None:
        if states:
            self._on_job["state"] = JOB.c.state.in_(states)
        self._add_list("state", self._of_owners(jobs, {"state": None}))
        user, orgs = self._scopes[0]
        if user is not None and orgs:
            # The other lists have all of this user's jobs, whoever pays for them.
            self._on_job["org"] = JOB.c.org.in_(orgs)
            self._add_list("org", [IndexPart(job_entries, {"org": orgs, "user": [user]})])

    def _add_sweep(self, sweep_id: str | None) -> None:
        if sweep_id is not None:
            self._on_job["sweep"] = JOB.c.sweep_id == sweep_id
            self._add_list("sweep", [self._of_group(jobs.c.sweep_id.name, sweep_id)])

    def _add_period(self, wanted: JobFilter, now: datetime) -> None:
        def bounds(created_at: sa.ColumnElement[Any]) -> Iterator[Condition]:
            if wanted.created_before is not None:
                yield created_at < time_of(wanted.created_before, now)
            if wanted.created_after is not None:
                yield created_at >= time_of(wanted.created_after, now)

        if conditions := list(bounds(job_entries.c.created_at)):
            self._on_job["period"] = sa.and_(*bounds(JOB.c.created_at))
            self._add_list("period", self._of_owners(job_entries, {}, conditions, "created_at"))

    def _add_search(self, search: SearchText | None) -> None:
        if search is None:
            return
        named = _starting(job_terms.c.term, f"name={search.text}")
        parts = self._of_owners(job_terms, {}, named, "term")
        checks = [sa.func.substr(JOB.c.name, 1, len(search.text)) == search.text]
        if start := search.id_start:
            conditions = [*_starting(job_entries.c.id, start), self._owned(job_entries)]
            parts.append(IndexPart(job_entries, {}, conditions, "id"))
            checks.append(sa.func.substr(JOB.c.id, 1, len(start)) == start)
        if group_id := search.group_id:
            column = group_column(group_id).name
            parts.append(self._of_group(column, group_id))
            checks.append(JOB.c[column] == group_id)
        if label := search.label:
            parts += self._of_owners(job_terms, {"term": [f"label={label}"]})
            checks.append(_has_term(f"label={label}", JOB.c.seq))
        self._on_job["search"] = sa.or_(*checks)
        self._add_list("search", parts)

    def _add_list(self, criterion: str, parts: Sequence[IndexPart]) -> None:
        self.lists.append(IndexList(parts, frozenset({criterion})))

    def _of_owners(
        self,
        table: sa.Table,
        fixed: Mapping[str, Sequence[str] | None],
        bounds: Sequence[Condition] = (),
        ranged: str | None = None,
    ) -> list[IndexPart]:
        """Return a part for each scope, of the table's index for that sort of scope."""
        return [
            IndexPart(table, {**_leading_columns(scope), **fixed}, bounds, ranged)
            for scope in self._scopes
        ]

    def _of_group(self, column: str, group_id: str) -> IndexPart:
        return IndexPart(jobs, {column: [group_id]}, [self._owned(jobs)])

    def _owned(self, table: sa.Table) -> Condition:
        """Return the condition for an index that has everybody's jobs."""
        each_scope = (
            sa.and_(sa.true(), *(table.c[x].in_(values) for x, values in leading.items()))
            for leading in map(_leading_columns, self._scopes)
        )
        return sa.or_(*each_scope)


def _distinct_scopes(wanted: JobFilter, owners: Owners | None) -> list[Scope]:
    """Return the caller's scopes. One that has both a user and organisations is then alone."""
    scopes = list(scopes_of(wanted, owners))
    # A manager's own jobs for an organisation are among all the jobs of that organisation.
    return scopes[1:] if len(scopes) > 1 and wanted.org is not None else scopes


def _leading_columns(scope: Scope) -> dict[str, Sequence[str]]:
    if scope.user is not None:
        return {"user": [scope.user]}
    return {"org": scope.orgs} if scope.orgs else {}


def _starting(column: sa.ColumnElement[str], start: str) -> list[Condition]:
    """Return the bounds of the texts with this start, for a column that sorts by its bytes."""
    last = ord(start[-1])
    has_next = last not in (_LAST_BEFORE_SURROGATES, sys.maxunicode)
    end = start[:-1] + chr(last + 1) if has_next else start + chr(sys.maxunicode)
    return [column >= start, column < end]


def _has_term(term: str, seq: sa.ColumnElement[int]) -> Condition:
    terms = job_terms.alias()
    return _exists(sa.select(terms.c.seq).where(terms.c.term == term, terms.c.seq == seq))


def _exists(lookup: sa.Select[Any]) -> Condition:
    # OFFSET keeps PostgreSQL from making this into a join, which it might start at the other end.
    return lookup.offset(0).exists()
