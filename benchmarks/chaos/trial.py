"""One run from start to end: set up, load and strike, let it settle, collect the evidence."""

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
from benchmarks.chaos.evidence import Charge, Claim, ClaimedAttempt, Evidence
from benchmarks.chaos.fault_injection import Striker
from benchmarks.chaos.fleet import Fleet, fork_server
from benchmarks.chaos.load import PLATFORMS, Quota, plan_orders, plan_quotas
from benchmarks.chaos.senders import ClientSender, MessageSender
from benchmarks.chaos.sites import Sites
from benchmarks.chaos.wiring import Sabotage, read_sends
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
"""Takes the time at which the run began, and an event that cuts it short."""


@dataclass(frozen=True)
class Trial:
    seed: int
    jobs: int
    faults: int
    duration: float
    lease: float
    sabotage: Sabotage | None


def conduct(trial: Trial, folder: Path) -> Evidence:
    """The processes' logs go to `folder`. However this ends, none of them is left."""
    orders = plan_orders(trial.seed, trial.jobs, trial.duration)
    quotas = plan_quotas(trial.jobs, trial.duration)
    faults = schedule.plan_faults(trial.seed, trial.faults, trial.duration, trial.lease)
    if trial.sabotage is Sabotage.LEASE:
        faults = [schedule.against_the_lease(each) for each in faults]
    with ExitStack() as stack:
        # Variables that name a real installation would override the file.
        env = {name: "" for name in os.environ if name.startswith("PCM_")}
        env |= {"PCM_CONFIG": str(folder / "pcm.yaml"), "PCM_HOME": str(folder)}
        stack.enter_context(mock.patch.dict(os.environ, env))
        forks = fork_server()
        postgres, broker = stack.enter_context(Postgres()), stack.enter_context(Redis())
        sites = stack.enter_context(closing(Sites(forks, orders)))
        _install(folder, trial, postgres.url, broker.url, sites)
        client = stack.enter_context(Client())
        fleet = stack.enter_context(closing(Fleet(forks, folder, trial.sabotage)))
        fleet.start()
        if not _supervise(fleet, lambda: _is_ready(client), _START_SECONDS):
            raise RuntimeError(f"the workers did not start; their logs are in {folder}")
        _set_quotas(client, quotas)

        impatient = redis.Redis.from_url(broker.url, socket_timeout=1, retry=Retry(NoBackoff(), 0))
        direct = ClientSender((x for x in orders if not x.by_message), client)
        remote = MessageSender((x for x in orders if x.by_message), stack.enter_context(impatient))
        striker = Striker(fleet, sites, postgres, broker, remote.recent)
        lanes = {each.lane: [x for x in faults if x.lane == each.lane] for each in faults}
        strikes = [partial(striker.run, lane) for lane in lanes.values()]
        _perform([direct.run, remote.run, *strikes], fleet, trial.duration + _SETTLE_SECONDS)
        if len(striker.blows) < len(faults):
            raise RuntimeError(f"only {len(striker.blows)} faults fitted in that duration")
        _supervise(fleet, lambda: _is_settled(client, sites), _SETTLE_SECONDS)

        fleet.close()
        events = (json.dumps(each.to_json()) + "\n" for each in client.events())
        (folder / "events.jsonl").write_text("".join(events))
        return Evidence(
            orders=orders,
            quotas=quotas,
            receipts=direct.receipts | remote.receipts,
            remotes=sites.records(),
            claims=_claims(client),
            charges=_charges(client, since=time.time() - trial.duration - 3 * _SETTLE_SECONDS),
            blows=striker.blows,
            sends=list(read_sends(folder)),
            crashes=fleet.crashes,
            closed_at=time.time(),
        )


def _install(folder: Path, trial: Trial, database_url: str, broker_url: str, sites: Sites) -> None:
    timing = {
        "auto_shelve": True,
        "poll_interval": f"{schedule.POLL_INTERVAL}s",
        "request_timeout": f"{schedule.REQUEST_TIMEOUT}s",
        "lookup_grace": f"{schedule.LOOKUP_GRACE}s",
    }
    settings = {
        "database_url": database_url,
        "broker_url": broker_url,
        "lease": f"{trial.lease}s",
        "platforms": {name: entry | timing for name, entry in sites.settings().items()},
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


def _perform(activities: Sequence[Activity], fleet: Fleet, seconds: float) -> None:
    ending, began_at = threading.Event(), time.time()

    def over(running: Sequence[Future[None]]) -> bool:
        done = [each for each in running if each.done()]
        return len(done) == len(running) or any(each.exception() for each in done)

    with ThreadPoolExecutor(len(activities)) as threads:
        try:
            running = [threads.submit(each, began_at, ending) for each in activities]
            _supervise(fleet, lambda: over(running), seconds)
        finally:
            ending.set()
    for each in running:
        each.result()


def _supervise(fleet: Fleet, until: Callable[[], bool], seconds: float) -> bool:
    give_up_at = time.monotonic() + seconds
    while time.monotonic() < give_up_at:
        fleet.supervise()
        with suppress(DatabaseUnavailable):
            if until():
                return True
        time.sleep(0.5)
    return False


def _is_ready(client: Client) -> bool:
    return sum(bool(each.synced_at) for each in client.platforms()) == len(PLATFORMS)


def _is_settled(client: Client, sites: Sites) -> bool:
    return not client.list(state=_ACTIVE, limit=1) and not sites.active()


def _claims(client: Client) -> list[Claim]:
    return [
        Claim(
            job.id,
            int(job.params["order"]),
            job.state.value,
            job.ended_at.timestamp() if job.ended_at else math.inf,
            tuple(
                ClaimedAttempt(each.platform, each.remote_name, each.remote_id, each.state.value)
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
