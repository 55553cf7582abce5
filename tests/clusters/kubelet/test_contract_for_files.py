"""The adapter contract's cases for files and secrets, in real containers."""

import pytest

from tests.platforms.contract.test_files import *  # noqa: F403

pytestmark = pytest.mark.cluster


@pytest.fixture
def rig(connect, stage):
    stage.claim("work")
    return connect(work_claim="work")
