"""Reads what placing decides on: platforms, specs, data copies, scenes, quotas and usage."""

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
    """Return the installation as if nothing were running, to tell whether a job could ever run."""
    quota_checker = QuotaChecker(quotas.every(tx), {}, tx.now)
    return Placement(_capacities(tx, config), Access(access.all_scenes(tx)), quota_checker, tx.now)


def with_usage(tx: Transaction, config: Config, active_usage: Sequence[ActiveUsage]) -> Placement:
    """Return the installation with what is running, to tell whether a job can start now."""
    capacities = _capacities(tx, config)
    for used in active_usage:
        capacity = capacities[used.use.platform]
        capacity.active += used.attempts
        capacity.unanswered[used.use.kind] += used.unanswered
    gates = platforms.all_gates(tx)
    for name, capacity in capacities.items():
        capacity.gates = {gate.kind: gate for gate in gates if gate.platform == name}
    quota_checker = metering.quota_checker(tx, quotas.every(tx), active_usage)
    return Placement(capacities, Access(access.all_scenes(tx)), quota_checker, tx.now)


def requests(tx: Transaction, jobs: Sequence[tuple[JobRecord, JobSpec]]) -> list[Request]:
    """Return what placing needs to know of each job, in the same order."""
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
    # Platforms are read before specs. In the other order, a first sync that committed between the
    # two reads would make its platform look synced but without specs, and jobs would be refused.
    records = lookups.known_platforms(tx, config)
    specs_on: defaultdict[str, list[Spec]] = defaultdict(list)
    for spec in specs.search(tx):
        specs_on[spec.platform].append(spec)
    copies_on: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for copy in copies.every(tx):
        copies_on[copy.platform][copy.key] = copy.reference
    return {
        name: PlatformCapacity(each, specs_on[name], copies_on[name])
        for name, each in records.items()
    }
