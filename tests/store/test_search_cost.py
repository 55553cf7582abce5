"""PostgreSQL reads only a few blocks for a page, however the jobs that match are spread."""

from datetime import UTC, datetime
from itertools import combinations, product

import sqlalchemy as sa

from pcm.domain.identity.policy import Owners
from pcm.domain.jobs.browsing import Cursor, JobQuery, SearchText
from pcm.domain.jobs.filters import JobFilter
from pcm.domain.jobs.labels import LabelFilter
from pcm.domain.states import JobState
from pcm.store import job_browsing, job_search
from pcm.store.tables.jobs import jobs

# The older half and the newer half of the jobs have nothing in common. So each value looks common
# to the planner, and yet a scan from the wrong end, or of the wrong owner, finds none of it.
_HALVES = {
    "user": ("'early'", "'late'"),
    "org": ("'old'", "'new'"),
    "name": ("'first'", "'second'"),
    "kind": ("'notebook'", "'train'"),
    "state": ("'failed'", "'succeeded'"),
    "document": ("""CAST('{"labels": {"a": "b"}}' AS json)""", "document"),
}
_JOBS = 40_000
_MOST_BLOCKS = 60


def fill(tx):
    values = {column.name: f'"{column.name}"' for column in jobs.c}
    for name, (older, newer) in _HALVES.items():
        values[name] = f"CASE WHEN n < {_JOBS // 2} THEN {older} ELSE {newer} END"
    values |= {"seq": "n", "id": "'job' || n"}
    values["created_at"] = "timestamptz '2025-01-01' + n * interval '10 minutes'"
    names = ", ".join(f'"{name}"' for name in values)
    source = f"jobs, generate_series(2, {_JOBS}) AS n"
    insert = f"INSERT INTO jobs ({names}) SELECT {', '.join(values.values())}"
    tx.connection.exec_driver_sql(f"{insert} FROM {source}")
    tx.connection.exec_driver_sql("ANALYZE")


def blocks_read(tx, search, *arguments):
    """Return the most blocks that any one statement of the search reads."""
    sent = []

    def note(_connection, _cursor, statement, parameters, *_):
        sent.append((f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {statement}", parameters))

    sa.event.listen(tx.connection, "before_cursor_execute", note)
    search(*arguments)
    sa.event.remove(tx.connection, "before_cursor_execute", note)
    plans = (tx.connection.exec_driver_sql(*each).scalar()[0]["Plan"] for each in sent)
    return max((x["Shared Hit Blocks"] + x["Shared Read Blocks"] for x in plans), default=0)


def test_a_page_under_one_filter_reads_few_blocks(postgres_url, build):
    rig = build(postgres_url, started=False, local={"type": "local"})
    rig.client.submit({"user": "alice", "command": "true"})
    with rig.db.write() as tx:
        fill(tx)
    times = [datetime(2025, month, 2, tzinfo=UTC) for month in (1, 10)]
    filters = [
        JobFilter(),
        JobFilter(user="early"),
        JobFilter(org="old"),
        JobFilter(name="first"),
        JobFilter(kind="notebook"),
        JobFilter(states=(JobState.FAILED,)),
        JobFilter(labels=(LabelFilter("a", None),)),
        JobFilter(platform="local"),
        JobFilter(key="unknown"),
        *(JobFilter(created_before=each) for each in times),
        *(JobFilter(created_after=each) for each in times),
    ]
    owners = [None, Owners("early"), Owners("late"), Owners("maria", frozenset({"new"}))]

    with rig.db.read() as tx:
        starts = [None, *(job_search.position(tx, f"job{n}", None) for n in (50, _JOBS - 50))]
        costs = {
            each: blocks_read(tx, job_search.search, tx, *each, 3)
            for each in product(filters, owners, starts)
        }

    assert {search: cost for search, cost in costs.items() if cost > _MOST_BLOCKS} == {}


def test_the_console_reads_few_blocks_even_for_filters_that_exclude_each_other(
    postgres_url, build, monkeypatch
):
    for name, value in {"FEW": 8, "MOST_COUNTED": 20, "SAMPLE": 4, "MOST_CHECKED": 24}.items():
        monkeypatch.setattr(job_browsing, name, value)
    rig = build(postgres_url, started=False, local={"type": "local"})
    rig.client.submit({"user": "alice", "command": "true"})
    with rig.db.write() as tx:
        fill(tx)
    # Finding the newest jobs of a period, or of a name's start, reads that part of an index in
    # full. So these two are narrow.
    filters = {
        "user": "early",
        "org": "new",
        "name": "second",
        "states": (JobState.FAILED,),
        "labels": (LabelFilter("a", None),),
        "created_before": datetime(2025, 1, 2, tzinfo=UTC),
    }
    queries = [JobQuery(JobFilter(**dict(each))) for each in combinations(filters.items(), 2)]
    queries += [JobQuery(), *(JobQuery(search=SearchText(x)) for x in ("job123", "a=b", "z"))]
    owners = [None, Owners("early"), Owners("maria", frozenset({"new"}))]

    def browse(tx, query, whose):
        for start in (None, Cursor(50, toward_newer=True)):
            job_browsing.JobFinder(tx, query, whose).find(start, 3)
        job_browsing.JobFinder(tx, query.in_states(()), whose).count_by_state()

    with rig.db.read() as tx:
        costs = {each: blocks_read(tx, browse, tx, *each) for each in product(queries, owners)}

    # The table of jobs alone has thousands of blocks.
    assert {search: cost for search, cost in costs.items() if cost > 3 * _MOST_BLOCKS} == {}
