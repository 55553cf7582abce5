"""Fixtures for a conftest to import. It must define `stage` and `subject` itself."""

from contextlib import ExitStack, closing

import pytest

from tests.support.contract import Rig


@pytest.fixture
def connect(subject, stage):
    """Gives a rig whose adapter has these settings besides the stage's."""
    with ExitStack() as stack:

        def connect(**settings):
            rig = Rig(subject, stage, **settings)
            stack.enter_context(closing(rig.adapter))
            return rig

        yield connect


@pytest.fixture
def rig(connect):
    return connect()
