"""What operators do with the catalogue."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import NotFound, Refused, WaitTimeout
from pcm.domain.specs import Shelf, Spec
from pcm.domain.standing import SyncReport
from pcm.services import reports, venues
from pcm.services.context import Context
from pcm.services.waiting import patiently
from pcm.store import duties, platforms, specs


def list_specs(context: Context, *, platform: str | None, **equal: Any) -> list[Spec]:
    with context.db.read() as tx:
        if platform is not None:
            reports.require_platform(context, tx, platform)
        return specs.search(tx, platform=platform, **equal)


def shelve(context: Context, spec_id: int, price: Decimal | None) -> Spec:
    with context.db.write() as tx:
        old = next(iter(specs.search(tx, id=spec_id, lock=True)), None)
        if old is None:
            raise NotFound(f"there is no spec {spec_id}")
        if not old.available:
            raise Refused(f"{old.platform} no longer offers the spec {spec_id}")
        new = replace(old, status=Shelf.ON)
        if price is not None:
            new = replace(new, unit_price=price, priced_by_operator=True)
        specs.save(tx, [(old, new)])
    context.wake([WakeUp(Duty.PLACE)])
    return new


def sync(context: Context, platform: str | None, timeout: float | None) -> list[SyncReport]:
    """Ask for a sync of one platform or of all, and wait for the results."""
    with context.db.write() as tx:
        if platform is None:
            known = venues.known(tx, context.config).values()
            names = [each.name for each in known if not each.retired]
        else:
            names = [reports.require_platform(context, tx, platform).name]
        for name in names:
            # Even if it is due already: a sync that is just starting would not answer us.
            duties.schedule(tx, WakeUp(Duty.SYNC, name), tx.now)
    asked_at = tx.now
    context.wake(WakeUp(Duty.SYNC, name) for name in names)

    for _ in patiently(timeout):
        with context.db.read() as tx:
            stored = platforms.every(tx)
        latest = [stored[name].last_sync for name in names if name in stored]
        fresh = {each.platform: each for each in latest if each and each.at >= asked_at}
        if len(fresh) == len(names):
            return list(fresh.values())
    late = [name for name in names if name not in fresh]
    idle = [name for name in late if name not in stored or not stored[name].served(tx.now)]
    hint = f"; no worker serves {', '.join(idle)}" if idle else ""
    raise WaitTimeout(f"{', '.join(late)} did not sync in time{hint}")
