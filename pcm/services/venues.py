"""Gathering what placement needs to know about the platforms."""

from collections import Counter
from itertools import groupby
from operator import attrgetter

from pcm.config import Config
from pcm.domain.placement import Venue
from pcm.domain.standing import PlatformRecord
from pcm.store import attempts, platforms, specs
from pcm.store.database import Transaction


def catalogue(tx: Transaction, config: Config) -> dict[str, Venue]:
    """Each platform with its specs: enough to tell what could ever run."""
    by_platform = attrgetter("platform")
    offered = groupby(sorted(specs.search(tx), key=by_platform), by_platform)
    own = {name: list(group) for name, group in offered}
    return {name: Venue(each, own.get(name, ())) for name, each in known(tx, config).items()}


def current(tx: Transaction, config: Config) -> dict[str, Venue]:
    """The same with each platform's load: enough to tell what can run now."""
    venues = catalogue(tx, config)
    live, unanswered = attempts.usage(tx)
    gates = platforms.all_gates(tx)
    for name, venue in venues.items():
        venue.active = live[name]
        venue.unanswered = unanswered.get(name, Counter())
        venue.gates = {gate.kind: gate for gate in gates if gate.platform == name}
    return venues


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
