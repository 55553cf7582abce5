"""Lists C2Net's images, and checks that a pool has the image that a job names by id."""

from contextlib import suppress
from typing import Any

from pydantic import Field

from pcm.domain import cards
from pcm.domain.catalogue.offers import Offer
from pcm.domain.kinds import Kind
from pcm.platforms.c2net.api import BASE, Api
from pcm.platforms.contract import Asset
from pcm.platforms.errors import CodedError, QueueRejected, Rejected
from pcm.platforms.lenient import Identifier, Many, Maybe, Record, read
from pcm.platforms.messages import Request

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
            and (not model or cards.is_match(model, offer.card))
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

    def readable(self) -> list[_Image]:
        return [image for entry in self.images if (image := read(_Image, entry))]


def list_images(api: Api) -> list[Asset]:
    """Return the public images, and the account's own if C2Net agrees to list them."""
    images = []
    for train_type in (_TRAINING, _NOTEBOOK):
        images += _public_images(api, train_type)
        with suppress(CodedError):
            images += _own_images(api, train_type)
    return list({image.id: Asset(image.id, image.name or image.id) for image in images}.values())


def require_at_pool(api: Api, image_id: str, kind: Kind, offer: Offer) -> None:
    """Raise `QueueRejected` if only other pools have the image, and `Rejected` if none has.

    C2Net accepts a job at a pool that lacks its image, and then leaves it queued for ever.
    """
    train_type = _NOTEBOOK if kind.has_endpoint else _TRAINING
    copies = _copies(image_id, _public_images(api, train_type))
    if any(copy.serves(offer) for copy in copies):
        return
    missing = f"C2Net lists no image {image_id} for {kind} jobs"
    try:
        copies += _copies(image_id, _own_images(api, train_type))
    except CodedError as refusal:
        missing += f" among the public ones, and would not list the account's own: {refusal}"
    if not copies:
        raise Rejected(api.clean(missing))
    if not any(copy.serves(offer) for copy in copies):
        here = f"{offer.centre} pool {offer.queue}" if offer.queue else offer.centre
        places = ", ".join(map(str, copies))
        raise QueueRejected(
            api.clean(f"image {image_id} is not at {here} for this spec, only at {places}")
        )


def _public_images(api: Api, train_type: str) -> list[_Image]:
    return api.get("image", _ImagesReply, _query(train_type)).readable()


def _own_images(api: Api, train_type: str) -> list[_Image]:
    """Return the account's images, or raise `CodedError` if C2Net refuses to list them."""
    request = Request("GET", f"{BASE}listUserImage", _query(train_type))
    return api.call(request, _ImagesReply, refusals=(403, 404)).readable()


def _query(train_type: str) -> dict[str, str]:
    return {"processorType": "", "trainType": train_type}


def _copies(image_id: str, images: list[_Image]) -> list[_ImageCopy]:
    return [copy for image in images if image.id == image_id for copy in image.ai_center_images]
