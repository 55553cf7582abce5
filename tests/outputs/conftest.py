import pytest

from pcm.client import downloading
from tests.support.api import api, serve  # noqa: F401
from tests.support.memory_site import MemorySite, memory_type  # noqa: F401
from tests.support.rig import build  # noqa: F401


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(downloading, "_FIRST_PAUSE", 0.001)


@pytest.fixture
def site(memory_type):  # noqa: F811
    return MemorySite()


@pytest.fixture
def rig(build, site):  # noqa: F811
    return build(near=site.entry())


@pytest.fixture
def ended(rig, site):
    """`ended(files)` runs a job that leaves these files, and returns its id.

    Unless `collected` is false, PCM has them by then.
    """

    def ended(files, state="succeeded", *, collected=True, **fields):
        job_id, _ = rig.running(**fields)
        site.end(job_id, state, files, has_outputs=collected)
        rig.reach(job_id, state)
        rig.step()
        return job_id

    return ended
