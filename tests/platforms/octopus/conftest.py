from contextlib import ExitStack, closing

import pytest

from pcm.emulators.octopus import OctopusEmulator
from pcm.platforms import Kind, Work
from tests.support.contract import Rig, Subject, emulated

SUBJECT = Subject(
    stage=emulated(OctopusEmulator),
    features=frozenset({"emulator"}),
    works={Kind.TRAIN: Work(image="img1", script="train.py")},
)


@pytest.fixture
def connect(tmp_path, request):
    with SUBJECT.stage(tmp_path, request) as stage, ExitStack() as stack:
        yield lambda **settings: stack.enter_context(closing(Rig(SUBJECT, stage, **settings)))


@pytest.fixture
def rig(connect):
    return connect()
