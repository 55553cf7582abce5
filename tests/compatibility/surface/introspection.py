"""Describes Python objects as lines of the surface."""

import dataclasses
import inspect
import re
from collections.abc import Mapping
from enum import Enum
from importlib import import_module
from pkgutil import walk_packages
from types import NoneType
from typing import Annotated, Literal, get_args, get_origin, get_type_hints

import pydantic

_NOT_FIELDS = {"model_config", "model_post_init"}


def all_classes():
    """Return every class of PCM, so that a collector can find one without knowing its name."""
    found = walk_packages(import_module("pcm").__path__, "pcm.")
    modules = [import_module(each.name) for each in found if not each.name.endswith("__main__")]
    values = (value for module in modules for value in list(vars(module).values()))
    return {value for value in values if is_own_class(value)}


def is_own_class(value):
    return inspect.isclass(value) and value.__module__.split(".")[0] == "pcm"


def literal(value):
    """Return a default or a constant as text that has no private name or address in it."""
    if isinstance(value, Enum):
        return repr(value.value)
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(literal, value)))}}}"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
    if is_own_class(type(value)):
        return "an object"
    if callable(value):
        return "a function"
    return re.sub(r" at 0x\w+", "", repr(value))


def signature_lines(subject, function, *, skip_self=False):
    parameters = list(inspect.signature(function).parameters.values())[skip_self:]
    for position, parameter in enumerate(parameters, 1):
        kind, name = parameter.kind, parameter.name
        if kind is parameter.VAR_POSITIONAL:
            yield f"{subject}: takes any further arguments by position"
            continue
        if kind is parameter.VAR_KEYWORD:
            yield f"{subject}: takes any further arguments by name"
            continue
        if kind is parameter.POSITIONAL_ONLY:
            name = f"argument {position}"
        else:
            yield f"{subject}: takes {name} by name"
        if kind is not parameter.KEYWORD_ONLY:
            yield f"{subject}: takes {name} at position {position}"
        if parameter.default is parameter.empty:
            yield f"{subject}: requires {name}"
        else:
            yield f"{subject}: defaults {name} to {literal(parameter.default)}"


def class_lines(subject, cls, exported):
    """Describe a class. `exported` maps each public class to the name that stands for it."""
    yield f"{subject}: is a class"
    for base in cls.__mro__[1:-1]:
        if base in exported or base.__module__ == "builtins":
            yield f"{subject}: derives from {exported.get(base, base.__name__)}"
    for name in getattr(cls, "__abstractmethods__", ()):
        yield f"{subject}: requires a subclass to define {name}"
    if issubclass(cls, Enum):
        for name, member in cls.__members__.items():
            yield f"{subject}.{name}: is the member {member.value!r}"
    else:
        yield from _constructor_lines(f"{subject}()", cls)
    fields = field_types(cls)
    for name, annotation in fields.items():
        yield f"{subject}.{name}: can be read"
        yield from type_lines(f"{subject}.{name}", annotation, exported)
    for name, member in _own_members(cls).items():
        if name not in fields and not isinstance(member, cls):
            yield from _member_lines(f"{subject}.{name}", cls, name, member)


def type_lines(subject, annotation, exported, within=()):
    """Describe what a user can reach through a field whose type is not exported itself.

    The lines name the path to it, such as `pcm.Job.candidates.cluster_id`, since the name of the
    type is private. So are its methods.
    """
    if get_origin(annotation) is Literal:
        yield from (f"{subject}: may be {literal(each)}" for each in get_args(annotation))
    elif get_origin(annotation) is Annotated:
        yield from type_lines(subject, get_args(annotation)[0], exported, within)
    elif get_args(annotation):
        for each in get_args(annotation):
            yield from type_lines(subject, each, exported, within)
    elif not is_own_class(annotation) or annotation in (*exported, *within, NoneType):
        return
    elif issubclass(annotation, Enum):
        yield from (f"{subject}: may be {member.value!r}" for member in annotation)
    else:
        for name, inner in field_types(annotation).items():
            yield f"{subject}.{name}: can be read"
            yield from type_lines(f"{subject}.{name}", inner, exported, (*within, annotation))


def field_types(cls):
    """Return the annotation of each public field of a dataclass, named tuple or model."""
    if issubclass(cls, pydantic.BaseModel):
        cls.model_rebuild()
        return {name: field.annotation for name, field in cls.model_fields.items()}
    if dataclasses.is_dataclass(cls) or issubclass(cls, tuple):
        return {k: v for k, v in get_type_hints(cls).items() if not k.startswith("_")}
    annotated = (name for base in _own_bases(cls) for name in inspect.get_annotations(base))
    return {name: None for name in annotated if not name.startswith("_") and not hasattr(cls, name)}


def _constructor_lines(subject, cls):
    yield f"{subject}: can be called"
    if issubclass(cls, pydantic.BaseModel):
        for name, field in cls.model_fields.items():
            key = field.alias or name
            yield f"{subject}: takes {key} by name"
            if field.is_required():
                yield f"{subject}: requires {key}"
            else:
                default = field.get_default(call_default_factory=True)
                yield f"{subject}: defaults {key} to {literal(default)}"
    elif issubclass(cls, tuple):
        yield from signature_lines(subject, cls)
    elif inspect.isfunction(cls.__init__):
        yield from signature_lines(subject, cls.__init__, skip_self=True)


def _own_bases(cls):
    return [base for base in cls.__mro__ if is_own_class(base)]


def _own_members(cls):
    """Return the public attributes that PCM defines, and the methods that `with` calls."""
    names = {name for base in _own_bases(cls) for name in vars(base)} - _NOT_FIELDS
    public = (name for name in names if name in ("__enter__", "__exit__") or name[0] != "_")
    return {name: inspect.getattr_static(cls, name) for name in public}


def _member_lines(subject, cls, name, member):
    if isinstance(member, classmethod | staticmethod):
        yield f"{subject}: is a method"
        yield f"{subject}: can be called on the class"
        yield from signature_lines(subject, getattr(cls, name))
    elif inspect.isfunction(member):
        yield f"{subject}: is a method"
        if not name.startswith("_"):
            yield from signature_lines(subject, member, skip_self=True)
    else:
        yield f"{subject}: can be read"
        if getattr(member, "fset", None):
            yield f"{subject}: can be set"
        if not hasattr(member, "__get__"):
            yield f"{subject}: is {literal(member)}"
