from dataclasses import replace

import pytest

from pcm.cli.job_text import describe_attempt, describe_state
from pcm.domain.jobs.views import Attempt
from pcm.domain.reasons import Code, Reason
from pcm.domain.states import AttemptState

SUCCEEDED = Attempt(
    replica=0,
    platform="hpc",
    remote_name="pcm0",
    remote_id="2",
    state=AttemptState.SUCCEEDED,
    remote_state="COMPLETED",
    **dict.fromkeys(("reason", "exit_code", "started_at", "ended_at", "seen_at", "spec")),
)


def failed(message):
    reason = Reason(Code.JOB_FAILED, message)
    return replace(SUCCEEDED, state=AttemptState.FAILED, remote_state="failed", reason=reason)


@pytest.mark.parametrize(
    ("attempt", "platform_type", "text"),
    [
        (SUCCEEDED, "slurm", "succeeded on hpc (Slurm job 2, COMPLETED)"),
        (SUCCEEDED, None, "succeeded on hpc (remote job 2, COMPLETED)"),
        (failed("failed on hpc: no memory"), "openi", "failed on hpc (OpenI job 2): no memory"),
        (failed("hpc: node lost"), "slurm", "failed on hpc (Slurm job 2): node lost"),
        (failed("failed on hpc"), "slurm", "failed on hpc (Slurm job 2)"),
        (
            replace(SUCCEEDED, state=AttemptState.SUBMITTING, remote_id=None, remote_state=None),
            "slurm",
            "submitting on hpc (named pcm0)",
        ),
    ],
)
def test_an_attempt_names_its_remote_job(attempt, platform_type, text):
    assert describe_attempt(attempt, platform_type) == text


@pytest.mark.parametrize(
    ("state", "where", "reason", "text"),
    [
        ("running", " on east", None, "running on east"),
        ("pending", " on east", "east: no free node", "pending on east: no free node"),
        ("stopped", "", "stopped by alice", "stopped by alice"),
        ("stopping", " on east", "stopped by alice", "stopping on east: stopped by alice"),
        ("queued", "", "failed on east: exit code 2", "queued: failed on east: exit code 2"),
    ],
)
def test_a_reason_repeats_neither_the_state_nor_the_platform(state, where, reason, text):
    assert describe_state(state, where, reason) == text
