"""The `backlog` benchmark: idle CPU and response times with a long mixed queue that cannot move."""

import gc
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from statistics import median

from benchmarks.speed.figures import Cost, Figure
from benchmarks.speed.full_limits import FullLimit, FullLimits, Holder
from benchmarks.speed.mixed import Document, MixedLoad
from benchmarks.speed.mixed_installation import MixedInstallation, mixed_installation
from benchmarks.speed.options import Options
from benchmarks.speed.testbed import p95, submit_in_batches
from pcm import Client
from pcm.services.placement import catalogue_cache

QUEUED = 100_000
SAMPLES = 40

# This is three polling intervals.
_IDLE_SECONDS = 30
_LONGEST_SETTLING_SECONDS = 180
_LONGEST_DELAY_SECONDS = 60
_HOLDERS: dict[Holder, str] = {
    "user": "A user's",
    "org": "An organisation's",
    "platform": "A platform's",
}


def measure_backlog(options: Options) -> Iterator[Figure]:
    load = MixedLoad(options)
    full = FullLimits(load, options)
    samples = options.scaled(SAMPLES, least=5)
    with mixed_installation(load, None, full.quotas, full.settings) as pcm:
        running = _fill_limits(pcm, full.limits)
        yield Figure("The mixed load", f"{load}; {len(running):,} running jobs")
        options.announce("idle CPU with nothing queued", pcm.testbed)
        before = _idle_cost(pcm, options)
        yield Figure("CPU with those running jobs and none queued", before.core_share_text())

        documents = load.jobs(options.scaled(QUEUED, least=10 * len(load.users)), full.held_users)
        options.announce("submitting the queue", pcm.testbed)
        with Cost.measure(len(documents), pcm.testbed, pcm.fleet) as submitting:
            queued = submit_in_batches(pcm.client, documents)
        yield Figure(
            f"Submitting {len(queued):,} mixed jobs",
            f"{submitting.seconds:.0f} s; {submitting.rate:,.0f} a second",
        )
        # The collector would otherwise pause the measured queries to scan these documents.
        del documents
        gc.collect()
        gc.freeze()
        yield _measure_settling(pcm, before.core_share, options)

        options.announce("idle CPU with the queue", pcm.testbed)
        idle = _idle_cost(pcm, options)
        if pcm.fleet.calls("create") != len(running):
            raise RuntimeError("a queued job was admitted, although its limit was full")
        measure = f"CPU with {len(queued):,} mixed jobs queued and none admissible"
        yield Figure(measure, idle.core_share_text(), "5%", idle.core_share < 0.05)

        options.announce("`why` and `plan`, which run in the benchmark's process", pcm.testbed)
        asked_about = random.Random(1).sample(queued, samples)
        yield from _measure_queries(pcm, asked_about, load.jobs(samples, full.held_users))

        options.announce("submitting admissible jobs", pcm.testbed)
        submits = [partial(_submit_delay, pcm, job) for job in load.jobs(samples, full.free_users)]
        yield from _measure_delays(pcm, "A job is submitted", submits, idle)
        for holder, whose in _HOLDERS.items():
            options.announce(f"freeing slots under {whose.lower()} limit", pcm.testbed)
            slots = [(job_id, limit) for job_id, limit in running if limit.holder == holder]
            chosen = random.Random(1).sample(slots, min(samples, len(slots)))
            ends = [partial(_free_slot_delay, pcm, *slot) for slot in chosen]
            yield from _measure_delays(pcm, f"{whose} slot comes free", ends, idle)
        yield _memory_figure(pcm)
        yield _measure_with_nothing_running(pcm, options)


def _fill_limits(pcm: MixedInstallation, limits: list[FullLimit]) -> list[tuple[str, FullLimit]]:
    """Start the jobs that fill the limits, and return each one's id with its limit."""
    ids = submit_in_batches(pcm.client, [job for limit in limits for job in limit.jobs])
    count_running = "SELECT count(*) FROM jobs WHERE state = 'running'"
    pcm.testbed.wait_until(lambda: pcm.testbed.sql(count_running) == len(ids), pause=1)
    return list(zip(ids, [limit for limit in limits for _ in limit.jobs], strict=True))


def _idle_cost(pcm: MixedInstallation, options: Options) -> Cost:
    with Cost.measure(1, pcm.testbed, pcm.fleet) as cost:
        time.sleep(options.scaled(_IDLE_SECONDS, least=10))
    return cost


def _measure_settling(pcm: MixedInstallation, share_before: float, options: Options) -> Figure:
    """Wait until the CPU's use is within a tenth of a core of what it was without the queue."""
    began, longest = time.monotonic(), options.scaled(_LONGEST_SETTLING_SECONDS, least=10)
    settled = pcm.testbed.wait_until_idle(share_before + 0.1, longest)
    seconds = time.monotonic() - began
    result = f"within {seconds:.0f} s" if settled else f"not within {seconds:.0f} s"
    return Figure("The queue settles after the last submit", result)


