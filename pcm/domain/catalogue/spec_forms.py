"""Validates an operator's description of a spec, for adding one or for searching."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from pcm.domain import cards as card_table
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs.resources import MAX_CARDS, MAX_NODES
from pcm.domain.kinds import KIND_ALIASES, Kind
from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import Amount, Cores, Count, Flag, Form, Label, Size, one_of

_JobKind = Annotated[Kind, one_of({kind.value: kind for kind in Kind} | KIND_ALIASES)]
_SHELF_SPELLINGS = {
    name: each for each in Shelf for name in (each.value, each.value.replace("_", "-"))
}


class _SpecDescription(Form):
    centre: Label | None = None
    queue: Label | None = None
    accelerator: Annotated[Label, AfterValidator(card_table.identify_accelerator)] | None = None
    card: Label | None = None
    cards: Annotated[Count, Field(ge=0, le=MAX_CARDS)] | None = None
    cpu: Cores | None = None
    memory: Size | None = None
    card_memory: Size | None = None
    shared_memory: Size | None = None
    internet: Flag | None = None

    def columns(self) -> dict[str, Any]:
        """Return the values that were given, under the names of the fields of `Spec`."""
        card = card_table.identify_card(self.card) if self.card else None
        memory_in_name = card_table.memory_in_name(self.card)
        values = {
            "centre": self.centre,
            "queue": self.queue,
            "accelerator": self.accelerator,
            "card": card and card.name,
            "cards": self.cards,
            "cpu": self.cpu,
            "memory_bytes": self.memory,
            "card_memory_bytes": memory_in_name if self.card_memory is None else self.card_memory,
            "shared_memory_bytes": self.shared_memory,
            "internet": self.internet,
        }
        return {name: value for name, value in values.items() if value is not None}


class SpecFilter(_SpecDescription):
    """A search for specs. Each field that is given must match exactly, even if it is 0."""

    platform: Label | None = None
    source_id: Label | None = None
    id: Annotated[Count, Field(ge=0)] | None = None
    status: Annotated[Shelf, one_of(_SHELF_SPELLINGS)] | None = None
    kind: _JobKind | None = None
    user: Label | None = None
    """Finds the specs that this user may use."""

    def columns(self) -> dict[str, Any]:
        own = ("platform", "source_id", "id", "status")
        return super().columns() | {name: getattr(self, name) for name in own}


class NewSpec(_SpecDescription):
    """A spec that an operator adds by hand."""

    platform: Label
    source_id: Label
    kinds: Annotated[
        frozenset[_JobKind], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)
    ] = frozenset()
    max_nodes: Annotated[Count, Field(ge=1, le=MAX_NODES)] | None = None
    price: Amount | None = None
    """The price for one node and one hour, in the installation's unit."""
    detail: dict[Label, Label] = Field(default_factory=dict, max_length=32)

    def spec(self, default_kinds: frozenset[Kind]) -> Spec:
        """Return the unverified spec to store. It has `default_kinds` if none were given."""
        card = card_table.identify_card(self.card) if self.card else None
        implied: dict[str, Any] = {
            "cards": int(self._has_cards()),
            "accelerator": (card and card.accelerator) if self._has_cards() else card_table.CPU,
            "card_memory_bytes": card and card.memory_bytes,
        }
        return Spec(
            id=0,
            platform=self.platform,
            source_id=self.source_id,
            kinds=self.kinds or default_kinds,
            max_nodes=self.max_nodes,
            detail=self.detail,
            status=Shelf.UNVERIFIED,
            synced=False,
            unit_price=self.price,
            priced_by_operator=self.price is not None,
            **(implied | self.columns()),
        )

    def _has_cards(self) -> bool:
        return bool(self.card or self.accelerator not in (None, card_table.CPU))

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.accelerator not in (None, *card_table.ACCELERATORS):
            raise FieldError(f"expected one of {', '.join(card_table.ACCELERATORS)}", "accelerator")
        if self.cards == 0 and self._has_cards():
            raise FieldError("cannot be 0 when card or accelerator names a card", "cards")
        if not self._has_cards() and (self.cards or self.card_memory):
            raise FieldError("name the card, or at least its accelerator", "card")
        card = card_table.identify_card(self.card) if self.card else None
        if card and self.accelerator == card_table.CPU:
            raise FieldError("cannot be CPU when card is given", "accelerator")
        if card and card.accelerator and self.accelerator not in (None, card.accelerator):
            cause = f"the card {card.name} is {card.accelerator}, not {self.accelerator}"
            raise FieldError(cause, "accelerator")
        if not self._has_cards() and self.cpu is None:
            raise FieldError("a spec with no card needs its number of cores", "cpu")
        for name in ("cpu", "memory", "card_memory"):
            if getattr(self, name) == 0:
                raise FieldError("must be more than 0", name)
        return self
