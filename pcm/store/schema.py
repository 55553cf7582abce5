"""Checking and upgrading the schema's version."""

from pathlib import Path

import sqlalchemy as sa

from pcm.domain.errors import SchemaMismatch
from pcm.store import tables
from pcm.store.database import Database, Lock, Transaction
from pcm.store.tables.upkeep import installation

# Listed here because importing Alembic to ask would double a command's start-up time.
REVISIONS = ("0001",)
MIGRATIONS = Path(__file__).with_name("migrations")


def require_current(database: Database, *, create: bool = False) -> str:
    """Refuse a schema that is not this program's, and return the installation's id.

    An empty database gets the schema if it is a SQLite file or if `create` is set.
    """
    with database.read() as tx:
        revision = _revision(tx, database)
    if revision is None and (create or database.embedded):
        upgrade(database)
    elif revision != REVISIONS[-1]:
        found = f"the schema {revision}, older than {REVISIONS[-1]}" if revision else "no schema"
        raise SchemaMismatch(f"the database {database} has {found}: run `pcm db upgrade`")
    with database.read() as tx:
        return str(tx.run(sa.select(installation.c.id)).scalar_one())


def upgrade(database: Database) -> tuple[str | None, str]:
    """Migrate in one transaction. Returns the revisions before and after."""
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with database.write() as tx:
        tx.lock(Lock.MIGRATION)
        before = _revision(tx, database)
        config.attributes["connection"] = tx.connection
        command.upgrade(config, "head")
    return before, REVISIONS[-1]


def _revision(tx: Transaction, database: Database) -> str | None:
    inspector = sa.inspect(tx.connection)
    revision: str | None = None
    if inspector.has_table("alembic_version"):
        revision = tx.run(sa.text("SELECT version_num FROM alembic_version")).scalar()
    if revision is None and (taken := tables.metadata.tables.keys() & inspector.get_table_names()):
        raise SchemaMismatch(
            f"the database {database} has another program's table {min(taken)};"
            " give PCM a database of its own"
        )
    if revision is not None and revision not in REVISIONS:
        raise SchemaMismatch(
            f"the database {database} has the schema {revision}, which is newer than this"
            f" program knows ({REVISIONS[-1]}): upgrade PCM here"
        )
    return revision
