"""Divides a list whose length is known into numbered pages, by the query's `page`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pcm.server.console.browser import Browser

T = TypeVar("T")

ROWS = 50


@dataclass(frozen=True)
class Rows(Generic[T]):
    """One page of a list."""

    items: Sequence[T]
    number: int
    """The page's number, counting from 1."""
    total: int
    """The length of the whole list."""

    @property
    def first(self) -> int:
        return rows_before(self.number) + 1

    @property
    def last(self) -> int:
        return rows_before(self.number) + len(self.items)


def rows_before(number: int) -> int:
    return (number - 1) * ROWS


def page_number(browser: Browser, total: int) -> int:
    """Return the page that was asked for or, if the list has become shorter, its last page."""
    return max(min(browser.query.number("page") or 1, math.ceil(total / ROWS)), 1)


def rows_of(browser: Browser, everything: Sequence[T]) -> Rows[T]:
    number = page_number(browser, len(everything))
    return Rows(everything[rows_before(number) :][:ROWS], number, len(everything))
