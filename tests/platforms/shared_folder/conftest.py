import shutil
import tempfile
from pathlib import Path

import pytest

from tests.support.shared_folders import Share, tree


@pytest.fixture
def folder():
    """Unlike `tmp_path`, other users can reach it."""
    folder = Path(tempfile.mkdtemp(prefix="pcm-test-", dir="/tmp")).resolve()
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def share(folder):
    return Share(folder)


@pytest.fixture
def outside(folder):
    """A folder of the worker's, which no test may change."""
    outside = folder / "outside"
    outside.mkdir()
    (outside / "token").write_text("hunter2")
    yield outside
    assert tree(outside) == {"token": "hunter2"}
