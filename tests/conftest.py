import gc
import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, settings

from pcm.store import schema
from pcm.store.database import Database
from tests.support.object_store import ObjectStore
from tests.support.servers import Postgres, Redis

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path_factory):
    """Keep the user's own configuration and data out of every test. `tmp_path` stays empty."""
    for name in list(os.environ):
        if name.startswith(("PCM_", "CELERY_")):
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("isolated")
    for name in ("home", "cwd"):
        (folder / name).mkdir()
    monkeypatch.setenv("PCM_HOME", str(folder / "home"))
    monkeypatch.chdir(folder / "cwd")


def pytest_addoption(parser):
    parser.addoption(
        "--over-http", action="store_true", help="make every rig's client use a server"
    )


@pytest.fixture(autouse=True)
def way(request):
    """How a rig's client reaches the installation. The mark `both_ways` overrides this."""
    return "http" if request.config.getoption("--over-http") else "direct"


def pytest_collection_finish():
    """The collector would otherwise visit every module and test again and again."""
    gc.freeze()
    gc.set_threshold(10_000)


@pytest.fixture(scope="session")
def blank_database(tmp_path_factory):
    """A migrated SQLite file, to copy."""
    path = tmp_path_factory.mktemp("blank") / "pcm.db"
    with closing(Database(f"sqlite:///{path}")) as database:
        schema.upgrade(database)
    return path


@pytest.fixture(scope="session")
def postgres():
    """The server that this process's tests share. To stop one, use `own_postgres`."""
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def blank_postgres(postgres):
    """A migrated database, to copy."""
    with postgres.database() as url:
        with closing(Database(url)) as database:
            schema.upgrade(database)
        yield url


@pytest.fixture
def postgres_url(postgres, blank_postgres):
    """A database that has the schema and nothing else."""
    with postgres.database(like=blank_postgres) as url:
        yield url


@pytest.fixture
def empty_postgres_url(postgres):
    with postgres.database() as url:
        yield url


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path_factory):
    """A new database of each kind, for a rig."""
    if request.param == "postgresql":
        return request.getfixturevalue("postgres_url")
    return f"sqlite:///{tmp_path_factory.mktemp('sqlite') / 'pcm.db'}"


@pytest.fixture
def own_postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def object_store():
    """The S3 server that this process's tests share."""
    with ObjectStore() as server:
        yield server


@pytest.fixture
def bucket(object_store):
    """The name of a new, empty bucket in `object_store`."""
    with object_store.bucket() as name:
        yield name
