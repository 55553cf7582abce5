"""Runs the checks of `pcm doctor`. A failed check skips only the checks that depend on it."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field

from pcm import broker
from pcm.config import Config, load_config
from pcm.domain.errors import DatabaseUnavailable, InvalidInput, SchemaMismatch
from pcm.domain.monitoring.checks import Check, Result
from pcm.domain.monitoring.health import BEAT, ComponentHealth, Condition
from pcm.services.monitoring import health, platform_diagnosis
from pcm.services.monitoring.platform_diagnosis import StoredPlatformState
from pcm.services.shared import upgrading
from pcm.store import platforms, schema, specs
from pcm.store.database import Database

_PLATFORMS_AT_ONCE = 16


@dataclass(frozen=True)
class _StoredState:
    """What the checks need from the database. It is empty if the database could not be read."""

    components: Sequence[ComponentHealth] = ()
    platform_states: Mapping[str, StoredPlatformState] = field(default_factory=dict)


def diagnose(config_path: str | None) -> Iterator[Check]:
    """Yield the checks of the configuration, database, schema, broker, workers and platforms."""
    try:
        config = load_config(config_path)
    except InvalidInput as error:
        advice = "correct that, or write a new file with `pcm init`"
        yield Check("configuration", Result.FAILED, str(error), advice)
        for check in ("database", "schema", "broker", "workers", "platforms"):
            yield Check(check, Result.SKIPPED, "needs the configuration")
        return
    yield _check_configuration(config)
    checks, stored = _check_database(config)
    yield from checks
    yield _check_broker(config.broker_url)
    if not stored.components:
        yield Check("workers", Result.SKIPPED, "needs the database and its schema")
    yield from (_check_component(config, component) for component in stored.components)

    def check_platform(name: str) -> list[Check]:
        return platform_diagnosis.check_platform(config, name, stored.platform_states.get(name))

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
        reached = Check("database", Result.OK, str(db))
        try:
            stored = _read_stored_state(db, config)
        except DatabaseUnavailable as error:
            advice = "start the database, or correct `database_url` (PCM_DATABASE_URL overrides it)"
            failed = Check("database", Result.FAILED, str(error), advice)
            return [failed, Check("schema", Result.SKIPPED, "needs the database")], _StoredState()
        except SchemaMismatch as error:
            advice = "resolve the schema mismatch before starting workers"
            return [reached, Check("schema", Result.FAILED, str(error), advice)], _StoredState()
    return [reached, Check("schema", Result.OK, schema.REVISIONS[-1])], stored


def _read_stored_state(db: Database, config: Config) -> _StoredState:
    upgrading.ensure_current(db)
    with db.read() as tx:
        platform_states = {
            name: StoredPlatformState(
                record, record.served(tx.now), specs.search(tx, platform=name)
            )
            for name, record in platforms.every(tx).items()
        }
        return _StoredState(health.read(tx, config), platform_states)


def _check_broker(url: str | None) -> Check:
    if url is None:
        return Check("broker", Result.OK, "embedded")
    if problem := broker.ping(url):
        advice = "start Redis, or correct `broker_url` (PCM_BROKER_URL overrides it)"
        return Check("broker", Result.FAILED, f"{broker.address(url)}: {problem}", advice)
    return Check("broker", Result.OK, broker.address(url))


def _check_component(config: Config, component: ComponentHealth) -> Check:
    """Turn the health of beat or of one queue into a check, with advice if it is unhealthy."""
    name, detail = component.name, component.detail or ""
    if component.healthy:
        return Check(name, Result.OK, "ticking" if name == BEAT else "a worker serves it")
    if component.condition is Condition.UNKNOWN:
        return Check(name, Result.SKIPPED, detail)
    if component.condition is Condition.STALLED:
        advice = "check that its worker uses this broker and can reach it, then restart the worker"
    elif config.broker_url is None:
        advice = "run `pcm up`; without it, jobs make progress only during a `pcm run`"
    elif name == BEAT:
        advice = "run `celery -A workers beat`, on the same broker as the workers"
    else:
        advice = f"run `celery -A workers worker -Q {name}`, or `pcm up` for every queue"
    return Check(name, Result.FAILED, detail, advice)
