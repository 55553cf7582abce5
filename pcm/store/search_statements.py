"""Builds the statements of `job_search`, once for all the searches that differ only in values.

PostgreSQL must not be left to choose the index. For a value that it takes to be common, it would
read all jobs from the newest and test each, which takes a second if the value is rare or old. So
each walk is ordered in a way that only its own index provides: see `_pinned`.
"""

import operator
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from pcm.store.tables.jobs import jobs
from pcm.store.tables.search import job_terms

_LIMIT = sa.bindparam("limit", type_=sa.Integer)
# For each parameter that restricts a column of `jobs`, the column and how the two are compared.
_RESTRICTIONS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "user": ("user", operator.eq),
    "orgs": ("org", sa.ColumnElement.in_),
    "states": ("state", sa.ColumnElement.in_),
    "sweep": ("sweep_id", operator.eq),
    "before": ("created_at", operator.lt),
    "since": ("created_at", operator.ge),
}


class SearchPattern(NamedTuple):
    """A search without its values. Those are the statement's parameters, and so is `limit`."""

    table: sa.Table
    fixed: tuple[str, ...]
    """The leading columns of the index to walk. `fixed_COLUMN` lists the values of each."""
    order: tuple[str, ...]
    """The index's other columns."""
    restrictions: tuple[str, ...]
    """Which are given of `user`, `orgs`, `states`, `sweep`, `before` and `since`."""
    terms: int
    """How many terms each job must have besides the walk's: `term_0`, `term_1` and so on."""
    has_start: bool
    """Whether the walk starts below a position, which is `after_COLUMN` for each of `order`."""


@lru_cache(maxsize=256)
def statement_for(pattern: SearchPattern, *, postgres: bool) -> sa.Select[Any]:
    """Return the query for the sort keys of the first jobs that match. Each ends with `seq`."""
    columns = pattern.table.c
    key = [columns[name] for name in pattern.order]
    statement = sa.select(*key).where(*_other_conditions(pattern)).limit(_LIMIT)
    if pattern.has_start:
        start = (sa.bindparam(f"after_{each.name}", type_=each.type) for each in key)
        statement = statement.where(sa.tuple_(*key) < sa.tuple_(*start))
    if postgres and pattern.fixed:
        return _pinned(statement, pattern)
    fixed = (columns[name].in_(sa.bindparam(f"fixed_{name}")) for name in pattern.fixed)
    return statement.where(*fixed).order_by(*(each.desc() for each in key))


def _pinned(statement: sa.Select[Any], pattern: SearchPattern) -> sa.Select[Any]:
    """Make PostgreSQL read the walk's index once for each combination of values, and merge them.

    The first column is compared with `= ANY`, and is sorted by. After a plain `=`, the planner
    would drop it from the order, and then any index that ends in the same way would seem to do.
    """
    columns = pattern.table.c
    lists = {
        name: sa.func.unnest(sa.bindparam(f"fixed_{name}", type_=sa.ARRAY(sa.Text)))
        .table_valued("value")
        .render_derived()
        for name in pattern.fixed
    }
    first, *others = lists
    each_part = (
        statement.where(columns[first] == sa.any_(postgresql.array([lists[first].c.value])))
        .where(*(columns[name] == lists[name].c.value for name in others))
        .order_by(*(columns[name].desc() for name in (first, *pattern.order)))
        .correlate(*lists.values())
        .lateral()
    )
    source: Any = lists[first]
    for each in (*(lists[name] for name in others), each_part):
        source = source.join(each, sa.true())
    merged = sa.select(*each_part.c).select_from(source)
    return merged.order_by(*(each.desc() for each in each_part.c)).limit(_LIMIT)


def _other_conditions(pattern: SearchPattern) -> Iterator[sa.ColumnElement[bool]]:
    """Yield the conditions that a row of the walk has yet to meet."""
    own, job = pattern.table.c, jobs.alias("job")
    on_job = []
    for parameter in pattern.restrictions:
        name, compare = _RESTRICTIONS[parameter]
        if name not in own:
            on_job.append(compare(job.c[name], sa.bindparam(parameter)))
        elif name not in pattern.fixed:
            yield compare(own[name], sa.bindparam(parameter))
    # OFFSET keeps PostgreSQL from making these into joins, which it might start at the other end.
    if on_job:
        yield sa.select(job.c.seq).where(job.c.seq == own.seq, *on_job).offset(0).exists()
    for number in range(pattern.terms):
        other, term = job_terms.alias(), sa.bindparam(f"term_{number}", type_=sa.Text)
        has_term = sa.select(other.c.seq).where(other.c.term == term, other.c.seq == own.seq)
        yield has_term.offset(0).exists()
