from decimal import Decimal

import pytest
from pydantic import TypeAdapter, ValidationError

from pcm.platforms import Kind
from pcm.platforms.configured_specs import ConfiguredSpecs

SPEC = {"queue": "q", "card": "a100-80g", "cards": "2", "cpu": "16", "memory": "128Gi"}
read = TypeAdapter(ConfiguredSpecs).validate_python


def test_an_entry_becomes_an_offer_whose_id_ignores_its_price():
    offer = read([SPEC | {"price": "1.5"}])[0].offer([Kind.TRAIN])
    assert (offer.accelerator, offer.card, offer.cards, offer.cpu) == ("GPU", "A100", 2, 16)
    assert (offer.memory_bytes, offer.card_memory_bytes) == (128 * 2**30, 80 * 2**30)
    assert offer.price == Decimal("1.5")
    assert offer.source_id == read([SPEC])[0].source_id


@pytest.mark.parametrize(
    ("entries", "reason"),
    [
        ([SPEC | {"memory": "128"}], "needs a unit"),
        ([SPEC | {"shared_memory": "129Gi"}], "more than memory"),
        ([SPEC | {"card": None}], "needs a card"),
        ([SPEC | {"cards": None}], "needs a number of cards"),
        ([SPEC, SPEC | {"price": 1}], "repeats"),
    ],
)
def test_a_size_that_makes_no_sense_is_refused(entries, reason):
    with pytest.raises(ValidationError, match=reason):
        read(entries)
