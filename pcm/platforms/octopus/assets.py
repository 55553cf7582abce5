"""Images, datasets and algorithms: the account's own, the site's, and those shared with it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import AliasChoices, Field, ValidationError

from pcm.platforms.contract import Asset, Listing
from pcm.platforms.lenient import TextOrEmpty
from pcm.platforms.octopus.listing import pages
from pcm.platforms.octopus.payloads import Id, Payload
from pcm.platforms.octopus.transport import Route, Transport

_PATHS: dict[Listing, list[str]] = {
    "algorithms": [f"/v1/algorithmmanage/{whose}algorithm" for whose in ("my", "pre", "comm")],
    "datasets": [f"/v1/datasetmanage/{whose}dataset" for whose in ("my", "pre", "comm")],
    "images": [f"/v1/imagemanage/{whose}image" for whose in ("user", "pre", "comm")],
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


def list_assets(transport: Transport, workspace: str, listing: Listing) -> list[Asset]:
    """Those that a job can name: an image that is ready, or the latest version of anything else."""
    entries = (
        entry
        for path in _PATHS[listing]
        for page in pages(transport, Route("GET", path), workspace)
        for entry in page.entries
    )
    read = _image if listing == "images" else _versioned
    return list(dict.fromkeys(asset for entry in entries for asset in read(entry)))


def _versioned(entry: Any) -> Iterator[Asset]:
    with suppress(ValidationError):
        found = _Versioned.model_validate(entry)
        yield Asset(f"{found.id}:{found.version}", found.name)


def _image(entry: Any) -> Iterator[Asset]:
    with suppress(ValidationError):
        # Only the list of the user's own images wraps each one.
        image = _Image.model_validate(entry.get("image", entry) if type(entry) is dict else entry)
        if image.image_status == _IMAGE_READY:
            yield Asset(image.id, f"{image.image_name}:{image.image_version}".rstrip(":"))
