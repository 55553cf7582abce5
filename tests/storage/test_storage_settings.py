"""The settings of storage, and what `pcm doctor` says of them."""

import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest
import yaml

from pcm import InvalidInput
from pcm.config import load_config
from pcm.domain.fast_records import copy_with
from pcm.services.monitoring import storage_diagnosis
from pcm.storage.s3 import Endpoint
from tests.support import captured
from tests.support.doctor import diagnose
from tests.support.waiting import eventually

S3 = {
    "storage_url": "s3://bucket/a/b/",
    "storage_endpoint": "http://127.0.0.1:9",
    "storage_access_key": "hunter1",
    "storage_secret_key": "hunter2",
}


@pytest.fixture
def written(tmp_path):
    def written(**settings):
        (tmp_path / "pcm.yaml").write_text(yaml.safe_dump(settings))
        return tmp_path / "pcm.yaml"

    return written


def test_a_folder_is_in_the_home_or_relative_to_the_file_or_to_the_variables_user(
    written, tmp_path, monkeypatch
):
    assert load_config().storage_location == Path(os.environ["PCM_HOME"], "storage")
    assert load_config(written(storage_url="files")).storage_location == tmp_path / "files"
    assert load_config(written(storage_url="file:///srv/a")).storage_location == Path("/srv/a")
    monkeypatch.setenv("PCM_STORAGE_URL", "mine")
    assert load_config(written(**S3)).storage_location == Path.cwd() / "mine"


def test_a_bucket_has_its_endpoint_and_shows_no_key(written):
    config = load_config(written(**S3))
    assert (config.storage.name, config.storage.prefix) == ("bucket", "a/b")
    assert config.storage.endpoint == Endpoint("http://127.0.0.1:9", "us-east-1", None, "path")
    assert "hunter" not in repr(config)

    amazon = S3 | {"storage_endpoint": None, "storage_region": "eu-west-1"}
    assert load_config(written(**amazon)).storage.endpoint.addressing == "virtual"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"storage_url": "s3://hunter1:hunter2@bucket"}, "storage_url: expected a folder, or s3"),
        ({"storage_url": "https://example.org/bucket"}, "go in storage_endpoint"),
        ({"storage_url": "s3:/bucket"}, "storage_url: expected a folder"),
        ({"storage_url": "s3://bucket/a/../b"}, "the prefix after the bucket is not a plain"),
        ({"storage_url": "${STORE}/pcm"}, "set PCM_STORAGE_URL instead"),
        ({"storage_url": "/a/folder"}, "storage_endpoint: needs a storage_url such as s3"),
        ({"storage_endpoint": None}, "storage_endpoint: is required"),
        ({"storage_secret_key": None}, "storage_secret_key: is required"),
        ({"storage_access_key": None}, "storage_access_key: is required"),
        ({"storage_addressing": "dns"}, "storage_addressing"),
        ({"storage_region": "eu west"}, "storage_region: expected a region"),
        ({"storage_ca_file": "pcm.yaml"}, "not a file of PEM certificates"),
    ],
)
def test_bad_settings_are_refused_without_showing_a_key(written, changes, message):
    with pytest.raises(InvalidInput, match=message) as raised:
        load_config(written(**S3 | changes))
    assert "hunter" not in str(raised.value)


def test_a_client_that_moves_no_file_needs_neither_the_keys_nor_boto3(written):
    path = written(**S3 | {"storage_secret_key": "${UNSET}"})
    program = "import pcm, sys; pcm.Client(config=sys.argv[1]).list(); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", program, path], capture_output=True, check=True)

    assert b"pcm.storage.s3" in done.stdout.split()
    assert b"botocore" not in done.stdout.split()


def test_copies_of_a_context_share_its_storage(rig):
    assert copy_with(rig.context, broker=None).storage is rig.context.storage


def test_the_doctor_leaves_no_trace():
    assert diagnose(None)["storage"].result == "ok"
    assert not load_config().storage_location.exists()


def test_the_doctor_finds_storage_that_cannot_be_used(written, object_store, bucket):
    settings = object_store.settings(bucket)
    assert diagnose(written(**settings))["storage"].detail == f"s3://{bucket}/pcm"
    assert "Contents" not in object_store.client.list_objects_v2(Bucket=bucket, Prefix="pcm/d")

    for changes, words in [
        (settings | {"storage_secret_key": "hunter2"}, "refused the keys"),
        (settings | {"storage_secret_key": "${UNSET}"}, "the variable UNSET is not set"),
        ({"storage_url": "pcm.yaml/below-a-file"}, "cannot use the storage"),
    ]:
        check = diagnose(written(**changes))["storage"]
        assert (check.result, words in check.detail) == ("failed", True)
        assert "hunter2" not in repr(check)


def test_a_host_that_only_reaches_the_servers_need_not_have_a_default_folder(written, postgres_url):
    folder = load_config().storage_location
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.write_text("a file is in the way")

    assert diagnose(written(database_url=postgres_url))["storage"].result == "warning"
    assert diagnose(written(lease="20s"))["storage"].result == "failed"


def test_the_doctor_tells_a_shared_folder_from_another_of_the_same_name(rig, api, monkeypatch):
    monkeypatch.setenv("PCM_URL", api.url)
    monkeypatch.setenv("PCM_TOKEN", api.token("olga", "operator"))
    assert diagnose(rig.config_file)["storage"].detail.endswith("shared with every worker")
    assert "storage\tok\t" in captured.run(["doctor"])[1]

    monkeypatch.setattr(storage_diagnosis, "_MARK_DELAY_SECONDS", 0)
    folder = rig.config.storage_location
    folder.rename(folder.with_name("on-another-host"))

    assert diagnose(rig.config_file)["storage"].result == "warning"
    assert "storage\twarning\tthe workers on " in captured.run(["doctor"])[1]
    monkeypatch.setenv("PCM_STORAGE_URL", str(folder))
    assert diagnose(rig.config_file)["storage"].result == "failed"


def test_the_marks_of_ended_and_killed_workers_are_deleted(rig):
    marks = rig.config.storage_location / "workers"
    (first,) = eventually(lambda: list(rig.context.storage.under("workers")))
    rig.context.storage.put("workers/killed", BytesIO())
    os.utime(marks / "killed", (0, 0))

    second = rig.add_worker()
    eventually(lambda: not (marks / "killed").exists())
    assert len(list(marks.iterdir())) == 2
    second.close()
    assert [each.key for each in rig.context.storage.under("workers")] == [first.key]
