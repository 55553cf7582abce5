"""Quick ways to make the frozen records that workers read and copy many times for each job.

They skip `__init__`, so they are only for dataclasses that have no `__post_init__`.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeVar

Record = TypeVar("Record")


def assemble(record: type[Record], fields: Iterable[tuple[str, object]]) -> Record:
    """Every field must be given."""
    made = object.__new__(record)
    made.__dict__.update(fields)
    return made


if TYPE_CHECKING:
    # This way mypy checks the names and types of the changes.
    from dataclasses import replace as replace
else:

    def replace(record, /, **changes):
        copy = object.__new__(type(record))
        copy.__dict__.update(record.__dict__, **changes)
        return copy
