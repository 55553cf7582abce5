from contextlib import ExitStack, closing

import pytest

from tests.support.contract import Rig
from tests.support.octopus import octopus_subject


@pytest.fixture
def dialect():
    return "native"


@pytest.fixture
def connect(dialect, tmp_path, request):
    subject = octopus_subject(dialect)
    with subject.stage(tmp_path, request) as stage, ExitStack() as stack:
        yield lambda **settings: stack.enter_context(closing(Rig(subject, stage, **settings)))


@pytest.fixture
def rig(connect):
    return connect()
