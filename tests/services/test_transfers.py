"""Staging, collecting and discarding, with a platform that fails when the test says."""

import json
import shutil
import threading
from dataclasses import replace
from io import BytesIO

import pytest

from pcm.domain.duties import Duty
from pcm.domain.errors import Refused
from pcm.platforms import (
    Abilities,
    AttemptState,
    File,
    Folder,
    Kind,
    KindAbilities,
    NoCapacity,
    NotReady,
    NotSetUp,
    PlatformError,
    Rejected,
    Skipped,
    Throttled,
)
from pcm.services.transfers import collecting, collections, staging
from pcm.store import collections as stored_collections
from tests.support.memory_site import MemorySite, memory_type  # noqa: F401
from tests.support.rig import JOB, statements

pytestmark = pytest.mark.usefixtures("memory_type")
DAY = 86_400
PLAIN_FIELDS = frozenset({"image", "command"})
MODEL = {"model.pt": b"weights", "plots/loss.txt": b"down"}


@pytest.fixture
def near():
    return MemorySite()


@pytest.fixture
def far():
    return MemorySite()


@pytest.fixture
def rig(build, near, far):
    return build(near=near.entry(), far=far.entry(price_factor=2))


@pytest.fixture
def sql_rig(build, database_url, near, far):
    return build(database_url, near=near.entry(), far=far.entry(price_factor=2))


@pytest.fixture
def project(tmp_path):
    (tmp_path / "train.py").write_text("print('hello')")
    return str(tmp_path)


def stored_files(rig, job_id):
    files = collections.files_of(rig.context.storage, collections.current(rig.context, job_id))
    return {file.path: file.data.read(file.size) for file in files()}


def objects(rig):
    return sorted(each.key for each in rig.context.storage.under("jobs"))


def outputs_in(rig, job_id, state, **options):
    def reached():
        outputs = rig.client.get(job_id).outputs
        return outputs if outputs and outputs.state == state else None

    return rig.run_until(reached, **options)


def finished(rig, site, output=MODEL, **fields):
    """Run a job to its success, and return its id once its outputs are ready."""
    job_id, _ = rig.running(**fields)
    site.end(job_id, output=output, has_outputs=True)
    outputs_in(rig, job_id, "ready")
    return job_id


def ended_uncollected(rig, site, output=MODEL):
    job_id, _ = rig.running()
    site.end(job_id, output=output)
    rig.reach(job_id, "succeeded")
    return job_id


def retry_on(rig, job_id, platform):
    """Let a job that has just failed run again on this platform alone."""
    runs = sum(attempt.has_run for attempt in rig.attempts(job_id))
    for name in rig.config.platforms:
        rig.client.uncordon(name) if name == platform else rig.client.cordon(name)
    rig.run_until(lambda: sum(x.has_run for x in rig.attempts(job_id)) > runs, pace=30)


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


