"""Data that a release stored opens whole in this one, and its unfinished work is finished."""

import json
from collections import Counter
from contextlib import ExitStack, closing
from decimal import Decimal

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from pcm import JobSpec, JobState, SweepSpec
from pcm.domain.jobs.origin import Origin
from pcm.store import jobs, schema, sweeps, tables
from pcm.store.database import Database
from tests.compatibility import dumps, make_stores
from tests.compatibility.dumps import record_of
from tests.compatibility.scenarios import SCENARIOS
from tests.compatibility.stage import staged
from tests.compatibility.views import changed_views

STORES = sorted(dumps.STORES.glob("*/*.sql"))
WORKING = [store for store in STORES if store.stem.startswith("working-")]


def each_of(stores):
    return pytest.mark.parametrize("store", stores, ids=lambda x: f"{x.parent.name}-{x.stem}")


@pytest.fixture
def server(store, request):
    """The PostgreSQL server, or None if the store is SQLite's."""
    return request.getfixturevalue("postgres") if store.stem.endswith("postgresql") else None


@pytest.fixture
def new_database(server, tmp_path_factory):
    """A function that returns the URL of an empty database of the store's kind."""
    with ExitStack() as stack:
        if server:
            yield lambda: stack.enter_context(server.database())
        else:
            yield lambda: f"sqlite:///{tmp_path_factory.mktemp('store') / 'pcm.db'}"


@pytest.fixture
def loaded(store, new_database):
    """The URL of a database that contains the store, as its release left it."""
    url = new_database()
    dumps.load(url, store.read_text(encoding="utf-8"))
    return url


@pytest.fixture
def stage(store, loaded, server, tmp_path):
    """The upgraded store, at the time of its dump, with the same jobs on its platforms."""
    # SQLite needs no such step: the first program that opens it upgrades it.
    if server:
        with closing(Database(loaded)) as database:
            schema.upgrade(database)
    record = record_of(store)
    with staged(tmp_path, loaded, record["at"]) as stage:
        stage.add_remote_jobs(record["remote_jobs"])
        stage.add_stored_objects(record.get("storage", ()))
        yield stage


@pytest.mark.parametrize("revision", schema.REVISIONS)
def test_every_revision_has_its_stores(revision):
    found = {store.stem for store in STORES if store.parent.name == revision}
    wanted = {
        f"{name}-{dialect}" for name in ("working", "restoring") for dialect in dumps.DIALECTS
    }

    assert wanted <= found, "run `python -m tests.compatibility.make_stores`"


@pytest.mark.parametrize("dialect", dumps.DIALECTS)
def test_the_newest_stores_have_a_row_in_every_table(dialect):
    newest = (dumps.STORES / schema.REVISIONS[-1]).glob(f"*-{dialect}.sql")
    lines = (line for store in newest for line in store.read_text(encoding="utf-8").splitlines())
    filled = {line.split()[2] for line in lines if line.startswith("INSERT INTO ")}

    assert {x.removeprefix("public.").strip('"') for x in filled} >= tables.metadata.tables.keys()


@each_of(WORKING)
def test_a_released_migration_still_builds_the_released_schema(store, loaded, new_database, server):
    config, migrated = Config(), new_database()
    config.set_main_option("script_location", str(schema.MIGRATIONS).replace("%", "%%"))
    with closing(Database(migrated)) as database, database.write() as tx:
        config.attributes["connection"] = tx.connection
        command.upgrade(config, store.parent.name)

    built, released = (dumps.dump(url, server, schema_only=True) for url in (migrated, loaded))

    assert "ledger is append-only" in released
    assert built == released


@each_of(STORES)
def test_every_view_is_as_its_release_gave_it(store, stage):
    assert changed_views(stage.client, record_of(store)) == []


