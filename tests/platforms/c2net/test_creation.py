import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.emulators.faults import Garbage
from pcm.platforms import Kind, NoCapacity, OutcomeUnknown, Rejected, Unreachable, Work
from pcm.platforms.errors import QueueFull, QueueRejected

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
        ("zoo", "bert", "/tmp/pretrainmodel/bert"),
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
    ("code", "error"),
    [
        (7001, Rejected),
        (7002, NoCapacity),
        (7003, QueueRejected),
        (7004, QueueFull),
        (7005, OutcomeUnknown),
    ],
)
def test_only_a_configured_code_means_that_nothing_was_created(connect, code, error):
    rig = connect(
        rejected_codes=["7001"],
        no_capacity_codes=[7002],
        queue_rejected_codes=[7003],
        queue_full_codes=[7004],
    )
    rig.faults.inject(Garbage(b'{"errorCode":%d}' % code), on="create")
    with pytest.raises(error, match=f"C2Net error {code}") as caught:
        rig.create()
    assert caught.type is error


def test_a_code_cannot_have_two_meanings(connect):
    with pytest.raises(ValueError, match="7001 is in both rejected_codes and queue_full_codes"):
        connect(rejected_codes=[7001], queue_full_codes=[7001])


@pytest.mark.parametrize("fields", [{"image": "img-east"}, {"internet": True}])
def test_what_only_this_pool_lacks_leaves_the_other_pools_open(rig, fields):
    with pytest.raises(QueueRejected):
        rig.create(launch(rig, centre="west", **fields))
    assert rig.create(launch(rig, centre="east", **fields))


def test_a_refused_list_of_own_images_does_not_leave_a_job_waiting(rig):
    rig.emulator.lists_user_images = False
    with pytest.raises(QueueRejected, match="only at east"):
        rig.create(launch(rig, centre="west", image="img-east"))
    with pytest.raises(Rejected, match=r"no image mine .* public ones, .* 9010"):
        rig.create(launch(rig, image="mine"))


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize(("spec", "root"), [("a100-1", "/tmp"), ("ascend910-1", "/cache")])
@pytest.mark.parametrize(
    ("key", "name"), [("sets/猫 狗/", "猫 狗"), ("sets/mnist.ZIP", "mnist"), ("sets/..", "0")]
)
def test_the_c2net_package_finds_the_inputs_where_the_variables_say(
    rig, copied, spec, root, key, name
):
    inputs = {"code": "s3://b/v2.zip", "datasets": (f"s3://b/{key}",), "models": ("s3://b/bert",)}
    job = rig.create(launch(rig, spec, "west", **inputs))
    found = rig.emulator.prepared_inputs(job.id, copied)
    variables = rig.emulator.job(job.id).env
    assert variables["PCM_DATASET"] == f"{root}/dataset/{name}"
    assert found == {
        f"{root}/code": "v2.zip",
        variables["PCM_DATASET"]: key,
        variables["PCM_MODEL"]: "bert",
    }


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("key", ["train.zip", "train"])
def test_several_datasets_keep_their_numbers_for_the_c2net_package(rig, copied, key):
    job = rig.create(launch(rig, datasets=(f"s3://a/a/{key}", f"s3://b/b/{key}")))
    assert rig.emulator.job(job.id).env["PCM_DATASET"] == "/tmp/dataset"
    found = rig.emulator.prepared_inputs(job.id, copied)
    assert found == {"/tmp/dataset/0": f"a/{key}", "/tmp/dataset/1": f"b/{key}"}


def test_a_folder_among_archives_arrives_only_where_inputs_are_mounted(rig):
    job = rig.create(launch(rig, datasets=("s3://a/train.zip", "s3://c/x")))
    assert list(rig.emulator.prepared_inputs(job.id)) == ["/tmp/dataset/0", "/tmp/dataset/1"]
    assert list(rig.emulator.prepared_inputs(job.id, copied=True)) == ["/tmp/dataset/0"]


def test_the_c2net_package_leaves_a_mounted_model_packed(rig):
    job = rig.create(launch(rig, models=("s3://b/bert.zip",)))
    assert list(rig.emulator.prepared_inputs(job.id)) == ["/tmp/pretrainmodel/bert.zip"]


def test_the_files_of_an_ended_job_are_left_at_its_centre(rig):
    job = rig.create(launch(rig, output="s3://out/run1/"))
    rig.stage.start(job)
    rig.stage.finish(job, "succeeded")
    assert rig.poll([job])[job.id].over
    assert rig.emulator.calls["transfer"] == 0


@pytest.mark.parametrize("kind", [Kind.TRAIN, Kind.SERVICE])
def test_a_command_runs_in_the_shell_that_it_names(rig, kind):
    command = "words=(a b)  # an array\necho ${words[1]}\nexit 7"
    line = task(rig, kind=kind, script=None, command=command, shell="bash")["command"]
    done = subprocess.run(["sh", "-c", line], capture_output=True, check=False)
    assert (done.stdout, done.returncode) == (b"b\n", 7)


def test_only_a_job_of_one_node_is_told_its_rank_and_master(rig):
    one, several = task(rig)["envVariables"], task(rig, nodes=2)["envVariables"]
    names = ("PCM_NUM_NODES", "PCM_NODE_RANK", "PCM_MASTER_ADDR")
    assert [one[name] for name in names] == ["1", "0", "127.0.0.1"]
    assert [several.get(name) for name in names] == ["2", None, None]
    assert 1024 < int(one["PCM_MASTER_PORT"]) < 32768
