import pytest

from tests.support.local import LocalHost
from tests.support.nvidia import NvidiaSmi


@pytest.fixture
def host(tmp_path):
    host = LocalHost(tmp_path)
    yield host
    host.stop_all()


@pytest.fixture
def smi(tmp_path, monkeypatch):
    return NvidiaSmi(tmp_path / "bin", monkeypatch)
