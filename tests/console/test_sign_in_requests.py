"""Signing in to the console and out of it, request by request."""

import logging
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import pytest
from bs4 import BeautifulSoup

from pcm.domain.errors import DatabaseUnavailable
from tests.support.provider import PUBLIC_URL, running_provider

HTML = {"Accept": "text/html"}
ELSEWHERE = ["https://a.test/", "//a.test", "/\\a.test", "/\t/a.test", "javascript:x", "/\r\nA: b"]
ELSEWHERE += ["/../other", "/jobs/%2E./.%2e/other", "/jobs\\..\\..", "/..?a=b"]


@pytest.fixture(scope="module")
def provider():
    with running_provider() as provider:
        yield provider


def sign_in(session, token, **fields):
    form = {"secret_token": token} | fields
    return session.post("/sign-in", data=form, allow_redirects=False)


def text_of(reply):
    return " ".join(BeautifulSoup(reply.text, "html.parser").main.get_text().split())


def is_signed_in(api, secret, name="pcm_session"):
    return "You are signed in" in api.session().get("/sign-in", cookies={name: secret}).text


def set_cookie(reply, name):
    """Return the cookie's value and its attributes."""
    (line,) = (x for x in reply.raw.headers.getlist("Set-Cookie") if x.startswith(f"{name}="))
    first, *attributes = line.split("; ")
    return first.partition("=")[2], set(attributes)


def begin(api, provider, page, name="dora"):
    """Sign in at the provider, and return the callback's path and the browser's cookies."""
    started = api.session().get("/auth/login", params={"next": page}, allow_redirects=False)
    path = provider.authorize(started.headers["Location"], name, preferred_username=name)
    return path, {"__Host-pcm_sign_in": set_cookie(started, "__Host-pcm_sign_in")[0]}


def come_back(api, path, cookies):
    return api.session().get(path, cookies=cookies, headers=HTML, allow_redirects=False)


def test_the_cookie_is_guarded_and_is_no_token(rig, serve, caplog):
    caplog.set_level(logging.DEBUG, "pcm")
    plain, secure = serve(rig), serve(rig, public_url=PUBLIC_URL, session_lifetime="2h")
    token = plain.token("alice")

    secret, flags = set_cookie(sign_in(plain.session(), token), "pcm_session")
    other, secure_flags = set_cookie(sign_in(secure.session(), token), "__Host-pcm_session")

    assert flags == {"HttpOnly", "SameSite=lax", "Path=/", "Max-Age=604800"}
    assert secure_flags == {"HttpOnly", "SameSite=lax", "Path=/", "Max-Age=7200", "Secure"}
    assert is_signed_in(plain, other), "any server knows the session"
    assert not is_signed_in(secure, secret), "a neighbouring host could set that cookie"
    assert not is_signed_in(plain, token)
    for proof in (
        {"cookies": {"pcm_session": secret}},
        {"headers": {"Authorization": f"Bearer {secret}"}},
    ):
        assert plain.session().get("/v1/whoami", **proof).status_code == 401
    assert not any(each in caplog.text for each in (token, secret, other))


def test_a_token_that_may_not_sign_in_is_refused_at_its_field(api, rig):
    revoked, service = api.token("alice"), api.token("portal", "service")
    rig.client.revoke_token(rig.client.tokens("alice")[0].id)
    page = BeautifulSoup(api.session().get("/sign-in?next=/usage").text, "html.parser")
    fields = {x["name"]: x["value"] for x in page.select("#ways input[type=hidden]")}

    for token, cause in [
        (revoked, "this token has been revoked"),
        (service, "'portal' is a service, and only people sign in"),
        ("", "the server does not know this token"),
        ("令牌" * 9999, "the server does not know this token"),
    ]:
        reply = sign_in(api.session(), token, **fields)

        again = BeautifulSoup(reply.text, "html.parser")
        assert (reply.status_code, again.select_one("p.error").text) == (422, cause)
        assert again.select_one("#ways [name=next]")["value"] == "/usage"
        assert "Set-Cookie" not in reply.headers
        assert not token or token not in reply.text


def test_signing_in_leads_only_to_the_console(rig, serve, provider):
    api = serve(rig, **provider.settings())
    token, own = api.token("alice"), "/jobs/a%2Fb..?q=%E4%B8%AD;x/../&state=failed"

    for wanted, expected in [(own, own), *((each, "/") for each in ELSEWHERE)]:
        with_token = sign_in(api.session(), token, next=wanted)
        with_provider = come_back(api, *begin(api, provider, wanted))

        assert with_token.headers["Location"] == f"/compute{expected}"
        assert with_provider.headers["Location"] == f"/compute{expected}"
    too_long = come_back(api, *begin(api, provider, "/?q=" + "%" * 2000))
    assert too_long.headers["Location"] == "/compute/"


