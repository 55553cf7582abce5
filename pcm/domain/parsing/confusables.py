"""Recognises characters that look like YAML or JSON syntax but are not.

Input methods and word processors often put them in place of quotes, colons and spaces.
"""

CURLY_QUOTES = "“”‘’„"
ODD_SPACES = "\u00a0\u2002\u2003\u2009\u202f\u3000"
INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"

_ADVICE = {
    "：": "there is a full-width colon (：); type : and a space",
    ODD_SPACES: "there is a no-break or full-width space; type an ordinary one",
    INVISIBLE: "there is an invisible zero-width character; retype the line",
    CURLY_QUOTES: 'there is a curly quote; type a straight one (")',
    "，": "there is a full-width comma (，); type an ordinary one",
}


def describe_confusable(text: str) -> str | None:
    """Return what is wrong and how to fix it, or None if the text has no such character."""
    for characters, advice in _ADVICE.items():
        if any(character in text for character in characters):
            return advice
    return None
