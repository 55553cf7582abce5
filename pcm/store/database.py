"""Opens connections and transactions on PostgreSQL and SQLite."""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import IntEnum, unique
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy import exc
from sqlalchemy.dialects import postgresql, sqlite

from pcm.domain.errors import DatabaseUnavailable, InvalidInput
from pcm.store import postgres, postgres_errors

_ENCODING = sa.text("SHOW server_encoding")
_LOCK = sa.text("SELECT pg_advisory_xact_lock(:key)")
# Opening a connection costs as much as dozens of transactions. So when all the kept ones are in
# use, a transaction waits this long for one of them before it opens another.
_WAIT_FOR_KEPT_CONNECTION_SECONDS = 0.5

StatementFailed = exc.DBAPIError
"""The error of a statement that the database failed. Its transaction cannot continue."""


@unique
class Lock(IntEnum):
    """Advisory locks, each for work that must not run concurrently. The values are their keys."""

    MIGRATION = 0x70636D00
    PLACEMENT = 0x70636D01
    """Taken by placing passes, and by changes to the rules that they apply, such as quotas."""
    BUDGETS = 0x70636D02
    """Taken to stop jobs for a budget, and to edit a quota. An edit takes `PLACEMENT` first."""
    USERS = 0x70636D03
    """Taken to change a user, and to make a token. Any lock above is taken first."""
    SECRETS = 0x70636D04
    """Taken to set a secret, and to change the key that secrets are encrypted with."""
    SCHEDULES = 0x70636D05
    """Taken to add a schedule."""
    IMPORT = 0x70636D10
    """Taken to import jobs, and to request a backfill."""
    MANY_KEYS = 0x70636D11
    """Taken to insert a batch in which more than one job has a key."""


