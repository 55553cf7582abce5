"""Lets a form save only what was changed in it, so that it undoes nobody else's edit.

Such a form has the hidden field `original`, with the values that it showed at first.
"""

from collections.abc import Set
from urllib.parse import urlencode

from pcm.server.console.fields import Fields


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
