"""The pages of jobs, sweeps and pipelines in Chromium, with real workers and real processes."""

import pytest
from playwright.sync_api import expect

from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.octopus import OctopusEmulator
from tests.support.console import HOSTILE, inspect, wait_for_update
from tests.support.rig import JOB
from tests.support.waiting import eventually

LOCAL = {"user": "alice", "platforms": ["here"]}
TRAIN = """\
set -e
echo "epoch 90: loss 0.2314"
head -c 300000 /dev/zero > "$PCM_OUTPUT/model.pt"
echo '<script>alert(1)</script>' > "$PCM_OUTPUT/report.html"
echo '{"loss": 0.2314, "top1": 0.9127, "epochs": 90}' > "$PCM_OUTPUT/metrics.json"
"""
SCORE = """\
set -e
for each in "$@"; do export "${each#--}"; done
awk -v lr="$lr" -v name="$optimizer" 'BEGIN {
  loss = 0.2 + (log(lr / 0.001) / 5) ^ 2 + (name == "sgd") / 7
  printf "{\\"loss\\": %f, \\"top1\\": %f}", loss, 1 - loss / 3
}' > "$PCM_OUTPUT/metrics.json"
"""


@pytest.fixture(scope="module")
def net():
    with C2NetEmulator(run_for=None) as emulator:
        yield emulator


@pytest.fixture(scope="module")
def installation(install, net):
    with OctopusEmulator(run_for=None) as east:
        here = {"type": "local", "open_to_users": True, "price": 360, "max_active": 8}
        limited = east.settings() | {"max_active": 2}
        yield install({"east": limited, "net": net.settings(), "here": here})


def test_a_user_releases_a_job_sees_it_end_and_downloads_its_model(installation, browse):
    fields = {"name": "resnet-50", "command": TRAIN, "hold": True, "env": {"API_KEY": "hunter2"}}
    job = installation.client.submit(LOCAL | fields | {"labels": {"team": "vision"}})
    page = browse("alice", f"/jobs/{job.id}")

    page.get_by_role("button", name="Release").click()

    expect(page.locator("#metrics")).to_contain_text("0.9127")
    expect(page.locator("#state")).to_have_text("Succeeded")
    expect(page.locator("#document")).to_contain_text("API_KEY")
    with page.expect_download() as download:
        page.get_by_role("link", name="report.html").click()
    assert download.value.path().read_text() == "<script>alert(1)</script>\n"
    assert "hunter2" not in page.content()
    inspect(page, "job-succeeded")
    vera = browse("vera", f"/jobs/{job.id}")
    expect(vera.locator("#attempts")).to_contain_text("Succeeded")
    expect(vera.locator("#job-actions *, #outputs, #metrics, #log")).to_have_count(0)

    page.get_by_role("button", name="Restart").dblclick()
    expect(page.locator("#restarts")).to_contain_text(job.id)
    assert len(installation.client.list(name="resnet-50")) == 2


def test_an_operator_sees_why_a_job_waits_and_a_manager_makes_room(installation, browse):
    client, on_east = installation.client, JOB | {"platforms": ["east"], "max_runtime": "3h"}
    running = client.submit(on_east | {"name": HOSTILE, "replicas": 2, "params": {"lr": "1e-3"}})
    eventually(lambda: {x.state for x in client.get(running.id).attempts} == {"running"})
    waiting = client.submit(on_east | {"user": "bob", "name": "whisper-large"})
    olga = browse("olga", f"/jobs/{waiting.id}")

    expect(olga.locator("#reason")).to_contain_text("at its limit of jobs")
    expect(olga.locator("#expected-start")).to_contain_text("in 2 hours")
    inspect(olga, "job-waiting")
    olga.get_by_label("Why it should go first").fill("a deadline")
    wait_for_update(olga)
    olga.get_by_role("button", name="Prioritize").click()
    expect(olga.locator(".title")).to_contain_text("Prioritized")

    mona = browse("mona", f"/jobs/{running.id}")
    expect(mona.locator("h1")).to_have_text(HOSTILE)
    inspect(mona, "job-replicas")
    mona.get_by_role("button", name="Stop").click()
    mona.get_by_role("button", name="Stop the job").click()
    expect(mona.locator("#state")).to_have_text("Stopped")

    expect(olga.locator("#state")).to_have_text("Running")
    olga.get_by_label("Why it should be given up").fill("the site has closed")
    olga.get_by_role("button", name="Abandon").click()
    olga.get_by_role("button", name="Abandon the job").click()
    expect(olga.locator("#reason")).to_contain_text("abandoned by olga: the site has closed")


