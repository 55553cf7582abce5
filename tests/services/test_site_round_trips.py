"""A project goes to an emulated Octopus or OpenI through the workers, and its outputs come back."""

import pytest

from pcm.emulators.faults import DropReply, HttpError
from pcm.emulators.openi import OpenIEmulator
from pcm.services.transfers import collections
from tests.support.workdirs import contents_of, make_folder

MODEL = {"model.pt": b"weights", "metrics.json": b'{"loss": 0.5}'}
DAY = 86_400


@pytest.fixture
def project(tmp_path):
    return str(make_folder(tmp_path / "project", {"train.py": "print(1)", ".env": "A=1"}))


@pytest.fixture
def octopus(east):
    east.unpacking_for = east.copying_for = east.zipping_for = 0
    return east


@pytest.fixture
def openi():
    with OpenIEmulator(run_for=None, limit=100) as emulator:
        yield emulator


def finish(rig, site, job_id, remote_id, ending="succeeded"):
    """End a job that wrote `MODEL`, and return the files that reach PCM's storage."""
    site.write_output(remote_id, MODEL)
    site.finish(remote_id, ending)
    rig.run_until(lambda: (outputs := rig.client.get(job_id).outputs) and outputs.state == "ready")
    stored = collections.current(rig.context, job_id)
    return contents_of(collections.files_of(rig.context.storage, stored)())


def test_on_octopus_one_job_trains_and_another_reads_its_model(build, octopus, project):
    rig = build(east=octopus)
    octopus.faults.inject(DropReply(), on="create_algorithm")
    octopus.faults.inject(HttpError(502), on="signed_get")
    train, remote = rig.running(workdir=project)
    assert octopus.code(remote) == {"workdir/train.py": b"print(1)", "workdir/.env": b"A=1"}
    assert finish(rig, octopus, train, remote) == MODEL
    assert rig.client.get(train).metrics == {"loss": 0.5}

    evaluate, remote = rig.running(inputs={"weights": train})
    assert octopus.dataset(remote)["weights/model.pt"] == b"weights"
    assert finish(rig, octopus, evaluate, remote, "failed") == MODEL

    rig.run_for(2 * DAY, pace=DAY)
    assert (list(octopus.algorithms), list(octopus.datasets)) == (["algo-7f3a"], ["ds-19c2"])
    assert (len(octopus.jobs()), len(octopus.models)) == (2, 3)


def test_on_openi_jobs_share_a_branch_and_a_failed_move_is_repeated(build, openi, project):
    rig = build(openi=(openi, {"workdir_repository": "demo"}))
    runs = [
        rig.running(image="ai/torch:2", workdir=project, params={"lr": rate}) for rate in ("1", "2")
    ]
    assert [openi.code(remote)["train.py"] for _, remote in runs] == [b"print(1)"] * 2
    assert openi.calls["git_push"] == 1

    job_id, remote = runs[0]
    openi.moves[remote] = "failed"
    assert finish(rig, openi, job_id, remote) == MODEL
    assert (openi.calls["reschedule"], len(openi.jobs())) == (1, 2)
