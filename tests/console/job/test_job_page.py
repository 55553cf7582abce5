"""What a job's page shows, and to whom."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from pcm.domain.events import Event, EventType
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.timeline import timeline
from pcm.domain.states import JobState
from pcm.store import events
from tests.support.console import HOSTILE
from tests.support.imported_jobs import imported
from tests.support.metering import YEAR
from tests.support.rig import JOB
from tests.support.transfers import finished


def test_a_waiting_job_has_its_place_its_expected_start_and_each_objection(
    build, east, west, readers
):
    rig = build(east=(east, {"max_active": 1}), west=west)
    alice = readers(rig)("alice")
    rig.client.cordon("west", reason=HOSTILE)
    others, _ = rig.running(user="bob", max_runtime="150m")
    _, second = (rig.submit(max_runtime="1h") for _ in range(2))
    rig.step()

    page = alice.get(f"/jobs/{second}")

    assert page.words("#place dd") == "2"
    assert page.words("#expected-start dd") == "in 3 hours"
    assert len({each["datetime"] for each in page.select("#expected-start time, .hint time")}) == 1
    assert page.select(".hint time[data-local]")
    assert page.texts("#objections dt") == ["east", "west"]
    assert page.texts("#objections strong") == [
        "The platform is at its limit of jobs",
        "The platform is cordoned",
    ]
    assert HOSTILE in page.words("#objections")
    assert others not in str(page)
    assert page.select("[data-live]")


def test_it_says_when_the_platform_cannot_be_reached_even_while_stopping(build, east, readers):
    rig = build(east=east)
    alice = readers(rig)("alice")
    job_id, _ = rig.running()
    assert not alice.get(f"/jobs/{job_id}").select("#outage-east")

    east.faults.outage = True
    rig.run_until(lambda: rig.platform("east").held_since)
    assert "not hearing from east" in alice.get(f"/jobs/{job_id}").words("#outage-east")

    rig.client.stop(job_id)
    page = alice.get(f"/jobs/{job_id}")
    assert page.select("#outage-east")
    assert "Last heard of" in page.words("#attempts")


def test_a_sweep_and_a_pipeline_say_when_a_platform_of_theirs_cannot_be_reached(
    build, east, west, readers
):
    rig = build(east=east, west=west)
    alice, ids = readers(rig)("alice"), {}
    for name in ("east", "west"):
        job = JOB | {"platforms": [name]}
        sweep = rig.client.submit_sweep(job | {"sweep": {"grid": {"lr": [1]}}})
        pipeline = rig.client.submit_pipeline(job | {"steps": {"train": {}}})
        ids[name] = sweep.id, pipeline.id
        for job_id in (*sweep.jobs, *pipeline.jobs):
            rig.reach(job_id, "running")

    east.faults.outage = True
    rig.run_until(lambda: rig.platform("east").held_since)

    for troubled, well in zip(ids["east"], ids["west"], strict=True):
        assert alice.get(f"/jobs/{troubled}").words("main .banner").startswith("east: ")
        assert not alice.get(f"/jobs/{well}").select("main .banner")


def test_an_ended_job_has_its_timeline_and_its_ledger_and_is_not_live(rig, site, reader):
    # A run that spanned the end of a month would have a charge for each month.
    rig.advance((datetime(YEAR, 1, 10, tzinfo=UTC) - rig.now).total_seconds())
    job_id, _ = rig.running()
    rig.run_for(7200, pace=3600)
    site.end(job_id)
    rig.reach(job_id, "succeeded")
    rig.client.correct_charge(job_id, "-0.5", reason=HOSTILE, by="olga")

    page = reader("alice").get(f"/jobs/{job_id}")

    assert page.texts("#timeline strong") == ["Accepted", "Submitting", "Running", "Succeeded"]
    assert page.words("#timeline .running .tag") == "2 h"
    assert page.words("#total-cost dd") == "1.50"
    charge, correction = page.texts("#cost tbody tr")
    assert charge.startswith("Charge")
    assert correction.endswith("-0.50")
    assert HOSTILE in correction
    assert not page.select("[data-live]")


def test_the_document_can_be_submitted_again_and_has_no_value_of_env(rig, reader):
    params = {"lr": "1e-3", "flag": "no", "empty": "", "text": HOSTILE, "中": "0.10", "q": "“x”"}
    fields = JOB | {"command": "a\nb: c", "params": params, "max_runtime": "90m"}
    job_id = rig.submit(**fields, env={"API_KEY": "hunter2"})
    alice = reader("alice")

    page, download = alice.get(f"/jobs/{job_id}"), alice.session.get(f"/jobs/{job_id}/document")

    assert page.select_one("#document-text").text == download.content.decode()
    assert download.headers["Content-Disposition"].startswith("attachment")
    assert "API_KEY" in download.text
    assert "hunter2" not in str(page) + download.text
    again = JobSpec.from_bytes(download.content, source="job.yaml")
    assert again == JobSpec.from_bytes(json.dumps(fields).encode(), source="job.json")


def test_a_long_document_is_cut_short_in_the_page_but_not_in_the_download(rig, reader):
    job_id = rig.submit(params={f"p{n}": "x" * 4000 for n in range(100)})
    alice = reader("alice")

    assert len(alice.session.get(f"/jobs/{job_id}").content) < 50_000
    assert "p99: x" in alice.session.get(f"/jobs/{job_id}/document").text


def test_an_imported_job_offers_nothing_that_needs_a_document(rig, reader):
    (job_id,) = imported(rig, {"started_at": "2024-03-05T01:00", "ended_at": "2024-03-05T03:30"})

    page = reader("alice").get(f"/jobs/{job_id}")

    assert page.words("#reason h2") == "Imported from an earlier system"
    assert page.words("#run-time dd") == "2 h 30 min"
    assert not page.select("#job-actions *, #outputs, #cost, #total-cost, #document, main .banner")
    reader("alice").get(f"/jobs/{job_id}/document", 404)


def test_the_attempts_of_many_replicas_are_counted_and_paged(rig, reader):
    job_id = rig.submit(replicas=30)
    rig.run_until(lambda: {x.state for x in rig.attempts(job_id)} == {"running"})

    first, second = (reader("alice").get(f"/jobs/{job_id}", attempts=n) for n in (1, 99))

    assert first.texts("#attempts .tally li") == ["Running 30"]
    column = "#attempts tbody td:first-child"
    assert first.texts(column) + second.texts(column) == [str(n) for n in range(30)]


def test_it_links_to_the_jobs_before_it_but_conceals_another_users(rig, reader):
    own, others = rig.submit(name="prepare"), rig.submit(user="bob", name="private")
    job_id = rig.submit(after=[own, others])

    page = reader("alice").get(f"/jobs/{job_id}")

    assert page.texts("#dependencies div") == ["prepare Queued", "Another user's job"]
    assert others not in str(page)
    assert "private" in reader("olga").get(f"/jobs/{job_id}").words("#dependencies")


@pytest.mark.parametrize(
    ("name", "while_saved", "when_ended", "sees_outputs"),
    [
        (
            "alice",
            ["Release", "Edit as a new job", "Stop"],
            ["Restart", "Edit as a new job"],
            True,
        ),
        ("mona", ["Edit as a new job", "Stop"], ["Edit as a new job"], True),
        ("vera", [], [], False),
    ],
)
def test_each_role_is_offered_what_it_may_do(
    rig, site, reader, name, while_saved, when_ended, sees_outputs
):
    ids = rig.submit(hold=True), finished(rig, site, {"metrics.json": b'{"top1": 0.5}'})

    saved, ended = (reader(name).get(f"/jobs/{each}") for each in ids)

    offered = "#job-actions :is(a, button), #operating button"
    assert (saved.texts(offered), ended.texts(offered)) == (while_saved, when_ended)
    assert ("top1" in str(ended), bool(ended.select("#outputs"))) == (sees_outputs, sees_outputs)


def test_another_users_job_looks_like_one_that_does_not_exist(rig, site, reader):
    job_id, bob = finished(rig, site), reader("bob")

    for path in ("", "/document", "/open", "/output?path=model.pt"):
        assert "there is no job" in bob.get(f"/jobs/{job_id}{path}", 404).text
    for action in ("stop", "release", "restart", "collect"):
        bob.post(f"/jobs/{job_id}/{action}", 404, nonce="n", confirmed="yes")


def test_a_bad_address_gets_a_clear_error(rig, site, reader):
    job_id, alice = finished(rig, site), reader("alice")

    for name in ("attempts", "files", "charges", "before", "outputs_of"):
        assert "expected a whole number" in alice.get(f"/jobs/{job_id}", 422, **{name: "-1"}).text
    for name in ("attempts", "files", "charges", "before"):
        alice.get(f"/jobs/{job_id}", **{name: 2**63 - 1})
    assert "has no replica 7" in alice.get(f"/jobs/{job_id}", 404, outputs_of=7).text
    alice.get("/jobs/" + "x" * 5000, 422)


def test_earlier_events_are_a_page_away(rig, reader):
    job_id = rig.submit(hold=True)
    with rig.db.write() as tx:
        failure = {"at": tx.now, "type": EventType.CALL_FAILED, "job_id": job_id}
        events.add(tx, [Event(**failure, message=f"error {n}") for n in range(40)])
    alice = reader("alice")

    latest = alice.get(f"/jobs/{job_id}")
    earlier = alice.get(latest.find("a", string="Earlier events")["href"])

    messages = earlier.texts(".timeline p") + latest.texts(".timeline p")
    assert messages == ["accepted for alice", *(f"error {n}" for n in range(40))]
    assert not earlier.find("a", string="Earlier events")


def test_a_timeline_folds_a_cycle_of_refusals():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    states = ["queued", *["submitting", "queued"] * 50, "submitting", "running", "failed"]
    history = [
        Event(at=start + timedelta(seconds=n), type=EventType.STATE, state=JobState(x), message=x)
        for n, x in enumerate(states)
    ]

    entries = timeline(history)

    assert [(x.event.state, x.times, x.lasted) for x in entries] == [
        ("queued", 51, None),
        ("submitting", 51, None),
        ("running", 1, timedelta(seconds=1)),
        ("failed", 1, None),
    ]
    assert (entries[1].event.at, entries[1].last_at) == (history[1].at, history[-3].at)
