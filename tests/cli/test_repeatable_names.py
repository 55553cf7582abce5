"""Runs real workers against the platforms that accept a second job of the same name."""

import pytest

from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.cloudbrain import CloudBrainEmulator
from pcm.emulators.faults import DropReply, HttpError
from tests.support.cluster import QUICK
from tests.support.waiting import eventually

JOB = {
    "image": "registry.example.test/ml/torch:2.1",
    "script": "train.py",
    "params": {"lr": "1e-4"},
    "resources": {"card": "A100"},
    "code": {"grid": "s3://src/resnet", "brain": "/mnt/src/resnet"},
    "dataset": {"grid": "s3://data/imagenet", "brain": "/mnt/data/imagenet"},
}


@pytest.fixture
def sites():
    with C2NetEmulator() as grid, CloudBrainEmulator() as brain:
        yield {"grid": grid, "brain": brain}


def submit_to_each(pcm, sites):
    quick = QUICK | {"request_timeout": "3s", "lookup_grace": "1s"}
    pcm.configure(platforms={name: site.settings() | quick for name, site in sites.items()})
    pcm.up()
    return [pcm.json("submit", pcm.job(**JOB, platforms=[name]))["id"] for name in sites]


@pytest.mark.parametrize(
    ("fault", "creates"), [(DropReply(), 1), (HttpError(502), 2)], ids=["reply-lost", "not-made"]
)
def test_one_document_runs_once_on_each_after_an_unknown_outcome(sites, pcm, fault, creates):
    for site in sites.values():
        site.faults.inject(fault, on="create")

    assert pcm("wait", *submit_to_each(pcm, sites), "--timeout", "90s").returncode == 0

    for site in sites.values():
        assert [job.phase for job in site.jobs()] == ["succeeded"]
        assert site.calls["create"] == creates
    assert dict(sites["grid"].jobs()[0].params) == {"lr": "1e-4"}
    assert sites["brain"].jobs()[0].command.endswith("python train.py --lr=1e-4")


def test_a_duplicate_that_is_listed_only_after_the_resend_is_stopped(sites, pcm):
    def phases():
        return [sorted(job.phase for job in site.jobs()) for site in sites.values()]

    for site in sites.values():
        site.run_for, site.faults.listing_delay = None, 3600
        site.faults.inject(DropReply(), on="create")
    submit_to_each(pcm, sites)
    eventually(lambda: phases() == [["running", "running"]] * 2)

    for site in sites.values():
        site.faults.listing_delay = 0

    eventually(lambda: phases() == [["running", "stopped"]] * 2)
    followed = {job["attempts"][0]["remote_id"] for job in pcm.json("list")}
    assert followed == {job.id for site in sites.values() for job in site.jobs() if job.active}
