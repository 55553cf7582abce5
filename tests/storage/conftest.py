from tests.support.api import api, serve  # noqa: F401
from tests.support.rig import build, east, rig  # noqa: F401
