"""The server loses its database during a commit, and so cannot tell whether it took effect."""

import pytest

from pcm.store import receipts
from tests.support.rig import JOB


@pytest.mark.parametrize("took_effect", [True, False])
def test_a_submit_without_a_key_is_stored_once(sql_rig, serve, monkeypatch, took_effect):
    api = serve(sql_rig)
    client = api.client("ann")
    dialect = api.runtime._context.db._engine.dialect
    complete, commit, completed = receipts.complete, dialect.do_commit, []

    def fail_to_commit(connection):
        monkeypatch.setattr(dialect, "do_commit", commit)
        if took_effect:
            commit(connection)
        else:
            connection.rollback()
        raise dialect.loaded_dbapi.OperationalError("server closed the connection unexpectedly")

    def complete_and_break_the_first_commit(*arguments):
        complete(*arguments)
        completed.append(arguments)
        if len(completed) == 1:
            monkeypatch.setattr(dialect, "do_commit", fail_to_commit)

    monkeypatch.setattr(receipts, "complete", complete_and_break_the_first_commit)
    job = client.submit(JOB | {"user": "ann"})

    assert [each.id for each in sql_rig.client.list()] == [job.id]
    assert len(completed) == (1 if took_effect else 2)
