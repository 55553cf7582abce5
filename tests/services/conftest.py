import pytest

from tests.support.metering import clock  # noqa: F401
from tests.support.rig import build, east, rig, sql_rig, west  # noqa: F401
from tests.support.sites import sites  # noqa: F401


@pytest.fixture
def pair(build, east, west):  # noqa: F811
    """Two platforms, of which west costs twice as much."""
    return build(east=(east, {"cluster_id": "1001"}), west=(west, {"price_factor": 2}))
