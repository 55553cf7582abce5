"""Specs that an operator lists in `pcm.yaml`, for a platform that has no list of its own."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from pcm.domain import cards
from pcm.domain.catalogue.offers import Offer
from pcm.domain.kinds import Kind
from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import Amount, Cores, Count, Form, Label, Size
from pcm.domain.quantities import format_bytes


class ConfiguredSpec(Form):
    queue: Label
    card: Label | None = None
    cards: Annotated[Count, Field(ge=0)] = 0
    cpu: Annotated[Cores, Field(gt=0)]
    memory: Annotated[Size, Field(gt=0)]
    shared_memory: Size | None = None
    price: Amount | None = None

    @property
    def source_id(self) -> str:
        """An id built from the size, so that reordering the list changes no spec's id."""
        card = f"{self.cards}x{self.card.upper()}-" if self.card else ""
        shared = f"-shm{format_bytes(self.shared_memory)}" if self.shared_memory else ""
        return f"{card}{self.cpu:g}cpu-{format_bytes(self.memory)}{shared}"

    def offer(self, kinds: Iterable[Kind]) -> Offer:
        card = cards.identify_card(self.card) if self.card else None
        return Offer(
            source_id=self.source_id,
            kinds=frozenset(kinds),
            queue=self.queue,
            accelerator=card.accelerator if card else cards.CPU,
            card=card.name if card else None,
            cards=self.cards,
            cpu=self.cpu,
            memory_bytes=self.memory,
            card_memory_bytes=card.memory_bytes if card else None,
            shared_memory_bytes=self.shared_memory,
            max_nodes=1,
            price=self.price,
        )

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.cards and not self.card:
            raise FieldError("needs a card beside it, such as A100", "cards")
        if self.card and not self.cards:
            raise FieldError("needs a number of cards beside it", "card")
        if (self.shared_memory or 0) > self.memory:
            raise FieldError("cannot be more than memory", "shared_memory")
        return self


def _refuse_duplicates(specs: tuple[ConfiguredSpec, ...]) -> tuple[ConfiguredSpec, ...]:
    seen = set()
    for position, spec in enumerate(specs):
        if (spec.queue, spec.source_id) in seen:
            raise FieldError("repeats the queue and size of an earlier entry", position)
        seen.add((spec.queue, spec.source_id))
    return specs


ConfiguredSpecs = Annotated[tuple[ConfiguredSpec, ...], AfterValidator(_refuse_duplicates)]
