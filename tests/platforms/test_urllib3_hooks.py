"""Each hook in `pcm.platforms.urllib3_hooks` has its effect through the real libraries."""

import gzip
import logging
import socket
import threading

import pytest
import urllib3

from pcm.platforms import OutcomeUnknown, Part, Request, Unreachable, urllib3_hooks
from tests.support.http_client import CREATE, HANG_UP, READ, use_proxy
from tests.support.scripted_server import reply


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("proxied", [False, True], ids=["direct", "by proxy"])
def test_a_failure_to_connect_proves_that_nothing_was_sent(
    connect, bound_port, monkeypatch, scheme, proxied
):
    address = f"127.0.0.1:{bound_port.getsockname()[1]}"
    if proxied:
        use_proxy(monkeypatch, f"http://{address}")
    with pytest.raises(Unreachable, match="refused"):
        connect(url=f"{scheme}://{address}").send(CREATE)


def test_cert_verify_proves_that_a_missing_ca_file_sent_nothing(connect, secure_server, tmp_path):
    with pytest.raises(Unreachable, match="ca_file does not exist"):
        connect(url=secure_server.url, ca_file=tmp_path / "absent").send(CREATE)


def test_open_socket_leaves_its_caller_a_verified_connection(connect, secure_server, certificate):
    with pytest.raises(Unreachable, match="not trusted"):
        connect(url=secure_server.url).open_socket(READ)

    opened, _ = connect(url=secure_server.url, ca_file=certificate).open_socket(READ)

    with opened:
        opened.sendall(b"GET /jobs HTTP/1.1\r\nHost: site\r\n\r\n")
        assert opened.recv(12) == b"HTTP/1.1 200"


def test_get_connection_looks_for_the_pool_once(connect, monkeypatch):
    find, searches = urllib3.PoolManager.connection_from_host, []

    def count(*args, **options):
        searches.append(args)
        return find(*args, **options)

    monkeypatch.setattr(urllib3.PoolManager, "connection_from_host", count)
    client = connect()
    client.send(READ)
    client.send(READ)
    assert len(searches) == 1


BODY = b"x" * 200_000
ZIPPED = gzip.compress(BODY)
FRAMINGS = {
    "plain": b"Content-Length: %d\r\n\r\n%b" % (len(BODY), BODY),
    "gzip": b"Content-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%b" % (len(ZIPPED), ZIPPED),
    "chunked": b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(BODY), BODY),
}


@pytest.mark.parametrize("framing", FRAMINGS.values(), ids=FRAMINGS)
def test_a_connection_is_used_again_only_after_its_whole_reply_was_read(server, connect, framing):
    server.answer = lambda received: b"HTTP/1.1 200 -\r\n" + framing
    client, start = connect(), Request("GET", "/jobs", part=Part(0, 3))

    assert [client.send(each).body for each in (READ, start, READ)] == [BODY, b"xxx", BODY]

    first, second, third = (each.client_port for each in server.received)
    assert first == second != third


def test_a_proxy_that_forwards_gets_the_whole_url_and_its_own_login(server, connect, monkeypatch):
    use_proxy(monkeypatch, server.url.replace("//", "//ada:pw@"))

    connect().send(READ)

    [received] = server.received
    assert received.target == f"{server.url}/jobs"
    assert received.headers["Proxy-Authorization"] == "Basic YWRhOnB3"


@pytest.mark.parametrize("proxied", [False, True], ids=["direct", "by proxy"])
def test_close_closes_the_sockets_at_once(server, connect, monkeypatch, proxied):
    if proxied:
        use_proxy(monkeypatch, server.url)
    client = connect()
    client.send(READ)
    # This reference keeps the garbage collector from closing the pool.
    pool = client._connections._pool
    [sock] = [each.sock for each in pool.pool.queue if each]
    client.close()
    assert sock.fileno() == -1


def test_new_conn_gives_up_on_a_name_look_up_that_hangs(connect, monkeypatch):
    released, returned = threading.Event(), threading.Event()

    def look_up(*_):
        released.wait(20)
        returned.set()
        raise socket.gaierror(socket.EAI_NONAME, "no such name")

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    with pytest.raises(Unreachable, match="no connection in"):
        connect(request_timeout="100ms").send(CREATE)
    assert not returned.is_set()
    released.set()


def test_a_read_is_seen_to_leave_on_a_dropped_connection(server, connect):
    server.answer_in_turn(reply(1), HANG_UP, reply(2))
    client = connect()
    assert [client.send(READ).json(), client.send(READ).json()] == [1, 2]


def test_response_class_ends_a_reply_that_trickles_in(server, connect):
    def trickle(received):
        yield b"HTTP/1.1 200 -\r\nX-Slow: "
        for _ in range(250):
            server.closing.wait(0.02)
            yield b"x"
        yield b"\r\n\r\n"

    server.answer = trickle
    with pytest.raises(OutcomeUnknown, match="no reply in 1s"):
        connect(request_timeout="1s").send(CREATE)


@pytest.mark.parametrize(
    ("just_answered_seconds", "connections"), [(0, 2), (60, 1)], ids=["idle", "just answered"]
)
def test_a_create_takes_an_idle_connection_only_if_it_has_just_answered(
    server, connect, monkeypatch, just_answered_seconds, connections
):
    monkeypatch.setattr(urllib3_hooks, "JUST_ANSWERED_SECONDS", just_answered_seconds)
    client = connect()
    client.send(READ)
    client.send(CREATE)
    assert len({each.client_port for each in server.received}) == connections


def test_the_log_filter_drops_urllib3s_lines_about_our_requests_only(server, connect, caplog):
    caplog.set_level(logging.DEBUG, "urllib3")
    server.answer = lambda received: [b"HTTP/1.1 200 -\r\nnot a header\r\n\r\n"]

    connect().send(READ)
    assert caplog.records == []

    with urllib3.PoolManager() as theirs:
        theirs.request("GET", server.url)
    assert {"urllib3.connection", "urllib3.connectionpool"} <= {r.name for r in caplog.records}
