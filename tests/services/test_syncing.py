from dataclasses import replace
from decimal import Decimal

import pytest

from pcm.domain.catalogue.offers import Feed
from pcm.domain.duties import Duty
from pcm.emulators.faults import Garbage


def sync(rig):
    (report,) = rig.answer(rig.client.sync_specs)
    return report


def catalogue(rig):
    return {spec.source_id: spec for spec in rig.client.specs()}


def test_memory_is_exact_or_unknown_and_a_bad_value_sets_only_its_spec_aside(
    build, east, database_url
):
    sizes = ("1.5Gi", "512Mi", "129e6", "", "lots")
    east.specs = [{"id": f"m{size}", "resourceQuantity": {"memory": size}} for size in sizes]

    rig = build(database_url, east=east)

    found = {name: spec.memory_bytes for name, spec in catalogue(rig).items()}
    assert found == {"m1.5Gi": 3 * 2**29, "m512Mi": 2**29, "m129e6": 129_000_000, "m": None}
    (set_aside,) = rig.platform("east").last_sync.set_aside
    assert "mlots" in set_aside


@pytest.mark.parametrize(
    "flaw",
    [
        {"memory_bytes": 2**63},
        {"max_nodes": -1},
        {"cpu": float("nan")},
        {"source_id": "a\0b"},
        {"detail": {"gpus": 8}},
    ],
)
def test_an_offer_that_cannot_be_stored_is_set_aside_alone(sql_rig, monkeypatch, flaw):
    adapter = sql_rig.adapter("east")
    offers = adapter.specs().offers
    bad = replace(offers[0], **{"source_id": "bad", **flaw})
    monkeypatch.setattr(adapter, "specs", lambda: Feed((*offers, bad)))

    report = sync(sql_rig)

    assert (report.error, report.added, len(report.set_aside)) == (None, 0, 1)


def test_a_spec_with_broken_text_in_its_detail_can_be_placed_on(sql_rig, monkeypatch):
    adapter = sql_rig.adapter("east")
    offers = tuple(replace(each, detail={"name": "\ud83d\0"}) for each in adapter.specs().offers)
    monkeypatch.setattr(adapter, "specs", lambda: Feed(offers))
    sync(sql_rig)

    assert sql_rig.reach(sql_rig.submit(), "running").attempts[0].spec.detail == {"name": "?\0"}


def test_a_spec_that_vanishes_and_returns_keeps_its_id_and_its_jobs(sql_rig, east):
    before = catalogue(sql_rig)["cpu-4"]
    gone = east.specs.pop(0)
    assert sync(sql_rig).withdrawn == 1

    job_id = sql_rig.submit()
    sql_rig.step()
    assert sql_rig.client.get(job_id).reason.code == "spec_unavailable"

    east.specs.append(gone)
    sync(sql_rig)
    assert catalogue(sql_rig)["cpu-4"] == before
    sql_rig.reach(job_id, "running")


@pytest.mark.parametrize("trouble", ["empty", "garbled"])
def test_a_bad_feed_changes_nothing_and_is_tried_again_soon(rig, east, trouble):
    before, offered = catalogue(rig), east.specs
    if trouble == "empty":
        east.specs = []
    else:
        east.faults.inject(Garbage(), on="specs", times=None)

    assert sync(rig).error
    rig.run_for(45, pace=15)

    assert catalogue(rig) == before
    assert len(rig.events("sync_failed")) == (trouble == "empty")
    east.specs = offered
    east.faults.clear()
    rig.run_for(15, pace=15)
    assert rig.platform("east").last_sync.error is None


def test_an_operators_price_outlasts_a_sync_and_an_attempt_keeps_its_own(build, east):
    rig = build(east=(east, {"price_factor": "0.5"}))
    job_id, _ = rig.running()
    rig.client.shelve(catalogue(rig)["a100-1"].id, price="6")
    for spec in east.specs:
        spec["price"] = 10

    sync(rig)

    specs = catalogue(rig)
    assert (specs["a100-1"].unit_price, specs["cpu-4"].unit_price) == (6, 5)
    assert rig.client.get(job_id).attempts[0].spec.unit_price == Decimal("0.25")
    assert rig.platform("east").balance == 500


def test_a_shelved_spec_that_changes_size_must_be_verified_again(build, east):
    rig = build(east=(east, {"auto_shelve": False}))
    rig.client.shelve(catalogue(rig)["cpu-4"].id)
    east.specs[0]["resourceQuantity"]["cpu"] = "2"

    sync(rig)

    assert catalogue(rig)["cpu-4"].status == "unverified"


def test_a_request_is_not_answered_by_a_sync_that_began_just_before_it(rig):
    rig.advance(3600 + 10)
    asked_at = rig.now
    with pytest.raises(TimeoutError):
        rig.client.sync_specs(timeout=0)
    rig.advance(-5)
    rig.run(Duty.SYNC)
    rig.advance(5)

    rig.run_for(3)

    assert rig.platform("east").last_sync.at >= asked_at
