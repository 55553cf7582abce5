"""Measures other requests' latency while many callers follow logs or events."""

import random
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from benchmarks.speed import processes
from benchmarks.speed.api_server import ApiServer, api_server, tokens_for
from benchmarks.speed.figures import Figure
from benchmarks.speed.mixed import Document
from benchmarks.speed.options import Options
from benchmarks.speed.stored_jobs import StoredJobs, full_job
from benchmarks.speed.stream_reader import Message, Stream, following
from benchmarks.speed.testbed import p95
from pcm import Client, Job

FOLLOWERS = 500
SECONDS = 20
JOBS_A_SECOND = 10
_PAUSE_SECONDS = 0.02
# What has not arrived this long after the work has ended counts as lost.
_GRACE_SECONDS = 8
_LOG_LINE = re.compile(r"step (\d+) of (\S+) at ([\d.]+):")


@dataclass(frozen=True)
class _Latency:
    """The milliseconds that other requests took, and the share of a core that the server used."""

    by_request: dict[str, list[float]]
    server_share: float


@dataclass(frozen=True)
class _Bystander:
    """An operator who reads single jobs and pages, and follows nothing."""

    server: ApiServer
    token: str
    job_ids: Iterator[str]
    seconds: int

    def measure(self) -> _Latency:
        taken: dict[str, list[float]] = defaultdict(list)
        began, cpu = time.monotonic(), processes.exact_cpu_seconds(self.server.pid)
        requests = cycle(4 * [("one job", "/v1/jobs/")] + [("a page", "/v1/jobs?cursor=")])
        while time.monotonic() < began + self.seconds:
            (name, path), sent = next(requests), time.perf_counter()
            self.server.request(self.token, path + next(self.job_ids))
            taken[name].append((time.perf_counter() - sent) * 1000)
            time.sleep(_PAUSE_SECONDS)
        cpu = processes.exact_cpu_seconds(self.server.pid) - cpu
        return _Latency(taken, cpu / (time.monotonic() - began))


def measure_streams(stored: StoredJobs, options: Options) -> Iterator[Figure]:
    pcm, count = stored.pcm, options.scaled(FOLLOWERS, least=10)
    [token] = tokens_for(pcm, ["operator"], role="operator").values()
    ids = pcm.testbed.sql("SELECT array_agg(id) FROM jobs WHERE seq % 101 = 100")
    with api_server(pcm.testbed) as server:
        options.announce(f"followers of the server, whose process id is {server.pid}", pcm.testbed)
        bystander = _Bystander(server, token, cycle(ids), options.scaled(SECONDS, least=3))
        server.request(token, "/v1/jobs")
        idle = bystander.measure()
        yield from _measure_logs(stored, bystander, idle, count)
        yield from _measure_feeds(stored, bystander, idle, count)
        peak = processes.resident_mb(server.pid, peak=True)
        yield Figure("The server's peak memory", f"{peak:.0f} MB", "300 MB", peak < 300)


def _measure_logs(
    stored: StoredJobs, bystander: _Bystander, idle: _Latency, count: int
) -> Iterator[Figure]:
    """Have each follower follow a different job of their own, which writes a line a second."""
    pcm, seconds = stored.pcm, bystander.seconds
    jobs = pcm.client.get_many(stored.running[:count])
    tokens = tokens_for(pcm, {job.user for job in jobs})

    def measure_while_logging(writers: Sequence[Job]) -> _Latency:
        on_platform = defaultdict(list)
        for attempt in (job.attempts[-1] for job in writers):
            on_platform[attempt.platform].append(str(attempt.remote_id))
        for name, remote_ids in on_platform.items():
            pcm.fleet.platforms[name].start_logging(remote_ids, seconds)
        return bystander.measure()

    alone = measure_while_logging(pcm.client.get_many(stored.running[-count:]))
    streams = [Stream(tokens[job.user], f"/v1/jobs/{job.id}/logs") for job in jobs]
    with following(bystander.server.port, streams) as received:
        followed = measure_while_logging(jobs)
        time.sleep(_GRACE_SECONDS)
    delays = []
    for job, messages in zip(jobs, received, strict=True):
        lines = [(x.arrived_at, *y) for x in messages for y in _LOG_LINE.findall(x.data["text"])]
        written = [(str(step), job.attempts[-1].remote_id) for step in range(seconds)]
        if [line[1:3] for line in lines] != written:
            raise RuntimeError(f"the follower of {job.id} did not get each of its lines once")
        delays += [arrived_at - float(written_at) for arrived_at, _, _, written_at in lines]
    yield from _figures(f"{count} follow logs", idle, alone, followed, delays)


