"""The route that receives snapshots: whose they are, and which archives it refuses."""

import gzip
import random
import tarfile
import threading
from dataclasses import replace
from unittest import mock

import pytest

from pcm import Forbidden, Refused, TooLarge
from pcm.config import SnapshotSettings
from pcm.domain.errors import ServerUnavailable, StorageUnavailable
from pcm.server import limits, snapshot_uploads
from pcm.services.transfers import snapshots
from tests.support.rig import JOB
from tests.support.workdirs import (
    archive_of,
    make_folder,
    stored_archives,
    stored_files,
)

ANYONES = {name: value for name, value in JOB.items() if name != "user"}
FOLDER = {"type": tarfile.DIRTYPE}
GOOD = archive_of(("./", b"", FOLDER), ("./src", b"", FOLDER), ("./src/a.py", b"print(1)"))
MIB = 2**20


@pytest.fixture
def api(rig, serve):
    rig.config = replace(rig.config, snapshots=SnapshotSettings(max_size="3Mi", max_files=5))
    return serve(rig)


@pytest.fixture
def job(tmp_path):
    return ANYONES | {"workdir": str(make_folder(tmp_path, {"src/a.py": "print(1)"}))}


def test_an_upload_gives_the_digest_that_the_client_computes(api, rig, job):
    alice = api.session("alice")

    reply = alice.post("/v1/snapshots", data=GOOD)
    digest = reply.json()["digest"]

    assert (reply.status_code, reply.json()) == (201, {"digest": digest, "files": 1, "bytes": 8})
    assert alice.post("/v1/snapshots", data=iter([GOOD])).json() == reply.json()
    assert alice.post("/v1/jobs", json=ANYONES | {"snapshot": digest}).status_code == 201
    assert api.client("alice").submit(job).document["snapshot"] == digest
    assert stored_files(rig, "alice", digest) == {"src/a.py": b"print(1)"}
    assert len(stored_archives(rig)) == 1


def test_another_users_digest_is_answered_like_an_unknown_one(api):
    bob = api.session("bob")
    digest = api.session("carol").post("/v1/snapshots", data=GOOD).json()["digest"]
    unknown = digest[:12] + "0" * 52

    def answers(digest):
        job = ANYONES | {"snapshot": digest}
        replies = (
            bob.post(f"/v1/snapshots/{digest}/renew"),
            bob.post(f"/v1/snapshots/{digest}/renew", json={"user": "carol"}),
            bob.post("/v1/jobs", json=job),
            bob.post("/v1/plans", json=job),
            bob.post("/v1/plans", json=job | {"user": "carol"}),
        )
        return [(reply.status_code, reply.text) for reply in replies]

    assert answers(digest) == answers(unknown)
    assert [status for status, _ in answers(digest)] == [404, 403, 409, 409, 403]
    assert bob.post("/v1/snapshots?user=carol", data=GOOD).status_code == 403


def test_a_snapshot_belongs_to_the_user_that_a_service_or_an_operator_submits_for(api, job):
    document = api.client("portal", "service", on_behalf_of="erin").submit(job).document
    operator = api.client("olga", "operator")

    with pytest.raises(Refused, match="'olga' has no snapshot"):
        operator.submit(document | {"user": "olga"})
    assert operator.submit(job | {"user": "zoë"}).user == "zoë"
    assert api.client("zoë").submit(document | {"user": "zoë"}).user == "zoë"
    with pytest.raises(Forbidden):
        api.client("bob").submit(job | {"user": "erin"})


def test_the_server_reads_no_workdir(api, rig, job):
    reply = api.session("alice").post("/v1/jobs", json=job)

    assert (reply.status_code, reply.json()["error"]["field"]) == (422, "workdir")
    assert stored_archives(rig) == []


def test_the_client_keeps_to_the_servers_limits(api, job, tmp_path):
    make_folder(tmp_path, {"data/big": bytes(3 * MIB)})

    with pytest.raises(TooLarge, match=r"may have 3Mi; the largest parts are 'data/'"):
        api.client("alice").submit(job)


