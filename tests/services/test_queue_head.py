"""The head of a platform's queue is listed in the order in which the jobs then really start."""

import random
from datetime import timedelta

import pytest

from pcm import NotFound
from pcm.domain.placement.line_up import Precedence
from pcm.domain.reasons import Code
from pcm.services.placement import queue_head


def head(site, limit=50, platform="east"):
    return queue_head.of_platform(site.rig.context, platform, limit)


def listed(site, limit=50, platform="east"):
    return [place.job.id for place in head(site, limit, platform).places]


def order_of_starts(site, ids):
    return sorted(ids, key=site.started.__getitem__)


@pytest.mark.parametrize("seed", range(4))
def test_mixed_jobs_of_several_organisations_start_in_the_listed_order(sites, database_url, seed):
    site, chance = sites(database_url, east={"max_active": 1}), random.Random(seed)
    site.client.add_org("vision", members=["ann", "bo"])
    site.client.add_org("speech", members=["cy", "dee"])
    site.submit(3, 1, "cy")
    site.run_to(1)
    site.submit(1, 1, "zoe")
    # Each job runs for the hour that fair share charges at its start, and all end within a day.
    ids = [
        site.submit(
            chance.choice([1, 2, 5]),
            1,
            chance.choice(["ann", "ann", "bo", "cy", "dee", "eve"]),
            card=chance.choice(["A100", "V100"]),
            priority=chance.choice([0, 0, 0, 3]),
        )
        for _ in range(20)
    ]
    site.client.prioritize(chance.sample(ids, 2), reason="a deadline")
    site.settle()

    told = listed(site)
    assert [listed(site, limit) for limit in (1, 3, 7)] == [told[:1], told[:3], told[:7]]
    assert head(site, 3).waiting == 20
    site.run_to(23)

    assert told == order_of_starts(site, ids) != ids
    assert listed(site) == []


def test_places_are_the_queue_positions_that_why_gives(sites, database_url):
    site = sites(database_url, east={"max_active": 1}, west={"max_active": 1})
    site.submit(1, 2, "zoe", platforms=["east"])
    site.submit(1, 2, "zoe", platforms=["west"])
    users = ("ann", "ann", "ann", "bo", "bo", "cy", "zoe")
    ids = [site.submit(1, 1, user, platforms=["east"]) for user in users]
    elsewhere = site.submit(1, 1, "dee", platforms=["west"])
    site.client.prioritize([ids[4]], reason="a demo")
    site.settle()

    told = listed(site)
    assert [site.client.why(each).queue_position for each in told] == [1, 2, 3, 4, 5, 6, 7]
    assert listed(site, platform="west") == [elsewhere]
    assert queue_head.waiting_by_platform(site.rig.context) == {"east": 7, "west": 1}
    site.run_to(10)
    assert told == order_of_starts(site, ids)


def test_a_reservation_is_marked_and_each_job_has_its_own_reason(sites, database_url):
    site = sites(database_url, east={"max_cards": 8})
    site.submit(4, 10, "ann")
    large, kept_out = site.submit(7, 1, "ann"), site.submit(2, 11, "bo")

    first, second = head(site).places

    assert (first.job.id, first.precedence) == (large, Precedence.RESERVED)
    assert first.reserved_start == site.began + timedelta(hours=10)
    assert (first.reason, first.option.demand.cards) == (site.client.why(large).reason, 7)
    assert (second.job.id, second.reserved_start) == (kept_out, None)
    assert second.reason == site.client.why(kept_out).reason
    assert second.reason.code is Code.RESERVED


def test_jobs_that_have_aged_go_ahead_until_their_lane_has_spent_its_age(sites, database_url):
    site = sites(database_url, east={"max_active": 1})
    site.submit(8, 25.5, "ann")
    old = [site.submit(1, 0.01, "ann") for _ in range(4)]
    site.run_to(25.4)
    new = site.submit(1, 0.01, "bo")

    places = head(site).places
    site.run_to(30)

    assert [x.job.id for x in places] == order_of_starts(site, [*old, new])
    assert [x.job.id for x in places] == [*old[:2], new, *old[2:]]
    assert [x.precedence for x in places[1:3]] == [Precedence.AGED, Precedence.FAIR_SHARE]


def test_prioritizing_and_stopping_show_before_the_next_pass(sites, database_url):
    site = sites(database_url, east={"max_active": 1})
    site.submit(1, 2, "zoe")
    first, second, third = (site.submit(1, 1, user) for user in ("ann", "bo", "bo"))

    site.client.prioritize([third], reason="a demo")
    assert listed(site) == [third, first, second]
    site.settle()
    site.client.prioritize([third], undo=True)
    assert sorted(listed(site)) == sorted([first, second, third])
    site.client.stop(first)
    assert sorted(listed(site)) == sorted([second, third])
    site.settle()
    assert listed(site) == [second, third]


def test_a_closed_platform_has_a_queue_but_a_job_held_by_its_quota_is_not_in_it(sites):
    site = sites(east={})
    site.client.set_quota(user="ann", jobs=1)
    site.submit(1, 2, "ann")
    site.submit(1, 2, "ann")
    site.client.cordon("east", reason="new cables")
    waiting = site.submit(1, 1, "bo")

    (place,) = head(site).places

    assert (place.job.id, place.reason.code) == (waiting, Code.CORDONED)
    with pytest.raises(NotFound, match="there is no platform"):
        head(site, platform="north")
