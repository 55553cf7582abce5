"""What is done with a database just before it is upgraded. This must work on every revision."""

import os
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from pcm.store.database import Transaction
from pcm.store.tables.platforms import duties, platforms


def heartbeats(tx: Transaction) -> set[datetime]:
    """Return the expiry time of each worker's heartbeat that has not expired yet."""
    columns = (duties.c.served_until, platforms.c.served_until)
    valid = (sa.select(column).where(column > tx.now) for column in columns)
    return set(tx.run(sa.union(*valid)).scalars())


def copy_sqlite(file: Path, copy: Path) -> None:
    """Save all that has been committed, including what is still in the write-ahead log.

    Only its owner can read the copy, and it gets its name only once it is complete and on disk.
    Raises `OSError` if it cannot be written.
    """
    partial = copy.with_name(f"{copy.name}.partial")
    try:
        # A process that was killed may have left one.
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600, exist_ok=False)
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("VACUUM INTO CAST(? AS TEXT)", (os.fsencode(partial),))
        _sync(partial)
        partial.replace(copy)
        _sync(copy.parent)
    except sqlite3.Error as error:
        raise OSError(str(error)) from error
    finally:
        partial.unlink(missing_ok=True)
        partial.with_name(f"{partial.name}-journal").unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