BAD_ARCHIVES = {
    "not gzip": (lambda: b"PK\x03\x04", 422, "damaged"),
    "empty": (lambda: b"", 422, "damaged"),
    "not tar": (lambda: gzip.compress(b"text" * 500), 422, "damaged"),
    "cut short": (lambda: GOOD[:-5], 422, "damaged"),
    "wrong checksum": (lambda: GOOD[:-8] + bytes(4) + GOOD[-4:], 422, "CRC"),
    "leaves the folder": (lambda: archive_of(("../a", b"")), 422, "not a plain path"),
    "absolute": (lambda: archive_of(("/a", b"")), 422, "not a plain path"),
    "link": (lambda: archive_of(("a", b"", {"type": tarfile.SYMTYPE})), 422, "is a link"),
    "hard link": (lambda: archive_of(("a", b"", {"type": tarfile.LNKTYPE})), 422, "is a link"),
    "twice": (lambda: archive_of(("a", b"1"), ("./a", b"2")), 422, "twice"),
    "file, then parent": (lambda: archive_of(("a", b""), ("a/b/c", b"")), 422, "both"),
    "folder, then file": (lambda: archive_of(("a", b"", FOLDER), ("a", b"")), 422, "both"),
    "bytes": (lambda: archive_of(("a", bytes(3 * MIB)), ("b", b"1")), 413, "at most 3Mi"),
    "files": (lambda: archive_of(*((x, b"") for x in "abcdef")), 413, "at most 5 files"),
    "empty folders": (lambda: archive_of(*((x, b"", FOLDER) for x in "abcdef")), 413, "5 files"),
    "deep": (lambda: archive_of(*((f"{x}/" * 60 + x, b"") for x in "ab")), 413, "69 folders"),
    "one folder often": (lambda: archive_of(*[("a", b"", FOLDER)] * 8000), 413, "more entries"),
    "huge header": (
        lambda: archive_of(("a", b"", {"pax_headers": {"comment": "x" * MIB}})),
        422,
        "belongs to no file",
    ),
    "trailing data": (lambda: GOOD + gzip.compress(bytes(MIB)), 422, "belongs to no file"),
    "long body": (lambda: bytes(4 * MIB), 413, "larger than any snapshot"),
    "long stream": (lambda: iter([bytes(MIB)] * 4), 413, "larger than any snapshot"),
}


def test_a_bad_archive_is_refused_and_nothing_is_kept(api, rig):
    alice = api.session("alice")
    before = rig.dump()

    for name, (body, status, words) in BAD_ARCHIVES.items():
        reply = alice.post("/v1/snapshots", data=body())

        assert (name, reply.status_code) == (name, status)
        assert words in reply.json()["error"]["message"], name
    assert (stored_archives(rig), rig.dump()) == ([], before)


def test_an_archive_at_the_limit_is_accepted_though_it_does_not_compress(api, rig, tmp_path):
    data = random.randbytes(3 * MIB)
    job = ANYONES | {"workdir": str(make_folder(tmp_path, {"a": data}))}

    digest = api.client("alice").submit(job).document["snapshot"]

    assert stored_files(rig, "alice", digest) == {"a": data}


def test_slow_uploads_hold_no_connection_and_no_thread(api, rig, monkeypatch):
    resume, receiving = threading.Event(), threading.Semaphore(0)

    async def note_and_receive(*arguments, receive=snapshot_uploads._receive):
        receiving.release()
        await receive(*arguments)

    def slowly():
        yield GOOD[:10]
        resume.wait(60)
        yield GOOD[10:]

    monkeypatch.setattr(snapshot_uploads, "_receive", note_and_receive)
    sessions = [api.session("alice") for _ in range(limits.THREADS + 1)]
    uploads = [rig.spawn(each.post, "/v1/snapshots", data=slowly()) for each in sessions]
    try:
        assert all(receiving.acquire(timeout=60) for _ in uploads)
        assert api.runtime._context.db._engine.pool.checkedout() == 0
        assert api.client("alice").whoami()
    finally:
        resume.set()
    assert {upload.result().status_code for upload in uploads} == {201}


def test_a_stalled_upload_is_given_up(api, monkeypatch):
    def stalling():
        yield GOOD[:10]
        gave_up.wait(60)

    def note(*arguments, error=snapshot_uploads.WaitTimeout):
        gave_up.set()
        return error(*arguments)

    gave_up = threading.Event()
    monkeypatch.setattr(snapshot_uploads, "_STALL_SECONDS", 0.1)
    monkeypatch.setattr(snapshot_uploads, "WaitTimeout", note)

    assert api.session("alice").post("/v1/snapshots", data=stalling()).status_code == 408


def test_an_upload_that_a_server_drops_is_sent_again_from_its_start(api, rig, job):
    failures = [ServerUnavailable("the server is shutting down")]

    def fail_once(*arguments, store=snapshots.store):
        if failures:
            raise failures.pop()
        store(*arguments)

    with mock.patch.object(snapshots, "store", fail_once):
        digest = api.client("alice").submit(job).document["snapshot"]

    assert stored_files(rig, "alice", digest) == {"src/a.py": b"print(1)"}


def test_a_full_temporary_folder_gives_advice_and_stores_nothing(rig, job, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda: open("/dev/full", "w+b"))  # noqa: PTH123, SIM115

    with pytest.raises(StorageUnavailable, match="No space left on device; set TMPDIR"):
        rig.client.submit(job | {"user": "alice"})
    assert (stored_archives(rig), rig.client.list()) == ([], [])
