"""Reads jobs, events and platforms, in the forms that callers see."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from pcm.config import Config
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.records import JobRecord
from pcm.domain.jobs.views import (
    Candidate,
    Job,
    Platform,
    possible_candidates,
    view_job,
    with_import,
)
from pcm.domain.names import is_group
from pcm.domain.transfers.outputs import Folder
from pcm.domain.transfers.results import results_of
from pcm.services.shared import lookups, permissions
from pcm.services.shared.context import Context
from pcm.store import (
    attempts,
    collections,
    duties,
    imported_jobs,
    jobs,
    lanes,
    platforms,
    strays,
    usage,
)
from pcm.store.database import Transaction


def get_jobs(context: Context, ids: Sequence[str], *, of_groups: bool = False) -> list[Job]:
    """Return the jobs with these ids. With `of_groups`, a group's id gives all of its jobs."""
    owners = context.require(Action.READ_JOBS)
    has_groups = of_groups and any(map(is_group, ids))
    if has_groups:
        permissions.require_jobs(context, Action.READ_JOBS, ids)
    with context.db.read() as tx:
        job_ids = lookups.expand(tx, ids) if has_groups else ids
        stored, details = jobs.with_details(tx, job_ids)
        records = lookups.require_among(stored, job_ids, owners)
        views = view_with(context.config, tx, records, details)
        return permissions.conceal_jobs(context, tx, views)


def list_platforms(context: Context, *, retired: bool = False) -> list[Platform]:
    """Return the platforms. Without `retired`, a retired one is included only while it has jobs."""
    context.require(Action.READ_PLATFORMS)
    with context.db.read() as tx:
        live, cards = usage.by_platform(tx), usage.cards_by_platform(tx)
        worked_at = duties.last_done(tx)
        live_strays = strays.not_gone(tx)
        found = [
            Platform(
                name=name,
                type=each.type,
                cluster_id=each.cluster_id,
                health=each.health,
                served=each.served(tx.now),
                reason=each.why_closed(tx.now),
                cordon=each.cordon_at(tx.now),
                held_since=each.held_since,
                active=live[name],
                max_active=each.max_active,
                cards=cards[name],
                max_cards=each.max_cards,
                balance=each.balance,
                worked_at=worked_at.get(name),
                polled_at=each.polled_at,
                synced_at=each.synced_at,
                last_sync=each.last_sync,
                strays=tuple(stray for stray in live_strays if stray.platform == name),
                abilities=each.abilities,
            )
            for name, each in lookups.known_platforms(tx, context.config).items()
            if retired or live[name] or not each.retired
        ]
        return permissions.conceal_platforms(context, tx, found)


def get_platform(context: Context, name: str) -> Platform:
    """Return one platform, even if it is retired, or raise `NotFound`."""
    context.require(Action.READ_PLATFORMS)
    with context.db.read() as tx:
        lookups.require_platform(context, tx, name)
    return next(each for each in list_platforms(context, retired=True) if each.name == name)


def view(config: Config, tx: Transaction, records: Sequence[JobRecord]) -> list[Job]:
    """Turn stored jobs into what callers see, with the same few queries for any number of jobs."""
    return view_with(config, tx, records, jobs.details(tx, [job.id for job in records]))


def view_with(
    config: Config,
    tx: Transaction,
    records: Sequence[JobRecord],
    details: Mapping[str, jobs.Details],
) -> list[Job]:
    """Do the work of `view`, given the jobs' details."""
    if not records:
        return []
    attempts_of = {job.id: its for job in records if (its := details[job.id].attempts) is not None}
    if unread := [job.id for job in records if job.id not in attempts_of]:
        attempts_of |= attempts.of_jobs(tx, unread)
    waiting = lanes.reasons(tx, list({job.lane for job in records if job.unplaced}))
    # A platform's health matters only to the attempts that are on it now.
    any_live = any(attempt.active for its in attempts_of.values() for attempt in its)
    known = lookups.with_configured(platforms.in_brief(tx), config) if any_live else {}
    possible = _candidates(config.cluster_ids, details[records[0].id].platforms_in_use)
    imports = imported_jobs.of_jobs(
        tx, [job.id for job in records if job.state.final and not attempts_of[job.id]]
    )
    collected = [job.id for job in records if any(x.collect for x in attempts_of[job.id])]
    outputs = {
        each.attempt: each
        for each in collections.of_jobs(tx, collected)
        if each.folder is Folder.OUTPUT
    }
    views = [
        view_job(
            job,
            details[job.id].document,
            attempts_of[job.id],
            waiting=waiting.get(job.lane),
            platforms=known,
            possible=possible,
            now=tx.now,
            corrections=details[job.id].corrections,
            submitted=details[job.id].submitted,
            folder=details[job.id].folder,
            results=results_of(attempts_of[job.id], outputs) if outputs else None,
        )
        for job in records
    ]
    return [with_import(job, imports.get(job.id)) for job in views]


@lru_cache(maxsize=4)
def _candidates(
    configured: frozenset[tuple[str, str]], in_use: str | None
) -> tuple[Candidate, ...]:
    """Return the candidates of a job that allows every platform, configured or stored."""
    return possible_candidates(dict(configured) | platforms.cluster_ids(in_use))
