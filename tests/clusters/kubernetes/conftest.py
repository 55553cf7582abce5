from contextlib import ExitStack, closing

import pytest

from tests.clusters.kubernetes.stage import WORKS, staged
from tests.support.contract import Rig, Subject


@pytest.fixture
def stage(tmp_path, request):
    with staged(tmp_path, request) as stage:
        yield stage


@pytest.fixture
def connect(stage):
    """Gives a rig whose adapter has these settings besides the stage's."""
    subject = Subject(stage=staged, works=WORKS)
    with ExitStack() as stack:

        def connect(**settings):
            rig = Rig(subject, stage, **settings)
            stack.enter_context(closing(rig.adapter))
            return rig

        yield connect


@pytest.fixture
def rig(connect):
    return connect()
