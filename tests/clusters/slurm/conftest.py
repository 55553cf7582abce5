from contextlib import ExitStack, closing

import pytest

from tests.clusters.slurm.installations import NEWER, SYSTEM
from tests.clusters.slurm.stage import WORKS, shared_slurm, staged
from tests.support.contract import Rig, Subject
from tests.support.rig import build  # noqa: F401


@pytest.fixture(scope="module", params=[SYSTEM, NEWER], ids=["system", "newer"])
def installation(request):
    return request.param


@pytest.fixture
def slurm(request, installation):
    return shared_slurm(request, installation)


@pytest.fixture
def stage(tmp_path, slurm):
    with staged(tmp_path, slurm) as stage:
        yield stage


@pytest.fixture
def connect(stage):
    """Gives a rig whose adapter has these settings besides the stage's."""
    subject = Subject(stage=staged, works=WORKS, features=frozenset({"tidy"}))
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(closing(Rig(subject, stage, **settings)))


@pytest.fixture
def rig(connect):
    return connect()
