"""The pages for a new job and for the account, in a browser and with real workers."""

import re

import pytest
from playwright.sync_api import expect

from pcm.emulators.octopus import OctopusEmulator
from tests.support.console import HOSTILE, assert_accessible, inspect, wait_for_update


@pytest.fixture(scope="module")
def installation(install):
    with OctopusEmulator(run_for=None) as east:
        yield install({"east": east.settings(), "here": {"type": "local", "open_to_users": True}})


def press(page, name):
    # Playwright would take the editor's change to its entry in the history for a navigation.
    with page.expect_event("load"):
        page.get_by_role("button", name=name, exact=True).click()


def id_in(page, section):
    return re.fullmatch(rf".*/{section}/([\w-]+)", page.url)[1]


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"the keyboard does not reach {target}")


def test_a_user_stores_a_secret_and_runs_a_job_with_it_by_keyboard_alone(installation, browse):
    page = browse("bob", "/account")
    page.get_by_text("Add a secret").click()
    page.locator("#secrets").get_by_label("Name").fill("DEPLOY_KEY")
    page.get_by_label("Value").fill("first line\nsecond line")
    press(page, "Save the secret")
    assert "second line" not in page.content()

    page.goto("/jobs/new")
    tab_to(page, page.get_by_label("Command"))
    page.keyboard.type('echo "$DEPLOY_KEY" | wc -l')
    for box in (page.get_by_label("here"), page.locator("summary", has_text="and secrets")):
        tab_to(page, box)
        page.keyboard.press("Space")
    tab_to(page, page.get_by_label("DEPLOY_KEY"))
    page.keyboard.press("Space")
    with page.expect_event("load"):
        page.keyboard.press("Enter")
    expect(page.locator("#plan")).to_be_focused()
    expect(page.locator("#plan")).to_contain_text("It would run on here.")
    page.keyboard.press("Tab")
    with page.expect_event("load"):
        page.keyboard.press("Enter")

    job = installation.client.wait(id_in(page, "jobs"), timeout=60)
    assert (job.user, job.org, job.state) == ("bob", "speech", "succeeded")
    assert installation.client.logs(job.id).text.strip() == "2"


def test_a_manager_corrects_a_mistake_and_a_double_click_makes_one_job(installation, browse):
    page = browse("mona", "/jobs/new")
    page.get_by_label("Name").fill("resnet-50")
    page.get_by_label("Command").fill("python train.py | tee train.log")
    page.get_by_label("Image").fill("torch-2-1")
    page.get_by_label("Card", exact=True).select_option("A100")
    page.get_by_label("Time limit").fill("12")
    press(page, "Show the plan")
    expect(page.get_by_label("Time limit")).to_be_focused()

    page.get_by_label("Time limit").fill("12h")
    press(page, "Show the plan")
    expect(page.locator("#plan .figures")).to_contain_text("24.00")
    inspect(page, "new-job-form")
    page.get_by_label("Name").fill(HOSTILE)
    expect(page.get_by_role("button", name="Submit the job")).to_be_hidden()
    press(page, "Plan again")
    with page.expect_event("load"):
        page.get_by_role("button", name="Submit the job").dblclick()

    (job,) = installation.client.list(user="mona")
    assert (job.id, job.name) == (id_in(page, "jobs"), HOSTILE)


def test_the_back_button_returns_to_each_stage_with_what_was_typed(installation, browse):
    page, text = browse("alice", "/jobs/new"), "name: again\ncommand: 'true'\nmemroy: 1\n"
    document, submit = page.get_by_label("Document"), page.get_by_text("Submit the job")
    press(page, "YAML")
    document.fill(text)
    press(page, "Show the plan")
    page.reload()
    expect(page.locator(".error")).to_contain_text("line 3: memroy")
    page.keyboard.type("retries: 1")
    press(page, "Show the plan")
    press(page, "Submit the job")

    page.go_back()
    expect(submit).to_be_visible()
    page.go_back()
    expect(document).to_have_value(text.replace("memroy", "retries"))
    page.go_back()
    expect(document).to_have_value(text)
    assert len(installation.client.list(name="again")) == 1

    page.get_by_role("link", name="New job").click()
    expect(page.get_by_label("Name")).to_have_value("")


