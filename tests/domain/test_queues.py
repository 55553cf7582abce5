"""Choosing among a platform's queues and cards: time limits, refusals and shares of a card."""

from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.footprints import Footprint, spec_for
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.catalogue.spec_changes import compare_specs
from pcm.domain.catalogue.specs import Allocation, Shelf
from pcm.domain.jobs.document import JobSpec
from pcm.domain.placement import review
from pcm.domain.placement.decisions import Placement, QueuedJob
from pcm.domain.placement.fit import Request
from pcm.domain.platforms.state import Health, SyncReport
from tests.domain.test_objections import NOW, platform, spec
from tests.support.claimants import claimant

SHORT = spec(1, price=1, queue="short", max_runtime=timedelta(minutes=30))
MEDIUM = spec(2, price=1, queue="medium", max_runtime=timedelta(hours=4))
LONG = spec(3, price=1, queue="long", max_runtime=timedelta(days=7))
HPC = platform("hpc", SHORT, MEDIUM, LONG)


def candidates(*platforms, rejections=(), left=(), **fields):
    by_name = {each.platform.name: each for each in platforms}
    document = JobSpec(command="true", **fields)
    request = Request(document=document, user="alice", rejections=dict(rejections), left=left)
    return Placement(by_name, Access(), QuotaChecker([], {}, NOW), NOW).candidates(request)


def queues(found):
    return [option.spec.queue for option in found.options]


def warnings(found):
    return review.warnings_for(found.request.document, found, {})


@pytest.mark.parametrize(
    ("limit", "queue"), [("30m", "short"), ("31m", "medium"), ("12h", "long"), (None, "long")]
)
def test_a_job_goes_to_a_queue_that_allows_its_time(limit, queue):
    found = candidates(HPC, max_runtime=limit)

    assert queues(found) == [queue]
    assert warnings(found) == ()


def test_a_cheaper_platform_that_would_cut_the_job_short_is_ruled_out():
    dear = platform("dear", spec(4, price=9, queue="any"))

    found = candidates(HPC, dear, max_runtime="8d")

    assert queues(found) == ["any"]
    assert found.objections["hpc"].message == (
        "hpc ends a job after 7d, before its max_runtime of 8d"
    )


def test_a_time_that_no_queue_allows_gets_the_longest_and_a_warning():
    found = candidates(HPC, max_runtime="8d")

    (warning,) = warnings(found)
    assert queues(found) == ["long"]
    assert warning.code == "runtime_cut"
    assert "max_runtime is 8d, but hpc ends a job of this size after 7d" in warning.message


def test_replicas_that_are_pinned_to_a_short_queue_still_run_with_a_warning():
    other = platform("other", spec(4, price=9, queue="any"))

    found = candidates(HPC, other, max_runtime="8d", replicas={"hpc": 1, "other": 1})

    assert queues(found) == ["long", "any"]
    assert [each.code for each in warnings(found)] == ["runtime_cut"]


def test_a_job_is_failed_only_when_every_usable_queue_has_rejected_it():
    rejections = {"hpc//long": "no access", "hpc//medium": "too large"}
    assert queues(candidates(HPC, rejections=rejections)) == ["short"]

    off_shelf = platform("hpc", replace(SHORT, status=Shelf.OFF), MEDIUM, LONG)
    reason = candidates(off_shelf, rejections=rejections).unschedulable_reason()

    assert reason.code == "rejected"
    assert "too large; no access" in reason.message


def test_full_queues_are_tried_in_turn_but_never_one_that_is_too_short():
    assert queues(candidates(HPC, left=["hpc//medium"], max_runtime="1h")) == ["long"]
    assert queues(candidates(HPC, left=["hpc//long", "hpc//medium"], max_runtime="1h")) == ["long"]
    assert queues(candidates(HPC, left=["hpc//medium", "hpc//long"], max_runtime="1h")) == [
        "medium"
    ]


MIXED = platform(
    "hpc",
    spec(1, cards=4, card="1G.10GB", accelerator="GPU"),
    spec(2, cards=1, card="T4-SHARED", accelerator="GPU"),
    spec(3, cards=1, card="A100", accelerator="GPU", cpu=8),
)


