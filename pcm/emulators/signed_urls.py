"""The object store behind a site, which clients reach only through signed URLs."""

import hashlib
import hmac
import secrets
import time
from collections.abc import Callable
from urllib.parse import quote, urlencode

from pcm.emulators.messages import Refusal, Request, Response, file_response
from pcm.emulators.routing import Route

DAY = 24 * 3600


class SignedUrls:
    """Signs URLs for one method and key, and serves them as MinIO does.

    `read` returns the content of a key that is being downloaded, or None if there is none.
    """

    def __init__(self, path: str, read: Callable[[str], bytes | None]) -> None:
        self.lifetime: float = DAY
        self.uploaded: dict[str, bytes] = {}
        self._path = path
        self._read = read
        self._secret = secrets.token_bytes(16)

    def routes(self) -> list[Route]:
        return [
            Route("signed_put", "PUT", self._path + "/{key...}", self._put),
            Route("signed_get", "GET", self._path + "/{key...}", self._get),
        ]

    def sign(self, method: str, key: str, site_url: str) -> str:
        expires = str(int(time.time() + self.lifetime))
        query = {"Expires": expires, "X-Amz-Signature": self._signature(method, key, expires)}
        return f"{site_url}{self._path}/{quote(key)}?{urlencode(query)}"

    def _put(self, request: Request) -> Response:
        self.uploaded[self._signed_key(request)] = request.body
        digest = hashlib.md5(request.body, usedforsecurity=False).hexdigest()
        return Response(200, headers={"ETag": f'"{digest}"'})

    def _get(self, request: Request) -> Response:
        content = self._read(self._signed_key(request))
        if content is None:
            raise _refusal(404, "NoSuchKey")
        response = file_response(request, content)
        return response.with_headers({"Content-Type": "application/octet-stream"})

    def _signed_key(self, request: Request) -> str:
        """Return the key that a request is about. Refuse it unless its URL alone authorises it."""
        if "Authorization" in request.headers:
            raise _refusal(400, "InvalidRequest")
        key, query = request.path_values["key"], request.query
        expires = query.get("Expires", "")
        if query.get("X-Amz-Signature") != self._signature(request.method, key, expires):
            raise _refusal(403, "SignatureDoesNotMatch")
        if int(expires) <= time.time():
            raise _refusal(403, "AccessDenied")
        return key

    def _signature(self, method: str, key: str, expires: str) -> str:
        return hmac.new(self._secret, f"{method}\n{expires}\n{key}".encode(), "sha256").hexdigest()


def _refusal(status: int, code: str) -> Refusal:
    body = f'<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>{code}</Code></Error>'
    return Refusal(Response(status, body.encode(), {"Content-Type": "application/xml"}))
