"""What a platform can do, as plain data that its worker publishes for producers and placement."""

import re
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel, ConfigDict

from pcm.domain.jobs.work import Field, Work
from pcm.domain.kinds import Kind

Extra = Literal["balance", "load", "images", "datasets", "algorithms", "notebook_token"]


class Syntax(BaseModel):
    """The form that a field's value must have: a regular expression, and the same in words."""

    model_config = ConfigDict(frozen=True)

    pattern: str
    description: str


class KindAbilities(BaseModel):
    """What one kind of job needs and can carry on a platform."""

    model_config = ConfigDict(frozen=True)

    carries: frozenset[Field]
    """The fields that are honoured. A job with any other is ruled out."""
    needs: tuple[tuple[Field, ...], ...] = ()
    """The job must have at least one field of each group."""
    several: frozenset[Field] = frozenset()
    """Which of `dataset` and `model` may be a list of more than one."""
    syntax: dict[Field, Syntax] = {}
    """Forms for `image`, `code`, `script`, `dataset`, `model`, `output` and `service.framework`."""
    unique_names: bool = False
    """The platform refuses a second job of the same name, so a create is safe to repeat."""

    def objection(self, work: Work, *, complete: bool = True) -> str | None:
        """Why this work cannot run here as written, if it cannot.

        Work that is not `complete` still has `@names`, so only what it carries can be judged.
        """
        given = work.fields()
        if extra := sorted(given - self.carries):
            return f"it cannot carry {', '.join(extra)}"
        if not complete:
            return None
        for group in self.needs:
            if given.isdisjoint(group):
                return f"it needs {' or '.join(group)}"
        for field, values in work.references().items():
            if len(values) > 1 and field not in self.several:
                return f"it takes only one {field}"
            syntax = self.syntax.get(field)
            if syntax and not all(re.fullmatch(syntax.pattern, value) for value in values):
                return f"its {field} is {syntax.description}"
        return None


class Abilities(BaseModel):
    model_config = ConfigDict(frozen=True)

    kinds: dict[Kind, KindAbilities]
    extras: frozenset[Extra] = frozenset()
    """The adapter's optional methods that work."""
    serial_creates: bool = False
    """Creates must not overlap, even from different workers."""
    forgets_after: timedelta | None = None
    """How long an ended job is sure to stay listed. Past that, absence proves nothing."""
    log_lag: timedelta = timedelta(seconds=2)
    """How long after a job's end its log may still grow."""

    def objection(self, work: Work, *, complete: bool = True) -> str | None:
        if work.kind not in self.kinds:
            return f"it runs no {work.kind} jobs"
        return self.kinds[work.kind].objection(work, complete=complete)
