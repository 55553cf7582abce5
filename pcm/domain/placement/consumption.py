"""What an attempt takes up, and the names of the limits that it counts against."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple, Self

from pcm.domain.billing.quota import UsageKey
from pcm.domain.catalogue.specs import Spec

Level = Literal["user", "org", "platform", "sweep"]


class Owner(NamedTuple):
    """A user, organisation, platform or sweep, each of which can limit what runs."""

    level: Level
    name: str


class Bottleneck(NamedTuple):
    """One thing that a job may have to wait for, such as a platform's `max_cards`."""

    owner: Owner
    name: str


class Consumption(NamedTuple):
    """What one attempt takes up, over all of its nodes."""

    use: UsageKey
    card: str | None
    cards: int
    millicores: int
    """The thousandths of a core that the job asked for. Whole numbers add up without error."""
    memory_bytes: int

    @classmethod
    def of(
        cls, use: UsageKey, spec: Spec, nodes: int, cpu: float | None, memory_bytes: int | None
    ) -> Self:
        """Return it for a job that asks for these cores and this memory on each node."""
        cores, memory = millicores(cpu) * nodes, (memory_bytes or 0) * nodes
        return cls(use, spec.card, spec.cards * nodes, cores, memory)


class Occupant(NamedTuple):
    """A live attempt, with what is known of when it will end."""

    consumption: Consumption
    started_at: datetime | None
    """None if it has yet to start."""
    max_runtime: timedelta | None


def millicores(cpu: float | None) -> int:
    return round((cpu or 0) * 1000)


def owners_of(user: str, org: str | None, platform: str | None = None) -> list[Owner]:
    """Return the owners of the limits on such a job, the narrowest first."""
    named: dict[Level, str | None] = {"user": user, "org": org, "platform": platform}
    return [Owner(level, name) for level, name in named.items() if name is not None]
