import pytest

from tests.support.local import LocalHost


@pytest.fixture
def host(tmp_path):
    host = LocalHost(tmp_path)
    yield host
    host.stop_all()
