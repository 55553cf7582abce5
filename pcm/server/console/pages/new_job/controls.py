"""The controls of the form for a new job, and the field of the document that each stands for.

A control takes a value only if it would give exactly that value back. Any other stays in YAML.
"""

import re
import string
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeGuard

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.confusables import INVISIBLE, ODD_SPACES
from pcm.domain.parsing.fields import is_null
from pcm.server.console.fields import Fields
from pcm.server.console.typed_figures import plain

# A browser changes these in a field, or cannot send them.
_LOST_IN_A_FIELD = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]")
_UNSEEN = string.whitespace + ODD_SPACES + INVISIBLE
_IN_QUOTES = re.compile(r"""["“”][^"“”]*["“”]|['‘’][^'‘’]*['‘’]""")
# This matches the value in "lr=0.1 epochs=3", but not the one in "XLA_FLAGS=--a=1 --b=2".
_NEXT_PAIR = re.compile(r"(?!-+[^\W\d])[^=\s]+\s+(?:--)?\w[\w.-]*=")
_USE_YAML = "if it is meant as it is, write it in YAML"


@dataclass(frozen=True)
class Control(ABC):
    name: str
    """The control's name, which is also its field's, such as `resources.cards`."""

    @abstractmethod
    def show(self, value: object) -> list[str]:
        """Return what the control contains for a value, or nothing if it cannot express that."""

    @abstractmethod
    def read(self, form: Fields) -> object:
        """Return the field's value. It is empty if the control is."""


class Line(Control):
    def show(self, value: object) -> list[str]:
        return [value] if _is_line(value) else []

    def read(self, form: Fields) -> str:
        text = form.exact(self.name).strip(_UNSEEN)
        if _IN_QUOTES.fullmatch(text):
            raise InvalidInput(f"{self.name}: leave out the quotes; {_USE_YAML}", field=self.name)
        return text


class Figure(Control):
    """A number, a size or a duration, which may be typed in full-width characters."""

    def show(self, value: object) -> list[str]:
        return [value] if _is_line(value) and value == plain(value) else []

    def read(self, form: Fields) -> str:
        return plain(form.exact(self.name))


class Text(Control):
    """Several lines, which are kept as they were typed."""

    def show(self, value: object) -> list[str]:
        return [value] if _is_text(value) and value.strip() else []

    def read(self, form: Fields) -> str:
        return form.exact(self.name) if form.text(self.name) else ""


class Ticks(Control):
    """A box for each name in a list."""

    def show(self, value: object) -> list[str]:
        given = value if isinstance(value, list) else [value]
        names = [each for each in given if _is_line(each)]
        return names if names == given else []

    def read(self, form: Fields) -> list[str]:
        return form.all(self.name)


class Pairs(Control):
    """A mapping, with `name=value` on each line."""

    def show(self, value: object) -> list[str]:
        entries = list(value.items()) if isinstance(value, Mapping) else []
        lines = [f"{name}={each}" for name, each in entries]
        fits = all(
            _is_line(name) and "=" not in name and (each == "" or _is_line(each))
            for name, each in entries
        )
        return ["\n".join(lines)] if lines and fits and not any(map(_fault_in, lines)) else []

    def read(self, form: Fields) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for number, line in enumerate(form.exact(self.name).split("\n"), 1):
            if not line.strip(_UNSEEN):
                continue
            name, value = _split(line)
            if fault := "an earlier line has this name" if name in pairs else _fault_in(line):
                # The line is not quoted, because it may have a password in it.
                raise InvalidInput(f"{self.name}: line {number}: {fault}", field=self.name)
            pairs[name] = value
        return pairs


CONTROLS = (
    Line("name"),
    Line("kind"),
    Line("org"),
    Ticks("platforms"),
    Line("resources.card"),
    Figure("resources.cards"),
    Figure("resources.cpu"),
    Figure("resources.memory"),
    Figure("resources.card_memory"),
    Figure("resources.nodes"),
    Line("image"),
    Line("code"),
    Line("script"),
    Line("dataset"),
    Line("model"),
    Line("output"),
    Line("shell"),
    Text("setup"),
    Text("command"),
    Pairs("params"),
    Pairs("env"),
    Ticks("secrets"),
    Figure("service.port"),
    Figure("max_runtime"),
    Figure("max_wait"),
    Figure("retries"),
    Figure("replicas"),
    Figure("priority"),
    Pairs("labels"),
)
"""In the order in which their fields are written as YAML."""


def _split(line: str) -> tuple[str, str]:
    name, _, value = line.partition("=")
    return name.strip(_UNSEEN), value.strip(_UNSEEN)


def _fault_in(line: str) -> str | None:
    """Return why a line is not one `name=value`, or could be meant in more than one way."""
    name, value = _split(line)
    if name.startswith("#"):
        return "this field takes no comments; remove the line"
    if "\N{FULLWIDTH EQUALS SIGN}" in name:
        return "there is a full-width equals sign; type an ordinary one (=)"
    if not name or "=" not in line:
        return f"expected name=value{', not name: value' * (':' in line or '：' in line)}"
    if name.startswith("export "):
        return "leave out the word export"
    if _IN_QUOTES.fullmatch(value):
        return f"leave out the quotes around the value; {_USE_YAML}"
    if _NEXT_PAIR.match(value):
        return f"put each name=value on a line of its own; {_USE_YAML}"
    return None


def _is_text(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and not is_null(value) and not _LOST_IN_A_FIELD.search(value)


def _is_line(value: object) -> TypeGuard[str]:
    if not _is_text(value) or not value or "\n" in value:
        return False
    return value == value.strip(_UNSEEN) and not _IN_QUOTES.fullmatch(value)
