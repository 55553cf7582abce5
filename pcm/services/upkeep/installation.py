"""Setting up the database, which no ordinary request does."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pcm.config import Config
from pcm.domain.audit import AuditEntry
from pcm.store import audit, ledger, schema
from pcm.store.database import Database, Transaction


@dataclass(frozen=True)
class Installation:
    id: str
    database: str
    """Its address, without the password."""
    file: Path | None
    """The database itself, if it is SQLite."""


def identify(config: Config, *, create_schema: bool = False) -> Installation:
    """Refuses a database that cannot be reached or whose schema is not this program's."""
    with closing(Database(config.database_url)) as db:
        installation = schema.require_current(db, create=create_schema)
        file = Path(db.url.database or "").resolve() if db.embedded else None
        return Installation(installation, str(db), file)


def upgrade(config: Config) -> tuple[str | None, str]:
    """Returns the schema's revisions before and after."""
    with closing(Database(config.database_url)) as db:
        revisions = schema.upgrade(db)
        with db.write() as tx:
            store_timezone(tx, config)
        return revisions


def store_timezone(tx: Transaction, config: Config) -> None:
    """Producers charge and report too, and they may have no configuration file."""
    old, new = str(ledger.zone(tx)), config.timezone
    if new and new != old:
        ledger.set_zone(tx, new)
        change = AuditEntry(
            at=tx.now,
            actor="configuration",
            topic="installation",
            subject="timezone",
            action="set",
            old={"timezone": old},
            new={"timezone": new},
        )
        audit.add(tx, [change])
