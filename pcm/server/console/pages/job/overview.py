"""The page of one job."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from fastapi import Response

from pcm import arguments
from pcm.domain.errors import NotFound
from pcm.domain.events import EventType
from pcm.domain.identity.concealment import ids_in_document
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document_text import as_yaml
from pcm.domain.jobs.timeline import Entry, timeline
from pcm.domain.jobs.views import Attempt, Job
from pcm.domain.names import is_group, looks_like_id, noun_of
from pcm.domain.reasons import Code
from pcm.domain.states import AttemptState, JobState
from pcm.server import replies
from pcm.server.console.languages import translatable
from pcm.server.console.page import page
from pcm.server.console.pages.job import outputs
from pcm.server.console.pages.job.actions import web_address
from pcm.server.console.paging import Paging
from pcm.server.console.site import path_to
from pcm.server.console.visit import Visit
from pcm.services.billing import bookkeeping
from pcm.services.jobs import related
from pcm.services.notifications import feed
from pcm.services.shared.waiting import block_on

_ROWS = 25
_EVENTS_READ = 200
_MOST_DEPENDENCIES = 20
_LONGEST_DOCUMENT = 20_000
_WAITING = (JobState.SAVED, JobState.QUEUED, JobState.SUBMITTING, JobState.PENDING)

# A change of state is headed by the new state's name instead.
_EVENT_TITLES = {
    EventType.ACCEPTED: translatable("Accepted"),
    EventType.IN_DOUBT: translatable("No clear answer from the platform"),
    EventType.ADOPTED: translatable("Found on the platform"),
    EventType.REMOTE_STATE: translatable("The platform reported a change"),
    EventType.CALL_FAILED: translatable("A call to the platform failed"),
    EventType.ENDPOINT: translatable("Ready to open"),
    EventType.ABANDONED: translatable("Given up by an operator"),
    EventType.RESTARTED: translatable("Restarted"),
    EventType.MOVING: translatable("Moving to another platform"),
    EventType.OUTPUTS: translatable("Files"),
    EventType.SWEEP_PAUSED: translatable("The sweep is paused"),
    EventType.STRAY: translatable("A stray was found"),
}


class Dependency(NamedTuple):
    id: str
    path: str | None
    """Its page, or None if the caller may not read it."""
    job: Job | None


def path_of(any_id: str) -> str:
    """Return the page of a job, a sweep or a pipeline."""
    return path_to(f"/{noun_of(any_id)}s/{{}}", any_id)


@page("GET /jobs/{id}", Action.READ_JOBS)
def show(visit: Visit, id: str) -> Response:
    if is_group(job_id := arguments.job_id(id)):
        return visit.browser.redirect(path_of(job_id))
    job = visit.client.get(job_id)
    around = related.of_job(visit.context, job)
    files = outputs.section(visit, job) if visit.may(Action.READ_OUTPUTS, job) else None
    latest = {each.replica: each for each in job.attempts}.values()
    entries, earlier_events = _timeline(visit, job)
    # The document never changes, so it is not in a live part of the page.
    text = (
        as_yaml(job.document, job.env_names)
        if job.document and not visit.browser.is_refresh
        else ""
    )
    return visit.render(
        "job/index.html",
        job=job,
        related=around,
        is_live=not job.state.final or bool(files and files.is_collecting),
        is_imported=bool(job.reason and job.reason.code is Code.IMPORTED),
        why=visit.client.why(job.id) if job.state in _WAITING else None,
        can_open=bool(web_address(job.endpoint)) and visit.may(Action.OPEN_JOBS, job),
        platforms=sorted({x.platform for x in latest if x.state is not AttemptState.REFUSED}),
        replica_states=Counter(each.state for each in latest),
        started_at=min(filter(None, (each.started_at for each in job.attempts)), default=None),
        run_time=run_time(job),
        length_of=_length_of,
        attempts=sorted(job.attempts, key=lambda each: each.replica),
        attempt_pages=Paging(visit.browser, len(job.attempts), _ROWS, "attempts"),
        files=files,
        ledger=bookkeeping.lines(visit.context, job.id, None, _ROWS, visit.query.number("charges")),
        entries=entries,
        earlier_events=earlier_events,
        event_titles=_EVENT_TITLES,
        dependencies=_dependencies(visit, job),
        document=text[:_LONGEST_DOCUMENT],
        is_document_cut=len(text) > _LONGEST_DOCUMENT,
    )


@page("GET /jobs/{id}/document", Action.READ_JOBS)
def download_document(visit: Visit, id: str) -> Response:
    job = visit.client.get(id)
    if not job.document:
        raise NotFound(f"the job {job.id} has no document that can be read")
    headers = replies.HEADERS | {"Content-Disposition": f'attachment; filename="{job.id}.yaml"'}
    return Response(as_yaml(job.document, job.env_names), 200, headers, "application/yaml")


def _timeline(visit: Visit, job: Job) -> tuple[list[Entry], int | str | None]:
    """Return the latest entries before the query's cursor, and the cursor for earlier ones."""
    before = visit.query.number("before")
    # Reading from the newest event backwards never waits.
    events = block_on(
        feed.read_page(visit.context, job.id, _EVENTS_READ, before, newest_first=True)
    )
    entries = timeline(reversed(events.items))
    shown = entries[-_ROWS:]
    return shown, shown[0].event.id if len(entries) > _ROWS else events.next


def _dependencies(visit: Visit, job: Job) -> list[Dependency]:
    # The view has a phrase in place of each id that the caller may not read.
    ids = list(dict.fromkeys(ids_in_document(job)))[:_MOST_DEPENDENCIES]
    job_ids = [each for each in ids if looks_like_id(each) and not is_group(each)]
    jobs = {each.id: each for each in visit.client.get_many(job_ids)} if job_ids else {}
    return [Dependency(x, path_of(x) if looks_like_id(x) else None, jobs.get(x)) for x in ids]


def _length_of(attempt: Attempt) -> timedelta | None:
    if attempt.started_at is None:
        return None
    return (attempt.ended_at or datetime.now(UTC)) - attempt.started_at


def run_time(job: Job) -> timedelta | None:
    """Return how long the longest-running replica has run, over all of its attempts."""
    totals: dict[int, timedelta] = {}
    for attempt in job.attempts:
        if (length := _length_of(attempt)) is not None:
            totals[attempt.replica] = totals.get(attempt.replica, timedelta(0)) + length
    return max(totals.values(), default=None)
