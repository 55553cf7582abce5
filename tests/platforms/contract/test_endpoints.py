"""Tests the addresses and tokens of services and notebooks."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from pcm.platforms import AttemptState, Kind
from tests.support.leaks import log_text
from tests.support.waiting import eventually

pytestmark = pytest.mark.kinds(Kind.SERVICE, Kind.NOTEBOOK)


def started(rig, kind):
    job = rig.create(rig.launch(rig.stage.long_running(rig.subject.works[kind])))
    rig.stage.start(job)
    rig.wait_for(job, AttemptState.RUNNING)
    return job


def endpoint_of(rig, job):
    def fetch_endpoint():
        return rig.adapter.status(job).endpoint or rig.adapter.endpoint(job)

    eventually(fetch_endpoint)
    return fetch_endpoint()


def test_an_endpoint_is_an_address_without_a_user_query_or_fragment(rig, kind):
    url = urlsplit(endpoint_of(rig, started(rig, kind)))
    assert url.scheme in ("http", "https")
    assert url.hostname
    assert (url.username, url.query, url.fragment) == (None, "", "")


@pytest.mark.kinds(Kind.NOTEBOOK)
def test_a_notebooks_token_comes_on_request_and_nowhere_else(rig, kind, caplog):
    job, adapter = started(rig, kind), rig.adapter
    endpoint, query = endpoint_of(rig, job), adapter.notebook_token(job)
    assert (query is not None) == ("notebook_token" in adapter.abilities.extras)
    if query is not None:
        values = [value for _, value in parse_qsl(query, strict_parsing=True)]
        assert values
        sightings = [adapter.status(job), adapter.statuses([job]), adapter.find(job)]
        shown = repr([endpoint, sightings, adapter.active()]) + log_text(caplog)
        assert not [value for value in values if value in shown]


def test_it_is_polled_and_listed_as_active_beside_a_train_job(rig, kind):
    job, other = started(rig, kind), rig.running()
    expected = {job.id: kind, other.id: Kind.TRAIN}
    assert {each.id: each.kind for each in rig.poll([job, other]).values()} == expected
    listed = {each.id: each.kind for each in rig.adapter.active()}
    assert listed == (expected if rig.subject.lists_kinds else dict.fromkeys(expected, Kind.TRAIN))


@pytest.mark.needs("emulator")
def test_a_stop_after_its_end_changes_nothing(rig, kind):
    job = started(rig, kind)
    rig.stage.finish(job, "failed")
    rig.adapter.stop(job)
    assert rig.adapter.status(job).state == AttemptState.FAILED