class TestCollecting:
    @pytest.mark.parametrize("state", ["succeeded", "failed", "stopped"])
    def test_outputs_and_metrics_come_back_however_the_job_ended(self, rig, near, project, state):
        job_id, _ = rig.running(workdir=project)
        output = MODEL | {"metrics.json": b'{"loss": 0.25}', "big": bytes(3 * 2**20)}
        near.end(job_id, state, output)
        summary = outputs_in(rig, job_id, "ready")
        assert (summary.files, summary.bytes) == (4, sum(map(len, output.values())))
        job = rig.client.get(job_id)
        assert (job.state, job.metrics) == (state, {"loss": 0.25})
        assert stored_files(rig, job_id) == output

    def test_a_job_that_ran_just_before_its_move_has_outputs(self, rig, near, project):
        near.first_state = AttemptState.PENDING
        job_id = rig.submit(workdir=project)
        rig.reach(job_id, "pending")
        rig.client.cordon("near", drain=True)
        rig.run(Duty.MOVE)
        assert rig.attempts(job_id)[0].moving
        near.end(job_id, output=MODEL)
        outputs_in(rig, job_id, "ready", steps=10)
        assert stored_files(rig, job_id) == MODEL

    def test_other_jobs_outputs_are_collected_when_somebody_asks(self, sql_rig, near):
        job_id = ended_uncollected(sql_rig, near)
        assert "collect" not in near.calls
        assert collections.current(sql_rig.context, job_id).state == "collecting"
        outputs_in(sql_rig, job_id, "ready")
        assert stored_files(sql_rig, job_id) == MODEL

    def test_a_failing_collection_is_shown_given_up_and_tried_again(self, rig, near, project):
        job_id, _ = rig.running(workdir=project, retries=3)
        near.before["collect"] += [PlatformError("no route")] * collecting.MAX_TRIES
        near.end(job_id, output=MODEL)
        assert outputs_in(rig, job_id, "collecting").message == "near: no route"
        assert outputs_in(rig, job_id, "failed", pace=300).message == "near: no route"
        assert collections.current(rig.context, job_id).state == "failed"
        collections.current(rig.context, job_id, retry=True)
        outputs_in(rig, job_id, "ready")
        assert (rig.state(job_id), near.calls.count("create")) == ("succeeded", 1)
        assert [event.message for event in rig.events("outputs", job_id)] == [
            "could not collect its outputs yet, and will try again",
            "could not collect its outputs",
            "collected its outputs: 2 files, 11B",
        ]

    def test_outputs_can_be_had_once_a_missing_mount_is_there(self, rig, near, project):
        job_id, _ = rig.running(workdir=project)
        near.before["collect"].append(NotSetUp("mount it on the worker"))
        near.end(job_id, output=MODEL)
        assert "mount it" in outputs_in(rig, job_id, "failed", steps=3).message
        collections.current(rig.context, job_id, retry=True)
        outputs_in(rig, job_id, "ready")

    def test_a_retry_that_is_stopped_before_it_starts_hides_no_outputs(
        self, rig, near, project, monkeypatch
    ):
        job_id, _ = rig.running(workdir=project, retries=1)
        create = near.create

        def create_pending(launch):
            seen = replace(create(launch), state=AttemptState.PENDING)
            near.runs[launch.name].sighting = seen
            return seen

        monkeypatch.setattr(near, "create", create_pending)
        near.end(job_id, "failed", MODEL)
        rig.reach(job_id, "pending")
        rig.client.stop(job_id)
        rig.reach(job_id, "stopped")
        assert outputs_in(rig, job_id, "ready").files == len(MODEL)
        assert stored_files(rig, job_id) == MODEL

    def test_a_refusal_is_final(self, rig, near, project):
        job_id, _ = rig.running(workdir=project)
        near.before["collect"].append(Rejected("the results were cleared"))
        near.end(job_id)
        assert "cleared" in outputs_in(rig, job_id, "unavailable").message

    @pytest.mark.parametrize(
        "last", [PlatformError("cut off"), File("short", BytesIO(b"12"), size=3)], ids=repr
    )
    def test_a_try_that_is_cut_short_leaves_nothing_in_storage(self, rig, near, project, last):
        def files():
            yield "first", b"1"
            if isinstance(last, Exception):
                raise last
            yield last

        job_id, _ = rig.running(workdir=project)
        near.end(job_id, output=files)
        rig.run_until(lambda: "collect" in near.calls)
        assert (rig.client.get(job_id).outputs.state, objects(rig)) == ("collecting", [])

    def test_a_frozen_worker_s_late_try_is_neither_shown_nor_kept(self, sql_rig, near, monkeypatch):
        rig, frozen, thaw = sql_rig, threading.Event(), threading.Event()

        def slowly():
            yield "stale", b"1"
            frozen.set()
            thaw.wait(60)

        job_id = ended_uncollected(rig, near, slowly)
        collections.current(rig.context, job_id)
        monkeypatch.setattr("pcm.store.collections.renew", lambda *_: None)
        late = rig.spawn(rig.run, Duty.COLLECT, "near")
        assert frozen.wait(60)
        near.last_run(job_id).output = MODEL
        outputs_in(rig, job_id, "ready", pace=30, worker=rig.add_worker())
        thaw.set()
        late.result()
        assert stored_files(rig, job_id) == MODEL
        assert len(objects(rig)) == len(MODEL) + 1

    def test_a_worker_that_shuts_down_leaves_its_transfers_to_another(self, rig, near, project):
        def shut_down():
            rig.kill(rig.workers[0])
            rig.add_worker()

        near.before["stage"].append(shut_down)
        near.before["collect"].append(shut_down)
        job_id, _ = rig.running(workdir=project)
        near.end(job_id, output=MODEL)
        # These few seconds are less than a lease.
        outputs_in(rig, job_id, "ready", steps=5)
        assert near.calls == ["stage", "stage", "create", "collect", "collect"]
        assert (stored_files(rig, job_id), len(objects(rig))) == (MODEL, len(MODEL) + 1)

    def test_what_cannot_be_a_file_of_the_folder_is_left_out_and_named(self, rig, near):
        def files():
            yield Skipped("latest", "is a link")
            yield from [("a", b"1"), ("a", b"2"), ("a/b", b"3"), ("c/d", b"4"), ("c", b"5")]

        job_id = finished(rig, near, files)
        assert stored_files(rig, job_id) == {"a": b"1", "c/d": b"4"}
        assert "which is a link, and 3 more" in rig.client.get(job_id).outputs.message

    @pytest.mark.parametrize(
        ("limits", "words"),
        [({"max_files": 5}, "more than 5 files"), ({"max_size": "4Mi"}, "total more than 4")],
    )
    def test_endless_outputs_are_given_up_at_the_limit(self, rig, near, limits, words):
        rig.restart(outputs=limits)
        job_id, _ = rig.running()
        endless = ((f"part{number}", bytes(2**20)) for number in range(10**9))
        near.end(job_id, output=lambda: endless, has_outputs=True)
        assert words in outputs_in(rig, job_id, "failed").message
        assert objects(rig) == []

    def test_an_unsafe_path_from_an_adapter_stores_nothing(self, rig, near):
        job_id, _ = rig.running()
        near.end(job_id, output={"ok": b"", "../../etc/passwd": b""}, has_outputs=True)
        assert "not a plain path" in outputs_in(rig, job_id, "failed", pace=300).message
        assert objects(rig) == []

    def test_a_bad_metrics_file_is_reported_and_still_collected(self, rig, near):
        text = json.dumps({"loss": float("nan"), "epochs": 3}).encode()
        job = rig.client.get(finished(rig, near, {"metrics.json": text}))
        assert (job.metrics, job.outputs.files) == ({"epochs": 3}, 1)
        assert "loss" in job.outputs.message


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


