"""What a secret may be called and may contain, and what is shown of a stored one.

No message here quotes a name that is malformed, because it may be a value pasted by mistake.
"""

import re
from dataclasses import dataclass
from datetime import datetime

from pcm.domain.errors import InvalidInput
from pcm.domain.json_types import JsonRecord

MAX_VALUE_BYTES = 16 * 1024
MAX_SECRETS = 100
"""The most secrets that one user may store."""
RESERVED_PREFIX = "PCM_"

_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")


@dataclass(frozen=True, kw_only=True)
class StoredSecret(JsonRecord):
    """One of a user's secrets. Its value is never shown."""

    user: str
    name: str
    """The name of the variable that a job gets."""
    set_at: datetime
    """When the value was last set."""
    current_key: bool
    """Whether it is encrypted with the workers' present `secret_key`. If not, set it again."""


def check_name(name: object) -> str:
    """Return the name, or raise `InvalidInput`."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise InvalidInput(
            "name: expected only a variable's name, such as HF_TOKEN:"
            " up to 128 letters, digits and _, with no digit first",
            field="name",
        )
    if name.startswith(RESERVED_PREFIX):
        raise InvalidInput(f"name: {RESERVED_PREFIX} is for PCM's own variables", field="name")
    return name


def check_value(value: object) -> str:
    """Return the value exactly as it is, or raise `InvalidInput` if no variable could hold it."""
    if not isinstance(value, str):
        problem = "expected text"
    elif not value.strip():
        problem = "must not be empty"
    elif re.search(r"[\x00\ud800-\udfff]", value):
        problem = "must be UTF-8 text without NUL; encode binary data with base64"
    elif len(value.encode()) > MAX_VALUE_BYTES:
        problem = f"is larger than {MAX_VALUE_BYTES // 1024} KiB"
    else:
        return value
    raise InvalidInput(f"value: {problem}", field="value")
