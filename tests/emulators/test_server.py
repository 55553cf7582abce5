import socket
import threading
from contextlib import ExitStack
from http.client import HTTPResponse
from urllib.parse import urlsplit

import pytest

from pcm.emulators.octopus import OctopusEmulator

PING = b"GET /openaiserver/v1/usermanage/user HTTP/1.1\r\n\r\n"


def address(emu):
    url = urlsplit(emu.url)
    return url.hostname, url.port


def connect(emu):
    return socket.create_connection(address(emu), timeout=30)


def exchange(connection, request=PING):
    connection.sendall(request)
    with HTTPResponse(connection) as response:
        response.begin()
        response.read()
        return response.status


def test_a_connection_serves_requests_until_asked_to_close(emu):
    with connect(emu) as connection:
        assert exchange(connection) == 200
        assert exchange(connection, b"POST /nowhere HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}") == 404
        assert exchange(connection, PING.replace(b"GET", b"PUT")) == 405
        assert exchange(connection, PING[:-2] + b"Connection: close\r\n\r\n") == 200
        assert connection.recv(1) == b""


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        pytest.param(b"hello\r\n", 400, id="not HTTP"),
        pytest.param(b"GET /" + b"a" * 8188, 414, id="long line"),
        pytest.param(b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 101, 431, id="many headers"),
        pytest.param(b"POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", 400, id="bad length"),
        pytest.param(b"POST / HTTP/1.1\r\nContent-Length: 16777217\r\n\r\n", 413, id="large body"),
        pytest.param(b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n", 411, id="chunks"),
    ],
)
def test_a_request_past_the_limits_is_refused(emu, sent, status):
    with connect(emu) as connection:
        assert exchange(connection, sent) == status


def test_an_outage_cuts_and_refuses_connections_but_keeps_the_port(emu):
    with connect(emu) as connection:
        exchange(connection)
        emu.faults.outage = True
        assert connection.recv(1) == b""
    with pytest.raises(ConnectionRefusedError):
        connect(emu)
    with socket.socket() as other, pytest.raises(OSError, match="in use"):
        other.bind(address(emu))
    emu.faults.outage = False
    with connect(emu) as connection:
        assert exchange(connection) == 200


def test_two_emulators_cannot_listen_on_one_port(emu):
    with pytest.raises(OSError, match="in use"):
        OctopusEmulator(port=address(emu)[1]).start()


def test_closing_ends_idle_connections_and_every_thread(emu):
    name = f"emulator-{address(emu)[1]}"
    with ExitStack() as stack:
        connections = [stack.enter_context(connect(emu)) for _ in range(50)]
        assert {exchange(connection) for connection in connections} == {200}
        assert sum(thread.name == name for thread in threading.enumerate()) == 51
        emu.close()
        assert {connection.recv(1) for connection in connections} == {b""}
    assert not any(thread.name == name for thread in threading.enumerate())


def test_a_closed_emulator_stays_closed(emu):
    emu.close()
    emu.faults.clear()
    name = f"emulator-{address(emu)[1]}"
    assert not any(thread.name == name for thread in threading.enumerate())
    with pytest.raises(RuntimeError, match="cannot start again"):
        emu.start()
