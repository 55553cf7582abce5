"""Listing and downloading outputs with a client, directly and through a server."""

import hashlib
import random
from io import BytesIO

import pytest

from pcm import Client, DownloadFailed, NotFound, Refused, StorageUnavailable, WaitTimeout
from pcm.client import downloading
from pcm.domain.duties import Duty
from pcm.platforms import File, PlatformError
from pcm.services.transfers import collecting, collections
from tests.support.rig import both_ways

MIB = 2**20
WEIGHTS = random.Random(0).randbytes(5 * MIB + 3)
FILES = {"model.pt": WEIGHTS, "plots/损失 #1?.txt": b"down", "plots/empty": b"", "plots2": b"x"}


def contents(folder):
    return {str(x.relative_to(folder)): x.read_bytes() for x in folder.rglob("*") if x.is_file()}


def stored_copy(rig, job_id, path):
    files = collections.manifest(rig.context.storage, collections.current(rig.context, job_id))
    return rig.config.storage_location / next(x.key for x in files if x.path == path)


@pytest.fixture
def requests_made(monkeypatch):
    """The paths and the offset of each request for bytes. Its `breaks` cut replies short."""

    class Requests(list):
        breaks = ()

    made, real = Requests(), Client._output_bytes

    def watched(client, job_id, replica, paths, offset):
        made.append((paths, offset))
        pieces = real(client, job_id, replica, paths, offset)
        if made.breaks:
            yield next(pieces)
            pieces.close()
            raise made.breaks.pop()
        yield from pieces

    monkeypatch.setattr(Client, "_output_bytes", watched)
    return made


@both_ways
@pytest.mark.parametrize("state", ["succeeded", "failed", "stopped"])
def test_an_ended_jobs_files_are_listed_and_downloaded(rig, ended, tmp_path, state):
    job_id, seen = ended(FILES, state), []

    listed = rig.client.outputs(job_id)
    done = rig.client.download(job_id, to=tmp_path / "a/b", watch=lambda *x: seen.append(x))

    total = sum(map(len, FILES.values()))
    assert (listed.state, listed.files, listed.bytes) == ("ready", 4, total)
    assert {x.path: x.sha256 for x in listed.items} == {
        path: hashlib.sha256(data).hexdigest() for path, data in FILES.items()
    }
    assert contents(tmp_path / "a/b") == FILES
    assert (done.items, done.skipped, done.transferred) == (listed.items, 0, total)
    assert (seen == sorted(seen), seen[-1]) == (True, (total, total))


@both_ways
def test_paths_choose_files_and_folders(rig, ended, tmp_path):
    job_id = ended(FILES)

    rig.client.download(job_id, "./plots/", to=tmp_path)
    assert sorted(contents(tmp_path)) == ["plots/empty", "plots/损失 #1?.txt"]
    with pytest.raises(
        NotFound, match=r"have no 'model'; they have 'model\.pt', 'plots', 'plots2'"
    ):
        rig.client.download(job_id, ["plots2", "model"], to=tmp_path / "other")
    assert not (tmp_path / "other").exists()


def test_complete_files_are_skipped_and_changed_ones_replaced(rig, ended, tmp_path, requests_made):
    job_id = ended(FILES)
    rig.client.download(job_id, to=tmp_path)
    (tmp_path / "plots2").write_bytes(b"y")
    (tmp_path / "mine").write_bytes(b"kept")
    requests_made.clear()

    done = rig.client.download(job_id, to=tmp_path)

    assert (done.skipped, done.transferred, requests_made) == (3, 1, [(["plots2"], 0)])
    assert contents(tmp_path) == FILES | {"mine": b"kept"}


@both_ways
def test_run_bits_are_kept_and_put_right(rig, ended, tmp_path):
    job_id = ended(lambda: [File("run", BytesIO(b"1"), executable=True), File("data", BytesIO())])
    for _ in range(2):
        rig.client.download(job_id, to=tmp_path)
        assert [x.name for x in tmp_path.iterdir() if x.stat().st_mode & 0o111] == ["run"]
        (tmp_path / "run").chmod(0o644)
        (tmp_path / "data").chmod(0o755)


@both_ways
def test_many_small_files_take_few_requests(rig, ended, tmp_path, requests_made):
    files = {f"samples/{n}": str(n).encode() for n in range(1100)}

    rig.client.download(ended(files), to=tmp_path)

    assert contents(tmp_path) == files
    assert len(requests_made) == 11


@both_ways
@pytest.mark.parametrize("remains", ["intact", "damaged"])
def test_an_interrupted_download_shows_no_file_and_is_resumed(
    rig, ended, tmp_path, requests_made, remains
):
    job_id = ended({"model.pt": WEIGHTS})
    requests_made.breaks = [KeyboardInterrupt()]
    with pytest.raises(KeyboardInterrupt):
        rig.client.download(job_id, to=tmp_path)
    (partial,) = tmp_path.iterdir()
    assert (partial.name[0], partial.suffix) == (".", ".pcm-partial")
    if remains == "damaged":
        partial.write_bytes(bytes(MIB))

    rig.client.download(job_id, to=tmp_path)

    assert contents(tmp_path) == {"model.pt": WEIGHTS}
    assert [offset for _, offset in requests_made] == [0, MIB, 0][: 2 if remains == "intact" else 3]


