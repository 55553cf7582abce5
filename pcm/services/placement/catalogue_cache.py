"""Keeps the specs, scenes, data copies and abilities in memory for as long as nobody edits them."""

from collections import defaultdict
from dataclasses import dataclass, field

from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Spec
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.state import PlatformRecord
from pcm.domain.reasons import Reason
from pcm.store import access, catalogue_edits, copies, platforms, specs
from pcm.store.database import Transaction


@dataclass(frozen=True)
class Catalogue:
    access: Access
    specs: dict[str, list[Spec]]
    """Each platform's specs. The next three are by platform as well."""
    copies: dict[str, dict[str, str]]
    abilities: dict[str, Abilities | None]
    searches: dict[object, dict[object, list[Spec] | Reason]] = field(default_factory=dict)
    rankings: dict[object, list[Spec]] = field(default_factory=dict)
    """What `Candidates` keeps between passes."""

    def capacity_of(self, platform: PlatformRecord) -> PlatformCapacity:
        """Return the platform with its part of the catalogue, and nothing in use."""
        name = platform.name
        # A search that finds nothing quotes the notes of the last sync.
        notes = platform.last_sync.set_aside if platform.last_sync else ()
        searches = self.searches.setdefault((name, notes), {})
        return PlatformCapacity(
            platform, self.specs.get(name, ()), self.copies.get(name, {}), searches
        )


# A revision is random, so one cache can serve every installation that this process uses.
_latest: dict[str, Catalogue] = {}


def catalogue(tx: Transaction, revision: str) -> Catalogue:
    """Return the catalogue at this revision, which the transaction has read, or a later one."""
    if found := _latest.get(revision):
        return found
    specs_on: defaultdict[str, list[Spec]] = defaultdict(list)
    for spec in specs.search(tx):
        specs_on[spec.platform].append(spec)
    copies_on: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for copy in copies.every(tx):
        copies_on[copy.platform][copy.key] = copy.reference
    scenes = Access(access.all_scenes(tx))
    found = Catalogue(scenes, dict(specs_on), dict(copies_on), platforms.abilities(tx))
    if catalogue_edits.revision(tx) == revision:
        forget()
        _latest[revision] = found
    return found


def forget() -> None:
    _latest.clear()
