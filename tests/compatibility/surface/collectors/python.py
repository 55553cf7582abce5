"""Collects what `pcm` and `pcm.platforms` export."""

import inspect
from importlib import import_module

from tests.compatibility.surface import introspection


def collect():
    exports = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in map(import_module, ("pcm", "pcm.platforms"))
        for name in module.__all__
        if hasattr(module, name)
    }
    # A class that both packages export goes by its name in `pcm`.
    exported = {value: name for name, value in reversed(exports.items()) if inspect.isclass(value)}
    for name, value in exports.items():
        yield f"{name}: is exported"
        if inspect.isclass(value):
            yield from introspection.class_lines(name, value, exported)
        elif inspect.isfunction(value):
            yield from introspection.signature_lines(name, value)
        elif isinstance(value, int | str):
            yield f"{name}: is {value!r}"
        else:
            yield from introspection.type_lines(name, value, exported)
