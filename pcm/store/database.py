"""Connections and transactions, on PostgreSQL and SQLite."""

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
from sqlalchemy.engine import ExceptionContext

from pcm.domain.errors import DatabaseUnavailable

_CONNECT_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
# Workers' statements are prepared while a new installation's tables are tiny, when scanning them
# is the best plan, and are kept while those tables grow. Every one of them has an index.
_BEGIN = sa.text("""
    SELECT clock_timestamp(), set_config('idle_in_transaction_session_timeout', :limit, true),
        set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true)
""")
_LOCK = sa.text("SELECT pg_advisory_xact_lock(:key)")
_READ_ONLY = "25006"

StatementFailed = exc.DBAPIError
"""The database's own failure, inside a transaction, which cannot go on."""


@unique
class Lock(IntEnum):
    """Work of which only one may run at a time. The values are advisory lock keys."""

    MIGRATION = 0x70636D00
    PLACEMENT = 0x70636D01
    IMPORT = 0x70636D10
    MANY_KEYS = 0x70636D11


@dataclass(frozen=True)
class Transaction:
    connection: sa.Connection
    now: datetime
    """The database's time when the transaction began. Workers' own clocks decide nothing."""
    began: float
    """This process's monotonic clock, no later than `now`."""

    @property
    def postgres(self) -> bool:
        return self.connection.dialect.name == "postgresql"

    def run(
        self, statement: sa.Executable, rows: Sequence[Any] | None = None, **parameters: object
    ) -> Any:
        """Execute a statement once, or once for each of `rows`."""
        if rows is not None and not rows:
            return None
        return self.connection.execute(statement, rows or parameters)

    def insert(self, table: sa.Table) -> postgresql.Insert | sqlite.Insert:
        """An insert that has `on_conflict_do_nothing` and `on_conflict_do_update`."""
        return postgresql.insert(table) if self.postgres else sqlite.insert(table)

    def lock(self, lock: Lock) -> None:
        """Wait for the lock, and keep it to the end. On SQLite, writers run one at a time."""
        if self.postgres:
            self.run(_LOCK, key=lock.value)


class Database:
    """A pool of connections, safe to share between threads. Transactions must not nest."""

    def __init__(self, url: str, *, lease: timedelta = timedelta(seconds=20)) -> None:
        self.url = sa.make_url(url)
        self.embedded = self.url.get_backend_name() == "sqlite"
        # A frozen process loses its locks about when it loses its leases.
        self._idle_limit = f"{max(lease.total_seconds(), 5):.0f}s"
        self._writer: AbstractContextManager[Any]
        if self.embedded:
            self._writes = self._reads = _sqlite_engine(self.url)
            # Queueing here is fair and prompt, where SQLite's busy handler sleeps and polls.
            self._writer = threading.Lock()
        else:
            self._writes = _postgres_engine(self.url)
            self._reads = self._writes.execution_options(isolation_level="REPEATABLE READ")
            self._writer = nullcontext()

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._writer, self._transaction(self._writes, "BEGIN IMMEDIATE") as transaction:
            yield transaction

    def read(self) -> AbstractContextManager[Transaction]:
        """One consistent snapshot, which blocks no writer."""
        return self._transaction(self._reads, "BEGIN")

    def close(self) -> None:
        self._writes.dispose()

    def __str__(self) -> str:
        url = self.url.set(drivername=self.url.get_backend_name(), query={})
        return url.render_as_string(hide_password=True)

    @contextmanager
    def _transaction(self, engine: sa.Engine, sqlite_begin: str) -> Iterator[Transaction]:
        try:
            with engine.connect() as connection:
                began = time.monotonic()
                yield Transaction(connection, self._begin(connection, sqlite_begin), began)
                connection.commit()
        except exc.TimeoutError as error:
            raise DatabaseUnavailable(f"no connection to the database {self} is free") from error
        except exc.DBAPIError as error:
            # The bare DatabaseError is SQLite's word for a file that is no database.
            unusable = type(error) in (exc.OperationalError, exc.InterfaceError, exc.DatabaseError)
            if not (unusable or error.connection_invalidated):
                raise
            cause = str(error.orig).strip().partition("\n")[0]
            raise DatabaseUnavailable(f"cannot reach the database {self}: {cause}") from error

    def _begin(self, connection: sa.Connection, sqlite_begin: str) -> datetime:
        if self.embedded:
            connection.exec_driver_sql(sqlite_begin)
            return datetime.now(UTC)
        try:
            now: datetime = connection.scalar(_BEGIN, {"limit": self._idle_limit})
        except exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
            # The pooled connection died while idle. Nothing has been done on it yet.
            connection.rollback()
            now = connection.scalar(_BEGIN, {"limit": self._idle_limit})
        return now.astimezone(UTC)


def _postgres_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={k: v for k, v in _CONNECT_OPTIONS.items() if k not in url.query},
        pool_size=8,
        max_overflow=16,
        # The connection that was used last has the statements prepared.
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "do_executemany")
    def one_by_one(cursor: Any, statement: str, rows: Sequence[Any], _: object) -> bool:
        # psycopg would open a pipeline. A process frozen inside one never counts as idle, and so
        # keeps its locks for as long as it is frozen.
        for row in rows:
            cursor.execute(statement, row)
        return True

    @sa.event.listens_for(engine, "handle_error")
    def leave_a_standby(failure: ExceptionContext) -> None:
        # After a failover, only new connections can reach the new primary.
        if getattr(failure.original_exception, "sqlstate", None) == _READ_ONLY:
            failure.is_disconnect = True

    return engine


def _sqlite_engine(url: sa.URL) -> sa.Engine:
    engine = sa.create_engine(
        url, connect_args={"timeout": 30}, max_overflow=-1, hide_parameters=True
    )

    @sa.event.listens_for(engine, "do_connect")
    def create_privately(*_: object) -> None:
        # Jobs' variables are stored, so other users of the machine may not read the file.
        # If this fails, so does the connection, with the better message.
        path = Path(url.database or "")
        with suppress(OSError):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA foreign_keys = ON")
        # Of two processes that open a new file at once, one is refused. The other's mode stays.
        with suppress(connection.OperationalError):
            connection.execute("PRAGMA journal_mode = WAL")

    return engine
