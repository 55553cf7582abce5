"""Runs the checks of `pcm doctor`. A failed check skips only the checks that depend on it."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from pcm.config import Config, load_config
from pcm.domain.duties import CONTROL_QUEUE, queue_name
from pcm.domain.errors import DatabaseUnavailable, InvalidInput, SchemaMismatch
from pcm.domain.monitoring.checks import Check, Result
from pcm.domain.monitoring.health import BEAT, ComponentHealth, Condition
from pcm.domain.monitoring.workers import WorkerRecord
from pcm.domain.platforms.state import REMOVAL, REMOVAL_REMEDY
from pcm.domain.states import JobState
from pcm.services.monitoring import (
    health,
    platform_diagnosis,
    secret_diagnosis,
    server_diagnosis,
    settings_in_use,
    storage_diagnosis,
)
from pcm.services.monitoring.platform_diagnosis import StoredPlatformState
from pcm.services.shared import upgrading
from pcm.services.shared.context import Context
from pcm.services.worker.platform_clock import ClockReading
from pcm.storage_settings import storage_at
from pcm.store import platforms, recovery, schema, specs, stats, workers
from pcm.store.database import Database

_MAX_SETTINGS_SHOWN = 5
_PLATFORMS_AT_ONCE = 16


@dataclass(frozen=True)
class _StoredState:
    """What the checks need from the database. It is empty if the database could not be read."""

    components: Sequence[ComponentHealth] = ()
    platform_states: Mapping[str, StoredPlatformState] = field(default_factory=dict)
    removed_platforms: Sequence[str] = ()
    workers: Sequence[WorkerRecord] = ()
    jobs_need_workers: bool = False
    restoring: bool = False
    secret_key: Check | None = None
    clock: ClockReading = field(default_factory=lambda: ClockReading.of(datetime.now(UTC)))
    """The database's clock, or this host's if the database could not be read."""


def diagnose(config_path: str | None) -> Iterator[Check]:
    """Yield the checks of the configuration, database, broker, storage, workers and platforms."""
    try:
        config = load_config(config_path)
    except InvalidInput as error:
        advice = "correct that, or write a new file with `pcm init`"
        yield Check("configuration", Result.FAILED, str(error), advice)
        for name in ("database", "schema", "broker", "storage", "workers", "platforms"):
            yield Check(name, Result.SKIPPED, "needs the configuration")
        return
    yield _check_configuration(config)
    checks, stored = _check_database(config)
    yield from checks
    broker_check = server_diagnosis.check_broker(config.broker_url)
    yield broker_check
    yield storage_diagnosis.check(config, stored.workers)
    if stored.secret_key:
        yield stored.secret_key
    if not stored.components:
        yield Check("workers", Result.SKIPPED, "needs the database and its schema")
    for component in stored.components:
        check = _check_component(config, stored, component)
        if check.result is Result.FAILED and broker_check.result is Result.FAILED:
            check = replace(check, advice="mend the broker first, which may be the only cause")
        yield check
    if stored.restoring:
        detail = "all work is suspended while the platforms are surveyed after a restore"
        advice = "`pcm db recovery` shows which platforms are awaited; each needs its worker"
        yield Check("restore", Result.WARNING, detail, advice)

    def check_platform(name: str) -> list[Check]:
        state = stored.platform_states.get(name)
        return platform_diagnosis.check_platform(config, name, state, stored.clock)

    with ThreadPoolExecutor(_PLATFORMS_AT_ONCE) as threads:
        for checks in threads.map(check_platform, config.platforms):
            yield from checks


def _check_configuration(config: Config) -> Check:
    source = str(config.path or "no configuration file")
    if not config.platforms:
        advice = "to check or serve platforms from this host, list them under `platforms`"
        return Check("configuration", Result.WARNING, f"{source}; no platforms", advice)
    return Check("configuration", Result.OK, f"{source}; platforms: {', '.join(config.platforms)}")


def _check_database(config: Config) -> tuple[list[Check], _StoredState]:
    """Return the checks of the database and its schema, and the state that was read from it."""
    with closing(Database(config.database_url)) as db:
        try:
            stored = _read_stored_state(db, config)
        except DatabaseUnavailable as error:
            failed = server_diagnosis.database_unreadable(db, error)
            return [failed, Check("schema", Result.SKIPPED, "needs the database")], _StoredState()
        except SchemaMismatch as error:
            advice = "resolve the schema mismatch before starting workers"
            reached = Check("database", Result.OK, str(db))
            return [reached, Check("schema", Result.FAILED, str(error), advice)], _StoredState()
        writes = server_diagnosis.check_database_writes(db)
    return [writes, Check("schema", Result.OK, schema.REVISIONS[-1])], stored


def _read_stored_state(db: Database, config: Config) -> _StoredState:
    installation = upgrading.ensure_current(db)
    context = Context(config, db, installation, None, storage=storage_at(config.storage_location))
    with db.read() as tx:
        platform_states = {
            name: StoredPlatformState(
                record, record.served(tx.now), specs.search(tx, platform=name)
            )
            for name, record in platforms.every(tx).items()
        }
        active = stats.active_jobs(tx)
        return _StoredState(
            components=health.read(tx, config),
            platform_states=platform_states,
            removed_platforms=[
                name
                for name, state in platform_states.items()
                if state.record.removed(tx.now) and name not in config.platforms
            ],
            workers=workers.running(tx),
            jobs_need_workers=any(active[state] for state in active if state != JobState.SAVED),
            restoring=recovery.underway(tx),
            secret_key=secret_diagnosis.check(context, tx),
            clock=ClockReading(tx.now, tx.began),
        )


def _check_component(config: Config, stored: _StoredState, component: ComponentHealth) -> Check:
    """Turn the health of beat or of one queue into a check, with advice if it is unhealthy."""
    name, detail = component.name, component.detail or ""
    if component.healthy:
        healthy = Check(name, Result.OK, "ticking" if name == BEAT else "a worker serves it")
        return _check_settings(config, stored, name) or healthy
    if component.condition is Condition.UNKNOWN:
        return Check(name, Result.SKIPPED, detail)
    for platform in stored.removed_platforms:
        if name == queue_name(platform):
            return Check(name, Result.FAILED, f"{platform} {REMOVAL}", REMOVAL_REMEDY)
    control_runs = any(each.name == CONTROL_QUEUE and each.healthy for each in stored.components)
    if component.condition is Condition.STALLED:
        advice = "check that its worker uses this broker and can reach it, then restart the worker"
    elif config.broker_url is None and control_runs:
        advice = "restart the `pcm up` or `pcm run` that is running the workers"
    elif config.broker_url is None and not stored.jobs_need_workers:
        return Check(name, Result.OK, "no job needs a worker; `pcm run` or `pcm up` starts one")
    elif config.broker_url is None:
        advice = "run `pcm up`; without it, jobs make progress only during a `pcm run`"
    elif name == BEAT:
        advice = "run `celery -A workers beat`, on the same broker as the workers"
    else:
        advice = f"run `celery -A workers worker -Q {name}`, or `pcm up` for every queue"
    return Check(name, Result.FAILED, detail, advice)


def _check_settings(config: Config, stored: _StoredState, queue: str) -> Check | None:
    """Return a warning if any worker of the queue has settings other than the current ones."""
    current = settings_in_use.summarise(config, queue) if config.path else {}
    outdated = [
        (worker.host, differences)
        for worker in stored.workers
        if queue in worker.queues and (differences := worker.outdated_settings(queue, current))
    ]
    if not outdated:
        return None
    hosts = ", ".join(dict.fromkeys(host for host, _ in outdated))
    settings = list(dict.fromkeys(each for _, differences in outdated for each in differences))
    if (hidden := len(settings) - _MAX_SETTINGS_SHOWN) > 0:
        settings[_MAX_SETTINGS_SHOWN:] = [f"and {hidden} more"]
    detail = f"its workers on {hosts} run older settings: {'; '.join(settings)}"
    advice = "restart the workers, which read the configuration only when they start"
    left = [
        name
        for name, state in stored.platform_states.items()
        if name not in config.platforms and not state.record.retired
    ]
    if left and config.platforms:
        advice += f"; they will then no longer follow or stop any job on {', '.join(left)}"
    return Check(queue, Result.WARNING, detail, advice)
