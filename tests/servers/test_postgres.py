"""PCM on a real PostgreSQL that is set up as sites set theirs up."""

import secrets
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import alembic.command
import alembic.config
import psycopg
import pytest
import sqlalchemy as sa
from psycopg import sql

from pcm import Client, DatabaseUnavailable
from pcm.config import load_config
from pcm.domain.duties import Duty
from pcm.services.shared.error_isolation import write_bisecting
from pcm.store import schema
from pcm.store.database import Database, Lock
from pcm.store.tables.catalogue import orgs
from tests.servers.installations import JOB, PASSWORD, documented, execute
from tests.support.doctor import diagnose
from tests.support.servers import HOST, Postgres, reserve_port
from tests.support.waiting import eventually


class WithPasswords(Postgres):
    """It also listens on a socket in its data folder, and asks `guest` for a password."""

    def __init__(self):
        super().__init__(unix_socket_directories=".")

    def _initialise(self):
        super()._initialise()
        rules = self.folder / "data/pg_hba.conf"
        rules.write_text(f"host all guest {HOST}/32 scram-sha-256\n{rules.read_text()}")


@pytest.fixture(scope="module")
def primary():
    with WithPasswords() as server:
        execute(server.url, sql.SQL("CREATE ROLE guest LOGIN PASSWORD {}").format(PASSWORD))
        with closing(Database(server.url)) as database:
            schema.upgrade(database)
        # A rolled-back event leaves a gap in the ids.
        execute(server.url, "SELECT nextval(pg_get_serial_sequence('events', 'id'))")
        with Client(database_url=server.url) as client:
            client.submit(JOB)
        yield server


@pytest.fixture(scope="module")
def standby(primary):
    with closing(Postgres()) as server:
        copy = ["-d", primary.url, "-D", "data", "--write-recovery-conf", "-c", "fast", "--no-sync"]
        assert server._spawn([server._programs / "pg_basebackup", *copy], None).wait(120) == 0
        server.ready_line = "ready to accept read-only connections"
        server.start()
        yield server


@pytest.fixture
def role(postgres):
    name = f"role_{secrets.token_hex(4)}"
    execute(postgres.url, f"CREATE ROLE {name} LOGIN")
    return name


def as_role(url, role):
    return url.replace("pcm@", f"{role}@")


def grant_as_documented(url, role):
    execute(url, documented("sql").replace("pcm_app", role))


def ask(query, **urls):
    with closing(Database(load_config(**urls).database_url)) as db, db.read() as tx:
        return tx.run(sa.text(query)).scalar()


def database_in(postgres, encoding):
    name = f"in_{secrets.token_hex(4)}"
    execute(postgres.url, f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0")
    return postgres.url.removesuffix("postgres") + name


def first_release_in(postgres, encoding):
    """The URL of an installation that has the first release's schema, in this encoding."""
    url = database_in(postgres, encoding)
    migrations = alembic.config.Config()
    migrations.set_main_option("script_location", str(schema.MIGRATIONS))
    with closing(Database(url)) as db, db.write() as tx:
        migrations.attributes["connection"] = tx.connection
        alembic.command.upgrade(migrations, schema.REVISIONS[0])
    return url


def refusal(pcm, *command, **options):
    """The one line with which a command exits 3."""
    done = pcm(*command, **options)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (3, "")
    return line


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://pcm@{host}:{closed},{host}:{port}/postgres",
        "postgresql://pcm@{host}:{standby},{host}:{port}/postgres?target_session_attrs=read-write",
        "postgresql://pcm@/postgres?host={host}:{closed}&host={host}:{port}",
        "postgresql://pcm@/postgres?host={host},{host}&port={port}",
        "postgresql://pcm@/postgres?hostaddr={host},{host}&port={closed},{port}",
        "postgresql://pcm@[::ffff:{host}]:{port}/postgres?sslmode=disable",
        "postgresql://pcm@{encoded_folder}:{port}/postgres",
        "postgres://pcm:@:{port}/postgres?host={folder}",
        "postgresql://?service=pcm",
        "service=pcm",
        "host = {host} port={port} user='pcm' dbname=postgres options='-c jit=off'",
    ],
)
def test_each_form_of_connection_string_reaches_the_primary(form, primary, standby, monkeypatch):
    Path("services").write_text(
        f"[pcm]\nhost={HOST}\nport={primary.port}\nuser=pcm\ndbname=postgres\n"
    )
    monkeypatch.setenv("PGSERVICEFILE", "services")
    folder = str(primary.folder / "data")
    with reserve_port() as unused:
        url = form.format(
            host=HOST,
            port=primary.port,
            standby=standby.port,
            closed=unused.getsockname()[1],
            folder=folder,
            encoded_folder=quote(folder, safe=""),
        )
        assert ask("SHOW port", database_url=url) == str(primary.port)


