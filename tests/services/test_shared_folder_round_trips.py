"""Real jobs whose files go through the duties, storage and a shared folder."""

import time

import pytest

from pcm.domain.errors import Refused
from tests.support.cloudbrain import IMAGE, with_shared_folder

LOCAL = {"type": "local"}
TRAIN = """
echo "attempt $PCM_ATTEMPT" >> "${PCM_CHECKPOINT:?}/epochs"
[ "$PCM_ATTEMPT" = 1 ] || exit 1
cat weights "${PCM_CHECKPOINT:?}/epochs" > "${PCM_OUTPUT:?}/model"
"""
MODEL = "sent\nattempt 0\nattempt 1\n"


@pytest.fixture
def project(tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "train.sh").write_text(TRAIN)
    (project / "weights").write_text("sent\n")
    return project


def until(rig, condition):
    """Step until the condition holds, and give the jobs real time meanwhile."""
    return rig.run_until(lambda: condition() or time.sleep(0.05), steps=1000)


def collected(rig, job_id, state="ready"):
    def job_with_outputs():
        job = rig.client.get(job_id)
        return job.state.final and job.outputs and job.outputs.state == state and job

    return until(rig, job_with_outputs)


def downloaded(rig, job_id, folder):
    rig.client.download(job_id, to=folder)
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_plain_job_gets_its_metrics_and_one_that_writes_nothing_is_not_collected(build):
    rig = build(local=LOCAL)
    silent = rig.submit(image=None, command="true")
    job = rig.submit(
        image=None, command="""echo '{"loss": 0.25}' > "${PCM_OUTPUT:?}/metrics.json" """
    )

    assert collected(rig, job).metrics == {"loss": 0.25}
    until(rig, lambda: rig.state(silent) == "succeeded")
    assert [len(rig.events("outputs", each)) for each in (job, silent)] == [1, 0]


def test_a_retry_resumes_and_the_workdir_goes_a_day_later(build, project, tmp_path):
    rig = build(local=LOCAL)
    job = rig.submit(image=None, workdir=str(project), command="sh train.sh", retries=1)
    (project / "weights").write_text("edited after the submit")

    assert collected(rig, job).state == "succeeded"
    rig.advance(2 * 86_400)
    until(rig, lambda: not list(rig.config.home.glob("platforms/**/train.sh")))
    assert downloaded(rig, job, tmp_path / "to") == {"model": MODEL}


def test_a_checkpoint_and_outputs_go_from_local_to_cloudbrain(build, tmp_path):
    with with_shared_folder(tmp_path) as brain:
        rig = build(local=LOCAL, brain=brain.settings())
        save = 'echo 7 > "${PCM_CHECKPOINT:?}/epoch"; echo weights > "${PCM_OUTPUT:?}/w"'
        first = collected(rig, rig.submit(image=None, command=save, platforms="local")).id
        load = 'cat "${PCM_CHECKPOINT:?}/epoch" "$PCM_INPUT_BASE/w" > "${PCM_OUTPUT:?}/model"'
        second = rig.submit(
            image=IMAGE,
            command=load,
            resources={"cards": 1},
            resume=first,
            inputs={"base": first},
        )
        (remote,) = until(rig, brain.emulator.jobs)
        brain.emulator.run(remote.id)

        collected(rig, second)
        assert downloaded(rig, second, tmp_path / "to") == {"model": "7\nweights\n"}


def test_the_storage_folder_is_not_a_jobs_output(build, tmp_path):
    rig = build(local=LOCAL)
    rig.restart(storage_url=str(tmp_path / "storage"))
    command = 'echo {} > "${PCM_OUTPUT:?}/metrics.json"'
    job = rig.submit(image=None, command=command, output=str(tmp_path / "storage"))

    job = collected(rig, job, "unavailable")

    assert job.state == "succeeded"
    assert "where PCM keeps its own files" in job.outputs.message


def test_cloudbrain_without_a_shared_folder_refuses_a_workdir_with_the_remedy(
    build, project, tmp_path
):
    with with_shared_folder(tmp_path) as brain:
        rig = build(brain=brain.emulator)

        with pytest.raises(Refused, match=r"does not take a workdir \(set its shared_folder\)"):
            rig.submit(image=IMAGE, workdir=str(project))
