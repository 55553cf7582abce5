"""Lets a form save only what was changed in it, so that it undoes nobody else's edit.

Such a form has the hidden field `original`, with the values that it showed at first.
"""

from collections.abc import Callable, Set
from functools import wraps
from urllib.parse import urlencode

from fastapi import Response

from pcm.server.console.fields import Fields
from pcm.server.console.visit import Visit
from pcm.services.catalogue import access


def encode(**values: object) -> str:
    """Return the text for the hidden field. A list stands for a group of ticked boxes."""
    return urlencode(values, doseq=True)


def original(form: Fields) -> Fields:
    return Fields.parse(form.exact("original").encode())


def is_changed(form: Fields, name: str) -> bool:
    return form.text(name) != original(form).text(name)


def merge(form: Fields, name: str, stored: Set[str], chosen: Set[str]) -> set[str]:
    """Return what is stored now, with the boxes that were ticked and without those unticked."""
    shown = set(original(form).all(name))
    return {*stored, *(chosen - shown)} - (shown - chosen)


def one_at_a_time(save: Callable[[Visit], Response]) -> Callable[[Visit], Response]:
    """Keep other edits out from when a page reads what it will `merge` until it has saved that."""

    @wraps(save)
    def exclusively(visit: Visit) -> Response:
        return access.as_one_edit(visit.context, lambda x: save(Visit(visit.browser, x)))

    return exclusively
