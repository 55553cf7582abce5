from contextlib import ExitStack, closing

import pytest

from tests.support.contract import Rig
from tests.support.openi import openi_subject


@pytest.fixture(params=["native", "gateway"])
def dialect(request):
    return request.param


@pytest.fixture
def connect(dialect, tmp_path, request):
    """Return a function that builds a rig, on a new emulator with the options in `site`."""

    def connect(site=None, **settings):
        subject = openi_subject(dialect, **site or {})
        stage = stack.enter_context(subject.stage(tmp_path, request))
        return stack.enter_context(closing(Rig(subject, stage, **settings)))

    with ExitStack() as stack:
        yield connect


@pytest.fixture
def rig(connect):
    return connect()
