"""Signing in to the console and out of it, in a browser."""

import re

import pytest
from playwright.sync_api import expect

from pcm.emulators.messages import Response
from pcm.emulators.server import Server
from tests.support.console import HOSTILE, assert_accessible, inspect, wait_for_update
from tests.support.http_client import certificate  # noqa: F401
from tests.support.provider import running_provider
from tests.support.reverse_proxy import ReverseProxy

WEEK = 7 * 86400


@pytest.fixture
def other_site():
    """`other_site(html)` serves a page on another port, and returns that port."""
    pages = []
    server = Server(0, lambda _: Response(200, pages[-1].encode(), {"Content-Type": "text/html"}))
    server.listen()
    yield lambda html: pages.append(html) or server.port
    server.refuse()
    server.close()


def paste(page, token):
    page.get_by_label("Token", exact=True).fill(token)
    page.keyboard.press("Enter")


def expect_user(page, name):
    expect(page.locator(".menu summary")).to_have_text(name)


def sign_out(page):
    page.locator(".menu summary").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("status")).to_have_text("You have signed out.")


def test_a_token_leads_to_the_page_that_was_asked_for_until_signing_out(api, rig, new_page):
    token, job_id = api.token("alice"), rig.submit()
    page = new_page(api.url)
    page.goto(f"/jobs/{job_id}?a=b")

    paste(page, "pcm_mistyped")
    expect(page.locator("p.error")).to_have_text("the server does not know this token")
    assert_accessible(page)
    paste(page, f" {token} ")

    expect(page).to_have_url(f"{api.url}/jobs/{job_id}?a=b")
    assert page.evaluate("document.cookie") == ""
    assert page.evaluate("fetch('/v1/whoami').then(reply => reply.status)") == 401
    cookies = page.context.cookies()
    sign_out(page)
    page.context.add_cookies(cookies)
    page.go_back()
    expect(page.get_by_text("Your session has ended")).to_be_visible()


def test_a_live_page_says_when_its_session_expires_and_keeps_what_was_typed(api, rig, new_page):
    token, page = api.token("alice"), new_page(api.url)
    page.goto("/")
    paste(page, token)
    page.get_by_role("searchbox").fill("half a thought")
    banner = page.get_by_text("You are no longer signed in")
    wait_for_update(page)
    expect(banner).to_be_hidden()

    rig.advance(WEEK)
    job_id = rig.submit()

    expect(banner).to_be_visible()
    assert job_id not in page.content()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again in a new tab").click()
    paste(opened.value, token)
    expect_user(opened.value, "alice")
    opened.value.close()
    expect(page.locator(f"main a[href='/jobs/{job_id}']").first).to_be_visible()
    expect(banner).to_be_hidden()
    expect(page.get_by_role("searchbox")).to_have_value("half a thought")


def test_a_form_on_another_origin_changes_nothing(api, rig, new_page, other_site):
    job_id, page = rig.submit(), new_page(api.url)
    page.goto("/")
    paste(page, api.token("alice"))
    expect_user(page, "alice")
    forms = {
        f"/jobs/{job_id}/stop": "name=confirmed value=yes",
        "/sign-in": f"name=secret_token value={api.token('stranger')}",
        "/sign-out": "",
    }

    # A browser sends the cookie from another port of the same host, and not from another host.
    for host in ("127.0.0.1", "localhost"):
        for path, field in forms.items():
            form = f"<form method=post action={api.url}{path}><input {field}><button>Go</button>"
            page.goto(f"http://{host}:{other_site('<link rel=icon href=data:,>' + form)}/")
            page.get_by_role("button").click()
            expect(page.get_by_text("a page of another site may not")).to_be_visible()

    page.goto("/")
    expect_user(page, "alice")
    assert rig.state(job_id) == "queued"


def test_a_link_names_its_user_and_waits_for_a_click(rig, serve, new_page, other_site):
    with ReverseProxy("/pcm") as proxy:
        api = serve(rig, public_url=proxy.url)
        proxy.upstream, token, page = api.url, api.token(HOSTILE), new_page(proxy.origin)
        page.goto("/pcm/")
        paste(page, api.token("alice"))
        expect_user(page, "alice")
        link = f"<link rel=icon href=data:,><a href={proxy.url}/sign-in#token={token}>Go</a>"
        page.goto(f"http://localhost:{other_site(link)}/")

        page.get_by_role("link").click()

        expect(page.locator("#link")).to_contain_text(f"This link signs you in as {HOSTILE}.")
        expect(page.get_by_text("You are signed in as alice.")).to_be_visible()
        assert page.url == f"{proxy.url}/sign-in"
        assert_accessible(page)
        page.get_by_role("link", name="Cancel").click()
        expect_user(page, "alice")

        page.goto("/pcm/sign-in#token=pcm_unknown")
        expect(page.get_by_text("This link's token does not work")).to_be_visible()
        page.goto(f"/pcm/sign-in#token={token}")
        page.get_by_role("button", name="Continue").click()
        expect_user(page, HOSTILE)
    lines = [line for each in proxy.requests for line in each.splitlines() if token in line]
    assert set(lines) == {f"Authorization: Bearer {token}"}


def test_a_provider_signs_in_behind_tls_and_a_prefix(rig, serve, new_page, certificate):  # noqa: F811
    with running_provider() as provider, ReverseProxy("/ml/pcm", certificate) as proxy:
        proxy.upstream = serve(rig, **provider.settings() | {"public_url": proxy.url}).url
        page = new_page(proxy.origin, ignore_https_errors=True)
        page.request.put(f"{provider.url}/users/s1", data={"preferred_username": "dora"})
        page.goto("/ml/pcm/?state=failed")
        inspect(page, "sign-in")

        page.get_by_role("link", name="institution's account").click()
        page.get_by_role("button", name="Deny").click()
        expect(page.get_by_text("the provider did not sign you in (access_denied)")).to_be_visible()
        assert_accessible(page)
        page.get_by_role("link", name="Try again").click()
        page.get_by_placeholder("sub").fill("s1")
        page.get_by_role("button", name="Authorize").click()

        expect(page).to_have_url(f"{proxy.url}/?state=failed")
        expect_user(page, "dora")
        (cookie,) = (x for x in page.context.cookies() if x["name"] == "__Host-pcm_session")
        assert (cookie["secure"], cookie["httpOnly"], cookie["sameSite"]) == (True, True, "Lax")
        sign_out(page)
        assert [each.state for each in rig.client.tokens()] == ["revoked"]
        assert proxy.outside == []


def test_nobody_signs_in_behind_a_trusted_proxy(rig, serve, new_page):
    trusted = {"header": "X-User", "addresses": ["127.0.0.1"]}
    job_id = rig.submit()
    with ReverseProxy() as proxy:
        proxy.upstream = serve(rig, public_url=proxy.url, trusted_proxy=trusted).url
        proxy.adds["X-User"], page = "alice", new_page(proxy.url)

        page.goto(f"/sign-in?next=/jobs/{job_id}")

        expect_user(page, "alice")
        expect(page.locator("form[action='/sign-out']")).to_have_count(0)
        page.get_by_role("button", name="Stop").click()
        expect(page).to_have_url(re.compile("/stop$"))
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_role("status").first).to_be_visible()
        assert rig.state(job_id) == "stopped"
        proxy.adds["X-User"] = "bob"
        assert page.goto(f"/jobs/{job_id}").status == 404