@dataclass(frozen=True)
class Transaction:
    connection: sa.Connection
    now: datetime
    """The database's time when the transaction began. Use it instead of the process's clock."""
    began: float
    """This process's `time.monotonic()`, read just before `now` was."""

    @property
    def postgres(self) -> bool:
        return self.connection.dialect.name == "postgresql"

    def run(
        self, statement: sa.Executable, rows: Sequence[Any] | None = None, **parameters: object
    ) -> Any:
        """Execute a statement with `parameters`, or once for each of `rows`; return the result.

        If `rows` is empty, nothing is executed and the result is None.
        """
        if rows is not None and not rows:
            return None
        return self.connection.execute(statement, rows or parameters)

    def insert(self, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
        """Return an insert that supports `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return postgresql.insert(table) if self.postgres else sqlite.insert(table)

    def lock(self, lock: Lock) -> None:
        """Wait for an advisory lock, and own it until the transaction ends.

        On SQLite this does nothing, because writers already run one at a time.
        """
        if self.postgres:
            self.run(_LOCK, key=lock.value)

    def keep_open(self) -> None:
        """Restart the time for which the transaction may be idle."""
        self.run(sa.text("SELECT 1"))

    def foreign_encoding(self) -> str | None:
        """Return the name of the database's encoding, or None if it is UTF-8."""
        encoding: str = self.run(_ENCODING).scalar_one() if self.postgres else "UTF8"
        return None if encoding == "UTF8" else encoding


class Database:
    """A pool of connections, safe to share between threads. Transactions must not nest."""

    def __init__(self, url: str, *, lease: timedelta = timedelta(seconds=20)) -> None:
        self.url = sa.make_url(url)
        self.embedded = self.url.get_backend_name() == "sqlite"
        # PostgreSQL ends a transaction that is idle for this long, so a frozen process loses its
        # locks at about the time that it loses its leases.
        idle_seconds = round(max(lease.total_seconds(), 5))
        self._kept_connections = threading.Semaphore(postgres.KEPT_CONNECTIONS)
        self._write_lock: AbstractContextManager[Any]
        if self.embedded:
            self._engine = _sqlite_engine(self.url)
            self._begin_write: sa.Executable = sa.text("BEGIN IMMEDIATE")
            self._begin_read: sa.Executable = sa.text("BEGIN")
            # Threads get this lock promptly and in turn, whereas SQLite's own busy handler sleeps
            # and polls.
            self._write_lock = threading.Lock()
        else:
            self._engine = postgres.create_engine(self.url)
            self._begin_write = postgres.begin_statement(writes=True, idle_seconds=idle_seconds)
            self._begin_read = postgres.begin_statement(writes=False, idle_seconds=idle_seconds)
            self._write_lock = nullcontext()

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Open a transaction that commits when the block ends, or rolls back if it raises."""
        with self._write_lock, self._transaction(self._begin_write) as transaction:
            yield transaction

    def read(self) -> AbstractContextManager[Transaction]:
        """Open a transaction that reads one consistent snapshot, and blocks no writer."""
        return self._transaction(self._begin_read)

    def close(self) -> None:
        self._engine.dispose()

    def __str__(self) -> str:
        if not self.embedded:
            return postgres.describe(self.url)
        url = self.url.set(drivername=self.url.get_backend_name(), query={})
        return url.render_as_string(hide_password=True)

    @contextmanager
    def _transaction(self, begin: sa.Executable) -> Iterator[Transaction]:
        """Run a transaction. A fault of the server or its set-up raises `DatabaseUnavailable`."""
        has_kept = not self.embedded and self._kept_connections.acquire(
            timeout=_WAIT_FOR_KEPT_CONNECTION_SECONDS
        )
        try:
            with self._engine.connect() as connection:
                began = time.monotonic()
                yield Transaction(connection, self._begin(connection, begin), began)
                connection.commit()
        except exc.TimeoutError as error:
            raise DatabaseUnavailable(f"no connection to the database {self} is free") from error
        except exc.DBAPIError as error:
            cause = postgres_errors.cause(error.orig)
            if postgres_errors.is_unstorable_text(error.orig):
                # This is no outage. A worker must set that one row aside and store the others.
                raise InvalidInput(
                    f"the database {self} cannot store this text: {cause}; leave that character"
                    f" out, or {postgres_errors.USE_UTF8}"
                ) from error
            if not self.embedded and (remedy := postgres_errors.remedy(error.orig)):
                raise DatabaseUnavailable(
                    f"cannot use the database {self}: {cause}; {remedy}"
                ) from error
            # SQLite raises a plain DatabaseError for a file that is not a database.
            unusable = type(error) in (exc.OperationalError, exc.InterfaceError, exc.DatabaseError)
            if not (unusable or error.connection_invalidated):
                raise
            raise DatabaseUnavailable(f"cannot reach the database {self}: {cause}") from error
        finally:
            if has_kept:
                self._kept_connections.release()

    def _begin(self, connection: sa.Connection, begin: sa.Executable) -> datetime:
        """Start a transaction on the connection, and return the current time."""
        if self.embedded:
            connection.execute(begin)
            return datetime.now(UTC)
        try:
            now: datetime = connection.scalar(begin)
        except exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
            # The pooled connection died while it was idle. Nothing has been done on it yet, so it
            # is safe to reconnect and try again.
            connection.rollback()
            now = connection.scalar(begin)
        return now.astimezone(UTC)


class JoinedDatabase(Database):
    """Stands in for a database, and makes each of its transactions a part of one that is open."""

    def __init__(self, database: Database, tx: Transaction) -> None:
        vars(self).update(vars(database))
        self._tx = tx

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        yield self._tx

    def read(self) -> AbstractContextManager[Transaction]:
        return nullcontext(self._tx)


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(
        url, connect_args={"timeout": 30}, max_overflow=-1, hide_parameters=True
    )

    @sa.event.listens_for(engine, "do_connect")
    def create_private_file(*_: object) -> None:
        # The database contains jobs' environment variables, so other users of the machine must not
        # be able to read it. If the file cannot be created, connecting fails too, with a clearer
        # message.
        path = Path(url.database or "")
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys = ON")
        # If two processes open a new file at once, this fails for one of them. The mode that the
        # other sets is stored in the file, and so applies to both.
        with suppress(connection.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")

    return engine