def test_a_password_is_used_exactly_as_given(pcm, primary):
    url = as_role(primary.url, "guest")
    pcm.configure(database_url=url, database_password=PASSWORD)
    assert ask("SELECT current_user") == "guest"

    pcm.configure(database_url=url, database_password=PASSWORD.replace("%41", "A"))
    line = refusal(pcm, "list")
    assert ("database_password" in line, "hunter2" in line) == (True, False)


def test_a_standby_refuses_changes_and_a_feed_that_it_cannot_vouch_for(pcm, standby):
    pcm.configure(database_url=standby.url)
    assert len(pcm.json("list")) == 1
    for command in (["submit", pcm.job(command="true")], ["up"], ["events", "--after", "0"]):
        assert "target_session_attrs=read-write" in refusal(pcm, *command)


@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1", "EUC_CN"])
def test_a_new_installation_in_another_encoding_is_refused_with_the_remedy(pcm, postgres, encoding):
    pcm.configure(database_url=database_in(postgres, encoding))

    line = refusal(pcm, "db", "upgrade")

    assert f"its encoding is {encoding}" in line
    assert "createdb --encoding UTF8" in line
    with Client() as client, pytest.raises(DatabaseUnavailable, match=encoding):
        client.list()


@pytest.mark.parametrize(
    ("encoding", "user"), [("SQL_ASCII", "李雷"), ("LATIN1", "José"), ("EUC_CN", "李雷")]
)
def test_an_existing_installation_in_another_encoding_is_upgraded_and_runs_jobs(
    pcm, build, east, postgres, encoding, user
):
    url = first_release_in(postgres, encoding)
    pcm.configure(database_url=url)

    assert pcm("db", "upgrade").returncode == 0

    rig = build(url, east=east)
    job_id, remote_id = rig.running(user=user, name="a")
    east.finish(remote_id)
    assert rig.reach(job_id, "succeeded").user == user
    check = diagnose("pcm.yaml")["database"]
    assert (check.result, encoding in check.detail) == ("warning", True)


def test_text_that_the_encoding_lacks_is_refused_and_stops_no_other_work(pcm, postgres):
    url = first_release_in(postgres, "LATIN1")
    pcm.configure(database_url=url)
    pcm("db", "upgrade")

    done = pcm("submit", pcm.job(name="训练", command="true"))

    (line,) = done.stderr.splitlines()
    assert (done.returncode, "LATIN1" in line, "pg_dump" in line) == (2, True, True)
    with closing(Database(url)) as db:

        def write(names):
            with db.write() as tx:
                tx.run(orgs.insert(), [{"name": name} for name in names])

        assert write_bisecting(write, ["lab", "实验室", "équipe"]) == ["实验室"]


@pytest.mark.parametrize("revoked", ["CREATE", "ALL"])
def test_a_role_that_may_not_create_tables_is_told_so(pcm, empty_postgres_url, role, revoked):
    execute(empty_postgres_url, f"REVOKE {revoked} ON SCHEMA public FROM PUBLIC")
    pcm.configure(database_url=as_role(empty_postgres_url, role))
    line = refusal(pcm, "db", "upgrade")
    assert ("GRANT" in line, "CREATE TABLE" in line) == (True, False)


