"""A value has the same JSON key in every result that it appears in."""

from tests.support.metering import clock, run_job  # noqa: F401
from tests.support.rig import build, east, rig  # noqa: F401

# ruff: noqa: F811


def test_a_spec_shows_what_it_was_added_with_and_its_queue_has_the_same_key(rig):
    given = {"queue": "night", "internet": True, "max_nodes": 4}

    spec = rig.client.add_spec("east", "big", cpu=64, **given)

    assert given.items() <= spec.to_json().items()
    assert {each.to_json()["queue"] for each in rig.client.queues()} == {"common-pool", "night"}


def test_a_cordon_names_its_actor_as_the_audit_trail_does(rig):
    cordon = rig.client.cordon("east", by="olga").to_json()["cordon"]

    assert cordon == {"actor": "olga", "reason": None, "until": None, "drain": False}


def test_a_jobs_total_names_it_as_the_ledger_does(rig, east, clock):
    clock.attach(rig)
    job = run_job(rig, clock, east, 1, name="fit")

    (total,), (line,) = rig.client.usage(group_by="job"), rig.client.ledger(job.id)

    for each in (total, line):
        assert {"job_id": job.id, "job_name": "fit"}.items() <= each.to_json().items()


def test_a_snapshots_ages_name_their_unit(rig):
    rig.running()
    rig.submit()
    rig.advance(120)

    snapshot = rig.client.snapshot().to_json()

    assert 120 <= snapshot["oldest_queued_seconds"] < 600
    assert 120 <= snapshot["platforms"][0]["status_age_seconds"] < 600


def test_a_scenes_specs_have_one_name(rig):
    scene = rig.client.add_scene("own", kind="train", specs=[2, 1])

    assert sorted(scene.specs) == scene.to_json()["specs"] == [1, 2]
