import zipfile
from io import BytesIO

import pytest

from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.faults import DropReply
from pcm.emulators.object_store import SiteStore
from tests.emulators.c2net.test_c2net_api import Client

FILES = {"model.pt": b"weights", "logs/a.txt": b"a"}
TRAIN = b"import os, sys; open(os.environ['OUT'] + '/args', 'w').write(sys.argv[1])"


@pytest.fixture
def store(object_store):
    return SiteStore(object_store.url, object_store.access_key, object_store.secret_key)


@pytest.fixture
def emu(store, bucket):
    with C2NetEmulator(run_for=None, store=store) as emulator:
        emulator.moving_for, emulator.transfer_bucket = 0, bucket
        yield emulator


@pytest.fixture
def api(emu):
    with Client(emu) as client:
        yield client


@pytest.fixture
def mounts(store, bucket):
    archive = BytesIO()
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("train.py", TRAIN)
    store.write_folder(bucket, "", {"master.zip": archive.getvalue(), "d/x": b"1", "d2/y": b"2"})
    place = {"bucket": bucket, "endPoint": store.url}
    code = {"objectKey": "master.zip", "containerPath": "/tmp/code/master.zip", "isNeedUnzip": True}
    return {
        "code": place | code,
        "datasets": [place | {"objectKey": "d", "containerPath": "/tmp/dataset/d"}],
        "output": {"containerPath": "/tmp/output", "getBackEndpoint": store.url},
    }


@pytest.fixture
def ended(emu, api, mounts):
    id = api.create(**mounts)
    emu.write_output(id, FILES)
    emu.finish(id)
    return id


def info(api, id):
    return api.call("GET", f"trainjob/{id}/modelMigrateInfo")


def move(api, id):
    api.call("POST", f"trainjob/{id}/modelMigrate")
    return info(api, id)


def test_a_command_finds_the_archive_unopened_unless_the_centre_unpacks_it(emu, api, mounts):
    assert set(emu.received(api.create(**mounts))) == {"/tmp/code/master.zip", "/tmp/dataset/d/x"}
    emu.unpacks_code = True
    assert emu.received(api.create(**mounts))["/tmp/code/train.py"] == TRAIN
    emu.copies_data = True
    assert emu.received(api.create(**mounts)) == {}


@pytest.mark.parametrize("wrong", [{"objectKey": "master"}, {"endPoint": "s3.example.test"}])
def test_a_job_fails_if_its_code_cannot_be_fetched(emu, api, mounts, wrong):
    job = emu.job(api.create(code=mounts["code"] | wrong))
    assert (job.phase, "data migration failed" in job.message) == ("failed", True)


def test_a_boot_file_runs_with_its_parameters_and_variables(emu, api, mounts):
    program = {"command": "", "bootFile": "train.py", "runParams": {"lr": "a b"}}
    id = api.create(**mounts, **program, envVariables={"OUT": "/tmp/output"})
    assert emu.run(id).phase == "succeeded"
    assert emu.written(id) == {"args": b"--lr=a b"}


def test_a_command_gives_the_job_its_log_and_exit_code(emu, api, mounts):
    job = emu.run(api.create(**mounts, command="cd /tmp/dataset; pwd; cat d/x; exit 3"))
    assert (job.phase, job.exit_code, job.log) == ("failed", 3, b"/tmp/dataset\n1")


def test_files_reach_the_store_only_through_the_transfer(api, store, bucket, ended):
    assert (info(api, ended)["status"], store.sizes(bucket, "jobs/")) == (0, {})
    done = move(api, ended)
    assert done["status"] == 1
    assert store.read_folder(done["destBucket"], done["destObjectKey"]) == FILES
    assert len(store.sizes(done["destBucket"], done["destObjectKey"])) > len(FILES)


def test_a_transfer_can_go_wrong_in_three_ways_and_then_succeed(emu, api, store, bucket, ended):
    emu.transfer_mishaps = ["nothing", "not_found", "failed"]
    replies = [move(api, ended) for _ in range(3)]
    seen = [(each["status"], "404" in each["failedReason"]) for each in replies]
    assert seen == [(4, False), (2, True), (2, False)]
    assert len(store.read_folder(bucket, f"jobs/{ended}/output")) == 1
    assert move(api, ended)["status"] == 1


def test_a_job_that_wrote_nothing_has_nothing_to_move(emu, api, mounts):
    id = emu.run(api.create(**mounts)).id
    assert move(api, id)["status"] == 2
    emu.empty_transfer = "nothing"
    assert move(api, id)["status"] == 4


def test_a_transfer_may_start_by_itself_and_end_in_the_data_service(emu, api, ended):
    emu.transfers_start_themselves = emu.uses_data_service = True
    done = info(api, ended)
    assert (done["status"], done["migrateService"], done["destBucket"]) == (1, "urchin2.0", "")
    assert done["dataId"]


def test_a_transfer_starts_although_its_reply_is_lost(emu, api, ended):
    emu.faults.inject(DropReply(), on="move", job=ended)
    assert info(api, ended)["status"] == 0
    with pytest.raises(OSError, match="aborted"):
        move(api, ended)
    assert info(api, ended)["status"] == 1
