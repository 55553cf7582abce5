"""Performs one run: starts PCM, sends jobs, injects faults, waits, and collects the evidence."""

import json
import math
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest import mock

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from benchmarks.chaos import installation, schedule
from benchmarks.chaos.downloader import Downloader
from benchmarks.chaos.emulator_process import EmulatorProcess
from benchmarks.chaos.evidence import Charge, Evidence, ReportedAttempt, ReportedJob
from benchmarks.chaos.fault_injection import FaultInjector
from benchmarks.chaos.follower import Follower
from benchmarks.chaos.limits import plan_budgets, plan_limits
from benchmarks.chaos.load import PLATFORMS, THROUGH_SERVERS, Channel, PlannedJob, plan_jobs
from benchmarks.chaos.projects import write_projects
from benchmarks.chaos.scheduled_runs import EveryMinute
from benchmarks.chaos.senders import DirectSender, MessageSender
from benchmarks.chaos.server_sender import Servers, ServerSender
from benchmarks.chaos.storage import Storage, prune_everything, read_collections
from benchmarks.chaos.supervisor import Supervisor, start_fork_server
from benchmarks.chaos.transfer_hooks import read_refused_deletions
from benchmarks.chaos.worker_hooks import Sabotage, read_sends
from pcm import Client, DatabaseUnavailable
from pcm.domain.billing.ledger import LineType
from pcm.domain.events import Event, EventType
from pcm.domain.states import JobState
from tests.support.servers import Postgres, Redis

_START_SECONDS = 120
_SETTLE_SECONDS = 180
_CATCH_UP_SECONDS = 30
_ACTIVE = [state.value for state in JobState if not state.final]

Activity = Callable[[float, threading.Event], None]
"""A function that takes the run's start time, and an event that tells it to end early."""


@dataclass(frozen=True)
class RunOptions:
    seed: int
    jobs: int
    faults: int
    duration: float
    lease: float
    sabotage: Sabotage | None


def run_with_faults(options: RunOptions, folder: Path) -> Evidence:
    """Perform a run and return its evidence.

    The processes write their logs to `folder`. They are all ended, however the run ends.
    """
    planned_jobs = plan_jobs(options.seed, options.jobs, options.duration)
    limits = plan_limits(planned_jobs, options.duration)
    budgets = plan_budgets(planned_jobs, options.duration)
    faults = _plan_faults(options)
    storage, projects = Storage(folder), folder / "projects"
    write_projects(projects, {each.project for each in planned_jobs if each.project})
    with ExitStack() as stack:
        # Variables that name a real installation would override the file.
        env = {name: "" for name in os.environ if name.startswith("PCM_")}
        env |= {"PCM_CONFIG": str(folder / "pcm.yaml"), "PCM_HOME": str(folder / "home")}
        stack.enter_context(mock.patch.dict(os.environ, env))
        forks = start_fork_server()
        postgres, broker = stack.enter_context(Postgres()), stack.enter_context(Redis())
        emulators = stack.enter_context(closing(EmulatorProcess(forks, planned_jobs, folder)))
        settings = {
            "database_url": postgres.url,
            "broker_url": broker.url,
            "storage_url": str(storage.link),
            "lease": f"{options.lease}s",
        }
        installation.install(folder / "pcm.yaml", settings, emulators.settings(), limits)
        client = stack.enter_context(Client())
        on_channel = {each: [x for x in planned_jobs if x.channel is each] for each in Channel}
        tokens = installation.add_callers(client, (x.user for x in on_channel[Channel.USER]))
        # The follower is closed after the servers, because their end interrupts its reading.
        follower = stack.enter_context(closing(Follower(tokens[installation.SERVICE])))
        supervisor = stack.enter_context(closing(Supervisor(forks, folder, options.sabotage)))
        supervisor.start()
        if not _supervise(supervisor, lambda: _is_ready(client), _START_SECONDS):
            raise RuntimeError(f"the workers did not start; their logs are in {folder}")
        installation.set_quotas(client, limits, budgets)
        follower.start(supervisor.url)
        every_minute = EveryMinute(client, projects)

        redis_client = redis.Redis.from_url(
            broker.url, socket_timeout=1, retry=Retry(NoBackoff(), 0)
        )
        by_message = MessageSender(on_channel[Channel.MESSAGE], stack.enter_context(redis_client))
        servers = Servers(supervisor.url, tokens)
        by_server = [
            stack.enter_context(closing(ServerSender(jobs, projects, servers, options.sabotage)))
            for channel in THROUGH_SERVERS
            for jobs in _with_and_without_files(on_channel[channel])
        ]
        direct = [
            DirectSender(jobs, projects, client)
            for jobs in _with_and_without_files(on_channel[Channel.DIRECT])
        ]
        senders = [*direct, by_message, *by_server]
        downloader = Downloader(senders, client, servers, folder / "downloads")
        stack.enter_context(closing(downloader))
        injector = FaultInjector(
            supervisor, emulators, postgres, broker, storage, by_message.recent
        )
        by_resource = {
            each.resource: [x for x in faults if x.resource == each.resource] for each in faults
        }
        injections = [partial(injector.run, group) for group in by_resource.values()]
        _run_activities(
            [*(each.run for each in senders), *injections],
            supervisor,
            options.duration + _SETTLE_SECONDS,
        )
        if len(injector.injected_faults) < len(faults):
            count = len(injector.injected_faults)
            raise RuntimeError(f"only {count} of {len(faults)} faults ran: give a longer duration")
        scheduled = every_minute.finish()
        _supervise(supervisor, lambda: _is_settled(client, emulators, downloader), _SETTLE_SECONDS)

        supervisor.end_workers()
        events = client.events()
        _supervise(supervisor, lambda: follower.last_id >= events[-1].id, _CATCH_UP_SECONDS)
        lines = (json.dumps(each.to_json()) + "\n" for each in events)
        (folder / "events.jsonl").write_text("".join(lines))
        reported_jobs = _reported_jobs(client, events)
        collections = read_collections(client, [each.job_id for each in reported_jobs])
        stored = storage.files()
        prune_everything(client)
        return Evidence(
            planned_jobs=planned_jobs,
            limits=limits,
            budgets=budgets,
            receipts={number: x for each in senders for number, x in each.receipts.items()},
            remotes=emulators.records(),
            reported_jobs=reported_jobs,
            charges=_charges(client, since=time.time() - options.duration - 3 * _SETTLE_SECONDS),
            injected_faults=injector.injected_faults,
            sends=list(read_sends(folder)),
            server_calls=[call for each in by_server for call in each.calls],
            event_ids=[each.id for each in events],
            followed=follower.received,
            executions=emulators.executions(),
            collections=collections,
            downloads=downloader.downloads,
            stored=stored,
            refused_deletions=read_refused_deletions(folder),
            stored_after_pruning=storage.files(),
            scheduled=scheduled,
            crashes=supervisor.crashes,
            closed_at=time.time(),
        )


