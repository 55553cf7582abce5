"""Queries for pipelines."""

from collections.abc import Sequence

import sqlalchemy as sa

from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Owners
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.pipelines import PipelineRecord, StepJob
from pcm.store import ownership, rows
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs
from pcm.store.tables.pipelines import pipelines

_RECORDS = rows.select_records(pipelines, PipelineRecord)
_JOBS = (
    sa.select(jobs.c.pipeline_id, jobs.c.step, jobs.c.id, jobs.c.state, jobs.c.ended_at)
    .where(among(jobs.c.pipeline_id), jobs.c.pipeline_id.is_not(None))
    .order_by(jobs.c.seq)
)


def add(tx: Transaction, pipeline: PipelineRecord, document: PipelineSpec) -> bool:
    """Insert a pipeline and return True, or return False if its user has already used its key."""
    insert = tx.insert(pipelines).values(vars(pipeline) | {"document": document.to_json()})
    statement = insert.on_conflict_do_nothing(index_elements=["user", "key"])
    return tx.run(statement.returning(pipelines.c.id)).first() is not None


def with_key(tx: Transaction, user: str, key: str | None) -> tuple[str, PipelineSpec | None]:
    """Return the id and the document of the user's pipeline with this key, which must exist.

    A damaged document is None.
    """
    statement = sa.select(pipelines.c.id, pipelines.c.document).filter_by(user=user, key=key)
    found = tx.run(statement).one()
    try:
        return found.id, PipelineSpec.from_stored(found.document)
    except InvalidInput:
        return found.id, None


def get(tx: Transaction, ids: Sequence[str], *, lock: bool = False) -> dict[str, PipelineRecord]:
    """Return the pipelines that exist among these ids, by id.

    With `lock`, they are locked in id order. A caller that also locks jobs must lock those first.
    """
    if not ids:
        return {}
    statement = _RECORDS.where(among(pipelines.c.id, ids)).order_by(pipelines.c.id)
    if lock:
        statement = statement.with_for_update(key_share=True)
    return {each.id: each for each in rows.fetch(tx, statement, PipelineRecord)}


def newest(
    tx: Transaction, owners: Owners | None, wanted: dict[str, str], before: str | None, limit: int
) -> list[PipelineRecord]:
    """Return the newest pipelines whose columns have the `wanted` values, the newest first.

    With a pipeline's id as `before`, only older ones are returned.
    """
    statement = _RECORDS.filter_by(**wanted).where(ownership.owned_by(pipelines, owners))
    if before is not None:
        other = pipelines.alias()
        position = sa.select(other.c.seq).where(other.c.id == before).scalar_subquery()
        statement = statement.where(pipelines.c.seq < position)
    return rows.fetch(tx, statement.order_by(pipelines.c.seq.desc()).limit(limit), PipelineRecord)


def ended(tx: Transaction, ids: Sequence[str]) -> list[str]:
    """Return those of these pipelines that have no active job."""
    active = sa.exists().where(jobs.c.pipeline_id == pipelines.c.id, jobs.c.ended_at.is_(None))
    statement = sa.select(pipelines.c.id).where(among(pipelines.c.id, ids), ~active)
    return list(tx.run(statement).scalars())


def jobs_of(tx: Transaction, ids: Sequence[str]) -> dict[str, list[StepJob]]:
    """Return every job that each pipeline has had, in their order of arrival."""
    found: dict[str, list[StepJob]] = {each: [] for each in ids}
    for pipeline_id, *columns in tx.run(_JOBS, among=ids):
        found[pipeline_id].append(StepJob(*columns))
    return found
