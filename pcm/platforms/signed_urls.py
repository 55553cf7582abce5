"""Uploads to, and downloads from, the signed URLs that a platform hands out.

Such a URL is itself a credential. So it is sent with no token, and no message contains it.
"""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import IO

from pcm.platforms.contract import Site
from pcm.platforms.errors import PlatformError, Rejected
from pcm.platforms.http import HttpClient
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.messages import Request
from pcm.platforms.streams import Download, Upload

_URL = re.compile(r"(?P<origin>https?://[\w.:\[\]-]+)(?P<target>/[!-~]*)", re.ASCII)
_LABEL = "(a signed URL)"


class MissingFile(PlatformError):
    """The object store has nothing at a signed URL."""


class SignedUrls:
    def __init__(self, settings: HttpSettings, site: Site) -> None:
        self._settings = settings
        # The object store is not the platform's API, so that API's rate limit does not apply.
        self._site = replace(site, before_request=lambda creating: None)
        self._clients: dict[str, HttpClient] = {}
        self._lock = threading.Lock()

    def upload(self, url: str, file: IO[bytes]) -> None:
        client, request = self._request("PUT", url)
        with client.stream(request, Upload.of(file)) as reply:
            if reply.status == 413:
                raise Rejected("the job's files are too large for the site (HTTP 413)")
            if reply.status // 100 != 2:
                raise PlatformError(f"the site's store answered an upload with HTTP {reply.status}")

    @contextmanager
    def download(self, url: str) -> Iterator[Download]:
        client, request = self._request("GET", url)
        with client.stream(request) as reply:
            if reply.status != 200:
                error = MissingFile if reply.status == 404 else PlatformError
                raise error(f"the site's store answered a download with HTTP {reply.status}")
            yield reply

    def close(self) -> None:
        with self._lock:
            while self._clients:
                self._clients.popitem()[1].close()

    def _request(self, method: str, url: str) -> tuple[HttpClient, Request]:
        if not (parts := _URL.fullmatch(url)):
            raise PlatformError("the site gave a file's address that is not an HTTP URL")
        origin = parts["origin"]
        if origin.startswith("http:") and self._settings.url.startswith("https:"):
            raise PlatformError("the site gave a file's address that is not HTTPS")
        with self._lock:
            if origin not in self._clients:
                self._clients[origin] = HttpClient(self._settings, self._site, url=origin)
            return self._clients[origin], Request(method, _LABEL, signed_target=parts["target"])
