from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.domain.jobs.document import JobSpec
from pcm.emulators.faults import ErrorReply
from pcm.platforms import (
    BadCredentials,
    Kind,
    NameTaken,
    NoCapacity,
    OutcomeUnknown,
    QueueRejected,
    Rejected,
)

native_only = pytest.mark.parametrize("dialect", ["native"])


def created(rig, kind=Kind.TRAIN, **fields):
    return rig.emulator.job(rig.create(rig.launch(replace(rig.subject.works[kind], **fields))).id)


def test_a_document_with_references_by_platform_lands_in_its_fields(rig):
    document = JobSpec(
        image="registry.example.org/ml/torch:2.1",
        code={"east": "algo-7f3a:V1", "openi": "demo/master"},
        dataset={"east": "ds-19c2:V3", "openi": "5b1e0c"},
        script="train.py",
        params={"lr": "1e-4", "tag": "a,b"},
    )
    job = rig.emulator.job(rig.create(rig.launch(document.work_on("openi"))).id)
    expected = {
        "image_url": "registry.example.org/ml/torch:2.1",
        "branch_name": "master",
        "boot_file": "train.py",
        "dataset_uuid_str": "5b1e0c",
    }
    assert expected.items() <= job.request.items()
    assert dict(job.params) == {"lr": "1e-4", "tag": "a,b"}
    assert job.active


@pytest.mark.parametrize(
    "fields",
    [
        {"code": "demo/master/src/train.py"},
        {"code": "demo/master", "script": "./src/train.py"},
        {"code": "alice:demo/master/src/", "script": "train.py"},
    ],
)
def test_the_boot_file_is_the_script_within_the_codes_folder(rig, fields):
    launch = rig.launch(JobSpec(image="img1", **fields).work_on("openi"))
    assert rig.emulator.job(rig.create(launch).id).request["boot_file"] == "src/train.py"


def test_a_job_in_any_repository_is_found_followed_and_stopped_by_its_name_and_id(rig):
    rig.emulator.repos["alice/other"] = {"fix/lr": {"train.py"}}
    job = rig.create(rig.launch(replace(rig.subject.works[Kind.TRAIN], code="other/fix%2Flr")))
    assert rig.emulator.job(job.id).request["branch_name"] == "fix/lr"
    assert [each.id for each in rig.adapter.find(replace(job, scope={}))] == [job.id]
    assert rig.stop(replace(job, scope={})).over


@native_only
def test_code_can_name_another_owner(rig):
    rig.emulator.repos["lab/shared"] = {"main": {"train.py"}}
    assert created(rig, code="lab:shared/main").active
    with pytest.raises(Rejected, match="alice/shared"):
        created(rig, code="shared/main")


def test_lists_of_inputs_and_a_count_of_nodes_are_carried(rig):
    rig.emulator.datasets.add("77aa")
    job = created(rig, datasets=("5b1e0c", "77aa"), models=("m1",), nodes=2)
    assert job.request["dataset_uuid_str"] == "5b1e0c;77aa"
    assert (job.request["pretrain_model_id_str"], job.nodes) == ("m1", 2)


@pytest.mark.parametrize(
    ("spec", "wanted", "sent"),
    [("11", None, 2), ("11", True, 2), ("11", False, 0), ("14", None, 0)],
)
def test_the_internet_is_asked_for_by_default_where_the_spec_has_it(rig, spec, wanted, sent):
    offer = next(each for each in rig.adapter.specs().offers if each.source_id == spec)
    launch = rig.launch(replace(rig.subject.works[Kind.TRAIN], internet=wanted))
    job = rig.create(replace(launch, offer=offer))
    assert rig.emulator.job(job.id).request["has_internet"] == sent


@pytest.mark.parametrize(
    "fields",
    [
        {"script": None, "command": "true"},
        {"env": (("A", "1"),)},
        {"output": "results"},
        {"image": None},
        {"image": "https://registry.example.org/torch"},
        {"code": "demo"},
        {"code": "../master"},
        {"code": "demo/master/../x"},
        {"code": "demo/master//etc"},
        {"script": "train.sh"},
        {"script": "/train.py"},
        {"script": "../train.py"},
        {"datasets": ("5b1e0c;77aa",)},
        {"kind": Kind.SERVICE, "params": (("a", "1"),)},
        {"kind": Kind.SERVICE, "port": 8080},
    ],
)
def test_what_cannot_be_honoured_is_rejected_unsent(rig, fields):
    with pytest.raises(Rejected):
        created(rig, **fields)
    assert rig.emulator.calls["create"] == 0


def test_a_service_gets_its_own_port_where_the_account_may_choose(connect):
    rig = connect(custom_ports=True)
    rig.emulator.custom_endpoints = True
    assert "port" not in created(rig, Kind.SERVICE, port=8000).request
    assert created(rig, Kind.SERVICE, port=8080).request["port"] == 8080
    with pytest.raises(Rejected, match="8000 to 8800"):
        created(rig, Kind.SERVICE, port=80)


@native_only
@pytest.mark.parametrize(("hours", "limit"), [(0.5, 1), (6, 7), (48, -1)])
def test_a_notebooks_time_limit_outlasts_its_max_runtime(rig, hours, limit):
    job = created(rig, Kind.NOTEBOOK, max_runtime=timedelta(hours=hours))
    assert job.request["time_limit"] == limit


def test_a_full_limit_and_an_empty_balance_are_no_capacity(rig):
    rig.emulator.limit = 1
    job = rig.running()
    with pytest.raises(NoCapacity, match="2004"):
        rig.create()
    rig.stage.finish(job, "succeeded")
    rig.emulator.balance = 0
    with pytest.raises(NoCapacity, match="2006"):
        rig.create()


@pytest.mark.parametrize(
    ("code", "error"),
    [
        (99, OutcomeUnknown),
        (2010, OutcomeUnknown),
        (9009, OutcomeUnknown),
        (500, OutcomeUnknown),
        (2029, NameTaken),
        (2023, NoCapacity),
        (9002, NoCapacity),
        (2003, QueueRejected),
        (2016, QueueRejected),
        (2009, Rejected),
        (2014, Rejected),
        (9001, Rejected),
        (403, Rejected),
        (422, Rejected),
        (401, BadCredentials),
    ],
)
def test_a_refused_create_is_read_by_its_code(rig, code, error):
    rig.faults.inject(ErrorReply(code))
    with pytest.raises(error, match=str(code)) as caught:
        rig.create()
    assert type(caught.value) is error
    assert rig.emulator.calls["create"] == 1
