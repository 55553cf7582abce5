"""The usage and people pages in a browser. `test_usage` and `test_people` have the small cases."""

import csv
import random
import re
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from pcm import Client, Unauthorized
from pcm.emulators.octopus import OctopusEmulator
from pcm.store import ledger
from tests.support.console import HOSTILE, assert_accessible, inspect

JOB = {"image": "img1", "command": "train", "resources": {"card": "A100", "cards": 1}}
SPENDERS = [("alice", "vision"), ("bob", "speech"), ("张伟", "vision"), (HOSTILE, None)]
SPENDERS += [(f"student-{n}", "speech") for n in range(4)]


@pytest.fixture(scope="module")
def installation(install):
    """One job has really run, and one is running. Copies of the charge fill the month."""
    with OctopusEmulator(run_for=None) as east:
        installation = install({"east": east.settings()})
        client = installation.client
        client.set_quota(each="user", jobs=4, budget=5000)
        client.set_quota(user="alice", cards=1, expires="7d")
        client.set_quota(org="vision", cards=16, budget=9000, stop_running=True)
        ended = client.wait(client.submit(JOB | {"user": "bob"}).id, until="ready")
        running = client.submit(JOB | {"user": "alice", "max_runtime": "2d"})
        installation.running = client.wait(running.id, until="ready")
        east.finish(ended.attempts[0].remote_id)
        client.wait(ended.id)
        with installation.cluster.database.write() as tx:
            ledger.add(tx, list(copies_of(client.ledger(ended.id)[0])))
        client.correct_charge(ended.id, "-120.5", reason="slow storage")
        yield installation


def copies_of(line):
    chance = random.Random(1)
    for number in range(300):
        user, org = SPENDERS[int(len(SPENDERS) * chance.random() ** 2)]
        yield replace(
            line,
            at=line.at.replace(day=1) + timedelta(chance.randrange(28)),
            attempt=f"copy-{number}",
            user=user,
            org=org,
            platform=chance.choice(["east", "east", "east", "west", "west", "hpc", "pengcheng"]),
            amount=Decimal(chance.randrange(10_000)) / 100,
        )


def press(page, name, **options):
    page.get_by_role("button", name=name, exact=True, **options).click()


def follow(page, name):
    page.get_by_role("main").get_by_role("link", name=name, exact=True).click()


def notice(page):
    return page.get_by_role("status").first


@pytest.mark.parametrize(
    ("name", "limits", "spenders"),
    [
        ("alice", {"alice", "vision"}, {"alice"}),
        ("mona", {"mona", "vision"}, {"alice", "张伟"}),
    ],
)
def test_a_user_and_a_manager_see_their_own_usage(installation, browse, name, limits, spenders):
    page = browse(name, "/usage")
    with Client(url=installation.url, token=installation.token(name)) as client:
        cost = sum(total.cost for total in client.usage())

    assert set(page.locator("#limits tbody th bdi").all_inner_texts()) == limits
    assert set(page.locator("#by-user bdi").all_inner_texts()) == spenders
    expect(page.locator("#totals dd").first).to_have_text(f"{cost:,.2f}")
    expect(page.locator("#totals")).to_contain_text("1 running attempt")
    expect(page.get_by_role("link", name="People")).to_have_count(0)


def test_a_viewer_sees_everybodys_usage_and_downloads_it(installation, browse):
    page = browse("vera", "/usage")

    expect(page.locator("#limits tbody tr").first).to_contain_text(
        re.compile("alice.*1 of 1", re.S)
    )
    expect(page.locator("#by-user")).to_contain_text(HOSTILE)
    expect(page.locator("#by-user li").last).to_contain_text("3 others")
    expect(page.locator("#totals")).to_contain_text("-120.50")
    inspect(page, "usage")
    page.locator("summary", has_text="Figures for each day").click()
    expect(page.locator("#by-day tbody tr").first).to_be_visible()
    with page.expect_download() as started:
        follow(page, "Every charge")
    lines = started.value.path().read_text("utf-8-sig").splitlines()
    assert len(lines) == 1 + len(installation.client.ledger())

    page.get_by_role("link", name="See all").click()
    inspect(page, "usage-limits")
    page.get_by_label("Name contains").fill("VIS")
    press(page, "Search")
    expect(page.locator("tbody th bdi")).to_have_text(["vision"])
    follow(page, "vision")
    expect(page.locator("tbody tr")).to_contain_text(["9,000.00"])
    expect(page.locator("main form[method=post]")).to_have_count(0)
    follow(page, "Organisations")
    follow(page, "vision")
    expect(page.locator("#members tbody th")).to_have_text(["alice", "mona"])


