"""What the console's list of jobs asks for, and what it shows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import NamedTuple, Self

from pcm.domain.billing import price
from pcm.domain.jobs.filters import JobFilter
from pcm.domain.jobs.records import AttemptRecord, JobRecord
from pcm.domain.jobs.references import SHORTEST_SHARED_PREFIX, could_start_id
from pcm.domain.jobs.resources import Resources
from pcm.domain.jobs.views import Job
from pcm.domain.names import is_group, looks_like_id
from pcm.domain.states import JobState

MOST_STOPPED_AT_ONCE = 1000
ACTIVE = tuple(state for state in JobState if not state.final)
STOPPABLE = tuple(state for state in ACTIVE if state is not JobState.STOPPING)
"""The states in which a stop changes anything, in the order in which a job passes through them."""


@dataclass(frozen=True)
class SearchText:
    """What somebody typed to find jobs. A job matches if any reading of the text fits it.

    The text is always the start of a name. The properties give its other readings, or None.
    """

    text: str

    @property
    def id_start(self) -> str | None:
        start = self.text.lower()
        return start if len(start) >= SHORTEST_SHARED_PREFIX and could_start_id(start) else None

    @property
    def group_id(self) -> str | None:
        """The id of a sweep or a pipeline."""
        return each if is_group(each := self.text.lower()) and looks_like_id(each) else None

    @property
    def label(self) -> str | None:
        """A label, as `NAME=VALUE`."""
        name, _, value = (part.strip() for part in self.text.partition("="))
        return f"{name}={value}" if name and value else None


@dataclass(frozen=True)
class JobQuery:
    """Selects the jobs that match both the filter and the search."""

    wanted: JobFilter = field(default_factory=JobFilter)
    search: SearchText | None = None

    def in_states(self, states: Sequence[JobState]) -> Self:
        return replace(self, wanted=replace(self.wanted, states=tuple(states)))


class Cursor(NamedTuple):
    """A place in the order in which jobs arrived, and the direction in which to read from it."""

    seq: int
    """The job at this place is not read."""
    toward_newer: bool = False


class Count(NamedTuple):
    number: int
    exact: bool = True
    """If this is False, counting was cut short, and there are at least `number` jobs."""

    @classmethod
    def at_least(cls, number: int) -> Self:
        """Return a lower bound. It is rounded down, so that it does not pass for an exact count."""
        return cls(number - number % 10 ** (len(str(number)) - 1), exact=False)

    @classmethod
    def total(cls, counts: Sequence["Count"]) -> Self:
        number = sum(each.number for each in counts)
        return cls(number) if all(each.exact for each in counts) else cls.at_least(number)

    @property
    def is_zero(self) -> bool:
        return self.exact and not self.number


class Cards(NamedTuple):
    number: int
    """The total over a job's nodes and replicas."""
    model: str | None


@dataclass(frozen=True)
class JobRow:
    """A job, with the figures that a list shows beside it."""

    job: Job
    platforms: tuple[str, ...]
    """Where the job runs or ran. A queued job is nowhere, whatever its earlier attempts."""
    cards: Cards
    """What the job has, or until it is placed, what it asks for."""
    run_time: timedelta | None
    """The time of the replica that has run longest, over all its attempts. None if none has run."""


@dataclass(frozen=True)
class JobListing:
    """One page of jobs, the newest first."""

    rows: list[JobRow]
    newer: Cursor | None
    older: Cursor | None
    cut_short: bool
    """Whether the search paused before it had a whole page. The cursor carries on from there."""


def row_of(
    job: Job, record: JobRecord, attempts: Sequence[AttemptRecord], asked: Resources | None
) -> JobRow:
    """Return a job's row. `asked` is None if the job has no readable document."""
    latest = {} if job.state is JobState.QUEUED else {each.replica: each for each in job.attempts}
    spec = next((each.spec for each in latest.values() if each.spec), None)
    nodes = record.nodes * record.replicas
    if spec:
        cards = Cards(spec.cards * nodes, spec.card or spec.accelerator)
    elif asked:
        cards = Cards(asked.card_count * nodes, asked.card or asked.accelerator)
    else:
        cards = Cards(0, None)
    platforms = tuple(dict.fromkeys(each.platform for each in latest.values()))
    return JobRow(job, platforms, cards, _run_time(job, attempts))


def _run_time(job: Job, attempts: Sequence[AttemptRecord]) -> timedelta | None:
    seconds: Counter[int] = Counter()
    for attempt in attempts:
        if (time := price.run_time(attempt)) or attempt.started_at:
            seconds[attempt.replica] += round(time.total_seconds())
    if not attempts:
        # An imported job has no stored attempt, and both of its times are from one clock.
        for run in job.attempts:
            if run.started_at and run.ended_at:
                seconds[run.replica] += round((run.ended_at - run.started_at).total_seconds())
    return timedelta(seconds=max(seconds.values())) if seconds else None
