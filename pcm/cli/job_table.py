"""Prints jobs as rows, for the commands that list, wait for or change them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pcm.cli import options
from pcm.cli.formatting import Column
from pcm.cli.output import Output

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job

COLUMNS: Sequence[Column["Job"]] = (
    Column("id", lambda job: job.id),
    Column("state", lambda job: job.state),
    Column("name", lambda job: job.name, wrap=True),
    Column("user", lambda job: job.user, wrap=True),
    Column("platform", lambda job: ",".join(dict.fromkeys(a.platform for a in job.attempts))),
    Column("created", lambda job: job.created_at),
    Column("reason", lambda job: job.reason and job.reason.message, wrap=True),
    Column("endpoint", lambda job: job.endpoint, wrap=True),
)


def names_several_jobs(ids: Sequence[str]) -> bool:
    return len(set(ids)) > 1 or options.noun(ids[0]) != "job"


def show(output: Output, ids: Sequence[str], jobs: Sequence["Job"]) -> None:
    """Print the jobs that these ids named. With --json, one job's id gives an object."""
    if names_several_jobs(ids):
        output.table(jobs, COLUMNS)
    else:
        output.row(jobs[0], COLUMNS)
