"""Identifies an installation, and sets up its schema and the settings that producers need."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pcm.config import Config
from pcm.domain.audit import AuditEntry
from pcm.services.shared import upgrading
from pcm.services.shared.context import Context
from pcm.store import access, audit, ledger, schema
from pcm.store.database import Database, Transaction


@dataclass(frozen=True)
class Installation:
    id: str
    database: str
    """The database's URL, without the password."""
    file: Path | None
    """The database's file, or None if the database is PostgreSQL."""


def identify(config: Config, *, create_schema: bool = False) -> Installation:
    """Return the installation that the configuration names, after upgrading a SQLite file.

    Raises `DatabaseUnavailable` or `SchemaMismatch` if the database cannot be used. Call this
    before taking the workers' lock, because an upgrade needs that lock to be free.
    """
    with closing(Database(config.database_url)) as db:
        installation_id = upgrading.ensure_current(db, create=create_schema)
        return Installation(installation_id, str(db), upgrading.sqlite_file(db))


def upgrade(config: Config) -> tuple[str | None, str]:
    """Upgrade the schema and store the time zone. Return the revisions before and after."""
    with closing(Database(config.database_url)) as db:
        revisions = upgrading.upgrade(db)
        with db.write() as tx:
            store_timezone(tx, config)
        return revisions


def store_timezone(tx: Transaction, config: Config) -> None:
    """Store the configured time zone, if there is one.

    Producers need it too, to charge and to report, and they may have no configuration file.
    """
    old, new = str(ledger.zone(tx)), config.timezone
    if new and new != old:
        ledger.set_zone(tx, new)
        _audit_setting(tx, "timezone", old, new)


def store_require_org(tx: Transaction, config: Config) -> None:
    """Store `require_org`, so that a producer cannot escape it by having no configuration file."""
    if (old := access.org_required(tx)) != config.require_org:
        access.set_org_required(tx, config.require_org)
        _audit_setting(tx, "require_org", old, config.require_org)


def _audit_setting(tx: Transaction, name: str, old: object, new: object) -> None:
    change = AuditEntry(
        at=tx.now,
        actor="configuration",
        topic="installation",
        subject=name,
        action="set",
        old={name: old},
        new={name: new},
    )
    audit.add(tx, [change])


def require_usable(context: Context) -> None:
    """Raise unless the database can be reached and still has this program's schema."""
    schema.require_current(context.db)
