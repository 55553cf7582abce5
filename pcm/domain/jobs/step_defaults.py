"""Combines the fields at the top of a pipeline's file with those of one step.

The values are still as they were typed. A malformed one is passed on, for `JobSpec` to report.
"""

from collections.abc import Mapping

from pcm.domain.cards import CPU
from pcm.domain.parsing.field_errors import FieldPath
from pcm.domain.parsing.fields import as_mapping, is_null

Fields = Mapping[str, object]

_MERGED_BY_NAME = ("params", "env", "labels", "inputs", "resources", "service")
# A step that gives the first field inherits none of the others, which would contradict it.
_DISPLACES = {
    "script": ("command", "shell"),
    "command": ("script",),
    "code": ("workdir", "snapshot"),
    "workdir": ("code", "snapshot"),
    "strategy": ("weights",),
}
_CHOICE_OF_CARD = ("card", "accelerator", "spec")


def with_defaults(defaults: Fields, step: Fields) -> dict[str, object]:
    """Return the job document of a step. docs/pipelines.md gives the rules."""
    displaced = {x for name in step if _gives(step, name) for x in _DISPLACES.get(name, ())}
    inherited = {k: v for k, v in defaults.items() if k not in displaced and not is_null(v)}
    combined = inherited | dict(step)
    for name in (each for each in inherited if _gives(step, each)):
        if name == "after":
            combined[name] = [*_as_list(step[name]), *_as_list(inherited[name])]
        elif name in _MERGED_BY_NAME:
            combined[name] = _merged(name, inherited[name], step[name])
    return combined


def is_inherited(defaults: Fields, step: Fields, path: FieldPath) -> bool:
    """Return whether the value at `path` in a step's combined document is one of the defaults."""
    if not path or (name := str(path[0])) not in defaults:
        return False
    if name not in step:
        return True
    if name not in _MERGED_BY_NAME or (given := _entries_of(step[name])) is None:
        return False
    inherited = _entries_of(defaults[name])
    return inherited is None or any(x in inherited and x not in given for x in path[1:2])


def _entries_of(value: object) -> Fields | None:
    """Return a mapping, or a list of pairs, as a mapping. Return None if it is malformed."""
    if not isinstance(value, list | tuple):
        try:
            return as_mapping(value)
        except ValueError:
            return None
    pairs = [x for x in value if isinstance(x, list | tuple) and len(x) == 2]
    entries = {name: each for name, each in pairs if isinstance(name, str)}
    return entries if len(entries) == len(value) else None


def _merged(field: str, default: object, own: object) -> object:
    inherited, given = _entries_of(default), _entries_of(own)
    if given is None or inherited is None:
        return own if given is None else default
    dropped = {name for name in inherited if name in given and is_null(given[name])}
    if field == "resources":
        dropped.update(name for name in _displaced_resources(given) if name not in given)
    return {name: each for name, each in {**inherited, **given}.items() if name not in dropped}


def _displaced_resources(given: Fields) -> tuple[str, ...]:
    """Return the default resources that do not apply to a step with its own choice of card."""
    wants_none = str(given.get("cards")) == "0" or str(given.get("accelerator")).upper() == CPU
    if wants_none:
        return (*_CHOICE_OF_CARD, "cards", "card_memory")
    has_choice = any(_gives(given, name) for name in _CHOICE_OF_CARD)
    return (*_CHOICE_OF_CARD, "card_memory") if has_choice else ()


def _gives(fields: Fields, name: str) -> bool:
    return not is_null(fields.get(name))


def _as_list(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]
