"""Gathering the world that placement decides on."""

from collections import defaultdict
from collections.abc import Sequence

from pcm.config import Config
from pcm.domain.billing.accounts import Accounts
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import JobRecord
from pcm.domain.placement.decisions import Placement
from pcm.domain.placement.fit import Request
from pcm.domain.placement.venue import Venue
from pcm.domain.platforms.standing import PlatformRecord
from pcm.services.billing import metering
from pcm.store import access, copies, platforms, quotas, specs
from pcm.store.database import Transaction
from pcm.store.usage import Holding


def at_rest(tx: Transaction, config: Config) -> Placement:
    """As if nothing were running: enough to tell what could ever run."""
    accounts = Accounts(quotas.every(tx), {}, tx.now)
    return Placement(_venues(tx, config), Access(access.all_scenes(tx)), accounts, tx.now)


def current(tx: Transaction, config: Config, holdings: Sequence[Holding]) -> Placement:
    """With what is running: enough to tell what can run now."""
    venues = _venues(tx, config)
    for holding in holdings:
        venue = venues[holding.use.platform]
        venue.active += holding.attempts
        venue.unanswered[holding.use.kind] += holding.unanswered
    gates = platforms.all_gates(tx)
    for name, venue in venues.items():
        venue.gates = {gate.kind: gate for gate in gates if gate.platform == name}
    accounts = metering.accounts(tx, quotas.every(tx), holdings)
    return Placement(venues, Access(access.all_scenes(tx)), accounts, tx.now)


def requests(tx: Transaction, jobs: Sequence[tuple[JobRecord, JobSpec]]) -> list[Request]:
    memberships = access.memberships(tx, (job.user for job, _ in jobs))
    return [
        Request(
            document=document,
            user=job.user,
            org=job.org,
            memberships=memberships[job.user],
            rejections=job.rejections,
            left=job.left,
        )
        for job, document in jobs
    ]


def known(tx: Transaction, config: Config) -> dict[str, PlatformRecord]:
    """The stored platforms, and configured ones whose workers have yet to say anything."""
    stored = platforms.every(tx)
    fresh = {
        each.name: each
        for each in configured(config)
        if each.name not in stored or stored[each.name].retired
    }
    return dict(sorted((stored | fresh).items()))


def configured(config: Config) -> list[PlatformRecord]:
    return [
        PlatformRecord(name=name, type=settings.type, cluster_id=settings.cluster_id or name)
        for name, settings in config.platforms.items()
    ]


def _venues(tx: Transaction, config: Config) -> dict[str, Venue]:
    # Platforms first: if a sync commits between the reads, none may seem synced and yet bare.
    records = known(tx, config)
    offered: defaultdict[str, list[Spec]] = defaultdict(list)
    for spec in specs.search(tx):
        offered[spec.platform].append(spec)
    held: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for copy in copies.every(tx):
        held[copy.platform][copy.key] = copy.reference
    return {name: Venue(each, offered[name], held[name]) for name, each in records.items()}
