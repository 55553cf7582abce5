"""Runs an installation that has a year of mixed jobs behind it, and some jobs that are active.

A few hundred jobs really run to their ends. SQL then copies them with their attempts, charges and
events, and gives each copy its own owner, time, name, key, labels, parameters and time limit.
"""

import random
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import psycopg

from benchmarks.speed.mixed import Document, MixedLoad, User
from benchmarks.speed.mixed_installation import MixedInstallation, mixed_installation
from benchmarks.speed.options import Options
from benchmarks.speed.testbed import Testbed, submit_in_batches

FINISHED_JOBS = 1_000_000
RUNNING_JOBS = 1000
_TEMPLATES = 300
_KINDS = {"train": 80, "inference": 17, "benchmark": 3}
_MOST_EVENTS_PER_JOB = 20
_FILLED_TABLES = "'{jobs,attempts,ledger,events,job_entries,job_terms}'::regclass[]"

# Every tenth block of 200 jobs is a sweep, whose jobs have one `draw` and so have much in common.
# The cube gives the first of 2,000 users 8% of the jobs, and the last of them 0.02%.
_PLAN = """
CREATE UNLOGGED TABLE plan AS
SELECT n, template, 'user-' || owner AS owner, 'org-' || owner % {orgs} AS payer,
    chr(97 + n % 26) || left(md5(n::text), 11) AS job,
    now() - interval '365 days' * (1 - n / {count}.0) - interval '1 hour' - templates.at AS shift,
    CASE WHEN in_sweep THEN 'sweep-' || left(md5(draw::text), 12) END AS sweep,
    CASE WHEN in_sweep THEN n % 200 END AS place,
    CASE WHEN draw % 10 < 3 THEN 'finetune' WHEN draw % 10 < 8 THEN 'run-' || draw % 5000 END
        AS title,
    CASE WHEN NOT in_sweep AND n % 3 = 0 THEN 'request-' || n END AS idempotency_key,
    CASE WHEN draw % 7 < 5 THEN jsonb_build_object(
        'team', 'team-' || owner % 12, 'experiment', 'exp-' || n / 2000 || '-' || draw % 10
    ) END AS labels,
    3600 + draw % 169199 AS seconds
FROM generate_series(1, {count}) n,
    LATERAL (SELECT n / 200 % 10 = 1 AS in_sweep) s,
    LATERAL (SELECT abs(hashint8(CASE WHEN in_sweep THEN -n / 200 ELSE n END)::int8) AS draw) d,
    LATERAL (SELECT abs(hashint8(draw)::float8) / 2147483649 AS fraction) f,
    LATERAL (SELECT floor({users} * fraction ^ 3)::int AS owner) o,
    (SELECT id AS template, created_at AS at, row_number() OVER (ORDER BY seq) - 1 AS number
        FROM jobs) templates
WHERE number = draw / 70 % {templates}
"""
_SWEEPS = """
INSERT INTO sweeps (id, "user", name, document, created_at, failures_in_a_row, paused)
SELECT sweep, owner, title, document, created_at + shift, 0, false
FROM plan JOIN jobs ON id = template WHERE place = 0
"""
_DOCUMENT = """(original.document::jsonb || jsonb_strip_nulls(jsonb_build_object(
    'user', owner, 'name', title, 'key', idempotency_key, 'labels', labels,
    'code', 'algo-7f3a:V1/run-' || n, 'max_runtime', seconds || 's'
)))::json"""
_OWNER = {"user": "owner", "org": "payer"}
_ATTEMPT_NAME = "replace(original.{}, template, job)"
# For each table, the columns in which a copy differs. Its times are all moved by `shift`.
_DIFFERING = {
    "jobs": _OWNER
    | {"seq": "n", "id": "job", "name": "title", "key": "idempotency_key", "document": _DOCUMENT}
    | {"sweep_id": "sweep", "point": "place", "max_runtime": "seconds * 1000000"},
    "attempts": _OWNER
    | {"job_id": "job", "remote_name": _ATTEMPT_NAME.format("remote_name"), "sweep_id": "sweep"},
    "ledger": _OWNER
    | {"id": "DEFAULT", "job_id": "job", "attempt": _ATTEMPT_NAME.format("attempt")}
    | {"month": "to_char((original.at + shift) AT TIME ZONE 'UTC', 'YYYY-MM')"},
    "events": {"job_id": "job", "id": f"n * {_MOST_EVENTS_PER_JOB} + rank"},
}
_SPENDING = """
INSERT INTO spending
SELECT month, "user", org, kind, platform, coalesce(accelerator, ''), sum(amount)
FROM ledger WHERE amount <> 0 GROUP BY 1, 2, 3, 4, 5, 6
"""
_RANKED_EVENTS = "(SELECT *, rank() OVER (PARTITION BY job_id ORDER BY id) FROM events)"


@dataclass(frozen=True)
class StoredJobs:
    pcm: MixedInstallation
    load: MixedLoad
    finished: int
    running: list[str]
    """The ids of the jobs that are running on the emulators."""


@contextmanager
def stored_jobs(options: Options) -> Iterator[StoredJobs]:
    load, count = MixedLoad(options), options.scaled(FINISHED_JOBS, least=2000)
    with mixed_installation(load, None) as pcm:
        testbed = pcm.testbed
        # Real jobs and their events are numbered after the copies, which are older.
        testbed.sql(f"SELECT setval(pg_get_serial_sequence('jobs', 'seq'), {count})")
        last_event = (count + 1) * _MOST_EVENTS_PER_JOB
        testbed.sql(f"SELECT setval(pg_get_serial_sequence('events', 'id'), {last_event})")
        _run_templates(pcm, load)
        testbed.stop_workers()
        _copy_templates(testbed, load, count)
        pcm.start_workers()
        running = _start_active_jobs(pcm, load, options.scaled(RUNNING_JOBS, least=20))
        testbed.sql("CHECKPOINT")
        yield StoredJobs(pcm, load, count, running)