@both_ways
@pytest.mark.parametrize("size", [700_000, 5 * MIB])
def test_a_download_goes_on_after_outages_and_fetches_no_byte_twice(
    rig, ended, tmp_path, requests_made, size
):
    files = {f"part-{n}": WEIGHTS[n : n + size] for n in range(5 * MIB // size)}
    job_id = ended(files)
    requests_made.breaks = [StorageUnavailable("away"), StorageUnavailable("away")]

    done = rig.client.download(job_id, to=tmp_path)

    assert contents(tmp_path) == files
    assert (done.transferred, len(requests_made)) == (sum(map(len, files.values())), 3)


@both_ways
def test_a_damaged_copy_never_gets_its_name(rig, ended, tmp_path):
    job_id = ended({"model.pt": WEIGHTS})
    (tmp_path / "model.pt").write_bytes(b"earlier")
    stored_copy(rig, job_id, "model.pt").write_bytes(WEIGHTS[::-1])

    with pytest.raises(DownloadFailed, match="wrong SHA-256"):
        rig.client.download(job_id, to=tmp_path)
    assert contents(tmp_path) == {"model.pt": b"earlier"}


@both_ways
def test_a_missing_copy_is_reported_at_once(rig, ended, tmp_path, requests_made, way):
    job_id = ended({"model.pt": WEIGHTS})
    stored_copy(rig, job_id, "model.pt").unlink()

    with pytest.raises(StorageUnavailable) as raised:
        rig.client.download(job_id, to=tmp_path)
    assert (len(requests_made), contents(tmp_path)) == (1, {})
    assert (str(rig.config.home) in str(raised.value)) == (way == "direct")


@pytest.mark.parametrize("way", ["http"])
def test_a_reply_that_breaks_off_is_resumed_until_patience_ends(rig, ended, tmp_path, monkeypatch):
    job_id = ended({"model.pt": WEIGHTS})
    copy = stored_copy(rig, job_id, "model.pt")
    copy.write_bytes(WEIGHTS[: 3 * MIB])
    monkeypatch.setattr(downloading, "_PATIENCE_SECONDS", 0)

    with pytest.raises(StorageUnavailable, match="can be resumed"):
        rig.client.download(job_id, to=tmp_path)
    copy.write_bytes(WEIGHTS)

    assert rig.client.download(job_id, to=tmp_path).transferred == len(WEIGHTS) - 3 * MIB
    assert contents(tmp_path) == {"model.pt": WEIGHTS}


@both_ways
def test_reading_asks_for_the_collection_and_waits_for_it(rig, ended, site, tmp_path):
    job_id = ended(FILES, collected=False)
    assert "collect" not in site.calls

    assert rig.client.outputs(job_id, timeout=0).state == "collecting"
    with pytest.raises(WaitTimeout, match="still being collected"):
        rig.client.download(job_id, to=tmp_path, timeout=0.05)
    rig.answer(rig.client.download, job_id, to=tmp_path)

    assert (contents(tmp_path), site.calls.count("collect")) == (FILES, 1)


@both_ways
def test_a_failed_collection_is_shown_and_tried_again_only_on_request(
    rig, ended, site, tmp_path, monkeypatch
):
    monkeypatch.setattr(collecting, "MAX_TRIES", 1)
    site.before["collect"] = [PlatformError("the disk is away") for _ in range(3)]
    job_id = ended(FILES)

    failed = rig.client.outputs(job_id)
    rig.run(Duty.COLLECT)
    assert (failed.state, failed.message) == ("failed", "near: the disk is away")
    assert site.calls.count("collect") == 1

    assert rig.answer(rig.client.outputs, job_id, retry=True).state == "failed"
    with pytest.raises(Refused, match="could not be collected: near: the disk is away"):
        rig.answer(rig.client.download, job_id, to=tmp_path)
    rig.answer(rig.client.download, job_id, to=tmp_path)
    assert (contents(tmp_path), site.calls.count("collect")) == (FILES, 4)


@both_ways
def test_a_job_without_outputs_says_why(rig, tmp_path):
    (running, _), never_ran = rig.running(), rig.submit(hold=True)
    rig.client.stop(never_ran)

    with pytest.raises(Refused, match="has no outputs yet: the job is running"):
        rig.client.download(running, to=tmp_path / "out")
    with pytest.raises(Refused, match="never ran"):
        rig.client.download(never_ran, to=tmp_path / "out")
    with pytest.raises(NotFound, match="no replica 1"):
        rig.client.outputs(running, replica=1)
    assert not (tmp_path / "out").exists()


def test_outputs_travel_through_s3(rig, ended, serve, object_store, bucket, tmp_path):
    rig.restart(**object_store.settings(bucket))
    files = FILES | {"large": WEIGHTS * 4}

    serve(rig).client("alice").download(ended(files), to=tmp_path)

    assert contents(tmp_path) == files
    assert object_store.client.list_objects_v2(Bucket=bucket, Prefix="pcm/jobs/")["KeyCount"] == 6
