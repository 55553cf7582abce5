"""The list of jobs in a browser, with real workers."""

import re

import pytest
from playwright.sync_api import expect

from pcm.emulators.octopus import OctopusEmulator
from tests.support.console import HOSTILE, PHONE, assert_accessible, inspect, wait_for_update

JOB = {"user": "alice", "image": "img1", "command": "python train.py", "resources": {"cards": 1}}


@pytest.fixture(scope="module")
def site():
    with OctopusEmulator(run_for=None) as emulator:
        emulator.specs = [
            {"id": f"a100-{n}", "price": 240 * n, "resourceQuantity": {"cpu": "8", "A100": str(n)}}
            for n in (1, 4)
        ]
        yield emulator


@pytest.fixture(scope="module")
def installation(install, site):
    return install({"east": site.settings() | {"max_cards": 8}})


@pytest.fixture
def submit(installation):
    """Submit a job, and return its id. All jobs are stopped when the test ends."""
    client = installation.client
    yield lambda **fields: client.submit(JOB | fields).id
    ids = [job.id for job in client.list(limit=None) if not job.state.final]
    client.stop_many(ids)
    client.wait_many(ids, timeout=60)


def row(page, job_id):
    return page.locator(f"#job-{job_id}")


def test_a_row_follows_its_job_and_says_why_it_waits_or_failed(installation, site, submit, browse):
    client, big = installation.client, {"card": "A100", "cards": 4}
    page = browse("mona", "/?created_after=1h")
    done, failed = (submit(name=name) for name in ("tokenize-corpus", "resnet50-baseline"))
    ending = [job.attempts[0] for job in client.wait_many([done, failed], until="ready")]
    expect(row(page, failed)).to_contain_text("Running")
    site.finish(ending[0].remote_id)
    site.finish(ending[1].remote_id, "failed", 1, "CUDA out of memory")
    running = submit(name="llama-finetune", resources=big, labels={"project": "chat"})
    client.wait(running, until="ready")
    grid = {"name": "vit-lr", "user": "mona", "sweep": {"grid": {"lr": [0.1, 0.01, 0.001]}}}
    sweep = client.submit_sweep(JOB | grid)
    client.wait_many(sweep.jobs, until="ready")
    waiting = submit(name="llama-long-context", resources=big, labels={"project": "chat", "v": 2})
    steps = {"train": {"hold": True}, "evaluate": {"after": ["train"]}}
    pipeline = client.submit_pipeline(JOB | {"name": "release", "steps": steps})

    expect(row(page, done)).to_contain_text("Succeeded")
    expect(row(page, failed)).to_contain_text("The job itself failed")
    expect(row(page, waiting).locator(".details")).to_contain_text("Waiting for free cards")
    expect(row(page, waiting).locator(".cards")).to_have_text("4 × A100")
    expect(row(page, running).locator(".platform")).to_have_text("east")
    expect(row(page, running).locator(".run-time")).to_have_text(re.compile(r"\d+ s"))
    expect(row(page, running).locator(".cost")).to_have_text(re.compile(r"\d\.\d"))
    expect(page.locator(f"a[href='/sweeps/{sweep.id}']")).to_have_count(3)
    expect(row(page, sweep.jobs[1]).locator(".details")).to_have_text("lr=0.01")
    expect(page.locator(f"a[href='/pipelines/{pipeline.id}']")).to_have_count(2)
    expect(page.locator("#count-running strong")).to_have_text("4")
    page.get_by_role("link", name="Clear the filters").click()
    inspect(page, "jobs")


def test_an_update_keeps_ticks_typed_text_and_the_scroll_position(installation, submit, browse):
    saved = JOB | {"hold": True, "labels": {"test": "live"}}
    jobs = installation.client.submit_many([saved] * 40)
    page = browse("alice", "/?label=test%3Dlive")
    page.get_by_role("searchbox").fill("half typ")
    ticked = row(page, jobs[12].id)
    ticked.get_by_role("checkbox").check()
    ticked.evaluate("row => row.scrollIntoView({block: 'center'})")
    place = ticked.bounding_box()["y"]
    assert page.evaluate("scrollY") > 0

    newer = submit(**saved)
    installation.client.stop(jobs[13].id)
    expect(row(page, newer)).to_be_attached()
    expect(row(page, jobs[13].id)).to_contain_text("Stopped")
    wait_for_update(page)

    assert ticked.bounding_box()["y"] == pytest.approx(place, abs=1)
    expect(ticked.get_by_role("checkbox")).to_be_checked()
    expect(page.get_by_role("searchbox")).to_have_value("half typ")
    expect(page.get_by_role("button", name="Stop the ticked jobs")).to_be_in_viewport()
    expect(page.locator("[data-tick-count]")).to_have_text("1")


