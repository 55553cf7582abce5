"""The console in a real browser, served for an installation with real workers."""

import os
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from pcm.api_settings import ApiSettings
from pcm.server.runtime import Runtime
from pcm.server.serving import HttpServer
from tests.support.cluster import Cluster
from tests.support.servers import Redis, find_program, unavailable

AXE = Path(__file__).parents[2] / ".tools/axe/node_modules/axe-core/axe.min.js"
DESKTOP, PHONE = {"width": 1360, "height": 850}, {"width": 375, "height": 740}
PEOPLE = {
    "alice": {"role": "user"},
    "bob": {"role": "user"},
    "mona": {"role": "user", "manages": ["vision"]},
    "vera": {"role": "viewer"},
    "olga": {"role": "operator"},
}
"""Alice and Mona are members of `vision`, and Bob of `speech`."""
HOSTILE = "<img src=x onerror=alert(1)>\"'&amp;{{7*7}}%s=1+1"
"""Text that must be shown exactly as it is."""

_SECRET_KEY = "a key that only tests use"
_WAIT_MILLISECONDS = 45_000
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-component-update", "--disable-sync"]


class Installation:
    """PostgreSQL, Redis, workers and a server. `client` is a direct one."""

    def __init__(self, cluster, server):
        self.cluster, self.client, self.url = cluster, cluster.client, server.url
        self.client.add_org("vision", ["alice", "mona"])
        self.client.add_org("speech", ["bob"])
        for name, settings in PEOPLE.items():
            self.client.add_user(name, **settings)
        self.token = cache(lambda name: self.client.create_token(name).token)


@contextmanager
def serving(config, port=0, **settings):
    """A server with these settings of the `api` section."""
    runtime = Runtime(replace(config, api=ApiSettings.model_validate(settings)))
    with HttpServer(runtime, "127.0.0.1", port) as server:
        yield server


@pytest.fixture(scope="module")
def install(tmp_path_factory, postgres, blank_postgres):
    """`install({"east": entry}, **api_settings)` gives an `Installation` for the whole module."""
    with ExitStack() as stack:

        def install(platforms, **settings):
            database_url = stack.enter_context(postgres.database(like=blank_postgres))
            redis, folder = stack.enter_context(Redis()), tmp_path_factory.mktemp("console")
            # The server and the workers must have the same storage, which is kept there.
            home = {"PCM_HOME": str(folder)}
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("PCM_HOME", str(folder))
                cluster = Cluster(
                    folder, database_url, redis.url, platforms, "20s", home, secret_key=_SECRET_KEY
                )
            stack.enter_context(cluster).start_together()
            return Installation(cluster, stack.enter_context(serving(cluster.config, **settings)))

        yield install


@pytest.fixture(scope="module")
def chromium():
    """Playwright keeps an event loop running in this thread, so it must not outlast the module."""
    program = find_program("chromium", "chromium")
    expect.set_options(timeout=_WAIT_MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def new_page(chromium):
    """`new_page(url, **context_options)` gives a page of a browser that has not signed in.

    The test fails if a page raises, breaks its content security policy, opens a dialog, gets a 500,
    or loads anything from another host.
    """
    faults = []
    with ExitStack() as stack:

        def new_page(url, **options):
            context = chromium.new_context(**{"base_url": url, "viewport": DESKTOP} | options)
            stack.callback(context.close)
            context.set_default_timeout(_WAIT_MILLISECONDS)
            _watch(context, urlsplit(url).netloc, faults)
            return context.new_page()

        yield new_page
    assert faults == []


@pytest.fixture
def browse(new_page, installation):
    """`browse("alice", "/usage")` signs in, and opens a page. The module defines `installation`."""

    def browse(name, path="/", **options):
        page = new_page(installation.url, **options)
        form = {"secret_token": installation.token(name)}
        assert page.request.post("/sign-in", form=form, max_redirects=0).status == 303
        page.goto(path)
        return page

    return browse


def _watch(context, host, faults):
    def on_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def on_request(request):
        if urlsplit(request.url).netloc != host and not request.is_navigation_request():
            faults.append(f"{request.url} is on another host")

    def on_response(response):
        if response.status == 500 or ("/static/" in response.url and response.status == 404):
            faults.append(f"{response.url} answered {response.status}")

    def on_dialog(dialog):
        faults.append(f"a dialog said {dialog.message}")
        dialog.dismiss()

    context.on("console", on_message)
    context.on("request", on_request)
    context.on("response", on_response)
    context.on("dialog", on_dialog)
    context.on("weberror", lambda error: faults.append(error.error.stack))


def wait_for_update(page):
    """Return once the page has next brought itself up to date."""
    page.evaluate("new Promise(done => document.addEventListener('pcm:updated', () => done()))")


def assert_accessible(page):
    """Fail if axe finds a serious fault, or if the page is wider than its window."""
    if not AXE.exists():
        unavailable("axe is not installed (.ci/install fetches it)")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    # Without `preload`, axe would fetch the style sheets itself.
    found = page.evaluate("axe.run({resultTypes: ['violations'], preload: false})")["violations"]
    serious = [each for each in found if each["impact"] in ("serious", "critical")]
    assert [(each["id"], [node["html"] for node in each["nodes"][:3]]) for each in serious] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def inspect(page, name):
    """Check the page in English, light and wide, and then in Chinese, dark and at a phone's width.

    If `SCREENSHOTS` names a folder, also check the other two pairs of language and width, and save
    a picture of all four. The page is loaded again for each language, and is left in English.
    """
    folder = os.environ.get("SCREENSHOTS")
    for language, usual in (("zh-Hans", PHONE), ("en", DESKTOP)):
        page.context.add_cookies([{"name": "pcm_language", "value": language, "url": _root(page)}])
        page.reload()
        for width, size in (("phone", PHONE), ("wide", DESKTOP)):
            if folder or size is usual:
                page.set_viewport_size(size)
                page.emulate_media(color_scheme="dark" if size is PHONE else "light")
                if folder:
                    page.screenshot(path=f"{folder}/{name}-{language}-{width}.png", full_page=True)
                assert_accessible(page)


def _root(page):
    return "{0.scheme}://{0.netloc}/".format(urlsplit(page.url))
