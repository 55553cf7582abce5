"""Which server a client uses, where its token goes, and what may stand between the two."""

import subprocess
import sys

import pytest

from pcm import Client, InvalidInput, ServerUnavailable, Unauthorized
from pcm.client.logins import Server, find_server, login_file, save_login
from tests.support.http_client import certificate, secure_server, server  # noqa: F401
from tests.support.rig import JOB
from tests.support.scripted_server import reply

# ruff: noqa: F811

SAVED, VARIABLE, GIVEN = (f"http://127.0.0.1:{port}" for port in (1, 2, 3))
EMPTY_LIST = reply({"items": [], "next": None})


@pytest.mark.parametrize(
    ("variables", "arguments", "found"),
    [
        ({}, {}, Server(SAVED, "saved")),
        ({"PCM_URL": "", "PCM_TOKEN": ""}, {}, Server(SAVED, "saved")),
        ({"PCM_TOKEN": "set"}, {}, Server(SAVED, "set")),
        ({"PCM_URL": SAVED + "/"}, {}, Server(SAVED, "saved")),
        ({"PCM_URL": VARIABLE}, {}, Server(VARIABLE)),
        ({}, {"url": SAVED + "/other"}, Server(SAVED + "/other")),
        ({"PCM_URL": VARIABLE, "PCM_TOKEN": "set"}, {}, Server(VARIABLE, "set")),
        (
            {"PCM_URL": VARIABLE, "PCM_TOKEN": "set"},
            {"url": GIVEN, "token": "given"},
            Server(GIVEN, "given"),
        ),
        ({"PCM_CONFIG": "pcm.yaml"}, {}, None),
        ({"PCM_DATABASE_URL": "sqlite://"}, {}, None),
        ({"PCM_CONFIG": "pcm.yaml", "PCM_URL": VARIABLE}, {}, Server(VARIABLE)),
    ],
)
def test_arguments_outrank_variables_which_outrank_the_saved_login(
    monkeypatch, variables, arguments, found
):
    save_login(Server(SAVED, "saved"))
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    assert find_server(**arguments) == found


def test_a_client_that_is_given_a_database_uses_no_server(monkeypatch, server, tmp_path):
    monkeypatch.setenv("PCM_URL", server.url)
    database_url = f"sqlite:///{tmp_path / 'pcm.db'}"

    with Client(database_url=database_url) as client:
        assert (client.orgs(), server.received) == ([], [])
    with pytest.raises(InvalidInput, match="either"):
        Client(database_url=database_url, url=server.url)


def test_a_saved_token_goes_only_to_its_own_server(api, server):
    save_login(Server(api.url, api.token("alice")))
    server.answer = lambda received: EMPTY_LIST

    with Client() as saved, Client(url=server.url) as other:
        assert (saved.whoami().name, other.orgs()) == ("alice", [])

    assert "Authorization" not in server.received[0].headers
    assert login_file().stat().st_mode & 0o777 == 0o600


def test_a_damaged_login_names_the_remedy():
    login_file().write_text("[]")

    with pytest.raises(InvalidInput, match="pcm logout"):
        Client()


def test_netrc_neither_replaces_the_token_nor_stands_in_for_it(api, server, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login bob password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    server.answer = lambda received: EMPTY_LIST

    with Client(url=server.url) as client:
        client.orgs()

    assert api.client("alice").whoami().name == "alice"
    assert "Authorization" not in server.received[0].headers


def test_a_redirect_is_reported_and_not_followed(server):
    server.answer = lambda received: reply(status=307, headers={"Location": f"{server.url}/new"})

    with (
        Client(url=server.url, token="t") as client,
        pytest.raises(ServerUnavailable, match="/new"),
    ):
        client.submit(JOB)

    assert [each.path for each in server.received] == ["/v1/jobs"]


@pytest.mark.parametrize("status", [200, 404])
@pytest.mark.parametrize(
    "body", [b"<html>", b"", b"null", [], {}, {"error": "no"}, {"items": 7, "next": None}], ids=str
)
def test_a_server_that_is_not_pcm_is_called_so(server, status, body):
    server.answer = lambda received: reply(body, status)

    with Client(url=server.url, token="t") as client:
        for call in (client.whoami, client.orgs):
            with pytest.raises(ServerUnavailable, match=r"not .* PCM"):
                call()


def forwarding(api, prefix=""):
    """Return the answer of a proxy that serves the API under this path."""
    upstream = api.session()

    def answer(received):
        if not received.target.startswith(f"{prefix}/v1/"):
            return reply(status=404)
        target, headers = received.target.removeprefix(prefix), dict(received.headers)
        got = upstream.request(received.method, target, data=received.body, headers=headers)
        return reply(got.content, got.status_code)

    return answer


def test_a_server_may_be_under_a_path_of_a_proxy(api, server):
    server.answer, url = forwarding(api, "/tools/pcm"), f"{server.url}/tools/pcm/"

    with Client(url=url, token=api.token("alice")) as client:
        job = client.submit(JOB)
        assert [each.id for each in client.list(state="queued")] == [job.id]
    with Client(url=url, token="wrong") as client, pytest.raises(Unauthorized):
        client.whoami()


def test_a_certificate_is_refused_until_the_bundle_has_it(
    api, secure_server, certificate, monkeypatch
):
    secure_server.answer = forwarding(api)

    with Client(url=secure_server.url, token=api.token("alice")) as client:
        with pytest.raises(ServerUnavailable, match="certificate"):
            client.whoami()
        assert secure_server.received == []

        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert client.whoami().name == "alice"


def test_a_bundle_that_is_missing_is_named(secure_server, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))

    with Client(url=secure_server.url) as client, pytest.raises(ServerUnavailable, match="absent"):
        client.whoami()


def test_a_client_of_a_server_loads_no_database_or_broker_library(api):
    program = f"""
import sys, pcm
with pcm.Client(url=sys.argv[1], token=sys.argv[2]) as client:
    job = client.stop(client.submit({JOB}).id)
    client.wait(job.id), client.list(), client.events(), client.specs(), client.usage()
print(sorted({{"requests", "sqlalchemy", "psycopg", "celery", "fastapi"}} & set(sys.modules)))
"""
    command = [sys.executable, "-c", program, api.url, api.token("alice")]

    assert subprocess.check_output(command, text=True) == "['requests']\n"
