"""A SQLite database upgrades itself on first use. The tests supply the next release's migration."""

import json
import os
import resource
import shutil
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

import pcm as package
from pcm import Client, SchemaMismatch, lockfile
from pcm.config import load_config
from pcm.services.monitoring import diagnosis
from pcm.services.shared import upgrading
from pcm.services.upkeep import installation
from pcm.store import duties, platforms, schema
from pcm.store.database import Database
from tests.compatibility import dumps
from tests.compatibility.stage import staged
from tests.compatibility.views import changed_views
from tests.support.shell import Shell

CURRENT, NEXT = schema.REVISIONS[-1], "9999"
ADD_A_COLUMN = "ALTER TABLE jobs ADD COLUMN added TEXT"
STORE = dumps.STORES / CURRENT / "working-sqlite.sql"
OLDER_WORKERS = "workers of an older version of PCM are still using the database"


def write_migration(migrations, statements):
    lines = ["from alembic import op", f"revision, down_revision = {NEXT!r}, {CURRENT!r}"]
    lines += ["def upgrade():", *(f"    op.execute({each!r})" for each in statements)]
    (migrations / "versions" / f"{NEXT}_next.py").write_text("\n".join(lines))


@pytest.fixture
def install_next(monkeypatch, tmp_path):
    """A function that makes this process the next release, whose migration runs some SQL."""
    migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    revisions = (*schema.REVISIONS, NEXT)

    def install(*statements):
        write_migration(migrations, statements or [ADD_A_COLUMN])
        monkeypatch.setattr(schema, "MIGRATIONS", migrations)
        monkeypatch.setattr(schema, "REVISIONS", revisions)

    return install


@pytest.fixture(scope="module")
def next_release(tmp_path_factory):
    """The environment in which `pcm` is a copy of this program with one more migration."""
    root, folder = Path(package.__file__).parents[1], tmp_path_factory.mktemp("next")
    for name in ("pcm", "workers"):
        shutil.copytree(root / name, folder / name)
    shutil.copy(root / "celeryconfig.py", folder)
    write_migration(folder / "pcm/store/migrations", [ADD_A_COLUMN])
    with (folder / "pcm/store/schema.py").open("a") as source:
        source.write(f"REVISIONS += ({NEXT!r},)\n")
    return {"PYTHONPATH": str(folder)}


@pytest.fixture
def pcm():
    with closing(Shell()) as shell:
        yield shell


@pytest.fixture
def file():
    """The path of the default database."""
    return Path(os.environ["PCM_HOME"], "pcm.db").resolve()


@pytest.fixture
def db(file):
    """The default database, with the stored jobs and no worker."""
    dumps.load(f"sqlite:///{file}", STORE.read_text(encoding="utf-8"))
    with closing(Database(f"sqlite:///{file}")) as database:
        beat(database, "control", -1)
        for name in ("east", "west"):
            beat(database, name, -1)
        yield database


def beat(db, queue, seconds):
    """Write the heartbeat that a worker writes."""
    with db.write() as tx:
        until = tx.now + timedelta(seconds=seconds)
        if queue == "control":
            duties.serve_control(tx, until)
        else:
            platforms.update(tx, queue, served_until=until)


def contents(file):
    return dumps.dump(f"sqlite:///{file}", None)


