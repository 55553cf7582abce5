"""A platform's specs, data, limits and gates, as placement sees them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction
from functools import cached_property, partial
from operator import attrgetter
from typing import NamedTuple

from pcm.domain import cards
from pcm.domain.catalogue.specs import Spec
from pcm.domain.kinds import Kind
from pcm.domain.placement.consumption import Consumption, millicores
from pcm.domain.platforms.gates import ANY_SIZE, Gate, Size
from pcm.domain.platforms.state import PlatformRecord
from pcm.domain.quantities import describe_bytes
from pcm.domain.reasons import Code, Reason


class PlatformLimit(NamedTuple):
    """The most cards, cores or memory that PCM's attempts may take up on a platform."""

    name: str
    amount: int
    measure: Callable[[Consumption], int]
    """Gives how much of the limit an attempt takes up."""
    code: Code
    description: str
    """Words such as `east's max_cards of 64`."""
    show: Callable[[int], str] = str
    """Writes an amount for people."""


@dataclass
class PlatformCapacity:
    """One platform during a placing pass. The counts grow as the pass admits jobs."""

    platform: PlatformRecord
    specs: Sequence[Spec] = ()
    copies: Mapping[str, str] = field(default_factory=dict)
    """The references of the registered data that the platform has, by `DataCopy.key`."""
    searches: dict[object, list[Spec] | Reason] = field(default_factory=dict)
    """The results of earlier searches of `specs`. They last for as long as the catalogue does."""
    gates: Sequence[Gate] = ()
    active: int = 0
    """How many of PCM's attempts are active on the platform."""
    used: Counter[str] = field(default_factory=Counter)
    """How much of each of `limits` those attempts take up, by the limit's name."""
    unanswered: Counter[tuple[Kind, Size]] = field(default_factory=Counter)
    """For each gate, how many attempts are waiting for the answer to their first create."""

    @cached_property
    def limits(self) -> list[PlatformLimit]:
        """The limits from the platform's `max_cards`, and from the capacity that it reports."""
        return list(_limits_of(self.platform))

    @cached_property
    def counts_by_card(self) -> bool:
        """Whether one model of card can run out while another is free."""
        return isinstance(self.platform.max_cards, dict) or self.platform.capacity is not None

    def check_alone(self, consumption: Consumption) -> Reason | None:
        """Return why the attempt would not fit even if nothing else were running, or None."""
        for limit in self.limits:
            if limit.measure(consumption) > limit.amount:
                return Reason(Code.OVER_LIMIT, f"the job alone exceeds {limit.description}")
        return None

    def closed_gate(self, kind: Kind, size: Callable[[], Size], now: datetime) -> Gate | None:
        """Return a closed gate that such a job must pass, or None."""
        return next((gate for gate in self._gates(kind, size) if gate.obstacle(now)), None)

    def backlogged_gate(self, kind: Kind, size: Callable[[], Size]) -> Gate | None:
        """Return a gate that such a job must pass and whose window is full, or None."""
        return next((gate for gate in self._gates(kind, size) if self.window_left(gate) <= 0), None)

    def window_left(self, gate: Gate) -> int:
        return gate.window - self.unanswered[gate.kind, gate.size]

    def load(self, *, relative: bool) -> Fraction:
        """Return the number of active attempts, as a share of `max_active` if `relative`."""
        return Fraction(self.active, (relative and self.platform.max_active) or 1)

    def count_active(self, consumption: Consumption, attempts: int = 1) -> None:
        """Count this many more attempts, which together have this consumption."""
        self.active += attempts
        for limit in self.limits:
            self.used[limit.name] += limit.measure(consumption)

    def count_unanswered(self, kind: Kind, size: Callable[[], Size], attempts: int = 1) -> None:
        for gate in self._gates(kind, size):
            self.unanswered[kind, gate.size] += attempts

    @cached_property
    def all_gates(self) -> list[Gate]:
        """The stored gates, and a new main gate for each kind of job that has none."""
        stored = {gate.kind for gate in self.gates if gate.size == ANY_SIZE}
        new = (Gate(platform=self.platform.name, kind=kind) for kind in Kind if kind not in stored)
        return [*self.gates, *new]

    def _gates(self, kind: Kind, size: Callable[[], Size]) -> Iterator[Gate]:
        """Yield the gates that a job must pass. Its size is worked out only if that matters."""
        for gate in self.all_gates:
            if gate.kind is kind and (not gate.size.nodes or size().is_at_least(gate.size)):
                yield gate


def _limits_of(platform: PlatformRecord) -> Iterator[PlatformLimit]:
    name, most, capacity = platform.name, platform.max_cards, platform.capacity
    if isinstance(most, int):
        description = f"{name}'s max_cards of {most}"
        yield PlatformLimit("max_cards", most, attrgetter("cards"), Code.MAX_CARDS, description)
    for card, amount in most.items() if isinstance(most, dict) else ():
        measure, description = partial(_cards_of, card), f"{name}'s max_cards of {amount} x {card}"
        yield PlatformLimit(f"max_cards {card}", amount, measure, Code.MAX_CARDS, description)
    if capacity is None:
        return
    for card, amount in capacity.cards.items():
        measure, description = partial(_cards_of, card), f"{name}'s {amount} x {card}"
        yield PlatformLimit(f"cards {card}", amount, measure, Code.MAX_CARDS, description)
    for field_name, amount, show in (
        ("millicores", millicores(capacity.cpu), lambda each: f"{each / 1000:g} CPU"),
        ("memory_bytes", capacity.memory_bytes or 0, describe_bytes),
    ):
        if amount:
            description = f"{name}'s {show(amount)}" + " of memory" * (show is describe_bytes)
            yield PlatformLimit(
                field_name, amount, attrgetter(field_name), Code.NO_CAPACITY, description, show
            )


def _cards_of(card: str, consumption: Consumption) -> int:
    return consumption.cards if cards.is_match(card, consumption.card) else 0
