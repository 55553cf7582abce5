"""`pcm stop`: stops the jobs that are named, or the active jobs that match some filters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from pcm.cli import job_filters, job_table, worker_warnings
from pcm.cli.formatting import format_count
from pcm.cli.invocation import Invocation
from pcm.cli.job_filters import Filters
from pcm.cli.references import resolves
from pcm.domain.errors import InvalidInput, Refused
from pcm.domain.states import JobState

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job

commands = typer.Typer()

# These say which work is meant. The other filters match everybody's jobs alike.
_SPECIFIC_FILTERS = ("user", "org", "name", "key", "label", "sweep")
_JOBS_IN_A_REQUEST = 500


@commands.command()
@resolves("job_ids")
def stop(
    ctx: typer.Context,
    job_ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ID", help="The ids of jobs, sweeps or pipelines, their starts, or names."
        ),
    ] = None,
    state: job_filters.States = None,
    user: job_filters.User = None,
    org: job_filters.Org = None,
    platform: job_filters.Platform = None,
    kind: job_filters.Kind = None,
    name: job_filters.Name = None,
    key: job_filters.Key = None,
    label: job_filters.Labels = None,
    sweep: job_filters.Sweep = None,
    created_before: job_filters.Before = None,
    created_after: job_filters.After = None,
    all_users: Annotated[
        bool,
        typer.Option(
            "--all-users", help="Let a state, platform, kind or time alone stop other users' jobs."
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the jobs, and stop none of them.")
    ] = False,
) -> None:
    """Stop jobs, given their ids or filters.

    The command returns at once. Each job is `stopping` until its platform confirms the stop; use
    `pcm wait` to wait for that.
    """
    pcm = Invocation.of(ctx)
    filters = Filters(
        state=state,
        user=user,
        org=org,
        platform=platform,
        kind=kind,
        name=name,
        key=key,
        label=label,
        sweep=sweep,
        created_before=created_before,
        created_after=created_after,
    )
    has_filter = any(value not in (None, []) for value in filters.values())
    if job_ids and (has_filter or all_users):
        raise InvalidInput("give either the ids of jobs or filters, not both")
    if dry_run:
        # Stopping no jobs is refused for a caller who may stop none, as the real command would be.
        pcm.client.stop_many([])
    if job_ids:
        jobs = (pcm.client.get_many if dry_run else pcm.client.stop_many)(job_ids)
        job_table.show(pcm.output, job_ids, jobs)
    elif has_filter:
        jobs = _active_jobs(pcm, filters)
        if not (all_users or any(filters.get(each) for each in _SPECIFIC_FILTERS)):
            _require_own(pcm, jobs, dry_run=dry_run)
        jobs = jobs if dry_run else _stop_in_parts(pcm, jobs)
        pcm.output.table(jobs, job_table.COLUMNS)
    else:
        raise InvalidInput(
            "give the ID of a job, or a filter such as --label team=vision (see `pcm stop --help`)"
        )
    if dry_run or has_filter:
        pcm.output.note(_summary(jobs, dry_run=dry_run))
    if not dry_run:
        worker_warnings.warn_if_jobs_unserved(pcm, jobs)


def _active_jobs(pcm: Invocation, filters: Filters) -> list["Job"]:
    from pcm import arguments

    asked = [arguments.member("state", each, JobState) for each in filters["state"] or JobState]
    if not (states := [each.value for each in asked if not each.final]):
        raise InvalidInput(f"--state: a job that is {asked[0]} has ended, and cannot be stopped")
    wanted = filters.copy()
    wanted["state"] = states
    if wanted["sweep"] is not None:
        (wanted["sweep"],) = pcm.client.resolve([wanted["sweep"]], only="sweep")
    return pcm.client.list(**wanted, limit=None)


def _require_own(pcm: Invocation, jobs: Sequence["Job"], *, dry_run: bool) -> None:
    """Refuse if any of the jobs is another user's. A dry run only says that it would."""
    caller = pcm.client.whoami()
    user = caller.on_behalf_of or caller.name
    if not (others := sum(job.user != user for job in jobs)):
        return
    problem = (
        f"the filters match {format_count(others, 'job')} of other users; add --user {user} to"
        " stop only your own, or --all-users to stop theirs too"
    )
    if not dry_run:
        raise Refused(f"nothing was stopped: {problem}")
    pcm.output.note(problem)


def _stop_in_parts(pcm: Invocation, jobs: Sequence["Job"]) -> list["Job"]:
    """Stop the jobs, and return them as they then are, in the same order."""
    # Waiting jobs go first, so that none of them starts in the room that the others leave.
    waiting = (JobState.SAVED, JobState.QUEUED)
    ids = [job.id for job in sorted(jobs, key=lambda job: job.state not in waiting)]
    stopped: dict[str, Job] = {}
    with pcm.output.bar() as show_progress:
        for start in range(0, len(ids), _JOBS_IN_A_REQUEST):
            part = pcm.client.stop_many(ids[start : start + _JOBS_IN_A_REQUEST])
            stopped |= {job.id: job for job in part}
            show_progress(len(stopped), len(ids), "stopping")
    return [stopped[job.id] for job in jobs]


def _summary(jobs: Sequence["Job"], *, dry_run: bool) -> str:
    affected = [job for job in jobs if not (dry_run and job.state.final)]
    if not affected:
        return "no active job matches"
    users = len({job.user for job in affected})
    whose = f" of {users:,} users" if users > 1 else ""
    verb = "would stop" if dry_run else "asked to stop"
    return f"{verb} {format_count(len(affected), 'job')}{whose}"
