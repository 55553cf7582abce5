"""Adds the flavours of notebooks to the spec list. They are not the flavours of training."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AliasChoices, Field

from pcm.domain import cards
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.kinds import Kind
from pcm.platforms.errors import PlatformError, Unavailable, Unreachable
from pcm.platforms.lenient import Identifier, Many, Maybe, name_in, read
from pcm.platforms.messages import Request
from pcm.platforms.modelarts.api import Api
from pcm.platforms.modelarts.error_codes import ABOUT_NOTEBOOK_FLAVORS
from pcm.platforms.modelarts.payloads import Payload
from pcm.platforms.modelarts.settings import ModelArtsSettings
from pcm.platforms.modelarts.specs import Name, Quantity, with_cards

_NOTEBOOK = frozenset({Kind.NOTEBOOK})


class _Cards(Payload):
    count: Quantity = Field(validation_alias=AliasChoices("gpu", "npu"))
    memory: Maybe[str] = Field(None, validation_alias=AliasChoices("gpu_memory", "npu_memory"))
    type: Name | None = None


class _Flavor(Payload):
    id: Identifier
    category: Maybe[str] = None
    feature: Maybe[str] = None
    storages: Maybe[list[str]] = None
    vcpus: Maybe[Quantity] = None
    memory_kib: Maybe[Annotated[int, Field(gt=0, lt=2**40)]] = Field(None, alias="memory")
    gpu: Maybe[_Cards] = None
    ascend: Maybe[_Cards] = None


class _Flavors(Payload):
    total: Maybe[int] = None
    data: Many[Any] = Field(validation_alias=AliasChoices("data", "flavors"))


def add_to(training: Feed, api: Api, settings: ModelArtsSettings) -> Feed:
    """Add the flavours that the settings give, or else those that the site lists.

    If the site lacks or refuses that list, each flavour of training stays on offer for notebooks.
    """
    if flavors := settings.notebook_flavors:
        offers = (replace(each.offer(_NOTEBOOK), source_id=each.flavor) for each in flavors)
        return _merged(training, Feed(tuple(offers)))
    try:
        entries = _fetch(api, settings)
    except Unavailable:
        raise
    except PlatformError:
        return training
    return _merged(training, _spec_list(entries, settings))


def _fetch(api: Api, settings: ModelArtsSettings) -> list[Any]:
    query = {"type": "DEDICATED" if settings.pool else "MANAGED"}
    request = Request("GET", api.path("v1", "/notebooks/flavors"), query)
    reply = api.send(request, ABOUT_NOTEBOOK_FLAVORS).parse(_Flavors)
    if len(reply.data) < (reply.total or 0):
        raise Unreachable("the list of notebook flavours ended before its stated length")
    return reply.data


def _spec_list(entries: Sequence[Any], settings: ModelArtsSettings) -> Feed:
    offers, set_aside = [], []
    for number, entry in enumerate(entries, 1):
        flavor = read(_Flavor, entry)
        offer = flavor and _offer(flavor, settings.pool or "")
        if not (flavor and offer):
            label = f"{name_in(entry, 'id') or number!r:.100}"
            set_aside.append(f"notebook flavour {label}: it has no valid id or cards")
        elif _is_usable(flavor, offer, settings):
            offers.append(offer)
    return Feed(tuple(offers), tuple(set_aside))


def _offer(flavor: _Flavor, pool: str) -> Offer | None:
    offer = Offer(
        source_id=flavor.id,
        kinds=_NOTEBOOK,
        queue=pool,
        accelerator=cards.CPU,
        cpu=flavor.vcpus or None,
        memory_bytes=flavor.memory_kib and flavor.memory_kib * 1024,
    )
    for accelerator, installed in ((cards.GPU, flavor.gpu), (cards.NPU, flavor.ascend)):
        if installed and installed.count:
            offer = with_cards(offer, installed.count, installed.type, installed.memory)
            return replace(offer, accelerator=accelerator)
    return offer if flavor.category in (None, "CPU") else None


def _is_usable(flavor: _Flavor, offer: Offer, settings: ModelArtsSettings) -> bool:
    """Return whether PCM's notebooks can have the flavour. One that is sold out may come back."""
    if flavor.feature not in (None, "NOTEBOOK"):
        return False
    if flavor.storages and settings.notebook_volume not in flavor.storages:
        return False
    if settings.pool_card:
        return offer.card == cards.identify_card(settings.pool_card).name
    is_cpu_pool = settings.pool and settings.api == "v2"
    return not (is_cpu_pool and offer.cards)


def _merged(training: Feed, notebooks: Feed) -> Feed:
    offers = {each.key: replace(each, kinds=each.kinds - _NOTEBOOK) for each in training.offers}
    for offer in notebooks.offers:
        listed = offers.get(offer.key, offer)
        offers[offer.key] = replace(listed, kinds=listed.kinds | _NOTEBOOK)
    return Feed(tuple(offers.values()), training.set_aside + notebooks.set_aside)