def revision(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def copies(file):
    return sorted(file.parent.glob("*backup*"))


def first_use():
    with Client() as client:
        return client.list(limit=None)


def test_first_use_saves_a_private_and_complete_copy_and_upgrades(db, file, install_next):
    with Client() as client:
        client.add_org("only-in-the-write-ahead-log")
    assert b"only-in-the-write-ahead-log" not in file.read_bytes()
    before, jobs = contents(file), first_use()
    assert copies(file) == []
    install_next()

    assert first_use() == jobs

    (copy,) = copies(file)
    assert (revision(file), copy.name) == (NEXT, f"pcm.db.{CURRENT}.backup")
    assert stat.S_IMODE(copy.stat().st_mode) == 0o600
    assert sorted(contents(copy).splitlines()) == sorted(before.splitlines())


def test_a_configured_file_is_upgraded_too_and_keeps_every_view(tmp_path, install_next):
    url, record = f"sqlite:///{tmp_path / 'own.db'}", dumps.record_of(STORE)
    dumps.load(url, STORE.read_text(encoding="utf-8"))
    install_next()

    with staged(tmp_path, url, record["at"]) as stage:
        stage.add_stored_objects(record["storage"])
        assert changed_views(stage.client, record) == []

    assert revision(tmp_path / "own.db") == NEXT


def test_the_doctor_counts_as_a_first_use(db, file, install_next):
    install_next()

    checks = {each.check: each.result for each in diagnosis.diagnose(None)}

    assert (checks["schema"], revision(file), len(copies(file))) == ("ok", schema.REVISIONS[-1], 1)


def test_programs_that_start_together_upgrade_once(db, file, install_next):
    jobs = first_use()
    install_next()

    with ThreadPoolExecutor(6) as threads:
        assert list(threads.map(lambda _: first_use(), range(6))) == [jobs] * 6

    assert [revision(each) for each in (file, *copies(file))] == [NEXT, CURRENT]


def test_postgresql_is_upgraded_only_on_request(postgres_url, install_next):
    install_next()

    with Client(database_url=postgres_url) as client:
        with pytest.raises(SchemaMismatch, match=f"older than {NEXT}: run `pcm db upgrade`"):
            client.list()
        assert installation.upgrade(load_config(database_url=postgres_url)) == (CURRENT, NEXT)
        assert client.list() == []


@pytest.mark.parametrize("use", [first_use, lambda: installation.upgrade(load_config())])
def test_the_workers_lock_prevents_the_upgrade(db, file, install_next, use):
    install_next()

    # This is the released path, by which every later release must recognise these workers.
    with (
        lockfile.locked(file.with_name("pcm.db.lock"), wait=True),
        pytest.raises(SchemaMismatch, match=OLDER_WORKERS),
    ):
        use()
    assert (revision(file), copies(file)) == (CURRENT, [])

    use()
    assert [revision(each) for each in (file, *copies(file))] == [NEXT, CURRENT]


@pytest.mark.parametrize("queue", ["control", "east"])
def test_a_renewed_heartbeat_prevents_the_upgrade(db, file, install_next, monkeypatch, queue):
    beat(db, "west", 3600)
    beat(db, queue, 60)
    monkeypatch.setattr(upgrading, "poll_until", lambda _: (beat(db, queue, x) for x in (61, 62)))
    install_next()

    with pytest.raises(SchemaMismatch, match=OLDER_WORKERS):
        first_use()

    assert (revision(file), copies(file)) == (CURRENT, [])


@pytest.mark.parametrize(("valid_for", "timeout"), [(1, 3600), (3600, 0.1)])
def test_the_last_heartbeat_of_a_dead_worker_only_delays_the_upgrade(
    db, file, install_next, monkeypatch, valid_for, timeout
):
    monkeypatch.setattr(upgrading, "_HEARTBEAT_TIMEOUT_SECONDS", timeout)
    install_next()
    beat(db, "east", valid_for)

    first_use()

    assert revision(file) == NEXT


@pytest.mark.parametrize(
    ("failing", "cause"),
    [
        (["UPDATE jobs SET state = 'asleep'"], "CHECK constraint failed"),
        (["PRAGMA max_page_count = 1", "UPDATE jobs SET added = zeroblob(1e6)"], "disk is full"),
    ],
)
def test_a_failed_migration_changes_nothing(db, file, install_next, failing, cause):
    before = contents(file)
    install_next(ADD_A_COLUMN, "DELETE FROM events", *failing)

    with pytest.raises(SchemaMismatch, match=f"could not upgrade .*{cause}.*it is unchanged"):
        first_use()
    assert contents(file) == before

    install_next()
    first_use()
    assert [revision(each) for each in (file, *copies(file))] == [NEXT, CURRENT]


def test_with_no_room_for_the_copy_nothing_is_upgraded(db, file, pcm, next_release):
    before, room = contents(file), file.stat().st_size // 2

    done = pcm(
        "list",
        env=next_release | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )

    assert done.returncode == 1
    assert "could not save the copy" in done.stderr
    assert (contents(file), copies(file)) == (before, [])


def test_pcm_run_upgrades_and_says_so_once_the_older_pcm_up_has_ended(file, pcm, next_release):
    job = pcm.job(command="echo hello")
    up = pcm.up()
    earlier = pcm.json("run", job)

    refused = pcm("run", job, env=next_release)
    assert (refused.returncode, revision(file)) == (1, CURRENT)
    assert OLDER_WORKERS in refused.stderr

    up.ctrl_c()
    up.finish()
    done = pcm("run", job, env=next_release)

    assert (done.returncode, done.stdout) == (0, "hello\n")
    assert done.stderr.count("upgraded the database") == 1
    assert not any(word in done.stderr for word in ("schema", "took over"))
    _, first = json.loads(pcm("list", "--json", env=next_release).stdout)
    assert first == earlier
    assert [revision(each) for each in (file, *copies(file))] == [NEXT, CURRENT]


def test_an_older_worker_with_a_broker_prevents_the_upgrade(file, pcm, next_release, redis_server):
    pcm.configure(broker_url=redis_server.url, lease="20s")
    up = pcm.up()

    refused = pcm("list", env=next_release)
    assert (refused.returncode, revision(file)) == (1, CURRENT)
    assert OLDER_WORKERS in refused.stderr

    up.ctrl_c()
    up.finish()
    assert (pcm("list", env=next_release).returncode, revision(file)) == (0, NEXT)
