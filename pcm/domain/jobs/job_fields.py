"""Validates the job document's compound values, such as maps by platform, `params` and `env`."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, TypeVar

from pydantic import BeforeValidator

from pcm.domain.names import MAX_REPLICAS
from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import as_count, as_label, as_line, as_mapping, as_text, is_null

T = TypeVar("T")
Pairs = tuple[tuple[str, str], ...]

MAX_INPUTS = 100

_VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_DIGEST = re.compile(r"[0-9a-f]{64}")
_PARAM_NAME = re.compile(r"[^\s=-][^\s=]*")


def on_platform(value: T | Mapping[str, T | None] | None, platform: str) -> T | None:
    """Return a field's value for one platform: its entry in a map, or else the single value."""
    return value.get(platform) if isinstance(value, Mapping) else value


def read_at(step: str | int, read: Callable[[object], T], value: object) -> T:
    """Return `read(value)`. If that fails, put `step`, a key or index, in the error's path."""
    try:
        return read(value)
    except ValueError as error:
        inner = error.path if isinstance(error, FieldError) else ()
        raise FieldError(str(error), step, *inner) from None


def _by_platform(read: Callable[[object], T], *, nullable: bool = False) -> BeforeValidator:
    """Return a validator for either one value or a map from platform name to value.

    With `nullable`, an entry may be null, which means that the job needs no value there.
    """

    def read_entry(value: object) -> T | None:
        return None if nullable and is_null(value) else read(value)

    def read_each(value: object) -> T | dict[str, T | None]:
        if isinstance(value, str) or not isinstance(value, Mapping):
            return read(value)
        if not value:
            raise ValueError("must not be empty")
        entries = as_mapping(value).items()
        each = {
            read_at(key, as_label, key): read_at(key, read_entry, entry) for key, entry in entries
        }
        if len(each) < len(value):
            raise ValueError("names a platform twice")
        return each

    return BeforeValidator(read_each)


def _as_lines(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple):
        return (as_line(value),)
    if not value:
        raise ValueError("must not be empty")
    return tuple(read_at(index, as_line, item) for index, item in enumerate(value))


def _as_references(value: object) -> str | tuple[str, ...]:
    return _as_lines(value) if isinstance(value, list | tuple) else as_line(value)


def _as_platform_names(value: object) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_as_lines(value)))


def _as_job_id(value: object) -> str:
    return as_label(value).lower()


def _as_job_ids(value: object) -> tuple[str, ...]:
    ids = () if value in ([], ()) else _as_lines(value)
    return tuple(dict.fromkeys(job_id.lower() for job_id in ids))


def _as_counts(value: object) -> dict[str, int]:
    counts = {
        read_at(name, as_label, name): read_at(name, as_count, count)
        for name, count in as_mapping(value).items()
    }
    for name, count in counts.items():
        if count < 0:
            raise FieldError("must be at least 0", name)
    if not any(counts.values()):
        raise ValueError("needs a platform with a number above 0")
    return counts


def _as_replicas(value: object) -> int | dict[str, int]:
    replicas = _as_counts(value) if isinstance(value, Mapping) else as_count(value)
    total = replicas if isinstance(replicas, int) else sum(replicas.values())
    if not 1 <= total <= MAX_REPLICAS:
        raise ValueError(f"the total must be between 1 and {MAX_REPLICAS}")
    return replicas


def _as_command(value: object) -> str:
    if isinstance(value, bool | list | tuple):
        raise ValueError("expected a shell line written as text, such as: python train.py")
    text = as_text(value)
    if not text.strip() or is_null(value):
        raise ValueError("must not be empty")
    return text


def _as_setup(value: object) -> str:
    """Read shell lines, given as one text or as a list."""
    if not isinstance(value, list | tuple):
        return _as_command(value)
    lines = (read_at(index, _as_setup_line, line) for index, line in enumerate(value))
    return _as_command("\n".join(line.removesuffix("\n") for line in lines))


