"""A create counts as sent unless it is proved unsent, whichever hooks urllib3 still calls.

The proofs for a refused connection and a missing `ca_file` are in `test_urllib3_hooks.py`.
"""

import socket

import pytest
from urllib3 import Retry

from pcm.platforms import OutcomeUnknown, Unreachable, urllib3_hooks
from tests.support.http_client import (
    CREATE,
    HANG_UP,
    HOOKS,
    METHOD_HOOKS,
    READ,
    disable_hook,
    use_proxy,
)
from tests.support.scripted_server import reply

DISABLED = {
    "all hooks work": [],
    **{f"without {hook}": [hook] for hook in HOOKS},
    **{f"only {hook}": sorted(set(METHOD_HOOKS) - {hook}) for hook in METHOD_HOOKS},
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


@pytest.mark.parametrize(
    ("failing", "disabled"), [(1, ["request"]), (2, [])], ids=["before the send", "after it"]
)
def test_a_failed_connection_proves_nothing_about_another_try(
    server, connect, monkeypatch, failing, disabled
):
    for hook in disabled:
        disable_hook(monkeypatch, hook)
    client = connect()
    # This behaves like a release of requests that tries again although it was told not to.
    client._connections.max_retries = Retry(1, allowed_methods=None)
    fail_look_up(monkeypatch, failing)
    server.answer = lambda received: HANG_UP

    with pytest.raises(OutcomeUnknown):
        client.send(CREATE)

    assert len(server.received) == 1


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


@pytest.mark.parametrize("checks_passed", [0, 1], ids=["at once", "on an open connection"])
def test_a_deadline_that_passes_before_sending_is_proof(
    server, connect, monkeypatch, checks_passed
):
    monkeypatch.setattr(urllib3_hooks, "JUST_ANSWERED_SECONDS", 60)
    client = connect()
    client.send(READ)
    remaining = [30] * checks_passed

    def seconds_left(exchange):
        if not remaining:
            raise TimeoutError
        return remaining.pop()

    monkeypatch.setattr(urllib3_hooks.Exchange, "seconds_left", seconds_left)
    with pytest.raises(Unreachable):
        client.send(CREATE)
    assert len(server.received) == 1
