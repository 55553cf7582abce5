"""Sending files to a platform that fails when the test says, and discarding them."""

import pytest

from pcm.platforms import (
    NoCapacity,
    NotReady,
    PlatformError,
    Throttled,
)
from pcm.services.transfers import collecting, collections, staging
from tests.support.memory_site import MemorySite
from tests.support.rig import JOB, statements
from tests.support.transfers import DAY, MODEL, outputs_in, stored_files


class TestStaging:
    def test_files_are_in_place_before_the_create_and_go_a_day_after_the_end(
        self, sql_rig, near, project
    ):
        rig = sql_rig
        job_id, _ = rig.running(workdir=project)
        launch = near.last_run(job_id).launch
        assert near.calls == ["stage", "create"]
        assert near.staged == {launch.run_name: {"workdir": {"train.py": b"print('hello')"}}}
        assert launch.staged == {"folder": launch.run_name}

        near.end(job_id, output=MODEL)
        outputs_in(rig, job_id, "ready")
        rig.run_for(DAY - 100, pace=DAY - 100)
        assert near.staged
        rig.run_for(200, pace=200)
        assert not near.staged
        assert stored_files(rig, job_id) == MODEL

    def test_a_full_platform_is_sent_the_files_once(self, build, near, project):
        rig = build(near=near.entry())
        near.before["create"] += [NoCapacity("full")] * 3
        job_id, _ = rig.running(workdir=project)
        assert (near.calls.count("stage"), near.calls.count("create")) == (1, 4)
        assert near.last_run(job_id).launch.environment()["PCM_ATTEMPT"] == "0"

    def test_a_platform_that_keeps_failing_has_rejected_the_job(self, rig, near, project):
        near.before["stage"] += [PlatformError("disk full")] * staging.MAX_TRIES
        job_id = rig.submit(workdir=project)
        rig.step()
        reason = rig.client.get(job_id).reason
        assert (reason.code, "disk full" in reason.message) == ("staging", True)
        job = rig.reach(job_id, "running", pace=30)
        assert [(x.platform, x.state) for x in job.attempts] == [
            ("near", "refused"),
            ("far", "running"),
        ]
        assert "create" not in near.calls

    def test_waiting_for_the_platform_uses_no_tries(self, rig, near, project):
        near.before["stage"] += [NotReady("unpacking")] * (2 * staging.MAX_TRIES)
        job = rig.reach(rig.submit(workdir=project), "running", pace=5)
        assert [attempt.platform for attempt in job.attempts] == ["near"]

    def test_a_platform_s_requests_for_a_pause_use_no_tries(self, build, near, project):
        rig = build(near=near.entry())
        near.before["stage"] += [Throttled("slow down")] * (staging.MAX_TRIES + 1)
        near.before["collect"] += [Throttled("slow down")] * (collecting.MAX_TRIES + 1)
        job_id = rig.submit(workdir=project)
        rig.reach(job_id, "running", pace=300, steps=50)
        near.end(job_id, output=MODEL)
        outputs_in(rig, job_id, "ready", pace=300, steps=50)

    def test_a_job_that_is_stopped_while_its_files_are_sent_is_never_created(
        self, sql_rig, near, project
    ):
        job_id = sql_rig.submit(workdir=project)
        near.before["stage"].append(lambda: sql_rig.client.stop(job_id))
        sql_rig.reach(job_id, "stopped")
        sql_rig.run_for(2 * DAY, pace=DAY)
        assert near.calls == ["stage", "discard"]
        assert collections.current(sql_rig.context, job_id).state == "unavailable"

    def test_files_are_sent_again_if_the_settings_now_put_jobs_elsewhere(self, rig, near, project):
        near.before["stage"].append(lambda: setattr(near, "where", "there"))
        job_id, _ = rig.running(workdir=project)
        assert near.calls == ["stage", "stage", "create"]
        assert near.last_run(job_id).launch.scope == {"where": "there"}

    def test_a_job_whose_snapshot_is_gone_fails_unsent(self, rig, near, project):
        job_id = rig.submit(workdir=project)
        rig.context.storage.delete_under("snapshots")
        assert rig.reach(job_id, "failed").reason.code == "files_missing"
        assert "create" not in near.calls

    def test_jobs_that_wait_for_files_do_not_fill_the_gate(self, build, near, project):
        rig = build(near=near.entry())
        near.before["stage"] += [NotReady("unpacking")] * 10_000
        for _ in range(40):
            rig.submit(workdir=project)
        rig.reach(rig.submit(), "running", steps=10)

    def test_a_job_with_no_files_touches_none_of_their_tables(self, rig, near):
        with statements(rig.workers[0].context.db) as seen:
            job_id, _ = rig.running()
            near.end(job_id)
            job = rig.reach(job_id, "succeeded")
        changes = [each for each in seen if not each.startswith("SELECT")]
        assert changes
        assert not [each for each in changes if "stagings" in each or "collections" in each]
        assert (near.calls, job.outputs) == (["create"], None)


@pytest.mark.parametrize(
    ("fields", "codes"),
    [
        ({"retries": 1}, []),
        ({"command": 'train --dir "$PCM_CHECKPOINT"'}, ["checkpoint_not_kept"]),
        ({"workdir": "."}, ["outputs_not_collected"]),
        ({"workdir": ".", "retries": 1}, ["checkpoint_not_kept", "outputs_not_collected"]),
        ({"workdir": ".", "retries": 1, "platforms": "near"}, []),
    ],
)
def test_what_a_platform_would_lose_is_a_warning(build, near, project, monkeypatch, fields, codes):
    far = MemorySite(keeps_checkpoints=False)
    far.abilities = far.abilities.model_copy(update={"collects": frozenset()})
    rig = build(near=near.entry(), far=far.entry())
    monkeypatch.chdir(project)
    warnings = rig.client.submit(JOB | fields).warnings
    assert [warning.code for warning in warnings] == codes
    assert all("far" in warning.message and "near" not in warning.message for warning in warnings)
