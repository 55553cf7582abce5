import json
import socket
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import requests

from pcm import Client
from pcm.cli import http_server
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output
from tests.support.waiting import eventually


def serve(pcm, *arguments):
    server = pcm.start("serve", "--json", "--port=0", *arguments)
    server.expect('"url"')
    return server, json.loads(server.stdout)["url"]


def get(url, token=None):
    with requests.Session() as session:
        session.trust_env = False
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return session.get(url, headers=headers, timeout=60)


def new_token(client):
    client.add_user("ann", role="operator")
    return client.create_token("ann").token


def test_serve_works_beside_up_and_says_how_to_add_the_first_user(pcm, client):
    server, url = serve(pcm)
    server.expect("pcm users add NAME --role operator")
    pcm.up()

    with Client(url=url, token=new_token(client)) as remote:
        job = remote.wait(remote.submit({"command": "true"}).id, timeout=60)

    assert (job.state, job.user) == ("succeeded", "ann")
    assert "TLS" not in server.stderr
    assert "/v1/jobs" not in server.stderr
    server.ctrl_c()
    assert server.finish() == 0
    assert json.loads(server.stdout) == {"url": url}


def test_up_serves_too_and_ends_both_at_sigterm(pcm, client):
    token = new_token(client)
    up = pcm.up("--serve", "--serve-port=0")
    url = json.loads(up.stdout)["url"]
    assert get(f"{url}/v1/whoami", token).json()["name"] == "ann"
    assert "no user" not in up.stderr

    up.process.terminate()

    assert up.finish() == 0
    with pytest.raises(requests.ConnectionError):
        get(f"{url}/healthz")


def test_sigterm_lets_a_request_that_has_begun_finish(pcm, client):
    token = new_token(client)
    pcm.up()
    server, url = serve(pcm)
    body = json.dumps({"command": "true"}).encode()
    head = (
        f"POST /v1/jobs HTTP/1.1\r\nHost: pcm\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        "Expect: 100-continue\r\n\r\n"
    )
    address = ("127.0.0.1", int(url.rpartition(":")[2]))

    def refuses_connections():
        with socket.socket() as probe:
            return probe.connect_ex(address) != 0

    with socket.create_connection(address, 60) as caller, caller.makefile("rb") as reply:
        caller.sendall(head.encode())
        assert b" 100 " in reply.readline() + reply.readline()
        server.process.terminate()
        eventually(refuses_connections)
        caller.sendall(body)
        assert b" 201 " in reply.readline()

    assert server.finish() == 0
    assert len(client.list()) == 1


@pytest.mark.parametrize("command", [("serve", "--port"), ("up", "--serve", "--serve-port")])
def test_a_taken_port_is_one_clear_error_and_starts_no_worker(pcm, client, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = pcm.json(*command, str(port), status=1)["error"]
    assert error["message"] == f"cannot listen on 127.0.0.1, port {port}: Address already in use"
    assert not any(each.served for each in client.platforms())


@pytest.mark.parametrize("command", [("serve", "--address"), ("up", "--serve", "--serve-address")])
def test_an_empty_address_does_not_mean_every_interface(pcm, command):
    assert "expected an address" in pcm.json(*command, "", status=2)["error"]["message"]


@pytest.mark.parametrize(("api", "warns"), [({}, True), ({"public_url": "https://a.test"}, False)])
def test_listening_off_loopback_warns_unless_tls_is_in_front(pcm, capsys, api, warns):
    pcm.configure(api=api)
    # Tests open no port to other hosts, so this one only describes such a server.
    server = SimpleNamespace(url="http://0.0.0.0:8080", on_loopback=False)

    http_server.announce(Invocation(Output()), server)

    assert ("TLS" in capsys.readouterr().err) == warns


def test_serve_starts_before_its_database_is_usable(pcm, empty_postgres_url):
    pcm.configure(database_url=empty_postgres_url)
    server, url = serve(pcm)
    server.expect("pcm db upgrade")
    assert (get(f"{url}/healthz").status_code, get(f"{url}/readyz").status_code) == (200, 503)

    pcm.json("db", "upgrade")

    assert get(f"{url}/readyz").status_code == 200


def test_serve_starts_while_the_database_is_down(pcm):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        port = not_listening.getsockname()[1]
        pcm.configure(database_url=f"postgresql://pcm@127.0.0.1:{port}/pcm")
        server, url = serve(pcm)
        server.expect("callers get the status 503")
        with ThreadPoolExecutor() as threads:
            replies = threads.map(get, [f"{url}/healthz", f"{url}/readyz"])
        assert [each.status_code for each in replies] == [200, 503]
        server.process.terminate()
        assert server.finish() == 0


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_the_request_log_has_no_token_or_control_character(pcm, client, monkeypatch, log_format):
    monkeypatch.setenv("PCM_LOG_FORMAT", log_format)
    token = new_token(client)
    server, url = serve(pcm, "--log-level=debug")

    get(f"{url}/v1/jobs/{token}?token={token}", token)
    get(f"{url}/v1/jobs/%1b%5b2J%0aforged", token)
    get(f"{url}/v1/whoami", token)

    server.expect("GET /v1/whoami 200 ann")
    assert token.removeprefix("pcm_") not in server.stderr
    assert "\x1b" not in server.stderr
    assert "\nforged" not in server.stderr
    last = server.stderr.splitlines()[-1]
    assert json.loads(last)["level"] == "info" if log_format == "json" else " INFO " in last