@pytest.mark.parametrize(
    "revoked", ["SELECT ON ALL TABLES", "INSERT ON ALL TABLES", "ALL ON ALL SEQUENCES"]
)
def test_a_role_that_lacks_a_right_is_told_so(pcm, postgres_url, role, revoked):
    grant_as_documented(postgres_url, role)
    execute(postgres_url, f"REVOKE {revoked} IN SCHEMA public FROM {role}")
    pcm.configure(database_url=as_role(postgres_url, role))
    line = refusal(pcm, "submit", pcm.job(command="true"))
    assert ("permission denied" in line, "GRANT" in line, "SQL" in line) == (True, True, False)


def test_a_worker_that_loses_a_right_blames_no_job(build, east, postgres_url, role, caplog):
    grant_as_documented(postgres_url, role)
    rig = build(as_role(postgres_url, role), east=east)
    job_id = rig.submit()
    execute(postgres_url, f"REVOKE ALL ON ALL SEQUENCES IN SCHEMA public FROM {role}")

    assert "GRANT" in rig.run(Duty.PLACE)

    job = rig.client.get(job_id)
    assert (job.state, east.jobs()) == ("queued", [])
    assert "internal_error" not in repr(job)
    assert {record.levelname for record in caplog.records} == {"WARNING"}
    grant_as_documented(postgres_url, role)
    rig.reach(job_id, "running")
    assert rig.client.mark_restored()


def test_too_many_connections_has_its_remedy(pcm, postgres_url, role):
    execute(postgres_url, f"ALTER ROLE {role} CONNECTION LIMIT 0")
    pcm.configure(database_url=as_role(postgres_url, role))
    assert "raise max_connections" in refusal(pcm, "list")


def test_jobs_run_whatever_the_servers_defaults(build, east, empty_postgres_url):
    url, name = empty_postgres_url, empty_postgres_url.rpartition("/")[2]
    execute(url, 'CREATE SCHEMA "Own Schema"')
    for setting in (
        "TimeZone = 'Asia/Kathmandu'",
        "DateStyle = 'SQL, DMY'",
        "IntervalStyle = iso_8601",
        "extra_float_digits = -10",
        "client_encoding = LATIN1",
        "default_transaction_isolation = serializable",
        "synchronous_commit = off",
        'search_path = "Own Schema"',
    ):
        execute(url, f"ALTER DATABASE {name} SET {setting}")
    rig = build(url, east=east)

    job_id, remote_id = rig.running(name="训练", max_runtime="1h")
    east.finish(remote_id)
    job = rig.reach(job_id, "succeeded")

    assert job.name == "训练"
    assert abs(rig.now - rig.offset - datetime.now(UTC)) < timedelta(hours=1)
    with rig.db.write() as tx:
        assert tx.run(sa.text("SHOW transaction_isolation")).scalar() == "read committed"
        assert tx.run(sa.text("SHOW synchronous_commit")).scalar() == "local"
        assert tx.run(sa.text("SELECT 1234567.125::float8")).scalar() == 1234567.125


@pytest.mark.parametrize("limit", ["statement_timeout", "lock_timeout"])
def test_a_servers_time_limit_is_named(postgres_url, limit):
    with closing(Database(postgres_url)) as db:

        def wait_for_the_lock():
            with db.write() as tx:
                tx.run(sa.text(f"SET LOCAL {limit} = 20"))
                tx.lock(Lock.PLACEMENT)

        with db.write() as owner:
            owner.lock(Lock.PLACEMENT)
            with pytest.raises(DatabaseUnavailable, match=f"raise {limit}"):
                wait_for_the_lock()


def test_a_migration_outlasts_the_statement_timeout(pcm, postgres_url):
    pcm.configure(database_url=f"{postgres_url}?options=-cstatement_timeout=1s")
    waited = """
        SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
        AND wait_event = 'advisory' AND now() - query_start > '1.2s'
    """
    with psycopg.connect(postgres_url) as other_migration:
        other_migration.execute("SELECT pg_advisory_xact_lock(%s)", [Lock.MIGRATION.value])
        upgrade = pcm.start("db", "upgrade")
        eventually(lambda: upgrade.process.poll() or execute(postgres_url, waited) == (1,))
    assert upgrade.finish() == 0
