import pytest

pytest.register_assert_rewrite("tests.support.console")

from tests.support.api import api, serve  # noqa: E402, F401
from tests.support.console import browse, chromium, install, new_page  # noqa: E402, F401
from tests.support.fault_proxy import FaultProxy  # noqa: E402
from tests.support.metering import clock  # noqa: E402, F401
from tests.support.rig import build, east, rig, sql_rig, west  # noqa: E402, F401


@pytest.fixture
def link_to_database(postgres):
    """What `distant_api` reaches PostgreSQL through. Its `outage` cuts that server off."""
    with FaultProxy(postgres.port) as proxy:
        yield proxy


@pytest.fixture
def distant_api(build, east, serve, postgres, postgres_url, link_to_database):
    url = postgres_url.replace(f":{postgres.port}/", f":{link_to_database.port}/")
    return serve(build(url, east=east))
