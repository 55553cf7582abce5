"""Reads just enough of a job's command to place its parameters, and to warn about it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from pcm.domain.jobs.shell_tokens import Token, UnfinishedCommand, tokens

MAX_ARGUMENT_BYTES = 128 * 1024 - 1
"""Linux's limit on one argument, such as a command, or variable, less the NUL that ends it."""

_CLOSED_BY = {
    "{": "}",
    "(": ")",
    "if": "fi",
    "case": "esac",
    **dict.fromkeys(("for", "while", "until", "select"), "done"),
}
_OTHER_KEYWORDS = ("then", "else", "elif", "do", "!")
_JOINING_OPERATORS = ("&&", "||", "|", "|&")


@dataclass(frozen=True)
class SimpleCommand:
    """One program with its arguments, such as `python train.py` in `cd x && python train.py`."""

    words: tuple[str, ...]
    """The program and its arguments as written, without redirections or leading assignments."""
    followed_by: str
    """The operator or newline that ends it, or nothing at the end of the text."""
    nested: bool
    """Whether it is inside a group, a loop or a condition."""

    @property
    def program(self) -> str:
        """The program's name without its folder, or nothing if the command only sets variables."""
        return self.words[0].rpartition("/")[2] if self.words else ""


@dataclass(frozen=True)
class Outline:
    tokens: Sequence[Token] = ()
    commands: Sequence[SimpleCommand] = ()
    """The simple commands in order, except those in the bodies of functions."""
    places_parameters: bool = False
    """Whether the command has a `"$@"` that stands for the job's parameters.

    One inside a function does not, and nor does one that follows the command's own `set --`.
    """
    ends_in_block: bool = False
    """Whether the last thing is a group, a loop or a condition, which takes no arguments."""
    line_starts: Sequence[int] = ()
    """The position of each line's first token, unless the line continues the one before."""

    @property
    def end_of_arguments(self) -> int | None:
        """The position after the last word: before a final comment, `;` or here-document."""
        words = (x for x in reversed(self.tokens) if x.kind == "word" or x.text == ")")
        return next((word.end for word in words), None)


# The jobs of a sweep share one command. The cache is small because an outline can be large.
@lru_cache(maxsize=4)
def outline(command: str) -> Outline:
    """Return the command's outline. It is empty for a command that no shell could run."""
    try:
        found = tuple(tokens(command)) if len(command) <= MAX_ARGUMENT_BYTES else ()
    except UnfinishedCommand:
        return Outline()
    reader = _Reader()
    for token in found:
        reader.take(token)
    reader.end_command("")
    commands, line_starts = tuple(reader.commands), tuple(reader.line_starts)
    return Outline(found, commands, reader.places_parameters, reader.after_block, line_starts)


@dataclass
class _Reader:
    """Groups tokens into simple commands, and keeps track of the blocks around them."""

    commands: list[SimpleCommand] = field(default_factory=list)
    places_parameters: bool = False
    after_block: bool = False
    line_starts: list[int] = field(default_factory=list)
    _last_text: str = ""
    """The latest token other than a newline."""
    _words: list[str] = field(default_factory=list)
    _begun: bool = False
    _previous: Token | None = None
    _closers: list[str] = field(default_factory=list)
    """The word that will close each open block, the innermost last."""
    _function_depth: int | None = None
    """While a function is being defined, how many blocks were open around it."""
    _parameters_replaced: bool = False

    def take(self, token: Token) -> None:
        previous, self._previous = self._previous, token
        if token.text != "\n":
            if (previous is None or previous.text == "\n") and not self._is_unfinished():
                self.line_starts.append(token.end - len(token.text))
            self._last_text = token.text
        if token.has_parameters and self._function_depth is None and not self._parameters_replaced:
            self.places_parameters = True
        if token.kind == "separator":
            self._take_separator(token.text, previous.text if previous else "")
        elif token.kind == "word" and not (previous and previous.kind == "redirection"):
            self._take_word(token.text)

    def end_command(self, separator: str) -> None:
        if self._begun and self._function_depth is None:
            self.commands.append(SimpleCommand(tuple(self._words), separator, bool(self._closers)))
            self._parameters_replaced |= self._words[:1] == ["set"] and "--" in self._words
        self._words, self._begun = [], False

    def _is_unfinished(self) -> bool:
        in_block = bool(self._closers) or self._function_depth is not None
        return in_block or self._last_text in _JOINING_OPERATORS

    def _take_separator(self, text: str, previous: str) -> None:
        self.end_command(text)
        if text == "(":
            self._closers.append(")")
        elif text == ")" and previous == "(":
            # These brackets open no block. The word before them was the name of a function.
            self._closers.pop()
            if self._function_depth is None:
                del self.commands[-1:]
            self._begin_function()
        elif text == ")":
            self._close(text)

    def _take_word(self, text: str) -> None:
        if self._words == ["function"]:
            self._begin_function()
        elif self._words:
            self._words.append(text)
        elif text in _CLOSED_BY:
            self._closers.append(_CLOSED_BY[text])
            if text in ("for", "case", "select"):
                # The rest of the heading is a list of values, and not a command.
                self._words.append(text)
        elif text in _CLOSED_BY.values():
            self._close(text)
        elif text not in _OTHER_KEYWORDS:
            self._begun, self.after_block = True, False
            name, equals, _ = text.partition("=")
            if not (equals and name.isidentifier()):
                self._words.append(text)

    def _begin_function(self) -> None:
        self._words, self._begun = [], False
        if self._function_depth is None:
            self._function_depth = len(self._closers)

    def _close(self, text: str) -> None:
        # A bracket that closes nothing ends a pattern of `case`.
        if self._closers[-1:] == [text]:
            self._closers.pop()
            self.after_block = True
            if self._function_depth == len(self._closers):
                self._function_depth = None
