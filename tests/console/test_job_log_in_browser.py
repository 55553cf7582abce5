"""The log's panel in a browser, with real workers."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from pcm.emulators.faults import HttpError
from pcm.emulators.octopus import OctopusEmulator
from tests.support.console import HOSTILE, inspect
from tests.support.rig import JOB
from tests.support.waiting import eventually

STEPS = 160_000
TRAINING = rf"""awk 'BEGIN {{
  for (step = 0; step < {STEPS}; step++) {{
    printf "step %d | loss %.4f | lr 3.0e-04 | 1412 tokens/s a card\n", step, 4 / (1 + step / 9000)
    if (step % 70000 == 9) printf "\033[33mWARNING\033[0m: loss scale lowered at step %d\n", step
  }}
  printf "\rsaving  10%%\rsaving 100%%\n\033[1;32mdone\033[0m\n"
}}'"""
TOP_LINE = """() => {
  const box = document.querySelector(".log-text").getBoundingClientRect();
  const line = document.elementFromPoint(box.left + 30, box.top + 100);
  return [line.textContent, Math.round(line.getBoundingClientRect().top - box.top)];
}"""


@pytest.fixture(scope="module")
def east():
    with OctopusEmulator(run_for=None) as emulator:
        yield emulator


@pytest.fixture(scope="module")
def installation(install, east):
    return install({"east": east.settings(), "here": {"type": "local"}})


@pytest.fixture
def trained(installation):
    """An ended job of Alice's, whose log of 10 MB has never been read."""
    document = {"name": "llama-7b-sft", "user": "alice", "org": "vision", "command": TRAINING}
    job = installation.client.submit(document)
    assert installation.client.wait(job.id).state == "succeeded"
    return job.id


def run_on_east(installation, **fields):
    """Return a running job's id, and a function that gives its attempts' ids on the platform."""
    client = installation.client
    job_id = client.submit(JOB | fields).id

    def remote_ids():
        return [x.remote_id for x in client.get(job_id).attempts if x.started_at]

    eventually(lambda: len(remote_ids()) == fields.get("replicas", 1))
    return job_id, remote_ids


def lines(page):
    return page.locator(".log-lines > div")


def scroll_to(page, top):
    """Scroll, and return the line that is then near the top, before the page can react."""
    script = (
        f"top => {{ document.querySelector('.log-text').scrollTop = top; return ({TOP_LINE})() }}"
    )
    return page.evaluate(script, top)


def test_a_long_log_opens_at_its_end_and_scrolls_back_without_a_jump(browse, trained):
    page = browse("alice", f"/jobs/{trained}/log")

    expect(lines(page).last).to_be_in_viewport()
    expect(lines(page).last.locator(".green.bold")).to_have_text("done")
    expect(lines(page).nth(-2)).to_have_text("saving 100%")
    expect(page.get_by_text("The rest is copied from the platform when")).to_be_visible()

    for _ in range(6):
        first, place = lines(page).first.text_content(), scroll_to(page, 0)
        expect(lines(page).first).not_to_have_text(first)
        assert page.evaluate(TOP_LINE) == place
    shown = [int(text.split()[1]) for text in lines(page).all_text_contents()]
    assert shown == list(range(shown[0], shown[0] + 4000))

    last = lines(page).last.text_content()
    place = scroll_to(page, 10**7)
    expect(lines(page).last).not_to_have_text(last)
    assert (page.evaluate(TOP_LINE), lines(page).count()) == (place, 4000)

    page.get_by_role("link", name="Go to start").click()
    expect(page.get_by_text("step 0 |")).to_be_in_viewport()
    page.get_by_role("link", name="Go to end").click()
    expect(page.get_by_text("End of the log")).to_be_visible()


def test_a_manager_searches_all_of_it_and_an_operator_downloads_it(browse, trained, installation):
    page = browse("mona", f"/jobs/{trained}/log")

    page.get_by_role("searchbox").fill("warning: loss")
    page.keyboard.press("Enter")
    expect(page.get_by_text("3 matching lines in the whole log.")).to_be_visible()
    page.get_by_role("link", name="lowered at step 70009").click()

    found = page.locator(".log-lines .found")
    expect(found).to_have_text("WARNING: loss scale lowered at step 70009")
    expect(found).to_be_in_viewport()
    page.reload()
    expect(page.get_by_text("3 matching lines in the whole log.")).to_be_visible()
    expect(found).to_be_in_viewport()

    page.get_by_role("searchbox").fill("tokens")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Search further").click()
    expect(page.locator(".log-matches li")).to_have_count(200)

    page = browse("olga", f"/jobs/{trained}/log")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    saved = Path(download.value.path()).read_bytes()
    assert download.value.suggested_filename == f"{trained}.log"
    assert (saved.count(b"\n"), saved[:7], saved[-9:]) == (STEPS + 5, b"step 0 ", b"done\x1b[0m\n")
    for name, status in (("vera", 403), ("bob", 404)):
        assert browse(name, "/sign-in").goto(f"/jobs/{trained}/log").status == status


