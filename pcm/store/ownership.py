"""Queries that tell whose a job is, and the condition that selects only some owners' rows."""

from collections.abc import Collection

import sqlalchemy as sa

from pcm.domain.identity.policy import Owners, Ownership
from pcm.domain.names import is_group, noun_of
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs

_COLUMNS = [jobs.c[name] for name in Ownership._fields]
_OF_JOBS = sa.select(jobs.c.id, *_COLUMNS).where(among(jobs.c.id))
_OF_GROUP = {
    noun: sa.select(*_COLUMNS).where(column == sa.bindparam("id")).order_by(jobs.c.seq).limit(1)
    for noun, column in (("sweep", jobs.c.sweep_id), ("pipeline", jobs.c.pipeline_id))
}


def of(tx: Transaction, ids: Collection[str]) -> dict[str, Ownership]:
    """Return who owns each of these jobs and groups. An id that names nothing is left out."""
    group_ids = {each for each in ids if is_group(each)}
    job_ids = [each for each in ids if each not in group_ids]
    rows = tx.run(_OF_JOBS, among=job_ids) if job_ids else ()
    found = {job_id: Ownership(*columns) for job_id, *columns in rows}
    for group_id in group_ids:
        if first_job := tx.run(_OF_GROUP[noun_of(group_id)], id=group_id).first():
            found[group_id] = Ownership(*first_job)
    return found


def owned_by(table: sa.Table, owners: Owners | None) -> sa.ColumnElement[bool]:
    """Return the condition on a table's `user` and `org`. With None, every row meets it."""
    if owners is None:
        return sa.true()
    own = table.c.user == owners.user
    return own | table.c.org.in_(sorted(owners.orgs)) if owners.orgs else own