@pytest.mark.parametrize(
    ("resources", "spec_ids"),
    [
        ({"cards": 4}, []),
        ({"cards": 4, "accelerator": "GPU"}, []),
        ({"card": "T4"}, []),
        ({"cards": 1}, [3]),
        ({"cards": 4, "card": "mig-1g.10gb"}, [1]),
        ({"card": "Tesla-T4-SHARED"}, [2]),
        ({"spec": 1}, [1]),
    ],
)
def test_a_share_of_a_card_is_used_only_when_it_is_named(resources, spec_ids):
    assert [x.spec.id for x in candidates(MIXED, resources=resources).options] == spec_ids


def test_the_objection_says_how_to_ask_for_shares():
    message = candidates(MIXED, resources={"cards": 4}).objections["hpc"].message

    assert message.endswith("for shares of a card, ask for `card: 1G.10GB`")


def test_the_objection_says_why_the_wanted_card_was_left_out():
    notes = ("node a: its A10 cards have the taint team", "node b: its H100 cards have the taint x")
    report = SyncReport(platform="hpc", at=NOW, set_aside=notes)
    site = replace(MIXED, platform=replace(MIXED.platform, last_sync=report))

    message = candidates(site, resources={"card": "nvidia-h100"}).objections["hpc"].message

    assert message.endswith(f"(PCM left out: {notes[1]})")


def test_a_rejected_first_login_is_not_mistaken_for_a_missing_worker():
    never_synced = replace(HPC.platform, synced_at=None, health=Health.CREDENTIALS_REJECTED)

    found = candidates(replace(HPC, platform=never_synced))

    assert found.objections["hpc"].code == "credentials_rejected"


def test_a_spec_stored_under_a_longer_name_still_fits_and_stays_on_the_shelf():
    old = spec(1, cards=1, card="NVIDIA-RTX-A6000")
    offer = Offer(source_id="s", kinds=old.kinds, cards=1, card="A6000", accelerator="GPU")

    changes = compare_specs("", [old], Feed((offer,)), auto_shelve=False, price_factor=1)

    assert [(each.card, each.status) for each in changes.changed] == [("A6000", Shelf.ON)]
    assert candidates(platform("hpc", old), resources={"card": "A6000"}).options


def test_a_job_gets_the_whole_spec_unless_the_platform_gives_what_is_asked_for():
    whole = spec(cpu=8, memory_bytes=4096)
    as_asked = replace(whole, default_cpu=1, default_memory_bytes=100)

    assert whole.allocation(2, None) == Allocation(8, 4096)
    assert as_asked.allocation(None, None) == Allocation(1, 100)
    assert as_asked.allocation(2, 512) == Allocation(2, 512)


def test_a_spec_that_names_no_queue_is_rejected_alone():
    first, second = (replace(spec(number), source_id=f"s{number}") for number in (1, 2))
    site = platform("openi", first, second)

    found = candidates(site, rejections={site.specs[0].queue_key: "not on offer"})

    assert [option.spec.id for option in found.options] == [2]


def test_a_full_queue_gives_way_to_a_dearer_one_with_another_accelerator():
    gpu = spec(1, price=1, queue="gpu", cards=1, accelerator="GPU")
    npu = spec(2, price=2, queue="npu", cards=1, accelerator="NPU")
    site = platform("hpc", gpu, npu)
    placement = Placement({"hpc": site}, Access(), QuotaChecker([], {}, NOW), NOW)

    found = candidates(site, left=["hpc//gpu"], resources={"cards": 1})

    assert placement.admit(found, QueuedJob(claimant())).placed[0].spec.queue == "npu"


def test_a_size_in_a_stored_name_meets_a_job_that_asks_by_that_name():
    hpc = platform("hpc", spec(1, cards=1, card="A6000_48G"))

    assert candidates(hpc, resources={"card": "a6000_48g"}).options
    assert not candidates(hpc, resources={"card": "A6000-96G"}).options


@pytest.mark.parametrize("flavour", [None, "old"])
def test_an_imported_job_finds_a_spec_that_is_stored_under_a_longer_name(flavour):
    old = replace(spec(1, cards=1, card="NVIDIA-RTX-A6000"), source_id="old")
    footprint = Footprint(source_id=flavour, cards=1, card="NVIDIA-RTX-A6000")

    assert spec_for("hpc", footprint, [old]) == old


def test_an_imported_job_prefers_the_spec_that_states_just_what_it_does():
    bare = spec(1, cards=1, card="T4", accelerator="GPU")
    known = [bare, replace(bare, id=2, source_id="larger", cpu=64)]
    footprint = Footprint(cards=1, card="T4", cpu=bare.cpu, memory_bytes=bare.memory_bytes)

    assert spec_for("hpc", footprint, known) == bare
