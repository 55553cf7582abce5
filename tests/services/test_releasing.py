import threading

import pytest

from pcm import InvalidInput, Refused, Unplaceable
from tests.support.releases import report, transfer
from tests.support.rig import JOB

ON_WEST = report(transfer("dataset", {"west": "ds-19c2:V3"}))


def test_a_saved_job_runs_only_once_released_and_only_where_its_data_arrived(pair, east, west):
    job_id = pair.submit(hold=True, max_wait="5s")
    pair.run_for(10, pace=5)
    saved = pair.client.get(job_id)
    assert (saved.state, saved.attempts) == ("saved", ())
    assert [(x.platform, x.cluster_id) for x in saved.candidates] == [
        ("east", "1001"),
        ("west", "west"),
    ]

    pair.client.release(job_id, ON_WEST)
    pair.reach(job_id, "running")

    assert east.jobs() == []
    assert [each.request["dataSetId"] for each in west.jobs()] == ["ds-19c2"]


def test_data_is_not_asked_for_where_no_release_could_make_the_job_run(pair):
    job = pair.client.submit(JOB | {"hold": True, "command": {"west": "a"}, "image": {"east": "i"}})

    assert [each.platform for each in job.candidates] == ["west"]


@pytest.mark.parametrize(
    ("data", "error"),
    [
        (report(transfer("dataset", {"1001": "ds-19c2:V3"}, status=False)), Unplaceable),
        (report(transfer("dataset", {"1001": b"{"})), InvalidInput),
        (report(transfer("dataset", {"1001": "lacks-a-version"})), Unplaceable),
    ],
)
def test_a_refused_release_leaves_the_job_saved_for_a_better_one(pair, data, error):
    job_id = pair.submit(hold=True)

    with pytest.raises(error, match=rf"{job_id}.*east.*dataset"):
        pair.client.release(job_id, data)

    assert pair.state(job_id) == "saved"
    assert pair.client.release(job_id, ON_WEST).state == "queued"


def test_the_same_release_does_nothing_and_another_names_the_state(pair, west):
    job_id = pair.submit(hold=True, key="k")
    pair.client.release(job_id, ON_WEST)
    pair.reach(job_id, "running")

    assert pair.client.release(job_id, ON_WEST).state == "running"
    assert pair.submit(hold=True, key="k") == job_id
    with pytest.raises(Refused, match="is running, not saved"):
        pair.client.release(job_id)
    pair.step()
    assert len(west.jobs()) == 1


def test_a_stopped_job_is_not_released(rig):
    job_id = rig.client.stop(rig.submit(hold=True)).id

    with pytest.raises(Refused, match="is stopped, not saved"):
        rig.client.release(job_id)


def test_the_same_release_sent_at_once_runs_the_job_once(build, west, postgres_url):
    rig = build(postgres_url, west=west)
    job_id, together = rig.submit(hold=True), threading.Barrier(6)

    def release():
        together.wait(60)
        return rig.client.release(job_id, ON_WEST).id

    assert {each.result() for each in [rig.spawn(release) for _ in range(6)]} == {job_id}
    rig.reach(job_id, "running")
    assert [event.state for event in rig.events("state", job_id)].count("queued") == 1
    assert len(west.jobs()) == 1
