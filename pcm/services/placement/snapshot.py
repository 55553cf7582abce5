"""Gathering the world that placement decides on."""

from collections import defaultdict
from collections.abc import Sequence

from pcm.config import Config
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Spec
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import JobRecord
from pcm.domain.placement.decisions import Placement
from pcm.domain.placement.fit import Request
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.services.shared import lookups, metering
from pcm.store import access, copies, platforms, quotas, specs
from pcm.store.database import Transaction
from pcm.store.usage import ActiveUsage


def without_usage(tx: Transaction, config: Config) -> Placement:
    """As if nothing were running: enough to tell what could ever run."""
    quota_checker = QuotaChecker(quotas.every(tx), {}, tx.now)
    return Placement(_capacities(tx, config), Access(access.all_scenes(tx)), quota_checker, tx.now)


def with_usage(tx: Transaction, config: Config, active_usage: Sequence[ActiveUsage]) -> Placement:
    """With what is running: enough to tell what can run now."""
    capacities = _capacities(tx, config)
    for holding in active_usage:
        capacity = capacities[holding.use.platform]
        capacity.active += holding.attempts
        capacity.unanswered[holding.use.kind] += holding.unanswered
    gates = platforms.all_gates(tx)
    for name, capacity in capacities.items():
        capacity.gates = {gate.kind: gate for gate in gates if gate.platform == name}
    quota_checker = metering.quota_checker(tx, quotas.every(tx), active_usage)
    return Placement(capacities, Access(access.all_scenes(tx)), quota_checker, tx.now)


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


def _capacities(tx: Transaction, config: Config) -> dict[str, PlatformCapacity]:
    # Platforms first: if a sync commits between the reads, none may seem synced and yet bare.
    records = lookups.known_platforms(tx, config)
    offered: defaultdict[str, list[Spec]] = defaultdict(list)
    for spec in specs.search(tx):
        offered[spec.platform].append(spec)
    held: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for copy in copies.every(tx):
        held[copy.platform][copy.key] = copy.reference
    return {
        name: PlatformCapacity(each, offered[name], held[name]) for name, each in records.items()
    }
