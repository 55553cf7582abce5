import random
from collections import Counter

import pytest

from pcm import Unplaceable
from pcm.domain.duties import Duty
from pcm.emulators.octopus import OctopusEmulator
from tests.support.rig import JOB, both_ways

NAMES = ("east", "west", "north")
MAX_ACTIVE = {"east": 3, "west": 5, "north": 8}
CARD_LIMITS = {"alice": 3, "bob": 6}


def test_a_plan_gives_the_price_and_every_other_platforms_objection(build, east, west):
    rig = build(east=east, west=(west, {"price_factor": 2}), north=west, south=west)
    rig.client.cordon("north")
    resources = {"card": "A100", "nodes": 2}
    fields = {"resources": resources, "max_runtime": "90m", "replicas": 2, "retries": 1}

    plan = rig.client.plan(JOB | fields | {"platforms": NAMES})

    assert (plan.platform, plan.spec.source_id, plan.unit_price) == ("east", "a100-1", 2)
    assert plan.worst_case_cost == 2 * 2 * 1.5 * 2 * 2
    assert {each.platform: each.code for each in plan.objections} == {
        "west": "outranked",
        "north": "cordoned",
        "south": "not_a_candidate",
    }
    assert rig.client.list() == []


@both_ways
def test_why_names_the_limit_and_who_holds_it_and_not_a_cordon_that_is_no_cause(pair):
    pair.client.set_quota(user="alice", jobs=1)
    holder, _ = pair.running()
    pair.client.cordon("east")

    why = pair.client.why(pair.submit())

    assert (why.reason.code, why.position) == ("quota", 1)
    assert f"in use by {holder}" in why.reason.message
    assert "pcm quota set" in why.remedy


@pytest.mark.parametrize(
    ("spoil", "code"),
    [
        (lambda site: setattr(site.faults, "outage", True), "platform_unreachable"),
        (
            lambda site: (site.change_secret("another-pw"), site.expire_tokens()),
            "credentials_rejected",
        ),
        (lambda site: setattr(site, "pending_for", None), "platform_queue"),
        (lambda site: setattr(site, "balance", 0), "no_capacity"),
    ],
)
def test_why_gives_the_platforms_trouble_and_a_remedy(rig, east, spoil, code):
    spoil(east)
    job_id = rig.submit()

    rig.run_until(lambda: rig.client.why(job_id).reason.code == code, steps=10)

    assert rig.client.why(job_id).remedy


def test_why_says_which_queue_has_no_worker(rig):
    job_id = rig.submit()
    assert rig.client.why(job_id).reason.code == "in_line"

    rig.advance(16)
    assert "pcm.control" in rig.client.why(job_id).reason.message

    rig.kill(rig.workers[0])
    rig.advance(60)
    reason = rig.client.why(job_id).reason
    assert (reason.code, "pcm.platform.east" in reason.message) == ("no_worker", True)


def any_document(rng):
    some = rng.sample(NAMES, rng.randint(1, 3))
    spread = rng.choice(
        [
            {},
            {"platforms": some, "replicas": 2},
            {"strategy": "least-loaded", "replicas": rng.randint(1, 3)},
            {"strategy": "ordered", "platforms": some},
            {
                "strategy": "weighted",
                "weights": {x: rng.randint(1, 3) for x in some},
                "replicas": rng.choice([1, 3]),
            },
            {"replicas": dict.fromkeys(some, 1)},
        ]
    )
    return spread | {
        "user": rng.choice(list(CARD_LIMITS)),
        "command": "true",
        "image": rng.choice(["img1", "img1", "@torch"]),
        "priority": rng.choice([0, 0, 1]),
        "resources": rng.choice(
            [
                {},
                {},
                {"card": "A100"},
                {"card": "A100", "cards": 2},
                {"card": "A100", "cards": 2, "nodes": 2},
            ]
        ),
    }


def assert_nothing_is_broken(jobs, documents, known, cordoned):
    """`known` has the attempts that were seen before, and gains the rest."""
    active, cards = Counter(), Counter()
    for job in jobs:
        document = documents[job.id]
        pinned = list(x) if isinstance(x := document.get("replicas"), dict) else None
        wanted = document["resources"]
        for attempt in (each for each in job.attempts if not each.state.final):
            active[attempt.platform] += 1
            cards[job.user] += attempt.spec.cards * wanted.get("nodes", 1)
            assert attempt.platform in document.get("platforms", document.get("weights", NAMES))
            assert pinned is None or attempt.platform == pinned[attempt.replica]
            assert document["image"] == "img1" or attempt.platform != "east"
            assert attempt.spec.card == wanted.get("card")
            assert attempt.spec.cards == wanted.get("cards", len(wanted))
            assert attempt.remote_name in known or attempt.platform != cordoned
            known.add(attempt.remote_name)
        assert len({each.replica for each in job.attempts}) == len(job.attempts)
    assert all(active[name] <= limit for name, limit in MAX_ACTIVE.items())
    assert all(cards[user] <= limit for user, limit in CARD_LIMITS.items())


@pytest.mark.parametrize("seed", [0, 1])
def test_placement_breaks_no_constraint_and_does_what_plan_said(build, east, west, seed):
    rng, documents, known, seen = random.Random(seed), {}, set(), Counter()
    # How many jobs are active depends on real run times, and must not change the documents.
    endings = random.Random(seed)
    with OctopusEmulator(run_for=None) as north:
        sites = dict(zip(NAMES, (east, west, north), strict=True))
        rig = build(
            **{
                x: (sites[x], {"max_active": MAX_ACTIVE[x], "price_factor": rng.randint(1, 3)})
                for x in NAMES
            }
        )
        rig.client.add_data("image", "torch", {"west": "img1", "north": "img1"})
        for user, limit in CARD_LIMITS.items():
            rig.client.set_quota(user=user, cards=limit)

        for _ in range(6):
            cordoned = rng.choice(NAMES)
            rig.client.cordon(cordoned)
            for document in (any_document(rng) for _ in range(5)):
                plan = rig.client.plan(document)
                seen["refused" if plan.refused else "waits" if plan.reason else "runs"] += 1
                if plan.refused:
                    with pytest.raises(Unplaceable):
                        rig.client.submit(document)
                    continue
                job_id = rig.client.submit(document).id
                documents[job_id] = document
                rig.run(Duty.PLACE)
                job = rig.client.get(job_id)
                placed = Counter(each.spec.id for each in job.attempts)
                assert placed == {each.spec.id: each.replicas for each in plan.assignments}
                assert (job.reason and job.reason.code) == (plan.reason and plan.reason.code)
            rig.step()
            for site in sites.values():
                for remote in site.jobs():
                    if remote.active and endings.random() < 0.7:
                        site.finish(remote.id, "succeeded")
            assert_nothing_is_broken(rig.client.get_many(documents), documents, known, cordoned)
            rig.run_for(2, pace=2)
            assert_nothing_is_broken(rig.client.get_many(documents), documents, known, cordoned)
            rig.client.uncordon(cordoned)

        rig.client.add_data("image", "torch", {"east": "img1"})

        def all_have_run():
            for site in sites.values():
                for remote in (each for each in site.jobs() if each.active):
                    site.finish(remote.id, "succeeded")
            return all(job.state == "succeeded" for job in rig.client.get_many(documents))

        rig.run_until(all_have_run, pace=2, steps=60)
    assert min(seen["refused"], seen["waits"], seen["runs"]) > 0
