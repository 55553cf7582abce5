"""Checks the revision of a database's schema, and runs the migrations."""

from collections.abc import Callable
from pathlib import Path

import sqlalchemy as sa

from pcm.domain.errors import DatabaseUnavailable, SchemaMismatch
from pcm.store import tables
from pcm.store.database import Database, Lock, Transaction
from pcm.store.postgres_errors import USE_UTF8
from pcm.store.tables.upkeep import installation

# The revisions are listed here because importing Alembic would double a command's start-up time.
REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006")
MIGRATIONS = Path(__file__).with_name("migrations")

_VERSION = sa.table("alembic_version", sa.column("version_num", sa.Text))
STORED_REVISION = sa.select(_VERSION.c.version_num)
# A site's limit is meant for ordinary queries. A migration may rewrite a large table.
_NO_STATEMENT_TIMEOUT = sa.text("SET LOCAL statement_timeout = 0")


class UpgradedSinceStart(SchemaMismatch, DatabaseUnavailable):
    """A newer release has upgraded the database, and this process cannot handle what it stored.

    It is also a `DatabaseUnavailable`, because workers respond to that error by leaving their work
    untouched. After any other error they would blame the job.
    """

    def __init__(self, revision: str) -> None:
        super().__init__(
            f"the database was upgraded to schema {revision} after this program started, and has"
            f" jobs that a program for schema {REVISIONS[-1]} cannot handle; they are left as they"
            " are: upgrade PCM here and restart it"
        )


def require_current(database: Database, *, create: bool = False) -> str:
    """Return the installation's id, or raise `SchemaMismatch` if the schema is not this program's.

    An empty database gets the schema if it is a SQLite file or if `create` is set.
    """
    revision = revision_of(database)
    if revision is None and (create or database.embedded):
        upgrade(database)
    elif revision != REVISIONS[-1]:
        found = f"the schema {revision}, older than {REVISIONS[-1]}" if revision else "no schema"
        raise SchemaMismatch(f"the database {database} has {found}: run `pcm db upgrade`")
    with database.read() as tx:
        return str(tx.run(sa.select(installation.c.id)).scalar_one())


def revision_of(database: Database) -> str | None:
    """Return the schema's revision, or None if the database is empty.

    Raises `SchemaMismatch` if the database belongs to a newer release or to another program.
    """
    with database.read() as tx:
        return _read_revision(tx, database)


def is_newer(revision: str) -> bool:
    return revision not in REVISIONS


def upgrade(
    database: Database, *, prepare: Callable[[], object] = lambda: None
) -> tuple[str | None, str]:
    """Run the missing migrations in one transaction, and return the revisions before and after.

    `prepare` is called before the first migration. On SQLite, nothing else can write by then.
    """
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    with database.write() as tx:
        if tx.postgres:
            tx.run(_NO_STATEMENT_TIMEOUT)
        tx.lock(Lock.MIGRATION)
        before = _read_revision(tx, database)
        prepare()
        config.attributes["connection"] = tx.connection
        command.upgrade(config, "head")
    return before, REVISIONS[-1]


def _read_revision(tx: Transaction, database: Database) -> str | None:
    inspector = sa.inspect(tx.connection)
    revision: str | None = None
    if inspector.has_table(_VERSION.name):
        revision = tx.run(STORED_REVISION).scalar()
    if revision is None and (taken := tables.metadata.tables.keys() & inspector.get_table_names()):
        raise SchemaMismatch(
            f"the database {database} has another program's table {min(taken)};"
            " give PCM a database of its own"
        )
    # The first release accepted other encodings, so only a new installation is refused.
    if revision is None and (encoding := tx.foreign_encoding()):
        raise DatabaseUnavailable(
            f"cannot use the database {database}: its encoding is {encoding}, and a new"
            f" installation needs UTF8; {USE_UTF8}"
        )
    if revision is not None and is_newer(revision):
        raise SchemaMismatch(
            f"the database {database} has the schema {revision}, which is newer than this"
            f" program knows ({REVISIONS[-1]}): upgrade PCM here, or restore a backup from before"
            " the database was upgraded"
        )
    return revision
