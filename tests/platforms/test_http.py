import gzip
import hashlib
import logging
import socket
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from itertools import chain, repeat
from urllib.parse import quote

import pytest
from pydantic import BaseModel

from pcm.platforms import (
    BadCredentials,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Throttled,
    Unreachable,
    urllib3_hooks,
)
from pcm.platforms.messages import Part, Request, path
from tests.support.http_client import CREATE, HANG_UP, READ
from tests.support.leaks import error_text, log_text
from tests.support.scripted_server import reply

TOKEN = "t0k/en+&=secret"

read_and_create = pytest.mark.parametrize(
    ("sent", "error"), [(READ, Unreachable), (CREATE, OutcomeUnknown)], ids=["read", "create"]
)


class Created(BaseModel):
    id: str


def test_settings_load_no_http_library():
    check = "import sys, pcm.platforms.octopus.settings; sys.exit('urllib3' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_only_a_request_with_a_body_has_a_content_type(server, connect):
    client = connect()
    client.send(READ)
    client.send(Request("POST", "/stop", json={}))
    seen = [(each.headers["Content-Type"], each.body) for each in server.received]
    assert seen == [(None, b""), ("application/json", b"{}")]


def test_fractions_are_read_exactly(server, connect):
    server.answer_in_turn(reply(b'{"price": 0.1}'))
    assert connect().send(READ).json() == {"price": Decimal("0.1")}


def test_text_stays_one_path_segment_or_query_value(server, connect):
    text = "../a b?c=d&e#f%2F中"
    connect().send(Request("GET", path("/jobs/{}/log", text), query={"q": text}))
    assert server.received[0].path == "/jobs/..%2Fa%20b%3Fc%3Dd%26e%23f%252F%E4%B8%AD/log"
    assert server.received[0].query == {"q": text}


@pytest.mark.parametrize("segment", ["", ".", ".."])
def test_a_segment_that_would_name_another_route_is_refused(segment):
    with pytest.raises(PlatformError):
        path("/jobs/{}/stop", segment)


def test_a_create_that_cannot_be_encoded_is_rejected_unsent(server, connect):
    with pytest.raises(Rejected):
        connect().send(Request("POST", "/jobs", json={"name": "\ud800"}, creating=True))
    assert server.received == []


def test_a_token_cannot_add_a_header():
    with pytest.raises(BadCredentials):
        READ.with_bearer("abc\r\nX-Other: 1")


def test_32_threads_keep_their_connections(server, connect):
    together = threading.Barrier(32, timeout=30)

    def answer(received):
        together.wait()
        return reply({})

    server.answer = answer
    client = connect()
    with ThreadPoolExecutor(32) as threads:
        for _ in range(2):
            list(threads.map(client.send, [READ] * 32))
    assert len({each.client_port for each in server.received}) == 32


def test_no_cookie_is_kept(server, connect):
    server.answer = lambda received: reply({}, headers={"Set-Cookie": "session=1"})
    client = connect()
    client.send(READ)
    client.send(READ)
    assert server.received[1].headers["Cookie"] is None


@read_and_create
@pytest.mark.parametrize(
    "answer",
    [
        pytest.param(HANG_UP, id="no reply"),
        pytest.param([b"SSH-2.0\r\n"], id="not HTTP"),
        pytest.param([reply({"id": "abc"})[:-3]], id="cut body"),
        pytest.param([b"HTTP/1.1 200 -\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n{"], id="chunk"),
        pytest.param(reply(b"<html>", 502), id="502"),
        pytest.param(reply({"id": "abc"}, 500), id="500"),
        pytest.param(reply(b"", 307, {"Location": "/elsewhere"}), id="redirect"),
        pytest.param(reply(b'{"id": "a'), id="cut JSON"),
        pytest.param(reply(b"[" * 100_000), id="deep JSON"),
        pytest.param(reply(b"\xff\xfe\xfd"), id="not text"),
        pytest.param(reply(b"plain", headers={"Content-Encoding": "gzip"}), id="bad gzip"),
        pytest.param(reply({}), id="no id"),
    ],
)
def test_a_bad_reply_is_not_retried_and_leaves_a_creates_outcome_unknown(
    server, connect, sent, error, answer
):
    server.answer = lambda received: answer
    with pytest.raises(error):
        connect().send(sent).parse(Created)
    assert len(server.received) == 1


@read_and_create
@pytest.mark.parametrize(
    "start",
    [
        b"HTTP/1.1 200 -\r\nX-Slow: ",
        b"HTTP/1.1 200 -\r\nContent-Length: 100000\r\n\r\n",
        b"HTTP/1.1 200 -\r\nTransfer-Encoding: chunked\r\n\r\n1;",
    ],
    ids=["header", "body", "chunk size"],
)
def test_a_dripping_reply_meets_the_deadline(server, connect, sent, error, start):
    def drip(received):
        yield start
        while not server.closing.wait(0.02):
            yield b"x"

    server.answer = drip
    with pytest.raises(error, match=r"no reply in 0\.4s"):
        connect(request_timeout="400ms").send(sent)


