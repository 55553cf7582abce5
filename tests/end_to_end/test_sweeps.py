"""Sweeps and saved jobs through the broker, with real workers and three platforms."""

from collections import Counter

import pytest

from pcm.emulators.octopus import OctopusEmulator
from tests.end_to_end.site import document, open_site
from tests.support.releases import report, transfer
from tests.support.waiting import eventually

NAMES = ("east", "west", "north")


@pytest.fixture(scope="module")
def shared_site(tmp_path_factory, postgres):
    with OctopusEmulator() as east, OctopusEmulator() as west, OctopusEmulator() as north:
        sites = dict(zip(NAMES, (east, west, north), strict=True))
        limits = {"max_active": 15, "request_timeout": "60s"}
        entries = {name: each.settings() | limits for name, each in sites.items()}
        with open_site(tmp_path_factory.mktemp("site"), postgres, "20s", **entries) as site:
            site.east, site.west, site.north = east, west, north
            site.cluster.start_together()
            yield site


def test_a_sweep_sent_twice_runs_once_through_an_outage_and_lets_another_user_in(site):
    platforms = (site.east, site.west, site.north)
    for each in platforms:
        each.run_for = None
    grid = {"lr": [f"{n}e-4" for n in range(1, 21)], "seed": list(range(10))}
    sent = document(platforms=NAMES, code="algo-7f3a:V1", sweep={"grid": grid})

    sweep, again = (site.raw.ask("pcm.schedule_sweep", sent) for _ in range(2))
    assert (again["id"], again["jobs"], len(set(sweep["jobs"]))) == (
        sweep["id"],
        sweep["jobs"],
        200,
    )
    eventually(lambda: site.client.get_sweep(sweep["id"]).counts.get("running") == 45)

    site.east.faults.outage = True
    eventually(lambda: any(each.health == "unreachable" for each in site.client.platforms()))
    bobs = site.client.submit(document(user="bob", platforms=NAMES))
    site.west.finish(site.west.jobs()[0].id, "succeeded")
    site.reaches(bobs.id, "running")
    assert site.client.get_sweep(sweep["id"]).counts == {
        "queued": 155,
        "running": 44,
        "succeeded": 1,
    }

    for each in platforms:
        each.run_for = 0.1
        for remote in (remote for remote in each.jobs() if remote.active):
            each.finish(remote.id, "succeeded")
    eventually(lambda: site.client.get_sweep(sweep["id"]).counts["succeeded"] >= 60)
    site.east.faults.outage = False
    eventually(lambda: site.client.get_sweep(sweep["id"]).ended, timeout=180)

    assert site.raw.ask("pcm.status", sweep["id"])["counts"] == {"succeeded": 200}
    made = [
        x for each in platforms for x in each.jobs() if any(id in x.name for id in sweep["jobs"])
    ]
    assert Counter(remote.phase for remote in made) == {"succeeded": 200}
    assert len({remote.command for remote in made}) == 200


def test_a_saved_job_is_released_through_the_broker(site):
    job = site.raw.ask("pcm.schedule", document(hold=True, platforms=["east", "west"]))
    clusters = {each["platform"]: each["cluster_id"] for each in job["candidates"]}
    failed = report(transfer("dataset", {clusters["west"]: "ds-19c2:V3"}, status=False))
    copied = report(transfer("dataset", {clusters["west"]: "ds-19c2:V3"}))

    assert site.raw.ask("pcm.release", job["id"], failed)["error"]["code"] == "unplaceable"
    assert site.raw.ask("pcm.status", job["id"])["state"] == "saved"
    for _ in range(2):
        assert site.raw.ask("pcm.release", job_id=job["id"], data=copied)["id"] == job["id"]

    site.assert_ran_once(job["id"])
    assert site.client.get(job["id"]).attempts[0].platform == "west"
    assert "is succeeded" in site.raw.ask("pcm.release", job["id"])["error"]["message"]


def test_a_sweep_needs_a_key_and_is_stopped_by_its_id(site):
    sent = document(hold=True, sweep={"grid": {"n": [1, 2]}})
    keyless = site.raw.ask("pcm.schedule_sweep", sent | {"key": None})
    assert keyless["error"]["message"].startswith("key: is required")

    sweep = site.raw.ask("pcm.schedule_sweep", sent)

    assert site.raw.ask("pcm.stop", sweep["id"])["counts"] == {"stopped": 2}
