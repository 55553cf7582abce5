import pytest

from tests.support.memory_site import MemorySite, memory_type  # noqa: F401


@pytest.fixture(autouse=True)
def with_memory_type(memory_type):  # noqa: F811
    """Every test here can configure a platform of the type `memory`."""


@pytest.fixture
def near():
    return MemorySite()


@pytest.fixture
def far():
    return MemorySite()


@pytest.fixture
def rig(build, near, far):
    return build(near=near.entry(), far=far.entry(price_factor=2))


@pytest.fixture
def sql_rig(build, database_url, near, far):
    return build(database_url, near=near.entry(), far=far.entry(price_factor=2))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "train.py").write_text("print('hello')")
    return str(tmp_path)
