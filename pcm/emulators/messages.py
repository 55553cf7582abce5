"""HTTP requests and responses, and the error pages and static files that nginx would serve."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from email.message import Message
from http.client import responses
from typing import Self
from urllib.parse import parse_qsl


@dataclass(frozen=True)
class Request:
    """What a client sent. Nothing is decoded, so that a signature can be checked."""

    method: str
    path: str
    query_string: str
    headers: Message
    body: bytes
    path_values: Mapping[str, str] = field(default_factory=dict)

    @property
    def query(self) -> dict[str, str]:
        """The decoded query string. As in Go, the first value of a repeated key is used."""
        return dict(reversed(parse_qsl(self.query_string, keep_blank_values=True)))

    @property
    def bearer_token(self) -> str:
        """The token in a `Bearer` authorization header, or "" if there is no such header."""
        scheme, _, token = self.headers.get("Authorization", "").partition(" ")
        return token if scheme == "Bearer" else ""


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)

    def with_headers(self, headers: Mapping[str, str]) -> Self:
        return replace(self, headers={**self.headers, **headers})


class Refusal(Exception):
    """Raised by a handler to stop handling a request and send `response`."""

    def __init__(self, response: Response) -> None:
        super().__init__(response.status)
        self.response = response


def json_response(document: object, status: int = 200) -> Response:
    text = json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    # Text that came from a request may contain half a surrogate pair, which UTF-8 cannot encode.
    return Response(status, text.encode(errors="replace"), {"Content-Type": "application/json"})


def error_page(status: int) -> Response:
    title = f"{status} {responses.get(status, 'Error')}"
    page = (
        f"<html>\r\n<head><title>{title}</title></head>\r\n<body>\r\n"
        f"<center><h1>{title}</h1></center>\r\n<hr><center>nginx</center>\r\n</body>\r\n</html>\r\n"
    )
    return Response(status, page.encode(), {"Content-Type": "text/html"})


def file_response(request: Request, content: bytes) -> Response:
    """Serve a static file, honouring a single byte range."""
    wanted = request.headers.get("Range", "")
    if not wanted.startswith("bytes=") or "," in wanted:
        return Response(200, content, {"Content-Type": "text/plain", "Accept-Ranges": "bytes"})
    size = len(content)
    span = _byte_range(wanted, size)
    if not span:
        return error_page(416).with_headers({"Content-Range": f"bytes */{size}"})
    headers = {"Content-Type": "text/plain", "Content-Range": f"bytes {span[0]}-{span[-1]}/{size}"}
    return Response(206, content[span.start : span.stop], headers)


def _byte_range(header: str, size: int) -> range:
    match = re.fullmatch(r"bytes=([0-9]{0,18})-([0-9]{0,18})", header)
    first, last = match.groups() if match else ("", "")
    if first:
        return range(int(first), min(int(last) + 1, size) if last else size)
    return range(max(size - int(last or 0), 0), size)
