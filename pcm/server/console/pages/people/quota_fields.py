"""Reads a quota from a form or a query, and writes the query that names a stored one."""

import hashlib
from dataclasses import replace
from typing import Any

from pcm import arguments
from pcm.client.billing_arguments import quota_filter
from pcm.domain.billing.quota import Quota, Scope
from pcm.domain.errors import InvalidInput, Refused
from pcm.domain.money import format_amount
from pcm.server.console import edits
from pcm.server.console.fields import Fields, whole_number
from pcm.server.console.typed_figures import ungrouped

_DEFAULT = "each_"
_STOP_RUNNING = {"": None, "yes": True, "no": False}


def query_of(quota: Quota) -> dict[str, object]:
    """A quota has no id. It is named by its subject, its filter and whether it is temporary."""
    return {
        "scope": quota.scope if quota.subject else _DEFAULT + quota.scope,
        "name": quota.subject,
        "kind": quota.narrowing.kinds,
        "platform": quota.narrowing.platforms,
        "accelerator": quota.narrowing.accelerators,
        "temporary": "yes" if quota.temporary else None,
    }


def fingerprint(quota: Quota) -> str:
    """Return a text that changes with the quota, by which a form from before a change is known."""
    return hashlib.sha256(repr(quota.to_json()).encode()).hexdigest()[:16]


def named_by(fields: Fields) -> Quota:
    """Return a quota with no figures, which has the subject and the filter in these fields."""
    scope, name = fields.text("scope"), fields.text("name")
    is_default = scope.startswith(_DEFAULT)
    if is_default and name:
        raise InvalidInput(
            "name: leave it empty for a default, which is for everybody", field="name"
        )
    return Quota(
        scope=arguments.member("scope", scope.removeprefix(_DEFAULT), Scope),
        subject=None if is_default else arguments.label("name", name),
        narrowing=quota_filter(*map(fields.all, ("kind", "platform", "accelerator"))),
    )


def as_typed(quota: Quota) -> dict[str, str]:
    """Return the text with which each of the form's figures starts."""
    return {
        "jobs": "" if quota.jobs is None else str(quota.jobs),
        "cards": "" if quota.cards is None else str(quota.cards),
        "budget": "" if quota.budget is None else format_amount(quota.budget),
        "stop_running": next(x for x, y in _STOP_RUNNING.items() if y is quota.stop_running),
    }


def brought_up_to_date(form: Fields, stored: Quota) -> Fields:
    """Return a refused form with the stored figure in each field that was not edited."""
    fresh = {x: text for x, text in as_typed(stored).items() if not edits.is_changed(form, x)}
    return Fields((*fresh.items(), *form.without(fresh).pairs))


def with_figures(quota: Quota, form: Fields) -> Quota:
    """Return the quota with the figures that were changed in the form.

    Raise `Refused` if somebody else has meanwhile given one of those another value.
    """
    shown = _figures(edits.original(form))
    changed = {name: value for name, value in _figures(form).items() if value != shown[name]}
    if clashes := [x for x in changed if getattr(quota, x) not in (shown[x], changed[x])]:
        raise Refused(
            f"this quota's {' and '.join(clashes)} changed meanwhile;"
            " check what is set now, and save again to replace it"
        )
    if (new := replace(quota, **changed)).empty:
        raise InvalidInput("give a limit: jobs, cards or a budget", field="jobs")
    return new


def _figures(form: Fields) -> dict[str, Any]:
    if (stop_running := form.text("stop_running")) not in _STOP_RUNNING:
        raise InvalidInput("stop_running: expected yes or no", field="stop_running")
    budget = ungrouped(form.text("budget"))
    return {
        "jobs": _count(form, "jobs"),
        "cards": _count(form, "cards"),
        "budget": arguments.amount("budget", budget) if budget else None,
        "stop_running": _STOP_RUNNING[stop_running],
    }


def _count(form: Fields, name: str) -> int | None:
    text = ungrouped(form.text(name))
    return arguments.count(name, whole_number(name, text)) if text else None
