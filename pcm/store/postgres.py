"""Connects to PostgreSQL, and makes PCM's transactions independent of the server's defaults."""

import json
import logging
import threading
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json
from sqlalchemy.engine import ExceptionContext

from pcm.store.postgres_errors import READ_ONLY_SQLSTATE
from pcm.store.postgres_url import POOLER_OPTION

log = logging.getLogger(__name__)

KEPT_CONNECTIONS = 8
"""How many connections a process keeps open. Any further one is closed after its transaction."""

_CONNECT_OPTIONS = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000}
_OPTIONS_THAT_NAME_THE_SERVER = ("service", "host", "hostaddr", "port")

_BEGIN = """
    BEGIN ISOLATION LEVEL {isolation};
    SELECT clock_timestamp() AS now FROM (
        SELECT set_config('idle_in_transaction_session_timeout', '{idle_seconds}s', true),
            set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
            set_config('TimeZone', 'UTC', true), set_config('DateStyle', 'ISO', true),
            set_config('IntervalStyle', 'postgres', true),
            set_config('extra_float_digits', '1', true),
            CASE WHEN current_setting('synchronous_commit') = 'off'
                THEN set_config('synchronous_commit', 'local', true) END
    ) AS settings
"""


def begin_statement(*, writes: bool, idle_seconds: int) -> sa.Executable:
    """Return what starts a transaction and gives the time, in one exchange with the server.

    A write that has waited for a lock must see what the lock's last owner committed, whereas a read
    sees one snapshot. The settings end with the transaction, so a pooler passes on none.

    - Sequential scans are turned off because workers prepare their statements while a new
      installation's tables are tiny, when a scan is the best plan, and keep those plans as the
      tables grow. Each of those statements has an index to use.
    - psycopg can read times and intervals in only these styles.
    - A commit must reach the disk. If a crash lost the record of a create, the job would run twice.
    """
    isolation = "READ COMMITTED" if writes else "REPEATABLE READ"
    text = sa.text(_BEGIN.format(isolation=isolation, idle_seconds=idle_seconds))
    # With its one column declared, SQLAlchemy does not work out the result's layout on every run.
    return text.columns(sa.column("now")).execution_options(no_parameters=True)


def describe(url: sa.URL) -> str:
    """Return the URL without its password, and with only the options that say where it leads."""
    shown = url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)
    where = [f"{key}={url.query[key]}" for key in _OPTIONS_THAT_NAME_THE_SERVER if key in url.query]
    return f"{shown}?{'&'.join(where)}" if where else shown


def create_engine(url: sa.URL) -> sa.Engine:
    # This imports psycopg, which a command on SQLite should not wait for.
    from pcm.store.postgres_cursors import CursorReusingContext

    # The parameters bypass SQLAlchemy's reading of them, which refuses some that libpq allows.
    parameters = {
        **_CONNECT_OPTIONS,
        **url.translate_connect_args(username="user", database="dbname"),
        **url.query,
        "client_encoding": "UTF8",
    }
    pooler = parameters.pop(POOLER_OPTION, None)
    if pooler == "true":
        parameters["prepare_threshold"] = None
    engine = sa.create_engine(
        "postgresql+psycopg://",
        connect_args=parameters,
        # This only keeps psycopg from sending a BEGIN of its own: see `begin_statement`.
        isolation_level="AUTOCOMMIT",
        pool_size=KEPT_CONNECTIONS,
        max_overflow=16,
        # Reuse the most recent connection, which already has the statements prepared.
        pool_use_lifo=True,
        hide_parameters=True,
        json_deserializer=_load_json,
    )
    engine.dialect.execution_ctx_cls = CursorReusingContext
    warned = threading.Event()

    @sa.event.listens_for(engine, "connect", insert=True)
    def check_for_pooler(connection: Any, _: object) -> None:
        if pooler is None and _is_behind_pooler(connection):
            # Through a pooler, the name of a prepared statement may be that of another client's.
            connection.prepare_threshold = None
            if not warned.is_set():
                warned.set()
                log.warning(
                    "the database %s seems to be behind a pooler such as PgBouncer; set"
                    " `database_pooler: true` if it pools by transaction, and false if by session",
                    describe(url),
                )

    @sa.event.listens_for(engine, "do_execute_no_params")
    def execute_several(cursor: Any, statement: str, _: object) -> bool:
        """Send statements together, which rules out preparing them, and keep the last result."""
        cursor.execute(statement, prepare=False)
        while cursor.nextset():
            pass
        return True

    @sa.event.listens_for(engine, "do_executemany")
    def execute_without_pipeline(
        cursor: Any, statement: str, rows: Sequence[Any], _: object
    ) -> bool:
        # psycopg's own `executemany` opens a pipeline. PostgreSQL never counts a process in a
        # pipeline as idle, so one that froze there would keep its locks indefinitely.
        for row in rows:
            cursor.execute(statement, row)
        return True

    @sa.event.listens_for(engine, "handle_error")
    def disconnect_if_read_only(failure: ExceptionContext) -> None:
        # A read-only error means that this server became a standby in a failover. Only new
        # connections can reach the new primary.
        if getattr(failure.original_exception, "sqlstate", None) == READ_ONLY_SQLSTATE:
            failure.is_disconnect = True

    return engine


def _load_json(data: bytes) -> Any:
    """Read a JSON column. Most that a job's path reads are empty, and all are in UTF-8."""
    if data == b"{}":
        return {}
    try:
        return from_json(data)
    except ValueError:
        # The standard library takes three times as long, but accepts half of a surrogate pair.
        return json.loads(data.decode())


def _is_behind_pooler(connection: Any) -> bool:
    """Return whether the process id that was announced at login is not the server's own.

    A pooler makes one up, because it has yet to choose a connection to the server.
    """
    (process_id,) = connection.execute("SELECT pg_backend_pid()").fetchone()
    connection.rollback()
    return bool(process_id != connection.info.backend_pid)
