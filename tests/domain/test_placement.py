from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from pcm.domain import fit, placement
from pcm.domain.document import JobSpec
from pcm.domain.kinds import Kind
from pcm.domain.placement import Venue
from pcm.domain.reasons import Reason
from pcm.domain.specs import Shelf, Spec
from pcm.domain.standing import Health, PlatformRecord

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


def any_venue(rng, name):
    platform = PlatformRecord(
        name=name,
        type="octopus",
        cluster_id=name,
        synced_at=NOW,
        served_until=rng.choices([LATER, NOW], [9, 1])[0],
        health=rng.choices([Health.OK, Health.UNREACHABLE], [9, 1])[0],
        max_active=rng.choice([None, 2]),
    )
    specs = [any_spec(rng, name, NAMES.index(name) * 100 + n) for n in range(rng.randrange(30))]
    return Venue(platform, specs, active=rng.randrange(3))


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
        resources={name: value for name, value in resources.items() if value is not None},
        platforms=rng.sample(NAMES, rng.randint(1, 3)),
    )
    return fit.Request(document, dict.fromkeys(rng.sample(NAMES, rng.randint(0, 1)), "no"))


def is_allowed(request, venue, spec):
    platform, wanted = venue.platform, request.document.resources
    return (
        platform.name in request.document.platforms
        and platform.name not in request.rejections
        and (platform.health, platform.served_until) == (Health.OK, LATER)
        and (platform.max_active is None or venue.active < platform.max_active)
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
    request, venues = any_request(rng), [any_venue(rng, name) for name in NAMES]
    allowed = [spec for v in venues for spec in v.specs if is_allowed(request, v, spec)]

    plan = placement.plan(request, venues)
    choice = plan.choose(NOW)

    if not allowed:
        assert isinstance(choice, Reason)
        return
    prices = [spec.unit_price for spec in allowed if spec.unit_price is not None]
    assert plan.hopeless() is None
    assert choice[1] in allowed
    assert choice[1].unit_price == min(prices, default=None)


@given(st.randoms(use_true_random=True))
def test_a_platform_that_has_not_synced_keeps_a_job_from_being_hopeless(rng):
    request, venues = any_request(rng), [any_venue(rng, name) for name in NAMES]
    for venue in venues:
        venue.platform, venue.specs = replace(venue.platform, synced_at=None), ()
    untried = set(request.document.platforms) - set(request.rejections)

    assert (placement.plan(request, venues).hopeless() is None) == bool(untried)


def test_jobs_share_a_shape_unless_placement_could_tell_them_apart():
    def shape(**fields):
        return fit.shape_of(JobSpec(**{"command": "a", "params": {"lr": "1"}} | fields))

    assert shape() == shape(command="b", params={"lr": "2"}, user="bob", key="k", retries=3)
    others = [{"env": {"A": "1"}}, {"resources": {"cpu": 2}}, {"command": {"east": "a"}}]
    assert len({shape(), *(shape(**fields) for fields in others)}) == 4
