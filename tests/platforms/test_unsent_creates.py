"""A create counts as sent unless it is proved unsent, whichever hooks urllib3 still calls.

The proofs for a refused connection and a missing `ca_file` are in `test_urllib3_hooks.py`.
"""

import socket

import pytest

from pcm.platforms import OutcomeUnknown, Unreachable, urllib3_hooks
from tests.support.http_client import (
    CREATE,
    HANG_UP,
    HOOKS,
    READ,
    disable_hook,
    use_proxy,
)
from tests.support.scripted_server import reply

DISABLED = {
    "all hooks work": [],
    **{f"without {hook}": [hook] for hook in HOOKS},
    "no hook works": HOOKS,
}


@pytest.fixture(params=["http", "https", "http by proxy", "https by proxy"])
def route(request, monkeypatch):
    """The server that receives the requests, and the settings that lead to it."""
    if request.param.startswith("https"):
        if request.param.endswith("proxy"):
            use_proxy(monkeypatch, request.getfixturevalue("tunnel"))
        site = request.getfixturevalue("secure_server")
        return site, {"url": site.url, "ca_file": request.getfixturevalue("certificate")}
    site = request.getfixturevalue("server")
    if request.param.endswith("proxy"):
        use_proxy(monkeypatch, site.url)
    return site, {"url": site.url}


@pytest.mark.parametrize("disabled", DISABLED.values(), ids=DISABLED)
def test_a_dropped_reply_has_an_unknown_outcome(route, connect, monkeypatch, disabled):
    for hook in disabled:
        disable_hook(monkeypatch, hook)
    site, settings = route
    site.answer_in_turn(HANG_UP, reply({}), HANG_UP)
    client = connect(**settings)

    with pytest.raises(OutcomeUnknown):
        client.send(CREATE)
    # This leaves an open connection for the second create.
    client.send(READ)
    with pytest.raises(OutcomeUnknown):
        client.send(CREATE)

    assert [each.method for each in site.received] == ["POST", "GET", "POST"]


def fail_look_up(monkeypatch, number):
    """Have only this name look-up fail, counting from 1."""
    resolve, calls = socket.getaddrinfo, []

    def look_up(*args):
        calls.append(args)
        if len(calls) == number:
            raise socket.gaierror(socket.EAI_NONAME, "no such name")
        return resolve(*args)

    monkeypatch.setattr(socket, "getaddrinfo", look_up)


def test_a_create_whose_connection_fails_is_not_tried_on_another(server, connect, monkeypatch):
    fail_look_up(monkeypatch, 1)

    with pytest.raises(Unreachable):
        connect().send(CREATE)

    assert not server.received


def test_a_failed_name_look_up_is_proof(route, connect, monkeypatch):
    fail_look_up(monkeypatch, 1)
    with pytest.raises(Unreachable, match="no such name"):
        connect(**route[1]).send(CREATE)


def test_a_connect_time_out_is_proof(route, connect, monkeypatch):
    site, settings = route

    def hang(*_):
        site.closing.wait(60)
        raise TimeoutError

    monkeypatch.setattr(socket.socket, "connect", hang)
    with pytest.raises(Unreachable, match=r"no connection in 0\.1s"):
        connect(**settings, request_timeout="100ms").send(CREATE)


def test_a_failed_handshake_in_a_tunnel_is_proof(connect, secure_server, tunnel, monkeypatch):
    use_proxy(monkeypatch, tunnel)
    with pytest.raises(Unreachable, match="certificate is not trusted"):
        connect(url=secure_server.url).send(CREATE)


def test_a_tunnel_that_cannot_be_opened_is_proof(connect, bound_port, tunnel, monkeypatch):
    use_proxy(monkeypatch, tunnel)
    with pytest.raises(Unreachable, match="cannot connect"):
        connect(url=f"https://127.0.0.1:{bound_port.getsockname()[1]}").send(CREATE)


def test_a_malformed_proxy_address_is_proof(connect, monkeypatch):
    use_proxy(monkeypatch, "http://")
    with pytest.raises(Unreachable, match="cannot connect"):
        connect().send(CREATE)


@pytest.mark.parametrize("just_answered_seconds", [0, 60], ids=["new connection", "open one"])
def test_a_deadline_that_passes_before_sending_is_proof(
    server, connect, monkeypatch, just_answered_seconds
):
    monkeypatch.setattr(urllib3_hooks, "JUST_ANSWERED_SECONDS", just_answered_seconds)
    client = connect()
    client.send(READ)

    def seconds_left(exchange):
        raise TimeoutError

    monkeypatch.setattr(urllib3_hooks.Exchange, "seconds_left", seconds_left)
    with pytest.raises(Unreachable):
        client.send(CREATE)
    assert len(server.received) == 1
