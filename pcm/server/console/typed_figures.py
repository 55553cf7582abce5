"""Tidies the numbers, durations and ids that people type or paste, before they are parsed.

Whatever could be read in two ways is left as it is, so that the parser refuses it.
"""

import re

from pcm.domain.parsing.confusables import INVISIBLE, ODD_SPACES

# A Chinese input method gives these in place of ASCII. NFKC would also turn "2²" into "22".
_FULL_WIDTH = {code + 0xFEE0: chr(code) for code in range(ord("!"), ord("~") + 1)}
_PLAIN = (
    _FULL_WIDTH
    | {ord("。"): ".", ord("、"): ","}
    | dict.fromkeys(map(ord, ODD_SPACES), " ")
    | dict.fromkeys(map(ord, INVISIBLE), "")
)
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([, ])[0-9]{3}(\1[0-9]{3})*(\.[0-9]*)?")


def plain(text: str) -> str:
    """Return the text with ASCII in place of full-width characters, and no invisible ones."""
    return text.translate(_PLAIN).strip()


def ungrouped(text: str) -> str:
    """Do as `plain` does, and also write "12,500.00" or "12 500" without its separators."""
    text = plain(text)
    return text.replace(found[1], "") if (found := _GROUPED.fullmatch(text)) else text


def ids(text: str) -> list[str]:
    """Split a list of ids at spaces, commas and semicolons. The pages put `#` before some ids."""
    return re.findall(r"[^\s,;#]+", plain(text))
