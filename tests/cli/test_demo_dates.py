"""The demo's monthly budgets leave room for its jobs at both ends of a month."""

from datetime import datetime
from unittest import mock

import pytest

from pcm.cli.commands.demo.institute import Institute, replay
from pcm.cli.commands.demo.sandbox import open_sandbox


@pytest.mark.parametrize("present", ["2026-03-01T00:05Z", "2026-03-01T04:00Z", "2026-03-31T23:55Z"])
def test_budgets_hold_back_only_the_intended_job(present):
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
