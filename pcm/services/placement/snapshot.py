"""Reads what placing decides on: platforms, the catalogue, quotas, usage and reservations.

Quotas and usage are read only for the users, organisations and platforms that a caller asks about.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial

from pcm.config import Config
from pcm.domain.billing.quota import Measure, Scope
from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.fast_records import copy_with
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.records import JobRecord
from pcm.domain.placement.consumption import Owner, owners_of
from pcm.domain.placement.decisions import Placement
from pcm.domain.placement.fit import Request
from pcm.domain.placement.reservations import Reservations
from pcm.domain.placement.strategies import Strategy
from pcm.domain.platforms.gates import Gate, Size
from pcm.domain.platforms.state import PlatformRecord
from pcm.services.placement import catalogue_cache
from pcm.services.placement.catalogue_cache import Catalogue
from pcm.services.shared import lookups, metering
from pcm.store import access, gates, platforms, quotas, reservations, usage
from pcm.store.database import Transaction


class Snapshot:
    """Fills in a `Placement`. Until `measure` is called, it is as if nothing were running."""

    def __init__(
        self,
        tx: Transaction,
        config: Config,
        stored_platforms: Mapping[str, PlatformRecord],
        catalogue: Catalogue,
        all_gates: Sequence[Gate] | None = None,
    ) -> None:
        """The platforms must have been read before the catalogue's revision, or together with it.

        In the other order, a first sync that committed between the two reads would make its
        platform look synced but without specs, and jobs would be refused.
        """
        self._tx, self._gates = tx, all_gates
        known = lookups.with_configured(stored_platforms, config)
        self.placement = Placement(
            {name: catalogue.capacity_of(each) for name, each in known.items()},
            catalogue.access,
            QuotaChecker((), {}, tx.now),
            tx.now,
            Reservations(tx.now, partial(usage.occupants, tx)),
            catalogue.rankings,
        )
        self._with_quotas: set[str] = set()
        self._measured: set[Owner] = set()
        self._counted: set[str] = set()

    @classmethod
    def read(cls, tx: Transaction, config: Config) -> "Snapshot":
        records, revision = platforms.without_abilities(tx)
        catalogue = catalogue_cache.catalogue(tx, revision)
        stored = {x.name: copy_with(x, abilities=catalogue.abilities.get(x.name)) for x in records}
        return cls(tx, config, stored, catalogue)

    def load_quotas(self, names: Iterable[str]) -> None:
        """Read the quotas of these users and organisations, and the defaults."""
        if new := {"", *names} - self._with_quotas:
            self._with_quotas |= new
            self.placement.quota_checker.add_quotas(quotas.of_subjects(self._tx, list(new)))

    def requests(self, jobs: Sequence[tuple[JobRecord, JobSpec]]) -> list[Request]:
        """Return what placing needs to know of each job, in the same order."""
        self.load_quotas(x.name for job, _ in jobs for x in owners_of(job.user, job.org))
        # Memberships matter to placing only through scenes.
        users = [job.user for job, _ in jobs] if self.placement.access.has_scenes else []
        memberships = access.memberships(self._tx, users) if users else {}
        return [
            Request(
                document=document,
                user=job.user,
                org=job.org,
                memberships=memberships.get(job.user, frozenset()),
                rejections=job.rejections,
                left=job.left,
            )
            for job, document in jobs
        ]

    def measure(self, owners: Collection[Owner]) -> None:
        """Read the usage and reservations of these owners, and of every platform.

        Call it for a job's user and organisation before anything is admitted for either.
        """
        new = set(owners) - self._measured
        if not self._measured and new:
            new |= {Owner("platform", name) for name in self.placement.capacities}
            self._measure_platforms()
        if not new:
            return
        self._measured |= new
        self.load_quotas(name for level, name in new if level in ("user", "org"))
        for scope in Scope:
            self._measure_subjects(scope, [name for level, name in new if level == scope])
        self.placement.reservations.load(reservations.of_owners(self._tx, new))

    def measure_loads(self, documents: Iterable[JobSpec]) -> None:
        """Count the attempts on every platform, if one of these jobs' strategies compares them."""
        if any(each.strategy in (Strategy.LEAST_LOADED, Strategy.WEIGHTED) for each in documents):
            self._count_attempts(self.placement.capacities)

    def _measure_subjects(self, scope: Scope, names: Sequence[str]) -> None:
        checker = self.placement.quota_checker
        measures = {name: {x.measure for x in checker.limits(scope, name)} for name in names}
        limited = [name for name in names if measures[name]]
        budgeted = [name for name in limited if Measure.BUDGET in measures[name]]
        used = metering.measure_subjects(self._tx, scope, limited, budgeted)
        checker.add_usage(used, only={(scope, name) for name in limited})

    def _measure_platforms(self) -> None:
        capacities = self.placement.capacities
        for gate in gates.every(self._tx) if self._gates is None else self._gates:
            if capacity := capacities.get(gate.platform):
                capacity.gates = [*capacity.gates, gate]
        for each in usage.unanswered(self._tx):
            size = partial(Size.of, each.spec, each.nodes, each.cpu, each.memory_bytes)
            capacities[each.platform].count_unanswered(each.kind, size, each.attempts)
        self._count_attempts(
            name for name, each in capacities.items() if each.limits or each.platform.max_active
        )

    def _count_attempts(self, platform_names: Iterable[str]) -> None:
        if new := set(platform_names) - self._counted:
            self._counted |= new
            for name, total, attempts in usage.platform_totals(self._tx, list(new)):
                self.placement.capacities[name].count_active(total, attempts)
