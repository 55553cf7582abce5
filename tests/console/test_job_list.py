"""The list of jobs without a browser: addresses, paging, bad input and limits."""

from urllib.parse import quote

import pytest
from bs4 import BeautifulSoup

from pcm.server.console.pages.job_list import listing
from pcm.services.jobs import browsing
from pcm.store import job_browsing
from tests.support.rig import JOB


def sign_in(api, name, role="user"):
    session = api.session()
    session.post("/sign-in", data={"secret_token": api.token(name, role)}, allow_redirects=False)
    return session


def read(response, status=200):
    assert response.status_code == status
    return BeautifulSoup(response.text, "html.parser")


def ids(page):
    return [row["id"].removeprefix("job-") for row in page.select("tbody tr")]


def follow(session, page, selector):
    return read(session.get(page.select_one(selector)["href"]))


def count(page, key):
    return page.select_one(f"#count-{key} strong").text


def test_pages_lead_both_ways_and_keep_the_filters(api, rig, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    saved = [rig.submit(hold=n % 2 == 0) for n in range(10)][::2][::-1]
    alice = sign_in(api, "alice")

    first = read(alice.get("/?state=saved"))
    second = follow(alice, first, "[rel=next]")
    third = follow(alice, second, "[rel=next]")

    assert [ids(first), ids(second), ids(third)] == [saved[:2], saved[2:4], saved[4:]]
    assert ids(follow(alice, third, "[rel=prev]")) == ids(second)
    assert not first.select("[rel=prev]")
    assert not third.select("[rel=next]")
    assert len(ids(follow(alice, third, "#count-queued"))) == 2


def test_counts_honour_the_other_filters_and_what_the_caller_may_see(api, rig):
    for user, hold, team in [
        ("alice", 0, "a"),
        ("alice", 1, "a"),
        ("alice", 1, "b"),
        ("bob", 1, "a"),
    ]:
        rig.submit(user=user, hold=bool(hold), labels={"team": team})

    for session, saved in ((sign_in(api, "alice"), 1), (sign_in(api, "vera", "viewer"), 2)):
        page = read(session.get("/?label=team=a&state=queued"))
        shown = [count(page, key) for key in ("all", "queued", "saved", "failed")]
        assert shown == [str(saved + 1), "1", str(saved), "0"]
        assert [each["id"] for each in page.select("#counts [aria-current]")] == ["count-queued"]


def test_counts_and_searches_that_were_cut_short_say_so(api, rig, monkeypatch):
    for name, value in {"FEW": 2, "MOST_COUNTED": 5, "SAMPLE": 1, "MOST_CHECKED": 3}.items():
        monkeypatch.setattr(job_browsing, name, value)
    for number in range(12):
        rig.submit(labels={"odd" if number % 2 else "even": "yes"})
    alice = sign_in(api, "alice")

    plain, disjoint = read(alice.get("/")), read(alice.get("/?label=odd&label=even"))

    assert (count(plain, "queued"), count(plain, "all"), count(plain, "saved")) == ("5+", "5+", "0")
    assert count(disjoint, "queued") == "?"
    assert disjoint.select("#paused")
    assert disjoint.select("[rel=next]")
    assert not disjoint.select(".empty")


def test_each_empty_list_says_what_to_do(api, rig):
    alice, vera = sign_in(api, "alice"), sign_in(api, "vera", "viewer")

    assert f"pcm login {api.url}\n" in read(alice.get("/")).select_one(".empty").text
    assert "as people submit them" in read(vera.get("/")).select_one(".empty").text
    rig.submit(user="bob")
    assert "no jobs yet" in read(alice.get("/")).select_one(".empty").text
    assert read(vera.get("/?q=x")).select_one(".empty a")["href"] == "/"
    assert "no older jobs" in read(vera.get("/?older=-5")).select_one(".empty").text


@pytest.mark.parametrize(
    ("path", "location"),
    [
        ("/jobs", "/"),
        ("/jobs?state=a&state=b%26", "/?state=a&state=b%26"),
        ("/?q=&org=x", "/?org=x"),
    ],
)
def test_other_forms_of_the_address_lead_to_the_plain_one(api, path, location):
    assert sign_in(api, "alice").get(path, allow_redirects=False).headers["Location"] == location


def test_a_bad_filter_is_explained_and_what_was_typed_is_kept(api):
    alice = sign_in(api, "alice")
    for name, value, status in [
        ("created_after", "yesterday", 422),
        ("label", "a b=c", 422),
        ("q", "x" * 256, 422),
        ("kind", "trian", 422),
        ("platform", "eats", 404),
        ("state", "runing", 422),
        ("older", "9" * 19, 422),
        ("newer", "１", 422),
    ]:
        page = read(alice.get(f"/?{name}={quote(value)}&org=vision"), status)

        assert name in page.select_one("main [role=alert]").text
        assert page.select_one("[name=org]")["value"] == "vision"
        kept = page.select(f"[name={name}][value='{value}'], [selected][value='{value}']")
        assert kept or name in ("older", "newer")


def test_a_platform_that_cannot_be_reached_is_named_above_its_jobs(api, rig):
    rig.running()
    alice = sign_in(api, "alice")
    assert not read(alice.get("/")).select("#jobs .banner")

    rig.kill(rig.workers[0])
    rig.advance(600)

    assert "east: No worker serves" in read(alice.get("/")).select_one("#jobs .banner").text
    assert not read(alice.get("/?state=failed")).select("#jobs .banner")


def test_stopping_all_that_match_states_its_limit_and_keeps_to_it(api, rig, monkeypatch):
    monkeypatch.setattr(browsing, "MOST_STOPPED_AT_ONCE", 22)
    jobs = [job.id for job in rig.client.submit_many([JOB] * 24)]
    olga = sign_in(api, "olga", "operator")

    question = read(olga.post("/jobs/stop", data={"matching": "/?user=alice"}))
    fields = [(each["name"], each["value"]) for each in question.select("main form [name]")]
    assert "only the newest" in question.text
    assert rig.client.list(state="stopped") == []
    olga.post("/jobs/stop", data=fields, allow_redirects=False)

    assert [job.id for job in rig.client.list(state="queued")] == jobs[1::-1]
    assert rig.client.get(jobs[-1]).reason.message == "stopped by olga"
    assert sum(each.action == "stop" for each in rig.client.audit()) == 22


def test_a_stop_that_names_no_job_or_a_strangers_stops_nothing(api, rig):
    own, other = rig.submit(), rig.submit(user="bob")
    alice, vera = sign_in(api, "alice"), sign_in(api, "vera", "viewer")

    for session, fields, status in [
        (alice, {}, 422),
        (alice, {"matching": "/"}, 422),
        (alice, {"job": [own, other]}, 404),
        (alice, {"job": [own, "x" * 5000]}, 404),
        (vera, {"job": [own]}, 403),
    ]:
        read(session.post("/jobs/stop", data=fields | {"confirmed": "yes", "back": "/"}), status)

    assert len(rig.client.list(state="queued")) == 2
