"""The buttons of a job's page."""

import pytest

from pcm.server.console.pages.job.actions import web_address
from pcm.store.tables.jobs import attempts
from tests.support.transfers import finished


def test_a_stop_asks_first(rig, reader):
    job_id, _ = rig.running(name="resnet")
    mona = reader("mona")

    question = mona.press(mona.get(f"/jobs/{job_id}"), "Stop")
    assert question.texts(".affected li") == [f"resnet · {job_id} · alice"]
    assert rig.state(job_id) == "running"
    mona.press(question, "Stop the job")

    assert rig.reach(job_id, "stopped").reason.message == "stopped by mona"
    assert (
        mona.press(question, "Stop the job").words("main .banner") == "The job had already ended."
    )


def test_a_restart_that_is_sent_twice_makes_one_copy(rig, site, reader):
    job_id, alice = finished(rig, site), reader("alice")
    page = alice.get(f"/jobs/{job_id}")

    copy = alice.press(page, "Restart")
    rig.client.stop(copy.words(".crumbs .mono"))
    alice.press(page, "Restart")

    assert len(rig.client.list()) == 2
    assert copy.texts("#restarts div") == [f"{job_id} Succeeded", "This job Queued"]


def test_a_job_that_has_been_run_again_says_so_and_asks_before_another_run(rig, site, reader):
    job_id, alice = finished(rig, site), reader("alice")
    opened_earlier = alice.get(f"/jobs/{job_id}")
    copy_id = rig.client.stop(rig.client.restart(job_id).id).id

    question = alice.press(opened_earlier, "Restart")

    assert alice.get(f"/jobs/{job_id}").words("#run-again").endswith(f"{copy_id} Stopped")
    assert not alice.get(f"/jobs/{copy_id}").texts("#run-again")
    assert len(rig.client.list()) == 2
    rig.client.stop(alice.press(question, "Run it once more").words(".crumbs .mono"))
    alice.press(question, "Run it once more")
    assert len(rig.client.list()) == 3


def test_a_resumed_copy_gets_the_checkpoint(rig, site, reader):
    job_id, _ = rig.running()
    site.end(job_id, "failed", checkpoint={"step": b"40"})
    rig.reach(job_id, "failed")
    alice = reader("alice")

    page = alice.press(alice.get(f"/jobs/{job_id}"), "Resume from the checkpoint")

    assert site.checkpoints[rig.reach(page.words(".crumbs .mono"), "running").id] == {"step": b"40"}


def test_a_job_that_never_ran_has_no_checkpoint_to_offer(rig, reader):
    job_id = rig.client.stop(rig.submit()).id

    assert reader("alice").get(f"/jobs/{job_id}").texts("#job-actions button") == ["Restart"]


def test_a_refused_action_is_explained_on_the_jobs_page(rig, reader):
    job_id, alice = rig.submit(hold=True), reader("alice")
    page = alice.get(f"/jobs/{job_id}")
    rig.client.stop(job_id)

    refused = alice.press(page, "Release", 409)

    assert "is stopped, not saved" in refused.words(".banner.danger")
    assert refused.words("#state") == "Stopped"


def test_an_operator_prioritizes_with_a_reason_and_takes_it_back(rig, reader):
    job_id, olga = rig.submit(), reader("olga")
    page = olga.get(f"/jobs/{job_id}")

    assert "reason: is required" in olga.press(page, "Prioritize", 422).words("main .banner")
    page = olga.press(page, "Prioritize", reason="a deadline")
    assert rig.client.get(job_id).prioritized
    olga.press(page, "Give it its usual turn")

    assert not rig.client.get(job_id).prioritized
    assert {x.reason for x in rig.client.audit("job")} == {"a deadline", None}


@pytest.mark.parametrize("action", ["priority", "abandon"])
def test_only_operators_prioritize_and_abandon(rig, reader, action):
    job = rig.client.get(rig.submit())

    reader("alice").post(f"/jobs/{job.id}/{action}", 403, reason="r", nonce="n", confirmed="yes")

    assert rig.client.get(job.id) == job


def test_only_a_web_address_is_opened_and_only_by_its_user(build, east, readers):
    rig = build(east=east)
    reader = readers(rig)
    job_id = rig.client.submit({"user": "alice", "kind": "notebook", "image": "img1"}).id
    rig.run_until(lambda: rig.client.get(job_id).ready)

    assert reader("alice").get(f"/jobs/{job_id}").select("#open")
    assert rig.client.get(job_id).endpoint not in str(reader("mona").get(f"/jobs/{job_id}"))
    reader("mona").get(f"/jobs/{job_id}/open", 403)

    with rig.db.write() as tx:
        tx.run(attempts.update().values(endpoint="javascript:alert(1)"))
    assert not reader("alice").get(f"/jobs/{job_id}").select("#open, [href^=javascript]")
    assert "not an http or https" in reader("alice").get(f"/jobs/{job_id}/open", 409).text


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("https://nb.example.test/lab?token=a%20b", "https://nb.example.test/lab?token=a%20b"),
        ("http://nb.example.test/中\r\nX: y", "http://nb.example.test/%E4%B8%AD%0D%0AX:%20y"),
        *((each, None) for each in ("//host", "data:text/html,x", "http://[", "http:", "", None)),
    ],
)
def test_web_addresses(text, address):
    assert web_address(text) == address
