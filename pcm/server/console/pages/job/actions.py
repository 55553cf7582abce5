"""What a job's page offers to do with it, and the stop that sweeps and pipelines share."""

import string
from collections import Counter
from http import HTTPStatus
from urllib.parse import quote, urlsplit

from fastapi import Response

from pcm.domain.errors import Refused
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.pipelines import Pipeline
from pcm.domain.jobs.views import Job, Sweep
from pcm.domain.states import JobState
from pcm.server import replies
from pcm.server.console.page import page, waiting
from pcm.server.console.site import path_to
from pcm.server.console.visit import Visit
from pcm.services.jobs import control, related
from pcm.services.shared import permissions
from pcm.services.shared.waiting import Waiting


@page("POST /jobs/{id}/stop", Action.STOP_JOBS)
def stop(visit: Visit, id: str) -> Response:
    job = visit.client.get(id)
    permissions.require_jobs(visit.context, Action.STOP_JOBS, [job.id])
    if job.state.final:
        return visit.done(visit.gettext("The job had already ended."))
    if not visit.confirmed:
        return visit.ask(
            visit.gettext("Stop this job?"),
            visit.gettext("Work that it has not saved is lost, and jobs that wait for it fail."),
            visit.gettext("Stop the job"),
            [_described(job)],
        )
    visit.client.stop(job.id)
    return visit.done(visit.gettext("The job has been told to stop."))


def stop_group(visit: Visit, group: Sweep | Pipeline, question: str) -> Response:
    """Ask whether to stop a sweep's or a pipeline's active jobs, and then do it."""
    permissions.require_jobs(visit.context, Action.STOP_JOBS, [group.id])
    if group.ended:
        return visit.done(visit.gettext("All of its jobs had already ended."))
    if not visit.confirmed:
        states = group.counts if isinstance(group, Sweep) else Counter(x.state for x in group.steps)
        active = sum(count for state, count in states.items() if not JobState(state).final)
        consequence = visit.ngettext(
            "This stops the %(num)s job that has not ended. Unsaved work is lost.",
            "This stops the %(num)s jobs that have not ended. Unsaved work is lost.",
            active,
        )
        return visit.ask(question, consequence, visit.gettext("Stop its jobs"), [_described(group)])
    # The client's `stop_many` would also read back each of up to ten thousand jobs.
    control.stop_all(visit.context, [group.id], visit.principal.actor)
    return visit.done(visit.gettext("Its jobs have been told to stop."))


@page("POST /jobs/{id}/release", Action.RERUN_JOBS)
def release(visit: Visit, id: str) -> Response:
    visit.client.release(id)
    return visit.done(visit.gettext("The job has been released."))


@page("POST /jobs/{id}/restart", Action.RERUN_JOBS)
def restart(visit: Visit, id: str) -> Response:
    job = visit.client.get(id)
    permissions.require_jobs(visit.context, Action.RERUN_JOBS, [job.id])
    later = related.of_job(visit.context, job).later_copy
    # A copy that is still active is what a restart returns, so there is nothing to ask then.
    if later and later.state.final and not visit.confirmed:
        return visit.ask(
            visit.gettext("Run this job once more?"),
            visit.gettext(
                "It has been run again already. In a sweep or a pipeline, the new copy takes the"
                " place of the latest one, even if that has succeeded."
            ),
            visit.gettext("Run it once more"),
            [_described(job)],
        )
    copy_id = visit.once(lambda client: client.restart(id, resume=visit.form.flag("resume")).id)
    notice = visit.gettext("The job has been restarted. This is its copy.")
    return visit.done(notice, to=path_to("/jobs/{}", copy_id))


@page("POST /jobs/{id}/priority", Action.ADMINISTER)
def prioritize(visit: Visit, id: str) -> Response:
    job, undo = visit.client.get(id), visit.form.flag("undo")
    visit.client.prioritize([job.id], reason=visit.form.optional("reason"), undo=undo)
    if undo:
        return visit.done(visit.gettext("The job has its usual turn again."))
    return visit.done(visit.gettext("The job now goes ahead of everyone's."))


@page("POST /jobs/{id}/abandon", Action.ADMINISTER)
def abandon(visit: Visit, id: str) -> Response:
    job, reason = visit.client.get(id), visit.form.optional("reason")
    if not visit.confirmed:
        return visit.ask(
            visit.gettext("Abandon this job?"),
            visit.gettext(
                "It fails at once, without waiting for its platform, where it may go on running."
                " This is for a platform that is gone for good."
            ),
            visit.gettext("Abandon the job"),
            [_described(job)],
        )
    visit.once(lambda client: client.abandon(job.id, reason=reason).id)
    return visit.done(visit.gettext("The job has been abandoned."))


# This is a link and not a form, because the content security policy keeps forms on this host.
@page("GET /jobs/{id}/open", Action.OPEN_JOBS)
def open_address(visit: Visit, id: str) -> Waiting[Response]:
    """Send the browser to a service, or to a notebook with its token, which no page contains."""
    job = visit.client.get(id)
    permissions.require_jobs(visit.context, Action.OPEN_JOBS, [job.id])
    refusal = Refused(f"the address of {job.id} is not an http or https address")
    if job.endpoint and not web_address(job.endpoint):
        raise refusal
    if not (address := web_address((yield from waiting(visit.client.address(job.id))))):
        raise refusal
    return Response(None, HTTPStatus.SEE_OTHER, replies.HEADERS | {"Location": address})


def web_address(text: str | None) -> str | None:
    """Return a platform's address in a form that suits a header, or None unless it is http(s)."""
    address = quote(text or "", safe=string.punctuation, errors="replace")
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    return address if parts.scheme in ("http", "https") and parts.hostname else None


def _described(target: Job | Sweep | Pipeline) -> str:
    return " · ".join(filter(None, (target.name, target.id, target.user)))
