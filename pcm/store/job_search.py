"""Finds the jobs that match a filter, the newest first.

Each search walks an index that has just the jobs of one filter and one owner, in the order of the
list, and stops when it has a page. So its cost does not depend on how common the value is, or on
how deep the page is. Of several filters, `_choose_walk` takes the one that is likely to match the
fewest jobs, and the others are checked on each job that it finds.

PostgreSQL must not be left to choose the index. For a value that it takes to be common, it would
read all jobs from the newest and test each, which takes a second if the value is rare or old. So
each walk is ordered in a way that only its own index provides: see `_pinned`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from pcm.domain.identity.policy import Owners
from pcm.domain.jobs.filters import JobFilter, time_of
from pcm.domain.jobs.records import JobRecord
from pcm.domain.states import JobState
from pcm.store import ownership, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs
from pcm.store.tables.search import job_entries, job_terms

_BY_TIME = ("created_at", "seq")
_POSITION = sa.select(jobs.c.created_at, jobs.c.seq, jobs.c.user, jobs.c.org).where(
    jobs.c.id == sa.bindparam("id")
)
_WITH_SEQ = rows.select_records(jobs, JobRecord).add_columns(jobs.c.seq).where(among(jobs.c.seq))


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
) -> list[JobRecord]:
    """Return the first `limit` of these owners' jobs that match and that come after `after`."""
    scopes = list(scopes_of(wanted, owners))
    if wanted.sweep is not None:
        # A sweep's jobs all have one owner, so there is no need to test each of them.
        owner = ownership.of(tx, [wanted.sweep]).get(wanted.sweep)
        is_in_scope = owner and any(each.covers(owner.user, owner.org) for each in scopes)
        scopes = [Scope(None, ())] if is_in_scope else []
    found = {
        tuple(row)
        for scope in scopes
        for row in tx.run(_statement(tx, wanted, scope, after, limit)).all()
    }
    if not (order := [row[-1] for row in sorted(found, reverse=True)[:limit]]):
        return []
    records = {row[-1]: row for row in tx.run(_WITH_SEQ, among=order).all()}
    return [rows.record_from_row(records[seq], JobRecord) for seq in order]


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


def _statement(
    tx: Transaction, wanted: JobFilter, scope: Scope, after: Position | None, limit: int
) -> sa.Select[Any]:
    """Return the query for the sort keys of the scope's first jobs. Each key ends with `seq`."""
    walk = _choose_walk(wanted, scope)
    if after and walk.order == _BY_TIME and wanted.created_before is not None:
        # Given two upper bounds, PostgreSQL may start at the higher and read on to the lower.
        if after.created_at < time_of(wanted.created_before, tx.now):
            wanted = replace(wanted, created_before=None)
        else:
            after = None
    key = [walk.table.c[name] for name in walk.order]
    statement = sa.select(*key).where(*_other_conditions(walk, wanted, scope, tx.now)).limit(limit)
    if after:
        start = (sa.literal(getattr(after, each.name), each.type) for each in key)
        statement = statement.where(sa.tuple_(*key) < sa.tuple_(*start))
    if tx.postgres and walk.fixed:
        return _pinned(statement, walk, limit)
    fixed = (walk.table.c[name].in_(values) for name, values in walk.fixed.items())
    return statement.where(*fixed).order_by(*(each.desc() for each in key))


def _pinned(statement: sa.Select[Any], walk: _Walk, limit: int) -> sa.Select[Any]:
    """Make PostgreSQL read the walk's index once for each combination of values, and merge them.

    The first column is compared with `= ANY`, and is sorted by. After a plain `=`, the planner
    would drop it from the order, and then any index that ends in the same way would seem to do.
    """
    columns = walk.table.c
    lists = {
        name: sa.func.unnest(sa.literal(list(map(str, values)), sa.ARRAY(sa.Text)))
        .table_valued("value")
        .render_derived()
        for name, values in walk.fixed.items()
    }
    first, *others = lists
    each_part = (
        statement.where(columns[first] == sa.any_(postgresql.array([lists[first].c.value])))
        .where(*(columns[name] == lists[name].c.value for name in others))
        .order_by(*(columns[name].desc() for name in (first, *walk.order)))
        .correlate(*lists.values())
        .lateral()
    )
    source: Any = lists[first]
    for each in (*(lists[name] for name in others), each_part):
        source = source.join(each, sa.true())
    merged = sa.select(*each_part.c).select_from(source)
    return merged.order_by(*(each.desc() for each in each_part.c)).limit(limit)


def _other_conditions(
    walk: _Walk, wanted: JobFilter, scope: Scope, now: datetime
) -> Iterator[sa.ColumnElement[bool]]:
    """Yield the conditions that a row of the walk has yet to meet."""
    own, job = walk.table.c, jobs.alias("job")
    on_job = []
    for name, condition in _column_conditions(wanted, scope, now):
        if name not in own:
            on_job.append(condition(job.c[name]))
        elif name not in walk.fixed:
            yield condition(own[name])
    # OFFSET keeps PostgreSQL from making these into joins, which it might start at the other end.
    if on_job:
        yield sa.select(job.c.seq).where(job.c.seq == own.seq, *on_job).offset(0).exists()
    for term in (each for group in terms_of(wanted) for each in group):
        if term not in walk.fixed.get("term", ()):
            other = job_terms.alias()
            has_term = sa.select(other.c.seq).where(other.c.term == term, other.c.seq == own.seq)
            yield has_term.offset(0).exists()


def _column_conditions(
    wanted: JobFilter, scope: Scope, now: datetime
) -> Iterator[tuple[str, Callable[[Any], Any]]]:
    """Yield the name of a column of `jobs`, and a function that makes the condition on it."""
    if scope.user is not None:
        yield "user", lambda column: column == scope.user
    if scope.orgs:
        yield "org", lambda column: column.in_(scope.orgs)
    if wanted.states:
        yield "state", lambda column: column.in_(wanted.states)
    if wanted.sweep is not None:
        yield "sweep_id", lambda column: column == wanted.sweep
    if (before := wanted.created_before) is not None:
        yield "created_at", lambda column: column < time_of(before, now)
    if (since := wanted.created_after) is not None:
        yield "created_at", lambda column: column >= time_of(since, now)
