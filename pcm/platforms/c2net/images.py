"""Images by id, each of which exists only at some centres and pools."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from pcm.domain import cards
from pcm.domain.catalogue.offers import Offer
from pcm.domain.kinds import Kind
from pcm.platforms.c2net.api import Api
from pcm.platforms.contract import Asset
from pcm.platforms.errors import Rejected
from pcm.platforms.lenient import Identifier, Many, Maybe, Record, read

_LISTS = ("image", "listUserImage")
_TRAINING, _NOTEBOOK = "TrainJob", "Notebook"


class _Copy(Record):
    ai_center_id: str
    acc_device_model: str | None = None
    pool_ids: Many[str] = Field(default_factory=list)

    def serves(self, offer: Offer) -> bool:
        model = self.acc_device_model
        return (
            self.ai_center_id == offer.centre
            and (not model or cards.identify_card(model).name == offer.card)
            and (not self.pool_ids or offer.queue in self.pool_ids)
        )

    def __str__(self) -> str:
        pools = f" pool {'/'.join(self.pool_ids)}" if self.pool_ids else ""
        card = f" for {self.acc_device_model}" if self.acc_device_model else ""
        return f"{self.ai_center_id}{pools}{card}"


class _Image(Record):
    id: Identifier
    name: Maybe[str] = None
    ai_center_images: Many[_Copy] = Field(default_factory=list)


class _ImagesReply(Record):
    images: Many[Any]


def listed(api: Api) -> list[Asset]:
    images = (image for use in (_TRAINING, _NOTEBOOK) for image in _images(api, use))
    return list({image.id: Asset(image.id, image.name or image.id) for image in images}.values())


def require(api: Api, image_id: str, kind: Kind, offer: Offer) -> None:
    """C2Net accepts a job at a pool that lacks its image, and leaves it queued for good."""
    elsewhere: list[_Copy] = []
    for image in _images(api, _NOTEBOOK if kind.has_endpoint else _TRAINING):
        if image.id == image_id:
            if any(copy.serves(offer) for copy in image.ai_center_images):
                return
            elsewhere += image.ai_center_images
    if not elsewhere:
        raise Rejected(api.clean(f"C2Net lists no image {image_id} for {kind} jobs"))
    here = f"{offer.centre} pool {offer.queue}" if offer.queue else offer.centre
    places = ", ".join(map(str, elsewhere))
    raise Rejected(api.clean(f"image {image_id} is not at {here} for this spec, only at {places}"))


def _images(api: Api, use: str) -> Iterator[_Image]:
    for route in _LISTS:
        reply = api.get(route, _ImagesReply, {"processorType": "", "trainType": use})
        yield from filter(None, (read(_Image, entry) for entry in reply.images))
