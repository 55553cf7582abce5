"""What applying a declaration changed, or would change."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pcm.domain.declaration.state import Section
from pcm.domain.json_types import JsonRecord


@dataclass(frozen=True, kw_only=True)
class AppliedChange(JsonRecord):
    """One user, organisation, quota, scene or price that differed from the declaration."""

    section: Section
    name: str
    """Which one it is, such as `alice`, `org vision (train)` or `hpc/gpu/4xA100`."""
    action: Literal["add", "change", "remove"]
    old: Mapping[str, Any] | None
    """The entry before the change, as `pcm export` writes it, if there was one."""
    new: Mapping[str, Any] | None
    """The entry after the change, if there is one."""


@dataclass(frozen=True)
class EntryName(JsonRecord):
    """Names something in one section of a declaration."""

    section: Section
    name: str


@dataclass(frozen=True, kw_only=True)
class ApplyReport(JsonRecord):
    """The outcome of applying a declaration."""

    dry_run: bool
    """Whether the changes were only tried, and nothing was stored."""
    changes: tuple[AppliedChange, ...]
    unlisted: tuple[EntryName, ...]
    """What is stored, is missing from a section that the declaration has, and was kept."""
    skipped: tuple[EntryName, ...]
    """The optional specs that this installation does not have."""