def _with_and_without_files(jobs: Sequence[PlannedJob]) -> list[list[PlannedJob]]:
    """Split the jobs between two senders, so that a job without files never waits for an upload."""
    return [[each for each in jobs if each.project], [each for each in jobs if not each.project]]


def _plan_faults(options: RunOptions) -> list[schedule.Fault]:
    size = (options.seed, options.faults, options.duration, options.lease)
    faults = schedule.plan_faults(*size)
    if options.sabotage is Sabotage.LEASE:
        faults = [schedule.aim_before_lease_check(each) for each in faults]
    return sorted([*faults, *schedule.plan_transfer_faults(*size)], key=lambda each: each.at)


def _run_activities(activities: Sequence[Activity], supervisor: Supervisor, seconds: float) -> None:
    """Run each activity on a thread, until all have finished, one fails or the time is up."""
    ending, began_at = threading.Event(), time.time()

    def finished(running: Sequence[Future[None]]) -> bool:
        done = [each for each in running if each.done()]
        return len(done) == len(running) or any(each.exception() for each in done)

    with ThreadPoolExecutor(len(activities)) as threads:
        try:
            running = [threads.submit(each, began_at, ending) for each in activities]
            _supervise(supervisor, lambda: finished(running), seconds)
        finally:
            ending.set()
    for each in running:
        each.result()


def _supervise(supervisor: Supervisor, until: Callable[[], bool], seconds: float) -> bool:
    """Keep the processes running until `until()` is true. Return False if the time runs out."""
    give_up_at = time.monotonic() + seconds
    while time.monotonic() < give_up_at:
        supervisor.supervise()
        with suppress(DatabaseUnavailable):
            if until():
                return True
        time.sleep(0.5)
    return False


def _is_ready(client: Client) -> bool:
    return sum(bool(each.synced_at) for each in client.platforms()) == len(PLATFORMS)


def _is_settled(client: Client, emulators: EmulatorProcess, downloader: Downloader) -> bool:
    if client.list(state=_ACTIVE, limit=1) or emulators.active() or not downloader.is_finished:
        return False
    # The outputs of a run that was retried are collected too, though nobody downloads them.
    collections = read_collections(client, downloader.job_ids)
    return all(each.state != "collecting" for each in collections)


def _reported_jobs(client: Client, events: Sequence[Event]) -> list[ReportedJob]:
    entered_at = defaultdict(list)
    released_at: dict[str | None, float] = {}
    for event in events:
        if event.type is EventType.STATE:
            entered_at[event.job_id, event.state].append(event.at.timestamp())
        if event.state is not JobState.SAVED:
            released_at.setdefault(event.job_id, event.at.timestamp())
    return [
        ReportedJob(
            job.id,
            int(job.params["order"]),
            job.state.value,
            job.ended_at.timestamp() if job.ended_at else math.inf,
            tuple(
                ReportedAttempt(
                    each.platform,
                    each.remote_name,
                    each.remote_id,
                    each.state.value,
                    float((each.spec and each.spec.unit_price) or 0),
                )
                for each in job.attempts
            ),
            job.reason.code.value if job.reason else None,
            tuple(entered_at[job.id, JobState.SUBMITTING]),
            released_at.get(job.id, math.inf),
            tuple(entered_at[job.id, JobState.STOPPING]),
        )
        for job in client.list(limit=None)
        if "schedule" not in job.labels
    ]


def _charges(client: Client, since: float) -> list[Charge]:
    months = {time.strftime("%Y-%m", time.gmtime(at)) for at in (since, time.time())}
    return [
        Charge(
            line.platform,
            line.remote_id,
            line.month,
            line.run_time.total_seconds(),
            None if line.type is LineType.TWIN else line.user,
        )
        for month in months
        for line in client.ledger(month=month)
    ]
