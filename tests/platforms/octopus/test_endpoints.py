"""Notebooks and model deployments."""

from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.emulators.faults import ErrorReply
from pcm.platforms import AttemptState, Kind, NoCapacity, PlatformError, Rejected
from tests.support.octopus import WORKS


@pytest.fixture(params=["native", "gateway"])
def dialect(request):
    return request.param


def create(rig, kind, **fields):
    return rig.create(rig.launch(replace(WORKS[kind], **fields)))


def test_a_notebook_gets_its_inputs_and_answers_below_the_site(rig):
    inputs = {"code": "algo-7f3a:V1", "datasets": ("ds-19c2:V3",), "env": (("A", "1"),)}
    job = create(rig, Kind.NOTEBOOK, max_runtime=timedelta(hours=3), **inputs)
    record = rig.emulator.job(job.id)
    expected = {"algorithmId": "algo-7f3a", "datasetId": "ds-19c2", "datasetVersion": "V3"}
    assert expected.items() <= record.request.items()
    assert (record.request["autoStopDuration"], record.env["A"]) == (3 * 3600 + 300, "1")
    rig.stage.start(job)
    assert rig.adapter.status(job).endpoint == f"{rig.emulator.url}/notebook_{job.id}_task0"


def test_a_deployment_names_its_model_and_the_site_that_has_it(rig):
    request = rig.emulator.job(create(rig, Kind.SERVICE).id).request
    expected = {"modelId": "m1", "modelVersion": "V1", "modelFrame": "pytorch"}
    assert {**expected, "domain": rig.emulator.url}.items() <= request.items()


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (Kind.SERVICE, {"image": "img1"}),
        (Kind.SERVICE, {"port": 8000}),
        (Kind.SERVICE, {"framework": None}),
        (Kind.SERVICE, {"framework": "mindspore"}),
        (Kind.NOTEBOOK, {"code": "algo-7f3a:V1/src"}),
        (Kind.NOTEBOOK, {"params": (("a", "1"),)}),
        (Kind.NOTEBOOK, {"nodes": 2}),
    ],
)
def test_what_cannot_be_honoured_is_rejected_unsent(rig, kind, fields):
    with pytest.raises(Rejected):
        create(rig, kind, **fields)
    assert rig.emulator.calls["create"] == 0


@pytest.mark.parametrize("kind", [Kind.SERVICE, Kind.NOTEBOOK])
def test_an_empty_balance_is_no_capacity(rig, kind):
    rig.emulator.balance = 0
    with pytest.raises(NoCapacity):
        create(rig, kind)


@pytest.mark.parametrize(
    "see",
    [lambda rig, job: rig.poll([job])[job.id], lambda rig, job: rig.adapter.find(job)[0]],
    ids=["poll", "find"],
)
def test_a_failed_deployment_is_removed_before_it_is_reported_as_ended(rig, see):
    job = rig.create(rig.launch(rig.subject.works[Kind.SERVICE]))
    rig.stage.start(job)
    rig.stage.finish(job, "failed")
    rig.faults.inject(ErrorReply(10001), on="stop")
    with pytest.raises(PlatformError, match="10001"):
        see(rig, job)
    assert see(rig, job).state == AttemptState.FAILED
    assert rig.emulator.job(job.id).stop_requests == 1
