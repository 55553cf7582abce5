"""The caller's side of an inquiry: a question that a worker puts to a platform.

Only workers may call platforms. The caller therefore stores the inquiry as a row and waits for
`pcm.services.remote.inquiries` to write the answer into it.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from pcm.domain.duties import Duty, WakeUp
from pcm.domain.errors import DatabaseUnavailable, NotFound, Refused, WaitTimeout
from pcm.domain.identity.policy import Action
from pcm.domain.kinds import Kind
from pcm.domain.platforms import overview
from pcm.domain.platforms.abilities import Extra
from pcm.domain.platforms.inquiries import Answer, Asset, Inquiry, Listing, with_token
from pcm.domain.platforms.overview import Overview
from pcm.domain.platforms.state import PlatformRecord
from pcm.domain.states import AttemptState
from pcm.services.shared import lookups, permissions, queries
from pcm.services.shared.context import Context
from pcm.services.shared.waiting import Waiting, pauses
from pcm.store import attempts, inquiries, platforms, specs

# An inquiry's row exists for as long as its caller waits, so the wait is limited even when the
# caller gives no timeout.
_MAX_WAIT_SECONDS = 600
_OVERVIEW_TOPICS: tuple[Extra, ...] = ("balance", "load")


def address(context: Context, job_id: str, timeout: float | None) -> Waiting[str]:
    """Return the URL of a running service or notebook, with the notebook's token if it has one."""
    permissions.require_jobs(context, Action.OPEN_JOBS, [job_id])
    with context.db.read() as tx:
        (job,) = lookups.require_jobs(tx, [job_id])
        job_attempts, all_platforms = attempts.of_jobs(tx, [job_id])[job_id], platforms.every(tx)
    if not job.kind.has_endpoint:
        raise Refused(f"the job {job_id} is of kind {job.kind}, which has no address")
    if job.state.final or job.halt:
        raise Refused(f"the {job.kind} {job_id} is {job.state}; see `pcm restart`")
    attempt = next(
        (x for x in job_attempts if x.state is AttemptState.RUNNING and x.endpoint), None
    )
    if attempt is None or attempt.endpoint is None:
        advice = f"`pcm wait {job_id} --until ready` waits for it"
        raise Refused(f"the {job.kind} {job_id} is {job.state} and has no address yet; {advice}")
    platform = all_platforms[attempt.platform]
    if job.kind is not Kind.NOTEBOOK or not _supports(platform, "notebook_token"):
        return attempt.endpoint
    answer = yield from _require_answer(
        context, platform, "notebook_token", timeout, attempt.remote_name
    )
    return with_token(attempt.endpoint, answer.token)


def assets(
    context: Context, name: str, listing: Listing, timeout: float | None
) -> Waiting[list[Asset]]:
    """Return one of a platform's listings, such as its images or its datasets."""
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        platform = lookups.require_platform(context, tx, name)
    if platform.abilities and not _supports(platform, listing):
        raise Refused(f"{name} does not list its {listing}")
    answer = yield from _require_answer(context, platform, listing, timeout)
    return list(answer.assets)


def get_overview(context: Context, name: str, timeout: float | None) -> Waiting[Overview]:
    """Return what is stored about a platform, with its current balance and load if it answers.

    If it does not answer, the overview has the stored balance, and `problem` says why.
    """
    context.require(Action.MONITOR)
    with context.db.read() as tx:
        record = lookups.require_platform(context, tx, name)
    topics = [topic for topic in _OVERVIEW_TOPICS if _supports(record, topic)]
    answers = (yield from _inquire(context, record, topics, timeout)) if topics else {}
    problems = (answers[x].problem if x in answers else _timeout_message(name) for x in topics)
    platform = next((each for each in queries.list_platforms(context) if each.name == name), None)
    if platform is None:
        raise NotFound(f"the platform {name} was taken out of the configuration")
    load = answers.get("load")
    with context.db.read() as tx:
        return Overview(
            platform=platform,
            running=sum(
                x.state is AttemptState.RUNNING for x in attempts.live_on_platform(tx, name)
            ),
            resources=overview.largest(specs.search(tx, platform=name)),
            load=load.load if load and load.problem is None else None,
            problem=next(filter(None, problems), None),
        )


def _supports(platform: PlatformRecord, topic: Extra) -> bool:
    return platform.abilities is not None and topic in platform.abilities.extras


def _timeout_message(name: str) -> str:
    return f"{name} has not answered in time"


def _require_answer(
    context: Context,
    platform: PlatformRecord,
    topic: Extra,
    timeout: float | None,
    attempt: str | None = None,
) -> Waiting[Answer]:
    """Return the answer to one inquiry. Raise `WaitTimeout` or `Refused` if there is none."""
    answer = (yield from _inquire(context, platform, [topic], timeout, attempt)).get(topic)
    if answer is None:
        raise WaitTimeout(f"timed out: {_timeout_message(platform.name)}")
    if answer.problem is not None:
        with context.db.read() as tx:
            problem = permissions.conceal_text(context, tx, answer.problem)
        raise Refused(f"cannot get the {topic.replace('_', ' ')}: {problem}")
    return answer


def _inquire(
    context: Context,
    platform: PlatformRecord,
    topics: Sequence[Extra],
    timeout: float | None,
    attempt: str | None = None,
) -> Waiting[dict[Extra, Answer]]:
    """Store an inquiry for each topic, and return the answers that arrive in time.

    If the platform is on hold or has no worker, this does not wait: each unanswered topic gets an
    answer whose `problem` says so.
    """
    name = platform.name
    seconds = _MAX_WAIT_SECONDS if timeout is None else min(timeout, _MAX_WAIT_SECONDS)
    pending = {
        key: Inquiry(id=key, platform=name, topic=topic, attempt=attempt)
        for topic in topics
        for key in [secrets.token_hex(16)]
    }
    with context.db.write() as tx:
        if obstacle := platform.obstacle(tx.now):
            return dict.fromkeys(topics, Answer(problem=obstacle.message))
        inquiries.add(tx, list(pending.values()), tx.now + timedelta(seconds=seconds))
    answers: dict[Extra, Answer] = {}
    try:
        context.wake([WakeUp(Duty.INQUIRIES, name)])
        for pause in pauses(seconds):
            yield pause
            with context.db.read() as tx:
                found = inquiries.answers(tx, list(pending))
                obstacle = platforms.get(tx, name).obstacle(tx.now)
            answers |= {pending[key].topic: answer for key, answer in found.items()}
            if obstacle:
                return dict.fromkeys(topics, Answer(problem=obstacle.message)) | answers
            if len(answers) == len(pending):
                break
        return answers
    finally:
        # If the rows cannot be removed now, a tick removes them when they expire.
        with suppress(DatabaseUnavailable), context.db.write() as tx:
            inquiries.remove(tx, list(pending))
