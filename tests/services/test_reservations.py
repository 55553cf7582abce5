"""Limits on a platform's cards, reservations, backfill, ageing, and jobs with no time limit."""

import pytest

from pcm import Unplaceable
from pcm.domain.duties import Duty
from pcm.services.placement import agenda
from tests.support.rig import statements


@pytest.fixture
def pool(sites):
    return sites(east={"max_cards": 8})


def code(site, job_id):
    return site.client.why(job_id).reason.code


def test_a_platform_runs_no_more_than_its_max_cards(sites, database_url):
    pool = sites(database_url, east={"max_cards": 8})
    first, second, no_cards = pool.submit(6, 2), pool.submit(4, 1), pool.submit(0)

    assert pool.started == {first: 0, no_cards: 0}
    reason = pool.client.get(second).reason
    assert reason.code == "max_cards"
    assert reason.message == "over east's max_cards of 8: 6 in use, and the job needs 4"
    shown = pool.rig.platform("east")
    assert (shown.cards, shown.max_cards) == ({"A100": 6}, 8)
    pool.run_to(3)
    assert pool.started[second] == 2


def test_a_limit_by_card_leaves_other_cards_alone(sites):
    site = sites(east={"max_cards": {"a100": 2}})
    site.submit(2)

    waiting, other, any_card = site.submit(1), site.submit(8, card="V100"), site.submit(card=None)

    assert code(site, waiting) == "max_cards"
    assert {other, any_card} <= site.started.keys()


def test_a_job_larger_than_max_cards_is_refused(sites):
    with pytest.raises(Unplaceable, match="the job alone exceeds east's max_cards of 4"):
        sites(east={"max_cards": 4}).submit(8)


def test_only_a_job_that_ends_in_time_or_fits_beside_it_goes_before_a_reserved_job(pool):
    pool.submit(4, 10)
    large = pool.submit(7, 5)

    too_long, beside = pool.submit(2, 10.1, "bob"), pool.submit(1, 99, "bob")
    not_beside, short = pool.submit(1, 99, "cy"), pool.submit(3, 10, "cy")

    assert {beside, short} <= pool.started.keys()
    assert pool.expected_hour(large) == 10
    reserved = [pool.client.why(each).reserved_in for each in (large, too_long)]
    assert reserved == ["east's max_cards of 8", None]
    pool.run_to(20)
    assert (pool.started[large], pool.started[too_long], pool.started[not_beside]) == (10, 15, 15)


def test_a_reservation_is_not_lost_to_a_lighter_user(pool):
    for hours in range(1, 9):
        pool.submit(1, hours)
    large = pool.submit(8, 1)

    for hour in range(8):
        light = pool.submit(1, 9, f"newcomer{hour}")
        pool.run_to(hour + 0.5)

    why = pool.client.why(light)
    assert (why.reason.code, large in why.reason.message) == ("reserved", True)
    pool.run_to(8)
    assert pool.started[large] == 8


def test_a_reserved_job_starts_early_when_others_end_early(pool):
    pool.submit(8, 10, runs=1)
    large = pool.submit(8, 1, "bob")

    pool.run_to(2)

    assert pool.started[large] == 1


def test_a_short_job_overtakes_the_longer_ones_of_its_own_lane(pool):
    pool.submit(4, 2)
    pool.submit(8, 1)

    long, short = [pool.submit(1, 5 + n, "bob") for n in range(12)], pool.submit(1, 1, "bob")

    assert short in pool.started
    assert not pool.started.keys() & set(long)


def test_backfill_leaves_a_reserved_job_its_place_under_max_active(sites):
    site = sites(east={"max_cards": 8, "max_active": 3})
    site.submit(8, 2)
    large = site.submit(8, 1)
    site.submit(0, user="bob")
    site.submit(0, user="bob")

    third = site.submit(0, user="bob")
    site.run_to(4)

    assert (site.started[large], site.started[third]) == (2, 3)


def test_stopping_a_reserved_job_frees_its_cards_at_once(pool):
    pool.submit(4, 10)
    large, small = pool.submit(8, 1), pool.submit(1, 20, "bob")

    pool.client.stop(large)
    pool.settle()

    assert (pool.started[small], pool.reservations()) == (0, {})


def test_a_reservation_outlasts_a_short_closure(pool):
    pool.submit(4, 10)
    large, small = pool.submit(8, 1), pool.submit(1, 20, "bob")

    pool.client.cordon("east", duration="1h")
    pool.settle()
    pool.run_to(12)

    assert (pool.started[large], pool.started[small]) == (10, 11)


