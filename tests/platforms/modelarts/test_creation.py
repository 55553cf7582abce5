import json
import os
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from pcm import JobSpec
from pcm.platforms import Kind, Rejected, Work
from tests.support.modelarts import NOTEBOOK, TRAINING


def sent(rig, work):
    return rig.emulator.job(rig.create(rig.launch(work)).id)


def urls(channels):
    return {each["name"]: each["remote"]["obs"]["obs_url"] for each in channels}


@pytest.mark.parametrize("scheme", ["s3://", "obs://", "/"])
def test_a_job_file_runs_its_script_in_the_downloaded_code(connect, api, scheme, tmp_path):
    document = JobSpec(
        user="alice",
        image="pcm/torch:2.1",
        script="train.py",
        params={"tag": "a, $(b) '学'"},
        resources={"card": "A100"},
        code={"east": f"{scheme}bucket/my code"},
        dataset={"east": f"{scheme}bucket/data/"},
    )
    folder = tmp_path / "my code"
    folder.mkdir()
    (folder / "train.py").write_text("import json, sys; print(json.dumps(sys.argv[1:]))")
    rig = connect(api, code_root=str(tmp_path), v1_code_fetch="touch fetched")

    record = sent(rig, document.work_on("east"))

    assert rig.launch().offer.card == "A100"
    if api == "v2":
        algorithm = record.request["algorithm"]
        places = [
            algorithm["code_dir"],
            algorithm["boot_file"],
            *urls(algorithm["inputs"]).values(),
        ]
    else:
        places = [record.request["config"][key] for key in ("app_url", "boot_file_url", "data_url")]
    assert places == ["/bucket/my code/", "/bucket/my code/train.py", "/bucket/data/"]
    environment = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}", **record.env}
    printed = subprocess.check_output(["sh", "-c", record.command], env=environment, cwd=tmp_path)
    assert json.loads(printed) == ["--tag=a, $(b) '学'"]
    assert (tmp_path / "fetched").exists() == (api == "v1")


def test_a_v2_command_gets_its_code_as_an_input_and_does_not_run_without_it(connect, tmp_path):
    record = sent(connect(), Work(image="a/b:1", code="/bucket/code", command="true\ntouch ran"))
    assert urls(record.request["algorithm"]["inputs"]) == {"PCM_CODE": "/bucket/code/"}
    environment = {"PATH": os.defpath, "PCM_CODE": str(tmp_path / "absent")}
    done = subprocess.run(["sh", "-c", record.command], env=environment, cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert not list(tmp_path.rglob("ran"))


def test_v2_names_each_input_and_output_in_a_variable(connect):
    work = replace(
        TRAINING, datasets=("/b1/d", "s3://b2"), models=("/b1/m.ckpt",), output="/b1/out", nodes=2
    )
    record = sent(connect(), work)
    algorithm = record.request["algorithm"]
    inputs = {"PCM_DATASET": "/b1/d", "PCM_DATASET_2": "/b2/", "PCM_MODEL": "/b1/m.ckpt"}
    assert urls(algorithm["inputs"]) == inputs
    assert urls(algorithm["outputs"]) == {"PCM_OUTPUT": "/b1/out/"}
    assert (record.command.split("; ")[-1], record.nodes) == ("python train.py", 2)


def test_v1_hands_the_job_its_addresses_in_obs(connect):
    rig = connect("v1")
    work = replace(TRAINING, datasets=("/b1/d/",), output="obs://b1/out", nodes=2)
    job = rig.create(rig.launch(rig.stage.reporting(work)))
    _, variables = rig.stage.received(job)
    assert (variables["PCM_DATASET"], variables["PCM_OUTPUT"]) == ("s3://b1/d/", "s3://b1/out/")
    record = rig.emulator.job(job.id)
    assert (record.request["config"]["train_url"], record.nodes) == ("/b1/out/", 2)


@pytest.mark.parametrize(
    ("api", "work", "words"),
    [
        ("v2", replace(TRAINING, internet=True), "does not guarantee internet access"),
        ("v2", replace(TRAINING, code="algo:V1"), "an OBS path"),
        ("v2", replace(TRAINING, code="/bucket/a/.."), "an OBS path"),
        ("v2", replace(TRAINING, env=(("A", "x" * 4097),)), "over 4096"),
        ("v2", replace(TRAINING, env=tuple((f"V{n}", "") for n in range(99))), "at most 100"),
        ("v2", replace(TRAINING, output="/b1/o", env=(("PCM_OUTPUT", "x"),)), "PCM_OUTPUT"),
        (
            "v2",
            replace(NOTEBOOK, env=(("A", "1"),)),
            "does not set environment variables for notebook jobs",
        ),
        ("v1", Work(image="a/b:1", code="/b1/code", command="make"), "only with a script"),
        ("v1", replace(TRAINING, models=("/b1/m",)), "does not attach models"),
        ("v1", replace(TRAINING, datasets=("/b1/d", "/b1/e")), "only one dataset"),
    ],
)
def test_what_cannot_be_carried_is_refused_unsent(connect, api, work, words):
    rig = connect(api)
    with pytest.raises(Rejected, match=words):
        sent(rig, work)
    assert rig.emulator.calls["create"] == 0


def test_the_platforms_timer_goes_off_after_max_runtime(connect):
    record = sent(connect(), replace(TRAINING, max_runtime=timedelta(hours=2)))
    assert record.request["spec"]["auto_stop"] == {"time_unit": "HOURS", "duration": 3}


@pytest.mark.parametrize(("minutes", "lease"), [(None, 4320), (1, 60), (120, 125), (9999, 4320)])
def test_a_notebooks_lease_is_within_the_platforms_bounds(connect, minutes, lease):
    work = replace(NOTEBOOK, max_runtime=minutes and timedelta(minutes=minutes))
    assert sent(connect(), work).request["duration"] == lease * 60_000


@pytest.mark.parametrize(
    ("pool", "flavor"),
    [
        ({"pool": "pool0001", "pool_card": "910"}, {"flavor_id": "modelarts.pool.visual.xlarge"}),
        ({"pool": "pool-cpu"}, {}),
    ],
)
def test_a_v2_pool_has_flavours_of_its_own(connect, pool, flavor):
    resource = sent(connect(**pool), TRAINING).request["spec"]["resource"]
    assert resource == {"pool_id": pool["pool"], "node_count": 1, **flavor}


def test_a_v1_pool_takes_the_flavours_code(connect):
    config = sent(connect("v1", pool="pool0001", pool_card="910"), TRAINING).request["config"]
    assert (config["pool_id"], config["flavor"]) == ("pool0001", {"code": "modelarts.example.1npu"})
    assert "spec_id" not in config


def test_configured_notebook_flavours_replace_those_of_training(connect):
    rig = connect(notebook_flavors=[{"flavor": "modelarts.vm.cpu.2u", "cpu": 2, "memory": "8Gi"}])
    offers = [each for each in rig.adapter.specs().offers if Kind.NOTEBOOK in each.kinds]
    assert [(each.cpu, each.kinds) for each in offers] == [(2, {Kind.NOTEBOOK})]
    assert sent(rig, NOTEBOOK).request["flavor"] == "modelarts.vm.cpu.2u"
