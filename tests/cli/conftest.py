from contextlib import closing

import pytest

from pcm import Client
from tests.support.rig import build, east, rig  # noqa: F401
from tests.support.shell import Shell


@pytest.fixture
def pcm(isolated):
    with closing(Shell()) as shell:
        yield shell


@pytest.fixture
def client(isolated):
    """For the installation that has no configuration."""
    with Client() as client:
        yield client
