"""Queries that tell whose a job is, and the condition that selects only some owners' rows."""

from collections.abc import Collection

import sqlalchemy as sa

from pcm.domain.identity.policy import Owners, Ownership
from pcm.domain.names import SWEEP_PREFIX
from pcm.store.database import Transaction
from pcm.store.parameters import among
from pcm.store.tables.jobs import jobs

_COLUMNS = [jobs.c[name] for name in Ownership._fields]
_OF_JOBS = sa.select(jobs.c.id, *_COLUMNS).where(among(jobs.c.id))
_OF_SWEEP = (
    sa.select(*_COLUMNS).where(jobs.c.sweep_id == sa.bindparam("id")).order_by(jobs.c.seq).limit(1)
)


def of(tx: Transaction, ids: Collection[str]) -> dict[str, Ownership]:
    """Return who owns each of these jobs and sweeps. An id that names neither is left out."""
    sweep_ids = {each for each in ids if each.startswith(SWEEP_PREFIX)}
    job_ids = [each for each in ids if each not in sweep_ids]
    rows = tx.run(_OF_JOBS, among=job_ids) if job_ids else ()
    found = {job_id: Ownership(*columns) for job_id, *columns in rows}
    for sweep_id in sweep_ids:
        if first_job := tx.run(_OF_SWEEP, id=sweep_id).first():
            found[sweep_id] = Ownership(*first_job)
    return found


def owned_by(table: sa.Table, owners: Owners | None) -> sa.ColumnElement[bool]:
    """Return the condition on a table's `user` and `org`. With None, every row meets it."""
    if owners is None:
        return sa.true()
    own = table.c.user == owners.user
    return own | table.c.org.in_(sorted(owners.orgs)) if owners.orgs else own
