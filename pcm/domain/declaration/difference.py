"""Compares a declaration with what an installation has, to find what applying it must change."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from pcm.domain.catalogue.access import Org, Scene
from pcm.domain.declaration.document import Declaration, SceneEntry, SpecName, quota_key
from pcm.domain.declaration.report import AppliedChange, ApplyReport, EntryName
from pcm.domain.declaration.spec_names import SpecNames, describe_spec
from pcm.domain.declaration.state import (
    OperatorPrice,
    Rights,
    Section,
    State,
    entry_of,
    name_of,
    order,
)
from pcm.domain.errors import Refused
from pcm.domain.identity.principal import Principal, Role
from pcm.domain.parsing.field_errors import FieldError, quoted, suggestion_among_many


class Difference:
    """Works out the state that a declaration asks for. A wrong name raises `FieldError`.

    An entry replaces the whole of the stored record. What a section does not list is kept, unless
    `prune` is set. `signed_in` names the users who sign in through OpenID Connect.
    """

    def __init__(
        self,
        declaration: Declaration,
        stored: State,
        specs: SpecNames,
        *,
        prune: bool,
        signed_in: Collection[str] = (),
    ) -> None:
        self.stored = self.wanted = stored
        self._specs, self._prune, self._signed_in = specs, prune, signed_in
        self._unlisted: list[EntryName] = []
        self._skipped: list[EntryName] = []
        if (users := declaration.users) is not None:
            self._declare(
                Section.USERS, {x.name: Rights(x.name, x.role, x.disabled) for x in users}
            )
        if (orgs := declaration.orgs) is not None:
            listed = {
                x.name: Org(x.name, frozenset(x.members), frozenset(x.managers)) for x in orgs
            }
            self._declare(Section.ORGS, listed)
            _check_letter_case(Section.ORGS, [x.name for x in orgs], self.wanted.orgs)
        if (quotas := declaration.quotas) is not None:
            self._declare(Section.QUOTAS, {quota_key(x): x for x in (y.quota() for y in quotas)})
        if (scenes := declaration.scenes) is not None:
            self._declare(Section.SCENES, {x.name: x for x in self._scenes(scenes)})
            _check_letter_case(Section.SCENES, [x.name for x in scenes], self.wanted.scenes)
        if (prices := declaration.prices) is not None:
            found = self._find_specs(prices, Section.PRICES).items()
            self._declare(Section.PRICES, {x: OperatorPrice(x, prices[i].price) for x, i in found})

    def pairs(self, section: Section) -> list[tuple[Any, Any]]:
        """Return the (old, new) records that differ. None stands for one that does not exist."""
        old, new = self.stored.records(section), self.wanted.records(section)
        either = {**old, **new}
        differing = [key for key in either if old.get(key) != new.get(key)]
        differing.sort(key=lambda key: order(either[key], self._specs))
        return [(old.get(key), new.get(key)) for key in differing]

    def require_org(self, name: str, *path: str | int) -> None:
        """Raise `FieldError` for the value at `path` unless this organisation will exist."""
        if name in self.wanted.orgs:
            return
        if name in self.stored.orgs:
            raise FieldError(f"orgs does not list {quoted(name)}, so pruning removes it", *path)
        advice = suggestion_among_many(name, self.wanted.orgs)
        raise FieldError(f"there is no organisation {quoted(name)}{advice}", *path)

    def require_no_lockout(self, caller: Principal) -> None:
        """Raise `Refused` if the caller, or the last operator, would no longer be an operator."""
        before, after = _operators(self.stored), _operators(self.wanted)
        if not caller.direct and caller.name in before - after:
            raise Refused(
                f"this would lock you out; list {quoted(caller.name)} as an operator who is not"
                " disabled, or have another operator apply the file"
            )
        if before and not after:
            raise Refused(
                "this would leave no operator; list one who is not disabled, such as"
                f" {quoted(min(before))}"
            )

    def report(self, *, dry_run: bool) -> ApplyReport:
        changes = [
            AppliedChange(
                section=section,
                name=name_of(old or new, self._specs),
                action="change" if old and new else "add" if new else "remove",
                old=old and entry_of(old, self._specs),
                new=new and entry_of(new, self._specs),
            )
            for section in Section
            for old, new in self.pairs(section)
        ]
        return ApplyReport(
            dry_run=dry_run,
            changes=tuple(changes),
            unlisted=tuple(self._unlisted),
            skipped=tuple(self._skipped),
        )

    def _declare(self, section: Section, listed: Mapping[Any, Any]) -> None:
        """Make one section of the wanted state from its entries, and from what it leaves out."""
        records = dict(listed)
        others = [(key, x) for key, x in self.stored.records(section).items() if key not in listed]
        for key, record in sorted(others, key=lambda other: order(other[1], self._specs)):
            is_user = isinstance(record, Rights)
            if is_user and record.disabled:
                records[key] = record
            elif not self._prune or (is_user and self._registers_unaided(record)):
                records[key] = record
                self._unlisted.append(EntryName(section, name_of(record, self._specs)))
            elif is_user:
                records[key] = record._replace(disabled=True)
        self.wanted = replace(self.wanted, **{section.value: records})

    def _registers_unaided(self, user: Rights) -> bool:
        """Return whether this is what anybody becomes by signing in, without being in the file."""
        return user.role is Role.USER and user.name in self._signed_in

    def _scenes(self, entries: Iterable[SceneEntry]) -> Iterator[Scene]:
        """Yield the scenes, except any of whose specs this installation has none."""
        for index, entry in enumerate(entries):
            for position, org in enumerate(entry.orgs):
                self.require_org(org, Section.SCENES.value, index, "orgs", position)
            if ids := self._find_specs(entry.specs, Section.SCENES, index, "specs"):
                orgs = frozenset(entry.orgs)
                yield Scene(name=entry.name, kind=entry.kind, specs=frozenset(ids), orgs=orgs)

    def _find_specs(
        self, names: Iterable[SpecName], section: Section, *inner: str | int
    ) -> dict[int, int]:
        """Return each named spec's position in the list, by the spec's id."""
        positions: dict[int, int] = {}
        for index, name in enumerate(names):
            path = (section.value, *inner, index)
            if (spec := self._specs.find(name, *path)) is None:
                self._skipped.append(EntryName(section, describe_spec(name)))
            elif (first := positions.setdefault(spec.id, index)) != index:
                raise FieldError(f"names the same spec as entry [{first}]; keep one of them", *path)
        return positions


def _check_letter_case(section: Section, listed: list[str], wanted: Collection[str]) -> None:
    """Refuse a listed name that differs only in letter case from a stored one that is kept."""
    kept = {name.casefold(): name for name in set(wanted).difference(listed)}
    for index, name in enumerate(listed):
        if other := kept.get(name.casefold()):
            cause = f"{quoted(other)} exists already, and differs only in letter case"
            raise FieldError(cause, section.value, index, "name")


def _operators(state: State) -> set[str]:
    return {x.name for x in state.users.values() if x.role is Role.OPERATOR and not x.disabled}
