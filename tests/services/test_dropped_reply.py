"""A create whose reply is lost runs on one platform, even if urllib3 ignores PCM's hooks."""

import pytest

from pcm.domain.duties import Duty
from pcm.emulators.faults import DropReply
from tests.support.http_client import HOOKS, disable_hook


@pytest.mark.parametrize("hook", HOOKS)
def test_a_dropped_reply_does_not_run_the_job_twice(build, east, west, monkeypatch, hook):
    disable_hook(monkeypatch, hook)
    rig = build(east=east, west=(west, {"price_factor": 2}))
    east.faults.inject(DropReply())
    job_id = rig.submit()
    rig.run(Duty.PLACE)

    rig.run(Duty.SUBMIT, "east")
    job = rig.reach(job_id, "running")

    assert (len(east.jobs()), len(west.jobs())) == (1, 0)
    assert [attempt.remote_id for attempt in job.attempts] == [east.jobs()[0].id]


def test_a_refused_connection_sends_the_job_to_the_other_platform(build, east, west):
    rig = build(east=east, west=(west, {"price_factor": 2}))
    job_id = rig.submit()
    rig.run(Duty.PLACE)
    east.faults.outage = True

    rig.reach(job_id, "running")

    assert (len(east.jobs()), len(west.jobs())) == (0, 1)
    assert rig.events("in_doubt", job_id) == []
