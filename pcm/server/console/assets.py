"""Serves the console's scripts and style sheets."""

import hashlib
from functools import cache
from pathlib import Path

from fastapi import Request, Response

from pcm.domain.errors import NotFound
from pcm.server import replies

PATH = "/static/{version}/{name}"

_FOLDER = Path(__file__).with_name("static")
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FOR_EVER = {"Cache-Control": "public, max-age=31536000, immutable"}


@cache
def _files() -> dict[str, bytes]:
    paths = sorted(_FOLDER.iterdir())
    return {path.name: path.read_bytes() for path in paths if path.suffix in _MEDIA_TYPES}


@cache
def _version() -> str:
    return hashlib.sha256(b"\0".join(_files().values())).hexdigest()[:12]


def path_of(name: str) -> str:
    """Return a file's path, which changes whenever any of the files does."""
    return PATH.format(version=_version(), name=name)


async def serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _files():
        raise NotFound("the console has no such file")
    # During an upgrade, a page from one release may ask a server of the other for its files.
    is_current = request.path_params["version"] == _version()
    headers = replies.HEADERS | (_FOR_EVER if is_current else {})
    return Response(_files()[name], headers=headers, media_type=_MEDIA_TYPES[Path(name).suffix])
