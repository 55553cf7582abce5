"""Reads a quota from a form or a query, and writes the query that names a stored one."""

import hashlib
from dataclasses import replace

from pcm import arguments
from pcm.client.billing_arguments import quota_filter
from pcm.domain.billing.quota import Quota, Scope
from pcm.domain.errors import InvalidInput
from pcm.server.console.fields import Fields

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


def with_figures(quota: Quota, form: Fields) -> Quota:
    """Return the quota with the form's figures, and with no others."""
    jobs, cards, budget = form.number("jobs"), form.number("cards"), form.optional("budget")
    if (stop_running := form.text("stop_running")) not in _STOP_RUNNING:
        raise InvalidInput("stop_running: expected yes or no", field="stop_running")
    new = replace(
        quota,
        jobs=None if jobs is None else arguments.count("jobs", jobs),
        cards=None if cards is None else arguments.count("cards", cards),
        budget=None if budget is None else arguments.amount("budget", budget),
        stop_running=_STOP_RUNNING[stop_running],
    )
    if new.empty:
        raise InvalidInput("give a limit: jobs, cards or a budget", field="jobs")
    return new
