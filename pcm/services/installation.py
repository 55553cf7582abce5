"""Setting up the database, which no ordinary request does."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pcm.config import Config
from pcm.store import schema
from pcm.store.database import Database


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
        return schema.upgrade(db)
