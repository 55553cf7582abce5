from dataclasses import replace
from decimal import Decimal

import pytest

from pcm.emulators.faults import ErrorReply
from pcm.platforms import (
    Kind,
    NameTaken,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    QueueRejected,
    Rejected,
    Unreachable,
)
from tests.support.octopus import WORKS
from tests.support.rig import Rig

KINDS = [Kind.TRAIN, Kind.NOTEBOOK, Kind.SERVICE]
NOTEBOOK = replace(WORKS[Kind.NOTEBOOK], code="algo-7f3a:V1", datasets=("ds-19c2:V3",))


def refusal(rig, launch):
    with pytest.raises(PlatformError) as caught:
        rig.create(launch)
    return type(caught.value), int(str(caught.value)[-6:-1])


@pytest.mark.parametrize(
    ("work", "fault", "id", "subcode"),
    [
        (NOTEBOOK, "forbidden", "img1", 14002),
        (NOTEBOOK, "forbidden", "algo-7f3a", 14003),
        (NOTEBOOK, "not_ready", "img1", 14006),
        (NOTEBOOK, "not_ready", "algo-7f3a", 14007),
        (NOTEBOOK, "forbidden", "ds-19c2", 14009),
        (NOTEBOOK, "not_ready", "ds-19c2", 14010),
        (WORKS[Kind.SERVICE], "forbidden", "m1", 25005),
        (WORKS[Kind.SERVICE], "not_ready", "m1", 18004),
    ],
)
def test_an_input_that_a_notebook_or_service_may_not_use_rejects_it(rig, work, fault, id, subcode):
    getattr(rig.emulator, fault).add(id)
    assert refusal(rig, rig.launch(work)) == (Rejected, subcode)
    assert not rig.emulator.jobs()


def test_a_spec_that_octopus_cannot_parse_rejects_a_notebook(rig):
    launch = rig.launch(NOTEBOOK)
    rig.emulator.specs[0]["resourceQuantity"]["memory"] = "32 GB"
    assert refusal(rig, launch) == (Rejected, 14005)


def test_a_service_with_a_misspelt_model_fails_after_one_create(rig, tmp_path):
    with Rig(tmp_path, f"sqlite:///{tmp_path}/pcm.db", {"east": rig.emulator}) as pcm:
        pcm.add_worker()
        service = {"kind": "service", "model": "m2:V1", "service": {"framework": "pytorch"}}
        job = pcm.reach(pcm.submit(image=None, command=None, **service), "failed")
    assert "25005" in job.reason.message
    assert rig.emulator.calls["create"] == 1


@pytest.mark.parametrize(
    ("subcode", "error"),
    [(14014, Rejected), (10053, Unreachable), (11012, Unreachable), (25002, OutcomeUnknown)],
)
def test_a_code_is_a_refusal_only_if_it_comes_before_anything_is_made(rig, subcode, error):
    rig.faults.inject(ErrorReply(subcode))
    assert refusal(rig, rig.launch()) == (error, subcode)


@pytest.mark.parametrize("kind", KINDS)
def test_a_pool_that_was_taken_away_rules_out_only_that_queue(rig, kind):
    launch = rig.launch(WORKS[kind])
    rig.emulator.pools = ["another-pool"]
    assert refusal(rig, launch)[0] is QueueRejected


@pytest.mark.parametrize("kind", KINDS)
def test_a_second_send_finds_its_name_taken_even_after_the_balance_ran_out(rig, kind):
    launch = rig.launch(WORKS[kind])
    rig.create(launch)
    rig.emulator.balance = 0
    assert refusal(rig, launch)[0] is NameTaken


@pytest.mark.parametrize("dialect", ["native", "gateway"])
def test_a_workspace_has_its_own_pool_and_balance(connect):
    rig = connect(workspace="vision", pool=None)
    site = rig.emulator
    site.pools.append("vision-pool")
    site.workspace_pools["vision"], site.workspace_balances["vision"] = "vision-pool", 12.5
    site.balance = 0
    assert {offer.queue for offer in rig.adapter.specs().offers} == {"vision-pool"}
    assert rig.adapter.balance() == Decimal("12.5")
    assert site.job(rig.create().id).request["resourcePool"] == "vision-pool"
    site.balance, site.workspace_balances["vision"] = 100, 0
    assert refusal(rig, rig.launch()) == (NoCapacity, 15006)


def test_a_workspace_that_is_not_the_users_is_named_with_those_that_are(connect):
    rig = connect(workspace="visoin", pool=None)
    rig.emulator.workspace_pools["vision"] = "common-pool"
    with pytest.raises(Unreachable, match=r"no workspace visoin.*vision"):
        rig.adapter.specs()
