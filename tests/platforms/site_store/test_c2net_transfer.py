import math
from dataclasses import replace

import pytest

from pcm.emulators.c2net import transfers
from pcm.emulators.faults import DropReply
from pcm.platforms import Kind, NotReady, PlatformError, Rejected

WRITTEN = {"a": b"1", "b/c": b"2"}


@pytest.fixture
def rig(connect):
    return connect("c2net")


def ended(rig, files=WRITTEN, **fields):
    """Return a job that brought no files and has ended, and its launch."""
    launch, _ = rig.prepare(**fields)
    return rig.ended(launch, files), launch


def test_a_transfer_is_started_once_and_then_followed(rig):
    rig.emulator.moving_for = math.inf
    job = ended(rig)
    for _ in range(3):
        with pytest.raises(NotReady):
            rig.collect_once(*job)
    assert rig.emulator.calls["move"] == 1


def test_a_transfer_that_starts_by_itself_is_left_alone(rig):
    rig.emulator.transfers_start_themselves = True
    assert (rig.collect_once(*ended(rig)), rig.emulator.calls["move"]) == (WRITTEN, 0)


def test_another_worker_goes_on_after_the_reply_to_the_start_is_lost(rig, connect):
    rig.faults.inject(DropReply(), on="move")
    job = ended(rig)
    with pytest.raises(PlatformError):
        rig.collect_once(*job)
    assert connect("c2net", beside=rig).collect_once(*job) == WRITTEN


def test_a_failed_transfer_counts_as_a_try_and_is_repeated(rig):
    rig.emulator.transfer_mishaps = ["failed"]
    job = ended(rig)
    with pytest.raises(PlatformError, match="failed: the connection to the centre was reset"):
        rig.collect(*job)
    assert rig.collect_once(*job) == WRITTEN


@pytest.mark.parametrize("mishap", ["nothing", "not_found"])
def test_nothing_to_move_is_believed_only_the_third_time(rig, mishap):
    rig.emulator.transfer_mishaps = [mishap] * 2
    assert rig.collect(*ended(rig)) == WRITTEN
    rig.emulator.empty_transfer = mishap
    assert (rig.collect(*ended(rig, {})), rig.emulator.calls["move"]) == ({}, 6)


def test_the_centre_is_given_time_to_find_the_files(connect, clock):
    rig = connect("c2net", output_lag="1m")
    rig.emulator.transfer_mishaps = ["nothing"] * 2
    job = ended(rig)
    for _ in range(6):
        with pytest.raises(NotReady):
            rig.collect_once(*job)
    assert rig.emulator.calls["move"] == 2
    clock.now += 30
    assert rig.collect(*job) == WRITTEN


def test_files_in_the_data_service_are_named_and_not_reported_as_none(rig):
    rig.emulator.uses_data_service = True
    job, launch = ended(rig)
    with pytest.raises(Rejected, match=f"data service, as data-{job.id}"):
        rig.collect(job, launch)


def test_files_in_another_store_are_not_reported_as_none(rig, connect):
    elsewhere = connect("c2net", beside=rig, storage_endpoint="s3.example.test")
    launch, _ = rig.prepare()
    job = elsewhere.ended(launch, WRITTEN)
    with pytest.raises(Rejected, match=r"of another store, s3\.example\.test"):
        rig.collect(job, launch)


def test_another_stores_bucket_is_named_when_the_configured_store_lacks_it(rig, connect):
    elsewhere = connect("c2net", beside=rig, storage_endpoint="s3.example.test")
    rig.emulator.transfer_bucket = "only-there"
    launch, _ = rig.prepare()
    job = elsewhere.ended(launch, WRITTEN)
    with pytest.raises(PlatformError, match=r"only-there/.* of another store, s3\.example\.test"):
        rig.collect(job, launch)


def test_a_destination_that_follows_the_jobs_output_is_not_read(rig, bucket, monkeypatch):
    rig.emulator.store.write_folder(bucket, "theirs", {"secret": b"1"})
    assert rig.collect(*ended(rig, output=f"s3://{bucket}/theirs")) == WRITTEN
    monkeypatch.setattr(transfers, "_key", lambda record: record.task.output.object_key)
    with pytest.raises(Rejected, match="may also hold other jobs' files"):
        rig.collect(*ended(rig, output=f"s3://{bucket}/theirs"))


def test_a_destination_that_is_a_whole_bucket_is_not_read(rig, monkeypatch):
    monkeypatch.setattr(transfers, "_key", lambda record: "/")
    with pytest.raises(PlatformError, match="no usable destination"):
        rig.collect(*ended(rig))


def test_a_service_takes_a_workdir_too(rig):
    launch = rig.staged({"a": b"1"}, kind=Kind.SERVICE, command='cp a "$PCM_OUTPUT"')
    job, _ = rig.run(launch)
    assert rig.collect(job, launch) == {"a": b"1"}


def test_a_secret_cannot_take_the_name_of_one_of_c2nets_variables(rig):
    launch, _ = rig.prepare(secrets=("CODE_URL",))
    with pytest.raises(Rejected, match="C2Net sets CODE_URL itself"):
        rig.create(replace(launch, secrets={"CODE_URL": "x"}))
