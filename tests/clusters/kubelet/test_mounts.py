"""What a job sees of its volume claims, and what it may do under Pod Security."""

import pytest

from pcm.platforms import AttemptState, Rejected
from tests.clusters.kubelet import images
from tests.clusters.kubelet.jobs import ended, log_of, start

pytestmark = pytest.mark.cluster

RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


@pytest.mark.parametrize("image", [images.DASH, images.BUSYBOX])
def test_a_misspelt_folder_fails_the_job_is_named_and_is_not_created(rig, stage, image):
    volume = stage.claim("vol")
    (volume / "data").mkdir()
    fields = {"datasets": ("vol/data", "vol/dtaa"), "models": ("vol/a b/$(x) *",)}
    seen = ended(rig, start(rig, "true", image, code="vol/scr", output="vol/out", **fields))
    assert (seen.state, seen.started_at) == (AttemptState.FAILED, None)
    assert seen.message == (
        "code vol/scr does not exist; dataset vol/dtaa does not exist;"
        " model vol/a b/$(x) * does not exist"
    )
    assert [each.name for each in volume.iterdir()] == ["data"]


def test_a_job_sees_only_its_own_folders_and_its_output_is_created(rig, stage):
    volume = stage.claim("vol")
    for name in ("src/train.sh", "数据/words", "weights.pt", "private/key"):
        (volume / name).parent.mkdir(exist_ok=True)
        (volume / name).write_text(name)
    command = """set -e
        cat train.sh /dataset/words /model/0 > /output/read
        [ -e /model/1/read ] && [ ! -e /pcm ]
        if touch /dataset/new; then exit 1; fi"""
    fields = {"datasets": ("vol/数据",), "models": ("vol/weights.pt", "vol/runs/1")}
    job = start(rig, command, code="vol/src", output="vol/runs/1", **fields)
    assert ended(rig, job).state == AttemptState.SUCCEEDED
    assert (volume / "runs/1/read").read_text() == "src/train.sh数据/wordsweights.pt"


def test_a_first_run_may_read_the_folder_above_its_output_on_a_locked_down_image(connect, stage):
    volume = stage.claim("vol", mode="ReadWriteOncePod")
    (volume / "words.txt").write_text("hello\n")
    main = {"name": "main", "securityContext": {"readOnlyRootFilesystem": True}}
    rig = connect(security="restricted", pod_patch={"spec": {"containers": [main]}})
    command = "read -r word < /dataset; [ -d /model/1 ] && echo $word > /output/read"
    fields = {"datasets": ("vol/words.txt",), "models": ("vol/runs",), "output": "vol/runs/1"}
    seen = ended(rig, start(rig, command, images.ONLY_SH, **fields))
    assert (seen.state, seen.message) == (AttemptState.SUCCEEDED, None)
    assert (volume / "runs/1/read").read_text() == "hello\n"


def test_a_restricted_namespace_names_the_setting_and_with_it_the_job_runs(connect, stage):
    stage.label_namespace(RESTRICTED)
    volume = stage.claim("vol")
    # The job's user cannot look into this folder, but the kubelet can mount what is inside it.
    (volume / "closed/data").mkdir(parents=True)
    (volume / "closed").chmod(0o700)
    fields = {"datasets": ("vol/closed/data",), "output": "vol/out"}

    with pytest.raises(Rejected, match="set `security: restricted`"):
        start(connect(), "true", **fields)

    job = start(rig := connect(security="restricted"), "id -u; touch /output/x; sleep 1", **fields)
    assert ended(rig, job).state == AttemptState.SUCCEEDED
    assert (log_of(rig, job), (volume / "out/x").exists()) == ("1000\n", True)


def test_an_image_that_runs_as_root_where_no_user_is_named_fails_with_the_remedy(connect):
    patch = {"spec": {"securityContext": {"runAsUser": None, "runAsGroup": None}}}
    rig = connect(security="restricted", pod_patch=patch)
    assert "set `runAsUser` in `pod_patch`" in ended(rig, start(rig, "true")).message


def test_an_image_name_that_is_not_valid_fails_the_job(rig, stage):
    job = start(rig, "true", "pcm.test/Torch::2")
    assert "InvalidImageName" in ended(rig, job).message
    assert stage.pods(job) == []
