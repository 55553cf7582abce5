from contextlib import ExitStack, closing

import pytest

from tests.support.contract import Rig
from tests.support.modelarts import subject


@pytest.fixture
def connect(tmp_path, request):
    """Return a function that builds a rig, on a new emulator or on that of the rig `beside`."""
    with ExitStack() as stack:

        def connect(api="v2", auth="token", beside=None, **settings):
            each = subject(api, auth)
            stage = beside.stage if beside else stack.enter_context(each.stage(tmp_path, request))
            return stack.enter_context(closing(Rig(each, stage, api=api, **settings)))

        yield connect


@pytest.fixture(params=["v2", "v1"])
def api(request):
    return request.param
