"""Jobs that bring files to C2Net and ModelArts, from submit to the collected bytes."""

import json
from contextlib import ExitStack

import pytest

from pcm.services.transfers import collections
from tests.support import site_stores

IMAGE = "registry.example.test/ml/torch:2.1"
TRAIN = """
import json, os, pathlib, sys

epochs = pathlib.Path(os.environ["PCM_CHECKPOINT"], "epochs")
epochs.write_text((epochs.read_text() if epochs.exists() else "") + os.environ["PCM_ATTEMPT"])
output = pathlib.Path(os.environ["PCM_OUTPUT"])
(output / "model").write_text(pathlib.Path("data").read_text() + epochs.read_text())
(output / "metrics.json").write_text(json.dumps({"loss": 0.5}))
sys.exit(os.environ["PCM_ATTEMPT"] in os.environ.get("FAIL_ON", ""))
"""


@pytest.fixture
def platform(object_store, bucket):
    """Return a function that starts a site, and gives its emulator and its further settings."""
    with ExitStack() as stack:

        def platform(site, **settings):
            emulator = stack.enter_context(site_stores.emulator_of(site, object_store, bucket))
            return emulator, site_stores.store_settings(site, object_store, bucket) | settings

        yield platform


@pytest.fixture
def job(tmp_path):
    (tmp_path / "train.py").write_text(TRAIN)
    (tmp_path / "data").write_text("epochs ")
    return {"image": IMAGE, "workdir": str(tmp_path), "resources": {"cards": 1}}


def run_next(rig, emulator):
    """Wait for a job to reach the site, and run its command there."""
    record = rig.run_until(lambda: next((each for each in emulator.jobs() if each.active), None))
    return site_stores.run(emulator, record.id)


def outputs(rig, job_id):
    def is_ready():
        summary = rig.client.get(job_id).outputs
        return summary and summary.state == "ready"

    rig.run_until(is_ready)
    files = collections.files_of(rig.context.storage, collections.current(rig.context, job_id))
    return {file.path: file.data.read(file.size).decode() for file in files()}


@pytest.mark.parametrize(("site", "epochs"), [("c2net", "1"), ("v2", "01"), ("v1", "01")])
def test_a_project_is_sent_retried_collected_and_discarded(
    build, platform, job, bucket, site, epochs
):
    emulator, _ = entry = platform(site)
    rig = build(site=entry)
    job_id = rig.submit(**job, retries=1, env={"FAIL_ON": "0"})
    assert [run_next(rig, emulator).exit_code for _ in range(2)] == [1, 0]
    assert outputs(rig, job_id) == {
        "model": f"epochs {epochs}",
        "metrics.json": json.dumps({"loss": 0.5}),
    }
    assert rig.client.get(job_id).metrics == {"loss": 0.5}
    assert emulator.store.read_folder(bucket, "site/pcm/runs")
    rig.advance(2 * 86_400)
    rig.run_until(lambda: not emulator.store.read_folder(bucket, "site/pcm/runs"), pace=60)


def test_outputs_and_a_checkpoint_go_from_one_site_to_another(build, platform, job):
    cloud, grid = platform("v2"), platform("c2net")
    rig = build(cloud=cloud, grid=grid)
    first = rig.submit(**job, platforms=["cloud"])
    run_next(rig, cloud[0])
    rig.reach(first, "succeeded")
    command = 'python train.py && cp "$PCM_INPUT_BASE/model" "${PCM_OUTPUT:?}/base"'
    second = rig.submit(
        **job, platforms=["grid"], command=command, inputs={"base": first}, resume=first
    )
    run_next(rig, grid[0])
    found = outputs(rig, second)
    assert (found["base"], found["model"]) == ("epochs 0", "epochs 00")


@pytest.mark.parametrize("site", ["c2net", "v2"])
def test_a_broken_store_fails_its_job_and_holds_up_no_other(build, platform, job, site):
    rig = build(site=platform(site, storage_secret_key="wrong"))
    staged = rig.submit(**job)
    rig.running(image=IMAGE, resources={"cards": 1})
    assert "the site's object store cannot be used" in rig.client.get(staged).reason.message
    rig.reach(staged, "failed", pace=10)
    assert rig.platform("site").health == "ok"


def test_a_job_that_would_have_no_checkpoint_on_modelarts_is_warned(build, platform, job):
    rig = build(cloud=platform("v2"))
    document = {"user": "alice", "command": "python train.py --to=$PCM_CHECKPOINT", **job}
    assert not rig.client.submit(document).warnings
    del document["workdir"]
    assert [each.code for each in rig.client.submit(document).warnings] == ["checkpoint_not_kept"]
