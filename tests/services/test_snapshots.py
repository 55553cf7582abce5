"""Submitting jobs with a `workdir`: uploads, admission, warnings and retention."""

import io
import re
from dataclasses import replace
from datetime import timedelta
from unittest import mock

import pytest

from pcm import (
    Client,
    InvalidInput,
    JobSpec,
    KeyConflict,
    NotFound,
    Refused,
    TooLarge,
    Unplaceable,
    read_job,
)
from pcm.client.workdir import packing
from pcm.config import SnapshotSettings
from pcm.domain.duties import Duty
from pcm.domain.errors import StorageUnavailable
from pcm.domain.transfers.snapshots import WorkdirSnapshot
from pcm.services.jobs import intake
from pcm.services.transfers import snapshots
from pcm.storage.folder import FolderStorage
from pcm.store import snapshots as records
from tests.support.rig import JOB, both_ways, statements
from tests.support.workdirs import (
    make_folder,
    stored_archives,
    stored_files,
)

DAY = 24 * 3600
FILES = {"train.py": b"print(1)\n", "data/small.csv": b"a,b\n", "results": None}


@pytest.fixture
def project(tmp_path):
    return make_folder(tmp_path / "project", FILES)


@pytest.fixture
def job(project):
    return JOB | {"workdir": str(project)}


@pytest.fixture
def packs():
    with mock.patch.object(packing, "pack", wraps=packing.pack) as pack:
        yield pack


def digest_of(job):
    return job.document["snapshot"]


def codes(answer):
    # Whether Octopus collects outputs depends on its settings, and is not the subject here.
    return [x.code for x in answer.warnings if x.code != "outputs_not_collected"]


def prune_after(rig, days):
    rig.advance(days * DAY)
    found = re.search(r"snapshots pruned (\d+)", rig.run(Duty.PRUNE))
    return int(found[1]) if found else 0


@both_ways
def test_a_job_gets_the_folder_as_it_was_at_submit(sql_rig, project, job):
    submitted = sql_rig.client.submit(job)
    (project / "train.py").write_text("print(2)\n")

    assert submitted.document["workdir"] == str(project)
    assert stored_files(sql_rig, "alice", digest_of(submitted)) == FILES
    assert digest_of(sql_rig.client.submit(job)) != digest_of(submitted)


def test_workdir_starts_from_the_job_file(rig, project):
    make_folder(
        project, {"jobs/a.yaml": "{user: alice, image: img1, command: x, workdir: ../data}"}
    )

    submitted = rig.client.submit(read_job(project / "jobs/a.yaml"))

    assert stored_files(rig, "alice", digest_of(submitted)) == {"small.csv": b"a,b\n"}


@both_ways
@pytest.mark.parametrize(("size", "times_packed"), [(9 * 2**20, 1), (1, 3)])
def test_an_unchanged_folder_is_uploaded_once_and_if_large_packed_once(
    rig, project, job, packs, size, times_packed
):
    (project / "padding").write_bytes(bytes(size))
    sweep = rig.client.submit_sweep(job | {"sweep": {"grid": {"lr": list(range(20))}}})
    (project / "train.py").touch()
    jobs = [*rig.client.submit_many([job] * 3), rig.client.submit(job)]

    assert len({digest_of(each) for each in [*jobs, *rig.client.get_many([sweep.id])]}) == 1
    assert (packs.call_count, len(stored_archives(rig))) == (times_packed, 1)


@both_ways
def test_each_user_of_a_batch_gets_a_copy_of_their_own(rig, job, packs):
    first, _ = rig.client.submit_many([job, job | {"user": "bob"}])

    assert stored_files(rig, "bob", digest_of(first)) == FILES
    assert (packs.call_count, len(stored_archives(rig))) == (1, 2)
    with pytest.raises(NotFound):
        snapshots.files_of(rig.context, "carol", digest_of(first))


def test_a_change_after_the_first_reading_gives_the_digest_of_what_was_packed(rig, project, job):
    def change_then_pack(*arguments, pack=packing.pack):
        (project / "train.py").write_text("changed")
        return pack(*arguments)

    with mock.patch.object(packing, "pack", change_then_pack):
        submitted = rig.client.submit(job)

    assert stored_files(rig, "alice", digest_of(submitted))["train.py"] == b"changed"
    assert digest_of(rig.client.submit(job)) == digest_of(submitted)


@both_ways
def test_a_jobs_document_can_be_submitted_again_without_the_folder(rig, project, job):
    first = rig.client.submit(job)
    project.rename(project.with_name("moved"))

    assert digest_of(rig.client.submit(first.document)) == digest_of(first)
    with pytest.raises(Refused, match="'bob' has no snapshot"):
        rig.client.submit(first.document | {"user": "bob"})
    with pytest.raises(Refused, match="'bob' has no snapshot"):
        rig.client.plan(first.document | {"user": "bob"})


