"""Lists C2Net's images, and checks that a pool has the image that a job names by id."""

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

_LIST_ROUTES = ("image", "listUserImage")
_TRAINING, _NOTEBOOK = "TrainJob", "Notebook"


class _ImageCopy(Record):
    """A centre that has an image, perhaps only in some pools or for one card."""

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
    ai_center_images: Many[_ImageCopy] = Field(default_factory=list)


class _ImagesReply(Record):
    images: Many[Any]


def list_images(api: Api) -> list[Asset]:
    images = (image for train_type in (_TRAINING, _NOTEBOOK) for image in _images(api, train_type))
    return list({image.id: Asset(image.id, image.name or image.id) for image in images}.values())


def require_at_pool(api: Api, image_id: str, kind: Kind, offer: Offer) -> None:
    """Raise `Rejected` unless the offer's centre and pool have the image.

    C2Net accepts a job at a pool that lacks its image, and then leaves it queued for ever.
    """
    elsewhere: list[_ImageCopy] = []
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


def _images(api: Api, train_type: str) -> Iterator[_Image]:
    for route in _LIST_ROUTES:
        reply = api.get(route, _ImagesReply, {"processorType": "", "trainType": train_type})
        yield from filter(None, (read(_Image, entry) for entry in reply.images))
