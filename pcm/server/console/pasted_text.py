"""Finds the characters that a web page, a word processor or an input method put into a document.

They look like a space, a quote, a dash or a digit, but a shell or a program does not take them for
one. They may be meant, so a document that has them is accepted as it is, with a warning.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping

from pcm.domain.parsing.confusables import CURLY_QUOTES, INVISIBLE, ODD_SPACES
from pcm.domain.parsing.field_errors import FieldPath, field_name

_FULL_WIDTH, _DASHES = "\uff01-\uff5e\u3001\u3002", "\u2010-\u2015\u2212"
_LOOKALIKE = re.compile(f"[{CURLY_QUOTES}{INVISIBLE}{ODD_SPACES}{_FULL_WIDTH}{_DASHES}]")
# Chinese prose has the wide space, and emoji have the joiner. No text needs the others.
_UNSEEN = re.compile(f"(?![\u3000\u200d])[{INVISIBLE}{ODD_SPACES}]")
_SHELL_FIELDS = ("command", "setup")
_QUOTED_OR_COMMENT = re.compile(r"""'[^'\n]*'|"[^"\n]*"|(?<!\S)#.*""")
_CHINESE_OR_EMOJI = re.compile("[\u3040-\u9fff\U0001f000-\U0003ffff]")


def lookalike_warnings(fields: Mapping[str, object], gettext: Callable[..., str]) -> list[str]:
    """Return a warning for each value that has such a character. No warning repeats a value."""
    return [
        gettext(
            "%(field)s has the character %(character)s. If you did not mean it, type that part"
            " again.",
            field=field_name(path),
            character=_code_and_name(found[0]),
        )
        for path, text in _texts(fields, ())
        if (found := _UNSEEN.search(text) or _LOOKALIKE.search(_without_prose(path, text)))
    ]


def _code_and_name(character: str) -> str:
    return f"U+{ord(character):04X} ({unicodedata.name(character).lower()})"


def _texts(value: object, path: FieldPath) -> Iterator[tuple[FieldPath, str]]:
    if isinstance(value, Mapping):
        for name, each in value.items():
            yield from _texts(name, path)
            yield from _texts(each, (*path, name))
    elif isinstance(value, list):
        for index, each in enumerate(value):
            yield from _texts(each, (*path, index))
    elif isinstance(value, str) and not value.isascii():
        yield path, value


def _without_prose(path: FieldPath, text: str) -> str:
    """Leave out the parts in which such characters are ordinary punctuation."""
    if any(name in path for name in _SHELL_FIELDS):
        return _QUOTED_OR_COMMENT.sub("", text)
    return "" if _CHINESE_OR_EMOJI.search(text) else text
