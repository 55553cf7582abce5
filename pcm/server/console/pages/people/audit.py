"""Shows operators who changed what."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from http import HTTPStatus
from typing import NamedTuple

from fastapi import Response

from pcm import arguments
from pcm.domain.audit import AuditFilter, FieldChange
from pcm.domain.identity.policy import Action
from pcm.server.console.languages import translatable
from pcm.server.console.page import page
from pcm.server.console.pages.catalogue.history import specs_by_subject
from pcm.server.console.paging import ROWS
from pcm.server.console.visit import Visit
from pcm.services.catalogue import admin

_TOPICS = {
    "user": translatable("User"),
    "token": translatable("Token"),
    "org": translatable("Organisation"),
    "quota": translatable("Quota"),
    "job": translatable("Job"),
    "schedule": translatable("Schedule"),
    "secret": translatable("Secret"),
    "platform": translatable("Platform"),
    "spec": translatable("Spec"),
    "scene": translatable("Scene"),
    "data": translatable("Data"),
    "webhook": translatable("Webhook"),
    "import": translatable("Import"),
    "restore": translatable("Restore"),
    "installation": translatable("Installation"),
}
# An entry may hold a whole job document, or an organisation's thousands of members.
_LONGEST_VALUE = 200
_MOST_FIELDS = 20


class ShownChange(NamedTuple):
    """A field's old and new value as text. Of a list, they are the items that went and came."""

    name: str
    old: str
    new: str


@page("GET /people/audit", Action.ADMINISTER)
def show(visit: Visit) -> Response:
    query = visit.query
    topics = {topic: visit.gettext(text) for topic, text in _TOPICS.items()}
    try:
        until = _end_of(query.text("until"))
    except (ValueError, OverflowError):
        problem = visit.gettext("The day must be a date such as 2027-01-31.")
        return visit.render(
            "people/audit.html", HTTPStatus.UNPROCESSABLE_ENTITY, topics=topics, problem=problem
        )
    wanted = AuditFilter(
        query.optional("topic"), query.optional("subject"), query.optional("actor"), until
    )
    found = admin.audit_entries(
        visit.context, wanted, ROWS, arguments.numeric_cursor(query.optional("cursor"))
    )
    entries = [(entry, readable(entry.changes())) for entry in found.items]
    has_specs = any(entry.topic == "spec" for entry in found.items)
    return visit.render(
        "people/audit.html",
        topics=topics,
        problem=None,
        entries=entries,
        specs=specs_by_subject(visit) if has_specs else {},
        next=found.next,
    )


def readable(changes: Iterable[FieldChange]) -> list[ShownChange]:
    shown = [each for change in changes for each in _describe(change) if each.old or each.new]
    return (
        shown if len(shown) <= _MOST_FIELDS else [*shown[:_MOST_FIELDS], ShownChange("…", "", "")]
    )


def _describe(change: FieldChange) -> Iterator[ShownChange]:
    name, old, new = change
    if isinstance(old or {}, Mapping) and isinstance(new or {}, Mapping) and (old or new):
        old, new = old or {}, new or {}
        for key in old | new:
            if old.get(key) != new.get(key):
                yield from _describe(FieldChange(f"{name}.{key}", old.get(key), new.get(key)))
        return
    if isinstance(old, list) and isinstance(new, list):
        before, after = dict.fromkeys(map(_text, old)), dict.fromkeys(map(_text, new))
        # If only the order differs, both lists are shown whole.
        if before.keys() != after.keys():
            old, new = [x for x in before if x not in after], [x for x in after if x not in before]
    yield ShownChange(name, _shortened(_text(old)), _shortened(_text(new)))


def _text(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def _end_of(day: str) -> datetime | None:
    return datetime.combine(date.fromisoformat(day) + timedelta(1), time(), UTC) if day else None
