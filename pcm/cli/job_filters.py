"""The options by which `pcm list` and `pcm stop` choose jobs."""

from typing import Annotated, TypedDict

import typer


def _option(flag: str, metavar: str, text: str) -> object:
    return typer.Option(flag, metavar=metavar, help=f"Only jobs {text}")


_TIMES = "a time (UTC unless it has an offset), a date, or a duration ago such as 7d."

States = Annotated[list[str] | None, _option("--state", "STATE", "in this state. Repeatable.")]
User = Annotated[str | None, _option("--user", "NAME", "of this user.")]
Org = Annotated[str | None, _option("--org", "NAME", "that this organisation pays for.")]
Platform = Annotated[str | None, _option("--platform", "NAME", "with an attempt on this platform.")]
Kind = Annotated[str | None, _option("--kind", "KIND", "of this kind, such as notebook.")]
Name = Annotated[str | None, _option("--name", "NAME", "with exactly this name.")]
Key = Annotated[str | None, _option("--key", "KEY", "that were submitted with this key.")]
Labels = Annotated[
    list[str] | None,
    _option("--label", "NAME[=VALUE]", "with this label. If repeated, a job must have all."),
]
Sweep = Annotated[str | None, _option("--sweep", "ID", "of this sweep.")]
Before = Annotated[str | None, _option("--created-before", "TIME", f"from before {_TIMES}")]
After = Annotated[str | None, _option("--created-after", "TIME", "from this time or later.")]


class Filters(TypedDict):
    """The options' values, under the names that `Client.list` gives them."""

    state: list[str] | None
    user: str | None
    org: str | None
    platform: str | None
    kind: str | None
    name: str | None
    key: str | None
    label: list[str] | None
    sweep: str | None
    created_before: str | None
    created_after: str | None