def test_an_operator_downloads_the_months_totals_by_organisation(installation, browse):
    page = browse("olga", "/usage")
    totals = {x.subject: x.cost for x in installation.client.usage(group_by="org")}

    with page.expect_download() as started:
        follow(page, "By organisation")

    rows = csv.DictReader(started.value.path().read_text("utf-8-sig").splitlines())
    assert {row["org"] or None: Decimal(row["cost"]) for row in rows} == totals
    expect(page.locator("#by-org")).to_contain_text(f"{totals['vision']:,.2f}")


def test_an_operator_adds_a_user_gives_them_a_token_and_shuts_them_out(installation, browse):
    page = browse("olga", "/people")
    inspect(page, "people-users")
    follow(page, "Add a user")
    inspect(page, "people-new-user")
    page.get_by_label("Name").fill("ALICE")
    page.get_by_label("speech").check()
    press(page, "Add the user")
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("exists already")
    page.get_by_label("Name").fill(HOSTILE)
    press(page, "Add the user")
    expect(page.locator("h1 bdi")).to_have_text(HOSTILE)
    page.get_by_label("What it is for").fill("laptop")
    press(page, "Make the token")
    token = page.locator("#new-token").inner_text()
    assert_accessible(page)
    page.reload()
    expect(page.locator("main")).to_contain_text("cannot be shown again")
    follow(page, "Back to the user")
    expect(page.locator("tbody tr")).to_have_count(1)
    inspect(page, "people-user")

    with Client(url=installation.url, token=token) as client:
        assert client.whoami().manages == {"speech"}
        page.get_by_label("Role").select_option("viewer")
        press(page, "Save")
        expect(page.locator(".affected")).to_have_text("Role: from User to Viewer")
        press(page, "Change the rights")
        expect(notice(page)).to_contain_text("saved")
        assert client.whoami().role == "viewer"
        for button, done in (("Disable", "disabled"), ("Enable", "enabled"), ("Revoke", "revoked")):
            press(page, button)
            expect(page.locator(".affected")).to_contain_text("laptop")
            press(page, button)
            expect(notice(page)).to_contain_text(done)
            if done == "enabled":
                assert client.whoami().name == HOSTILE
            else:
                with pytest.raises(Unauthorized):
                    client.whoami()


def test_an_operator_builds_an_organisation_and_finds_that_in_the_audit_trail(installation, browse):
    page = browse("olga", "/people/orgs")
    page.get_by_text("Add an organisation").click()
    page.get_by_label("Name", exact=True).fill("机器人/lab")
    page.get_by_role("textbox", name="Members").fill("Li Wei\n\ncarol\n")
    press(page, "Add the organisation")
    page.get_by_label("Add managers").fill("carol")
    page.locator("#managers").get_by_role("button", name="Add").click()
    expect(notice(page)).to_contain_text("managers have been added")
    inspect(page, "people-org")
    press(page, "Take out Li Wei")
    press(page, "Take out")
    expect(page.locator("#members tbody th")).to_have_text(["carol"])
    assert installation.client.get_org("机器人/lab").managers == {"carol"}

    press(page, "Remove the organisation")
    expect(page.locator(".affected")).to_have_text("carol")
    press(page, "Remove the organisation")
    expect(page.locator("tbody th")).to_have_text(["speech", "vision"])
    inspect(page, "people-orgs")
    follow(page, "Audit trail")
    inspect(page, "people-audit")
    page.get_by_role("link", name="机器人/lab").first.click()
    expect(page.locator("tbody .tag")).to_have_text(["remove", "members", "managers", "add"])
    expect(page.locator("tbody tr").nth(1).locator("del, ins")).to_have_text(["Li Wei"])


def test_an_operator_sets_edits_and_removes_a_budget_that_stops_a_job(installation, browse):
    client, page = installation.client, browse("olga", "/people/quotas/new")
    inspect(page, "people-quota")
    page.get_by_label("Name").fill("alice")
    page.get_by_label("Monthly budget").fill("lots")
    page.get_by_text("Count only some jobs").click()
    page.get_by_label("Training").check()
    press(page, "Save")
    expect(page.get_by_label("Monthly budget")).to_be_focused()
    page.get_by_label("Monthly budget").fill("1")
    press(page, "Save")
    expect(notice(page)).to_contain_text("saved")
    inspect(page, "people-quotas")

    row = page.locator("tbody tr", has_text="Training")
    row.get_by_role("link", name="Edit").click()
    inspect(page, "people-quota-edit")
    page.get_by_label("Over budget").select_option("yes")
    press(page, "Save")
    expect(page.locator(".affected")).to_have_text(installation.running.id)
    assert client.get(installation.running.id).state == "running"
    press(page, "Save and stop")
    assert client.wait(installation.running.id).reason.code == "budget_exhausted"

    row.get_by_role("button", name="Remove").click()
    expect(page.locator(".affected")).to_contain_text("Monthly budget: 1.00")
    press(page, "Remove the quota")
    expect(notice(page)).to_contain_text("removed")
    assert [x.cards for x in client.quotas() if x.subject == "alice"] == [1]
