"""Fast ways to build and copy the frozen records that workers handle many times for each job.

They skip `__init__`, so they are only for dataclasses that have no `__post_init__`.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

Record = TypeVar("Record")
Fields = ParamSpec("Fields")


def assemble(
    record: type[Record], fields: Mapping[str, object] | Iterable[tuple[str, object]]
) -> Record:
    """Build a record from its fields. One may be left out only if its default is a constant."""
    made = object.__new__(record)
    made.__dict__.update(fields)
    return made


def fast_constructor(record: Callable[Fields, Record]) -> Callable[Fields, Record]:
    """Return `assemble` for one type, in a form whose keyword arguments mypy checks."""
    record_type: Any = record
    return lambda *_, **fields: assemble(record_type, fields)


def _copy_with(record: Record, /, **changes: object) -> Record:
    """Return a copy of the record with these fields changed. An unknown field is a `TypeError`."""
    copy = object.__new__(type(record))
    copy.__dict__.update(record.__dict__, **changes)
    if len(copy.__dict__) != len(record.__dict__):
        unknown = min(changes.keys() - record.__dict__.keys())
        raise TypeError(f"{type(record).__name__} has no field {unknown!r}")
    return copy


if TYPE_CHECKING:
    # mypy checks the names and types of the changes only for the standard library's function.
    from dataclasses import replace as copy_with
else:
    copy_with = _copy_with

__all__ = ["assemble", "copy_with", "fast_constructor"]
