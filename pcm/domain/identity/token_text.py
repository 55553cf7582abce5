"""The form of a bearer token, by which one is recognised wherever somebody pastes it."""

import re

TOKEN_PREFIX = "pcm_"
TOKEN_BYTES = 24
# A message may quote only the start of a long text, so a part of a token counts as well.
_TOKEN = re.compile(rf"{TOKEN_PREFIX}[0-9a-f]{{16,}}", re.IGNORECASE)


def has_token(text: str) -> bool:
    return _TOKEN.search(text) is not None


def without_tokens(text: str) -> str:
    """Return the text with each token in it replaced by `pcm_...`."""
    return _TOKEN.sub(f"{TOKEN_PREFIX}...", text)
