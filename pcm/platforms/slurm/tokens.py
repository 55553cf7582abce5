"""Checks a token before it is sent.

Slurm 22.05 answers a bad token as it does an outage, and after a submit that leaves it open
whether a job was made. Only a token that was never sent is sure to have made none.
"""

import base64
import json
import time

from pcm.platforms.errors import BadCredentials
from pcm.platforms.secrets import Secret


def usable_token(secret: Secret) -> str:
    """The token, which may be given as `scontrol token` prints it."""
    token = secret.reveal().removeprefix("SLURM_JWT=")
    claims = _claims(token)
    if claims is None:
        raise BadCredentials("the token is not a JSON web token; get one from `scontrol token`")
    expiry = claims.get("exp")
    if isinstance(expiry, int | float) and expiry <= time.time():
        raise BadCredentials("the token has expired; get another from `scontrol token`")
    return token


def _claims(token: str) -> dict[str, object] | None:
    try:
        _, payload, _ = token.split(".")
        claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
    except (ValueError, RecursionError):
        return None
    return claims if isinstance(claims, dict) else None