def test_a_refused_connection_creates_nothing(connect, bound_port):
    with pytest.raises(Unreachable, match="refused"):
        connect(url=f"http://127.0.0.1:{bound_port.getsockname()[1]}").send(CREATE)


def test_a_handshake_that_hangs_creates_nothing(connect, bound_port):
    bound_port.listen()
    client = connect(url=f"https://127.0.0.1:{bound_port.getsockname()[1]}", request_timeout="0.2s")
    with pytest.raises(Unreachable, match="no connection"):
        client.send(CREATE)


@pytest.mark.parametrize(("delay", "words"), [(0, "no such name"), (60, "no connection in")])
def test_a_name_that_fails_or_hangs_creates_nothing(server, connect, monkeypatch, delay, words):
    def look_up(*args):
        server.closing.wait(delay)
        raise socket.gaierror(socket.EAI_NONAME, "no such name")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with pytest.raises(Unreachable, match=words):
        connect(request_timeout="500ms").send(CREATE)


def test_an_unknown_certificate_is_refused_until_ca_file_names_it(
    connect, secure_server, certificate
):
    with pytest.raises(Unreachable, match="certificate is not trusted"):
        connect(url=secure_server.url).send(CREATE)
    with pytest.raises(Unreachable, match="ca_file does not exist"):
        connect(url=secure_server.url, ca_file=certificate.with_name("absent")).send(CREATE)
    assert secure_server.received == []
    client = connect(url=secure_server.url, ca_file=certificate)
    assert [client.send(each).status for each in (READ, CREATE, READ)] == [200] * 3


def test_a_failure_after_the_handshake_leaves_a_creates_outcome_unknown(
    connect, secure_server, certificate, monkeypatch
):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    secure_server.answer_in_turn(HANG_UP)
    with pytest.raises(OutcomeUnknown):
        connect(url=secure_server.url).send(CREATE)


def test_the_proxy_is_read_once(server, connect, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "other.test")
    remote, local = connect(url="http://platform.test"), connect()
    monkeypatch.delenv("http_proxy")
    resolve = socket.getaddrinfo

    def loopback_only(host, *args):
        assert host == "127.0.0.1"
        return resolve(host, *args)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    remote.send(READ)
    local.send(READ)
    assert [each.target for each in server.received] == ["http://platform.test/jobs", "/jobs"]


def test_a_read_on_a_dropped_connection_is_repeated_once(server, connect):
    announced = []
    client = connect(announced.append)
    server.answer_in_turn(reply(1), HANG_UP, reply(2), HANG_UP, HANG_UP)
    assert [client.send(READ).json(), client.send(READ).json()] == [1, 2]
    with pytest.raises(Unreachable):
        client.send(READ)
    assert announced == [False] * 5
    assert len(server.received) == 5


def test_a_create_never_takes_an_idle_connection(server, connect):
    client = connect()
    client.send(READ)
    time.sleep(urllib3_hooks.JUST_ANSWERED_SECONDS)
    client.send(CREATE)
    assert server.received[0].client_port != server.received[1].client_port


def test_a_create_follows_on_a_connection_that_has_just_answered(server, connect, monkeypatch):
    monkeypatch.setattr(urllib3_hooks, "JUST_ANSWERED_SECONDS", 60)
    client = connect()
    server.answer_in_turn(reply(1), HANG_UP)
    client.send(READ)
    with pytest.raises(OutcomeUnknown):
        client.send(CREATE)
    first, only_create = server.received
    assert first.client_port == only_create.client_port


def test_the_site_can_forbid_a_create_after_it_is_signed(server, connect):
    steps = []

    def forbid(creating):
        steps.append(creating)
        raise Unreachable("the lease is gone")

    with pytest.raises(Unreachable, match="lease"):
        connect(forbid, sign=lambda prepared: steps.append("signed") or {}).send(CREATE)
    assert (steps, server.received) == (["signed", True], [])


def test_a_signer_sees_the_bytes_that_arrive(server, connect):
    def digest(method, url, host, body):
        return hashlib.sha256(f"{method} {url} {host} ".encode() + body).hexdigest()

    def sign(prepared):
        host = prepared.headers["Host"]
        return {"Signature": digest(prepared.method, prepared.url, host, prepared.body)}

    connect(sign=sign).send(Request("POST", path("/{}", "中 ~"), {"q": "a b+~"}, json=["文"]))
    [got] = server.received
    expected = digest("POST", server.url + got.target, got.headers["Host"], got.body)
    assert got.headers["Signature"] == expected


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("7", 7),
        ("Thu, 01 Jan 2026 00:01:30 GMT", 90),
        ("Wed, 31 Dec 2025 00:00:00 GMT", 0),
        ("9" * 400, 3600),
        ("soon", None),
        ("nan", None),
    ],
    ids=["seconds", "date", "past", "huge", "word", "nan"],
)
def test_429_says_how_long_to_pause(server, connect, value, seconds):
    headers = {"Retry-After": value, "Date": "Thu, 01 Jan 2026 00:00:00 GMT"}
    server.answer_in_turn(reply(b"", 429, headers))
    with pytest.raises(Throttled) as caught:
        connect().send(CREATE)
    assert caught.value.retry_after == seconds