def test_a_job_that_waits_for_its_users_quota_keeps_nothing_from_others(pool):
    pool.client.set_quota(user="alice", cards=8)
    pool.submit(1, 10)
    pool.submit(8, 1)

    assert pool.submit(7, 20, "bob") in pool.started


def test_a_stream_of_jobs_with_no_limit_does_not_starve_a_large_job(pool):
    for n in range(8):
        pool.submit(1, user="bob", runs=0.5 + n / 4)
    large = pool.submit(8, 1)

    for hour in range(24):
        for _ in range(3):
            pool.submit(1, user="bob", runs=3)
        pool.run_to(hour + 1)

    assert pool.started[large] <= 15


def test_a_job_that_never_ends_keeps_cards_idle_for_an_hour_at_most(pool):
    pool.submit(1)
    large, small = pool.submit(8, 1), pool.submit(1, user="bob", runs=1)
    assert pool.expected_hour(large) is None

    pool.run_to(100)
    later = pool.submit(7, user="bob")

    assert (pool.started[small], pool.started[later]) == (1, 100)


def test_jobs_with_no_limit_use_reserved_cards_until_a_day_before_the_start(pool):
    pool.submit(4, 100)
    large = pool.submit(8, 1)

    early = pool.submit(4, user="bob", runs=5)
    pool.run_to(80)
    late = pool.submit(4, user="bob", runs=50)
    pool.run_to(110)

    assert [pool.started[each] for each in (early, large, late)] == [0, 100, 101]


def test_a_heavy_users_job_goes_first_after_a_day(sites):
    site = sites(east={"max_active": 1})
    site.submit(8, 3)
    heavy = site.submit(1, 1)

    for number in range(12):
        site.submit(1, 3, f"newcomer{number}")
    site.run_to(40)

    assert site.started[heavy] == 24


def test_an_old_sweep_does_not_shut_out_a_newcomer(sites):
    site = sites(east={"max_active": 1})
    for job in site.client.submit_many([site.document(1, 1)] * 40):
        site.track(job, 1)
    site.settle()
    site.run_to(29.5)

    newcomer = site.submit(1, 1, "bob")
    site.run_to(31)

    assert site.started[newcomer] == 30


def test_a_pass_does_as_much_for_a_long_mixed_queue_as_for_a_short_one(sites):
    site = sites(east={"max_cards": 8})
    site.client.set_quota(each="user", cards=8)
    site.submit(8, 1)

    def work_when_the_pool_comes_free(users):
        documents = [site.document(8, 1 + n / 100, f"u{n}") for n in users]
        for job in site.client.submit_many(documents):
            site.track(job, 1)
        site.settle()
        site.after_each_pass = lambda: examined.append(last_examined())
        examined = []
        with statements(site.rig.workers[0].context.db) as seen:
            site.run_to(site.hour + 1)
        return len(seen), examined[0]

    def last_examined():
        with site.rig.db.read() as tx:
            return tx.connection.exec_driver_sql(
                "SELECT count(*) FROM lanes WHERE examined_in = (SELECT passes FROM scheduler)"
            ).scalar()

    short, long = map(work_when_the_pool_comes_free, (range(50), range(50, 700)))

    assert long[0] <= short[0] + 2
    assert long[1] <= 15
    assert site.rig.run(Duty.PLACE) == "nothing due"


@pytest.mark.parametrize("late", [1 / 3600, 6])
def test_a_reserved_job_keeps_its_turn_when_the_job_in_its_way_ends_late(pool, late):
    pool.client.set_quota(user="alice", cards=8)
    pool.submit(8, 10, "bob", runs=10 + late)
    first, second = pool.submit(8, 5), pool.submit(7, 20)
    assert pool.reservations().keys() == {first, second}

    pool.run_to(60)

    assert [pool.started[first], pool.started[second]] == pytest.approx([10 + late, 15 + late])


def test_a_reserved_job_starts_at_once_when_the_reservation_in_its_way_ends(pool, monkeypatch):
    monkeypatch.setattr(agenda, "_LANES_GIVEN_NEW_REASONS", 0)
    pool.client.set_quota(user="alice", cards=8)
    pool.submit(3, 10, "bob")
    large, small = pool.submit(8, 5), pool.submit(5, 20)
    assert pool.reservations().keys() == {large, small}

    pool.client.stop(large)
    pool.settle()

    assert pool.started[small] == 0
