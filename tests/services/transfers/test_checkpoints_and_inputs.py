"""Files that pass from one run to another: checkpoints, and other jobs' outputs."""

from io import BytesIO

import pytest

from pcm.domain.duties import Duty
from pcm.platforms import (
    Abilities,
    AttemptState,
    Folder,
    Kind,
    KindAbilities,
    NotReady,
    PlatformError,
)
from pcm.services.transfers import collections
from pcm.store import collections as stored_collections
from tests.support.memory_site import MemorySite
from tests.support.transfers import (
    MODEL,
    PLAIN_FIELDS,
    ended_uncollected,
    finished,
    objects,
    retry_on,
)


class TestCheckpoints:
    def test_a_retry_on_the_same_platform_moves_no_bytes(self, rig, near):
        job_id, _ = rig.running(retries=1)
        near.end(job_id, "failed", checkpoint={"epoch": b"3"})
        rig.run_until(lambda: len(near.runs) == 2)
        assert near.calls == ["create", "create"]
        assert near.last_run(job_id).launch.environment()["PCM_ATTEMPT"] == "1"

    def test_a_retry_on_another_platform_gets_the_checkpoint(self, sql_rig, near, far):
        job_id, _ = sql_rig.running(retries=2)
        sql_rig.client.cordon("near")
        near.end(job_id, "failed", checkpoint={"epoch": b"3"})
        sql_rig.run_until(lambda: far.runs)
        assert far.checkpoints[job_id] == {"epoch": b"3"}

        sql_rig.client.cordon("far")
        sql_rig.client.uncordon("near")
        far.end(job_id, "failed", checkpoint={"epoch": b"7"})
        sql_rig.run_until(lambda: len(near.runs) == 2)
        assert near.checkpoints[job_id] == {"epoch": b"7"}

    def test_a_retry_does_not_wait_for_ever_for_its_last_platform(self, rig, near, far):
        job_id, _ = rig.running(retries=1)
        rig.client.cordon("near")
        near.before["collect"] += [NotReady("moving")] * 1000
        near.end(job_id, "failed", checkpoint={"epoch": b"3"})
        rig.run_for(240, pace=20)
        assert rig.client.get(job_id).reason.message == "waiting for its checkpoint from near"
        rig.run_until(lambda: far.runs, pace=20, steps=10)
        assert job_id not in far.checkpoints
        assert "did not hand over its last checkpoint" in rig.events("outputs", job_id)[-1].message

    def test_a_retry_waits_while_its_checkpoint_waits_for_its_turn(self, rig, near, far):
        job_id, _ = rig.running(retries=1)
        rig.client.cordon("near")
        near.end(job_id, "failed", checkpoint={"epoch": b"3"})
        for _ in range(10):
            rig.advance(60)
            for duty, platform in ((Duty.POLL, "near"), (Duty.PLACE, None), (Duty.STAGE, "far")):
                rig.run(duty, platform)
        assert rig.client.get(job_id).reason.message == "waiting for its checkpoint from near"
        rig.run_until(lambda: far.runs, pace=30)
        assert far.checkpoints[job_id] == {"epoch": b"3"}

    def test_a_checkpoint_goes_ahead_of_outputs_that_wait(self, sql_rig, near):
        rig = sql_rig
        others = [ended_uncollected(rig, near) for _ in range(2)]
        job_id = ended_uncollected(rig, near)
        for other in others:
            collections.current(rig.context, other)
        rig.advance(1)
        collections.request(rig.context, rig.attempts(job_id)[0], Folder.CHECKPOINT)
        with rig.db.write() as tx:
            (first,) = stored_collections.claim(tx, "near", lease="mine", until=tx.now, limit=1)
        assert first.job_id == job_id

    def test_a_platform_that_loses_the_checkpoint_sets_the_job_back_one_run(self, build, near, far):
        lossy = MemorySite(keeps_checkpoints=False)
        lossy.abilities = Abilities(kinds={Kind.TRAIN: KindAbilities(carries=PLAIN_FIELDS)})
        dearer = {"far": far.entry(price_factor=2), "lossy": lossy.entry(price_factor=2)}
        rig = build(near=near.entry(), **dearer)
        job_id, _ = rig.running(retries=9)
        near.end(job_id, "failed", checkpoint={"epoch": b"3"})
        retry_on(rig, job_id, "far")
        far.end(job_id, "failed", checkpoint={"epoch": b"7"})
        for name, site in (("far", far), ("near", near)):
            retry_on(rig, job_id, "lossy")
            lossy.end(job_id, "failed")
            retry_on(rig, job_id, name)
            assert site.checkpoints[job_id] == {"epoch": b"7"}
            site.end(job_id, "failed")

    def test_a_run_that_hands_back_nothing_does_not_lose_the_checkpoint(self, build, near):
        far = MemorySite(keeps_checkpoints=False)
        rig = build(near=near.entry(), far=far.entry(price_factor=2))
        job_id, _ = rig.running(retries=2)
        near.end(job_id, "failed", checkpoint={"epoch": b"3"})
        for _ in range(2):
            retry_on(rig, job_id, "far")
            assert far.checkpoints.get(job_id) == {"epoch": b"3"}
            far.end(job_id, "failed", checkpoint={})
        for _ in range(2):
            rig.reach(job_id, "failed")
            job_id = rig.client.restart(job_id, resume=True).id
            rig.reach(job_id, "running")
            assert far.checkpoints.get(job_id) == {"epoch": b"3"}
            for _ in range(2):
                far.end(job_id, "failed", checkpoint={})
                retry_on(rig, job_id, "far")
            far.end(job_id, "failed", checkpoint={})

    @pytest.mark.parametrize("begins", ["before the copy", "during the copy"])
    def test_a_folder_that_a_later_run_writes_to_is_not_kept(self, sql_rig, near, far, begins):
        rig = sql_rig
        job_id, _ = rig.running(retries=2)
        rig.client.cordon("near")
        near.end(job_id, "failed", checkpoint={"epoch": b"3"})
        near.before["collect"].append(NotReady("busy"))
        rig.run_until(lambda: "collect" in near.calls)

        def run_again():
            rig.client.cordon("far")
            rig.client.uncordon("near")
            for duty in (Duty.MOVE, Duty.PLACE, Duty.SUBMIT):
                rig.run(duty, "near")
            near.checkpoints[job_id] = {"epoch": b"half of 4"}

        near.before["collect"].append(run_again) if "during" in begins else run_again()
        rig.advance(2)
        rig.run(Duty.COLLECT, "near")
        assert len(near.runs) == 2
        assert objects(rig) == []

    def test_the_folder_is_collected_after_all_if_the_later_run_is_moved(self, rig, near, far):
        job_id, _ = rig.running(retries=1)
        rig.client.cordon("near")
        near.end(job_id, "failed", checkpoint={"epoch": b"3"})
        near.before["collect"].append(NotReady("busy"))
        rig.run_until(lambda: "collect" in near.calls)
        near.first_state = AttemptState.PENDING
        retry_on(rig, job_id, "near")
        rig.run_for(600, pace=60)

        rig.client.uncordon("far")
        rig.client.cordon("near", drain=True)
        rig.run_until(lambda: far.runs)
        assert far.checkpoints[job_id] == {"epoch": b"3"}

    def test_a_retry_without_a_checkpoint_has_no_events_about_one(self, rig, near):
        job_id, _ = rig.running(retries=1)
        near.end(job_id, "failed")
        retry_on(rig, job_id, "far")
        assert rig.events("outputs", job_id) == []

    def test_a_resumed_copy_starts_from_the_original_s_checkpoint(self, rig, near):
        job_id, _ = rig.running()
        near.end(job_id, "stopped", checkpoint={"epoch": b"3"})
        rig.reach(job_id, "stopped")
        copy = rig.client.restart(job_id, resume=True)
        rig.reach(copy.id, "running")
        assert near.checkpoints[copy.id] == {"epoch": b"3"}


