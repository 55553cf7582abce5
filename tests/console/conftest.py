import pytest

pytest.register_assert_rewrite("tests.support.console")

from tests.support.api import api, serve  # noqa: E402, F401
from tests.support.console import browse, chromium, install, new_page  # noqa: E402, F401
from tests.support.distant_database import distant_api, link_to_database  # noqa: E402, F401
from tests.support.metering import clock  # noqa: E402, F401
from tests.support.rig import build, east, rig, sql_rig, west  # noqa: E402, F401
