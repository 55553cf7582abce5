"""Reads `.pcmignore` and `.gitignore` files, and applies them as Git does.

pathspec translates each pattern. Its own matching is for whole paths, so there a pattern for a
folder also decides about everything below. Git decides about each entry as it walks the tree, and
so do these rules.
"""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from pcm.domain.errors import InvalidInput
from pcm.files import read_bounded

IGNORE_FILES = (".pcmignore", ".gitignore")
"""In each folder, only the first of these that exists is read."""

_MAX_BYTES = 2**20
_GROUP_NAME = re.compile(r"(?<!\\)\(\?P<\w+>")


class _Rule(NamedTuple):
    regex: str
    ignores: bool
    only_folders: bool
    on_name: bool
    """Whether it is matched with an entry's name, at any depth, and not with its path."""


class IgnoreFile:
    """The rules of one file. `prefix` is its folder's path in the snapshot, with a final slash."""

    def __init__(self, location: str, prefix: str) -> None:
        self._start = len(prefix)
        rules = [rule for line in _lines(location) if (rule := _parse(line))]
        self._last_first = [(re.compile(rule.regex), rule) for rule in reversed(rules)]
        # Most entries match no rule, and these two expressions establish that in a few steps.
        self._any_name = _any_of(rule.regex for rule in rules if rule.on_name)
        self._any_path = _any_of(rule.regex for rule in rules if not rule.on_name)

    def verdict(self, path: str, name: str, is_folder: bool) -> bool | None:
        """Return whether the last rule that matches ignores the entry, or None if none matches."""
        path = path[self._start :]
        if not (self._any_name.fullmatch(name) or self._any_path.fullmatch(path)):
            return None
        for regex, rule in self._last_first:
            if (is_folder or not rule.only_folders) and regex.fullmatch(
                name if rule.on_name else path
            ):
                return rule.ignores
        return None


def is_ignored(files: Sequence[IgnoreFile], path: str, name: str, is_folder: bool) -> bool:
    """Return whether an entry is ignored. `files` are those above it, the nearest first."""
    for file in files:
        if (verdict := file.verdict(path, name, is_folder)) is not None:
            return verdict
    return False


def _lines(location: str) -> list[str]:
    data = read_bounded(location, _MAX_BYTES)
    if len(data) > _MAX_BYTES:
        raise InvalidInput(f"{location} is larger than {_MAX_BYTES // 2**20} MiB")
    # Windows PowerShell writes UTF-16. Reading that as no rules would send what was to be left out.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        text = os.fsdecode(data.removeprefix(codecs.BOM_UTF8))
    return re.split(r"\r\n|\r|\n", text)


def _parse(line: str) -> _Rule | None:
    """Return a line's rule, or None for a comment, a blank line or a pattern that Git discards."""
    if line.startswith("#"):
        return None
    pattern = line.rstrip()
    if pattern.endswith("\\"):
        pattern = line[: len(pattern) + 1]
    ignores, only_folders = not pattern.startswith("!"), pattern.endswith("/")
    if not (pattern := pattern.removeprefix("!").removesuffix("/")):
        return None
    on_name = "/" not in pattern
    # For these two endings, pathspec gives an expression that matches only the start of a path.
    folder, slash, last = pattern.removeprefix("/").rpartition("/")
    last = {"*": "?*", "**": "**/?*"}.get(last, last)
    try:
        (translated,) = GitIgnoreSpec.from_lines([f"/{folder}{slash}{last}"]).patterns
    except (ValueError, re.error):
        return None
    if translated.regex is None:
        return None
    return _Rule(_GROUP_NAME.sub("(?:", translated.regex.pattern), ignores, only_folders, on_name)


def _any_of(regexes: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(regexes))
