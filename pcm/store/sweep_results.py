"""Queries that read one figure from every job of a sweep, without reading the jobs themselves."""

from datetime import timedelta
from typing import Any

import sqlalchemy as sa

from pcm.domain.billing.ledger import LineType
from pcm.domain.billing.total_cost import TotalCost
from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.sweep_points import PointResult
from pcm.domain.jobs.sweeps import Grid, SweepSpec
from pcm.domain.states import AttemptState
from pcm.domain.transfers.outputs import Folder, OutputState
from pcm.store.columns import Money
from pcm.store.database import Transaction
from pcm.store.ledger import total_of
from pcm.store.tables.billing import ledger
from pcm.store.tables.jobs import attempts, jobs, sweeps
from pcm.store.tables.transfers import collections

# `_HAS_RUN` is `AttemptRecord.has_run`, written in SQL.
_ONLY_WAITED = attempts.c.moving.is_not(None) | sa.and_(
    attempts.c.run > 0,
    attempts.c.started_at.is_(None),
    attempts.c.run_time.is_(None) | (attempts.c.run_time == timedelta(0)),
)
_HAS_RUN = attempts.c.remote_id.is_not(None) & ~(
    _ONLY_WAITED & (attempts.c.state == AttemptState.STOPPED)
)
_IS_OUTPUT = collections.c.folder == Folder.OUTPUT
_RUNS_OF_ENDED_JOBS = jobs.outerjoin(
    attempts,
    sa.and_(
        attempts.c.job_id == jobs.c.id,
        attempts.c.replica == 0,
        jobs.c.ended_at.is_not(None),
        _HAS_RUN,
    ),
).outerjoin(collections, (collections.c.attempt == attempts.c.remote_name) & _IS_OUTPUT)


def grid(tx: Transaction, sweep_id: str) -> Grid:
    """Return the sweep's grid, which is empty if its document is damaged."""
    document = tx.run(sa.select(sweeps.c.document).filter_by(id=sweep_id)).scalar_one()
    try:
        return SweepSpec.from_stored(document).sweep.grid
    except InvalidInput:
        return ()


def metric_names(tx: Transaction, sweep_id: str, jobs_read: int) -> list[str]:
    """Return the names of the metrics of the first jobs that have any, in the order written."""
    has_any = sa.func.length(sa.cast(collections.c.metrics, sa.Text)) > len("{}")
    statement = sa.select(collections.c.metrics).join(jobs, jobs.c.id == collections.c.job_id)
    statement = statement.where(jobs.c.sweep_id == sweep_id, has_any).order_by(jobs.c.seq)
    found = tx.run(statement.limit(jobs_read)).scalars()
    return list(dict.fromkeys(name for metrics in found for name in metrics))


def points(tx: Transaction, sweep_id: str, metric: str | None) -> list[PointResult]:
    """Return each point's latest job, with a metric from the latest run of its first replica."""
    statement = sa.select(
        jobs.c.point,
        jobs.c.id,
        jobs.c.state,
        sa.null() if metric is None else _value_of(tx, metric),
        collections.c.state.is_not_distinct_from(OutputState.COLLECTING),
        sa.case((collections.c.id.is_(None), attempts.c.platform)),
    ).select_from(_RUNS_OF_ENDED_JOBS)
    statement = statement.where(jobs.c.sweep_id == sweep_id)
    rows = tx.run(statement.order_by(jobs.c.point, jobs.c.seq, attempts.c.number)).all()
    return list(map(PointResult._make, {row[0]: row for row in rows}.values()))


def charged(tx: Transaction, sweep_id: str) -> TotalCost:
    """Return the sum of the charges and corrections of every job that the sweep has had."""
    # As in `price.job_cost`, a correction gives a price to all of its job's unpriced time.
    other = ledger.alias()
    is_corrected = sa.exists().where(
        other.c.job_id == ledger.c.job_id, other.c.type == LineType.CORRECTION
    )
    unpriced = sa.case((ledger.c.amount.is_(None), sa.case((~is_corrected, 1))))
    statement = sa.select(total_of(ledger.c.amount, Money), sa.func.count(unpriced) > 0)
    statement = statement.join_from(ledger, jobs, jobs.c.id == ledger.c.job_id)
    wanted = jobs.c.sweep_id == sweep_id, ledger.c.type != LineType.TWIN
    return TotalCost(*tx.run(statement.where(*wanted)).one())


def _value_of(tx: Transaction, metric: str) -> sa.ColumnElement[Any]:
    if tx.postgres:
        return sa.cast(collections.c.metrics.op("->>")(sa.literal(metric, sa.Text)), sa.Double)
    # SQLite's paths cannot express every name, such as one that has a quotation mark.
    entries = sa.func.json_each(collections.c.metrics).table_valued("key", "value")
    return sa.select(entries.c.value).where(entries.c.key == metric).scalar_subquery()
