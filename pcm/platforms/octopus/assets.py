"""Lists images, datasets and algorithms: the account's own, the site's, and shared ones."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import AliasChoices, Field, ValidationError

from pcm.platforms.contract import Asset, Listing
from pcm.platforms.lenient import TextOrEmpty
from pcm.platforms.octopus.listing import pages
from pcm.platforms.octopus.payloads import AssetPage, Id, Payload
from pcm.platforms.octopus.transport import Route, Transport

_PATHS: dict[Listing, list[str]] = {
    "algorithms": [f"/v1/algorithmmanage/{source}algorithm" for source in ("my", "pre", "comm")],
    "datasets": [f"/v1/datasetmanage/{source}dataset" for source in ("my", "pre", "comm")],
    "images": [f"/v1/imagemanage/{source}image" for source in ("user", "pre", "comm")],
}
_IMAGE_READY = 3


class _Versioned(Payload):
    id: Id = Field(validation_alias=AliasChoices("algorithmId", "id"))
    version: Id = Field(validation_alias=AliasChoices("algorithmVersion", "latestVersion"))
    name: str = Field(validation_alias=AliasChoices("algorithmName", "name"))


class _Image(Payload):
    id: Id
    image_name: str
    image_version: TextOrEmpty = ""
    image_status: int = _IMAGE_READY


def list_assets(transport: Transport, workspace: str, listing: Listing, prefix: str) -> list[Asset]:
    """Return what a job can name: images that are ready, or the latest version of anything else.

    What PCM uploaded for one user's job is left out, so that no other user can learn its id.
    """
    entries = (
        entry
        for path in _PATHS[listing]
        for page in pages(transport, Route("GET", path), AssetPage, workspace)
        for entry in page.entries
    )
    read = _image_asset if listing == "images" else _versioned_asset
    found = (asset for entry in entries for asset in read(entry))
    return list(dict.fromkeys(asset for asset in found if not asset.name.startswith(prefix)))


def _versioned_asset(entry: Any) -> Iterator[Asset]:
    with suppress(ValidationError):
        found = _Versioned.model_validate(entry)
        yield Asset(f"{found.id}:{found.version}", found.name)


def _image_asset(entry: Any) -> Iterator[Asset]:
    with suppress(ValidationError):
        # In the list of the user's own images, each image is nested under "image". In the other
        # lists it is not.
        image = _Image.model_validate(entry.get("image", entry) if type(entry) is dict else entry)
        if image.image_status == _IMAGE_READY:
            yield Asset(image.id, f"{image.image_name}:{image.image_version}".rstrip(":"))