def test_outputs_expire_but_not_while_a_live_job_needs_them(sql_rig, near):
    rig = sql_rig
    output = {"metrics.json": b'{"loss": 1}'}
    needed, unneeded = finished(rig, near, output), finished(rig, near, output)
    reader = rig.submit(inputs={"weights": needed}, hold=True)
    rig.run_for(91 * DAY, pace=91 * DAY)
    job = rig.client.get(unneeded)
    assert (job.outputs.state, job.metrics) == ("expired", {"loss": 1})
    assert stored_files(rig, needed) == output
    assert all(needed in key for key in objects(rig))
    with pytest.raises(Refused, match="end of their retention"):
        rig.submit(inputs={"weights": unneeded})

    rig.client.stop(reader)
    outputs_in(rig, needed, "expired", pace=3600)
    assert objects(rig) == []


def test_trouble_with_storage_is_shown_without_its_location(rig, near, far, project, caplog):
    """Users and viewers read these messages through the server."""
    source, damaged = finished(rig, near), finished(rig, near, {"private-name": b"1"})
    rig.context.storage.put(next(x for x in objects(rig) if damaged in x), BytesIO(b"2"))
    misled = rig.reach(rig.submit(inputs={"weights": damaged}, platforms="far"), "failed")
    running, _ = rig.running(workdir=project)
    folder = rig.config.storage_location
    shutil.rmtree(folder / "jobs")
    starved = rig.reach(rig.submit(inputs={"weights": source}, platforms="far"), "failed")
    waiting = rig.submit(workdir=project)
    shutil.rmtree(folder)
    folder.write_text("a file is in the way")
    near.end(running, output=MODEL)

    uncollected = rig.run_until(lambda: (x := rig.client.get(running).outputs) and x.message)

    shown = [uncollected, *(x.reason.message for x in (misled, starved, rig.client.get(waiting)))]
    assert all("storage" in each for each in shown), shown
    assert not [each for each in shown if str(folder) in each or "private-name" in each]
    assert f"cannot use the storage {folder}" in caplog.text
