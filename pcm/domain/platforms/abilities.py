"""What a platform can do, and the check of a job against that.

Abilities are plain data. A platform's worker stores them, so that clients and placement can check a
job without loading the adapter.
"""

import re
from collections.abc import Collection
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pcm.domain.jobs.work import Field, Shell, Work
from pcm.domain.kinds import Kind
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.transfers.outputs import Folder

Extra = Literal["balance", "load", "images", "datasets", "algorithms", "notebook_token"]
"""The optional things that an adapter can be asked for."""

_UNNAMED = "the platform"
# What to say, after a platform's name, about each field that the platform does not support.
_UNSUPPORTED: dict[Field, str] = {
    "image": "does not run container images",
    "code": "does not load code",
    "script": "does not run a script",
    "command": "does not run a shell command",
    "shell": "does not let you choose a shell",
    "dataset": "does not attach datasets",
    "model": "does not attach models",
    "output": "does not let you choose an output location",
    "params": "does not pass params to the program",
    "env": "does not set environment variables",
    "resources.nodes": "does not run more than one node",
    "resources.internet": "does not guarantee internet access",
    "service.port": "does not let you choose a port",
    "service.framework": "does not let you choose a serving framework",
    "workdir": "does not take a workdir",
    "setup": "does not run setup lines",
    "secrets": "does not pass secrets to the job",
    "inputs": "does not take another job's outputs as inputs",
    "resume": "does not take another job's checkpoint",
}
# A scheme, a login up to the last "@", the address, and a query or fragment. All are optional.
_URL_PARTS = re.compile(r"(\w+://)?(.+@)?([^?#]*)(.*)", re.DOTALL)


class Syntax(BaseModel):
    """The form that a field's value must have."""

    model_config = ConfigDict(frozen=True)

    pattern: str
    """A regular expression that must match the whole value."""
    description: str
    """The same in words, to complete the sentence "code must look like ..."."""


class KindAbilities(BaseModel):
    """The fields that a platform requires and supports for one kind of job."""

    model_config = ConfigDict(frozen=True)

    carries: frozenset[Field]
    """The fields that the platform supports. A job that sets any other cannot run there."""
    needs: tuple[tuple[Field, ...], ...] = ()
    """Groups of required fields. The job must set at least one field of each group."""
    several: frozenset[Field] = frozenset()
    """Which of `dataset` and `model` may be a list of more than one."""
    syntax: dict[Field, Syntax] = {}
    """The required form of each field that has one.

    It applies to `image`, `code`, `script`, `dataset`, `model`, `output` and `service.framework`.
    """
    unique_names: bool = False
    """Whether the platform refuses a second job of the same name, so a create is safe to repeat."""
    remedies: dict[Field, str] = {}
    """For a field that is unsupported only for want of a setting, what would make it work.

    It follows the objection: "hpc does not take a workdir (set its work_claim)".
    """
    only_with_workdir: frozenset[Field] = frozenset()
    """The fields in `carries` that work only for a job that has a `workdir`."""

    def objection(self, work: Work, *, complete: bool = True) -> str | None:
        """Return why this work cannot run here as written, or None if it can.

        Pass `complete=False` for work whose references are not final, such as an unresolved
        `@name`. Then the only check is that the platform supports each field that is used.
        """
        return _objection(self, work, complete, platform=None, all_kinds=())


