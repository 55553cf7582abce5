import pytest

from pcm.emulators.faults import Fault, HttpError
from pcm.emulators.messages import json_response
from pcm.platforms import Rejected
from pcm.platforms.kubernetes import api
from tests.support.http_relay import HttpRelay

pytestmark = pytest.mark.cluster


class Delivered(Fault):
    def apply(self, work, error):
        return work()


class Expired(Fault):
    """What the server answers minutes after it gave a list's token."""

    def apply(self, work, error):
        return json_response({"kind": "Status", "reason": "Expired", "code": 410}, 410)


@pytest.fixture
def relay(stage):
    with HttpRelay(stage.plane.port, stage.plane.certificate) as relay:
        yield relay


def test_a_list_whose_token_expires_starts_again(connect, relay, monkeypatch):
    rig = connect(url=relay.url)
    ids = sorted(rig.create().id for _ in range(3))
    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    for fault in (Delivered(), Expired()):
        relay.faults.inject(fault, on=None)
    assert sorted(each.id for each in rig.adapter.active()) == ids


def test_a_job_too_large_for_a_proxy_is_rejected_and_not_in_doubt(connect, relay):
    relay.faults.inject(HttpError(413))
    with pytest.raises(Rejected, match="too large"):
        connect(url=relay.url).create()


class Denied(Fault):
    """What the server relays from an admission webhook that chose its own status code."""

    def apply(self, work, error):
        message = 'admission webhook "policy.example.org" denied the request: no owner label'
        return json_response({"kind": "Status", "message": message, "code": 406}, 406)


def test_a_job_that_a_webhook_denies_is_rejected_whatever_the_status_code(connect, relay):
    relay.faults.inject(Denied())
    with pytest.raises(Rejected, match="no owner label"):
        connect(url=relay.url).create()
