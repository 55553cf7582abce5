"""Reads from a stored document what a job's view needs, without the values of `env`.

Validating a hundred documents in full would be half the cost of a page of jobs. But jobs differ
mostly in texts that the view only repeats. So those get a quick check of their types, and the rest,
the document's *outline*, is validated once for all the jobs that share it.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, StringConstraints
from pydantic_core import to_json

from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.document import BY_PLATFORM_FIELDS, JobSpec
from pcm.domain.jobs.job_fields import Pairs
from pcm.domain.parsing.fields import Duration

_LONGEST_KEPT_OUTLINE = 2000
# A duration that matches this is above zero and far below the limit, so it need not be parsed.
_PLAIN_DURATION = StringConstraints(pattern=r"^(?:[1-9][0-9]?[dhm]|[1-9][0-9]{0,5}m?s){1,5}$")
_Duration = Annotated[Annotated[str, _PLAIN_DURATION] | Duration, Field(union_mode="left_to_right")]


class _Texts(BaseModel, defer_build=True):
    """The fields that have no bearing on which platforms a job allows, or on its resources."""

    name: str | None = None
    key: str | None = None
    user: str | None = None
    org: str | None = None
    labels: dict[str, str] | None = None
    params: Pairs = ()
    env: Pairs = ()
    after: tuple[str, ...] = ()
    inputs: dict[str, str] | None = None
    resume: str | None = None
    max_runtime: _Duration | None = None
    max_wait: _Duration | None = None


_TEXT_FIELDS = frozenset(_Texts.model_fields)


class ShownDocument(NamedTuple):
    fields: dict[str, Any]
    """The stored fields, without `env`."""
    env_names: tuple[str, ...]
    outline: JobSpec
    """A document that allows the same platforms, and asks for the same resources."""


def shown(document: JobSpec) -> ShownDocument:
    fields = document.to_json()
    fields.pop("env", None)
    return ShownDocument(fields, tuple(name for name, _ in document.env), document)


def read_shown(stored: Mapping[str, Any]) -> ShownDocument | None:
    """Return what may be shown of the result of `JobSpec.to_json`, or None if that is damaged."""
    try:
        texts = _Texts.model_validate(stored)
        rest = to_json({k: _outlined(k, v) for k, v in stored.items() if k not in _TEXT_FIELDS})
        outline = (_cached_outline if len(rest) <= _LONGEST_KEPT_OUTLINE else _outline)(rest)
    except (ValueError, InvalidInput):
        return None
    fields = {name: value for name, value in stored.items() if name != "env"}
    return ShownDocument(fields, tuple(name for name, _ in texts.env), outline)


def _outlined(name: str, value: object) -> object:
    """Replace a reference or a command with a placeholder. Code that is a script stays a script."""
    if name not in BY_PLATFORM_FIELDS or not value:
        return value
    if isinstance(value, dict):
        return {platform: _outlined(name, each) for platform, each in value.items()}
    if isinstance(value, str):
        return "x.py" if name == "code" and value.endswith(".py") else "x"
    return value


def _outline(text: bytes) -> JobSpec:
    return JobSpec.from_stored(json.loads(text))


_cached_outline = lru_cache(maxsize=2048)(_outline)