def test_the_job_page_follows_until_the_user_scrolls_up_or_selects(browse, installation, east):
    job_id, remote_ids = run_on_east(installation)
    [remote_id] = remote_ids()
    page = browse("alice", f"/jobs/{job_id}")
    expect(page.get_by_text("Nothing has been printed yet.")).to_be_visible()

    east.write_log(remote_id, b"epoch\n" * 200 + HOSTILE.encode() + b"\n\r 10%")
    expect(lines(page).last).to_have_text("10%")
    page.locator("#log").scroll_into_view_if_needed()
    east.write_log(remote_id, b"\r 50%")
    expect(lines(page).last).to_have_text("50%")
    expect(lines(page).last).to_be_in_viewport()
    assert lines(page).all_text_contents()[200:] == [HOSTILE, " 50%"]

    def write_and_have_it_stored(data):
        east.write_log(remote_id, data)
        eventually(lambda: installation.client.logs(job_id).text.endswith(data.decode()))

    place = scroll_to(page, 500)
    expect(page.get_by_text("Paused.")).to_be_visible()
    write_and_have_it_stored(b"\r100%\nwhile scrolled\n")
    assert page.evaluate(TOP_LINE) == place
    scroll_to(page, 10**7)
    expect(lines(page).last).to_have_text("while scrolled")

    lines(page).last.select_text()
    expect(page.get_by_text("Paused.")).to_be_visible()
    write_and_have_it_stored(b"while selected\n")
    assert page.evaluate("getSelection().toString()").strip() == "while scrolled"
    lines(page).first.evaluate("getSelection().removeAllRanges()")
    expect(lines(page).last).to_have_text("while selected")

    page.context.set_offline(True)
    expect(page.locator("#log").get_by_text("The server cannot be reached")).to_be_visible()
    page.context.set_offline(False)
    east.faults.inject(HttpError(500), on="logs", times=None)
    expect(page.get_by_text("The log cannot be brought up to date.")).to_be_visible()
    east.faults.clear()
    east.write_log(remote_id, b"the last words\n")
    east.finish(remote_id)
    expect(page.get_by_text("End of the log")).to_be_visible()
    assert lines(page).all_text_contents()[-4:-2] == ["100%", "while scrolled"]
    expect(lines(page).last).to_have_text("the last words")


def test_each_replica_and_attempt_can_be_chosen(browse, installation, east):
    job_id, remote_ids = run_on_east(installation, replicas=2, retries=1)
    first = remote_ids()
    for replica, remote_id in enumerate(first):
        east.write_log(remote_id, b"replica %d\n" % replica)
    page = browse("alice", f"/jobs/{job_id}/log")
    expect(lines(page)).to_have_text(["replica 0"])

    page.get_by_label("Replica").select_option("1")
    expect(lines(page)).to_have_text(["replica 1"])
    east.finish(first[1], "failed")
    [retry] = eventually(lambda: set(remote_ids()) - set(first))
    east.write_log(retry, b"replica 1 again\n")
    page.get_by_role("link", name="Show the latest attempt").click()
    expect(lines(page)).to_have_text(["replica 1 again"])

    page.get_by_label("Attempt").select_option("1")
    expect(lines(page)).to_have_text(["replica 1"])
    expect(page.get_by_role("link", name="Download")).to_have_js_property("search", "?replica=1")

    colours = b" ".join(b"\x1b[%dmcolour" % code for code in range(31, 37))
    east.write_log(retry, colours + b"\n" + b"a line that is wrapped on a phone, " * 3 + b"\n")
    eventually(lambda: "wrapped" in installation.client.logs(job_id, replica=1).text)
    page.get_by_role("searchbox").fill("replica")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Attempt 2 replica 1 again").click()
    expect(lines(page)).to_have_count(3)
    inspect(page, "log")
    expect(page.locator(".log-lines .found")).to_have_text("replica 1 again")
    installation.client.stop(job_id)


def test_a_log_offers_its_search_once_the_job_has_started(browse, installation):
    job = installation.client.submit(JOB | {"hold": True})
    page = browse("alice", f"/jobs/{job.id}")
    search = page.get_by_role("searchbox", name="Search the whole log")
    expect(page.get_by_text("The job has not started yet.")).to_be_visible()
    expect(search).to_be_hidden()

    installation.client.release(job.id)

    expect(search).to_be_visible()


def test_dropping_old_lines_does_not_lay_out_the_page_for_each(browse, installation, east):
    job_id, remote_ids = run_on_east(installation)
    page = browse("alice", f"/jobs/{job_id}/log")
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable")

    for batch in range(8):
        east.write_log(remote_ids()[0], f"batch {batch}\n".encode() * 600)
        expect(lines(page).last).to_have_text(f"batch {batch}")

    metrics = {x["name"]: x["value"] for x in devtools.send("Performance.getMetrics")["metrics"]}
    assert lines(page).count() == 4000
    assert metrics["LayoutCount"] < 400
