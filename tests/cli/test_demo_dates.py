"""The demo's institute has the same queue on any date, although its budgets are monthly."""

from datetime import datetime
from unittest import mock

import pytest

from pcm.cli.commands.demo.institute import Institute, replay
from pcm.cli.commands.demo.sandbox import open_sandbox


@pytest.mark.parametrize("present", ["2026-03-01T00:05Z", "2026-03-01T04:00Z", "2026-03-31T23:55Z"])
def test_only_the_job_that_is_meant_to_waits_for_a_budget(present):
    clock = mock.Mock(now=lambda _: datetime.fromisoformat(present))
    institute = Institute(check=lambda: None)

    with (
        mock.patch.object(replay, "datetime", clock),
        # Workers keep real time, and would move the queue on to today.
        mock.patch("pcm.cli.commands.demo.sandbox.WorkerProcess"),
        open_sandbox(institute.settings_of, institute.replay_past) as sandbox,
    ):
        queued = sandbox.client.list(state="queued", limit=None)

    assert [job.name for job in queued if job.reason.code == "budget"] == ["whisper-large-eval"]
