"""The part of an installation that a declaration covers, and how each record is written in one."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Any, NamedTuple

from pcm.domain.billing.quota import Quota, QuotaFilter, Scope, describe_subject
from pcm.domain.catalogue.access import Org, Scene
from pcm.domain.declaration.spec_names import SpecNames
from pcm.domain.identity.principal import Role
from pcm.domain.money import format_amount

Entry = dict[str, Any]


class Section(StrEnum):
    """A top-level key of a declaration."""

    USERS = "users"
    ORGS = "orgs"
    QUOTAS = "quotas"
    SCENES = "scenes"
    PRICES = "prices"


class Rights(NamedTuple):
    """What a declaration says about a user."""

    name: str
    role: Role
    disabled: bool


class OperatorPrice(NamedTuple):
    spec_id: int
    amount: Decimal


Record = Rights | Org | Quota | Scene | OperatorPrice


@dataclass(frozen=True, kw_only=True)
class State:
    """What an installation has, or should have. Each field is named after its `Section`."""

    users: Mapping[str, Rights]
    orgs: Mapping[str, Org]
    quotas: Mapping[tuple[Scope, str | None, QuotaFilter], Quota]
    """Only the permanent quotas."""
    scenes: Mapping[str, Scene]
    prices: Mapping[int, OperatorPrice]

    def records(self, section: Section) -> Mapping[Any, Any]:
        found: Mapping[Any, Any] = getattr(self, section)
        return found


def export(state: State, specs: SpecNames) -> dict[str, list[Entry]]:
    """Return the declaration of a state. Its order depends on names alone, and never on ids."""
    return {
        section.value: [
            entry_of(record, specs)
            for record in sorted(state.records(section).values(), key=lambda x: order(x, specs))
            if not _is_left_over(record, state)
        ]
        for section in Section
    }


def entry_of(record: Record, specs: SpecNames) -> Entry:
    """Return a record as a file has it, without the keys that have their default value."""
    match record:
        case Rights(name, role, disabled):
            return {"name": name, "role": role.value} | _unless_empty(disabled=disabled)
        case Org():
            people = _unless_empty(managers=sorted(record.managers), members=sorted(record.members))
            return {"name": record.name} | people
        case Quota():
            return _quota_entry(record)
        case Scene():
            # The required `specs` come last, so a file that is cut short cannot lose the `orgs` and
            # thereby make the scene public.
            ids = sorted(record.specs, key=lambda spec_id: _spec_order(spec_id, specs))
            head = {"name": record.name, "kind": record.kind.value}
            offered = {"specs": [specs.entry(spec_id) for spec_id in ids]}
            return head | _unless_empty(orgs=sorted(record.orgs)) | offered
        case OperatorPrice(spec_id, amount):
            return specs.entry(spec_id) | {"price": format_amount(amount)}


def name_of(record: Record, specs: SpecNames) -> str:
    """Return how a report names a record, such as `alice` or `org vision (train; east)`."""
    match record:
        case Quota():
            only = record.narrowing.describe()
            return describe_subject(record.scope, record.subject) + (f" ({only})" if only else "")
        case OperatorPrice():
            return specs.describe(record.spec_id)
    return record.name


def order(record: Record, specs: SpecNames) -> tuple[object, ...]:
    """Return the key by which a section is sorted. The default quotas come first."""
    match record:
        case Quota():
            narrowing = vars(record.narrowing).values()
            return (bool(record.subject), record.scope, record.subject or "", *narrowing)
        case OperatorPrice():
            return _spec_order(record.spec_id, specs)
    return (record.name,)


def _spec_order(spec_id: int, specs: SpecNames) -> tuple[str, ...]:
    spec = specs.by_id[spec_id]
    return (spec.platform, *spec.key)


def _quota_entry(quota: Quota) -> Entry:
    subject = {quota.scope.value: quota.subject} if quota.subject else {"each": quota.scope.value}
    narrowing = {key: list(map(str, names)) for key, names in vars(quota.narrowing).items()}
    limits = {
        "jobs": quota.jobs,
        "cards": quota.cards,
        "budget": None if quota.budget is None else format_amount(quota.budget),
        "stop_running": quota.stop_running,
    }
    given = {key: value for key, value in limits.items() if value is not None}
    return subject | _unless_empty(**narrowing) | given


def _is_left_over(record: Record, state: State) -> bool:
    """Return whether this is the quota of an organisation that has been removed."""
    if not isinstance(record, Quota) or record.scope is not Scope.ORG or record.subject is None:
        return False
    return record.subject not in state.orgs


def _unless_empty(**values: object) -> Entry:
    return {key: value for key, value in values.items() if value}
