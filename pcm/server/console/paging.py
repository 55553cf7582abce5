"""Divides a list whose length is known into numbered pages."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pcm.server.console.browser import Browser

T = TypeVar("T")

ROWS = 50


@dataclass(frozen=True)
class Paging:
    """The page that the query asks for, and the URLs of its neighbours, where it has them."""

    browser: Browser
    total: int
    """The length of the whole list."""
    size: int = ROWS
    parameter: str = "page"
    """The query's parameter that has the page's number."""

    @property
    def number(self) -> int:
        """Pages count from 1. Too large a number gives the last, because lists can get shorter."""
        return min(self.browser.query.number(self.parameter) or 1, self._last)

    @property
    def part(self) -> slice:
        return slice((self.number - 1) * self.size, min(self.number * self.size, self.total))

    @property
    def previous(self) -> str | None:
        return self._url(self.number - 1) if self.number > 1 else None

    @property
    def next(self) -> str | None:
        return self._url(self.number + 1) if self.number < self._last else None

    @property
    def first(self) -> str | None:
        return self._url(1) if self.number > 2 else None

    @property
    def _last(self) -> int:
        return max(math.ceil(self.total / self.size), 1)

    def _url(self, number: int) -> str:
        return self.browser.with_query(**{self.parameter: number if number > 1 else None})


@dataclass(frozen=True)
class Rows(Generic[T]):
    """One page of a list."""

    items: Sequence[T]
    paging: Paging


def rows_of(browser: Browser, everything: Sequence[T]) -> Rows[T]:
    paging = Paging(browser, len(everything))
    return Rows(everything[paging.part], paging)
