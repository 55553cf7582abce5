"""A long list is read one page at a time. Each page says where the next one starts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pcm.domain.json_types import JsonRecord

T = TypeVar("T")

DEFAULT_PAGE_SIZE = 100
MAX_PAGE_SIZE = 1000


@dataclass(frozen=True)
class Page(JsonRecord, Generic[T]):
    """A part of a list."""

    items: list[T]
    next: str | None
    """The `cursor` that gives the next page, or None if this is the last."""


def page_of(found: Sequence[T], limit: int, cursor_of: Callable[[T], object]) -> Page[T]:
    """Return the page for a query that asked for one item more than `limit`."""
    items = list(found[:limit])
    return Page(items, str(cursor_of(items[-1])) if len(found) > limit else None)
