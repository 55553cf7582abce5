"""Parses YAML from the parser's events, so that no scalar is converted and no alias is copied."""

import re
from typing import Any

import yaml

from pcm.domain.parsing.confusables import CURLY_QUOTES, INVISIBLE, ODD_SPACES, describe_confusable
from pcm.domain.parsing.tree import ListWithLines, MalformedFile, MergeKey, Null, Table, TreeBuilder

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# Only this much of a line is searched for the cause of an error.
_MAX_CHARACTERS_EXAMINED = 1000
_NULLS = ("null", "Null", "NULL", "~")
_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "map", "seq")}
_KEY_WITH_CONFUSABLE = re.compile(rf"[\w.-]+(?:：|:[{ODD_SPACES}])")
_CAUSES = (
    (re.compile(r"^ *\t"), "a tab is used to indent; YAML needs spaces"),
    (re.compile(r"^[\s-]*+[\w.-]++:[^\s/]"), "put a space after the colon"),
    (re.compile(r"^\s*+[\w.-]++\s*+="), "write name: value, not name=value"),
    (re.compile(r"^\s*+[\w.-]++:\s++[@`%*&!]"), "quote a value that starts with a symbol"),
    (re.compile(r"^[^{]*+\{.*\$\{"), "quote ${...} inside { }"),
    (re.compile(r"""^\s*+[\w.-]++:\s++[^"'{\[].*:(\s|$)"""), "quote a value that contains a colon"),
)


def read_yaml(text: str) -> object:
    """Return the file's one document, or None if it is empty. Bad YAML raises `MalformedFile`."""
    reader = _EventReader(text.split("\n"))
    try:
        for event in yaml.parse(text, _LOADER):
            reader.handle(event)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, reader.lines) from None
    except MalformedFile:
        raise
    except (yaml.YAMLError, ValueError, OverflowError):
        raise MalformedFile("not valid YAML: it has a character that cannot be printed") from None
    return reader.builder.root


class _EventReader:
    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.builder = TreeBuilder()
        self._in_braces: list[bool] = []

    def handle(self, event: Any) -> None:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.CollectionEndEvent):
            self._in_braces.pop()
            self.builder.close()
        elif isinstance(event, yaml.NodeEvent):
            self._add_node(event, line)

    def _add_node(self, event: Any, line: int) -> None:
        if not self._in_braces:
            if isinstance(event, yaml.ScalarEvent) and not event.value:
                return  # This is the empty document that an extra `---` makes.
            if self.builder.root is not None:
                raise MalformedFile(
                    "a second YAML document starts here; a file may contain only one", line
                )
        if getattr(event, "tag", None) not in (None, *_TAGS):
            raise MalformedFile(
                "YAML tags are not supported; quote a value that starts with !", line
            )
        if isinstance(event, yaml.AliasEvent):
            self.builder.alias(event.anchor or "", line)
        elif isinstance(event, yaml.ScalarEvent):
            as_is = event.style or event.tag
            text = event.value if as_is else self._read_unquoted(event, line)
            self.builder.scalar(text, line, event.anchor)
        else:
            is_table = isinstance(event, yaml.MappingStartEvent)
            self.builder.open(Table() if is_table else ListWithLines(), line, event.anchor)
            self._in_braces.append(is_table and bool(event.flow_style))

    def _read_unquoted(self, event: Any, line: int) -> str:
        """Return an unquoted scalar, refusing valid YAML that is probably a mistake."""
        text: str = event.value
        if not text:
            if event.anchor:
                raise MalformedFile("quote a value that starts with &", line)
            if self._in_braces[-1]:
                raise MalformedFile(
                    "an entry inside { } has no value; put a space after each colon, "
                    "and quote a value that contains a comma",
                    line,
                )
        elif not text.isascii() and (advice := self._find_confusable(text, event.start_mark)):
            raise MalformedFile(f"{advice}, or quote the text if it is meant", line)
        if self.builder.wants_key:
            return MergeKey(text) if text == "<<" else text
        return Null(text) if text in _NULLS else text

    def _find_confusable(self, text: str, mark: Any) -> str | None:
        """Return advice if the scalar has a look-alike character in place of syntax."""
        if self.builder.wants_key:
            return describe_confusable(text)
        if text[0] in CURLY_QUOTES + ODD_SPACES + INVISIBLE:
            return describe_confusable(text[0])
        key = _KEY_WITH_CONFUSABLE.match(text)
        return describe_confusable(key[0]) if key and self._starts_line(mark) else None

    def _starts_line(self, mark: Any) -> bool:
        line = self.lines[min(mark.line, len(self.lines) - 1)]
        return mark.column < _MAX_CHARACTERS_EXAMINED and not line[: mark.column].strip()


def _syntax_error(error: yaml.MarkedYAMLError, lines: list[str]) -> MalformedFile:
    """Return an error with the likely cause. The parser's own message would quote the file."""
    problem, context = error.problem or "", error.context or ""
    found = error.problem_mark.line if error.problem_mark else 0
    began = error.context_mark.line if error.context_mark else found
    # The parser notices an unfinished key, quote or bracket only on a later line.
    unfinished = "simple key" in context or "quoted scalar" in context or "flow" in context
    number = min(began if unfinished else found, len(lines) - 1)
    if "escape" in problem or "hexdecimal" in problem:
        advice = "a backslash inside double quotes starts an escape; use single quotes"
        return MalformedFile(f"not valid YAML: {advice}", number + 1)
    if "quoted scalar" in context:
        return MalformedFile("not valid YAML: a quote is not closed", number + 1)
    for suspect in (number, max(number - 1, 0)):
        text = lines[suspect][:_MAX_CHARACTERS_EXAMINED]
        causes = (cause for pattern, cause in _CAUSES if pattern.search(text))
        if cause := describe_confusable(text) or next(causes, None):
            return MalformedFile(f"not valid YAML: {cause}", suspect + 1)
    advice = "check the brackets and commas" if "flow" in context else "check indents and quotes"
    return MalformedFile(f"not valid YAML: {advice}", number + 1)
