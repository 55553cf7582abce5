"""What is particular to S3 storage. The server is real, except for TLS."""

import os
import ssl
import subprocess
from contextlib import closing
from io import BytesIO

import pytest

from pcm.domain.errors import StorageUnavailable
from pcm.domain.transfers.files import chunks
from pcm.storage import MissingObject, s3, s3_client
from pcm.storage.s3 import Endpoint, KeysRejected, S3Keys, S3Storage
from tests.support.fault_proxy import FaultProxy
from tests.support.scripted_server import ScriptedServer, reply
from tests.support.servers import find_program
from tests.support.waiting import eventually

MIB = 2**20


@pytest.fixture
def storage(object_store, bucket):
    with closing(object_store.storage(bucket, "pcm")) as made:
        yield made


@pytest.fixture
def uploads(object_store, bucket):
    """`uploads()` gives the keys of the bucket's unfinished uploads."""
    listing = object_store.client.list_multipart_uploads
    return lambda: [each["Key"] for each in listing(Bucket=bucket).get("Uploads", ())]


@pytest.fixture
def proxy(object_store, monkeypatch):
    monkeypatch.setattr(s3_client, "_TRIES", 1)
    with FaultProxy(object_store.port) as made:
        yield made


@pytest.fixture
def proxied(object_store, bucket, proxy):
    made = S3Storage(bucket, "pcm", endpoint=Endpoint(proxy.url), keys=lambda: object_store.keys)
    with closing(made):
        yield made


class Zeros:
    """An endless source, which calls `watch` with how much it has given."""

    def __init__(self, watch):
        self._watch, self._given = watch, 0

    def read(self, size):
        self._watch(self._given)
        self._given += size
        return bytes(size)


def test_a_failed_upload_is_aborted(storage, uploads):
    def fail_later(given):
        if given > 20 * MIB:
            assert uploads() == ["pcm/a/b"]
            raise OSError("the source failed")

    with pytest.raises(OSError, match="the source failed"):
        storage.put("a/b", Zeros(fail_later))
    assert uploads() == []


def test_an_outage_ends_an_upload_soon_and_its_remains_can_be_deleted(proxied, proxy, uploads):
    def cut(given):
        if given == 16 * MIB:
            eventually(lambda: proxy.count(b"partNumber=") == 2)
            proxy.go_down()
        assert given <= 40 * MIB, "the upload reads on, far ahead of what was sent"

    with pytest.raises(StorageUnavailable, match="cannot use the storage s3://"):
        proxied.put("a/b", Zeros(cut))
    proxy.come_back()

    assert (list(proxied.under("a")), uploads()) == ([], ["pcm/a/b"])
    proxied.delete_under("another")
    assert uploads() == ["pcm/a/b"]
    proxied.delete_under("a")
    assert uploads() == []


def test_a_file_with_too_many_parts_is_refused(storage, uploads, monkeypatch):
    monkeypatch.setattr(s3, "_MAX_PARTS", 2)
    storage.put("a/fits", BytesIO(bytes(16 * MIB)))

    with pytest.raises(StorageUnavailable, match="cannot keep a file of more than"):
        storage.put("a/b", BytesIO(bytes(16 * MIB + 1)))
    assert ([each.key for each in storage.under("a")], uploads()) == (["a/fits"], [])


def test_a_read_that_is_cut_short_is_an_error_and_not_the_end(storage, proxied, proxy):
    storage.put("a/b", BytesIO(bytes(48 * MIB)))

    with proxied.open("a/b") as data:
        data.read(10)
        proxy.go_down()
        with pytest.raises(StorageUnavailable):
            sum(map(len, chunks(data)))


def test_wrong_keys_are_reported_but_not_shown_and_new_ones_work_at_once(object_store, bucket):
    keys = [S3Keys(object_store.access_key, "hunter2")]
    with closing(S3Storage(bucket, endpoint=object_store.endpoint, keys=lambda: keys[-1])) as made:
        with pytest.raises(KeysRejected, match="refused the keys") as raised:
            made.put("a", BytesIO(b"x"))
        assert "hunter2" not in f"{raised.value} {keys}"
        assert object_store.access_key not in f"{raised.value} {keys}"

        keys.append(object_store.keys)
        made.put("a", BytesIO(b"x"))


@pytest.mark.parametrize("keys", [("", ""), ("a", ""), ("a\nb", "c")])
def test_unusable_keys_are_refused_before_boto3_could_look_for_others(keys, monkeypatch):
    monkeypatch.setattr("boto3.session.Session", None)
    with pytest.raises(KeysRejected):
        s3_client.connect(Endpoint("http://127.0.0.1"), S3Keys(*keys))


def test_the_users_own_aws_settings_have_no_effect(storage, monkeypatch, tmp_path):
    (tmp_path / "config").write_text("this is no configuration")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_PROFILE", "missing")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "another")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "another")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "another")
    # boto3 refuses this mode if it reads the variable at all.
    monkeypatch.setenv("AWS_DEFAULTS_MODE", "no-such-mode")

    storage.put("a/b", BytesIO(b"x"))


def test_a_missing_bucket_is_not_a_missing_object(object_store):
    with (
        closing(object_store.storage("no-such-bucket")) as made,
        pytest.raises(StorageUnavailable, match="NoSuchBucket") as raised,
        made.open("a"),
    ):
        pass
    assert not isinstance(raised.value, MissingObject)


def test_a_process_makes_one_client_and_a_fork_makes_its_own(storage, monkeypatch):
    first = storage._client()
    assert storage._client() is first

    monkeypatch.setattr(os, "getpid", lambda: -1)
    assert storage._client() is not first


def test_a_part_whose_reply_is_lost_is_sent_again_whole(storage, proxied, proxy, monkeypatch):
    monkeypatch.setattr(s3_client, "_TRIES", 3)
    content = os.urandom(9 * MIB)
    proxy.lose_reply(b"partNumber=1")

    proxied.put("a/b", BytesIO(content))

    with storage.open("a/b") as data:
        assert (proxy.lost_replies, b"".join(chunks(data)) == content) == (1, True)


def test_a_private_authority_is_trusted_only_when_it_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(s3_client, "_TRIES", 1)
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=s3"
        " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    command = [find_program("openssl", "openssl"), *request.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")

    def read(ca_file):
        endpoint = Endpoint(server.url, ca_file=ca_file)
        made = S3Storage("b", endpoint=endpoint, keys=lambda: S3Keys("a", "s"))
        with closing(made), made.open("key") as data:
            return data.read(10)

    with ScriptedServer(tls) as server:
        server.answer = lambda _: reply(b"bytes")
        with pytest.raises(StorageUnavailable, match="CERTIFICATE_VERIFY_FAILED"):
            read(None)
        assert read(tmp_path / "cert.pem") == b"bytes"
    assert [each.path for each in server.received] == ["/b/key"]
