"""A server whose PostgreSQL can be cut off."""

import pytest

from tests.support.fault_proxy import FaultProxy


@pytest.fixture
def link_to_database(postgres):
    """What `distant_api` reaches PostgreSQL through. Its `outage` cuts that server off."""
    with FaultProxy(postgres.port) as proxy:
        yield proxy


@pytest.fixture
def distant_api(build, east, serve, postgres, postgres_url, link_to_database):
    url = postgres_url.replace(f":{postgres.port}/", f":{link_to_database.port}/")
    return serve(build(url, east=east))
