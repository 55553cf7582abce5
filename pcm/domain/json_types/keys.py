"""Declarations for the keys of a record whose JSON is not simply one key for each field."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple


class Form(NamedTuple):
    """Shows a value as one of another type. If the field is optional, None stays null."""

    shown_as: Any
    write: Callable[[Any], Any]
    read: Callable[[Any], Any] = lambda shown: shown


SECONDS = Form(float, timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds))
EMPTY_AS_NULL = Form(str | None, lambda text: text or None, lambda text: text or "")


class Key:
    """A key that shows a field, and from which that field is read back.

    `source` is the field, if its name is not the key's. If `when` is given, only the records for
    which it is true have the key, so the field needs a default. `description` replaces the field's
    docstring in the schema.
    """

    def __init__(
        self,
        name: str,
        source: str | None = None,
        *,
        form: Form | None = None,
        when: Callable[[Any], object] | None = None,
        description: str | None = None,
    ) -> None:
        self.name = name
        self.source = source or name
        self.form = form
        self.when = when
        self.description = description


class Derived(Key):
    """A key that is not read back. Its source may be a property, or a path such as `quota.jobs`."""


class Shared(Key):
    """A key whose value is immutable, and is often the very same object in many records.

    `encode_for_orjson` writes each such object once, and then repeats the text. Declaring a key
    as shared does not move it.
    """


class Flattened(Key):
    """A record whose keys appear among those of the record that holds it."""


class Omitted(Key):
    """A field that is left out of the JSON, and so is read back as its default."""
