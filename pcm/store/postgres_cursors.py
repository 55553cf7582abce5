"""Gives a statement the same cursor each time that it runs on a connection to PostgreSQL.

A new psycopg cursor looks up how to convert each parameter and each column, and then describes each
column. A cursor that runs the same statement again skips the look-ups, and SQLAlchemy needs the
description only the first time. Together these are an eighth of the cost of reading one job.
"""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import psycopg
from sqlalchemy.dialects.postgresql.psycopg import PGExecutionContext_psycopg

MAX_IDLE_CURSORS = 200
"""How many cursors each connection keeps. The one that was used longest ago is dropped first."""


class CursorReusingContext(PGExecutionContext_psycopg):
    """SQLAlchemy makes one of these for each run of a statement, and asks it for a cursor."""

    def create_default_cursor(self) -> Any:
        if self.compiled is None:
            return super().create_default_cursor()
        connection: Any = self.root_connection.connection
        # SQLAlchemy empties `info` when it replaces a connection.
        idle = connection.info.setdefault("idle_cursors", OrderedDict())
        statement = self.compiled.string
        # A cursor in use is not among the idle ones, so a statement may run while it is being read.
        return idle.pop(statement, None) or _Cursor(connection.dbapi_connection, statement, idle)


class _Cursor(psycopg.Cursor[Any]):
    def __init__(
        self, connection: psycopg.Connection, statement: str, idle: OrderedDict[str, "_Cursor"]
    ) -> None:
        super().__init__(connection)
        self._statement, self._idle = statement, idle

    @property
    def description(self) -> Any:
        count = self.pgresult.nfields if self.pgresult else 0
        return _Description(self, count) if count else super().description

    def close(self) -> None:
        """Free the rows and the parameters, which may be large, and wait for the next run."""
        if self.pgresult:
            self.pgresult.clear()
        self._query = None
        self._idle[self._statement] = self
        if len(self._idle) > MAX_IDLE_CURSORS:
            self._idle.popitem(last=False)


class _Description(Sequence[psycopg.Column]):
    """The columns of a cursor's result. Each is described only if it is asked for."""

    def __init__(self, cursor: _Cursor, count: int) -> None:
        self._cursor, self._numbers = cursor, range(count)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[number] for number in self._numbers[index]]
        return psycopg.Column(self._cursor, self._numbers[index])
