"""Performs one run: starts PCM, sends jobs, injects faults, waits, and collects the evidence."""

import json
import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest import mock

import redis
import yaml
from redis.backoff import NoBackoff
from redis.retry import Retry

from benchmarks.chaos import schedule
from benchmarks.chaos.emulator_process import EmulatorProcess
from benchmarks.chaos.evidence import Charge, Evidence, ReportedAttempt, ReportedJob
from benchmarks.chaos.fault_injection import FaultInjector
from benchmarks.chaos.load import PLATFORMS, Quota, plan_jobs, plan_quotas
from benchmarks.chaos.senders import ClientSender, MessageSender
from benchmarks.chaos.supervisor import Supervisor, start_fork_server
from benchmarks.chaos.worker_hooks import Sabotage, read_sends
from pcm import Client, DatabaseUnavailable
from pcm.domain.billing.ledger import LineType
from pcm.domain.states import JobState
from pcm.store import schema
from pcm.store.database import Database
from tests.support.servers import Postgres, Redis

_START_SECONDS = 120
_SETTLE_SECONDS = 180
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
    quotas = plan_quotas(options.jobs, options.duration)
    faults = schedule.plan_faults(options.seed, options.faults, options.duration, options.lease)
    if options.sabotage is Sabotage.LEASE:
        faults = [schedule.aim_before_lease_check(each) for each in faults]
    with ExitStack() as stack:
        # Variables that name a real installation would override the file.
        env = {name: "" for name in os.environ if name.startswith("PCM_")}
        env |= {"PCM_CONFIG": str(folder / "pcm.yaml"), "PCM_HOME": str(folder)}
        stack.enter_context(mock.patch.dict(os.environ, env))
        forks = start_fork_server()
        postgres, broker = stack.enter_context(Postgres()), stack.enter_context(Redis())
        emulators = stack.enter_context(closing(EmulatorProcess(forks, planned_jobs)))
        _install(folder, options, postgres.url, broker.url, emulators)
        client = stack.enter_context(Client())
        supervisor = stack.enter_context(closing(Supervisor(forks, folder, options.sabotage)))
        supervisor.start()
        if not _supervise(supervisor, lambda: _is_ready(client), _START_SECONDS):
            raise RuntimeError(f"the workers did not start; their logs are in {folder}")
        _set_quotas(client, quotas)

        redis_client = redis.Redis.from_url(
            broker.url, socket_timeout=1, retry=Retry(NoBackoff(), 0)
        )
        by_client = ClientSender((x for x in planned_jobs if not x.by_message), client)
        by_message = MessageSender(
            (x for x in planned_jobs if x.by_message), stack.enter_context(redis_client)
        )
        injector = FaultInjector(supervisor, emulators, postgres, broker, by_message.recent)
        by_resource = {
            each.resource: [x for x in faults if x.resource == each.resource] for each in faults
        }
        injections = [partial(injector.run, group) for group in by_resource.values()]
        _run_activities(
            [by_client.run, by_message.run, *injections],
            supervisor,
            options.duration + _SETTLE_SECONDS,
        )
        if len(injector.injected_faults) < len(faults):
            count = len(injector.injected_faults)
            raise RuntimeError(f"only {count} of {len(faults)} faults ran: give a longer duration")
        _supervise(supervisor, lambda: _is_settled(client, emulators), _SETTLE_SECONDS)

        supervisor.close()
        events = (json.dumps(each.to_json()) + "\n" for each in client.events())
        (folder / "events.jsonl").write_text("".join(events))
        return Evidence(
            planned_jobs=planned_jobs,
            quotas=quotas,
            receipts=by_client.receipts | by_message.receipts,
            remotes=emulators.records(),
            reported_jobs=_reported_jobs(client),
            charges=_charges(client, since=time.time() - options.duration - 3 * _SETTLE_SECONDS),
            injected_faults=injector.injected_faults,
            sends=list(read_sends(folder)),
            crashes=supervisor.crashes,
            closed_at=time.time(),
        )


def _install(
    folder: Path,
    options: RunOptions,
    database_url: str,
    broker_url: str,
    emulators: EmulatorProcess,
) -> None:
    timing = {
        "auto_shelve": True,
        "poll_interval": f"{schedule.POLL_INTERVAL}s",
        "request_timeout": f"{schedule.REQUEST_TIMEOUT}s",
        "lookup_grace": f"{schedule.LOOKUP_GRACE}s",
    }
    settings = {
        "database_url": database_url,
        "broker_url": broker_url,
        "lease": f"{options.lease}s",
        "platforms": {name: entry | timing for name, entry in emulators.settings().items()},
    }
    (folder / "pcm.yaml").write_text(yaml.safe_dump(settings))
    with closing(Database(database_url)) as database:
        schema.upgrade(database)


def _set_quotas(client: Client, quotas: Sequence[Quota]) -> None:
    for quota in quotas:
        jobs, cards = (None, quota.amount) if quota.of_cards else (quota.amount, None)
        if len(quota.users) == 1:
            client.set_quota(user=quota.subject, jobs=jobs, cards=cards)
        else:
            client.add_org(quota.subject, members=quota.users)
            client.set_quota(org=quota.subject, jobs=jobs, cards=cards)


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


def _is_settled(client: Client, emulators: EmulatorProcess) -> bool:
    return not client.list(state=_ACTIVE, limit=1) and not emulators.active()


def _reported_jobs(client: Client) -> list[ReportedJob]:
    return [
        ReportedJob(
            job.id,
            int(job.params["order"]),
            job.state.value,
            job.ended_at.timestamp() if job.ended_at else math.inf,
            tuple(
                ReportedAttempt(each.platform, each.remote_name, each.remote_id, each.state.value)
                for each in job.attempts
            ),
        )
        for job in client.list(limit=None)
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
