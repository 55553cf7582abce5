"""A worker's timed heartbeats do not disturb the tests that use a rig."""

import time

import pytest

from pcm.store import platforms
from tests.support.waiting import eventually

INTERVAL_SECONDS = 0.01


def served_until(rig):
    with rig.db.read() as tx:
        return platforms.get(tx, "east").served_until


@pytest.fixture
def beating(build, east, database_url, monkeypatch):
    monkeypatch.setattr("pcm.services.dispatch.heartbeat._MAX_INTERVAL_SECONDS", INTERVAL_SECONDS)
    return build(database_url, east=east)


def test_a_dump_is_changed_by_a_submit_but_not_by_heartbeats(beating):
    beating.running()
    until = served_until(beating)
    eventually(lambda: served_until(beating) > until)

    before = beating.dump()
    time.sleep(10 * INTERVAL_SECONDS)
    assert beating.dump() == before

    beating.submit()
    assert beating.dump() != before
