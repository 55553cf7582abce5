from contextlib import closing

import pytest

from tests.support.rig import build, east  # noqa: F401
from tests.support.shell import Shell

pytest.register_assert_rewrite("tests.servers.installations")


@pytest.fixture
def pcm(isolated):
    with closing(Shell()) as shell:
        yield shell