@each_of(WORKING)
def test_every_document_is_read_whole(store, stage):
    job_table, sweep_table = tables.jobs.jobs, tables.jobs.sweeps
    with stage.rig.db.read() as tx:
        stored = dict(tx.run(sa.select(job_table.c.id, job_table.c.document)).all())
        read = jobs.documents(tx, list(stored))
        stored_sweep = tx.run(sa.select(sweep_table.c.document)).scalar_one()
        _, sweep = sweeps.with_key(tx, "carol", "sweep")
    # An imported job has no document.
    stored = {job_id: document for job_id, document in stored.items() if document}
    # A job of one of the server's users has a mark in its stored document, and is read as theirs.
    marked = {job_id for job_id, document in stored.items() if document.pop("from_user", False)}

    assert {job_id: document.to_json() for job_id, document in read.items()} == stored
    assert {job_id for job_id, document in read.items() if document.origin is Origin.USER} == marked
    assert sweep.to_json() == stored_sweep
    if store.parent.name == schema.REVISIONS[-1]:
        # No one document can have them all, because `workdir` excludes `code`.
        assert JobSpec.model_fields.keys() == set().union(*stored.values())
        assert SweepSpec.model_fields.keys() - JobSpec.model_fields.keys() <= stored_sweep.keys()
        assert {job.state for job in stage.client.list(limit=None)} == set(JobState)


@each_of(STORES)
def test_unfinished_work_is_finished_once_and_charged_once(store, stage):
    client, record = stage.client, record_of(store)
    old_lines = {job.id: client.ledger(job.id) for job in client.list(limit=None)}
    pending = [delivery.payload for delivery in client.deliveries(state="pending")]

    stage.run_to_the_end()

    ended = client.list(limit=None)
    assert {job.id: job.state for job in ended} == record["final_states"]
    remote_jobs = [remote["fields"] for remote in stage.remote_jobs()]
    released = record["final_remote_jobs"]
    assert work_done(without_new_variables(remote_jobs, released)) == work_done(released)
    for job in (job for job in ended if job.cost is not None):
        lines = client.ledger(job.id)
        assert lines[: len(old_lines[job.id])] == old_lines[job.id]
        charged = sum(line.amount for line in lines if line.type != "correction")
        assert charged == sum(price_of(stage, attempt) for attempt in job.attempts)
        assert job.cost == sum(line.amount for line in lines)
    assert bool(pending) == (store in WORKING)
    assert [payload for payload in stage.receiver.payloads() if payload in pending] == pending


def without_new_variables(remote_jobs, released):
    """Leave out the variables that PCM itself has begun to set since the release."""
    known = {name for each in released for name in each["env"]}

    def is_new(name):
        return name.startswith("PCM_") and name not in known

    return [
        each | {"env": {name: value for name, value in each["env"].items() if not is_new(name)}}
        for each in remote_jobs
    ]


def work_done(remote_jobs):
    """Count remote jobs by what they ran, and by the installation and job in their names."""
    return Counter(
        (
            each["name"][:20],
            each["nodes"],
            # Neither `exec` nor the space that Octopus appends changes which program runs.
            json.dumps(
                [each["command"].removeprefix("exec ").rstrip(" "), each["env"], each["params"]]
            ),
        )
        for each in remote_jobs
    )


def price_of(stage, attempt):
    """Return what an attempt should cost, by the platform's own record of its run."""
    remote = stage.sites[attempt.platform].job(attempt.remote_id)
    seconds = Decimal(remote.ended_at - remote.started_at)
    return round(attempt.spec.unit_price * remote.nodes * seconds / 3600, 6)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_this_release_can_make_its_own_stores(scenario, tmp_path):
    sql, record = make_stores.make(scenario, tmp_path, f"sqlite:///{tmp_path / 'pcm.db'}", None)
    url = f"sqlite:///{tmp_path / 'loaded.db'}"
    dumps.load(url, sql)

    with staged(tmp_path, url, record["at"]) as stage:
        stage.add_stored_objects(record["storage"])
        assert changed_views(stage.client, record) == []


@each_of(WORKING)
def test_each_stored_job_is_found_by_each_of_its_filters(stage):
    client = stage.rig.client
    found = client.list(limit=None)
    wanted = {}
    for job in found:
        own = [(name, getattr(job, name)) for name in ("user", "org", "kind", "name", "key")]
        for pair in (*own, *(("platform", each.platform) for each in job.attempts)):
            wanted.setdefault(pair, set()).add(job.id)

    for (name, value), ids in wanted.items():
        if value is not None:
            assert {job.id for job in client.list(**{name: value}, limit=None)} == ids
    assert len(client.list(created_after="1971-01-01", limit=None)) == len(found)
    assert client.resolve(job.id[:-1] for job in found) == [job.id for job in found]