def _measure_with_nothing_running(pcm: MixedInstallation, options: Options) -> Figure:
    """Cordon every platform and end its jobs, so that no polling adds to the queue's own cost."""
    for name in pcm.fleet.platforms:
        pcm.client.cordon(name)
    live = pcm.testbed.sql("SELECT array_agg(job_id) FROM attempts WHERE ended_at IS NULL")
    pcm.client.stop_many(live)
    pcm.testbed.wait_until(
        lambda: not pcm.testbed.sql("SELECT 1 FROM attempts WHERE ended_at IS NULL LIMIT 1")
    )
    pcm.testbed.wait_until_idle(0.1, _LONGEST_SETTLING_SECONDS)
    idle = _idle_cost(pcm, options)
    queued = pcm.testbed.sql("SELECT count(*) FROM jobs WHERE unplaced > 0")
    measure = f"CPU with {queued:,} mixed jobs queued for cordoned platforms, and none running"
    return Figure(measure, idle.core_share_text(), "5%", idle.core_share < 0.05)


def _measure_queries(
    pcm: MixedInstallation, job_ids: list[str], documents: list[Document]
) -> Iterator[Figure]:
    def with_kept_client(query: Callable[[Client], object]) -> float:
        began = time.perf_counter()
        query(pcm.client)
        return time.perf_counter() - began

    def with_new_client(query: Callable[[Client], object]) -> float:
        # A command's process would also have to read the catalogue.
        catalogue_cache.forget()
        began = time.perf_counter()
        with Client(config=pcm.testbed.config) as client:
            query(client)
            return time.perf_counter() - began

    queries: dict[str, list[Callable[[Client], object]]] = {
        "why": [partial(Client.why, job_id=job_id) for job_id in job_ids],
        "plan": [partial(Client.plan, document=document) for document in documents],
    }
    for name, calls in queries.items():
        for client, timed in (("a long-lived", with_kept_client), ("a new", with_new_client)):
            measure = f"`{name}` with {client} `Client`, at p95 of {len(calls)}"
            yield _p95_figure(measure, [timed(call) for call in calls], 0.2)
    reasons = [job.reason for job in pcm.client.get_many(job_ids)]
    codes = Counter(reason.code.value if reason else "none" for reason in reasons)
    yield Figure("Why those jobs wait", ", ".join(f"{n} `{x}`" for x, n in codes.most_common()))


def _measure_delays(
    pcm: MixedInstallation, event: str, causes: Sequence[Callable[[], float]], idle: Cost
) -> Iterator[Figure]:
    """Cause the events one at a time. Each cause returns the seconds until its create."""
    creates_before = pcm.fleet.calls("create")
    with Cost.measure(len(causes), pcm.testbed, pcm.fleet) as cost:
        delays = [cause() for cause in causes]
    yield _p95_figure(f"{event}: time to the create, at p95 of {len(delays)}", delays, 1)
    extra, creates = cost.beyond(idle), pcm.fleet.calls("create") - creates_before
    yield Figure(
        f"CPU for each, beyond the idle CPU, with {creates / len(causes):.1f} creates on average",
        f"{extra.cpu_ms:.0f} ms: {extra.breakdown()}",
    )


def _submit_delay(pcm: MixedInstallation, document: Document) -> float:
    began = time.time()
    job = pcm.client.submit(document)
    return _next_create(pcm, f"job_id = '{job.id}'") - began


def _free_slot_delay(pcm: MixedInstallation, job_id: str, limit: FullLimit) -> float:
    """End a job, and return the time from its last event to the next create under its limit."""
    [attempt] = pcm.client.get(job_id).attempts
    began = time.time()
    pcm.fleet.platforms[attempt.platform].finish(str(attempt.remote_id))
    # This has PCM see the end now, and not at the next poll.
    pcm.client.refresh(job_id, timeout=0)
    created_at = _next_create(
        pcm, f"\"{limit.holder}\" = '{limit.name}' AND created_at > to_timestamp({began})"
    )
    ends = [event.at for event in pcm.client.events(job_id) if event.state and event.state.final]
    if not ends:
        raise RuntimeError(f"a job was admitted under {limit.name}'s limit while it was full")
    return created_at - ends[0].timestamp()


def _next_create(pcm: MixedInstallation, condition: str) -> float:
    """Wait for an attempt that meets the SQL condition, and return when its create arrived."""
    query = (
        "SELECT array_agg(ARRAY[platform, remote_id]) FROM attempts"
        f" WHERE ended_at IS NULL AND remote_id IS NOT NULL AND {condition}"
    )
    deadline = time.monotonic() + _LONGEST_DELAY_SECONDS
    while time.monotonic() < deadline:
        time.sleep(0.4)
        if created := pcm.testbed.sql(query):
            return min(pcm.fleet.platforms[name].times(job)[0] for name, job in created)
    raise TimeoutError(f"no job with {condition} was created in {_LONGEST_DELAY_SECONDS} s")


def _p95_figure(measure: str, seconds: list[float], target: float) -> Figure:
    result = f"{p95(seconds) * 1000:,.0f} ms; median {median(seconds) * 1000:,.0f} ms"
    return Figure(measure, result, f"{target * 1000:,.0f} ms", p95(seconds) < target)


def _memory_figure(pcm: MixedInstallation) -> Figure:
    sizes = pcm.testbed.workers_mb(peak=True)
    result = ", ".join(
        f"{role} {size:.0f} MB" for role, size in zip(pcm.testbed.roles, sizes, strict=True)
    )
    return Figure("Peak memory with that queue", result, "400 MB each", max(sizes) < 400)
