from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs.document import JobSpec
from pcm.domain.kinds import Kind
from pcm.domain.placement import fit, shapes
from pcm.domain.placement.decisions import Placement, QueuedJob
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.placement.strategies import apportion
from pcm.domain.platforms.state import Cordon, Health, PlatformRecord
from pcm.domain.reasons import Reason
from tests.support.claimants import claimant

NOW = datetime(2026, 1, 1, tzinfo=UTC)
LATER = NOW + timedelta(seconds=20)
GI = 2**30
NAMES = ("east", "west", "north")
CARD_MEMORIES = {None: [None], "A10": [24 * GI]}


def any_spec(rng, platform, number):
    card = rng.choice(["A10", "A100", "A100", "V100", "BI-V100", None])
    return Spec(
        id=number,
        platform=platform,
        source_id=str(number),
        kinds=frozenset(rng.choices([[Kind.TRAIN], [Kind.NOTEBOOK]], [9, 1])[0]),
        card=card,
        cards=rng.choice([1, 1, 2]) if card else 0,
        cpu=rng.choice([None, 4, 16]),
        memory_bytes=rng.choice([None, 16 * GI, 64 * GI]),
        card_memory_bytes=rng.choice(CARD_MEMORIES.get(card, [None, 40 * GI, 80 * GI])),
        max_nodes=rng.choice([None, 1, 4]),
        unit_price=rng.choice([None, Decimal(0), Decimal(1), Decimal(5)]),
        status=rng.choices(list(Shelf), [1, 8, 1])[0],
        available=rng.random() < 0.9,
    )


def any_capacity(rng, name):
    platform = PlatformRecord(
        name=name,
        type="octopus",
        cluster_id=name,
        synced_at=NOW,
        served_until=rng.choices([LATER, NOW], [9, 1])[0],
        health=rng.choices([Health.OK, Health.UNREACHABLE], [9, 1])[0],
        max_active=rng.choice([None, 2]),
        cordon=rng.choices([None, Cordon(actor="op"), Cordon(actor="op", until=NOW)], [8, 1, 1])[0],
    )
    specs = [any_spec(rng, name, NAMES.index(name) * 100 + n) for n in range(rng.randrange(30))]
    copies = rng.choice([{}, {"dataset imagenet": "ds"}])
    return PlatformCapacity(platform, specs, copies, active=rng.randrange(3))


def placement_over(capacities):
    by_name = {capacity.platform.name: capacity for capacity in capacities}
    return Placement(by_name, Access([]), QuotaChecker([], {}, NOW), NOW)


def any_request(rng):
    card = rng.choice(["A10", "A100", "V100", None])
    resources = {
        "card": card,
        "cards": rng.choice([1, 2]) if card else 0,
        "cpu": rng.choice([None, 8]),
        "memory": rng.choice([None, "32Gi"]),
        "card_memory": rng.choice([None, "80Gi"]) if card else None,
        "nodes": rng.choice([1, 2]),
    }
    document = JobSpec(
        command="true",
        dataset=rng.choice(["ds", "ds", "@imagenet"]),
        resources={name: value for name, value in resources.items() if value is not None},
        platforms=rng.sample(NAMES, rng.randint(1, 3)),
    )
    rejections = dict.fromkeys(rng.sample(NAMES, rng.randint(0, 1)), "no")
    return fit.Request(document=document, user="alice", rejections=rejections)


def is_allowed(request, capacity, spec):
    platform, wanted = capacity.platform, request.document.resources
    return (
        platform.name in request.document.platforms
        and platform.name not in request.rejections
        and (platform.health, platform.served_until) == (Health.OK, LATER)
        and (platform.cordon is None or platform.cordon.until == NOW)
        and (request.document.dataset == "ds" or bool(capacity.copies))
        and (platform.max_active is None or capacity.active < platform.max_active)
        and (spec.status, spec.available, spec.kinds) == (Shelf.ON, True, {Kind.TRAIN})
        and (spec.card, spec.cards) == (wanted.card, wanted.cards)
        and (spec.cpu or 0) >= (wanted.cpu or 0)
        and (spec.memory_bytes or 0) >= (wanted.memory or 0)
        and (spec.card_memory_bytes or 0) >= (wanted.card_memory or 0)
        and wanted.nodes <= (spec.max_nodes or 99)
    )


@settings(max_examples=200)
@given(st.randoms(use_true_random=True))
def test_a_job_gets_the_cheapest_spec_that_breaks_no_constraint_or_else_waits(rng):
    request, capacities = any_request(rng), [any_capacity(rng, name) for name in NAMES]
    allowed = [
        spec
        for capacity in capacities
        for spec in capacity.specs
        if is_allowed(request, capacity, spec)
    ]

    placement = placement_over(capacities)
    candidates = placement.candidates(request)
    decision = placement.admit(candidates, QueuedJob(claimant()))

    if not allowed:
        assert isinstance(decision.waiting, Reason)
        assert decision.placed == {}
        return
    prices = [spec.unit_price for spec in allowed if spec.unit_price is not None]
    assert candidates.unschedulable_reason() is None
    assert decision.placed[0].spec in allowed
    assert decision.placed[0].spec.unit_price == min(prices, default=None)


