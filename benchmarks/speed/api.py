"""The `api` benchmark: what the server spends on pages, single jobs, submits and streams."""

import random
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from statistics import mean, median
from urllib.parse import urlencode

from benchmarks.speed.api_server import ApiServer, Samples, api_server, tokens_for
from benchmarks.speed.figures import Figure
from benchmarks.speed.followers import measure_streams
from benchmarks.speed.options import Options
from benchmarks.speed.searches import USER, callers_tokens, deep_job, filters
from benchmarks.speed.stored_jobs import StoredJobs, full_job, stored_jobs

PAGE = 100
ROUNDS = 10
READS = 1500
SUBMITS = 500
_SUBMITTERS = 100


@dataclass
class _Case:
    """One caller's request for a page, and what it took each time."""

    caller: str
    query: dict[str, str]
    depth: str
    path: str
    samples: Samples = field(default_factory=Samples)
    jobs: int = 0

    def __str__(self) -> str:
        return f"{self.caller}, `{urlencode(self.query, safe='=:') or 'no filter'}`, {self.depth}"


def measure_api(options: Options) -> Iterator[Figure]:
    with stored_jobs(options) as stored:
        yield from _measure_requests(stored, options)
        yield from measure_streams(stored, options)


def _measure_requests(stored: StoredJobs, options: Options) -> Iterator[Figure]:
    pcm = stored.pcm
    tokens = callers_tokens(pcm)
    counts = (pcm.testbed.sql(f"SELECT count(*) FROM {x}") for x in ("jobs", "attempts", "events"))
    yield Figure("Stored", "{:,} jobs, {:,} attempts and {:,} events".format(*counts))
    with api_server(pcm.testbed) as server:
        options.announce(f"requests to the server, whose process id is {server.pid}", pcm.testbed)
        yield from _measure_pages(stored, server, tokens, options.scaled(ROUNDS, least=2))
        yield _measure_reads(stored, server, tokens, options.scaled(READS, least=60))
        yield _measure_submits(stored, server, options.scaled(SUBMITS, least=60))


def _measure_pages(
    stored: StoredJobs, server: ApiServer, tokens: Mapping[str, str], rounds: int
) -> Iterator[Figure]:
    """Request each case once in every round, so that the server never has the page just read."""
    deep = deep_job(stored, "id")
    cases = [
        _Case(caller, query, depth, f"/v1/jobs?{urlencode(query | start | {'limit': PAGE})}")
        for query in filters(stored)
        for caller in tokens
        for depth, start in (("first page", {}), ("90% deep", {"cursor": deep}))
    ]
    first_reads = Samples()
    server.request(tokens[USER], "/v1/jobs")
    for case in cases:
        case.jobs = len(server.measure(first_reads, tokens[case.caller], case.path)["items"])
    for _ in range(rounds):
        for case in cases:
            server.measure(case.samples, tokens[case.caller], case.path)
    full = [case for case in cases if case.jobs == PAGE]
    typical, worst = Samples.joined(x.samples for x in full), max(cases, key=_server_ms)
    yield Figure(
        f"A page of {PAGE} jobs, over the {len(full)} of {len(cases)} cases that fill one",
        str(typical),
    )
    yield _against(f"The case that costs the server most: {worst}", worst.samples, 25)
    worst = max(cases, key=lambda case: mean(case.samples.postgres))
    yield Figure(f"The case that costs PostgreSQL most: {worst}", str(worst.samples))
    worst = max(cases, key=lambda case: median(case.samples.latency))
    yield Figure(f"The slowest case: {worst}", str(worst.samples))
    yield Figure(
        "A page that is empty", str(Samples.joined(x.samples for x in cases if not x.jobs))
    )
    yield Figure("The slowest first request of any case", f"{max(first_reads.latency):.0f} ms")


def _measure_reads(
    stored: StoredJobs, server: ApiServer, tokens: Mapping[str, str], count: int
) -> Figure:
    """Read different jobs of any age, as each of the callers in turn."""
    ids = stored.pcm.testbed.sql(f"SELECT array_agg(id) FROM jobs WHERE \"user\" = '{USER}'")
    samples, callers = Samples(), list(tokens.values())
    for number, job_id in enumerate(random.Random(1).sample(ids, count)):
        server.measure(samples, callers[number % len(callers)], f"/v1/jobs/{job_id}")
    return _against("One job", samples, 3)


def _measure_submits(stored: StoredJobs, server: ApiServer, count: int) -> Figure:
    """Submit mixed jobs as their own users, while the workers place and start them."""
    chance, users = random.Random(3), stored.load.users[:_SUBMITTERS]
    tokens = tokens_for(stored.pcm, [user.name for user in users])
    with server.counting_all_work() as samples:
        for number, user in enumerate(chance.choices(users, k=count)):
            labels = {"team": user.org, "experiment": f"exp-{number // 20}"}
            job = full_job(stored.load, user, chance) | {"name": f"run-{number}", "labels": labels}
            server.measure(samples, tokens[user.name], "/v1/jobs", job, key=uuid.uuid4().hex)
    return _against("A submit", samples, 10)


def _server_ms(case: _Case) -> float:
    return case.samples.server_ms


def _against(measure: str, samples: Samples, target_ms: int) -> Figure:
    return Figure(measure, str(samples), f"{target_ms} ms", samples.server_ms <= target_ms)
