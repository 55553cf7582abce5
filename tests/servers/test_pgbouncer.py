"""PCM behind a real PgBouncer that pools by transaction."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from pcm import Client, DatabaseUnavailable
from pcm.config import load_config
from pcm.store import events
from pcm.store.database import Database, Lock
from tests.servers.installations import PASSWORD, cluster_with, execute, run_a_job
from tests.support.servers import PgBouncer
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def pooler(postgres):
    with PgBouncer(postgres, PASSWORD, default_pool_size=4) as server:
        yield server


@pytest.fixture
def configure(pcm, pooler):
    def configure(direct_url, query="", **settings):
        url = pooler.url_for(direct_url) + query
        pcm.configure(**{"database_url": url, "database_password": PASSWORD} | settings)

    return configure


@pytest.fixture
def db(configure, postgres_url):
    configure(postgres_url, database_pooler=True)
    config = load_config()
    with closing(Database(config.database_url, lease=config.lease)) as database:
        yield database


def test_workers_run_jobs_through_the_pooler(tmp_path, postgres_url, pooler, redis_server):
    settings = {
        "database_url": pooler.url_for(postgres_url),
        "database_password": "${DB_PASSWORD}",
        "database_pooler": True,
        "broker_url": redis_server.url,
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DB_PASSWORD", PASSWORD)
        with cluster_with(tmp_path, postgres_url, **settings) as cluster:
            cluster.start_separately()
            jobs = [run_a_job(cluster) for _ in range(2)]

            assert {event.job_id for event in cluster.client.events()} >= {job.id for job in jobs}
            for word in ("Traceback", "must wait", "database_pooler", "hunter2"):
                assert word not in cluster.output()


def test_migrations_run_through_the_pooler(pcm, configure, empty_postgres_url):
    configure(empty_postgres_url, "?database_pooler=true")
    done = pcm("db", "upgrade")
    assert (done.returncode, done.stderr) == (0, "")
    assert pcm.json("list") == []


def test_a_forgotten_setting_is_named_and_does_no_harm(pcm, configure, postgres_url, caplog):
    configure(postgres_url)
    assert pcm("list").stderr.count("`database_pooler: true`") == 1

    with Client() as first, Client() as second:
        for number in range(10):
            first.add_org(f"org{number}")
            assert second.list() == []
    assert caplog.text.count("`database_pooler: true`") == 2


def test_a_clash_of_prepared_statements_names_the_setting(configure, postgres_url):
    configure(postgres_url, database_pooler=False)
    with Client() as first, Client() as second:

        def take_turns():
            for client in (first, second) * 20:
                client.list()

        with pytest.raises(DatabaseUnavailable, match=r"prepared.*`database_pooler: true`"):
            take_turns()


def test_a_transaction_leaves_nothing_on_the_shared_connection(db):
    leftovers = sa.text("""
        SELECT count(*) FROM pg_prepared_statements
        UNION ALL SELECT count(*) FROM pg_locks
            WHERE locktype = 'advisory' AND pid = pg_backend_pid()
        UNION ALL SELECT count(*) FROM pg_settings WHERE source = 'session'
            AND name NOT IN ('client_encoding', 'application_name', 'DateStyle', 'TimeZone')
            AND name NOT LIKE 'transaction%'
    """)
    for _ in range(10):
        with db.write() as tx:
            tx.lock(Lock.PLACEMENT)
    with db._engine.connect() as connection:
        assert connection.scalars(leftovers).all() == [0, 0, 0]


def test_a_frozen_process_loses_its_lock(db, postgres_url):
    def freeze():
        with db.write() as tx:
            tx.lock(Lock.PLACEMENT)
            try_lock = f"SELECT pg_try_advisory_xact_lock({Lock.PLACEMENT.value})"
            assert execute(postgres_url, try_lock) == (False,)
            eventually(lambda: execute(postgres_url, try_lock) == (True,))

    with pytest.raises(DatabaseUnavailable):
        freeze()
    with db.write() as tx:
        tx.lock(Lock.PLACEMENT)


def test_the_event_feed_sees_a_writer_that_has_not_committed(db):
    with db.write() as writing, db.read() as reading:
        assert events.writers(reading) == set()
        writing.run(sa.text("LOCK events IN ROW EXCLUSIVE MODE"))
        assert len(events.writers(reading)) == 1
    with db.read() as reading:
        assert events.writers(reading) == set()


@pytest.mark.parametrize(
    ("query", "password", "remedy"),
    [("?options=-cjit=off", PASSWORD, "ALTER ROLE"), ("", "hunter2", "database_password")],
)
def test_a_refusal_by_the_pooler_has_its_remedy(
    pcm, configure, postgres_url, query, password, remedy
):
    configure(postgres_url, query, database_password=password, database_pooler=True)
    done = pcm("list")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, remedy in line, "hunter2" in line) == (3, True, False)