def _measure_feeds(
    stored: StoredJobs, bystander: _Bystander, idle: _Latency, count: int
) -> Iterator[Figure]:
    """Have 20% follow the whole feed, 10% an organisation's events, and the others their own."""
    pcm, chance = stored.pcm, random.Random(4)
    users, orgs = stored.load.users[: count * 7 // 10], stored.load.orgs[: count // 10]
    # Each follower's token, and the condition on the jobs whose events it should get.
    expected = {}
    for name, token in tokens_for(pcm, [user.name for user in users]).items():
        expected[token] = f"\"user\" = '{name}'"
    for org in orgs:
        [token] = tokens_for(pcm, [f"manager-of-{org}"], manages=[org]).values()
        expected[token] = f"org = '{org}'"
    operators = [f"operator-{number}" for number in range(count - len(expected))]
    expected |= dict.fromkeys(tokens_for(pcm, operators, role="operator").values(), "true")

    def measure_while_jobs_change() -> _Latency:
        owners = chance.choices(users, k=JOBS_A_SECOND * bystander.seconds)
        with _changing_jobs(pcm.testbed.config, [full_job(stored.load, x, chance) for x in owners]):
            return bystander.measure()

    def last_event() -> int:
        return int(pcm.testbed.sql("SELECT max(id) FROM events"))

    alone, start = measure_while_jobs_change(), last_event()
    streams = [Stream(token, f"/v1/events?cursor={start}") for token in expected]
    with following(bystander.server.port, streams) as received:
        opened_at, followed, end = time.time(), measure_while_jobs_change(), last_event()
        time.sleep(_GRACE_SECONDS)
    for condition, messages in zip(expected.values(), received, strict=True):
        ids = pcm.testbed.sql(
            "SELECT array_agg(events.id ORDER BY events.id)"
            " FROM events JOIN jobs ON jobs.id = job_id"
            f" WHERE events.id > {start} AND events.id <= {end} AND {condition}"
        )
        got = [x.data["id"] for x in messages if x.data["job_id"] and x.data["id"] <= end]
        if got != (ids or []):
            raise RuntimeError(f"the follower of the jobs with {condition} got the wrong events")
    everything = (each for messages in received for each in messages)
    delays = [x.arrived_at - _time_of(x) for x in everything if _time_of(x) > opened_at]
    yield from _figures(f"{count} follow events", idle, alone, followed, delays)


@contextmanager
def _changing_jobs(config: Path, documents: list[Document]) -> Iterator[None]:
    """Submit and stop jobs from another process, which takes no turns from the bystander's."""
    context = get_context("spawn")
    started = context.Event()
    process = context.Process(target=_submit_and_stop, args=(config, documents, started.set))
    process.start()
    try:
        started.wait(60)
        yield
        process.join()
    finally:
        process.kill()
    if process.exitcode:
        raise RuntimeError("the jobs were not all submitted and stopped")


def _submit_and_stop(config: Path, documents: list[Document], on_start: Callable[[], None]) -> None:
    """Submit the jobs at a steady rate, and stop each two seconds later."""
    ids: list[str] = []
    with Client(config=config) as client:
        client.plan(documents[0])
        on_start()
        began, lifetime = time.monotonic(), 2 * JOBS_A_SECOND
        for number, document in enumerate(documents):
            time.sleep(max(0, began + number / JOBS_A_SECOND - time.monotonic()))
            ids.append(client.submit(document).id)
            if number >= lifetime:
                client.stop(ids[number - lifetime])
        client.stop_many(ids[-lifetime:])


def _time_of(message: Message) -> float:
    return datetime.fromisoformat(message.data["at"]).timestamp()


def _figures(
    load: str, idle: _Latency, alone: _Latency, followed: _Latency, delays: list[float]
) -> Iterator[Figure]:
    for name in idle.by_request:
        times = [each.by_request[name] for each in (followed, alone, idle)]
        texts = (f"{median(each):.1f} ms, {p95(each):.1f} at p95" for each in times)
        result = "{}; without followers {}; idle {}".format(*texts)
        ratio = median(times[0]) / median(times[2])
        yield Figure(f"{load}: {name}", f"{result}; {ratio:.1f} times idle", "2 times", ratio <= 2)
    result = f"{median(delays):.2f} s, {p95(delays):.2f} s at p95, {max(delays):.2f} s at most"
    yield Figure(f"{load}: the delay of {len(delays):,} deliveries", result)
    result = f"{followed.server_share:.0%} of a core; {alone.server_share:.0%} without followers"
    yield Figure(f"{load}: the server's CPU", result)
