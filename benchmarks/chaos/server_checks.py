"""Checks what the servers told their callers against what the database holds."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from http import HTTPStatus
from itertools import pairwise

from benchmarks.chaos.evidence import Evidence, ReportedJob, ServerCall
from benchmarks.chaos.load import THROUGH_SERVERS

# A server gives this code when it shuts down, or cannot reach its database.
_PASSING_ERROR_CODES = ("server_unavailable", "database_unavailable")


def storage_violations(evidence: Evidence) -> Iterator[str]:
    """Yield each request that is stored twice, or that was acknowledged and is not stored."""
    stored: defaultdict[int, list[ReportedJob]] = defaultdict(list)
    for job in evidence.reported_jobs:
        stored[job.job_number].append(job)
    for planned in (x for x in evidence.planned_jobs if x.channel in THROUGH_SERVERS):
        jobs, receipt = stored[planned.number], evidence.receipts.get(planned.number)
        ids = [each.job_id for each in jobs]
        if len(ids) > 1:
            yield f"job {planned.number} is stored {len(ids)} times, as {ids}"
        elif receipt and ids != [receipt.job_id]:
            yield f"job {planned.number} was accepted as {receipt.job_id}, but PCM has {ids}"
        for job in (each for each in jobs if len(each.stopping_at) > 1):
            yield f"the stop of {job.job_id} is stored {len(job.stopping_at)} times"
    for call in (each for each in evidence.server_calls if each.acknowledged):
        for number in call.job_numbers:
            if len(jobs := stored[number]) == 1 and not _had_taken_effect(call, jobs[0]):
                yield f"the {call.action} of {jobs[0].job_id} was acknowledged, but not stored"


def server_errors(evidence: Evidence) -> Iterator[str]:
    """Yield each reply that reports a fault in the server. A 503 only says to ask again."""
    for call in evidence.server_calls:
        for status in filter(_is_server_error, (*call.upload_statuses, *call.statuses)):
            yield f"the {call.action} of job {call.job_numbers[0]} got a {status}"
    for number, download in evidence.downloads.items():
        for status in filter(_is_server_error, download.statuses):
            yield f"the download of job {number} got a {status}"
    for status in filter(_is_server_error, evidence.followed.statuses):
        yield f"the follower got a {status}"
    for code in evidence.followed.error_codes:
        if code not in _PASSING_ERROR_CODES:
            yield f"the follower's stream ended with the error {code}"


def feed_violations(evidence: Evidence) -> Iterator[str]:
    received, stored = Counter(evidence.followed.event_ids), set(evidence.event_ids)
    yield from (f"event {each} never came" for each in evidence.event_ids if each not in received)
    for event_id, count in received.items():
        if event_id not in stored:
            yield f"event {event_id} came, but is not stored"
        if count > 1:
            yield f"event {event_id} came {count} times"
    # A counter keeps its keys in the order of their first arrival.
    for earlier, later in pairwise(received):
        if later < earlier:
            yield f"event {later} came after event {earlier}"


def _had_taken_effect(call: ServerCall, job: ReportedJob) -> bool:
    """Return whether the job's history shows the request by the time that it was acknowledged."""
    if call.action == "stop":
        return min((*job.stopping_at, job.ended_at)) <= call.ended_at
    return call.action == "submit" or job.released_at <= call.ended_at


def _is_server_error(status: int | None) -> bool:
    return status is not None and status >= 500 and status != HTTPStatus.SERVICE_UNAVAILABLE
