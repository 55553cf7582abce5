from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.emulators.faults import Garbage
from pcm.platforms import Kind, NoCapacity, OutcomeUnknown, Rejected, Unreachable, Work

UNKNOWN_ERROR = Garbage(b'{"errorCode":7777,"errorMsg":"busy"}')
WORK = Work(image="registry.example.test/ml/torch:2.1", script="train.py")


def launch(rig, spec="a100-1", centre="east", **fields):
    offers = rig.adapter.specs().offers
    offer = next(each for each in offers if (each.source_id, each.centre) == (spec, centre))
    return replace(rig.launch(replace(WORK, **fields)), offer=offer)


def task(rig, **fields):
    return rig.emulator.job(rig.create(launch(rig, **fields)).id).request["tasks"][0]


def locations(mounts):
    return [(each["bucket"], each["objectKey"], each["containerPath"]) for each in mounts]


def test_a_job_goes_to_the_centre_and_pool_of_its_spec(rig):
    sent = task(rig, centre="west", nodes=3)
    assert (sent["resourceSpecId"], sent["centerID"]) == ("a100-1", ["west+21"])
    assert (sent["replicaNum"], sent["nodeCount"]) == (1, 3)


def test_references_become_mounts(rig):
    sent = task(
        rig,
        code="s3://src/j/master.zip",
        datasets=("s3://data/猫 狗/", "s3://data/b"),
        models=("s3://zoo/bert",),
        output="s3://out/run1/",
    )
    assert locations([sent["code"], *sent["datasets"], *sent["models"], sent["output"]]) == [
        ("src", "j/master.zip", "/tmp/code/master.zip"),
        ("data", "猫 狗/", "/tmp/dataset/0"),
        ("data", "b", "/tmp/dataset/1"),
        ("zoo", "bert", "/tmp/pretrainmodel"),
        ("out", "run1/", "/tmp/output"),
    ]
    assert (sent["code"]["isNeedUnzip"], sent["models"][0]["isNeedUnzip"]) == (True, False)
    assert sent["code"]["endPoint"] == sent["output"]["getBackEndpoint"] == "s3.example.test"
    assert sent["envVariables"]["PCM_DATASET"] == "/tmp/dataset"


def test_npu_training_mounts_under_cache(rig):
    sent = task(rig, spec="ascend910-1", centre="west", code="s3://src/j")
    assert sent["code"]["containerPath"] == "/cache/code"
    assert sent["envVariables"]["PCM_OUTPUT"] == "/cache/output"


def test_a_script_in_the_code_is_the_boot_file(rig):
    params = (("lr", "1e-4"), ("tag", "a,b $(x)\n学"))
    sent = task(rig, code="s3://src/j", params=params)
    assert (sent["command"], sent["bootFile"], sent["runParams"]) == ("", "train.py", dict(params))


@pytest.mark.parametrize(
    ("settings", "kind"), [({"script_as": "command"}, Kind.TRAIN), ({}, Kind.SERVICE)]
)
def test_otherwise_a_script_and_its_params_are_a_command(connect, settings, kind):
    sent = task(connect(**settings), kind=kind, code="s3://src/j", params=(("tag", "a b"),))
    assert sent["command"] == "cd /tmp/code || exit; python train.py '--tag=a b'"
    assert sent["bootFile"] == ""


def test_time_limits_are_in_milliseconds(connect):
    rig = connect(notebook_idle_limit="30m")
    sent = task(rig, kind=Kind.NOTEBOOK, script=None, max_runtime=timedelta(hours=4))
    assert sent["autoStopDuration"] == (4 * 60 + 10) * 60_000
    assert sent["noActAutoShutDownTimeout"] == 1_800_000
    sent = task(rig, kind=Kind.SERVICE, port=8000)
    assert (sent["autoStopDuration"], sent["endpoints"][0]["port"]) == (-1, 8000)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"code": "/home/me/src"}, 'code must look like s3://bucket/key, not "/home/me/src"'),
        ({"kind": Kind.SERVICE, "nodes": 2}, "does not run more than one node for service jobs"),
        (
            {"kind": Kind.SERVICE, "framework": "triton"},
            "does not let you choose a serving framework",
        ),
        ({"kind": Kind.NOTEBOOK}, "does not run a script for notebook jobs"),
        ({"env": (("CODE_URL", "x"),)}, "sets CODE_URL itself"),
        ({"internet": True, "centre": "west"}, "internet"),
        ({"image": "img-east", "centre": "west"}, "not at west pool 21 .* only at east pool 18"),
        ({"image": "img9"}, "lists no image img9"),
    ],
)
def test_what_would_not_be_honoured_is_rejected_unsent(rig, fields, reason):
    with pytest.raises(Rejected, match=reason):
        rig.create(launch(rig, **fields))
    assert rig.emulator.calls["create"] == 0


def test_an_image_id_is_sent_where_the_image_is(rig):
    sent = task(rig, image="img-east")
    assert (sent["imageId"], sent["imageUrl"]) == ("img-east", "")


def test_a_failed_image_check_sends_no_create(rig):
    rig.faults.inject(UNKNOWN_ERROR, on="images")
    with pytest.raises(Unreachable):
        rig.create(launch(rig, image="img1"))
    assert rig.emulator.calls["create"] == 0


@pytest.mark.parametrize(
    ("code", "error"), [(7001, Rejected), (7002, NoCapacity), (7003, OutcomeUnknown)]
)
def test_only_a_configured_code_means_that_nothing_was_created(connect, code, error):
    rig = connect(rejected_codes=["7001"], no_capacity_codes=[7002])
    rig.faults.inject(Garbage(b'{"errorCode":%d}' % code), on="create")
    with pytest.raises(error, match=f"C2Net error {code}"):
        rig.create()
