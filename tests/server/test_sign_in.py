"""Sign-in through OpenID Connect, against a real provider."""

import logging
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import timedelta
from urllib.parse import parse_qs, urlsplit

import pytest

from pcm import Client, Unauthorized
from pcm.server import sign_in as routes
from pcm.server.limits import THREADS
from tests.support.provider import PUBLIC_URL, Browser, Provider, running_provider, sign_in
from tests.support.shell import Shell

GROUPS = {"cv": "vision", "cv-guests": "vision", "asr": "speech", "new": "not-made-yet"}


@pytest.fixture(scope="module")
def provider():
    with running_provider() as provider:
        yield provider


@pytest.fixture
def api(rig, serve, provider):
    return serve(rig, **provider.settings(groups=GROUPS))


def whoami(api, token):
    with Client(url=api.url, token=token) as client:
        return client.whoami()


def refusal(reply):
    return reply.status_code, reply.json()["error"]["message"]


def test_a_sign_in_begun_at_one_server_ends_at_another(api, rig, serve, provider, caplog):
    caplog.set_level(logging.INFO, "pcm")
    other, browser = serve(rig, **provider.settings()), Browser(api)
    path = provider.authorize(browser.provider_url, "s1", preferred_username="alice")

    reply = browser.come_back(path, other, accept="text/html,*/*")

    me = whoami(api, reply.text)
    assert (me.name, me.role, me.credential.from_sign_in) == ("alice", "user", True)
    assert me.credential.expires_at - me.credential.created_at == timedelta(days=1)
    assert rig.client.get_user("alice").oidc_subject == f"{provider.url}#s1"
    assert reply.headers["Content-Type"].startswith("text/plain")
    assert reply.headers["Cache-Control"] == "no-store"
    assert "Max-Age=0" in reply.headers["Set-Cookie"]
    logged = "".join(x.getMessage() for x in caplog.records if x.name.startswith("pcm"))
    assert "/auth/callback 200 alice" in logged
    assert parse_qs(urlsplit(path).query)["code"][0] not in logged


def test_the_request_uses_pkce_and_its_secret_is_only_in_a_guarded_cookie(api):
    browser = Browser(api)

    query = parse_qs(urlsplit(browser.provider_url).query)
    assert query["code_challenge_method"] == ["S256"]
    assert query["redirect_uri"] == [f"{PUBLIC_URL}/auth/callback"]
    assert browser.cookie.partition("=")[2] not in browser.provider_url
    flags = set(browser.started.headers["Set-Cookie"].split("; "))
    assert flags >= {"HttpOnly", "Secure", "SameSite=lax", "Max-Age=600", "Path=/"}


def test_a_code_works_once_and_only_in_the_browser_that_asked_for_it(api, rig, provider):
    mine, other = Browser(api), Browser(api)
    path = provider.authorize(mine.provider_url, "s1", preferred_username="alice")

    assert "another browser" in refusal(other.come_back(path))[1]
    assert api.session().get(path).status_code == 401
    assert mine.come_back(path).status_code == 200
    assert refusal(mine.come_back(path)) == (401, "this sign-in has expired or was used already")
    assert len(rig.client.tokens()) == 1


def test_an_id_token_with_another_sign_ins_nonce_is_refused(api, rig, provider):
    mine, other = Browser(api), Browser(api)
    states = [parse_qs(urlsplit(x.provider_url).query)["state"][0] for x in (mine, other)]
    path = provider.authorize(mine.provider_url, "s1", preferred_username="alice")

    status, message = refusal(other.come_back(path.replace(*states)))

    assert (status, "ID token" in message) == (401, True)
    assert rig.client.users() == []


@pytest.mark.parametrize(
    "query", ["", "&error=access_denied", "&error=%3Cb%3E", "&code=%00%ff", "&code=" + "x" * 9000]
)
def test_a_callback_without_a_good_code_is_refused(api, query):
    browser = Browser(api)
    state = parse_qs(urlsplit(browser.provider_url).query)["state"][0]

    assert browser.come_back(f"/auth/callback?state={state}{query}").status_code == 401
    assert browser.come_back(f"/auth/callback?state=%ff%E4%B8%AD{query}").status_code == 401


def test_memberships_of_mapped_organisations_follow_the_groups(
    database_url, east, build, serve, provider
):
    rig = build(database_url, east=east)
    api = serve(rig, **provider.settings(groups=GROUPS))
    for name, members in {"vision": ["bob"], "speech": [], "unmapped": ["alice"]}.items():
        rig.client.add_org(name, members)

    def orgs_after(**claims):
        return whoami(api, sign_in(api, provider, "s1", "alice", **claims).json()["token"]).orgs

    assert orgs_after(groups=["cv", "new", "other", 7]) == {"vision", "unmapped"}
    assert orgs_after(groups=["cv-guests", "asr"]) == {"vision", "speech", "unmapped"}
    assert orgs_after(groups="asr") == {"speech", "unmapped"}
    assert orgs_after() == {"unmapped"}
    changes = [(x.actor, x.new["members"]) for x in rig.client.audit("org", "vision")[1:]]
    assert changes == [("OIDC sign-in", ["alice", "bob"]), ("OIDC sign-in", ["bob"])]


