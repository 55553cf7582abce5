from contextlib import closing

import pytest

from pcm import Client
from tests.support.api import api, serve  # noqa: F401
from tests.support.rig import build, east, rig  # noqa: F401
from tests.support.shell import Shell


@pytest.fixture
def pcm(isolated):
    with closing(Shell()) as shell:
        yield shell


@pytest.fixture
def client(isolated):
    """A client of the default installation, which has no configuration file."""
    with Client() as client:
        yield client
