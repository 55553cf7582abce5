"""Reads what the list shows from its URL, and makes the URLs of related views."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pcm import arguments
from pcm.domain.errors import InvalidInput
from pcm.domain.jobs.browsing import ACTIVE, Count, Cursor, JobQuery, SearchText
from pcm.domain.states import JobState
from pcm.server.console.fields import Fields
from pcm.server.console.languages import translatable
from pcm.server.console.site import path_to

FILTERS = {
    "q": translatable("Search"),
    "user": translatable("User"),
    "platform": translatable("Platform"),
    "kind": translatable("Kind"),
    "org": translatable("Organisation"),
    "label": translatable("Label"),
    "name": translatable("Exact name"),
    "key": translatable("Idempotency key"),
    "sweep": translatable("Sweep"),
    "created_after": translatable("Created after"),
    "created_before": translatable("Created before"),
}
"""The titles of the filters apart from `state`. All but `q` are arguments of `Client.list_page`."""

_REPEATABLE = ("state", "label")
_DIRECTIONS = {"older": False, "newer": True}
_PLACE = re.compile(r"-?[0-9]{1,18}")


class AppliedFilter(NamedTuple):
    name: str
    title: str
    value: str
    path_without: str


class StateChoice(NamedTuple):
    """A count that is also a link. It has a `state` if it stands for one, and else a `title`."""

    key: str
    state: JobState | None
    title: str
    jobs: Count
    path: str
    is_chosen: bool


class View:
    """The filters in a URL as they were typed. Only `query` and `cursor` check them."""

    def __init__(self, fields: Fields) -> None:
        self._fields = fields
        self.given = {
            name: values if name in _REPEATABLE else values[:1]
            for name in (*FILTERS, "state")
            if (values := [each.strip() for each in fields.all(name) if each.strip()])
        }

    def value(self, name: str) -> str | None:
        return self.given[name][0] if name in self.given else None

    def query(self) -> JobQuery:
        single = {name: self.value(name) for name in FILTERS if name not in _REPEATABLE}
        text = arguments.optional_label("q", single.pop("q"))
        wanted = arguments.job_filter(self.given.get("state"), self.given.get("label"), **single)
        return JobQuery(wanted, SearchText(text) if text else None)

    def cursor(self) -> Cursor | None:
        for name, toward_newer in _DIRECTIONS.items():
            if text := self._fields.text(name):
                if not _PLACE.fullmatch(text):
                    raise InvalidInput(f"{name}: this is not a page of the list", field=name)
                return Cursor(int(text), toward_newer)
        return None

    def path(self, **changes: object) -> str:
        """Return the path of the first page, with some filters replaced. None removes one."""
        return path_to("/", **{**self.given, **changes})

    def path_from(self, cursor: Cursor) -> str:
        return self.path(**{"newer" if cursor.toward_newer else "older": cursor.seq})

    def path_with_label(self, name: str, value: str) -> str:
        labels = [*self.given.get("label", ()), f"{name}={value}"]
        return self.path(label=list(dict.fromkeys(labels)))

    def applied(self) -> Iterator[AppliedFilter]:
        for name, title in FILTERS.items():
            for value in (values := self.given.get(name, [])):
                others = [each for each in values if each != value]
                yield AppliedFilter(name, title, value, self.path(**{name: others}))

    def state_choices(
        self, chosen: Sequence[JobState], counts: Mapping[JobState, Count]
    ) -> Iterator[StateChoice]:
        """Yield the choices of all jobs, of the unfinished ones, and then of each state."""
        for key, title, states in (
            ("all", translatable("All"), ()),
            ("unfinished", translatable("Unfinished"), ACTIVE),
        ):
            total = Count.total([counts[each] for each in states or JobState])
            is_chosen = set(chosen) == set(states)
            yield StateChoice(key, None, title, total, self.path(state=states), is_chosen)
        for state in JobState:
            is_chosen = state in chosen and set(chosen) != set(ACTIVE)
            yield StateChoice(state, state, "", counts[state], self.path(state=state), is_chosen)
