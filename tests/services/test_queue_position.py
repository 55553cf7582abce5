"""A job's place among everyone's, its expected start, and an operator's say in the order."""

import pytest

from pcm import InvalidInput, NotFound, Refused


@pytest.fixture
def single(sites, database_url):
    """A platform that runs one job at a time, and is busy for two hours."""
    site = sites(database_url, east={"max_active": 1}, west={"max_active": 1})
    site.running = site.submit(1, 2, "zoe", platforms=["east"])
    site.queue = lambda user, hours=1, **more: site.submit(
        1, hours, user, platforms=["east"], **more
    )
    return site


def positions(site, job_ids):
    return [site.client.why(each).queue_position for each in job_ids]


def test_positions_and_starts_are_those_that_then_come_about(single):
    ids = [single.queue(user) for user in ("ann", "ann", "ann", "bo", "bo", "cy")]
    single.submit(1, 9, "dee", platforms=["west"])
    elsewhere = single.submit(1, 1, "dee", platforms=["west"])

    told, hours = positions(single, ids), [single.expected_hour(each) for each in ids]
    assert positions(single, [elsewhere]) == [1]
    assert [single.client.why(each).position for each in ids] == [1, 2, 3, 1, 2, 1]
    single.run_to(20)

    assert told == [1, 4, 6, 2, 5, 3]
    assert hours == [position + 1 for position in told]
    assert [single.started[each] for each in ids] == hours


def test_a_users_priority_moves_their_own_jobs(single):
    usual, urgent = single.queue("ann"), single.queue("ann", 3, priority=5)

    assert positions(single, [urgent, usual]) == [1, 2]
    assert single.expected_hour(usual) == 5


def test_there_is_no_expected_start_behind_a_job_with_no_limit(single):
    first, second = single.queue("ann", None), single.queue("bo")

    assert [single.expected_hour(each) for each in (first, second)] == [2, None]
    assert single.client.why(single.running).to_json()["queue_position"] is None


def test_jobs_held_by_their_users_quota_compete_only_with_each_other(sites):
    site = sites(east={})
    site.client.set_quota(each="user", jobs=1)
    ids = [site.submit(1, 2, user) for user in ("ann", "ann", "ann", "bo", "bo")]

    assert positions(site, ids) == [None, 1, 2, None, 1]
    assert site.expected_hour(ids[2]) == 4


def test_a_prioritized_job_goes_first_until_that_is_undone(single):
    first, second, last = (single.queue(user) for user in ("ann", "bo", "zoe"))

    (job,) = single.client.prioritize([last], reason="a deadline", by="ops")
    assert job.prioritized
    assert positions(single, [last, first, second]) == [1, 2, 3]
    single.client.prioritize([last], undo=True, by="ops")
    single.client.prioritize([second, second], reason="a demo", by="ops")
    single.client.prioritize([second], reason="again", by="ops")
    single.settle()
    single.run_to(6)

    assert [single.started[each] for each in (second, first, last)] == [2, 3, 4]
    assert [(x.actor, x.action, x.subject, x.reason) for x in single.client.audit("job")] == [
        ("ops", "prioritize", last, "a deadline"),
        ("ops", "unprioritize", last, None),
        ("ops", "prioritize", second, "a demo"),
    ]


def test_a_prioritized_job_takes_over_a_reservation_but_keeps_to_its_quota(sites):
    site = sites(east={"max_cards": 8})
    site.client.set_quota(user="cy", cards=0, expires="100h")
    site.submit(4, 2)
    reserved, large, over_quota = (
        site.submit(8, 1),
        site.submit(8, 1, "bo"),
        site.submit(1, 1, "cy"),
    )

    site.client.prioritize([large, over_quota], reason="a deadline")
    site.settle()
    site.run_to(101)

    assert [site.started[each] for each in (large, reserved, over_quota)] == [2, 3, 101]


def test_a_sweep_and_a_saved_job_can_be_prioritized(single):
    other, saved = single.queue("ann"), single.queue("zoe", hold=True)
    grid = {"sweep": {"grid": {"seed": [1, 2]}}, "platforms": ["east"]}
    sweep = single.client.submit_sweep(single.document(1, 1, "zoe", **grid))

    single.client.prioritize([sweep.id, saved], reason="a deadline")
    single.client.release(saved)
    single.settle()

    assert positions(single, [saved, *sweep.jobs, other]) == [1, 2, 3, 4]


def test_a_bad_request_to_prioritize_changes_nothing(single):
    queued = single.queue("ann")

    for error, words, ids, reason in [
        (InvalidInput, "reason: is required", [queued], None),
        (InvalidInput, "reason: must not be empty", [queued], " "),
        (NotFound, "no job 'nosuch'", [queued, "nosuch"], "why"),
        (Refused, "is running, and only a waiting job", [queued, single.running], "why"),
    ]:
        with pytest.raises(error, match=words):
            single.client.prioritize(ids, reason=reason)

    assert not single.client.get(queued).prioritized
    assert single.client.audit("job") == []


@pytest.mark.parametrize("quota", [{"jobs": 1}, {"cards": 4}])
@pytest.mark.parametrize("busy_for", [0.5, 100])
def test_the_expected_start_allows_for_every_limit_on_the_job(sites, quota, busy_for):
    site = sites(east={"max_cards": 8})
    site.client.set_quota(user="alice", **quota)
    site.submit(1, 1)
    site.submit(7, busy_for, "bob")
    ids = [site.submit(4, 5) for _ in range(3)]

    expected = [site.expected_hour(each) for each in ids]
    site.run_to(130)

    assert expected == [site.started[each] for each in ids]


def test_the_jobs_ahead_are_expected_to_spread_over_the_platforms(sites):
    site = sites(east={"max_active": 1}, west={"max_active": 1})
    ids = [site.submit(1, hours) for hours in (1, 3, 4, 4, 4)]

    assert [site.expected_hour(each) for each in ids[2:]] == [1, 3, 5]


def test_there_is_no_expected_start_behind_max_parallel_or_decades_of_work(sites):
    site = sites(east={"max_cards": 8})
    site.submit(8, 10, "bob")
    settings = {"grid": {"seed": [1, 2]}, "max_parallel": 1}
    sweep = site.client.submit_sweep(site.document(1, 5, sweep=settings))
    endless = site.client.submit_many([site.document(8, 3650 * 24, "cy")] * 900)
    site.settle()

    assert [site.expected_hour(x) for x in (*sweep.jobs, endless[-1].id)] == [10, None, None]
