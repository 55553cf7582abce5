"""Applies a job's strategy, to choose among the platforms that could all take it now."""

from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction

from pcm.domain.jobs.document import JobSpec
from pcm.domain.placement.candidates import Option
from pcm.domain.placement.strategies import Strategy, apportion


def choose(document: JobSpec, options: Sequence[Option], replicas_on: Counter[str]) -> Option:
    """Return the option that the job's strategy prefers.

    `options` has one entry for each platform, the cheapest first. Under `least-loaded`, that order
    breaks ties. `replicas_on` counts the job's other replicas by platform.
    """
    match document.strategy:
        case Strategy.CHEAPEST:
            return options[0]
        case Strategy.ORDERED:
            order = document.platforms or ()
            return min(options, key=lambda option: order.index(option.platform))
        case Strategy.LEAST_LOADED:
            by_platform = loads(options)
            return min(options, key=lambda option: by_platform[option.platform])
        case Strategy.WEIGHTED:
            return _choose_by_weight(
                document.weights or {}, document.replica_count, options, replicas_on
            )


def loads(options: Sequence[Option]) -> dict[str, Fraction]:
    """Return the load of each option's platform, as `least-loaded` compares them."""
    relative = all(option.capacity.platform.max_active for option in options)
    return {option.platform: option.capacity.load(relative=relative) for option in options}


def _choose_by_weight(
    weights: Mapping[str, int], replicas: int, options: Sequence[Option], replicas_on: Counter[str]
) -> Option:
    """Return the option on the platform that is furthest below its share.

    The weight of a platform that is not among `options` is divided among those that are.
    """
    by_name = {option.platform: option for option in options}
    usable = {name: weight for name, weight in weights.items() if name in by_name}
    if replicas == 1:
        # A single replica cannot be divided, so the platforms' counts of active attempts are kept
        # in proportion instead. The job goes where (active + 1/2) / weight is lowest.
        fullness = {
            name: Fraction(2 * by_name[name].capacity.active + 1, usable[name]) for name in usable
        }
        return by_name[min(fullness, key=fullness.__getitem__)]
    on_unusable = sum(count for name, count in replicas_on.items() if name not in usable)
    shares = apportion(replicas - on_unusable, usable)
    return by_name[max(shares, key=lambda name: shares[name] - replicas_on[name])]
