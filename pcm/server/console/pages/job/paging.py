"""Divides a list that is already in memory into numbered pages."""

from dataclasses import dataclass

from pcm.server.console.browser import Browser


@dataclass(frozen=True)
class Paging:
    browser: Browser
    parameter: str
    """The query's parameter that has the page's number, from 1."""
    size: int
    total: int

    @property
    def number(self) -> int:
        """A number that is too large gives the last page, because lists can get shorter."""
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
        return max(-(-self.total // self.size), 1)

    def _url(self, number: int) -> str:
        return self.browser.with_query(**{self.parameter: number if number > 1 else None})
