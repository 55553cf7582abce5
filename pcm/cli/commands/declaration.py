"""`pcm export` and `pcm apply`: an installation's rules as one file."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pcm.cli.formatting import Column, format_count
from pcm.cli.invocation import Invocation
from pcm.cli.output import Output

if TYPE_CHECKING:
    from pcm.domain.declaration.report import AppliedChange, ApplyReport, EntryName

commands = typer.Typer()

_MAX_NAMES_NOTED = 10
# The column `name` already shows what these keys say.
_NAMING_KEYS = {
    *("name", "user", "org", "each", "kinds", "platforms", "accelerators"),
    *("platform", "source_id", "centre", "queue", "optional"),
}
_COLUMNS: Sequence[Column["AppliedChange"]] = (
    Column("action", lambda change: change.action),
    Column("section", lambda change: change.section),
    Column("name", lambda change: change.name, wrap=True),
    Column("change", lambda change: _describe_change(change), wrap=True),
)


@commands.command()
def export(ctx: typer.Context) -> None:
    """Print the users, organisations, quotas, scenes and prices."""
    from pcm.domain.declaration.document import MAX_DECLARATION_BYTES
    from pcm.domain.declaration.writing import to_yaml

    pcm = Invocation.of(ctx)
    declaration = pcm.client.export()
    if pcm.output.json:
        pcm.output.result(declaration)
        return
    pcm.output.log(text := to_yaml(declaration))
    if len(text.encode()) > MAX_DECLARATION_BYTES:
        pcm.output.note("warning: this is too large for one `pcm apply`; divide it between files")


@commands.command()
def apply(
    ctx: typer.Context,
    file: Annotated[
        str,
        typer.Argument(metavar="FILE", help="A file like `pcm export`'s, or - for standard input."),
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the file and show the changes; store nothing.")
    ] = False,
    prune: Annotated[
        bool,
        typer.Option(
            "--prune", help="Remove what the file's sections do not list. Users are disabled."
        ),
    ] = False,
) -> None:
    """Make the installation agree with a file like export's."""
    from pcm.files import read_declaration

    pcm = Invocation.of(ctx)
    report = pcm.client.apply(read_declaration(file), dry_run=dry_run, prune=prune)
    if pcm.output.json:
        pcm.output.result(report.to_json())
        return
    pcm.output.table(report.changes, _COLUMNS)
    advice = "they sign in by themselves" if prune else "see --prune"
    _note_names(pcm.output, f"stored but not listed, and kept ({advice})", report.unlisted)
    _note_names(pcm.output, "optional specs that are not here were skipped", report.skipped)
    pcm.output.note(_summary(report))


def _summary(report: "ApplyReport") -> str:
    if not report.changes:
        return "nothing to change"
    count = format_count(len(report.changes), "change")
    return f"would make {count}; nothing was stored" if report.dry_run else f"made {count}"


def _note_names(output: Output, message: str, entries: Sequence["EntryName"]) -> None:
    for section, group in groupby(entries, lambda entry: entry.section):
        names = [entry.name for entry in group]
        others = len(names) - _MAX_NAMES_NOTED
        more = f" and {others:,} more, which --json shows" if others > 0 else ""
        output.note(f"{section}: {message}: {', '.join(names[:_MAX_NAMES_NOTED])}{more}")


def _describe_change(change: "AppliedChange") -> str:
    """Return text such as `cards 8 -> 16`, or `members +carol -bob` for a list."""
    old, new = change.old or {}, change.new or {}
    parts = []
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if key in _NAMING_KEYS or before == after:
            continue
        if isinstance(before or after, list):
            parts.append(f"{key} {_describe_items(before or [], after or [])}")
        elif key == "disabled" and old:
            parts.append(f"{key} {_describe(bool(before))} -> {_describe(bool(after))}")
        elif old and new:
            parts.append(f"{key} {_describe(before)} -> {_describe(after)}")
        else:
            parts.append(f"{key} {_describe(before if old else after)}")
    return "; ".join(parts)


def _describe_items(before: list[Any], after: list[Any]) -> str:
    old, new = ({_describe(item) for item in items} for items in (before, after))
    return " ".join([*(f"+{x}" for x in sorted(new - old)), *(f"-{x}" for x in sorted(old - new))])


def _describe(value: object) -> str:
    from pcm.domain.declaration.document import SpecName
    from pcm.domain.declaration.spec_names import describe_spec

    if isinstance(value, Mapping):
        return describe_spec(SpecName.model_validate(value))
    return value if isinstance(value, str) else str(value).lower()
