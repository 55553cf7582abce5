"""Collects the names that the emulators have and docs/emulators.md shows. The rest are private."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pcm
from tests.compatibility.surface.introspection import is_own_class, literal, signature_lines

_PLATFORMS = ("c2net", "cloudbrain", "modelarts", "octopus", "openi")
_TOOLS = ("base", "binding", "faults", "like", "messages", "routing")


def collect():
    page = (Path(pcm.__file__).parents[1] / "docs" / "emulators.md").read_text(encoding="utf-8")
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", page, re.DOTALL))
    shown = set(re.findall(r"\b[A-Za-z]\w*", code))
    for name in (*_PLATFORMS, *_TOOLS):
        module = import_module(f"pcm.emulators.{name}")
        yield f"{module.__name__}: is a module"
        for member, value in vars(module).items():
            defined_here = getattr(value, "__module__", None) == module.__name__
            if member in shown and (defined_here or member in getattr(module, "__all__", ())):
                yield from _value_lines(f"{module.__name__}.{member}", value, shown)


def _value_lines(subject, value, shown):
    yield f"{subject}: can be imported"
    if not callable(value):
        yield f"{subject}: is {literal(value)}"
        return
    yield from _call_lines(subject, value, shown)
    if not is_own_class(value):
        return
    for name in getattr(value, "__abstractmethods__", ()):
        yield f"{subject}: requires a subclass to define {name}"
    if not hasattr(value, "routes") or inspect.isabstract(value):
        yield from _attribute_lines(subject, value, shown)
        return
    with value() as emulator:
        yield from _attribute_lines(subject, emulator, shown)
        yield from _attribute_lines(f"{subject}.faults", emulator.faults, shown)
        yield from _attribute_lines(f"{subject}.tokens", emulator.tokens, shown)
        yield from _attribute_lines(f"{subject}.job()", emulator.add_job("sample"), shown)
        for route in emulator.routes():
            yield f"{subject}: has the operation {route.operation}"


def _attribute_lines(subject, owner, shown):
    for name in shown.intersection(dir(owner)):
        yield f"{subject}.{name}: is there"
        if inspect.ismethod(value := getattr(owner, name)):
            yield from _call_lines(f"{subject}.{name}", value, shown)


def _call_lines(subject, function, shown):
    """Describe the parameters whose names the page shows."""
    for line in signature_lines(subject, function):
        if line.partition(": ")[2].split()[1] in {*shown, "any"}:
            yield line
