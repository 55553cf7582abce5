"""Reads the file of `run`, `submit`, `plan` or `sweep submit`, and applies their overrides."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Annotated, TypeVar, cast

import typer

from pcm.cli.invocation import Invocation
from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.field_errors import quoted

if TYPE_CHECKING:
    from pcm.domain.jobs.document import JobSpec
    from pcm.domain.jobs.overrides import Overrides
    from pcm.domain.jobs.pipeline_document import PipelineSpec
    from pcm.domain.jobs.pipelines import Pipeline
    from pcm.domain.jobs.views import Job, Sweep

_Document = TypeVar("_Document", bound="JobSpec | PipelineSpec")


def _check_env(ctx: typer.Context, entries: list[str] | None) -> list[str] | None:
    # Given `--env TOKEN value`, Typer would go on to report the value as an extra argument.
    if entries and not ctx.resilient_parsing:
        _variables(entries)
    return entries


Params = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="NAME=VALUE", help="Set one of the params. Repeatable."),
]
Env = Annotated[
    list[str] | None,
    typer.Option(
        "--env", metavar="NAME=VALUE", callback=_check_env, help="Set a variable. Repeatable."
    ),
]
Platforms = Annotated[
    list[str] | None,
    typer.Option("--platform", metavar="NAME", help="Run only on this platform. Repeatable."),
]
Name = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="Use this name instead of the file's.")
]


def overrides(
    params: list[str] | None, env: list[str] | None, platforms: list[str] | None, name: str | None
) -> "Overrides":
    """Parse the options that override a file."""
    from pcm import arguments
    from pcm.domain.jobs.job_fields import as_param_name
    from pcm.domain.jobs.overrides import Overrides

    return Overrides(
        params=_assignments("--param", params or (), as_param_name, secret=False),
        env=_variables(env or ()),
        platforms=tuple(arguments.label("--platform", each) for each in platforms or ()),
        name=arguments.optional_label("--name", name),
    )


def prepared(pcm: Invocation, document: _Document, changes: "Overrides") -> _Document:
    """Return a document as it is to be submitted: with the overrides, and with a user.

    The user defaults to the login name. A server defaults it to the caller by itself.
    """
    from pcm.client.connection import login_name

    try:
        document = changes.on(document)
    except InvalidInput as error:
        raise error.prefixed("the options do not fit the file") from None
    return document if pcm.server else cast(_Document, document.with_defaults(user=login_name()))


def submit(pcm: Invocation, document: "JobSpec | PipelineSpec") -> "Job | Sweep | Pipeline":
    """Submit a document through the client's method for its type."""
    from pcm import PipelineSpec, SweepSpec

    if isinstance(document, PipelineSpec):
        return pcm.client.submit_pipeline(document)
    if isinstance(document, SweepSpec):
        return pcm.client.submit_sweep(document)
    return pcm.client.submit(document)


def _variables(entries: Sequence[str]) -> dict[str, str]:
    from pcm.domain.jobs.job_fields import as_variable_name

    return _assignments("--env", entries, as_variable_name, secret=True)


def _assignments(
    option: str, entries: Sequence[str], read_name: Callable[[object], str], *, secret: bool
) -> dict[str, str]:
    """Parse NAME=VALUE entries. A value is kept as typed, and may be empty.

    With `secret`, an error gives only the entry's position, because any part may be the value.
    """
    from pcm.domain.parsing.fields import as_text

    found: dict[str, str] = {}
    for number, entry in enumerate(entries, 1):
        name, equals, value = entry.partition("=")
        try:
            if not (name and equals):
                raise ValueError("expected NAME=VALUE")
            if found.setdefault(read_name(name), as_text(value)) != value:
                raise ValueError("an earlier one gives that name another value")
        except ValueError as error:
            which = f"number {number}" if secret else quoted(entry)
            raise InvalidInput(f"{option} {which}: {error}") from None
    return found