def test_a_key_names_the_files_too(rig, project, job):
    first = rig.client.submit(job | {"key": "k"})

    assert rig.client.submit(job | {"key": "k"}).id == first.id
    (project / "new.py").touch()
    with pytest.raises(KeyConflict, match="differs in snapshot"):
        rig.client.submit(job | {"key": "k"})


def test_a_workdir_that_nobody_uploaded_is_refused_and_not_read(rig, job):
    with pytest.raises(InvalidInput, match="workdir: the folder has not been uploaded"):
        intake.accept(rig.context, [JobSpec.from_mapping(job)])

    assert (rig.client.list(), stored_archives(rig)) == ([], [])


@both_ways
def test_a_plan_checks_the_folder_and_uploads_nothing(rig, project, job):
    (project / "elsewhere").symlink_to(project.parent)

    plan = rig.client.plan(job)

    assert (plan.platform, codes(plan), stored_archives(rig)) == ("east", ["files_left_out"], [])


def test_a_batch_with_one_folder_past_the_limits_uploads_nothing(rig, tmp_path, job):
    config = replace(rig.config, snapshots=SnapshotSettings(max_files=3))
    rig.client._opened = replace(rig.context, config=config)
    large = make_folder(tmp_path / "large", dict.fromkeys("abcd", ""))

    with pytest.raises(TooLarge, match="has 4 files, and a snapshot may have 3 files"):
        rig.client.submit_many([job, job | {"workdir": str(large)}])
    assert stored_archives(rig) == []


def test_pcms_own_files_are_never_sent(tmp_path, monkeypatch):
    settings = "{database_url: 'sqlite:///jobs.db', storage_url: kept, secret_key_file: key}"
    files = {"pcm.yaml": settings, "home/key": "", "kept/other": "", "key": "", "train.py": ""}
    project = make_folder(tmp_path / "100% mine", files)
    (project / "alias").symlink_to("home/key")
    monkeypatch.setenv("PCM_HOME", str(project / "home"))

    with Client(config=project / "pcm.yaml") as client:
        submitted = client.submit(JOB | {"workdir": str(project)})
        stored = snapshots.files_of(client._context, "alice", digest_of(submitted))

        assert [each.path for each in stored()] == ["train.py"]


def test_workdir_and_code_exclude_each_other_even_at_a_release(rig, job):
    with pytest.raises(InvalidInput, match="workdir: cannot be used with code"):
        rig.client.submit(job | {"code": {"east": "algo-7f3a:V1"}})
    saved = rig.client.submit(job | {"hold": True})
    cluster = {"clusterID": rig.platform("east").cluster_id, "jsonData": '{"id": "algo-7f3a:V1"}'}
    transfer = {"dataType": "code", "results": [{"status": True, "clusters": [cluster]}]}

    with pytest.raises(Unplaceable, match=r"stays saved.*cannot be used with code"):
        rig.client.release(saved.id, {"scheduledDatas": [transfer]})
    assert rig.client.release(saved.id).state == "queued"


def test_a_job_without_a_workdir_costs_no_statement_about_snapshots(rig):
    with statements(rig.db) as seen:
        rig.submit()

    assert not [each for each in seen if "snapshot" in each]


def test_an_archive_that_storage_has_lost_is_uploaded_again(rig, job):
    first = rig.client.submit(job)
    rig.context.storage.delete_under("snapshots")
    with pytest.raises(NotFound, match="is not in the storage"):
        stored_files(rig, "alice", digest_of(first))

    rig.client.submit(job)

    assert stored_files(rig, "alice", digest_of(first)) == FILES


@pytest.mark.parametrize(
    ("fields", "files", "expected"),
    [
        ({"script": "./train.py"}, {}, None),
        ({"script": "/opt/in_the_image.py"}, {}, None),
        ({"script": "trian.py"}, {}, "is not in workdir"),
        ({"script": "fetched.py", "setup": "fetch"}, {}, None),
        ({"script": "train.py"}, {".gitignore": "*.py"}, "is left out of the snapshot"),
    ],
)
def test_a_script_that_the_snapshot_lacks_gets_a_warning(
    rig, project, job, fields, files, expected
):
    make_folder(project, files)

    submitted = rig.client.submit(job | {"command": None} | fields)

    assert codes(submitted) == (["script_missing"] if expected else [])
    assert not expected or expected in submitted.warnings[0].message


@both_ways
def test_a_local_script_that_is_not_sent_gets_a_warning(build, east, project, monkeypatch, way):
    rig = build(east=east, here={"type": "local"})
    monkeypatch.chdir(project)
    job = JOB | {"command": None, "script": "train.py"}

    (warning,) = rig.client.plan(job).warnings
    assert warning.code == "script_not_sent"
    assert "so east may not find it" in warning.message
    assert codes(rig.client.plan(job | {"script": "in_the_image.py"})) == []
    assert codes(rig.client.plan(job | {"code": "algo-7f3a:V1"})) == []
    assert codes(rig.client.plan(job | {"workdir": "."})) == []
    only_here = job | {"image": None, "platforms": "here"}
    assert codes(rig.client.plan(only_here)) == (["script_not_sent"] if way == "http" else [])