def _as_setup_line(value: object) -> str:
    if isinstance(value, Mapping):
        raise ValueError("expected a shell line; if it contains a colon, put it in quotes")
    return _as_command(value)


def _ordered_pairs(read_name: Callable[[object], str]) -> BeforeValidator:
    """Return a validator for a mapping, or a list of pairs, that keeps the entries' order."""

    def read_pairs(value: object) -> Pairs:
        pairs: dict[str, str] = {}
        for step, key, entry in _entries(value):
            name = read_at(step, read_name, key)
            if name in pairs:
                raise FieldError(f"the name {name} is repeated", step)
            pairs[name] = read_at(step, as_text, entry)
        return tuple(pairs.items())

    return BeforeValidator(read_pairs)


def _entries(value: object) -> Iterable[tuple[str | int, object, object]]:
    """Return the position (for errors), name and value of each entry of a mapping or list."""
    if not isinstance(value, list | tuple):
        return [(key, key, entry) for key, entry in as_mapping(value).items()]
    for index, pair in enumerate(value):
        if not isinstance(pair, list | tuple) or len(pair) != 2 or not isinstance(pair[0], str):
            raise FieldError(
                "expected a [name, value] pair; or write a mapping of name: value", index
            )
    return [(index, pair[0], pair[1]) for index, pair in enumerate(value)]


def as_param_name(value: object) -> str:
    name = as_label(value)
    if not _PARAM_NAME.fullmatch(name):
        raise ValueError(
            "a name cannot have spaces, = or leading dashes; PCM passes lr as --lr=VALUE"
        )
    return name


def as_variable_name(value: object) -> str:
    name = as_label(value)
    if not _VARIABLE_NAME.fullmatch(name):
        raise ValueError(
            "a variable's name may have only letters, digits and _, and cannot start with a digit"
        )
    return name


def _as_secret_names(value: object) -> tuple[str, ...]:
    names = () if value in ([], ()) else _as_lines(value)
    return tuple(dict.fromkeys(read_at(name, as_variable_name, name) for name in names))


def _as_inputs(value: object) -> dict[str, str]:
    inputs = {
        read_at(name, as_variable_name, name): read_at(name, _as_job_id, source)
        for name, source in as_mapping(value).items()
    }
    if len(inputs) > MAX_INPUTS:
        raise ValueError(f"a job may have at most {MAX_INPUTS} inputs")
    if len({name.upper() for name in inputs}) < len(inputs):
        raise ValueError("two names differ only in letter case, so they would share a variable")
    return inputs


def as_digest(value: object) -> str:
    if not _DIGEST.fullmatch(digest := as_line(value)):
        raise ValueError("expected 64 hexadecimal digits; PCM sets this field from workdir")
    return digest


Reference = Annotated[str | dict[str, str | None], _by_platform(as_line, nullable=True)]
References = Annotated[
    str | tuple[str, ...] | dict[str, str | tuple[str, ...] | None],
    _by_platform(_as_references, nullable=True),
]
Script = Annotated[str | dict[str, str], _by_platform(as_line)]
Command = Annotated[str | dict[str, str], _by_platform(_as_command)]
PlatformNames = Annotated[tuple[str, ...], BeforeValidator(_as_platform_names)]
Params = Annotated[Pairs, _ordered_pairs(as_param_name)]
Variables = Annotated[Pairs, _ordered_pairs(as_variable_name)]
JobId = Annotated[str, BeforeValidator(_as_job_id)]
JobIds = Annotated[tuple[str, ...], BeforeValidator(_as_job_ids)]
Weights = Annotated[dict[str, int], BeforeValidator(_as_counts)]
Replicas = Annotated[int | dict[str, int], BeforeValidator(_as_replicas)]
LocalFolder = Annotated[str, BeforeValidator(as_line)]
Digest = Annotated[str, BeforeValidator(as_digest)]
Setup = Annotated[str, BeforeValidator(_as_setup)]
SecretNames = Annotated[tuple[str, ...], BeforeValidator(_as_secret_names)]
Inputs = Annotated[dict[str, str], BeforeValidator(_as_inputs)]
