import logging
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from io import BytesIO
from itertools import chain, repeat

import pytest

from pcm.domain.transfers.files import chunks
from pcm.platforms import PlatformError, Rejected, Request, Site
from pcm.platforms.signed_urls import MissingFile, SignedUrls
from pcm.platforms.streams import Upload, spool
from tests.support.http_client import HANG_UP, Settings
from tests.support.leaks import error_text, log_text
from tests.support.scripted_server import reply

TARGET = "/oss/a%7Eb/../c%2Fd?X-Amz-Signature=s3cret%2b"


def head(size):
    return f"HTTP/1.1 200 -\r\nContent-Length: {size}\r\n\r\n".encode()


def slowly(pieces):
    for piece in pieces:
        time.sleep(0.1)
        yield piece


@pytest.fixture
def urls(server, tmp_path):
    with ExitStack() as stack:

        def urls(**settings):
            settings = Settings(**{"type": "test", "url": server.url, **settings})
            site = Site(name="east", prefix="pcm", home=tmp_path)
            return stack.enter_context(closing(SignedUrls(settings, site)))

        yield urls


def fetch(urls, url):
    with urls.download(url) as download:
        return sum(map(len, chunks(download)))


def test_a_url_is_used_unchanged_and_with_no_credential(server, urls):
    urls().upload(server.url + TARGET, BytesIO(b"x" * 200_000))
    (put,) = server.received
    assert (put.target, put.body, put.headers["Authorization"]) == (TARGET, b"x" * 200_000, None)


def test_a_download_outlasts_the_time_out_while_bytes_flow(server, urls):
    server.answer = lambda received: chain([head(25)], slowly([b"x"] * 25))
    assert fetch(urls(request_timeout="2s"), server.url + TARGET) == 25


def test_an_upload_outlasts_the_time_out_while_bytes_flow(server, connect):
    upload = Upload(25, slowly([b"x"] * 25))
    with connect(request_timeout="2s").stream(Request("PUT", "/file"), upload) as answer:
        assert (answer.status, server.received[0].body) == (200, b"x" * 25)


def test_a_download_that_stalls_is_given_up(server, urls):
    def stalling(received):
        yield head(2) + b"x"
        server.closing.wait()

    server.answer = stalling
    with pytest.raises(PlatformError, match="no reply in 1s"):
        fetch(urls(request_timeout="1s"), server.url + TARGET)


def test_a_download_can_be_abandoned_from_another_thread(server, urls):
    server.answer_in_turn(reply(b"abc"))
    stack = ExitStack()
    assert stack.enter_context(urls().download(server.url + TARGET)).read(1) == b"a"
    with ThreadPoolExecutor() as threads:
        threads.submit(stack.close).result()


def test_a_download_is_not_held_in_memory(server, urls):
    server.answer = lambda received: chain([head(2**26)], repeat(b"x" * 2**16, 2**10))
    client = urls()
    tracemalloc.start()
    try:
        assert fetch(client, server.url + TARGET) == 2**26
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (HANG_UP, PlatformError),
        ([head(10) + b"half"], PlatformError),
        (reply(TARGET.encode(), 403), PlatformError),
        (reply(status=307, headers={"Location": TARGET}), PlatformError),
        (reply(status=404), MissingFile),
    ],
)
def test_a_failure_concerns_one_file_and_shows_no_url(server, urls, caplog, answer, error):
    caplog.set_level(logging.DEBUG)
    server.answer = lambda received: answer
    with pytest.raises(PlatformError) as raised:
        fetch(urls(), server.url + TARGET)
    assert (type(raised.value), len(server.received)) == (error, 1)
    assert "s3cret" not in error_text(raised.value) + log_text(caplog)


def test_an_upload_that_is_too_large_is_rejected(server, urls):
    server.answer_in_turn(reply(status=413))
    with pytest.raises(Rejected, match="too large"):
        urls().upload(server.url + TARGET, BytesIO(b"x"))


def test_an_address_must_be_a_plain_url_that_is_as_secure_as_the_site(server, urls):
    for url in ("", "/relative", f"{server.url}/a b", server.url.replace("//", "//me@") + "/a"):
        with pytest.raises(PlatformError, match="not an HTTP URL"):
            fetch(urls(), url)
    with pytest.raises(PlatformError, match="not HTTPS"):
        fetch(urls(url=server.url.replace("http", "https")), server.url + TARGET)
    assert server.received == []


def test_a_temporary_file_that_cannot_be_made_fails_one_try(tmp_path):
    (tmp_path / "home").write_text("not a folder")
    with pytest.raises(PlatformError, match="temporary file"), spool(tmp_path / "home"):
        pass
