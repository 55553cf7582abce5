"""Configures PCM for a run: its platforms, organisations, quotas, budgets and callers."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import yaml

from benchmarks.chaos import schedule
from benchmarks.chaos.limits import Budget, Limit, Setting
from benchmarks.chaos.load import FREE_ORGS
from pcm import Client
from pcm.store import schema
from pcm.store.database import Database

SERVICE = "portal"


def install(
    path: Path,
    settings: Mapping[str, str],
    platforms: Mapping[str, Mapping[str, Any]],
    limits: Sequence[Limit],
) -> None:
    """Write the configuration file with these top-level settings, and create the schema."""
    timing = {
        "auto_shelve": True,
        "poll_interval": f"{schedule.POLL_INTERVAL}s",
        "request_timeout": f"{schedule.REQUEST_TIMEOUT}s",
        "lookup_grace": f"{schedule.LOOKUP_GRACE}s",
    }
    entries = {name: {**entry, **timing} for name, entry in platforms.items()}
    for limit in limits:
        if limit.setting in (Setting.MAX_ACTIVE, Setting.MAX_CARDS):
            entries[limit.subject][limit.setting.value] = limit.amount
    path.write_text(yaml.safe_dump({**settings, "platforms": entries}))
    with closing(Database(settings["database_url"])) as database:
        schema.upgrade(database)


def set_quotas(client: Client, limits: Sequence[Limit], budgets: Sequence[Budget]) -> None:
    quotas = [each for each in limits if each.setting is Setting.QUOTA]
    every: list[Limit | Budget] = [*quotas, *budgets]
    for name, members in (FREE_ORGS | {x.subject: x.users for x in every if x.users[1:]}).items():
        client.add_org(name, members=members)
    for quota in quotas:
        jobs, cards = (None, quota.amount) if quota.of_cards else (quota.amount, None)
        client.set_quota(**_subject(quota), jobs=jobs, cards=cards)
    for budget in budgets:
        amount = f"{budget.amount:f}"
        client.set_quota(**_subject(budget), budget=amount, stop_running=budget.stop_running)


def add_callers(client: Client, users: Iterable[str]) -> dict[str, str]:
    """Register these users and the service, and return a token for each name."""
    roles = dict.fromkeys(users, "user") | {SERVICE: "service"}
    for name, role in roles.items():
        client.add_user(name, role=role)
    return {name: client.create_token(name).token for name in roles}


def _subject(quota: Limit | Budget) -> dict[str, Any]:
    return {"user" if len(quota.users) == 1 else "org": quota.subject}
