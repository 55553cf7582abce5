"""Checks one platform's login, specs and clock for `pcm doctor`. It changes no job and no row."""

import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import timedelta

from pcm.config import Config
from pcm.domain import cards
from pcm.domain.catalogue.spec_changes import compare_specs
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.monitoring.checks import Check, Result
from pcm.domain.platforms.state import Health, MaxCards, PlatformRecord, SyncReport
from pcm.domain.quantities import format_duration
from pcm.platforms import BadCredentials, PlatformError, Throttled
from pcm.services.shared.context import Context
from pcm.services.worker.platform_clock import ClockReading
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.storage_settings import storage_at
from pcm.store.database import Database

_ADVICE = {
    Health.CREDENTIALS_REJECTED: (
        "correct the account or its secret; a worker rereads a secret that is in a file,"
        " but must be restarted if the secret is in an environment variable"
    ),
    Health.THROTTLED: "wait, and set a lower `rate_limit` if it recurs",
    Health.UNREACHABLE: "check its `url` and `ca_file`, the network, and that the platform is up",
}
_LOCAL_ADVICE = "correct that on the worker's host, or set PCM_HOME to a folder that it may use"
# A reply's time is in whole seconds, and may be as old as the request took.
_MAX_SKEW_SECONDS = 60


@dataclass(frozen=True)
class StoredPlatformState:
    """What the platform's worker has stored in the database, and whether one is running."""

    record: PlatformRecord
    served: bool
    specs: Sequence[Spec]

    @property
    def healthy(self) -> bool:
        return self.served and self.record.health is Health.OK

    @property
    def held(self) -> bool:
        return self.served and self.record.held

    @property
    def sync_error(self) -> str | None:
        """Why the last sync failed, if a running worker is otherwise able to call the platform."""
        sync = self.record.last_sync
        return sync.error if sync and self.served and not self.held else None


def check_platform(
    config: Config, name: str, stored: StoredPlatformState | None, own_clock: ClockReading
) -> list[Check]:
    """Return one platform's login check and specs check, and any warnings of its clock or cards.

    The platform is called from this host, unless it is throttling PCM or its secret is not
    available here. In those cases the checks report what its worker has stored.
    """
    skew = stored.record.clock_skew_seconds if stored and stored.served else None
    if why := _why_not_to_call(config, name, stored):
        checks = _checks_from_stored_state(name, stored, why)
    else:
        handle = _standalone_handle(config, name)
        with closing(handle.context), closing(handle.adapter):
            checks = _checks_from_calls(handle, stored)
        if handle.clock:
            skew = handle.clock.seconds_ahead_of(own_clock)
    if skew is not None and abs(skew) > _MAX_SKEW_SECONDS:
        checks.append(_wrong_clock(name, skew))
    if stored and stored.specs:
        checks += _unknown_cards(name, config.platforms[name].max_cards, stored.specs)
    return checks


def _why_not_to_call(config: Config, name: str, stored: StoredPlatformState | None) -> str | None:
    if stored and stored.held and stored.record.health is Health.THROTTLED:
        return "the platform asked for a pause"
    try:
        for secret in config.platforms[name].secrets():
            secret.reveal()
    except BadCredentials as error:
        # The error's text is written for a worker, and this process is not one.
        return str(error).removesuffix(" for this worker")
    return None


def _checks_from_calls(handle: PlatformHandle, stored: StoredPlatformState | None) -> list[Check]:
    if probe_error := handle.call(handle.adapter.probe):
        return _checks_after_failed_probe(handle, probe_error, stored)
    if stored and stored.held:
        login = _login_on_hold(handle.name, stored.record, "it answers this host")
    else:
        login = Check(f"{handle.name} login", Result.OK, "accepted")
    return [login, _check_live_specs(handle, stored)]


def _wrong_clock(name: str, skew: float) -> Check:
    amount = format_duration(timedelta(minutes=round(abs(skew) / 60)))
    detail = f"its clock is about {amount} {'ahead of' if skew > 0 else 'behind'} PCM's"
    advice = (
        "set the time and the time zone on the platform's server or on the database's host,"
        " whichever is wrong; until then the platform's times for its jobs are off by as much"
    )
    return Check(f"{name} clock", Result.WARNING, detail, advice)


def _unknown_cards(name: str, max_cards: MaxCards | None, specs: Sequence[Spec]) -> list[Check]:
    """Return a warning if `max_cards` names a card that no spec has, and so limits nothing."""
    offered = sorted({spec.card for spec in specs if spec.card})
    limited = max_cards if isinstance(max_cards, dict) else {}
    unknown = [card for card in limited if not any(cards.is_match(card, x) for x in offered)]
    if not unknown:
        return []
    detail = f"it limits {', '.join(unknown)}, but the cards are {', '.join(offered) or 'none'}"
    advice = "correct the name, since a card that `max_cards` leaves out has no limit"
    return [Check(f"{name} max_cards", Result.WARNING, detail, advice)]


