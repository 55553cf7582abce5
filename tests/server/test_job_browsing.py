"""The console's search, counts and bulk stop agree with a plain reading of every job."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import combinations

import pytest

from pcm import Forbidden, InvalidInput, NotFound
from pcm.domain.identity.principal import Principal, Role
from pcm.domain.jobs.browsing import Cards, Count, JobQuery, SearchText
from pcm.domain.jobs.filters import JobFilter
from pcm.domain.jobs.labels import LabelFilter
from pcm.domain.kinds import Kind
from pcm.domain.states import JobState
from pcm.services.jobs import browsing
from pcm.store import job_browsing
from tests.support.rig import JOB, statements

MARCH_6 = datetime(2024, 3, 6, 10, tzinfo=UTC)
CALLERS = {
    "olga": Principal(name="olga", role=Role.OPERATOR),
    "alice": Principal(name="alice", role=Role.USER),
    "maria": Principal(name="maria", role=Role.USER, manages=frozenset({"vision", "speech"})),
    "vera": Principal(name="vera", role=Role.VIEWER),
}


def context_of(rig, name):
    return replace(rig.context, principal=CALLERS[name])


def query_of(q=None, **filters):
    return JobQuery(JobFilter(**filters), q and SearchText(q))


def cases(world):
    """Return filters, each with a plain statement of what it should match."""
    hour_ago, bobs = world.rig.now - timedelta(hours=1), world.ids[6]
    ended = (JobState.STOPPED, JobState.SAVED)
    return [
        ({"states": (JobState.RUNNING,)}, lambda job: job.state == "running"),
        ({"states": ended}, lambda job: job.state in ended),
        ({"user": "bob"}, lambda job: job.user == "bob"),
        ({"user": "maria"}, lambda job: job.user == "maria"),
        ({"org": "vision"}, lambda job: job.org == "vision"),
        ({"org": "robots"}, lambda job: job.org == "robots"),
        ({"platform": "west"}, lambda job: any(x.platform == "west" for x in job.attempts)),
        ({"kind": Kind.TRAIN}, lambda job: job.kind == "train"),
        ({"name": "train"}, lambda job: job.name == "train"),
        ({"key": "key-1"}, lambda job: job.key == "key-1"),
        ({"labels": (LabelFilter("team", "t1"),)}, lambda job: job.labels.get("team") == "t1"),
        ({"sweep": world.sweep.id}, lambda job: job.sweep_id == world.sweep.id),
        ({"created_before": hour_ago}, lambda job: job.created_at < hour_ago),
        ({"created_after": MARCH_6}, lambda job: job.created_at >= MARCH_6),
        ({"q": "job-"}, lambda job: job.name.startswith("job-")),
        ({"q": bobs[:7].upper()}, lambda job: job.id == bobs),
        ({"q": "a=b=c"}, lambda job: job.labels.get("a") == "b=c"),
        ({"q": world.sweep.id}, lambda job: job.sweep_id == world.sweep.id),
    ]


def pairs(world):
    for (one, first), (other, second) in combinations(cases(world), 2):
        if one.keys() != other.keys():
            yield one | other, lambda job, a=first, b=second: a(job) and b(job)


def ids(page):
    return [row.job.id for row in page.rows]


def pages(context, query, size, start=None, direction="older"):
    found = [browsing.list_page(context, query, start, size)]
    while start := getattr(found[-1], direction):
        found.append(browsing.list_page(context, query, start, size))
    return found


@pytest.fixture
def small_limits(monkeypatch):
    """Make two dozen jobs count as many, so that searches take turns and pause."""
    for name, value in {"FEW": 3, "MOST_COUNTED": 4, "SAMPLE": 2, "MOST_CHECKED": 9}.items():
        monkeypatch.setattr(job_browsing, name, value)


def test_filters_and_their_pairs_list_and_count_what_the_caller_may_read(mixed):
    everything = mixed.rig.client.list()
    assert all(any(map(matches, everything)) for _, matches in cases(mixed))

    for filters, matches in [({}, bool), *cases(mixed), *pairs(mixed)]:
        for name in ("olga", "alice", "maria") if len(filters) < 2 else ("maria",):
            context, query = context_of(mixed.rig, name), query_of(**filters)
            expected = mixed.readable(name, filter(matches, everything))

            assert ids(browsing.list_page(context, query, None, 50)) == [x.id for x in expected]
            if "states" not in filters:
                tally = Counter(job.state for job in expected)
                counts = browsing.count_by_state(context, query)
                assert counts == {state: Count(tally[state]) for state in JobState}, filters


def test_a_search_that_pauses_loses_no_job_and_a_count_never_overstates(mixed, small_limits):
    everything, paused, bounded = mixed.rig.client.list(), 0, 0

    for number, (filters, matches) in enumerate([({}, bool), *cases(mixed), *pairs(mixed)]):
        name = ("olga", "maria")[number % 2]
        context, query = context_of(mixed.rig, name), query_of(**filters)
        expected = mixed.readable(name, filter(matches, everything))
        found = pages(context, query, 6)

        assert [x for page in found for x in ids(page)] == [x.id for x in expected], filters
        paused += any(page.cut_short for page in found)
        if "states" not in filters:
            tally = Counter(job.state for job in expected)
            for state, count in browsing.count_by_state(context, query).items():
                assert count.number == tally[state] if count.exact else count.number <= tally[state]
                bounded += not count.exact
    assert paused
    assert bounded


@pytest.mark.parametrize("filters", [{}, {"kind": Kind.TRAIN}, {"q": "t"}])
def test_paging_back_gives_the_same_pages(mixed, filters):
    context, query = context_of(mixed.rig, "maria"), query_of(**filters)

    down = pages(context, query, 3)
    up = pages(context, query, 3, down[-1].newer, "newer")

    assert len(down) > 2
    assert list(map(ids, up)) == list(map(ids, down[-2::-1]))
    assert up[0].older == down[-2].older


def test_paging_back_through_pauses_loses_no_job(mixed, small_limits):
    context = context_of(mixed.rig, "olga")
    query = query_of(name="train", labels=(LabelFilter("team", "t1"),))

    down = pages(context, query, 2)
    up = pages(context, query, 2, down[-1].newer, "newer")

    assert {x for page in up for x in ids(page)} >= {x for page in down[:-1] for x in ids(page)}


def test_a_search_is_taken_literally(sql_rig):
    names = ["a%b", "a_b", "axb", "A%b", "lr=0.1", "训练-1", "训组", "z\U0010ffff", "z\ud7ffz"]
    for name in names:
        sql_rig.submit(name=name)

    for text in ("a%", "a_", "%", "lr=0", "训练", "z\U0010ffff", "z\ud7ff", "'", "\\", "="):
        page = browsing.list_page(sql_rig.context, query_of(text), None, 50)
        assert [x.job.name for x in page.rows][::-1] == [x for x in names if x.startswith(text)]


def test_a_pipelines_id_finds_its_steps_for_those_who_may_read_them(sql_rig):
    steps = {"steps": {"one": {"command": "true"}, "two": {"command": "true", "after": ["one"]}}}
    pipeline = sql_rig.client.submit_pipeline({"user": "alice", "image": "img1"} | steps)
    sql_rig.submit()

    def steps_for(name):
        page = browsing.list_page(context_of(sql_rig, name), query_of(pipeline.id), None, 50)
        return [row.job.step for row in page.rows]

    assert (steps_for("alice"), steps_for("maria")) == (["two", "one"], [])


def test_a_lower_bound_is_rounded_down():
    assert [Count.at_least(n).number for n in (0, 7, 19, 347, 1000)] == [0, 7, 10, 300, 1000]


def test_a_row_has_the_cards_asked_for_and_then_those_given(rig):
    job_id = rig.submit(resources={"cards": 1}, replicas=2)
    (queued,) = browsing.list_page(rig.context, JobQuery(), None, 50).rows
    spec = rig.reach(job_id, "running").attempts[0].spec
    rig.run_for(5)
    (running,) = browsing.list_page(rig.context, JobQuery(), None, 50).rows

    assert (queued.cards, queued.platforms, queued.run_time) == (Cards(2, None), (), None)
    assert (running.cards, running.platforms) == (Cards(2, spec.card), ("east",))
    assert running.run_time > timedelta(0)


def test_a_page_takes_no_more_statements_for_more_jobs(rig):
    sent = []
    for more in (1, 5):
        for _ in range(more):
            rig.running()
            rig.submit(hold=True)
        with statements(rig.db) as seen:
            browsing.list_page(context_of(rig, "alice"), JobQuery(), None, 50)
        sent.append(len(seen))

    assert sent[0] == sent[1] > 0


def test_a_plan_to_stop_has_only_active_jobs_that_the_caller_may_stop(mixed, monkeypatch):
    active = [job for job in mixed.rig.client.list() if not job.state.final]
    expected = [job.id for job in mixed.readable("maria", active) if job.state != "stopping"]
    context = context_of(mixed.rig, "maria")

    whole = browsing.plan_stop_matching(context, JobQuery())
    monkeypatch.setattr(browsing, "MOST_STOPPED_AT_ONCE", 3)
    part = browsing.plan_stop_matching(context, JobQuery())

    assert ([job.id for job in whole.jobs], whole.partial) == (expected, False)
    assert ([job.id for job in part.jobs], part.partial) == (expected[:3], True)
    assert browsing.plan_stop_matching(context, query_of(states=(JobState.FAILED,))).jobs == []
    with pytest.raises(InvalidInput, match="at most 3 jobs"):
        browsing.stop(context, expected[:4], "maria")


def test_a_bulk_stop_is_refused_whole_if_one_job_is_not_the_callers(rig):
    own, other = rig.submit(), rig.submit(user="bob")
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"lr": [1, 2]}}})

    for stranger in (other, sweep.id):
        with pytest.raises(NotFound):
            browsing.stop(context_of(rig, "alice"), [own, stranger], "alice")
    with pytest.raises(Forbidden):
        browsing.stop(context_of(rig, "vera"), [own], "vera")
    assert {job.state for job in rig.client.list()} == {"queued"}

    assert browsing.stop(context_of(rig, "alice"), [own, own], "alice") == 1
    assert browsing.stop(context_of(rig, "alice"), [own], "alice") == 0
    assert [job.id for job in rig.client.list(state="stopped")] == [own]


def test_a_plan_to_stop_searches_on_where_a_page_would_pause(rig, monkeypatch):
    monkeypatch.setattr(job_browsing, "FEW", 1)
    monkeypatch.setattr(job_browsing, "MOST_CHECKED", 0)
    oldest = rig.submit(name="wanted", labels={"team": "vision"})
    for _ in range(6):
        rig.submit(name="wanted")
        rig.submit(labels={"team": "vision"})
    query = query_of(name="wanted", labels=(LabelFilter("team", "vision"),))

    plan = browsing.plan_stop_matching(rig.context, query)

    assert browsing.list_page(rig.context, query, None, 50).cut_short
    assert ([job.id for job in plan.jobs], plan.partial) == ([oldest], False)


@pytest.mark.parametrize("name", ["olga", "maria"])
@pytest.mark.parametrize("filters", [{"q": "job-"}, {"created_after": MARCH_6}])
def test_paging_back_through_a_range_loses_no_job(mixed, small_limits, name, filters):
    context, query = context_of(mixed.rig, name), query_of(**filters)

    down = pages(context, query, 1)
    up = pages(context, query, 1, down[-1].newer, "newer")

    assert len(down) > 2
    assert {x for page in up for x in ids(page)} >= {x for page in down[:-1] for x in ids(page)}
