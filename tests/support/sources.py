"""Lets jobs with `inputs` or `resume` be accepted, for tests in which no file need move."""

import pytest

from pcm.domain.kinds import Kind
from pcm.platforms.octopus import creation


@pytest.fixture
def takes_files(monkeypatch):
    """Makes Octopus say that it carries both fields. Ask for it before the rig."""
    train = creation.ABILITIES[Kind.TRAIN]
    carrying = train.model_copy(update={"carries": train.carries | {"inputs", "resume"}})
    monkeypatch.setitem(creation.ABILITIES, Kind.TRAIN, carrying)
