"""Stops the ticked jobs, or those that match the filters.

The confirmation carries the ids of the jobs that it describes. So a job that is submitted while
somebody reads it is not stopped, even though it matches.
"""

from collections import Counter
from collections.abc import Iterator

from fastapi import Response

from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.browsing import MOST_STOPPED_AT_ONCE, STOPPABLE
from pcm.domain.jobs.records import JobRecord
from pcm.domain.states import JobState
from pcm.server.console import formats
from pcm.server.console.fields import Fields
from pcm.server.console.labels import LABELS
from pcm.server.console.page import page
from pcm.server.console.pages.job_list.view import View
from pcm.server.console.visit import Visit
from pcm.services.jobs import browsing
from pcm.services.jobs.browsing import StopPlan

_MOST_USERS_NAMED = 5


@page("POST /jobs/stop", Action.STOP_JOBS)
def stop(visit: Visit) -> Response:
    ids, matching = visit.form.all("job"), visit.form.text("matching")
    if matching and not visit.confirmed:
        view = View(Fields.parse(matching.partition("?")[2].encode()))
        return _ask(visit, browsing.plan_stop_matching(visit.context, view.query()))
    if not ids:
        raise InvalidInput(visit.gettext("Tick the jobs to stop first."))
    if not visit.confirmed:
        return _ask(visit, browsing.plan_stop(visit.context, ids))
    if not (stopped := browsing.stop(visit.context, ids, visit.principal.actor)):
        return _nothing_to_stop(visit)
    return visit.done(
        visit.ngettext("Asked %(num)s job to stop.", "Asked %(num)s jobs to stop.", stopped)
    )


def _ask(visit: Visit, plan: StopPlan) -> Response:
    if not (number := len(plan.jobs)):
        return _nothing_to_stop(visit)
    # Only the first few are listed, so those with the most to lose come first.
    jobs = sorted(plan.jobs, key=lambda job: STOPPABLE.index(job.state), reverse=True)
    return visit.ask(
        visit.ngettext("Stop %(num)s job?", "Stop %(num)s jobs?", number),
        " ".join(_consequences(visit, plan)),
        visit.ngettext("Stop %(num)s job", "Stop %(num)s jobs", number),
        [_describe(visit, job) for job in jobs],
        {"job": [job.id for job in jobs], "matching": []},
    )


def _nothing_to_stop(visit: Visit) -> Response:
    return visit.done(visit.gettext("Nothing was stopped: those jobs have ended or are stopping."))


def _consequences(visit: Visit, plan: StopPlan) -> Iterator[str]:
    if plan.partial:
        yield visit.gettext(
            "These are only the newest of the jobs that match, because at most %(limit)s are"
            " stopped at once. Ask again for the rest.",
            limit=formats.count(MOST_STOPPED_AT_ONCE),
        )
    if running := sum(job.state is JobState.RUNNING for job in plan.jobs):
        yield visit.ngettext(
            "%(num)s job is running, and will lose the work that it has not saved.",
            "%(num)s jobs are running, and will lose the work that they have not saved.",
            running,
        )
    if waiting := len(plan.jobs) - running:
        yield visit.ngettext(
            "%(num)s job is waiting, and will not start.",
            "%(num)s jobs are waiting, and will not start.",
            waiting,
        )
    if others := Counter(job.user for job in plan.jobs if job.user != visit.principal.user):
        named = [f"{user} ({number})" for user, number in others.most_common(_MOST_USERS_NAMED)]
        yield visit.ngettext(
            "%(num)s job belongs to another user: %(users)s.",
            "%(num)s jobs belong to other users: %(users)s.",
            others.total(),
            users=", ".join(named + ["…"] * (len(others) > len(named))),
        )
    yield visit.gettext("Any job that waits for a stopped job will fail.")


def _describe(visit: Visit, job: JobRecord) -> str:
    state = visit.gettext(LABELS[JobState][job.state])
    return " · ".join(filter(None, (job.name, job.id, state, job.user)))