def _advice(platform_type: str, health: Health) -> str:
    return _LOCAL_ADVICE if platform_type == "local" else _ADVICE[health]


def _standalone_handle(config: Config, name: str) -> PlatformHandle:
    """Return a handle that never connects to the database, which may be down.

    The rate limit is turned off, because its state is kept in the database.
    """
    unlimited = config.platforms[name].model_copy(update={"rate_limit": None})
    config = replace(config, platforms={name: unlimited})
    storage = storage_at(config.storage_location)
    context = Context(config, Database(config.database_url), "doctor", None, storage=storage)
    return PlatformHandle(context, name, threading.Event())


def _checks_from_stored_state(
    name: str, stored: StoredPlatformState | None, why: str
) -> list[Check]:
    """Return both checks without calling the platform. `why` says why it was not called."""
    check, why = f"{name} login", f"not tried here: {why}"
    if stored and stored.held:
        login = _login_on_hold(name, stored.record, why)
    elif stored and stored.healthy:
        login = Check(check, Result.OK, f"its worker is logged in ({why})")
    else:
        advice = "run `pcm doctor` where the secret is set, or start the platform's worker"
        login = Check(check, Result.WARNING, why, advice)
    return [login, _check_stored_specs(name, stored)]


def _login_on_hold(name: str, record: PlatformRecord, note: str) -> Check:
    detail = f"its worker reports: {record.health_message} ({note})"
    return Check(f"{name} login", Result.FAILED, detail, _advice(record.type, record.health))


def _checks_after_failed_probe(
    handle: PlatformHandle, error: PlatformError, stored: StoredPlatformState | None
) -> list[Check]:
    check = f"{handle.name} login"
    if isinstance(error, BadCredentials) and handle.settings.secrets():
        health = Health.CREDENTIALS_REJECTED
    elif stored and stored.healthy:
        # The worker may have a network or a pod's account that this host lacks.
        detail = f"its worker last reached it, but this host cannot: {error}"
        advice = "run `pcm doctor` on that worker's host"
        return [
            Check(check, Result.WARNING, detail, advice),
            _check_stored_specs(handle.name, stored),
        ]
    else:
        health = Health.THROTTLED if isinstance(error, Throttled) else Health.UNREACHABLE
    failed = Check(check, Result.FAILED, str(error), _advice(handle.settings.type, health))
    return [failed, Check(f"{handle.name} specs", Result.SKIPPED, "needs the login")]


def _check_live_specs(handle: PlatformHandle, stored: StoredPlatformState | None) -> Check:
    spec_list = handle.call(handle.adapter.specs)
    if isinstance(spec_list, PlatformError):
        return _specs_failed(handle.name, str(spec_list))
    changes = compare_specs(
        handle.name,
        stored.specs if stored else (),
        spec_list,
        auto_shelve=handle.settings.auto_shelve,
        price_factor=handle.settings.price_factor,
    )
    if changes.error:
        return _specs_failed(handle.name, changes.error)
    if stored and stored.sync_error:
        detail = f"this host can list them, but its worker's last sync failed: {stored.sync_error}"
        advice = f"run `pcm specs sync {handle.name}`, and `pcm doctor` on that worker's host"
        return Check(f"{handle.name} specs", Result.WARNING, detail, advice)
    return _check_usable_specs(
        handle.name, changes.offered, [*map(handle.scrub, changes.set_aside)], stored
    )


def _check_stored_specs(name: str, stored: StoredPlatformState | None) -> Check:
    report: SyncReport | None = stored.record.last_sync if stored else None
    if report is None or (stored and stored.held):
        return Check(f"{name} specs", Result.SKIPPED, "needs the login")
    if report.error:
        return _specs_failed(name, f"its worker's last sync failed: {report.error}")
    return _check_usable_specs(name, report.offered, report.set_aside, stored)


def _specs_failed(name: str, why: str) -> Check:
    advice = "check that the account may use a pool or queue, and the settings that choose them"
    return Check(f"{name} specs", Result.FAILED, why, advice)


def _check_usable_specs(
    name: str, offered: int, unreadable: Sequence[str], stored: StoredPlatformState | None
) -> Check:
    """Return a warning if no spec is on the shelf or some cannot be read, and otherwise OK."""
    check, detail = f"{name} specs", f"{offered} offered"
    if stored and stored.specs:
        usable = sum(spec.available and spec.status is Shelf.ON for spec in stored.specs)
        detail += f", {usable} on the shelf"
        if not usable:
            advice = (
                f"no job can run there until you choose from `pcm specs list --platform {name}`"
                " and run `pcm specs shelve ID`, or set `auto_shelve: true`"
            )
            return Check(check, Result.WARNING, detail, advice)
    if unreadable:
        detail += f", {len(unreadable)} unreadable, such as {unreadable[0]}"
        advice = f"`pcm specs sync {name}` lists them; the others can be used"
        return Check(check, Result.WARNING, detail, advice)
    return Check(check, Result.OK, detail)
