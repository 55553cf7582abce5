"""Characters that input methods and word processors put where syntax was meant."""

CURLY_QUOTES = "“”‘’„"
ODD_SPACES = "\u00a0\u2002\u2003\u2009\u202f\u3000"
INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"

_SLIPS = {
    "：": "there is a full-width colon (：); type : and a space",
    ODD_SPACES: "there is a no-break or full-width space; type an ordinary one",
    INVISIBLE: "there is an invisible zero-width character; retype the line",
    CURLY_QUOTES: 'there is a curly quote; type a straight one (")',
    "，": "there is a full-width comma (，); type an ordinary one",
}


def describe_confusable(text: str) -> str | None:
    """What is wrong and how to mend it, if the text has such a character."""
    for characters, advice in _SLIPS.items():
        if any(character in text for character in characters):
            return advice
    return None