def test_a_name_stays_with_the_subject_that_had_it_first(api, rig, provider):
    rig.client.add_user("alice")
    first = sign_in(api, provider, "s1", "alice").json()["token"]

    for name in ("alice", "Alice"):
        assert "is taken" in refusal(sign_in(api, provider, "s2", name))[1]
    assert sign_in(api, provider, "s1", "renamed").json()["user"] == "alice"

    rig.client.set_user("alice", unlink_oidc=True)
    with pytest.raises(Unauthorized, match="revoked"):
        whoami(api, first)
    assert sign_in(api, provider, "s2", "alice").json()["user"] == "alice"


@pytest.mark.parametrize("name", ["root", "screen", "manager", "robot"])
def test_only_an_operator_links_a_name_that_has_rights_or_a_token(api, rig, provider, name):
    rig.client.add_user("root", role="operator")
    rig.client.add_user("screen", role="viewer")
    rig.client.add_org("vision")
    rig.client.change_managers("vision", add=["manager"])
    api.token("robot")

    status, message = refusal(sign_in(api, provider, "s1", name))

    assert status == 403
    rig.client.set_user("root", oidc_subject=message.split()[-1])
    assert whoami(api, sign_in(api, provider, "s1", name).json()["token"]).role == "operator"


@pytest.mark.parametrize("change", [{"disabled": True}, {"role": "service"}])
def test_a_disabled_user_or_a_service_cannot_sign_in(api, rig, provider, change):
    rig.client.add_org("vision")
    sign_in(api, provider, "s1", "alice")
    rig.client.set_user("alice", **change)

    assert sign_in(api, provider, "s1", "alice", groups=["cv"]).status_code == 403
    assert rig.client.get_org("vision").members == set()


@pytest.mark.parametrize("name", [None, "", " alice", "a\nb", "a\0", "x" * 256, ["alice"]])
def test_an_unusable_name_is_refused(api, rig, provider, name):
    assert sign_in(api, provider, "s1", name).status_code == 403
    assert rig.client.users() == []


def test_an_email_address_is_a_name_only_if_it_is_not_unverified(rig, serve, provider):
    api = serve(rig, **provider.settings(username_claim="email"))

    def status(verified):
        claims = {"email": "a@example.org", "email_verified": verified}
        return sign_in(api, provider, "s1", "alice", **claims).status_code

    assert [status(False), status(True)] == [403, 200]


def test_a_provider_that_is_down_gives_503(rig, serve):
    with running_provider() as provider:
        browser = Browser(api := serve(rig, **provider.settings()))
        path = provider.authorize(browser.provider_url, "s1", preferred_username="alice")

    assert browser.come_back(path).status_code == 503
    assert api.session().get("/auth/login", allow_redirects=False).status_code == 503


def test_a_provider_that_hangs_delays_only_sign_ins(rig, serve, monkeypatch):
    monkeypatch.setattr("pcm.server.oidc._CALL_SECONDS", 120)
    with ThreadPoolExecutor(2 * THREADS) as browsers, ExitStack() as hanging:
        silent = hanging.enter_context(socket.create_server(("127.0.0.1", 0)))
        api = serve(rig, **Provider(f"http://127.0.0.1:{silent.getsockname()[1]}").settings())
        waiting = [browsers.submit(api.session().get, "/auth/login") for _ in range(2 * THREADS)]
        for _ in range(routes._THREADS):
            hanging.enter_context(silent.accept()[0])

        assert api.client("alice").whoami().name == "alice"
        assert not any(each.done() for each in waiting)

    assert {each.result().status_code for each in waiting} == {503}


def test_the_routes_are_rate_limited_apart_from_the_api(rig, serve, provider):
    api = serve(rig, **provider.settings(rate_limit="1/min"))

    assert [api.session().get("/auth/callback").status_code for _ in range(2)] == [401, 429]
    assert api.session("alice").get("/v1/whoami").status_code == 200


def test_a_server_without_a_provider_says_so(rig, serve):
    session = serve(rig).session()

    assert session.get("/auth/methods").json() == {"oidc": None}
    assert session.get("/auth/login").status_code == 404


def test_login_names_the_address_and_logout_revokes_the_token(api, rig, provider):
    token = sign_in(api, provider, "s1", "alice").json()["token"]
    with closing(Shell()) as pcm:
        assert f"open {PUBLIC_URL}/auth/login" in pcm("login", api.url).stderr
        pcm("login", api.url, input=token)

        assert pcm.json("logout")["revoked"]
    assert [each.state for each in rig.client.tokens()] == ["revoked"]