def test_a_notebooks_token_is_fetched_only_on_the_click(installation, browse, net):
    notebook = {"kind": "notebook", "image": "img1", "resources": {"card": "A100"}}
    job_id = installation.client.submit(notebook | {"user": "alice", "platforms": ["net"]}).id
    page = browse("alice", f"/jobs/{job_id}")

    link = page.get_by_role("link", name="Open the notebook")
    expect(link).to_be_visible()

    job = installation.client.get(job_id)
    token = net.access_token(job.attempts[0].remote_id)
    assert token not in page.content()
    # The emulator's notebook has no server, so the redirect is not followed.
    reply = page.request.get(link.get_attribute("href"), max_redirects=0)
    assert reply.headers["location"].startswith(f"{job.endpoint}?token={token}")


def test_a_sweep_fills_in_and_its_best_point_leads_to_its_job(installation, browse):
    grid = {"lr": ["1e-4", "1e-3", "1e-2", "1e-1"], "optimizer": ["adamw", "sgd"]}
    fields = {"name": "lr-search", "command": SCORE, "sweep": {"grid": grid}}
    sweep = installation.client.submit_sweep(LOCAL | fields)
    page = browse("alice", f"/jobs/{sweep.id}")

    expect(page.locator(".marks a")).to_have_count(8)
    expect(page.locator("#best dd")).to_have_text(["1e-3", "adamw"])
    inspect(page, "sweep")
    page.get_by_role("link", name="top1").click()
    expect(page.locator("#best")).to_contain_text("Highest top1")
    page.get_by_label("Plot against").select_option("optimizer")
    expect(page.locator(".x-axis text")).to_have_text(["adamw", "sgd"])
    page.locator(".marks circle.best").click()
    expect(page.locator("h1")).to_have_text("lr-search-2")

    vera = browse("vera", f"/sweeps/{sweep.id}")
    expect(vera.locator(".points tbody tr")).to_have_count(8)
    assert "top1" not in vera.content()


def test_a_user_retries_a_sweep_an_operator_resumes_it_and_a_manager_stops_it(installation, browse):
    settings = {"grid": {"n": [1, 2, 3]}, "max_parallel": 1, "pause_after_failures": 1}
    command = 'test "$@" = --n=1 && exit 1; sleep 600'
    sweep = installation.client.submit_sweep(LOCAL | {"command": command, "sweep": settings})
    alice = browse("alice", f"/sweeps/{sweep.id}")
    expect(alice.locator("#state")).to_have_text("Paused")

    olga = browse("olga", f"/sweeps/{sweep.id}")
    olga.get_by_role("button", name="Resume the sweep").click()
    expect(olga.locator("#point-1")).to_contain_text("Running")
    alice.get_by_role("button", name="Retry 1 failed point").dblclick()
    expect(alice.locator("#point-0")).to_contain_text("Queued")

    mona = browse("mona", f"/sweeps/{sweep.id}")
    mona.get_by_role("button", name="Stop").click()
    mona.get_by_role("button", name="Stop its jobs").click()
    expect(alice.locator(".tally li")).to_have_text(["Stopped 3"])
    assert len(installation.client.list(sweep=sweep.id)) == 4


def test_a_manager_stops_a_pipeline_and_an_operator_retries_and_approves_it(installation, browse):
    steps = {"publish": {"command": "true", "hold": True}}
    path = f"/pipelines/{installation.client.submit_pipeline(LOCAL | {'steps': steps}).id}"
    vera, mona = browse("vera", path), browse("mona", path)
    expect(vera.locator("main button")).to_have_count(0)

    mona.get_by_role("button", name="Stop").click()
    mona.get_by_role("button", name="Stop its jobs").click()
    expect(vera.locator("#state")).to_have_text("Stopped")

    olga = browse("olga", path)
    olga.get_by_role("button", name="Retry 1 step").click()
    olga.get_by_role("button", name="Release publish").click()
    expect(olga.locator("#state")).to_have_text("Succeeded")


def test_a_pipeline_fails_and_is_resumed_from_its_checkpoint(installation, browse):
    write, saved = 'echo 1 > "$PCM_OUTPUT/data"', '"$PCM_CHECKPOINT/step"'
    steps = {
        "prepare": {"command": write},
        "baseline": {"command": write},
        "train": {
            "command": f"test -e {saved} || {{ touch {saved}; exit 3; }}",
            "after": ["prepare"],
        },
        "evaluate": {"command": write, "after": ["train"]},
        "export": {"command": "true", "after": ["train"]},
        "report": {"command": "true", "after": ["evaluate", "baseline"]},
    }
    pipeline = installation.client.submit_pipeline(LOCAL | {"name": "nightly", "steps": steps})
    page = browse("alice", f"/pipelines/{pipeline.id}")

    expect(page.locator("#state")).to_have_text("Failed")
    expect(page.locator("#step-train")).to_contain_text("exit code 3")
    inspect(page, "pipeline")
    page.get_by_role("button", name="Resume from checkpoints").click()

    expect(page.locator("#state")).to_have_text("Succeeded")
    page.locator("#box-report").click()
    expect(page.locator("#dependencies a")).to_have_text(["nightly-evaluate", "nightly-baseline"])
