"""Files through the shared folder. The adapter contract has the cases that all platforms share."""

import json
from contextlib import closing

import pytest
from pydantic import ValidationError

from pcm.platforms import Folder, Kind, NoCapacity, Rejected, Unreachable, Work
from tests.support.cloudbrain import IMAGE, ON_HOSTS, with_shared_folder
from tests.support.contract import Rig, Subject
from tests.support.staged_runs import Run


@pytest.fixture
def sharing(tmp_path):
    subject = Subject(
        stage=with_shared_folder,
        features=frozenset({"emulator"}),
        works={Kind.TRAIN: Work(image=IMAGE, script="train.py")},
    )
    with with_shared_folder(tmp_path) as stage, closing(Rig(subject, stage)) as rig:
        yield rig


def files_with(folder, text):
    return [path for path in folder.rglob("*") if path.is_file() and text in path.read_text()]


@pytest.mark.parametrize(
    "field", [{"workdir": True}, {"inputs": ("a",)}, {"resume": True}, {"secrets": ("A",)}]
)
def test_without_a_shared_folder_the_objection_names_the_setting(rig, field):
    objection = rig.adapter.abilities.objection(Work(image=IMAGE, command="true", **field))

    assert objection.endswith("(set its shared_folder)")
    assert not rig.adapter.abilities.collects


def test_the_path_on_the_hosts_needs_the_path_on_the_worker(connect):
    with pytest.raises(ValidationError, match="needs shared_folder"):
        connect(shared_folder_on_hosts="/mnt/pcm")


def test_a_job_mounts_only_its_own_folders_by_their_paths_on_the_hosts(sharing):
    run = Run(sharing, "true", workdir={"a": ""}, inputs={"weights": {}}).create()

    launch, volumes = run.launch, sharing.emulator.job(run.job.id).request["volumes"]
    assert [tuple(each["hostPath"].values()) for each in volumes] == [
        (f"{ON_HOSTS}/{launch.run_name}/files/workdir", "/code", False),
        (f"{ON_HOSTS}/{launch.name}/output", "/model", False),
        (f"{ON_HOSTS}/{sharing.site.prefix}{launch.job_id}-0.checkpoint", "/pcm/checkpoint", False),
        (f"{ON_HOSTS}/{launch.run_name}/files/inputs/weights", "/pcm/input_weights", True),
    ]


def test_a_plain_job_that_leaves_outputs_says_so(sharing):
    run = Run(sharing, 'echo {} > "${PCM_OUTPUT:?}/metrics.json"').to_end()

    assert run.ending.has_outputs
    assert run.collect() == {"metrics.json": "{}\n"}


def test_a_host_path_that_the_job_named_is_never_collected(sharing):
    run = Run(
        sharing, 'touch "${PCM_OUTPUT:?}/a" "${PCM_CHECKPOINT:?}/b"', output=ON_HOSTS
    ).to_end()

    assert not run.ending.has_outputs
    assert run.collect(Folder.CHECKPOINT) == {"b": ""}
    with pytest.raises(Rejected, match="leave output out"):
        run.collect()


def test_a_secret_is_not_in_the_jobs_record_and_its_file_goes_when_the_job_ends(sharing):
    run = Run(sharing, "true", secrets={"TOKEN": "hunter2"}).create()
    (file,) = files_with(sharing.stage.shared, "hunter2")

    assert "hunter2" not in json.dumps(sharing.emulator.job(run.job.id).request)
    assert file.parents[1].stat().st_mode & 0o077 == 0
    sharing.stop(run.job)
    assert not files_with(sharing.stage.shared, "hunter2")


def test_a_refused_job_leaves_no_secret(sharing):
    sharing.emulator.overloaded = True

    with pytest.raises(NoCapacity):
        Run(sharing, "true", secrets={"TOKEN": "hunter2"}).create()
    assert not files_with(sharing.stage.shared, "hunter2")


def test_no_job_is_created_while_the_folder_is_not_mounted(sharing):
    sharing.stage.shared.rmdir()

    with pytest.raises(Rejected, match="correct the setting shared_folder of east"):
        Run(sharing, "true", workdir={}).stage()
    with pytest.raises(Unreachable, match="cannot write to"):
        Run(sharing, "true").create()
    assert not sharing.emulator.jobs()