def test_an_operator_turns_another_users_job_into_a_pipeline(installation, browse):
    document = {"user": "alice", "key": "k", "command": "true", "env": {"MODE": "fast"}}
    old = installation.client.submit(document | {"name": "prepare", "platforms": ["here"]})
    page = browse("olga", f"/jobs/new?from={old.id}")
    expect(page.get_by_label("Variables", exact=True)).to_have_value("MODE=")
    inspect(page, "new-job-copy")

    press(page, "YAML")
    text = page.get_by_label("Document").input_value() + "steps:\n  first: {}\n"
    page.get_by_label("Document").fill(text + "  second： {after: first}\n")
    press(page, "Show the plan")
    expect(page.locator(".error")).to_contain_text("full-width colon")
    page.keyboard.type("  second: {after: first}")
    press(page, "Show the plan")
    inspect(page, "new-job-yaml")
    press(page, "Submit 2 jobs")

    jobs = installation.client.wait_many([id_in(page, "pipelines")], timeout=60)
    assert [(each.user, each.state) for each in jobs] == [("olga", "succeeded")] * 2


def test_a_user_keeps_a_schedule(installation, browse):
    installation.client.set_secret("HF_TOKEN", "a value", user="alice")
    installation.client.create_token("alice", description="Laptop")
    page = browse("alice", "/account")
    form = page.locator("#schedules details")
    form.locator("summary").click()
    form.get_by_label("Name", exact=True).fill("nightly-evaluation")
    form.get_by_label("Cron expression").fill("0 2 * * *")
    form.get_by_label("Time zone").fill("Asia/Shanghai")
    form.get_by_label("Document").fill("command: python evaluate.py")
    press(page, "Save the schedule")
    inspect(page, "account")

    row = page.locator("#schedule-nightly-evaluation")
    press(page, "Pause nightly-evaluation")
    expect(row).to_contain_text("Paused")
    form.locator("summary").click()
    form.get_by_label("Name", exact=True).fill("half typed")
    installation.client.resume_schedule("nightly-evaluation", user="alice")
    wait_for_update(page)
    expect(row).not_to_contain_text("Paused")
    expect(form.get_by_label("Name", exact=True)).to_have_value("half typed")
    assert_accessible(page)
    press(page, "Pause nightly-evaluation")
    press(page, "Resume nightly-evaluation")
    assert not installation.client.schedules("alice")[0].paused

    press(page, "Remove nightly-evaluation")
    press(page, "Remove")
    expect(page.locator("#schedules")).to_contain_text("You have no schedules")


def test_a_manager_replaces_a_secret_and_removes_it(installation, browse):
    before = installation.client.set_secret("HF_TOKEN", "the old value", user="mona")
    page = browse("mona", "/account")

    page.get_by_role("link", name="Replace HF_TOKEN").click()
    expect(page.locator("h1")).to_have_text("Replace HF_TOKEN")
    inspect(page, "account-replace-secret")
    page.get_by_label("Value").fill("the new value")
    press(page, "Replace")
    assert installation.client.secrets("mona")[0].set_at > before.set_at

    press(page, "Remove HF_TOKEN")
    press(page, "Remove")
    expect(page.locator("#secrets")).to_contain_text("You have no secrets")


def test_an_operator_makes_a_token_that_signs_in(installation, browse, new_page):
    page = browse("olga", "/account")
    inspect(page, "account-operator")
    page.get_by_text("Make a token for yourself").click()
    page.get_by_label("What it is for").fill(HOSTILE)
    press(page, "Make the token")
    assert_accessible(page)

    other = new_page(installation.url)
    other.request.post(
        "/sign-in", form={"secret_token": page.locator("#new-token").inner_text()}, max_redirects=0
    )
    other.goto("/account")
    expect(other.locator("tr", has_text="This session")).to_contain_text(HOSTILE)


def test_a_viewer_can_only_revoke_a_token(installation, browse):
    page = browse("vera", "/account")
    expect(page.locator("main h2")).to_have_text(["Tokens"])
    expect(page.get_by_role("link", name="New job")).to_have_count(0)

    press(page, f"Revoke {installation.client.tokens('vera')[0].id}")
    press(page, "Revoke")

    expect(page).to_have_url("/sign-in")
    assert installation.client.tokens("vera")[0].state == "revoked"
