"""Turns an adapter's request into the method, URL, headers and body that are sent."""

import json
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote, urlencode, urlsplit

import requests
from requests.utils import check_header_validity

from pcm.platforms.messages import Prepared, Request

_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def encode_request(url: str, request: Request) -> Prepared:
    """Return the request as it will be sent. Raise `ValueError` if it cannot be."""
    method = request.method.upper()
    if request.signed_target:
        origin, host = _full_url_and_host(url)
        full_url = origin.rstrip("/") + request.signed_target
    else:
        full_url, host = _full_url_and_host(url + request.path)
    if request.query:
        full_url += ("&" if "?" in full_url else "?") + urlencode(request.query, quote_via=quote)
    headers = {"Host": host, "User-Agent": "pcm", "Accept": "*/*", "Accept-Encoding": "gzip"}
    body = b""
    if request.json is not None:
        body = _JSON.encode(request.json).encode()
        headers["Content-Type"] = "application/json"
    if body or method not in ("GET", "HEAD"):
        headers["Content-Length"] = str(len(body))
    if part := request.part:
        headers["Range"] = f"bytes={part.offset}-{part.offset + part.size - 1}"
        headers["Accept-Encoding"] = "identity"
    for header in request.headers.items():
        check_header_validity(header)
        if not "".join(header).isascii():
            raise ValueError("a header is not ASCII")
    return Prepared(method, full_url, merged_headers(headers, request.headers), body)


def merged_headers(headers: Mapping[str, str], added: Mapping[str, str]) -> dict[str, str]:
    """Return both sets of headers. An added one replaces any of that name, in any letter case."""
    replaced = {name.lower() for name in added}
    return {name: text for name, text in headers.items() if name.lower() not in replaced} | {
        **added
    }


@lru_cache(maxsize=128)
def _full_url_and_host(url: str) -> tuple[str, str]:
    """Return the URL as it is sent, and its `Host` header.

    Checking and quoting a URL is slow, and a site's creates and lists mostly go to one URL, so the
    results are cached.
    """
    prepared = requests.PreparedRequest()
    prepared.prepare_url(url, None)
    full_url = str(prepared.url).partition("#")[0]
    return full_url, urlsplit(full_url).netloc
