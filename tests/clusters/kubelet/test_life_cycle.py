"""The adapter contract's life cycle, in real containers."""

import pytest

from pcm.platforms import AttemptState
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster


@pytest.mark.parametrize(("ending", "exit_code"), [("succeeded", 0), ("failed", 3)])
def test_a_job_runs_writes_its_log_and_ends(rig, stage, ending, exit_code):
    job = rig.running()
    assert [each.id for each in rig.adapter.active()] == [job.id]
    stage.write_log(job, "损失 0.1\n".encode())
    assert eventually(lambda: rig.adapter.logs(job, None).data).decode() == "损失 0.1\n"

    stage.finish(job, ending)
    ended = rig.wait_for(job, AttemptState(ending))
    assert ended.exit_code == exit_code
    assert ended.started_at <= ended.ended_at
    eventually(lambda: not rig.adapter.active())


def test_a_stopped_job_leaves_no_pod(rig, stage):
    job = rig.running()
    assert rig.stop(job).state == AttemptState.STOPPED
    assert stage.pods(job) == []
