"""Listing jobs by filters and pages, directly and over HTTP."""

from datetime import UTC, date, datetime, timedelta
from itertools import combinations

import pytest
import sqlalchemy as sa

from pcm import InvalidInput, NotFound
from pcm.store.tables.jobs import attempts
from tests.support.rig import JOB

MARCH_6 = datetime(2024, 3, 6, 10, tzinfo=UTC)


def cases(world):
    """Return filters, each with a plain statement of what it should match."""
    hour_ago = world.rig.now - timedelta(hours=1)
    return [
        ({"state": "running"}, lambda job: job.state == "running"),
        ({"state": ["stopped", "saved"]}, lambda job: job.state in ("stopped", "saved")),
        ({"user": "bob"}, lambda job: job.user == "bob"),
        ({"user": "alice"}, lambda job: job.user == "alice"),
        ({"org": "vision"}, lambda job: job.org == "vision"),
        ({"org": "robots"}, lambda job: job.org == "robots"),
        ({"platform": "west"}, lambda job: any(x.platform == "west" for x in job.attempts)),
        ({"kind": "train"}, lambda job: job.kind == "train"),
        ({"kind": "debug"}, lambda job: job.kind == "notebook"),
        ({"name": "train"}, lambda job: job.name == "train"),
        ({"key": "key-1"}, lambda job: job.key == "key-1"),
        ({"label": "team=t1"}, lambda job: job.labels.get("team") == "t1"),
        ({"label": {"a": None}}, lambda job: "a" in job.labels),
        ({"label": ["team=t0", "a=b=c"]}, lambda job: job.labels == {"team": "t0", "a": "b=c"}),
        ({"sweep": world.sweep.id}, lambda job: job.sweep_id == world.sweep.id),
        ({"created_before": "1h"}, lambda job: job.created_at < hour_ago),
        ({"created_after": MARCH_6}, lambda job: job.created_at >= MARCH_6),
    ]


def ids(jobs):
    return [job.id for job in jobs]


def by_pages(client, size, **filters):
    found, cursor = [], None
    while True:
        page = client.list_page(limit=size, cursor=cursor, **filters)
        found += ids(page.items)
        assert page.items or cursor is None
        if (cursor := page.next) is None:
            return found
        assert (len(page.items), cursor) == (size, found[-1])


def test_each_filter_pages_through_what_the_caller_may_read(mixed):
    everything = mixed.rig.client.list()
    assert ids(everything)[:-3] == mixed.ids[::-1]
    assert [job.created_at.day for job in everything[-3:]] == [7, 6, 5]

    for filters, matches in [({}, lambda _: True), *cases(mixed)]:
        expected = list(filter(matches, everything))
        assert expected, filters
        for name, client in mixed.callers.items():
            assert by_pages(client, 4, **filters) == ids(mixed.readable(name, expected)), filters


def test_filters_combine(mixed):
    everything = mixed.rig.client.list()

    for (one, first), (other, second) in combinations(cases(mixed), 2):
        if one.keys() != other.keys():
            expected = [job for job in everything if first(job) and second(job)]
            for name in ("direct", "maria"):
                found = by_pages(mixed.callers[name], 6, **one, **other)
                assert found == ids(mixed.readable(name, expected)), (name, one, other)


@pytest.mark.parametrize("filters", [{}, {"label": "x"}, {"created_after": "1d"}])
def test_jobs_that_are_added_between_pages_do_not_shift_them(sql_rig, serve, filters):
    alice, job = serve(sql_rig).client("alice"), JOB | {"labels": {"x": 1}}
    first = ids(alice.submit_many([job] * 7))

    found, cursor = [], None
    for _ in range(3):
        page = alice.list_page(limit=3, cursor=cursor, **filters)
        found, cursor = found + ids(page.items), page.next
        alice.submit_many([job] * 2)

    assert (found, cursor) == (first[::-1], None)


def test_a_list_reads_many_pages_even_if_a_filter_is_an_iterator(rig, monkeypatch):
    monkeypatch.setattr("pcm.client.connection.MAX_PAGE_SIZE", 2)
    rig.submit(hold=True)
    queued = [rig.submit() for _ in range(5)][::-1]

    assert ids(rig.client.list(state=iter(["queued"]), limit=None)) == queued
    assert ids(rig.client.list(limit=3, cursor=queued[0])) == queued[1:4]


def test_another_users_job_is_no_better_a_cursor_than_an_unknown_one(api, rig):
    alice, errors = api.client("alice"), []
    for cursor in (rig.submit(user="bob"), "nosuchjob000"):
        with pytest.raises(InvalidInput, match="cursor: expected") as raised:
            alice.list(cursor=cursor)
        errors.append(raised.value.to_json())

    assert errors[0] == errors[1]


def test_a_time_may_be_written_in_several_ways(mixed):
    direct, session = mixed.rig.client, mixed.api.session("vera", "viewer")
    oldest = ids(direct.list())[-1:]

    for time in ("2024-03-06", "2024-03-06 10:00", "2024-03-06t10:00:00z", date(2024, 3, 6)):
        assert ids(mixed.callers["operator"].list(created_before=time)) == oldest
        assert ids(direct.list(created_before=time)) == oldest
    for time in ("2024-03-06T18:00:00+08:00", "2024-03-06T18:00:00%2B08:00"):
        found = session.get(f"/v1/jobs?created_before={time}").json()["items"]
        assert [job["id"] for job in found] == oldest
    assert direct.list(created_before=timedelta.max) == direct.list(created_before="1970-01-01")
    assert direct.list(created_before="0001-01-01") == direct.list(created_after="9999-12-31") == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("created_after", x) for x in ("2024", "yesterday", "2024-02-30", "0001-01-01T00:00+08")),
        *(("label", x) for x in ("", "a=", "=b", "a b=c", [f"n{n}" for n in range(21)])),
        ("state", "runing"),
        ("kind", "trian"),
        ("name", ""),
        ("sweep", "a\nb"),
    ],
)
def test_a_bad_filter_is_named(api, rig, name, value):
    for client in (rig.client, api.client("alice")):
        with pytest.raises(InvalidInput, match=f"^{name}: "):
            client.list(**{name: value})


def test_an_unknown_platform_is_an_error_and_other_unknown_values_match_nothing(rig):
    rig.submit(name="a_b", labels={"x": "a_b"})

    with pytest.raises(NotFound, match="no platform"):
        rig.client.list(platform="eats")
    for name in ("user", "org", "name", "key", "sweep"):
        assert rig.client.list(**{name: "a%"}) == []
    assert rig.client.list(label="x=a%") == []


def test_a_job_leaves_a_platforms_list_with_its_last_attempt_there(sql_rig):
    job = sql_rig.reach(sql_rig.submit(replicas=2), "running")
    listed = []

    for attempt in job.attempts:
        with sql_rig.db.write() as tx:
            tx.run(sa.delete(attempts).filter_by(remote_name=attempt.remote_name))
        listed.append(ids(sql_rig.client.list(platform="east")))

    assert listed == [[job.id], []]
