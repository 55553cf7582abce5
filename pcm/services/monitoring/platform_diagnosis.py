"""Checking one platform's login and specs. It creates no job and changes no row."""

import threading
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from pcm.config import Config
from pcm.domain.catalogue.spec_changes import compare_specs
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.monitoring.checks import Check, Result
from pcm.domain.platforms.state import Health, PlatformRecord, SyncReport
from pcm.platforms import BadCredentials, PlatformError, Throttled
from pcm.services.shared.context import Context
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store.database import Database

_ADVICE = {
    Health.CREDENTIALS_REJECTED: (
        "correct the account or its secret; a worker rereads a secret's file,"
        " and needs a restart for a variable"
    ),
    Health.THROTTLED: "wait, and set a lower `rate_limit` if it recurs",
    Health.UNREACHABLE: "check its `url` and `ca_file`, the network, and that the platform is up",
}


@dataclass(frozen=True)
class Testimony:
    """What the platform's worker has stored."""

    record: PlatformRecord
    served: bool
    specs: Sequence[Spec]

    @property
    def well(self) -> bool:
        return self.served and self.record.health is Health.OK

    @property
    def held(self) -> bool:
        return self.served and self.record.held


def examine(config: Config, name: str, worker: Testimony | None) -> list[Check]:
    if worker and worker.held and worker.record.health is Health.THROTTLED:
        return _hearsay(name, worker, "it asked for a pause")
    try:
        for secret in config.platforms[name].secrets():
            secret.reveal()
    except BadCredentials as error:
        return _hearsay(name, worker, str(error).removesuffix(" for this worker"))
    handle = _link(config, name)
    with closing(handle.context), closing(handle.adapter):
        if error_here := handle.call(handle.adapter.probe):
            return _refused(handle, error_here, worker)
        if worker and worker.held:
            login = _held(name, worker.record, "it answers this host")
        else:
            login = Check(f"{name} login", Result.OK, "accepted")
        return [login, _live_specs(handle, worker)]


def _link(config: Config, name: str) -> PlatformHandle:
    """One that never opens the database, which keeps the rate limit and may be down."""
    unlimited = config.platforms[name].model_copy(update={"rate_limit": None})
    config = replace(config, platforms={name: unlimited})
    context = Context(config, Database(config.database_url), "doctor", None)
    return PlatformHandle(context, name, threading.Event())


def _hearsay(name: str, worker: Testimony | None, why: str) -> list[Check]:
    check, why = f"{name} login", f"not tried here: {why}"
    if worker and worker.held:
        login = _held(name, worker.record, why)
    elif worker and worker.well:
        login = Check(check, Result.OK, f"its worker is logged in ({why})")
    else:
        advice = "run `pcm doctor` where the secret is set, or start the platform's worker"
        login = Check(check, Result.WARNING, why, advice)
    return [login, _stored_specs(name, worker)]


def _held(name: str, record: PlatformRecord, aside: str) -> Check:
    detail = f"its worker reports: {record.health_message} ({aside})"
    return Check(f"{name} login", Result.FAILED, detail, _ADVICE[record.health])


def _refused(handle: PlatformHandle, error: PlatformError, worker: Testimony | None) -> list[Check]:
    check = f"{handle.name} login"
    if isinstance(error, BadCredentials) and handle.settings.secrets():
        health = Health.CREDENTIALS_REJECTED
    elif worker and worker.well:
        # The worker may have a network or a pod's account that this host lacks.
        detail = f"its worker last found it well, but from this host: {error}"
        advice = "run `pcm doctor` beside that worker"
        return [Check(check, Result.WARNING, detail, advice), _stored_specs(handle.name, worker)]
    else:
        health = Health.THROTTLED if isinstance(error, Throttled) else Health.UNREACHABLE
    failed = Check(check, Result.FAILED, str(error), _ADVICE[health])
    return [failed, Check(f"{handle.name} specs", Result.SKIPPED, "needs the login")]


def _live_specs(handle: PlatformHandle, worker: Testimony | None) -> Check:
    feed = handle.call(handle.adapter.specs)
    if isinstance(feed, PlatformError):
        return _no_specs(handle.name, str(feed))
    revision = compare_specs(
        handle.name,
        worker.specs if worker else (),
        feed,
        auto_shelve=handle.settings.auto_shelve,
        price_factor=handle.settings.price_factor,
    )
    if revision.error:
        return _no_specs(handle.name, revision.error)
    return _shelf(handle.name, revision.offered, [*map(handle.scrub, revision.set_aside)], worker)


def _stored_specs(name: str, worker: Testimony | None) -> Check:
    report: SyncReport | None = worker.record.last_sync if worker else None
    if report is None or (worker and worker.held):
        return Check(f"{name} specs", Result.SKIPPED, "needs the login")
    if report.error:
        return _no_specs(name, f"its worker's last sync failed: {report.error}")
    return _shelf(name, report.offered, report.set_aside, worker)


def _no_specs(name: str, why: str) -> Check:
    advice = "check that the account may use a pool or queue, and the settings that choose them"
    return Check(f"{name} specs", Result.FAILED, why, advice)


def _shelf(name: str, offered: int, set_aside: Sequence[str], worker: Testimony | None) -> Check:
    check, detail = f"{name} specs", f"{offered} offered"
    if worker and worker.specs:
        usable = sum(spec.available and spec.status is Shelf.ON for spec in worker.specs)
        detail += f", {usable} on the shelf"
        if not usable:
            advice = (
                f"no job can run there until you choose from `pcm specs list --platform {name}`"
                " and run `pcm specs shelve ID`, or set `auto_shelve: true`"
            )
            return Check(check, Result.WARNING, detail, advice)
    if set_aside:
        detail += f", {len(set_aside)} unreadable, such as {set_aside[0]}"
        advice = f"`pcm specs sync {name}` lists them; the others can be used"
        return Check(check, Result.WARNING, detail, advice)
    return Check(check, Result.OK, detail)
