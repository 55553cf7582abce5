"""The routes that send outputs, as a program with no client of PCM's sees them."""

import hashlib
from contextlib import ExitStack
from urllib.parse import quote

import pytest
import requests

from pcm import Client
from pcm.client.target_folder import PartialFile
from pcm.server import downloads, limits
from tests.support.fault_proxy import FaultProxy
from tests.support.waiting import eventually

DIGITS, PAGE = b"0123456789", 'site/页 "1";.html'
LARGE = bytes(range(256)) * 2**18


@pytest.fixture
def alice(api):
    return api.session("alice")


@pytest.fixture
def route(ended):
    return f"/v1/jobs/{ended({'digits': DIGITS, PAGE: b'<script>', 'empty': b''})}/outputs"


@pytest.fixture
def large(ended):
    """The route of a file that is larger than a connection's buffers."""
    return f"/v1/jobs/{ended({'large': LARGE})}/outputs/large"


def test_the_list_has_pages(alice, route):
    first = alice.get(route, params={"limit": 2}).json()
    second = alice.get(route, params={"limit": 2, "cursor": first["next"]}).json()

    assert (first["state"], first["files"], second["next"]) == ("ready", 3, None)
    assert [each["path"] for each in first["items"] + second["items"]] == ["digits", "empty", PAGE]
    assert first["items"][0].keys() == {"path", "size", "sha256", "executable"}


@pytest.mark.parametrize("safe", ["", "/"])
def test_a_file_is_always_an_attachment(alice, route, safe):
    reply = alice.get(f"{route}/{quote(PAGE, safe=safe)}")

    assert reply.content == b"<script>"
    assert reply.headers["Content-Type"] == "application/octet-stream"
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert reply.headers["Content-Disposition"] == (
        "attachment; filename=\"___1__.html\"; filename*=UTF-8''%E9%A1%B5%20%221%22%3B.html"
    )
    assert reply.headers["ETag"] == f'"{hashlib.sha256(b"<script>").hexdigest()}"'


def test_ranges(alice, route):
    def get(asked, path="digits", **headers):
        reply = alice.get(f"{route}/{path}", headers={"Range": asked, **headers})
        return reply.status_code, reply.headers.get("Content-Range"), reply.ok and reply.content

    assert get("bytes=7-") == get("bytes=-3") == get("bytes=7-99") == (206, "bytes 7-9/10", b"789")
    assert get("bytes=2-2") == (206, "bytes 2-2/10", b"2")
    assert get("bytes=-99") == (206, "bytes 0-9/10", DIGITS)
    for past_the_end in ("bytes=10-", "bytes=-0", f"bytes={'9' * 19}-"):
        assert get(past_the_end) == (416, "bytes */10", False)
    for ignored in ("bytes=3-2", "bytes=0-1,4-5", "bytes=-", "lines=1-", f"bytes={'9' * 5000}-"):
        assert get(ignored) == (200, None, DIGITS)
    assert get("bytes=7-", **{"If-Range": '"another"'}) == (200, None, DIGITS)
    assert get("", "empty") == (200, None, b"")


def test_several_files_come_end_to_end(alice, route):
    def get(*paths):
        target = route.replace("outputs", "output-bytes")
        return alice.get(target, params={"path": paths}, headers={"Range": "bytes=8-12"})

    assert get("digits", "empty", PAGE).content == b"89<sc"
    assert [get(*x).status_code for x in ([], ["digits"] * 101, ["digits", "x"])] == [422, 422, 404]


def test_only_a_listed_path_names_a_file(alice, route):
    for path in ("site", "manifest.json", "0", "..%2F0", "%2Fdigits", "digits%00", ""):
        assert alice.get(f"{route}/{path}").status_code == 404
    assert alice.get(f"{route}/%FF").status_code == 422


def test_a_stranger_asks_for_no_collection_and_a_viewer_reads_nothing(api, rig, ended, route):
    uncollected = ended({"a": b"x"}, collected=False)
    for path in (route, f"{route}/digits", f"/v1/jobs/{uncollected}/outputs/a"):
        assert api.session("bob").get(path).status_code == 404
        assert api.session("vera", "viewer").get(path).status_code == 403
    assert rig.client.get(uncollected).outputs is None


def test_downloads_are_limited_and_hold_no_connection_to_the_database(
    api, alice, large, monkeypatch
):
    monkeypatch.setattr(limits, "_DOWNLOADS_PER_TOKEN", 2)
    monkeypatch.setattr(downloads, "_CONFIRM_SECONDS", 3600)
    with ExitStack() as held:
        for _ in range(2):
            assert held.enter_context(alice.get(large, stream=True)).status_code == 200
        assert api.runtime._context.db._engine.pool.checkedout() == 0
        assert api.runtime.limits._streams == 2
        assert alice.get(large).status_code == 429
        assert api.session("olga", "operator").get(large, headers={"Range": "bytes=-1"}).ok

    eventually(lambda: api.runtime.limits._streams == 0)


def test_a_caller_who_reads_nothing_is_dropped(api, alice, large, monkeypatch):
    monkeypatch.setattr(downloads, "_STALLED_SECONDS", 0.2)
    with alice.get(large, stream=True):
        eventually(lambda: api.runtime.limits._streams == 0)


def test_a_download_ends_when_its_user_is_disabled(rig, alice, large, monkeypatch):
    monkeypatch.setattr(downloads, "_CONFIRM_SECONDS", 0)
    monkeypatch.setattr("pcm.server.callers.AUTHENTICATION_SECONDS", 0)
    with alice.get(large, stream=True) as reply:
        rig.client.set_user("alice", disabled=True)
        with pytest.raises(requests.exceptions.ChunkedEncodingError):
            _ = reply.content


def test_the_client_resumes_after_its_connection_is_dropped(api, large, tmp_path, monkeypatch):
    def drop_once(partial, piece, append=PartialFile.append):
        if not partial.size:
            proxy.go_down()
            proxy.come_back()
        append(partial, piece)

    monkeypatch.setattr(PartialFile, "append", drop_once)
    with (
        FaultProxy(int(api.url.rpartition(":")[2])) as proxy,
        Client(url=proxy.url, token=api.token("alice")) as client,
    ):
        done = client.download(large.split("/")[3], to=tmp_path)

    assert (tmp_path / "large").read_bytes() == LARGE
    assert (done.transferred, proxy.count(b"/output-bytes")) == (len(LARGE), 2)
