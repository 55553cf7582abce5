"""Stateless login tokens. Issuing a new one leaves the older ones valid."""

import base64
import hmac
import json
import secrets
import time


class Tokens:
    """Issues and checks HS256 JSON web tokens that last `lifetime` seconds."""

    def __init__(self, lifetime: int = 86400) -> None:
        self.lifetime = lifetime
        self._key = secrets.token_bytes()

    def issue(self, at_most: int | None = None, **claims: object) -> str:
        """Return a new token. It lasts `lifetime` seconds, or `at_most` if that is shorter."""
        now = int(time.time())
        end = now + min(self.lifetime, at_most or self.lifetime)
        parts = ({"alg": "HS256", "typ": "JWT"}, {**claims, "iat": now, "exp": end})
        signed = ".".join(_encode(json.dumps(part).encode()) for part in parts)
        return f"{signed}.{self._signature(signed)}"

    def valid(self, token: str) -> bool:
        signed, _, signature = token.rpartition(".")
        if not token.isascii() or not hmac.compare_digest(signature, self._signature(signed)):
            return False
        claims = json.loads(base64.urlsafe_b64decode(signed.partition(".")[2] + "=="))
        return bool(time.time() < claims["exp"])

    def expire(self) -> None:
        """Invalidate every token issued so far."""
        self._key = secrets.token_bytes()

    def _signature(self, signed: str) -> str:
        return _encode(hmac.digest(self._key, signed.encode(), "sha256"))


def _encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()
