"""Finds the jobs that match a filter, the newest first.

Each search walks an index that has just the jobs of one filter and one owner, in the order of the
list, and stops when it has a page. So its cost does not depend on how common the value is, or on
how deep the page is. Of several filters, `_choose_walk` takes the one that is likely to match the
fewest jobs, and the others are checked on each job that it finds. `search_statements` has the SQL.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from pcm.domain.identity.policy import Owners
from pcm.domain.jobs.filters import JobFilter, time_of
from pcm.domain.jobs.records import JobRecord
from pcm.domain.states import JobState
from pcm.store import ownership
from pcm.store.database import Transaction
from pcm.store.jobs import Details, by_seq
from pcm.store.search_statements import SearchPattern, statement_for
from pcm.store.tables.jobs import jobs
from pcm.store.tables.search import job_entries, job_terms

_BY_TIME = ("created_at", "seq")
_POSITION = sa.select(jobs.c.created_at, jobs.c.seq, jobs.c.user, jobs.c.org).where(
    jobs.c.id == sa.bindparam("id")
)


class Position(NamedTuple):
    """A job's place in a list."""

    created_at: datetime
    seq: int


class Scope(NamedTuple):
    """The jobs of this user, if there is one, that one of these organisations pays for, if any."""

    user: str | None
    orgs: Sequence[str]

    def covers(self, user: str, org: str | None) -> bool:
        return self.user in (None, user) and (not self.orgs or org in self.orgs)


@dataclass(frozen=True)
class _Walk:
    """A part of an index to read."""

    table: sa.Table
    fixed: dict[str, Sequence[str]] = field(default_factory=dict)
    """The values of the index's leading columns, in its order. Each combination is read."""
    order: tuple[str, ...] = ("seq",)
    """The index's other columns."""


def position(tx: Transaction, job_id: str, owners: Owners | None) -> Position | None:
    """Return a job's position, or None if these owners have no such job."""
    row = tx.run(_POSITION, id=job_id).first()
    is_theirs = row and (owners is None or owners.cover(row.user, row.org))
    return Position(row.created_at, row.seq) if is_theirs else None


def search(
    tx: Transaction, wanted: JobFilter, owners: Owners | None, after: Position | None, limit: int
) -> tuple[list[JobRecord], dict[str, Details]]:
    """Return the first `limit` of these owners' jobs that match and that come after `after`.

    Their details come with them, by job id.
    """
    scopes = list(scopes_of(wanted, owners))
    if wanted.sweep is not None:
        # A sweep's jobs all have one owner, so there is no need to test each of them.
        owner = ownership.of(tx, [wanted.sweep]).get(wanted.sweep)
        is_in_scope = owner and any(each.covers(owner.user, owner.org) for each in scopes)
        scopes = [Scope(None, ())] if is_in_scope else []
    found: set[tuple[Any, ...]] = set()
    for scope in scopes:
        pattern, values = _query(tx, wanted, scope, after)
        rows = tx.run(statement_for(pattern, postgres=tx.postgres), limit=limit, **values)
        found.update(map(tuple, rows.all()))
    return by_seq(tx, [row[-1] for row in sorted(found, reverse=True)[:limit]])


def scopes_of(wanted: JobFilter, owners: Owners | None) -> Iterator[Scope]:
    """Yield the scopes that together hold the owners' jobs that match `user` and `org`."""
    orgs = [] if wanted.org is None else [wanted.org]
    if owners is None:
        yield Scope(wanted.user, orgs)
        return
    if wanted.user in (None, owners.user):
        yield Scope(owners.user, orgs)
    managed = sorted(owners.orgs.intersection(orgs) if orgs else owners.orgs)
    if managed and wanted.user != owners.user:
        yield Scope(wanted.user, managed)


def terms_of(wanted: JobFilter) -> tuple[list[str], list[str]]:
    """Return the terms that a job must have: those that few jobs have, and the others."""

    def of(*names: str) -> list[str]:
        return [f"{x}={value}" for x in names if (value := getattr(wanted, x)) is not None]

    with_values = [f"label={name}={value}" for name, value in wanted.labels if value is not None]
    without = [f"label={name}" for name, value in wanted.labels if value is None]
    return of("key", "name"), [*with_values, *without, *of("platform", "kind")]


def _choose_walk(wanted: JobFilter, scope: Scope) -> _Walk:
    """Return the walk for a scope. The same filter gives each scope a walk in the same order."""
    owner: dict[str, Sequence[str]] = {}
    if scope.user is not None:
        owner["user"] = [scope.user]
    elif scope.orgs:
        owner["org"] = scope.orgs
    rare, common = terms_of(wanted)
    if rare:
        return _Walk(job_terms, owner | {"term": rare[:1]})
    if wanted.sweep is not None:
        return _Walk(jobs, {"sweep_id": [wanted.sweep]})
    if wanted.states and not any(state.final for state in wanted.states):
        return _Walk(jobs, owner | {"state": wanted.states})
    if wanted.labels:
        return _Walk(job_terms, owner | {"term": common[:1]})
    if wanted.created_before is not None or wanted.created_after is not None:
        return _Walk(job_entries, owner, _BY_TIME)
    if common:
        return _Walk(job_terms, owner | {"term": common[:1]})
    if scope.user is not None and scope.orgs and not wanted.states:
        return _Walk(job_entries, {"org": scope.orgs} | owner)
    if owner or wanted.states:
        return _Walk(jobs, owner | {"state": wanted.states or tuple(JobState)})
    return _Walk(jobs)


def _query(
    tx: Transaction, wanted: JobFilter, scope: Scope, after: Position | None
) -> tuple[SearchPattern, dict[str, Any]]:
    """Return the pattern and the parameters of the query for the scope's first jobs."""
    walk = _choose_walk(wanted, scope)
    before, since = (
        None if each is None else time_of(each, tx.now)
        for each in (wanted.created_before, wanted.created_after)
    )
    if after and walk.order == _BY_TIME and before is not None:
        # Given two upper bounds, PostgreSQL may start at the higher and read on to the lower.
        if after.created_at < before:
            before = None
        else:
            after = None
    limits = {
        "user": scope.user,
        "orgs": scope.orgs or None,
        "states": wanted.states or None,
        "sweep": wanted.sweep,
        "before": before,
        "since": since,
    }
    values: dict[str, Any] = {name: value for name, value in limits.items() if value is not None}
    terms = [x for group in terms_of(wanted) for x in group if x not in walk.fixed.get("term", ())]
    pattern = SearchPattern(
        walk.table, tuple(walk.fixed), walk.order, tuple(values), len(terms), bool(after)
    )
    values |= {f"fixed_{name}": list(map(str, each)) for name, each in walk.fixed.items()}
    values |= {f"term_{number}": term for number, term in enumerate(terms)}
    if after:
        values |= {f"after_{name}": getattr(after, name) for name in walk.order}
    return pattern, values
