"""Fixtures for the tests of one adapter against its emulator."""

from contextlib import ExitStack, closing

import pytest

from pcm.platforms import Kind, Work
from tests.support.contract import Rig, Subject, emulated


def rig_fixtures(emulator_class):
    """`connect(**settings)` gives a rig, and `rig` is one with the emulator's own settings."""
    work = Work(image="registry.example.test/ml/torch:2.1", script="train.py")
    subject = Subject(
        stage=emulated(emulator_class), features=frozenset({"emulator"}), works={Kind.TRAIN: work}
    )

    @pytest.fixture
    def connect(tmp_path, request):
        with subject.stage(tmp_path, request) as stage, ExitStack() as stack:
            yield lambda **settings: stack.enter_context(closing(Rig(subject, stage, **settings)))

    @pytest.fixture
    def rig(connect):
        return connect()

    return connect, rig