def full_job(load: MixedLoad, user: User, chance: random.Random) -> Document:
    """Return a mixed job that also has a kind, variables, and a training run's usual parameters."""
    job = load.job(user)
    job["params"] |= {"epochs": chance.choice((3, 10, 90)), "seed": chance.randrange(1000)}
    [kind] = chance.choices(list(_KINDS), list(_KINDS.values()))
    return job | {"kind": kind, "env": {"WANDB_PROJECT": user.org, "NCCL_DEBUG": "WARN"}}


def _run_templates(pcm: MixedInstallation, load: MixedLoad) -> None:
    """Run jobs of which 75% succeed, 15% fail and 10% are stopped. A tenth are retried first."""
    chance, client = random.Random(1), pcm.client
    documents = [full_job(load, chance.choice(load.users), chance) for _ in range(_TEMPLATES)]
    for document in documents[: _TEMPLATES // 10]:
        document["retries"] = 1
    ids = submit_in_batches(client, documents)

    def end(job_ids: list[str], how: str) -> None:
        for job in client.wait_many(job_ids, until="ready"):
            attempt = job.attempts[-1]
            getattr(pcm.fleet.platforms[attempt.platform], how)(attempt.remote_id)

    end(ids[: _TEMPLATES // 10], "fail")
    retried = "SELECT count(*) FROM attempts WHERE number = 1 AND state = 'running'"
    pcm.testbed.wait_until(lambda: pcm.testbed.sql(retried) == _TEMPLATES // 10)
    chance.shuffle(ids)
    succeeding, failing = _TEMPLATES * 75 // 100, _TEMPLATES * 90 // 100
    end(ids[:succeeding], "finish")
    end(ids[succeeding:failing], "fail")
    client.stop_many(ids[failing:])
    client.wait_many(ids)


def _copy_templates(testbed: Testbed, load: MixedLoad, count: int) -> None:
    """Make the copies on two connections. The triggers fill the search tables as they always do."""
    sizes = {"orgs": len(load.orgs), "users": len(load.users), "templates": _TEMPLATES}
    testbed.sql(_PLAN.format(count=count, **sizes))
    testbed.sql("ANALYZE")
    testbed.sql(_SWEEPS)
    # Building an index afterwards is several times faster than adding to it row by row.
    indexes: dict[str, str] = testbed.sql(
        "SELECT json_object_agg(indexrelid::regclass, pg_get_indexdef(indexrelid)) FROM pg_index"
        f" WHERE NOT indisunique AND indrelid = ANY({_FILLED_TABLES})"
    )
    testbed.sql(f"DROP INDEX {', '.join(indexes)}")
    copy = {table: _copying(testbed, table, columns) for table, columns in _DIFFERING.items()}

    def run(*statements: str) -> None:
        options = "-c work_mem=512MB -c maintenance_work_mem=512MB -c jit=off"
        with psycopg.connect(testbed.postgres.url, autocommit=True, options=options) as connection:
            for statement in statements:
                connection.execute(statement.encode())

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run, (copy["jobs"], copy["events"]), (copy["attempts"], copy["ledger"])))
        list(pool.map(run, ["DROP TABLE plan", *indexes.values()]))
        run("TRUNCATE spending", _SPENDING, "VACUUM ANALYZE spending")
        tables = testbed.sql(f"SELECT {_FILLED_TABLES}::text[]")
        list(pool.map(run, [f"VACUUM ANALYZE {table}" for table in tables]))


def _copying(testbed: Testbed, table: str, differing: Mapping[str, str]) -> str:
    """Return the statement that copies the templates' rows of this table, the oldest job first."""
    is_time: dict[str, Any] = testbed.sql(
        "SELECT json_object_agg(column_name, data_type LIKE 'timestamp%')"
        f" FROM information_schema.columns WHERE table_name = '{table}'"
    )
    values = {name: f'original."{name}"{" + shift" * moved}' for name, moved in is_time.items()}
    values = {name: x for name, x in (values | dict(differing)).items() if x != "DEFAULT"}
    columns = ", ".join(f'"{name}"' for name in values)
    source = _RANKED_EVENTS if table == "events" else table
    job_id = "id" if table == "jobs" else "job_id"
    return (
        f"INSERT INTO {table} ({columns}) SELECT {', '.join(values.values())}"
        f" FROM plan JOIN {source} original ON original.{job_id} = template ORDER BY n"
    )


def _start_active_jobs(pcm: MixedInstallation, load: MixedLoad, count: int) -> list[str]:
    """Start jobs that run for ever, and return their ids. A fifth as many wait for them."""
    chance = random.Random(2)
    users = [load.users[int(len(load.users) * chance.random() ** 3)] for _ in range(count)]
    documents = [full_job(load, user, chance) for user in users]
    running = submit_in_batches(pcm.client, documents)
    submit_in_batches(
        pcm.client, [documents[n] | {"after": [running[n]]} for n in range(0, count, 5)]
    )
    started = "SELECT count(*) FROM jobs WHERE state = 'running'"
    pcm.testbed.wait_until(lambda: pcm.testbed.sql(started) == count)
    return running