def test_a_503_with_a_pause_throttles_a_read_but_leaves_a_creates_outcome_unknown(server, connect):
    server.answer = lambda received: reply(b"", 503, {"Retry-After": 5})
    with pytest.raises(Throttled):
        connect().send(READ)
    with pytest.raises(OutcomeUnknown):
        connect().send(CREATE)


def test_a_create_that_is_too_large_is_rejected(server, connect):
    server.answer = lambda received: reply(b"<html>", 413)
    with pytest.raises(Rejected, match="too large"):
        connect().send(CREATE)


def test_4xx_and_expected_statuses_are_the_adapters_to_read(server, connect):
    server.answer_in_turn(reply("gone", 404), reply("busy", 500))
    assert connect().send(READ).json() == "gone"
    assert connect().send(Request("GET", "/", expected=frozenset({500}))).json() == "busy"


def test_the_size_limit_counts_decompressed_bytes(server, connect):
    packed = [gzip.compress(bytes(size)) for size in (100_000, 100_001)]
    server.answer_in_turn(*(reply(each, headers={"Content-Encoding": "gzip"}) for each in packed))
    request = Request("GET", "/", max_bytes=100_000)
    assert connect().send(request).body == bytes(100_000)
    with pytest.raises(Unreachable, match="larger than 100,000 bytes"):
        connect().send(request)


@pytest.mark.parametrize(
    "answer",
    [
        reply(b"0123456789"),
        reply(b"3456", 206, {"Content-Range": "bytes 3-6/10"}),
        reply(b"23456789", 206, {"Content-Range": "bytes 2-9/10"}),
    ],
    ids=["ignored", "honoured", "widened"],
)
def test_a_part_is_the_same_however_range_is_treated(server, connect, answer):
    server.answer_in_turn(answer)
    assert connect().send(Request("GET", "/log", part=Part(3, 4))).body == b"3456"
    assert server.received[0].headers["Range"] == "bytes=3-6"


def test_a_range_that_starts_too_late_is_refused(server, connect):
    server.answer_in_turn(reply(b"56", 206, {"Content-Range": "bytes 5-6/10"}))
    with pytest.raises(Unreachable):
        connect().send(Request("GET", "/log", part=Part(3, 4)))


def test_skipping_to_a_part_does_not_keep_the_file_in_memory(server, connect):
    server.answer_in_turn(chain([b"HTTP/1.1 200 -\r\n\r\n"], repeat(bytes(2**20), 32), [b"end"]))
    client = connect()
    tracemalloc.start()
    try:
        body = client.send(Request("GET", "/log", part=Part(32 * 2**20, 10))).body
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert body == b"end"
    assert peak < 8 * 2**20


@pytest.mark.parametrize(
    "echo",
    [
        lambda text: HANG_UP,
        lambda text: [text + b"\r\n"],
        lambda text: [b"HTTP/1.1 200 -\r\n" + text.replace(b":", b"") + b"\r\n\r\n"],
        lambda text: reply(text),
        lambda text: reply(text, 502),
        lambda text: reply({"id": [text.decode()]}),
        lambda text: reply(b"", 302, {"Location": text.decode()}),
    ],
    ids=["none", "status line", "header", "body", "502", "field", "location"],
)
def test_an_echoed_token_reaches_no_error_and_no_log(server, connect, caplog, echo):
    caplog.set_level(logging.DEBUG)
    server.answer = lambda got: echo(f"{got.target} {got.headers['Authorization']}".encode())
    with pytest.raises(Unreachable) as caught:
        connect().send(READ.with_secret_query("token", TOKEN).with_bearer(TOKEN)).parse(Created)
    assert server.received[0].query == {"token": TOKEN}
    assert "t0k" not in error_text(caught.value) + log_text(caplog)


def test_other_users_of_urllib3_keep_their_log(caplog):
    logging.getLogger("urllib3.connectionpool").warning("theirs")
    assert caplog.messages == ["theirs"]


def test_a_platforms_message_becomes_one_short_line_without_secrets(connect):
    client = connect()
    client.send(READ.with_bearer(TOKEN))
    words = f"bad {TOKEN}\n\x1b or {quote(TOKEN, safe='')} at /a?key=other"
    assert client.redactor.clean(words) == "bad *** or *** at /a?***"
    assert client.redactor.clean("x" * 295 + TOKEN + "y" * 999) == "x" * 295 + "***y…"
