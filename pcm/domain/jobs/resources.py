"""The `resources` of a job document: what the job needs on each node."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from pcm.domain.cards import ACCELERATORS, CPU, identify_card, known_card
from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import (
    Cores,
    Count,
    Flag,
    Form,
    Label,
    Size,
    one_of,
)

MAX_CARDS = 1024
MAX_NODES = 10_000


class Resources(Form):
    """What a job needs on each node. `cards` is exact, and the other sizes are minimums."""

    card: Label | None = None
    """The model of card, such as `A100`."""
    accelerator: Annotated[str, one_of({name: name for name in ACCELERATORS})] | None = None
    """The family of card, such as `GPU` or `NPU`, or `CPU` for no cards."""
    spec: Annotated[Count, Field(ge=1)] | None = None
    """The id of the one spec in the catalogue that the job must use."""
    cards: Annotated[Count, Field(ge=0, le=MAX_CARDS)] | None = None
    cpu: Annotated[Cores, Field(gt=0)] | None = None
    memory: Annotated[Size, Field(gt=0)] | None = None
    card_memory: Annotated[Size, Field(gt=0)] | None = None
    nodes: Annotated[Count, Field(ge=1, le=MAX_NODES)] = 1
    internet: Flag | None = None
    """True if the job must reach the internet. None asks for it wherever there is a choice."""

    @property
    def card_count(self) -> int:
        """The cards on each node: `cards`, or else 1 if another field asks for a card, or 0."""
        return int(self._wants_card()) if self.cards is None else self.cards

    def meaning(self) -> tuple[object, ...]:
        """Return a value that is equal for two ways of writing the same request."""
        card = identify_card(self.card) if self.card else None
        accelerator = self.accelerator or (card and card.accelerator)
        # A spec has its own number of cards, so the default count does not apply with one.
        cards = self.cards if self.spec else self.card_count
        minimums = (self.cpu, self.memory, self.card_memory)
        return (card, accelerator, self.spec, cards, minimums, self.nodes, self.internet)

    def _wants_card(self) -> bool:
        return bool(self.card or self.card_memory or self.accelerator not in (None, CPU))

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.cards == 0 and self._wants_card():
            raise FieldError(
                "cannot be 0 when card, card_memory or accelerator asks for a card", "cards"
            )
        if self.accelerator == CPU and (self.cards or self._wants_card()):
            raise FieldError(
                "cannot be CPU when card, cards or card_memory asks for a card", "accelerator"
            )
        card = known_card(self.card) if self.card and self.accelerator else None
        if card and card.accelerator != self.accelerator:
            cause = f"the card {card.name} is {card.accelerator}, not {self.accelerator}"
            raise FieldError(cause, "accelerator")
        return self
