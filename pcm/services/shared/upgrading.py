"""Upgrades the database: a SQLite file on first use, and PostgreSQL only on request.

A SQLite file is upgraded unasked because PCM can copy it first, and can see every worker that uses
it. A database server has an operator, who takes the backups and knows the other hosts.
"""

import logging
from pathlib import Path

from pcm import lockfile
from pcm.domain.errors import SchemaMismatch
from pcm.services.shared.waiting import poll_until
from pcm.store import before_upgrade, schema
from pcm.store.database import Database

log = logging.getLogger(__name__)

# Every release's workers write a heartbeat at least every 5 seconds, however long their lease.
_HEARTBEAT_TIMEOUT_SECONDS = 20


def ensure_current(db: Database, *, create: bool = False) -> str:
    """Create or upgrade a SQLite file if it needs that, and return the installation's id.

    Raises `SchemaMismatch` if the schema is still not this program's.
    """
    if db.embedded and schema.revision_of(db) != schema.REVISIONS[-1]:
        upgrade(db)
    return schema.require_current(db, create=create)


def upgrade(db: Database) -> tuple[str | None, str]:
    """Create or upgrade the schema, and return its revisions before and after."""
    file = sqlite_file(db)
    if file and _older_revision(db):
        # Programs that start together take turns. Otherwise one would find the workers' lock taken
        # by another that is upgrading, and would mistake it for an older worker.
        with lockfile.locked(file.with_name(f"{file.name}.upgrade.lock"), wait=True):
            if revision := _older_revision(db):
                return _upgrade_sqlite(db, file, revision)
    before, after = schema.upgrade(db)
    if file and before is None:
        log.info("created the database %s", file, extra={"created_database": file})
    return before, after


def sqlite_file(db: Database) -> Path | None:
    """Return the database's file with links resolved, or None if the database is PostgreSQL."""
    return Path(db.url.database or "").resolve() if db.embedded else None


def _older_revision(db: Database) -> str | None:
    """Return the schema's revision if it is an earlier release's, and otherwise None."""
    revision = schema.revision_of(db)
    return None if revision == schema.REVISIONS[-1] else revision


def _upgrade_sqlite(db: Database, file: Path, revision: str) -> tuple[str | None, str]:
    # Workers with no broker own this lock, and those with a broker leave only heartbeats. Either
    # kind must be an older release's, because this release's workers start after the upgrade.
    with lockfile.locked(lockfile.sqlite_lock_path(file), wait=False) as lock_was_free:
        if not lock_was_free or _has_heartbeat(db):
            raise SchemaMismatch(
                f"workers of an older version of PCM are still using the database {file}:"
                " end that `pcm up`, `pcm run` or Celery worker, and try again"
            )
        copy = file.with_name(f"{file.name}.{revision}.backup")
        try:
            revisions = schema.upgrade(db, prepare=lambda: _save_copy(file, copy))
        except SchemaMismatch:
            raise
        except Exception as error:
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise SchemaMismatch(
                f"could not upgrade the database {file} for this version of PCM ({cause});"
                " it is unchanged, so remove the cause and try again, or use the earlier version"
            ) from error
    log.info("upgraded the database %s, and saved its earlier contents as %s", file, copy)
    return revisions


def _save_copy(file: Path, copy: Path) -> None:
    try:
        before_upgrade.copy_sqlite(file, copy)
    except OSError as error:
        raise SchemaMismatch(
            f"could not save the copy {copy} before upgrading the database"
            f" ({error.strerror or error}); the database is unchanged,"
            " so make room for the copy and try again"
        ) from error


def _has_heartbeat(db: Database) -> bool:
    """Return whether a live worker is writing heartbeats.

    The last heartbeat of a worker that has ended stays valid for a while. This therefore waits
    until the heartbeat is renewed or expires.
    """
    with db.read() as tx:
        first = before_upgrade.heartbeats(tx)
    for _ in poll_until(_HEARTBEAT_TIMEOUT_SECONDS):
        with db.read() as tx:
            latest = before_upgrade.heartbeats(tx)
        if not latest:
            break
        if latest - first:
            return True
    return False
