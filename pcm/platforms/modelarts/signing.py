"""Signs a request with Huawei's AK/SK scheme, `SDK-HMAC-SHA256`."""

import hashlib
import hmac
from datetime import UTC, datetime
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from pcm.platforms.messages import Prepared

_ALGORITHM = "SDK-HMAC-SHA256"
# Only these headers are signed, because a proxy may rewrite the others.
_SIGNED = frozenset({"content-type", "host", "x-project-id", "x-sdk-date", "x-security-token"})


def sign(request: Prepared, access_key: str, secret_key: str, now: datetime) -> dict[str, str]:
    """Return the headers to add to the request."""
    date = now.astimezone(UTC).strftime("%Y%m%dT%H%M%SZ")
    sent = {name.lower(): value.strip() for name, value in request.headers.items()}
    sent["x-sdk-date"] = date
    names = sorted(sent.keys() & _SIGNED)
    url = urlsplit(request.url)
    path = "/".join(_encoded(unquote(segment)) for segment in url.path.split("/"))
    query = sorted(parse_qsl(url.query, keep_blank_values=True))
    canonical = [
        request.method.upper(),
        path if path.endswith("/") else f"{path}/",
        "&".join(f"{_encoded(name)}={_encoded(value)}" for name, value in query),
        "".join(f"{name}:{sent[name]}\n" for name in names),
        ";".join(names),
        hashlib.sha256(request.body).hexdigest(),
    ]
    digest = hashlib.sha256("\n".join(canonical).encode()).hexdigest()
    signature = hmac.digest(
        secret_key.encode(), f"{_ALGORITHM}\n{date}\n{digest}".encode(), "sha256"
    )
    fields = f"Access={access_key}, SignedHeaders={';'.join(names)}, Signature={signature.hex()}"
    return {"X-Sdk-Date": date, "Authorization": f"{_ALGORITHM} {fields}"}


def _encoded(text: str) -> str:
    return quote(text, safe="")
