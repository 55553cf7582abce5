import pytest

from tests.clusters.kubernetes.fixtures import connect, rig  # noqa: F401
from tests.clusters.kubernetes.stage import WORKS, staged
from tests.support.contract import Subject


@pytest.fixture
def stage(tmp_path, request):
    with staged(tmp_path, request) as stage:
        yield stage


@pytest.fixture
def subject():
    return Subject(stage=staged, works=WORKS)