class TestInputs:
    def test_they_are_collected_on_one_platform_and_staged_on_another(self, sql_rig, near, far):
        source = ended_uncollected(sql_rig, near)
        job_id, _ = sql_rig.running(inputs={"weights": source}, platforms="far")
        assert far.staged[far.last_run(job_id).launch.run_name] == {"weights": MODEL}

    def test_a_submit_does_not_wait_for_a_worker_that_stores_a_collection(
        self, build, postgres_url, near
    ):
        """A pipeline's steps lock their inputs in any order, so waiting could be a deadlock."""
        rig = build(postgres_url, near=near.entry())
        source = ended_uncollected(rig, near)
        pending = collections.current(rig.context, source)
        with rig.db.write() as tx:
            stored_collections.get(tx, [pending.id], lock=True)
            assert rig.spawn(rig.submit, inputs={"weights": source}).result(timeout=15)

    def test_a_job_whose_input_cannot_be_collected_fails_unsent(self, rig, near, far):
        source = ended_uncollected(rig, near)
        near.before["collect"] += [PlatformError("no route")] * 100
        job_id = rig.submit(inputs={"weights": source}, platforms="far")
        reason = rig.reach(job_id, "failed", pace=300).reason
        assert reason.code == "files_missing"
        assert reason.message.endswith(f"from near; `pcm outputs {source}` says why")
        assert far.calls == []

    def test_a_job_does_not_wait_for_a_platform_that_has_been_removed(self, rig, near, far):
        source = ended_uncollected(rig, near)
        near.before["collect"] += [NotReady("moving")] * 100
        job_id = rig.submit(inputs={"weights": source}, platforms="far")
        rig.run_until(lambda: "collect" in near.calls)
        rig.restart(platforms={"far": far.entry()})
        reason = rig.reach(job_id, "failed", pace=60, steps=20).reason
        assert "near is no longer configured" in reason.message

    @pytest.mark.parametrize(("index", "what"), [(0, "model.pt"), (-1, "the list of files")])
    def test_an_input_that_was_damaged_in_storage_is_not_used(
        self, rig, near, far, caplog, index, what
    ):
        source = finished(rig, near)
        rig.context.storage.put(objects(rig)[index], BytesIO(b"WEIGHTS"))
        job_id = rig.submit(inputs={"weights": source}, platforms="far")
        assert "or damaged" in rig.reach(job_id, "failed").reason.message
        assert f"{what} is damaged" in caplog.text
        assert not far.runs
