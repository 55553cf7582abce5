"""Staging, collecting and discarding, with failures at each step."""

import itertools
import os
from dataclasses import replace

import pytest
from pydantic import ValidationError

from pcm.domain.errors import StorageUnavailable
from pcm.domain.transfers.files import File
from pcm.domain.transfers.outputs import Folder
from pcm.platforms import Inbound, NotReady, PlatformError, Rejected
from pcm.storage.s3 import S3Storage

BROUGHT = ({"train.py": b"print(1)"}, {"w": {"a": b"1", "b/c": b"2"}}, {"epoch": b"7"})
HOUR = 3600
NO_STORE = dict.fromkeys(("storage_url", "storage_access_key", "storage_secret_key"))


class Crash(BaseException):
    pass


def crash_after(monkeypatch, requests):
    """Let this many requests to the store through, and die before the last one's reply is read."""
    call, count = S3Storage._call, itertools.count(1)

    def call_then_crash(*arguments, **options):
        reply = call(*arguments, **options)
        if next(count) == requests:
            raise Crash
        return reply

    monkeypatch.setattr(S3Storage, "_call", call_then_crash)


def of_run(rig, launch):
    """Return the store's files, with the names that differ from run to run taken out."""
    return {
        path.replace(launch.run_name, "").replace(launch.job_id, ""): content
        for path, content in rig.objects().items()
        if launch.run_name in path or launch.job_id in path
    }


def test_staging_can_die_after_any_request_and_be_repeated(connect, site, monkeypatch):
    rig = connect(site)
    whole = rig.staged(*BROUGHT)
    for requests in itertools.count(1):
        launch, files = rig.prepare(*BROUGHT)
        with monkeypatch.context() as patch:
            crash_after(patch, requests)
            try:
                rig.adapter.stage(launch, files)
                break
            except Crash:
                pass
        assert rig.adapter.stage(launch, files) == whole.staged
        assert of_run(rig, launch) == of_run(rig, whole)
    assert requests > 5


def test_staging_again_leaves_the_checkpoint_that_the_job_has_written(connect, site, bucket):
    rig = connect(site)
    launch, files = rig.prepare(*BROUGHT)
    notes, folder = rig.adapter.stage(launch, files), f"site/pcm/checkpoints/{launch.job_id}-0"
    rig.emulator.store.write_folder(bucket, folder, {"epoch": b"8", "new": b""})
    assert rig.adapter.stage(launch, files) == notes
    assert rig.objects(folder) == {"epoch": b"8", "new": b""}


@pytest.mark.parametrize("brought", [{"epoch": b"7"}, {}])
def test_a_call_that_is_overtaken_leaves_the_checkpoint_too(connect, bucket, brought):
    rig = connect("v2")
    launch, files = rig.prepare(checkpoint=brought)
    folder = f"site/pcm/checkpoints/{launch.job_id}-0"
    rig.emulator.store.write_folder(bucket, folder, {"best": b"old"})

    def slow_checkpoint():
        rig.adapter.stage(launch, files)
        rig.emulator.store.write_folder(bucket, folder, {"epoch": b"8", "best": b"new"})
        yield from files.checkpoint()

    rig.adapter.stage(launch, replace(files, checkpoint=slow_checkpoint))
    assert rig.objects(folder) == {"epoch": b"8", "best": b"new"}


def test_discarding_removes_only_what_was_staged_for_the_run(connect, site, monkeypatch, bucket):
    rig = connect(site)
    other, launch = rig.staged(*BROUGHT), rig.staged(*BROUGHT)
    others, job = of_run(rig, other), rig.ended(launch, {"model": b"1"})
    with monkeypatch.context() as patch:
        crash_after(patch, 1)
        with pytest.raises(Crash):
            rig.adapter.discard(launch)
    rig.adapter.discard(replace(launch, name="", staged=None))
    rig.adapter.discard(launch)
    assert not rig.objects(f"site/pcm/runs/{launch.run_name}")
    assert (of_run(rig, other), rig.collect(job, launch)) == (others, {"model": b"1"})


@pytest.mark.parametrize(
    ("broken", "why"),
    [
        ({"storage_secret_key": "wrong"}, "refused the keys"),
        ({"storage_secret_key": "${NOT_SET_ANYWHERE}"}, "NOT_SET_ANYWHERE is not set"),
    ],
)
def test_a_failing_store_concerns_only_the_jobs_that_use_it(connect, site, broken, why):
    healthy = connect(site)
    launch = healthy.staged(*BROUGHT)
    job, rig = healthy.ended(launch, {"a": b""}), connect(site, beside=healthy, **broken)
    for call in (
        lambda: rig.staged(*BROUGHT),
        lambda: rig.collect(job, launch),
        lambda: rig.adapter.discard(launch),
    ):
        with pytest.raises(PlatformError, match=f"the site's object store .*{why}") as raised:
            call()
        assert raised.type is PlatformError
    rig.emulator.store.write_folder(rig.bucket, "code", {"a.py": b""})
    plain, _ = rig.prepare(code=f"s3://{rig.bucket}/code", script="a.py", command=None)
    rig.adapter.probe()
    assert not rig.adapter.status(rig.create(plain)).over


@pytest.mark.parametrize("part", ["workdir", "inputs", "checkpoint"])
def test_a_failure_of_pcms_own_storage_passes_unchanged(connect, part):
    class Unreadable:
        def read(self, size):
            raise StorageUnavailable("PCM's disk is gone")

    def files():
        yield File("a", Unreadable(), 1)

    rig = connect("v2")
    inbound = Inbound(**{part: {"w": files} if part == "inputs" else files})
    with pytest.raises(StorageUnavailable, match="PCM's disk"):
        rig.adapter.stage(rig.prepare()[0], inbound)
    assert not rig.objects()


