"""Checks a token before it is sent.

Slurm 22.05 gives the same reply for a bad token as for an outage, and after a submit that reply
leaves the outcome unknown. So a token that is malformed or expired is never sent.
"""

import base64
import json
import math
import time

from pcm.platforms.errors import BadCredentials
from pcm.platforms.secrets import Secret

# A submit needs a token that lasts this much longer. The margin allows for a difference between the
# clocks, and for a wait under the rate limit.
_SUBMIT_MARGIN_SECONDS = 30


def usable_token(secret: Secret, *, submitting: bool) -> str:
    """Return the token, or raise `BadCredentials` if it is malformed or expired.

    The secret may be given as `scontrol token` prints it, with `SLURM_JWT=` in front.
    """
    token = secret.reveal().removeprefix("SLURM_JWT=")
    claims = _claims(token)
    if claims is None:
        raise BadCredentials("the token is not a JSON web token; get one from `scontrol token`")
    expiry = claims.get("exp")
    seconds_left = expiry - time.time() if isinstance(expiry, int | float) else math.inf
    if seconds_left <= (_SUBMIT_MARGIN_SECONDS if submitting else 0):
        when = "has expired" if seconds_left <= 0 else "is about to expire"
        raise BadCredentials(f"the token {when}; get another from `scontrol token`")
    return token


def _claims(token: str) -> dict[str, object] | None:
    """Return a JSON web token's claims without checking its signature, or None if it is not one."""
    try:
        _, payload, _ = token.split(".")
        claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
    except (ValueError, RecursionError):
        return None
    return claims if isinstance(claims, dict) else None
