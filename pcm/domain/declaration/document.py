"""Reads a declaration: the file that `pcm export` writes and `pcm apply` takes."""

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from pcm.domain.billing.quota import Quota, QuotaFilter, Scope
from pcm.domain.cards import quota_accelerators
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.principal import Role
from pcm.domain.identity.users import folded
from pcm.domain.kinds import KIND_ALIASES, Kind
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.field_errors import FieldError, quoted
from pcm.domain.parsing.fields import Amount, Flag, Form, Label, as_mapping, as_text, one_of
from pcm.domain.parsing.validation import InputSource

MAX_DECLARATION_BYTES = 4 * 2**20

# This is the range that `Client.set_quota` takes, so that every stored quota can be declared.
_LIMIT_BELOW = 2**62


def _as_list(value: object) -> object:
    """Refuse a key with nothing under it, which is how a file that was cut short may end."""
    if value == "":
        raise ValueError("has nothing under it; write [] for an empty list")
    if not isinstance(value, list | tuple):
        raise ValueError("expected a list, with - before each entry or [ ] around them")
    return value


def _as_limit(value: object) -> int:
    text = as_text(value).strip()
    whole = re.fullmatch(r"\+?([0-9]{1,19})(?:\.0{0,2})?", text)
    if not whole or int(whole[1]) >= _LIMIT_BELOW:
        raise ValueError(f"{quoted(text)} is not a whole number, 0 or more")
    return int(whole[1])


_LIST = BeforeValidator(_as_list)
_Names = Annotated[tuple[Label, ...], _LIST]
_JobKind = Annotated[Kind, one_of({kind.value: kind for kind in Kind} | KIND_ALIASES)]
_Limit = Annotated[int, Field(ge=0), BeforeValidator(_as_limit)]
# A platform chooses the names of its specs, so they are kept exactly, with any spaces around them.
_PlatformsName = Annotated[str, BeforeValidator(as_text)]


class UserEntry(Form):
    name: Label
    role: Annotated[Role, one_of({role.value: role for role in Role})] = Role.USER
    disabled: Flag = False


class OrgEntry(Form):
    name: Label
    managers: _Names = ()
    members: _Names = ()


class QuotaEntry(Form):
    user: Label | None = None
    org: Label | None = None
    each: Annotated[Scope, one_of({scope.value: scope for scope in Scope})] | None = None
    kinds: Annotated[tuple[_JobKind, ...], _LIST] = ()
    platforms: _Names = ()
    accelerators: _Names = ()
    jobs: _Limit | None = None
    cards: _Limit | None = None
    budget: Amount | None = None
    stop_running: Flag | None = None

    def quota(self) -> Quota:
        narrowing = QuotaFilter(
            kinds=tuple(sorted(set(self.kinds))),
            platforms=tuple(sorted(set(self.platforms))),
            accelerators=quota_accelerators(self.accelerators),
        )
        return Quota(
            scope=self.each or (Scope.USER if self.user else Scope.ORG),
            subject=self.user or self.org,
            narrowing=narrowing,
            jobs=self.jobs,
            cards=self.cards,
            budget=self.budget,
            stop_running=self.stop_running,
        )

    @model_validator(mode="before")
    @classmethod
    def _refuse_expiry(cls, data: Any) -> Any:
        for key in ("expires", "expires_at"):
            if not isinstance(data, cls) and key in as_mapping(data):
                advice = "set a temporary quota with `pcm quota set --expires`"
                raise FieldError(f"this file has only permanent quotas; {advice}", key)
        return data

    @model_validator(mode="after")
    def _check_subject_and_limits(self) -> Self:
        if [self.user, self.org, self.each].count(None) != 2:
            raise ValueError("give exactly one of user, org and each")
        if self.quota().empty:
            raise ValueError("give a limit: jobs, cards or budget")
        return self


class SpecName(Form):
    """Names a spec in the same way on every installation, unlike its id."""

    platform: Label
    source_id: _PlatformsName
    centre: _PlatformsName | None = None
    queue: _PlatformsName | None = None
    optional: Flag = False
    """Whether to skip the entry on an installation that does not have the spec."""


class PriceEntry(SpecName):
    price: Amount


class SceneEntry(Form):
    name: Label
    kind: _JobKind
    orgs: _Names = ()
    specs: Annotated[tuple[SpecName, ...], _LIST]

    @model_validator(mode="after")
    def _require_specs(self) -> Self:
        if not self.specs:
            raise FieldError("name at least one spec", "specs")
        return self


def quota_key(quota: Quota) -> tuple[Scope, str | None, QuotaFilter]:
    """Return what tells a permanent quota from all the others."""
    return quota.scope, quota.subject, quota.narrowing


def _without_repeats(what: str, key: Callable[[Any], Hashable]) -> AfterValidator:
    def check(entries: Sequence[Form]) -> Sequence[Form]:
        seen: dict[Hashable, int] = {}
        for index, entry in enumerate(entries):
            if (first := seen.setdefault(key(entry), index)) != index:
                raise FieldError(f"has the same {what} as entry [{first}]; keep one of them", index)
        return entries

    return AfterValidator(check)


_USER_NAMES = _without_repeats("name", lambda entry: folded(entry.name))
_NAMES_IN_ANY_CASE = _without_repeats("name", lambda entry: entry.name.casefold())
_QUOTA_KEYS = _without_repeats("subject and narrowing", lambda entry: quota_key(entry.quota()))


class Declaration(Form):
    """What an installation should have. A section that is None is left alone."""

    users: Annotated[tuple[UserEntry, ...], _LIST, _USER_NAMES] | None = None
    orgs: Annotated[tuple[OrgEntry, ...], _LIST, _NAMES_IN_ANY_CASE] | None = None
    quotas: Annotated[tuple[QuotaEntry, ...], _LIST, _QUOTA_KEYS] | None = None
    scenes: Annotated[tuple[SceneEntry, ...], _LIST, _NAMES_IN_ANY_CASE] | None = None
    prices: Annotated[tuple[PriceEntry, ...], _LIST] | None = None

    _origin: InputSource = PrivateAttr(default=InputSource())

    @classmethod
    def from_bytes(cls, data: bytes, *, source: str) -> Self:
        """Read YAML or JSON, or raise `InvalidInput`. `source` names the file in errors."""
        tree = read_tree(data, source, MAX_DECLARATION_BYTES)
        origin = InputSource(source, tree)
        if tree is None:
            raise origin.invalid_input(ValueError("the document is empty"))
        return cls._read(tree, origin)

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, Any]) -> Self:
        """Read a declaration that a program has built, or raise `InvalidInput`."""
        return cls._read(mapping, InputSource())

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def invalid(self, error: FieldError) -> InvalidInput:
        """Return the error to raise for one of the values, with its file and line."""
        return self._origin.invalid_input(error)

    def located(self, error: InvalidInput) -> InvalidInput:
        """Return a server's error about one of the values, with the line that it has here."""
        _, found, cause = str(error).partition(f"{error.field}: ")
        if not (error.field and found):
            return error
        steps = re.findall(r"\w+", error.field)
        return self.invalid(FieldError(cause, *(int(x) if x.isdigit() else x for x in steps)))

    @classmethod
    def _read(cls, tree: object, origin: InputSource) -> Self:
        try:
            declaration = cls.model_validate(tree)
        except ValueError as error:
            raise origin.invalid_input(error) from None
        declaration._origin = origin
        return declaration
