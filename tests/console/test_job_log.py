"""The log's routes without a browser: who may use them, bad input, and the page without script."""

import pytest
from bs4 import BeautifulSoup

ROUTES = ["log", "log/excerpt", "log/matches?q=step", "log/download"]
LOG = b"".join(b"step %d\n" % step for step in range(2500))


@pytest.fixture
def sign_in(api):
    def sign_in(name, role="user"):
        session = api.session()
        form = {"secret_token": api.token(name, role)}
        session.post("/sign-in", data=form, allow_redirects=False)
        return session

    return sign_in


def soup(reply):
    assert reply.status_code == 200
    return BeautifulSoup(reply.text, "html.parser")


def lines(page):
    return [each.text for each in page.select(".log-lines > div")]


def test_each_route_keeps_to_the_policy_for_logs(rig, sign_in):
    rig.client.add_org("vision", ["alice"])
    rig.client.add_user("mona", manages=["vision"])
    train = rig.submit(org="vision")
    notebook = rig.client.submit({"user": "alice", "kind": "notebook", "image": "img1"}).id
    expected = {
        ("alice", "user"): (200, 200),
        ("mona", "user"): (200, 403),
        ("bob", "user"): (404, 404),
        ("vera", "viewer"): (403, 403),
        ("olga", "operator"): (200, 200),
    }

    for who, statuses in expected.items():
        session = sign_in(*who)
        for route in ROUTES:
            got = [session.get(f"/jobs/{job_id}/{route}") for job_id in (train, notebook)]
            assert tuple(each.status_code for each in got) == statuses, (who, route)


def test_bad_input_gets_an_error_and_no_offset_is_too_large(sql_rig, east, serve):
    job_id, remote_id = sql_rig.running()
    east.write_log(remote_id, LOG)
    session, largest = serve(sql_rig).session("olga", "operator"), 2**63 - 1
    token = session.headers.pop("Authorization").split()[1]
    session.post("/sign-in", data={"secret_token": token}, allow_redirects=False)
    expected = {
        **{f"log/excerpt?{x}={largest}": 200 for x in ("at", "before", "after", "follow")},
        f"log/matches?q=a&from_offset={largest}": 200,
        "log/excerpt?tail=999999-0-%FF": 422,
        "log/excerpt?tail=nonsense": 200,
        "log?before=-1": 422,
        "log?attempt=0": 404,
        "log?attempt=2": 404,
        f"log?replica={largest}": 404,
        "log/download?replica=1": 404,
        "log/matches?q=a&from_attempt=2": 404,
        "log/matches": 422,
        "log/matches?q=a%0Ab": 422,
        f"log/matches?q={'a' * 201}": 422,
    }

    with sql_rig.working():
        got = {route: session.get(f"/jobs/{job_id}/{route}").status_code for route in expected}

    assert got == expected
    assert session.get("/jobs/nothing/log").status_code == 404


def test_the_page_works_without_script(rig, east, sign_in):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, LOG)
    rig.answer(rig.client.logs, job_id)
    session = sign_in("alice")

    def click(page, text):
        link = next(each for each in page.select("a:not([hidden])") if each.text == text)
        return soup(session.get(link["href"]))

    with rig.working():
        end = soup(session.get(f"/jobs/{job_id}/log"))
        earlier = click(end, "Earlier text")
        later = click(earlier, "Later text")
        match = click(soup(session.get(f"/jobs/{job_id}/log?q=STEP+2499")), "step 2499")

    assert lines(earlier) + lines(end) == [f"step {step}" for step in range(500, 2500)]
    assert lines(later) == lines(end)
    assert match.select_one(".log-lines .found").text == "step 2499"


def test_it_says_why_there_is_no_log(rig, sign_in):
    session, (running, _) = sign_in("alice"), rig.running()
    waiting = rig.submit()

    def status(job_id):
        return soup(session.get(f"/jobs/{job_id}/log/excerpt")).select_one(".log-status").text

    assert "has not started yet" in status(waiting)
    rig.client.stop(waiting)
    assert "never ran" in status(waiting)
    rig.kill(rig.workers[0])
    rig.advance(60)
    assert "no worker" in status(running)


def test_a_download_is_never_a_page(rig, east, sign_in):
    job_id, remote_id = rig.running()
    east.write_log(remote_id, b"<script>alert(1)</script>\xff")

    with rig.working():
        reply = sign_in("alice").get(f"/jobs/{job_id}/log/download")

    assert reply.content == b"<script>alert(1)</script>\xff"
    assert reply.headers["Content-Disposition"].startswith("attachment")
    assert reply.headers["Content-Type"] == "application/octet-stream"
