import pytest

from pcm.emulators.modelarts import ModelArtsEmulator
from pcm.emulators.object_store import SiteStore
from tests.emulators.modelarts.test_modelarts_api import JOBS, Client, refusal, site

TRAIN = b"import sys; print('trained', *sys.argv[1:])"
CODE = "/home/ma-user/modelarts/user-job-dir/code"


@pytest.fixture
def store(object_store, bucket):
    store = SiteStore(object_store.url, object_store.access_key, object_store.secret_key)
    store.write_folder(bucket, "", {"code/train.py": TRAIN, "code/.env": b"", "data/x": b"1"})
    return store


@pytest.fixture
def emu(request, store):
    with ModelArtsEmulator(run_for=None, store=store, **getattr(request, "param", {})) as emulator:
        yield emulator


@pytest.fixture
def api(emu):
    with Client(emu) as client:
        yield client


@pytest.fixture
def v2(bucket):
    def channel(name, key):
        remote = {"obs": {"obs_url": f"/{bucket}/{key}/"}}
        return {"name": name, "access_method": "env", "remote": remote}

    return {
        "code_dir": f"/{bucket}/code/",
        "boot_file": f"/{bucket}/code/train.py",
        "inputs": [channel("IN", "data")],
        "outputs": [channel("OUT", "out"), channel("KEPT", "kept")],
    }


@pytest.fixture
def v1(bucket):
    keys = {"app": "code/", "boot_file": "code/train.py", "data": "data/", "train": "out/"}
    return {f"{name}_url": f"/{bucket}/{key}" for name, key in keys.items()}


def test_a_job_gets_its_code_and_inputs_and_each_output_goes_to_obs(emu, api, store, bucket, v2):
    id = api.create(**v2, command=f'python {CODE}/train.py > "$OUT/log"; cp "$IN/x" "$KEPT"')
    inputs = "/home/ma-user/modelarts/inputs"
    assert set(emu.received(id)) == {f"{CODE}/train.py", f"{CODE}/.env", f"{inputs}/IN/x"}
    assert emu.run(id).phase == "succeeded"
    assert store.read_folder(bucket, "out") == {"log": b"trained\n"}
    assert store.read_folder(bucket, "kept") == {"x": b"1"}


def test_a_missing_boot_file_or_input_is_refused(api, bucket, v2):
    assert refusal(api.submit(**v2 | {"boot_file": f"/{bucket}/code/no.py"})) == (400, "2791")
    v2["inputs"][0]["remote"]["obs"]["obs_url"] = f"/{bucket}/dat"
    assert refusal(api.submit(**v2)) == (400, "2791")


@pytest.mark.parametrize(("limit", "fits"), [("max_code_files", 2), ("max_code_bytes", len(TRAIN))])
def test_a_job_whose_code_is_over_a_limit_fails(emu, api, v2, limit, fits):
    setattr(emu, limit, fits)
    assert emu.job(api.create(**v2)).active
    setattr(emu, limit, fits - 1)
    assert emu.job(api.create(name="pcm-2", **v2)).phase == "failed"


def test_outputs_are_in_obs_once_a_reply_shows_the_end(emu, api, store, bucket, v2):
    emu.run_for, emu.writes = 0, lambda job: {"name": job.name.encode()}
    assert api.read(f"{JOBS}/{api.create(**v2)}")["status"]["phase"] == "Completed"
    assert store.read_folder(bucket, "out") == {"name": b"pcm-1"}


def test_outputs_can_reach_obs_after_the_end(emu, api, store, bucket, v2):
    emu.uploads_at_end = False
    id = api.create(**v2)
    emu.write_output(id, {"a": b"1"}, output="KEPT")
    emu.finish(id, "stopped")
    assert store.read_folder(bucket, "kept") == {}
    emu.upload_outputs(id)
    assert store.read_folder(bucket, "kept") == {"a": b"1"}


@site(api="v1")
def test_on_v1_only_the_launcher_fetches_the_code(emu, api, bucket, v1):
    def log(name, command, spec_id=1):
        reply = api.submit_legacy(name, **v1, user_command=command, spec_id=spec_id)
        return emu.run(str(reply.json()["job_id"])).log

    launcher = "bash /home/work/run_train.sh"
    assert log("a", "ls /home/work/user-job-dir") == b""
    assert log("b", f"{launcher} python code/train.py 1") == b"trained 1\n"
    on_ascend = f"{launcher} s3://{bucket}/code/ code/train.py /tmp/log 2"
    assert log("c", on_ascend, spec_id=3) == b"trained 2\n"


@site(api="v1")
def test_on_v1_what_a_job_wrote_is_under_its_train_url(emu, api, store, bucket, v1):
    id = str(api.submit_legacy(**v1).json()["job_id"])
    assert emu.received(id)["/home/work/user-job-dir/code/train.py"] == TRAIN
    emu.write_output(id, {"a": b"1"})
    emu.finish(id)
    assert store.read_folder(bucket, "out") == {"a": b"1"}
