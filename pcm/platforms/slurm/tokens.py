"""Checks a token before it is sent.

Slurm 22.05 answers a bad token as it does an outage, and after a submit that leaves it open
whether a job was made. Only a token that was never sent is sure to have made none.
"""

import base64
import json
import math
import time

from pcm.platforms.errors import BadCredentials
from pcm.platforms.secrets import Secret

# For the two clocks' difference, and for a wait under the rate limit.
_SUBMIT_MARGIN_SECONDS = 30


def usable_token(secret: Secret, *, submitting: bool) -> str:
    """The token, which may be given as `scontrol token` prints it."""
    token = secret.reveal().removeprefix("SLURM_JWT=")
    claims = _claims(token)
    if claims is None:
        raise BadCredentials("the token is not a JSON web token; get one from `scontrol token`")
    expiry = claims.get("exp")
    left = expiry - time.time() if isinstance(expiry, int | float) else math.inf
    if left <= (_SUBMIT_MARGIN_SECONDS if submitting else 0):
        when = "has expired" if left <= 0 else "is about to expire"
        raise BadCredentials(f"the token {when}; get another from `scontrol token`")
    return token


def _claims(token: str) -> dict[str, object] | None:
    try:
        _, payload, _ = token.split(".")
        claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
    except (ValueError, RecursionError):
        return None
    return claims if isinstance(claims, dict) else None