def test_going_back_ticks_no_other_job_and_shows_the_filters_that_apply(submit, browse):
    first, _ = (submit(name="back", hold=True) for _ in range(2))
    page = browse("alice", "/?q=back")
    row(page, first).get_by_role("checkbox").check()
    with page.expect_event("load"):
        page.get_by_label("Kind").select_option("notebook")
    newer = submit(name="back", hold=True)

    page.go_back()

    expect(row(page, newer)).to_be_visible()
    wait_for_update(page)
    ticked = page.locator("[data-row-tick]:checked").evaluate_all("all => all.map(x => x.value)")
    assert (set(ticked) - {first}, page.get_by_label("Kind").input_value()) == (set(), "")


def test_a_user_stops_the_ticked_jobs_on_a_phone(installation, submit, browse):
    client = installation.client
    running, saved, spared = (submit(name="phone", hold=hold) for hold in (False, True, True))
    client.wait(running, until="ready")
    page = browse("alice", "/?q=phone", viewport=PHONE)
    for part in (".state", ".cards", ".cost"):
        expect(row(page, running).locator(part)).to_be_attached()
        box = row(page, running).locator(part).bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < PHONE["width"]

    page.get_by_label("Tick all on this page").check()
    row(page, spared).get_by_role("checkbox").uncheck()
    page.get_by_role("button", name="Stop the ticked jobs").click()
    expect(page.locator("main")).to_contain_text("1 job is running")
    assert client.get(running).state == "running"
    page.get_by_role("button", name="Stop 2 jobs").click()

    expect(page.locator(".banner.success")).to_have_text("Asked 2 jobs to stop.")
    expect(page.locator("#count-stopped strong")).to_have_text("2")
    assert [client.get(x).state for x in (running, saved, spared)] == ["stopped"] * 2 + ["saved"]


def test_a_manager_stops_exactly_the_matching_jobs_that_she_confirmed(installation, submit, browse):
    batch = {"hold": True, "labels": {"batch": "7"}}
    confirmed = [submit(**batch), submit(user="mona", **batch)]
    unseen = submit(user="bob", **batch)
    page = browse("mona")
    page.get_by_role("searchbox").fill("batch=7")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"/\?q=batch%3D7$"))

    page.get_by_role("button", name="Stop all that match").click()
    expect(page.locator("main")).to_contain_text("1 job belongs to another user: alice (1).")
    assert_accessible(page)
    later = submit(**batch)
    page.get_by_role("button", name="Stop 2 jobs").click()

    expect(page.locator("#count-saved strong")).to_have_text("1")
    states = [installation.client.get(each).state for each in (*confirmed, unseen, later)]
    assert states == ["stopped", "stopped", "saved", "saved"]


def test_an_operator_narrows_the_list_by_clicking_and_hostile_text_stays_text(submit, browse):
    hostile = submit(user=HOSTILE, name=HOSTILE, labels={"note": HOSTILE}, hold=True)
    submit(user="bob", labels={"note": HOSTILE}, hold=True)
    page = browse("olga")
    rows = page.locator("tbody tr")

    row(page, hostile).get_by_role("link", name=f"note={HOSTILE}").click()
    expect(rows).to_have_count(2)
    row(page, hostile).locator(".user a").click()
    expect(rows).to_have_count(1)
    page.locator("#count-saved").click()
    expect(page.locator("#count-saved")).to_have_attribute("aria-current", "true")
    page.get_by_role("searchbox").fill(HOSTILE)
    page.get_by_role("button", name="Find").click()
    expect(page.locator(".applied strong")).to_have_text([HOSTILE, HOSTILE, f"note={HOSTILE}"])
    wait_for_update(page)
    expect(rows.locator(".name a")).to_have_text([HOSTILE])
    expect(page.locator("main img")).to_have_count(0)
    expect(page.locator("#count-saved")).to_have_attribute("aria-current", "true")

    page.get_by_label("Kind").select_option("notebook")
    page.get_by_role("button", name="Find").click()
    expect(page.locator(".empty")).to_contain_text("No job matches.")
    page.get_by_text("More filters").click()
    assert_accessible(page)


def test_a_viewer_sees_everybodys_jobs_and_can_change_nothing(submit, browse):
    jobs = [submit(user=user, hold=True) for user in ("alice", "bob")]
    page = browse("vera", "/jobs?state=saved")

    expect(page.locator("tbody .name a")).to_have_text(jobs[::-1])
    expect(page.locator("main").locator("form[method=post] button, [type=checkbox]")).to_have_count(
        0
    )
    expect(page.get_by_role("link", name="New job")).to_have_count(0)