@given(st.randoms(use_true_random=True))
def test_a_platform_that_has_not_synced_keeps_a_job_from_being_unschedulable(rng):
    request, capacities = any_request(rng), [any_capacity(rng, name) for name in NAMES]
    for capacity in capacities:
        capacity.platform, capacity.specs = replace(capacity.platform, synced_at=None), ()
    untried = set(request.document.platforms) - set(request.rejections)

    assert (placement_over(capacities).candidates(request).unschedulable_reason() is None) == bool(
        untried
    )


def test_jobs_share_a_shape_unless_placement_could_tell_them_apart():
    def shape(payer=None, sweep_id=None, **fields):
        document = JobSpec(**{"command": "a", "params": {"lr": "1"}} | fields)
        return shapes.shape_of(document, payer, sweep_id)

    assert shape() == shape(command="b", params={"lr": "2"}, key="k", retries=3, after=["x"])
    others = [
        {"env": {"A": "1"}},
        {"resources": {"cpu": 2}},
        {"command": {"east": "a"}},
        {"user": "bob"},
        {"priority": 1},
        {"payer": "vision"},
        {"sweep_id": "sweep-1"},
        {"replicas": {"east": 1, "west": 1}},
        {"replicas": {"west": 1, "east": 1}},
    ]
    assert len({shape(), *(shape(**fields) for fields in others)}) == 10


def open_platforms(**active):
    """Return platforms with these active counts and one spec each. The first is the cheapest."""
    return [
        PlatformCapacity(
            PlatformRecord(name=name, type="x", cluster_id=name, synced_at=NOW, served_until=LATER),
            [
                Spec(
                    id=n,
                    platform=name,
                    source_id="cpu",
                    kinds=frozenset({Kind.TRAIN}),
                    status=Shelf.ON,
                    unit_price=Decimal(n),
                )
            ],
            active=count,
        )
        for n, (name, count) in enumerate(active.items(), 1)
    ]


def spread(placement, **fields):
    """Place one job, and return how many of its replicas each platform got."""
    document = JobSpec(command="true", **fields)
    candidates = placement.candidates(fit.Request(document=document, user="alice"))
    decision = placement.admit(candidates, QueuedJob(claimant(), range(document.replica_count)))
    return Counter(option.platform for option in decision.placed.values())


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"replicas": 3}, {"east": 3}),
        ({"replicas": {"north": 2, "west": 1, "east": 0}}, {"north": 2, "west": 1}),
        ({"strategy": "ordered", "platforms": ["north", "east"]}, {"north": 1}),
        ({"strategy": "least-loaded"}, {"north": 1}),
        ({"strategy": "least-loaded", "replicas": 7}, {"east": 1, "west": 2, "north": 4}),
        # The exact shares are 3.5, 2.1 and 1.4.
        (
            {"strategy": "weighted", "weights": {"north": 5, "west": 3, "east": 2}, "replicas": 7},
            {"north": 4, "west": 2, "east": 1},
        ),
    ],
)
def test_replicas_go_where_the_strategy_says(fields, expected):
    assert spread(placement_over(open_platforms(east=3, west=2, north=0)), **fields) == expected


def test_single_jobs_keep_to_the_weights_between_them():
    placement, weights = placement_over(open_platforms(east=0, west=0)), {"east": 1, "west": 3}

    each = (spread(placement, strategy="weighted", weights=weights) for _ in range(12))

    assert sum(each, Counter()) == {"east": 3, "west": 9}


def test_a_closed_platforms_weight_is_divided_among_the_rest():
    capacities = open_platforms(east=0, west=0, north=0)
    capacities[0].platform = replace(capacities[0].platform, cordon=Cordon(actor="op"))
    weights = {"east": 5, "west": 1, "north": 2}

    found = spread(placement_over(capacities), strategy="weighted", weights=weights, replicas=6)

    assert found == {"west": 2, "north": 4}


@given(st.integers(1, 200), st.dictionaries(st.sampled_from(NAMES), st.integers(1, 50), min_size=1))
def test_weights_divide_exactly_and_the_largest_remainders_round_up(count, weights):
    shares, total = apportion(count, weights), sum(weights.values())

    excess = [shares[name] * total - count * weight for name, weight in weights.items()]
    assert sum(shares.values()) == count
    assert all(abs(each) < total for each in excess)
    assert max(excess) - min(excess) <= total
