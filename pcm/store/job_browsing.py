"""Finds and counts jobs for the console, with a limit on the work that one request may cause.

`job_search` reads on until it has a page, which takes long if each filter matches many jobs and
together they match few. A page that refreshes itself cannot afford that. So here the length of each
criterion's index list (see `job_criteria`) is measured first, up to `FEW`:

- If a list is that short, all of its jobs are checked, and the answer is complete.
- Otherwise the lists take turns. Each goes on from where the last one stopped, and so skips at no
  cost the stretch of history in which it has no jobs. If the turns run out before the page is full,
  the answer says where to go on. A count is then a lower bound.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from pcm.domain.identity.policy import Owners
from pcm.domain.jobs.browsing import Count, Cursor, JobQuery
from pcm.domain.states import JobState
from pcm.store.database import Transaction
from pcm.store.job_criteria import JOB, STATES, Criteria, IndexList, IndexPart
from pcm.store.parameters import among

FEW = 5000
"""A list of up to this many jobs is checked in full."""
MOST_COUNTED = 10_000
"""How many jobs of one state are counted, if that needs nothing but one index."""
SAMPLE = 1000
"""How many of a state's newest jobs are checked for a lower bound, if it has more than `FEW`."""
MOST_CHECKED = 20_000
"""How many jobs are checked in the search for one page."""

_LENGTH = sa.bindparam("length", type_=sa.Integer)
# A turn on a list that is not in order reads all of it, so `find_all` takes few and long turns.
_LONGER_TURNS = 20


class Found(NamedTuple):
    seqs: list[int]
    """The jobs that match, in the order in which they were read."""
    paused_at: Cursor | None = None
    """Where to go on, if the search ended with neither enough jobs nor the last of them."""


