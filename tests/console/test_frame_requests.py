"""What all pages share, without a browser: outages, the limits on forms, and notices."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from pcm.domain.errors import SchemaMismatch
from pcm.server.console.routes import MAX_FORM_BYTES, MAX_STRANGERS_FORM_BYTES, all_pages
from pcm.server.console.visit import Visit
from tests.support.console import HOSTILE
from tests.support.console_requests import signed_in, submit, texts


def status_before_the_body(api, path, length, session=None):
    """Announce a form of this length, send none of it, and return the reply's status."""
    cookie = f"pcm_session={session.cookies['pcm_session'] if session else 'unknown'}"
    with closing(http.client.HTTPConnection(urlsplit(api.url).netloc, timeout=60)) as connection:
        connection.request("POST", path, headers={"Content-Length": str(length), "Cookie": cookie})
        return connection.getresponse().status


def test_every_page_says_when_the_database_is_down(distant_api, link_to_database):
    olga = signed_in(distant_api, "olga", "operator")

    with link_to_database.outage():
        for page in (each for each in all_pages() if each.needs):
            reply = olga.request(page.verb, page.path.replace("{", "").replace("}", ""))

            assert reply.status_code == 503, page.path
            assert texts(reply, "h1") == ["The server cannot reach its database"]
            assert "postgresql" not in reply.text
        assert distant_api.session().get("/sign-in").status_code == 200

    assert olga.get("/", allow_redirects=False).status_code == 200


def test_a_form_that_meets_an_outage_can_be_sent_again(distant_api, link_to_database):
    olga, client = signed_in(distant_api, "olga", "operator"), distant_api.rig.client
    client.add_org("vision")
    page = olga.get("/people/org?name=vision")

    with link_to_database.outage():
        form = "form[action='/people/org/members?name=vision']"
        refused = submit(olga, page, form, add=HOSTILE, secret_value="hunter22")

    assert refused.status_code == 503
    assert "hunter22" not in refused.text
    assert submit(olga, refused).status_code == 200
    assert client.get_org("vision").members == {HOSTILE}


@pytest.mark.parametrize(("fault", "status"), [(SchemaMismatch, 503), (RuntimeError, 500)])
def test_a_form_outlasts_a_fault_of_the_server(api, rig, monkeypatch, fault, status):
    olga = signed_in(api, "olga", "operator")

    def fail(*_):
        raise fault("/a/path/on/the/server")

    with monkeypatch.context() as patch:
        patch.setattr(Visit, "once", fail)
        refused = olga.post("/people/orgs", data={"org": "new", "nonce": "n", "back": "/people"})

    assert (refused.status_code, "/a/path" in refused.text) == (status, False)
    submit(olga, refused)
    assert [org.name for org in rig.client.orgs()] == ["new"]


def test_a_form_whose_session_has_ended_can_be_sent_after_signing_in(api, rig):
    olga = signed_in(api, "olga", "operator")
    rig.client.revoke_token(rig.client.tokens("olga")[0].id)

    refused = olga.post("/people/orgs", data={"org": "new", "nonce": "n"})

    assert (refused.status_code, rig.client.orgs()) == (401, [])
    submit(signed_in(api, "olga"), refused)
    assert [org.name for org in rig.client.orgs()] == ["new"]


def test_forms_that_differ_only_in_their_query_are_not_taken_for_repeats(api, rig):
    olga = signed_in(api, "olga", "operator")
    rig.client.add_org("vision"), rig.client.add_org("speech")

    for name in ("vision", "speech"):
        olga.post(f"/people/org/remove?name={name}", data={"nonce": "n", "confirmed": "yes"})

    assert rig.client.orgs() == []


def test_a_large_form_is_read_only_from_somebody_who_may_send_it(api):
    alice, vera = signed_in(api, "alice"), signed_in(api, "vera", "viewer")
    large = MAX_STRANGERS_FORM_BYTES + 1

    assert status_before_the_body(api, "/sign-in", large) == 413
    assert status_before_the_body(api, "/jobs/new", large) == 401
    assert status_before_the_body(api, "/jobs/new", large, vera) == 403
    assert status_before_the_body(api, "/jobs/new", MAX_FORM_BYTES + 1, alice) == 413
    form = {"image": "img1", "command": "python train.py", "unused": "x" * large}
    assert alice.post("/jobs/new", data=form).status_code == 200
    assert alice.post("/jobs/new", data="a&" * 30_000).status_code == 413


def test_a_long_notice_is_cut_to_fit_a_proxys_buffer_and_is_shown_once(api):
    olga = signed_in(api, "olga", "operator")
    form = {"scene": "🚀" * 200, "kind": "train", "specs": 1, "nonce": "n"}

    reply = olga.post("/catalogue/scenes/new", data=form, allow_redirects=False)

    assert sum(len(f"{name}: {value}\r\n") for name, value in reply.headers.items()) < 3000
    (notice,) = texts(olga.get("/"), ".banner.success")
    assert notice.endswith("🚀…")
    assert texts(olga.get("/"), ".banner.success") == []


def test_a_wrong_address_or_verb_gets_a_page(api):
    get = api.session().get
    missing, wrong = (get(x, headers={"Accept": "text/html"}) for x in ("/nothing", "/sign-out"))

    assert (missing.status_code, texts(missing, "h1")) == (404, ["Not found"])
    assert (wrong.status_code, wrong.headers["Allow"]) == (405, "POST")