def test_a_snapshot_is_kept_until_thirty_days_after_its_last_job_has_ended(sql_rig, job):
    rig = sql_rig
    saved = rig.client.submit(job | {"hold": True})

    assert prune_after(rig, 100) == 0
    rig.client.stop(saved.id)
    assert prune_after(rig, 29) == 0
    copy = rig.client.restart(saved.id)
    assert prune_after(rig, 100) == 0
    rig.client.stop(copy.id)
    assert (prune_after(rig, 31), stored_archives(rig)) == (1, [])

    with pytest.raises(Refused, match="it has expired"):
        rig.client.restart(copy.id)
    assert stored_files(rig, "alice", digest_of(rig.client.submit(job))) == FILES


def test_a_sweeps_retry_uses_its_snapshot_until_that_expires(rig, job):
    stuck = {"max_wait": "1s", "after": [rig.submit(hold=True)], "sweep": {"grid": {"lr": [1]}}}
    sweep = rig.client.submit_sweep(job | stuck)
    first = rig.reach(sweep.jobs[0], "failed")

    second = rig.reach(rig.client.retry_sweep(sweep.id).jobs[0], "failed")

    assert (second.id != first.id, digest_of(second)) == (True, digest_of(first))
    assert prune_after(rig, 31) == 1
    with pytest.raises(Refused, match="it has expired"):
        rig.client.retry_sweep(sweep.id)


def test_the_retention_is_a_setting(rig, job):
    rig.restart(retention={"snapshots": "2d"})
    rig.client.stop(rig.client.submit(job | {"hold": True}).id)

    assert (prune_after(rig, 1), prune_after(rig, 2)) == (0, 1)


def uploaded(rig, job):
    return rig.client._with_snapshots([JobSpec.from_mapping(job)])[0].document


def test_a_pinned_snapshot_is_kept(sql_rig, job):
    rig, document = sql_rig, uploaded(sql_rig, job)
    with rig.db.write() as tx:
        snapshots.pin(tx, "nightly", [document, document])

    assert prune_after(rig, 100) == 0
    with rig.db.write() as tx:
        snapshots.unpin(tx, "nightly")
    assert prune_after(rig, 1) == 1
    with rig.db.write() as tx, pytest.raises(Refused, match="it has expired"):
        snapshots.pin(tx, "nightly", [document])


def test_finding_that_a_snapshot_is_stored_keeps_it_for_the_submit_that_follows(rig, job):
    uploaded(rig, job)
    rig.advance(100 * DAY)
    uploaded(rig, job)

    assert prune_after(rig, 1) == 0


def test_pruning_leaves_a_snapshot_that_a_submit_is_about_to_use(build, east, postgres_url, job):
    rig = build(postgres_url, east=east)
    document = uploaded(rig, job)
    rig.advance(100 * DAY)

    with rig.db.write() as tx:
        snapshots.Needed(tx, [document], lock=True)
        assert rig.spawn(prune_after, rig, 0).result(timeout=60) == 0
        intake.enqueue(tx, rig.config, [document])
    assert prune_after(rig, 1) == 0


def test_an_upload_during_the_deletion_of_the_same_files_survives_it(sql_rig, job):
    rig, document = sql_rig, uploaded(sql_rig, job)
    with rig.db.write() as tx:
        records.expire_unused(tx, tx.now + timedelta(days=1), 1)

    rig.client.submit(job | {"hold": True})

    assert prune_after(rig, 1) == 1
    assert stored_files(rig, "alice", document.snapshot) == FILES


def test_of_two_simultaneous_uploads_one_is_kept(sql_rig, job):
    rig, snapshot = sql_rig, WorkdirSnapshot("0" * 64, 0, 0)

    class Overtaken(io.BytesIO):
        def read(self, size):
            snapshots.store(rig.context, "alice", snapshot, io.BytesIO(b"quicker"))
            return b""

    snapshots.store(rig.context, "alice", snapshot, Overtaken())

    assert prune_after(rig, 1) == 1
    assert [each.size for each in stored_archives(rig)] == [len(b"quicker")]


def test_an_abandoned_upload_is_never_used_and_is_deleted_after_a_day(sql_rig, job):
    rig = sql_rig
    dying = mock.patch.object(records, "finish_upload", side_effect=KeyboardInterrupt)
    with dying, pytest.raises(KeyboardInterrupt):
        rig.client.submit(job)

    assert (prune_after(rig, 0.5), len(stored_archives(rig))) == (0, 1)
    assert (prune_after(rig, 1), stored_archives(rig)) == (1, [])


def test_a_deletion_that_storage_refuses_is_finished_later(rig, job):
    uploaded(rig, job)
    down = mock.patch.object(FolderStorage, "delete_under", side_effect=StorageUnavailable("down"))
    with down:
        assert prune_after(rig, 100) == 0

    assert (prune_after(rig, 1), stored_archives(rig)) == (1, [])
