"""A statement gets the same cursor again on PostgreSQL, and no result is the worse for it."""

from contextlib import closing, suppress

import pytest
import sqlalchemy as sa

from pcm import DatabaseUnavailable
from pcm.store import postgres_cursors
from pcm.store.database import Database, StatementFailed

COUNT_TO = sa.select(sa.func.generate_series(1, sa.bindparam("last", type_=sa.Integer)))


@pytest.fixture
def db(postgres_url):
    with closing(Database(postgres_url)) as database:
        yield database


def cursor_of(db, statement, **parameters):
    with db.read() as tx:
        result = tx.run(statement, **parameters)
        cursor = result.cursor
        result.all()
    return cursor


def test_a_statement_gets_its_cursor_again_which_keeps_no_rows_or_parameters(db):
    first, second = (cursor_of(db, COUNT_TO, last=last) for last in (2, 3))

    assert first is second
    assert (second.pgresult.ntuples, second._query) == (0, None)


def test_a_statement_may_run_again_while_its_result_is_being_read(db):
    cursor_of(db, COUNT_TO, last=1)

    with db.read() as tx:
        outer = tx.run(COUNT_TO, last=3).scalars()
        inner = [tx.run(COUNT_TO, last=last).scalars().all() for last in outer]

    assert inner == [[1], [1, 2], [1, 2, 3]]


def test_a_statement_may_get_values_of_other_types_and_return_other_columns(db):
    echo, everything = sa.text("SELECT :value"), sa.text("SELECT * FROM changing")
    values = [1, 2**40, "text", None, b"\0", [1, 2], [2**40], 1.5]

    with db.write() as tx:
        echoed = [tx.run(echo, value=value).scalar() for value in values]
        tx.run(sa.text("CREATE TABLE changing AS SELECT 1 AS a"))
        before = tx.run(everything).mappings().all()
        tx.run(sa.text("ALTER TABLE changing ADD b text DEFAULT 'new'"))
        after = tx.run(everything).mappings().all()

    assert echoed == values
    assert (before, after) == ([{"a": 1}], [{"a": 1, "b": "new"}])


def test_a_statement_works_after_it_has_failed_and_on_a_new_connection(db):
    with pytest.raises(StatementFailed):
        cursor_of(db, COUNT_TO, last=2**40)
    old = cursor_of(db, COUNT_TO, last=1)
    with suppress(DatabaseUnavailable):
        cursor_of(db, sa.text("SELECT pg_terminate_backend(pg_backend_pid())"))

    assert cursor_of(db, COUNT_TO, last=1) is not old


def test_only_the_cursors_used_most_recently_are_kept(db, monkeypatch):
    # One of the three is that of the statement which begins each transaction.
    monkeypatch.setattr(postgres_cursors, "MAX_IDLE_CURSORS", 3)
    a, b, c = (sa.text(f"SELECT {number}") for number in range(3))
    first_a, first_b, _, _ = (cursor_of(db, each) for each in (a, b, a, c))

    assert cursor_of(db, a) is first_a
    assert cursor_of(db, b) is not first_b