def test_signing_out_or_in_again_ends_the_session_at_the_server(api):
    session, token = api.session(), api.token("alice")
    first = sign_in(session, token).cookies["pcm_session"]
    second = sign_in(session, api.token("bob")).cookies["pcm_session"]
    assert [is_signed_in(api, first), is_signed_in(api, second)] == [False, True]

    assert "You have signed out." in text_of(session.post("/sign-out"))

    assert not is_signed_in(api, second)
    assert "pcm_session" not in session.cookies
    assert "session has ended" in api.session().get("/sign-in", cookies={"pcm_session": first}).text


def test_signing_out_removes_the_cookie_while_the_database_is_down(api, monkeypatch):
    session = api.session()
    sign_in(session, api.token("alice"))

    @contextmanager
    def unreachable():
        raise DatabaseUnavailable("cannot reach the database")
        yield

    monkeypatch.setattr(api.runtime._context.db, "write", unreachable)

    assert "could not record" in text_of(session.post("/sign-out"))
    assert "pcm_session" not in session.cookies


def test_a_stranger_who_signs_out_opens_no_transaction_that_writes(api, monkeypatch):
    monkeypatch.setattr(api.runtime._context.db, "write", None)

    reply = api.session().post("/sign-out", cookies={"pcm_session": "0"}, allow_redirects=False)

    assert reply.status_code == 303


def test_signing_in_counts_against_the_tokens_rate_limit(rig, serve):
    api = serve(rig, rate_limit="1/h")
    token = api.token("alice")

    assert [sign_in(api.session(), token).status_code for _ in range(2)] == [303, 429]
    assert sign_in(api.session(), api.token("bob")).status_code == 303


def test_a_trusted_proxy_outranks_the_cookie_and_needs_no_sign_in(rig, serve):
    api = serve(rig, trusted_proxy={"header": "X-User", "addresses": ["127.0.0.1"]})
    session = api.session()
    sign_in(session, api.token("olga", "operator"))
    rig.client.add_user("tom")
    rig.client.set_user("tom", disabled=True)

    newcomer = session.get("/sign-in?next=/usage", headers={"X-User": "x"}, allow_redirects=False)
    disabled = session.get("/sign-in", headers={"X-User": "tom"}, allow_redirects=False)

    assert newcomer.headers["Location"] == "/usage"
    assert disabled.status_code == 403
    assert "the user 'tom' is disabled" in text_of(disabled)


def test_the_provider_starts_a_session_whose_token_nobody_sees(rig, serve, provider):
    api = serve(rig, **provider.settings())

    reply = come_back(api, *begin(api, provider, "/usage"))

    secret, flags = set_cookie(reply, "__Host-pcm_session")
    assert flags >= {"Max-Age=86400", "Secure", "HttpOnly"}
    assert "Max-Age=0" in set_cookie(reply, "__Host-pcm_sign_in")[1]
    assert reply.text == ""
    assert is_signed_in(api, secret, "__Host-pcm_session")
    rig.client.set_user("dora", unlink_oidc=True)
    assert not is_signed_in(api, secret, "__Host-pcm_session")


def test_a_failed_sign_in_is_a_page_that_offers_another_try(rig, serve, provider):
    api = serve(rig, **provider.settings())
    rig.client.add_user("olga", role="operator")
    path, cookies = begin(api, provider, "/usage")
    query = parse_qs(urlsplit(path).query)
    denied = f"/auth/callback?error=access_denied&state={query['state'][0]}"

    for reply, status, cause, retry in [
        (come_back(api, path, {}), 401, "began in another browser", "?next=%2F"),
        (come_back(api, denied, cookies), 401, "(access_denied)", "?next=%2Fusage"),
        (come_back(api, *begin(api, provider, "/", "olga")), 403, "is taken", "?next=%2F"),
        (come_back(api, "/auth/callback?state=x", {}), 401, "start again at", ""),
    ]:
        assert (reply.status_code, cause in text_of(reply)) == (status, True)
        link = BeautifulSoup(reply.text, "html.parser").find("a", string="Try again")
        assert link["href"] == f"/compute/auth/login{retry}"
        assert query["code"][0] not in reply.text
    assert rig.client.tokens() == []


def test_a_server_without_a_provider_offers_none(api):
    assert "/auth/login" not in api.session().get("/sign-in").text

    reply = api.session().get("/auth/login?next=/", headers=HTML)

    assert reply.status_code == 404
    assert "ask an operator for a token" in text_of(reply)
    assert "Try again" not in reply.text