class JobFinder:
    """Answers questions about the jobs of these owners that match one query."""

    def __init__(self, tx: Transaction, query: JobQuery, owners: Owners | None) -> None:
        self._tx = tx
        self._states = query.wanted.states or tuple(JobState)
        self._criteria = Criteria(query, owners, tx.now)

    def find(self, start: Cursor | None, limit: int) -> Found:
        """Return up to `limit` jobs from `start`, or else from the newest."""
        return self._take_turns(start, limit, MOST_CHECKED)

    def find_all(self, limit: int) -> list[int]:
        """Return the newest `limit` jobs, without pausing.

        The work grows with the number of jobs in the query's states, which should be active ones.
        """
        most_checked = MOST_CHECKED * _LONGER_TURNS
        found, start = self._take_turns(None, limit, most_checked)
        while start:
            more, start = self._take_turns(start, limit - len(found), most_checked)
            found += more
        return found

    def count_by_state(self) -> dict[JobState, Count]:
        """Return the number of jobs in each state. The query must have no filter by state."""
        if not self._criteria.lists:
            return dict.fromkeys(JobState, Count(0))
        if len(self._criteria.lists) == 1:
            statement = self._size(self._criteria.by_state)
            sizes = {x: self._run(statement, MOST_COUNTED + 1, [x]).scalar() for x in JobState}
            return {x: Count(min(n, MOST_COUNTED), n <= MOST_COUNTED) for x, n in sizes.items()}
        if source := self._short_list:
            tally = self._tally(source)
            return {state: Count(tally.get(state, 0)) for state in JobState}
        return self._count_state_by_state()

    def _count_state_by_state(self) -> dict[JobState, Count]:
        """Count exactly in the states that have few jobs, and give the others a lower bound."""
        source = self._criteria.by_state
        listed = self._read(source).subquery()
        size = self._size(source)
        matching = sa.select(sa.func.count()).select_from(listed)
        matching = matching.where(*self._criteria.checks(source, listed.c.seq))
        # A state's newest jobs may all be outside the filter, so another list is sampled too.
        tally = self._tally(self._criteria.lists[-1], SAMPLE)
        counts = {}
        for state in JobState:
            has_few = self._run(size, FEW + 1, [state]).scalar() <= FEW
            number = self._run(matching, FEW if has_few else SAMPLE, [state]).scalar()
            bound = max(number, tally.get(state, 0))
            counts[state] = Count(number) if has_few else Count.at_least(bound)
        return counts

    @cached_property
    def _short_list(self) -> IndexList | None:
        """The shortest list, if there is a choice of lists and it has at most `FEW` jobs."""
        shortest, most = None, FEW
        for source in reversed(self._criteria.lists if len(self._criteria.lists) > 1 else ()):
            if (size := self._run(self._size(source), most + 1).scalar()) <= most:
                shortest, most = source, size
        return shortest

    def _take_turns(self, start: Cursor | None, limit: int, most_checked: int) -> Found:
        if not (lists := self._criteria.lists):
            return Found([])
        if self._short_list:
            turns, length = [self._short_list], FEW + 1
        elif len(lists) == 1:
            turns, length = lists, limit
        else:
            # The list by state is last, because with no filter by state it has every job.
            in_order = [each for each in reversed(lists) if each.in_order]
            turns = [*in_order, *(each for each in lists if not each.in_order), in_order[0]]
            length = max(most_checked // len(turns), 1)
        found: list[int] = []
        for source in turns:
            more, start = self._take_turn(source, start, length, limit - len(found))
            found += more
            if start is None:
                break
        return Found(found, start)

    def _take_turn(
        self, source: IndexList, start: Cursor | None, length: int, limit: int
    ) -> tuple[list[int], Cursor | None]:
        """Check the list's next `length` jobs. Return the matches, and where to go on if needed."""
        upward = bool(start and start.toward_newer)
        listed = self._read(source, start).subquery()
        seq = listed.c.seq
        # The last job is returned even if it does not match, to learn where the turn ended.
        number = sa.func.row_number().over(order_by=_direction(seq, start))
        numbered = sa.select(seq, (number == _LENGTH).label("is_last")).subquery()
        matches = sa.and_(sa.true(), *self._criteria.checks(source, numbered.c.seq))
        statement = sa.select(*numbered.c, matches).where(numbered.c.is_last | matches)
        statement = statement.order_by(_direction(numbered.c.seq, start)).limit(limit)
        read = self._run(statement, length).all()
        found = [seq for seq, _, is_match in read if is_match]
        goes_on = len(found) < limit and read and read[-1].is_last
        return found, Cursor(read[-1].seq, upward) if goes_on else None

    def _tally(self, source: IndexList, length: int | None = None) -> Mapping[JobState, int]:
        """Return how many of the list's jobs match, by state. `length` limits it to any so many."""
        listed = self._read(source, in_order=False).subquery()
        state = sa.select(JOB.c.state).where(JOB.c.seq == listed.c.seq).scalar_subquery()
        checks = self._criteria.checks(source, listed.c.seq)
        states = sa.select(state.label("state")).select_from(listed).where(*checks).subquery()
        statement = sa.select(states.c.state, sa.func.count()).group_by(states.c.state)
        return dict(self._run(statement, length or FEW).all())

    def _size(self, source: IndexList) -> sa.Select[Any]:
        return sa.select(sa.func.count()).select_from(self._read(source, in_order=False).subquery())

    def _read(
        self, source: IndexList, start: Cursor | None = None, *, in_order: bool = True
    ) -> sa.Select[Any]:
        """Return the query for the list's first `_LENGTH` jobs, or without `in_order` for any."""
        parts = [
            _read_part(part, start, in_order=in_order, postgres=self._tx.postgres)
            for part in source.parts
        ]
        if len(parts) == 1:
            return parts[0]
        seq = sa.union(*(sa.select(part.subquery()) for part in parts)).subquery().c.seq
        return _first(sa.select(seq), seq if in_order else None, start)

    def _run(
        self, statement: sa.Executable, length: int, states: Sequence[JobState] | None = None
    ) -> Any:
        names = [str(state) for state in states or self._states]
        return self._tx.run(statement, length=length, **{STATES: names})


def _read_part(
    part: IndexPart, start: Cursor | None, *, in_order: bool, postgres: bool
) -> sa.Select[Any]:
    columns = part.table.c
    statement = sa.select(columns.seq).where(*part.conditions)
    if start:
        seq = sa.literal(start.seq, sa.BigInteger)
        statement = statement.where(columns.seq > seq if start.toward_newer else columns.seq < seq)
    if not (postgres and part.fixed):
        fixed = (among(columns[name], values, name=STATES) for name, values in part.fixed.items())
        statement = statement.where(*fixed)
        if postgres and in_order:
            statement = _narrowed(statement, part, start)
        return _first(statement, columns.seq if in_order else None, start)

    # As in `search_statements`, PostgreSQL reads the index once for each combination of values. The
    # first column is compared with `= ANY` and is sorted by, so that no other index seems to fit.
    lists = {name: _unnested(values) for name, values in part.fixed.items()}
    first, *others = lists
    statement = statement.where(*(columns[name] == lists[name].c.value for name in others))
    if part.in_order:
        is_first = columns[first] == sa.any_(postgresql.array([lists[first].c.value]))
        statement = statement.where(is_first).order_by(_direction(columns[first], start))
    else:
        statement = statement.where(columns[first] == lists[first].c.value)
        if in_order:
            statement = _narrowed(statement.correlate(*lists.values()), part, start)
    statement = _first(statement, columns.seq if in_order or part.in_order else None, start)
    each = statement.correlate(*lists.values()).lateral()
    joined: Any = lists[first]
    for table in (*(lists[name] for name in others), each):
        joined = joined.join(table, sa.true())
    return _first(
        sa.select(each.c.seq).select_from(joined), each.c.seq if in_order else None, start
    )


def _narrowed(statement: sa.Select[Any], part: IndexPart, start: Cursor | None) -> sa.Select[Any]:
    """Spare PostgreSQL from sorting all the entries of a part that is not in order.

    The first `_LENGTH` jobs come no later than the last of any `_LENGTH` jobs, and the index can
    skip the others quickly. The index's own first entries usually give a close bound.
    """
    if part.ranged is None:
        return statement
    seq = part.table.c.seq
    some = statement.order_by(_direction(part.table.c[part.ranged], start)).limit(_LENGTH)
    sampled = some.subquery().c.seq
    if start and start.toward_newer:
        return statement.where(seq <= sa.select(sa.func.max(sampled)).scalar_subquery())
    return statement.where(seq >= sa.select(sa.func.min(sampled)).scalar_subquery())


def _unnested(values: Sequence[str] | None) -> sa.TableValuedAlias:
    texts = sa.ARRAY(sa.Text)
    given = sa.bindparam(STATES, type_=texts) if values is None else sa.literal(list(values), texts)
    return sa.func.unnest(given).table_valued("value").render_derived()


def _first(
    statement: sa.Select[Any], seq: sa.ColumnElement[int] | None, start: Cursor | None
) -> sa.Select[Any]:
    """Limit the statement to `_LENGTH` rows: the first by `seq`, or if that is None any."""
    return (statement if seq is None else statement.order_by(_direction(seq, start))).limit(_LENGTH)


def _direction(column: sa.ColumnElement[Any], start: Cursor | None) -> sa.ColumnElement[Any]:
    return column.asc() if start and start.toward_newer else column.desc()
