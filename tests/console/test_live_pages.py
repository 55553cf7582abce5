"""A live page in a browser: through updates, outages, and the end of its session."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.console import assert_accessible, wait_for_update
from tests.support.fault_proxy import FaultProxy


@pytest.fixture
def open_list(new_page):
    """`open_list(api)` gives Alice's list of jobs, in a window that is too short for it."""

    def open_list(api, url=None):
        page = new_page(url or api.url, viewport={"width": 1360, "height": 500})
        page.request.post("/sign-in", form={"secret_token": api.token("alice")}, max_redirects=0)
        page.goto("/")
        return page

    return open_list


def row_of(page, job_id):
    return page.locator("#jobs tr").filter(has=page.locator(f"a[href='/jobs/{job_id}']"))


def test_an_update_keeps_ticks_selected_text_the_scroll_position_and_typing(api, rig, open_list):
    ids = [rig.submit(name=f"job-{number}", hold=True) for number in range(40)]
    page = open_list(api)
    search, row = page.get_by_role("searchbox"), row_of(page, ids[10])
    search.fill("half a thought")
    row.get_by_role("checkbox").check()
    row.get_by_text("job-10").select_text()
    top = row.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0

    rig.client.stop(ids[11])
    newest = [rig.submit(hold=True) for _ in range(3)][-1]

    expect(row_of(page, newest)).to_have_count(1)
    expect(row_of(page, ids[11])).to_contain_text("Stopped")
    assert page.evaluate("getSelection().toString()") == "job-10"
    assert row.bounding_box()["y"] == pytest.approx(top, abs=1)
    expect(page.locator("[data-row-tick]:checked")).to_have_value(ids[10])
    expect(search).to_have_value("half a thought")


def test_a_banner_shows_while_the_server_cannot_be_reached(api, rig, open_list):
    with FaultProxy(urlsplit(api.url).port) as network:
        page = open_list(api, network.url)
        banner = page.get_by_text("The server cannot be reached")
        page.get_by_role("searchbox").fill("half a thought")
        wait_for_update(page)
        expect(banner).to_be_hidden()

        with network.outage():
            job_id = rig.submit()
            expect(banner).to_be_in_viewport()
            assert_accessible(page)

        expect(row_of(page, job_id)).to_have_count(1)
        expect(banner).to_be_hidden()
        expect(page.get_by_role("searchbox")).to_have_value("half a thought")


def test_pages_come_back_by_themselves_when_the_database_does(
    distant_api, link_to_database, open_list
):
    job_id = distant_api.rig.submit()
    live = open_list(distant_api)
    banner, late = live.get_by_text("The server cannot be reached"), live.context.new_page()

    with link_to_database.outage():
        assert late.goto(f"/jobs/{job_id}").status == 503
        expect(late.get_by_text("This page will load by itself")).to_be_visible()
        assert_accessible(late)
        expect(banner).to_be_visible()
        expect(row_of(live, job_id)).to_have_count(1)

    expect(late.locator("#state")).to_have_text("Queued")
    expect(banner).to_be_hidden()


def test_a_page_shows_nothing_new_once_its_token_is_revoked(api, rig, open_list):
    first = rig.submit()
    page = open_list(api)
    row_of(page, first).get_by_role("checkbox").check()

    rig.client.revoke_token(rig.client.tokens("alice")[0].id)
    second = rig.submit()

    expect(page.get_by_text("You are no longer signed in")).to_be_in_viewport()
    assert second not in page.content()
    expect(page.locator("[data-row-tick]:checked")).to_have_value(first)
    page.locator("[data-needs-ticks]").first.click()
    expect(page.get_by_role("button", name="Send it again")).to_be_visible()
    assert_accessible(page)
    assert rig.state(first) == "queued"


def test_a_page_says_when_its_reader_may_no_longer_see_it(api, rig, open_list):
    page, job_id = open_list(api), rig.submit(user="bob")
    rig.client.set_user("alice", role="viewer")
    page.goto(f"/jobs/{job_id}")

    rig.client.set_user("alice", role="user")

    expect(page.get_by_text("This page can no longer be brought up to date")).to_be_visible()
