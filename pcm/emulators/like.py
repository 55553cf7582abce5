"""Matches names the way a database does with `LIKE '%key%'`."""

import re
from collections.abc import Callable


def like(key: str) -> Callable[[str], object]:
    """Return a function that tests whether a name contains `key`, ignoring case.

    In `key`, `%` matches any text, `_` matches any one character, and `\\` escapes the next one.
    """
    parts = [""]
    for token in re.findall(r"\\.|.", key, re.DOTALL):
        if token == "%":
            parts.append("")
        else:
            parts[-1] += "." if token == "_" else re.escape(token[-1])
    # The first match of each part is as good as any later one, so atomic groups can prevent
    # backtracking.
    pattern = "".join(f"(?>.*?{part})" for part in parts if part)
    return re.compile(pattern, re.IGNORECASE | re.DOTALL).match
