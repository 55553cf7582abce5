"""Collecting outputs from a platform that fails when the test says, and their retention."""

import json
import shutil
import threading
from dataclasses import replace
from io import BytesIO

import pytest

from pcm.domain.duties import Duty
from pcm.domain.errors import Refused
from pcm.platforms import (
    AttemptState,
    File,
    NotSetUp,
    PlatformError,
    Rejected,
    Skipped,
)
from pcm.services.transfers import collecting, collections
from tests.support.transfers import (
    DAY,
    MODEL,
    ended_uncollected,
    finished,
    objects,
    outputs_in,
    stored_files,
)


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
            "collected its outputs: 2 files, 11 B",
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
