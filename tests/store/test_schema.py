"""The migrations build the declared schema, and a database with another schema is refused."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from pcm.domain.errors import SchemaMismatch
from pcm.store import schema, tables
from pcm.store.database import Database


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "postgresql":
        return request.getfixturevalue("empty_postgres_url")
    return f"sqlite:///{tmp_path / 'pcm.db'}"


@pytest.fixture
def db(database_url):
    with closing(Database(database_url)) as database:
        yield database


def layout(tx):
    """Return the database's own description of its tables and indexes, with their conditions."""
    inspector = sa.inspect(tx.connection)
    if tx.postgres:
        indexes = "SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()"
    else:
        indexes = "SELECT sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
    return {
        name: (
            [(c["name"], str(c["type"]), c["nullable"]) for c in inspector.get_columns(name)],
            inspector.get_pk_constraint(name),
            sorted(inspector.get_foreign_keys(name), key=str),
            sorted(inspector.get_unique_constraints(name), key=str),
            sorted(inspector.get_check_constraints(name), key=str),
        )
        for name in inspector.get_table_names()
    } | {"indexes": sorted(tx.run(sa.text(indexes)).scalars())}


def test_the_migrations_produce_exactly_the_declared_schema(db):
    schema.upgrade(db)

    with db.write() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection), tables.metadata) == []
        migrated = layout(tx)
        tables.metadata.drop_all(tx.connection)
        tables.metadata.create_all(tx.connection)
        assert migrated == layout(tx)
    assert any("WHERE" in index for index in migrated["indexes"])


def test_every_json_column_has_its_check():
    for table in tables.metadata.tables.values():
        wanted = {f"{table.name}_{c.name}_ck" for c in table.c if isinstance(c.type, sa.JSON)}
        assert wanted <= {constraint.name for constraint in table.constraints}


def test_the_listed_revisions_match_the_migration_files():
    newest_first = ScriptDirectory(str(schema.MIGRATIONS)).walk_revisions()

    assert tuple(script.revision for script in newest_first)[::-1] == schema.REVISIONS


@pytest.mark.parametrize("use", [schema.require_current, schema.upgrade])
def test_a_newer_schema_is_refused(db, use):
    schema.upgrade(db)
    with db.write() as tx:
        tx.run(sa.text("UPDATE alembic_version SET version_num = '9999'"))

    with pytest.raises(SchemaMismatch, match="9999, which is newer"):
        use(db)


def test_another_programs_database_is_left_alone(db):
    with db.write() as tx:
        tx.run(sa.text("CREATE TABLE jobs (id INTEGER)"))

    with pytest.raises(SchemaMismatch, match="another program's table jobs"):
        schema.upgrade(db)


def test_an_empty_server_database_asks_for_an_upgrade(empty_postgres_url):
    with (
        closing(Database(empty_postgres_url)) as db,
        pytest.raises(SchemaMismatch, match="db upgrade"),
    ):
        schema.require_current(db)


def test_concurrent_upgrades_make_one_installation(database_url):
    def start(_):
        with closing(Database(database_url)) as db:
            return schema.upgrade(db)[0], schema.require_current(db)

    with ThreadPoolExecutor(4) as pool:
        found, installations = zip(*pool.map(start, range(4)), strict=True)

    assert (found.count(None), len(set(installations))) == (1, 1)
