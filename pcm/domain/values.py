"""A quick `dataclasses.replace`, for the records that workers copy many times for each job."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    # This way mypy checks the names and types of the changes.
    from dataclasses import replace as replace
else:

    def replace(record, /, **changes):
        """It skips `__init__`, so it is only for dataclasses that have no `__post_init__`."""
        copy = object.__new__(type(record))
        copy.__dict__.update(record.__dict__, **changes)
        return copy
