"""The controls of the form for a new job, and the field of the document that each stands for.

A control takes a value only if it would give exactly that value back. Any other stays in YAML.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeGuard

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.fields import is_null
from pcm.server.console.fields import Fields

# A browser changes these in a field, or cannot send them.
_LOST_IN_A_FIELD = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff]")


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
        return form.text(self.name)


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
        fits = all(_is_line(k) and "=" not in k and (v == "" or _is_line(v)) for k, v in entries)
        return ["\n".join(f"{k}={v}" for k, v in entries)] if entries and fits else []

    def read(self, form: Fields) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for number, line in enumerate(form.exact(self.name).split("\n"), 1):
            name, equals, value = (part.strip() for part in line.partition("="))
            if name and equals and name not in pairs:
                pairs[name] = value
            elif line.strip():
                # The line is not quoted, because it may have a password in it.
                cause = "an earlier line has this name" if name in pairs else _advice(line)
                raise InvalidInput(f"{self.name}: line {number}: {cause}", field=self.name)
        return pairs


CONTROLS = (
    Line("name"),
    Line("kind"),
    Line("org"),
    Ticks("platforms"),
    Line("resources.card"),
    Line("resources.cards"),
    Line("resources.cpu"),
    Line("resources.memory"),
    Line("resources.card_memory"),
    Line("resources.nodes"),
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
    Line("service.port"),
    Line("max_runtime"),
    Line("max_wait"),
    Line("retries"),
    Line("replicas"),
    Line("priority"),
    Pairs("labels"),
)
"""In the order in which their fields are written as YAML."""


def _advice(line: str) -> str:
    if "\N{FULLWIDTH EQUALS SIGN}" in line:
        return "there is a full-width equals sign; type an ordinary one (=)"
    return f"expected name=value{', not name: value' * (':' in line or '：' in line)}"


def _is_text(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and not is_null(value) and not _LOST_IN_A_FIELD.search(value)


def _is_line(value: object) -> TypeGuard[str]:
    return _is_text(value) and value != "" and value == value.strip() and "\n" not in value
