"""Adds the present surface to the released one: `python -m tests.compatibility.surface.record`.

Run it on the commit that is being released, and commit the lines that it adds.
"""

import re
import sys

from tests.compatibility.surface import collecting, comparison
from tests.support.servers import Redis

# The demo plays for half a minute. `tests/cli/test_demo.py` checks its JSON.
_NOT_RUN = {"pcm demo"}


def main():
    with Redis() as redis:
        found = collecting.collect(collecting.DECLARED)
        found |= collecting.collect(collecting.OBSERVED, redis.url)
    if problems := refusals(found):
        sys.exit("\n".join(["nothing was recorded:", *problems]))
    for part, collected in found.items():
        print(f"{part}: {comparison.record(part, collected.lines)} new lines")


def refusals(found, folder=comparison.RELEASED):
    """Return the reasons why this surface must not be recorded."""
    problems = [collected.failure for collected in found.values() if collected.failure]
    for part, collected in found.items():
        problems += comparison.breaks(comparison.read(part, folder), collected.lines)
    return problems + [
        f"collectors/output.py does not show the JSON of {subject}" for subject in _unseen(found)
    ]


def _unseen(found):
    """Return the commands, public tasks and `to_json` methods that the tour leaves out."""
    patterns = {
        r"(pcm .*): is a command": r"\1 --json",
        r"(pcm\.\w+): gives an answer": r"task \1",
        r"(pcm\.\w+\.to_json): is a method": r"\1()",
    }
    declared = [line for part, each in found.items() if part != "output" for line in each.lines]
    expected = {
        match.expand(subject)
        for pattern, subject in patterns.items()
        for line in declared
        if (match := re.fullmatch(pattern, line)) and match[1] not in _NOT_RUN
    }
    return sorted(expected - {line.partition(": ")[0] for line in found["output"].lines})


if __name__ == "__main__":
    main()
