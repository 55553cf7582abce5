"""Turns a job's `setup` into shell text that runs before its command, in the same shell."""

import shlex
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from pcm.domain.jobs.shell_outline import outline

# The shell can end during setup in several ways: by a failed line, `exit`, `set -e` or a syntax
# error. A trap sees them all. A job that never reached its command must not count as a success.
_REPORT = (
    'pcm_status=$?; [ -z "${pcm_line-}" ] || { [ $pcm_status != 0 ] ||'
    ' { echo "pcm: setup failed: line $pcm_line ended the shell" >&2; exit 1; };'
    ' echo "pcm: setup failed at line $pcm_line: exit code $pcm_status" >&2; }'
)
# `line || exit` would turn off a `set -e` in the line, and in any script that it sources.
_CHECK = 'pcm_check() { [ "$1" = 0 ] || exit "$1"; }'
# The command handles errors in its own way, whatever setup has chosen for itself.
_RESET_OPTIONS = "set +eu; (set +o pipefail) 2>/dev/null && set +o pipefail"


@lru_cache(maxsize=4)
def before_command(setup: str) -> str:
    """Return text to put in front of a command. It ends the shell if a line of `setup` fails."""
    parts = [f"trap {shlex.quote(_REPORT)} EXIT", _CHECK]
    # With `eval`, a mistake such as an unclosed quote cannot spread to the text that follows.
    parts += (
        f"pcm_line={number}; eval {shlex.quote(line)}; pcm_check $?"
        for number, line in _lines(setup)
    )
    parts += ["unset pcm_line", _RESET_OPTIONS]
    # A trap that setup has set for itself stays.
    if not any(each.text == "trap" for each in outline(setup).tokens):
        parts.append("trap - EXIT")
    return "; ".join(parts) + "; "


def _lines(setup: str) -> Iterator[tuple[int, str]]:
    """Yield each line with its number.

    A line goes on to the end of its quotation, here-document, loop, condition or function, and
    past a final backslash or an operator such as `&&`.
    """
    if not (starts := outline(setup).line_starts):
        # The text has only comments, or cannot be read. The shell will say what is wrong with it.
        yield 1, f"set -e; {setup}"
        return
    number = 1 + setup.count("\n", 0, starts[0])
    for start, end in pairwise([*starts, len(setup)]):
        text = setup[start:end]
        yield number, text if text.endswith("\\\n") else text.removesuffix("\n")
        number += text.count("\n")