def test_a_run_stays_where_it_was_staged_when_the_prefix_changes(connect, site, bucket):
    before = connect(site)
    launch = before.staged({}, command='echo 1 > "${PCM_OUTPUT:?}/a"')
    rig = connect(site, beside=before, storage_url=f"s3://{bucket}/moved")
    assert rig.collect(rig.run(launch)[0], launch) == {"a": b"1\n"}
    rig.adapter.discard(launch)
    assert not rig.objects("site/pcm/runs")


def test_without_a_store_workdir_is_ruled_out_with_a_remedy(connect, site):
    rig = connect(site, **NO_STORE)
    launch, _ = rig.prepare({})
    assert not rig.adapter.abilities.collects
    with pytest.raises(Rejected, match=r"does not take a workdir \(set its storage_url"):
        rig.create(launch)


@pytest.mark.parametrize("key", ["site", "site/pcm/", "site/pcm/runs/x", "site/pcm/outputs/"])
@pytest.mark.parametrize("field", ["code", "datasets", "output"])
def test_a_job_cannot_name_the_folders_of_other_jobs(connect, site, bucket, field, key):
    rig, reference = connect(site), f"s3://{bucket}/{key}"
    launch, _ = rig.prepare(**{field: (reference,) if field == "datasets" else reference})
    with pytest.raises(Rejected, match="in or above the folders of its storage_url"):
        rig.create(launch)


def test_v1_refuses_a_workdir_over_the_sites_limit_before_it_sends_anything(connect):
    rig = connect("v1", v1_max_code_size="20kB")
    with pytest.raises(Rejected, match=r"takes 20,000 bytes of code \(its v1_max_code_size\)"):
        rig.staged({"data": os.urandom(20_000)}, {"w": {"a": b""}})
    assert not rig.objects()


@pytest.mark.parametrize("site", ["v2", "v1"])
def test_a_workdir_is_not_bound_by_the_sites_limit_on_the_number_of_files(connect, site):
    rig = connect(site)
    rig.emulator.max_code_files = 3
    launch = rig.staged(dict.fromkeys("abcde", b""), command="test -f e")
    assert rig.run(launch)[1].exit_code == 0


@pytest.mark.parametrize("site", ["v2", "v1"])
def test_modelarts_does_not_read_a_folder_that_the_job_named(connect, site, bucket):
    rig = connect(site)
    rig.emulator.store.write_folder(bucket, "theirs", {"secret": b"1"})
    launch = rig.staged({}, output=f"obs://{bucket}/theirs", command='touch "${PCM_OUTPUT:?}/a"')
    job, _ = rig.run(launch)
    with pytest.raises(Rejected, match="the job's own output"):
        rig.collect(job, launch)
    assert set(rig.objects("theirs")) == {"a", "secret"}


def test_a_modelarts_job_that_brought_nothing_has_nothing_to_collect(connect):
    rig = connect("v2")
    launch, _ = rig.prepare()
    job, _ = rig.run(launch)
    assert rig.collect(job, launch, Folder.CHECKPOINT) == {}
    with pytest.raises(Rejected, match="only a job with workdir"):
        rig.collect(job, launch)


@pytest.mark.parametrize("site", ["v2", "v1"])
def test_modelarts_is_given_time_to_upload_without_trusting_its_times(connect, site, clock, bucket):
    rig = connect(site, output_lag="1h")
    launch = rig.staged({})
    job = rig.ended(launch, {})
    rig.emulator.forget(job.id)
    for name in "ab":
        with pytest.raises(NotReady):
            rig.collect_once(job, launch)
        clock.now += HOUR
        rig.emulator.store.write_folder(bucket, f"site/pcm/outputs/{launch.run_name}", {name: b""})
    with pytest.raises(NotReady):
        rig.collect_once(job, launch)
    clock.now += HOUR
    assert rig.collect_once(job, launch) == {"a": b"", "b": b""}


def test_an_object_whose_name_is_unsafe_is_skipped(connect):
    rig = connect("v2")
    launch = rig.staged({})
    job = rig.ended(launch, {"a": b"1", "b\x7fc": b"2"})
    why = "has a backslash or a control character in its name"
    assert rig.collect(job, launch) == {"a": b"1", "b\x7fc": why}


def test_modelarts_uses_its_signing_keys_for_obs_unless_they_are_temporary(connect, object_store):
    keys = {"access_key": object_store.access_key, "secret_key": object_store.secret_key}
    own = {"storage_access_key": None, "storage_secret_key": None, "password": None, **keys}
    launch, files = connect("v2").prepare({})
    assert connect("v2", **own).adapter.stage(launch, files)
    with pytest.raises(ValidationError, match="is required with a storage_url"):
        connect("v2", **own, security_token="t")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"storage_url": "s3://key:secret@bucket"}, "expected s3://BUCKET/PREFIX"),
        ({"storage_url": "s3://bucket/a b"}, "expected s3://BUCKET/PREFIX"),
        ({"storage_url": "s3://bucket/../a"}, "expected s3://BUCKET/PREFIX"),
        ({"storage_url": None}, "needs a storage_url"),
        ({"storage_secret_key": None}, "is required with a storage_url"),
        ({"storage_endpoint": None}, "is required with a storage_url"),
        ({"storage_endpoint": "ftp://obs"}, "expected a host"),
    ],
)
def test_unusable_settings_are_refused(connect, settings, message):
    with pytest.raises(ValidationError, match=message):
        connect("v2", **settings)
