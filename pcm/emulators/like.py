"""Searching names as a database does with `LIKE '%key%'`."""

import re
from collections.abc import Callable


def like(key: str) -> Callable[[str], object]:
    """A test for names: case-blind, `%` is any run, `_` any character, and `\\` escapes."""
    runs = [""]
    for token in re.findall(r"\\.|.", key, re.DOTALL):
        if token == "%":
            runs.append("")
        else:
            runs[-1] += "." if token == "_" else re.escape(token[-1])
    # The first place where a run fits is as good as any later one, so nothing need backtrack.
    pattern = "".join(f"(?>.*?{run})" for run in runs if run)
    return re.compile(pattern, re.IGNORECASE | re.DOTALL).match
