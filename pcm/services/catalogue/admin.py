"""Lets operators list, add and sync specs, and read the audit trail."""

from pcm.domain import cards
from pcm.domain.audit import AuditEntry, AuditFilter
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.spec_forms import NewSpec, SpecFilter
from pcm.domain.catalogue.specs import Queue, Spec
from pcm.domain.catalogue.usable import usable_specs
from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import Refused, WaitTimeout
from pcm.domain.identity import policy
from pcm.domain.identity.policy import Action
from pcm.domain.kinds import BATCH_KINDS
from pcm.domain.paging import Page, page_of
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.platforms.state import SyncReport
from pcm.services.catalogue import shelving, spec_edits
from pcm.services.shared import lookups, permissions
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses
from pcm.store import access, audit, duties, platforms, specs


def list_specs(context: Context, wanted: SpecFilter) -> list[Spec]:
    """Return the specs that match a filter. If it names a user, only those the user may use."""
    if context.require(Action.READ_SPECS):
        wanted = wanted.model_copy(update={"user": permissions.own_subject(context, wanted.user)})
    with context.db.read() as tx:
        if wanted.platform is not None:
            lookups.require_platform(context, tx, wanted.platform)
        # The card is compared here, because one model may be stored under several names.
        columns = wanted.columns()
        card = columns.pop("card", None)
        found = [
            spec
            for spec in specs.search(tx, **columns)
            if card is None or cards.is_match(card, spec.card)
        ]
        if wanted.user is None:
            return [spec for spec in found if wanted.kind in (None, *spec.kinds)]
        known = lookups.known_platforms(tx, context.config)
        trusted = policy.allows(context.principal, Action.RUN_ON_WORKERS)
        usable = {x.name for x in known.values() if trusted or not x.closed_to_users}
        return usable_specs(
            (x for x in found if x.platform in usable and not known[x.platform].retired),
            Access(access.all_scenes(tx)),
            access.memberships(tx, [wanted.user])[wanted.user],
            wanted.kind,
        )


def list_queues(context: Context, platform: str | None) -> list[Queue]:
    context.require(Action.READ_CATALOGUE)
    with context.db.read() as tx:
        if platform is not None:
            lookups.require_platform(context, tx, platform)
        return specs.list_queues(tx, platform)


def audit_entries(
    context: Context, wanted: AuditFilter, limit: int, before: int | None
) -> Page[AuditEntry]:
    """Return a page of the audit trail, the newest first."""
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        return page_of(audit.newest(tx, wanted, limit + 1, before), limit, lambda x: x.id)


def spec_changes(
    context: Context, spec_id: int | None, limit: int, before: int | None
) -> Page[AuditEntry]:
    """Return a page of the changes to one spec or to all, the newest first."""
    context.require(Action.READ_CATALOGUE)
    with context.db.read() as tx:
        subject = None if spec_id is None else str(shelving.require_specs(tx, [spec_id])[0].id)
        found = audit.newest(tx, AuditFilter("spec", subject), limit + 1, before)
        return page_of(found, limit, lambda x: x.id)


def add(context: Context, form: NewSpec, by: str, reason: str | None) -> Spec:
    """Store a spec that an operator describes, and return it with its id."""
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        platforms.register(tx, [lookups.require_platform(context, tx, form.platform)])
        abilities = platforms.get(tx, form.platform, lock=True).abilities
        if abilities and (unsupported := form.kinds - set(abilities.kinds)):
            raise Refused(f"{form.platform} does not run {min(unsupported)} jobs")
        new = form.spec(frozenset(abilities.kinds if abilities else BATCH_KINDS))
        if existing := specs.search(tx, platform=new.platform, **new.key._asdict()):
            raise Refused(
                f"that queue already has {quoted(new.source_id)}, as the spec {existing[0].id}"
            )
        return spec_edits.add(tx, [new], by, reason)[0]


def sync(
    context: Context, platform: str | None, timeout: float | None
) -> Waiting[list[SyncReport]]:
    """Request a spec sync of one platform, or of all, and return the reports.

    Raise `WaitTimeout` if any platform has not finished a new sync within `timeout`.
    """
    context.require(Action.ADMINISTER)
    with context.db.write() as tx:
        if platform is None:
            known = lookups.known_platforms(tx, context.config).values()
            names = [each.name for each in known if not each.retired]
        else:
            names = [lookups.require_platform(context, tx, platform).name]
        for name in names:
            # Schedule it even if it is already due. A sync that is just starting may have begun
            # before this request, and its report would not count.
            duties.schedule(tx, WakeUp(Duty.SYNC, name), tx.now)
    asked_at = tx.now
    context.wake(WakeUp(Duty.SYNC, name) for name in names)

    for pause in pauses(timeout):
        yield pause
        with context.db.read() as tx:
            stored = platforms.every(tx)
        latest = [stored[name].last_sync for name in names if name in stored]
        fresh = {each.platform: each for each in latest if each and each.at >= asked_at}
        if len(fresh) == len(names):
            return list(fresh.values())
    late = [name for name in names if name not in fresh]
    unserved = [name for name in late if name not in stored or not stored[name].served(tx.now)]
    hint = f"; no worker serves {', '.join(unserved)}" if unserved else ""
    raise WaitTimeout(f"{', '.join(late)} did not sync in time{hint}")
