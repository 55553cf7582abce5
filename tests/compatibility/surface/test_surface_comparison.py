"""The comparison fails for each kind of break, passes additions, and never forgets a line."""

import textwrap

import pytest

from tests.compatibility.surface import comparison, introspection, json_shapes, record
from tests.compatibility.surface.collecting import Collected

_IMPORTS = """
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from pydantic import BaseModel
"""


def surface(source):
    """Return the lines for the class `Thing`, as if PCM exported it and defined the others."""
    names = {"__name__": "pcm"}
    exec(_IMPORTS + textwrap.dedent(source), names)
    return set(introspection.class_lines("Thing", names["Thing"], {names["Thing"]: "Thing"}))


def method(parameters):
    return f"class Thing:\n def get(self, {parameters}): ..."


def adapter(more=""):
    return f"class Thing(ABC):\n @abstractmethod\n def stop(self): ...\n{more}"


def nested(inner, field):
    return f"@dataclass\nclass {inner}:\n {field}: str\n@dataclass\nclass Thing:\n part: {inner}"


@pytest.mark.parametrize(
    ("before", "after", "named"),
    [
        (method("a"), "class Thing: ...", "removed or changed: Thing.get: is a method"),
        (method("a"), method("b"), "removed or changed: Thing.get: takes a by name"),
        (method("a, b"), method("b, a"), "removed or changed: Thing.get: takes a at position 1"),
        (method("a"), method("*, a"), "removed or changed: Thing.get: takes a at position 1"),
        (method("a"), method("a, /"), "removed or changed: Thing.get: takes a by name"),
        (method("a=1"), method("a=2"), "removed or changed: Thing.get: defaults a to 1"),
        (method("a=1"), method("a"), "newly required: Thing.get: requires a"),
        (method("a"), method("a, *, b"), "newly required: Thing.get: requires b"),
        (
            adapter(),
            adapter(" @abstractmethod\n def pause(self): ..."),
            "newly required: Thing: requires a subclass to define pause",
        ),
        (
            "class Thing(TimeoutError): ...",
            "class Thing(OSError): ...",
            "removed or changed: Thing: derives from TimeoutError",
        ),
        (
            "class Thing(StrEnum):\n LOST = 'lost'",
            "class Thing(StrEnum):\n LOST = 'gone'",
            "removed or changed: Thing.LOST: is the member 'lost'",
        ),
        (
            "class Thing:\n @property\n def ready(self): ...",
            "class Thing:\n def ready(self): ...",
            "removed or changed: Thing.ready: can be read",
        ),
        (
            "class Thing(BaseModel):\n a: int = 1",
            "class Thing(BaseModel):\n a: int = 1\n b: int",
            "newly required: Thing(): requires b",
        ),
        (
            nested("Part", "name"),
            nested("Part", "title"),
            "removed or changed: Thing.part.name: can be read",
        ),
    ],
)
def test_a_break_is_named(before, after, named):
    assert named in comparison.breaks(surface(before), surface(after))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (method("a"), method("a, b=1, *, c=2")),
        (method("a"), method("a=1")),
        (method("*, a=1, b=2"), method("*, b=2, a=1")),
        (method("*, a=1"), method("a=1")),
        (method("a"), method("a") + "\n def put(self, needed): ..."),
        (method("a") + "\n def _private(self): ...", method("a")),
        (adapter(), adapter(" def pause(self): ...")),
        (adapter(), "class Thing(ABC):\n def stop(self): ..."),
        ("class Thing(StrEnum):\n A = 'a'", "class Thing(StrEnum):\n B = 'b'\n A = 'a'"),
        (nested("Part", "name"), nested("Piece", "name")),
        ("class Base: ...\nclass Thing(Base): ...", "class Thing: ..."),
    ],
)
def test_an_addition_or_a_private_change_is_no_break(before, after):
    assert comparison.breaks(surface(before), surface(after)) == []


def test_a_nested_json_key_is_missed_and_a_key_that_is_data_is_not():
    before = {"attempts": [{"spec": {"cards": 1}}], "params": {"lr": "1"}}
    after = {"attempts": [{"spec": {"gpus": 1}}], "params": {"seed": "1"}, "new": None}

    lines = (set(json_shapes.key_lines("job", value)) for value in (before, after))

    assert comparison.breaks(*lines) == ["removed or changed: job: has attempts[].spec.cards"]


def test_a_json_value_keeps_its_type():
    lines = (set(json_shapes.type_lines("job", {"cost": cost})) for cost in ("1.50", 1.5))

    assert comparison.breaks(*lines) == ["removed or changed: job: has cost as text"]


def test_recording_keeps_every_earlier_line(tmp_path):
    comparison.record("part", {"b: old", "c: kept"}, tmp_path)

    assert comparison.record("part", {"c: kept", "a: new"}, tmp_path) == 1
    assert (tmp_path / "part.txt").read_text() == "a: new\nb: old\nc: kept\n"


def test_a_surface_that_is_broken_or_incomplete_is_not_recorded(tmp_path):
    comparison.record("commands", {"pcm old: is a command"}, tmp_path)
    found = {
        "commands": Collected({"pcm new: is a command", "pcm seen: is a command"}, None),
        "output": Collected({"pcm seen --json: has id"}, "a traceback"),
    }

    assert record.refusals(found, tmp_path) == [
        "a traceback",
        "removed or changed: pcm old: is a command",
        "collectors/output.py does not show the JSON of pcm new --json",
    ]
