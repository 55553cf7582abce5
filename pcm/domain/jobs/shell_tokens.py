"""Splits a job's command into the shell's words and operators, in one pass over the text.

`shlex` cannot do this: it gives no positions, and knows neither `$(...)` nor here-documents.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_BETWEEN_TOKENS = re.compile(r"(?:[ \t]+|\\\n|#[^\n]*)*+")
_REDIRECTION = re.compile(r"[0-9]*+(?:<<<|<<-?|<[&>]|>[>&|]|[<>](?!\())|&>>?")
_SEPARATOR = re.compile(r"&&|\|[|&]?|;;&?|;&?|[&()\n]")
_HERE_DOCUMENT = re.compile(r"[0-9]*<<-?")
_QUOTES = re.compile(r"[\\'\"]")
_PARAMETERS = ('"$@"', '"${@}"')

# The pieces of a word, for each thing that the piece may be inside. `open` begins a nested part.
_COMMON = r"(?P<open>\$[({]|\")|\\.?|`(?:[^`\\]|\\.)*+`"
_UNQUOTED = rf"\"\$@\"|\"\$\{{@\}}\"|\$'(?:[^'\\]|\\.)*+'|'[^']*'|{_COMMON}"
_PIECES = {
    inside: re.compile(pattern, re.DOTALL)
    for inside, pattern in {
        "word": rf"{_UNQUOTED}|(?P<bracket>[<>=]\()|[^\\'\"`$=;&|()<> \t\n]+|[$=]",
        '"': rf"(?P<close>\")|{_COMMON}|[^\\\"`$]+|\$",
        "(": rf"{_UNQUOTED}|(?P<bracket>\()|(?P<close>\))|(?<=\s)#[^\n]*|[^\\'\"`$()#]+|[$#]",
        "{": rf"{_UNQUOTED}|(?P<close>\}})|[^\\'\"`$}}]+|\$",
    }.items()
}


class UnfinishedCommand(ValueError):
    """A quotation or a substitution is never closed."""


class Token(NamedTuple):
    kind: Literal["word", "redirection", "separator"]
    text: str
    """The token as it was written, with its quotes."""
    end: int
    """The position in the command just after the token."""
    has_parameters: bool = False
    """Whether the word contains `"$@"`, somewhere that the shell will expand it."""


def tokens(command: str) -> Iterator[Token]:
    """Yield the command's tokens, leaving out comments and the bodies of here-documents.

    Raise `UnfinishedCommand` on reaching a word that does not end.
    """
    position, previous = 0, ""
    delimiters: list[tuple[str, bool]] = []
    while (position := _skip(_BETWEEN_TOKENS, command, position)) < len(command):
        if match := _REDIRECTION.match(command, position):
            token = Token("redirection", match[0], match.end())
        elif match := _SEPARATOR.match(command, position):
            token = Token("separator", match[0], match.end())
        else:
            token = _read_word(command, position)
            if _HERE_DOCUMENT.fullmatch(previous):
                delimiters.append((_QUOTES.sub("", token.text), previous.endswith("-")))
        yield token
        position, previous = token.end, token.text
        if token.text == "\n":
            for delimiter, indented in delimiters:
                position = _skip_here_document(command, position, delimiter, indented)
            delimiters.clear()


def _skip(pattern: re.Pattern[str], command: str, position: int) -> int:
    match = pattern.match(command, position)
    return match.end() if match else position


def _read_word(command: str, start: int) -> Token:
    position, nesting, has_parameters = start, ["word"], False
    while piece := _PIECES[nesting[-1]].match(command, position):
        position = piece.end()
        has_parameters |= piece[0] in _PARAMETERS
        if piece.lastgroup == "close":
            nesting.pop()
        elif piece.lastgroup:
            nesting.append(piece[0][-1])
    if len(nesting) > 1 or command.startswith(("'", "`"), position):
        raise UnfinishedCommand
    return Token("word", command[start:position], position, has_parameters)


def _skip_here_document(command: str, position: int, delimiter: str, indented: bool) -> int:
    """Return the position after the line that ends the here-document."""
    while position < len(command):
        end = command.find("\n", position) + 1 or len(command)
        line, position = command[position:end].removesuffix("\n"), end
        if (line.lstrip("\t") if indented else line) == delimiter:
            break
    return position
