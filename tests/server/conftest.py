from tests.support.api import api, serve  # noqa: F401
from tests.support.metering import clock  # noqa: F401
from tests.support.mixed_jobs import mixed  # noqa: F401
from tests.support.rig import build, east, rig, sql_rig, west  # noqa: F401
from tests.support.sites import sites  # noqa: F401
from tests.support.streams import follow  # noqa: F401