class Abilities(BaseModel):
    """The kinds of job that a platform runs, and the facts about it that PCM must allow for."""

    model_config = ConfigDict(frozen=True)

    kinds: dict[Kind, KindAbilities]
    extras: frozenset[Extra] = frozenset()
    """Which of the adapter's optional methods are implemented."""
    serial_creates: bool = False
    """Whether creates must be sent one at a time, even across workers."""
    forgets_after: timedelta | None = None
    """How long an ended job is sure to stay listed, or None if the platform does not forget.

    After that time, a job's absence does not prove that it never existed.
    """
    log_lag: timedelta = timedelta(seconds=2)
    """How long after a job's end its log may still grow."""
    usual_shell: Shell | None = None
    """The shell that runs the command of a job that names none, if that is certain."""
    enters_folder: bool = False
    """Whether a job without `code` or `workdir` runs in `Launch.folder`, if that exists there."""
    collects: frozenset[Folder] = frozenset()
    """The folders of an ended job that `Adapter.collect` can hand over."""
    keeps_checkpoints: bool = False
    """Whether a replica's next run on this platform finds `PCM_CHECKPOINT` as the last left it."""
    checkpoints_need_files: bool = False
    """Whether only a job that is staged has a `PCM_CHECKPOINT`. Others that use it are warned."""

    def loses_checkpoint(self, *, brings_files: bool) -> bool:
        """Return whether what a job leaves in `PCM_CHECKPOINT` here is lost to its next run."""
        if self.checkpoints_need_files and not brings_files:
            return True
        return not (self.keeps_checkpoints or Folder.CHECKPOINT in self.collects)

    def takes_checkpoints(self, kind: Kind) -> bool:
        """Return whether a job of this kind can be given a checkpoint from storage."""
        return kind in self.kinds and "resume" in self.kinds[kind].carries

    def objection(self, work: Work, *, complete: bool = True) -> str | None:
        """Return why this work cannot run here as written, or None if it can.

        `complete` has the meaning that it has in `KindAbilities.objection`.
        """
        return objection_to(work, self, complete=complete)


def objection_to(
    work: Work, abilities: Abilities, *, complete: bool, platform: str | None = None
) -> str | None:
    """Return why the work cannot run with these abilities, or None if it can.

    The message names `platform` if that is given.
    """
    if work.kind not in abilities.kinds:
        return f"{platform or _UNNAMED} does not run {work.kind} jobs"
    kinds = abilities.kinds
    return _objection(kinds[work.kind], work, complete, platform, kinds.values())


def _objection(
    abilities: KindAbilities,
    work: Work,
    complete: bool,
    platform: str | None,
    all_kinds: Collection[KindAbilities],
) -> str | None:
    given, subject = work.fields(), platform or _UNNAMED
    if unsupported := sorted(given - abilities.carries):
        supported_for_some_kind = {field for kind in all_kinds for field in kind.carries}
        for_this_kind = f" for {work.kind} jobs"
        clauses = (
            _UNSUPPORTED[field]
            + (for_this_kind if field in supported_for_some_kind else "")
            + (f" ({abilities.remedies[field]})" if field in abilities.remedies else "")
            for field in unsupported
        )
        return f"{subject} {', and '.join(clauses)}"
    if not work.workdir and (unsupported := sorted(given & abilities.only_with_workdir)):
        clauses = (_UNSUPPORTED[field] for field in unsupported)
        return f"{subject} {', and '.join(clauses)}, unless the job has a workdir"
    if not complete:
        return None
    for group in abilities.needs:
        if given.isdisjoint(group):
            return f"{subject} needs the job to set {' or '.join(group)}"
    for field, values in work.references().items():
        if len(values) > 1 and field not in abilities.several:
            return f"{subject} takes only one {field}, not {len(values)}"
        syntax = abilities.syntax.get(field)
        for value in values:
            if syntax and not re.fullmatch(syntax.pattern, value):
                problem = f"{field} must look like {syntax.description}, not {_shown(value)}"
                return f"{platform}: {problem}" if platform else problem
    return None


def _shown(reference: str) -> str:
    """Return a reference in double quotes, without the parts of a URL that may be secret.

    The message is stored in an event, and so reaches webhooks. The reference need not be a valid
    URL, so this hides whatever could be a login, a query or a fragment.
    """
    ((scheme, login, address, query), *_) = _URL_PARTS.findall(reference)
    if "?" in login or "#" in login:
        # The "@" may be in a query, or the "?" in a password, so neither side is safe to show.
        safe = f"{scheme}..."
    else:
        safe = f"{scheme}{login and '...@'}{address}{query and query[0] + '...'}"
    return f'"{quoted(safe)[1:-1]}"'
